"""Shares cases among local processes or a Dask cluster."""

from collections.abc import Callable, Iterator

from lesionkit.cohort.workers.items import Item, Lost, Made, PathsOf
from lesionkit.core.extras import require

__all__ = ["Lost", "run_all"]


def run_all(
    work: Callable[[Item], Made],
    items: list[Item],
    jobs: int,
    scheduler: str | None,
    paths_of: PathsOf[Item] = lambda item: (),
    is_risky: bool = False,
) -> Iterator[tuple[Item, Made | Lost]]:
    """Yields each item once, as it finishes. One that kills its worker is found.

    Args:
        paths_of: The files and folders that a cluster's worker must see to work on an item.
        is_risky: True to keep even a lone item out of this process, as it may crash.
    """
    if items and scheduler is not None:
        cluster = require("lesionkit.cohort.workers.cluster", "dask")
        yield from cluster.run_on_cluster(work, items, scheduler, paths_of)
    elif items and jobs > 1 and (len(items) > 1 or is_risky):
        from lesionkit.cohort.workers.local import run_in_processes

        yield from run_in_processes(work, items, min(jobs, len(items)))
    else:
        yield from ((item, work(item)) for item in items)

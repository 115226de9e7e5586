"""Which entry is for which case, though files are moved or copied and manifests are edited."""

import collections
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from lesionkit.cohort.cases import Case
from lesionkit.cohort.store.entries import Entry
from lesionkit.cohort.store.inputs import digest, inputs_of


def route_of(case: Case, folder: Path) -> tuple[str, str | None]:
    return os.path.relpath(case.image, folder), case.mask and os.path.relpath(case.mask, folder)


class Index:
    """Finds the entries for a case's image."""

    def __init__(self, entries: Iterable[Entry], folder: Path) -> None:
        self._folder = folder
        self._entries: dict[Hashable, list[Entry]] = collections.defaultdict(list)
        self._has_former = False
        for entry in entries:
            case, keys = entry.case, list[Hashable]()
            if entry.former:
                keys += entry.former.identities
                self._has_former = True
            if case.image:
                for image, mask in ((case.image, case.mask), entry.route):
                    keys += [_scan(case, image), (_scan(case, image), mask, case.mask_name)]
                keys.append(_named_alike(case))
            for key in keys:
                self._entries[key].append(entry)

    def with_its_mask(self, case: Case) -> Iterator[Entry]:
        for image, mask in ((case.image, case.mask), route_of(case, self._folder)):
            yield from self._entries.get((_scan(case, image), mask, case.mask_name), ())
        yield from self._former(case, case.mask or "")

    def with_any_mask(self, case: Case) -> Iterator[Entry]:
        for image in (case.image, route_of(case, self._folder)[0]):
            yield from self._entries.get(_scan(case, image), ())
        yield from self._former(case)

    def copies(self, case: Case) -> Iterator[Entry]:
        """Those for files of the same name and the same bytes, in another place."""
        entries = self._entries.get(_named_alike(case), ())
        known = {e.result.inputs.contents: e for e in entries if e.result and e.result.inputs}
        try:
            if known and (entry := known.get(inputs_of(case).contents)):
                yield entry
        except OSError:  # the case will fail with the cause
            return

    def _former(self, case: Case, *mask: str) -> Iterator[Entry]:
        if self._has_former and case.volume is None and case.mask_name is None:
            for image in (case.image, route_of(case, self._folder)[0]):
                yield from self._entries.get(digest([image, case.series, *mask]), ())


def matched(
    cases: Sequence[Case], index: Index, may_replace: Callable[[Entry], bool]
) -> list[Entry | None]:
    """No entry serves two cases. `may_replace` says if one may go on with another mask."""
    found: list[Entry | None] = [None] * len(cases)
    taken: set[str] = set()

    def with_another_mask(case: Case) -> Iterator[Entry]:
        return filter(may_replace, index.with_any_mask(case))

    for candidates in (index.with_its_mask, with_another_mask, index.copies):
        for position, case in enumerate(cases):
            if found[position] is None:
                free = (entry for entry in candidates(case) if entry.name not in taken)
                if entry := next(free, None):
                    found[position] = entry
                    taken.add(entry.name)
    return found


def _scan(case: Case, image: str) -> Hashable:
    return image, case.series_id, case.volume


def _named_alike(case: Case) -> Hashable:
    return "copy", Path(case.image).name, case.patient, case.volume, case.mask_name

"""What is timed: each operation, and the same work in other libraries.

Every module here that has a `WORKLOADS` list is found by itself. A workload takes a grey image or
volume of any dtype. A peer that cannot take it raises `CannotTakeError`, as `peers.flat` and
`peers.only` do; any other exception is a failure.
"""

import importlib
import pkgutil

from lesionkit.bench.workloads.base import Workload

__all__ = ["WORKLOADS", "Workload"]

_FAMILIES = [
    importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
]
WORKLOADS: dict[str, Workload] = {
    workload.name: workload for family in _FAMILIES for workload in getattr(family, "WORKLOADS", ())
}

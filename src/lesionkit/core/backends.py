"""A backend runs an operation whose arguments are checked and whose outputs are allocated.

An operation is named by its definition in `lesionkit.reference`, whose signature every backend has.
"""

from collections.abc import Callable
from typing import TypeVarTuple

from lesionkit._native import cpu

BACKENDS = ("cpu", "numpy", "cuda", "cupy")
Arguments = TypeVarTuple("Arguments")


class Backend:
    """Runs the definition itself."""

    def run(self, definition: Callable[[*Arguments], None], *args: *Arguments) -> None:
        definition(*args)


class CpuBackend(Backend):
    def run(self, definition: Callable[[*Arguments], None], *args: *Arguments) -> None:
        getattr(cpu, definition.__name__)(*args)


REFERENCE, CPU = Backend(), CpuBackend()

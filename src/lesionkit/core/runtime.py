"""Threads, and a report of what this installation can run."""

import importlib.util
import platform
import sys
from pathlib import Path

import numpy as np

from lesionkit._native import cpu
from lesionkit._version import __version__
from lesionkit.core import checks as check


def set_num_threads(n: int) -> None:
    """Sets how many threads the CPU kernels may use. Results do not depend on it."""
    cpu.set_num_threads(check.integer("n", n, 1, cpu.max_threads))


def get_num_threads() -> int:
    """How many threads the CPU kernels may use.

    The default is `LESIONKIT_NUM_THREADS` if set, else the least of `OMP_NUM_THREADS`, the
    processors this process may run on, and its container's quota.
    """
    return cpu.num_threads()


def get_include() -> str:
    """The folder of the C++ headers, for building an extension on the kernels."""
    return str(Path(get_library_dir(), "include"))


def get_library_dir() -> str:
    """The folder of the shared library `lesionkit`, which such an extension links to."""
    return str(Path(cpu.__file__).parent)


def describe_cpu() -> str:
    return f"{cpu.isa()} (of {', '.join(cpu.available_isas())}), {get_num_threads()} threads"


def describe() -> dict[str, str]:
    return {
        "lesionkit": __version__,
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "cpu": describe_cpu(),
        "numpy": np.__version__,
        "cuda": _describe_cuda(),
        "cupy": "installed"
        if _is_installed("cupy")
        else "not installed: it comes with the cuda12 or cuda13 extra",
    }


def _is_installed(module: str) -> bool:
    return module in sys.modules or importlib.util.find_spec(module) is not None


def _describe_cuda() -> str:
    if not _is_installed("lesionkit._cuda"):
        return "not built: nvcc of CUDA 12 or newer was not found when lesionkit was installed"
    try:
        names = importlib.import_module("lesionkit._cuda").device_names()
    except (ImportError, RuntimeError) as error:
        return f"built, but no GPU can be used: {error}"
    return f"built, with {', '.join(names)}"


def show_config() -> None:
    """Prints the version and the state of each backend. This asks the driver, so it starts CUDA."""
    for name, state in describe().items():
        print(f"{name:<10} {state}")

"""Compiles cuda/ for the host, once for each state of the sources."""

import ctypes
import functools
import hashlib
import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pybind11

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
_FOLDER = ROOT / "build/emulator"
_GENERATED = _FOLDER / "generated"
_INCLUDES = [HERE, ROOT / "cuda", ROOT / "cpp", ROOT / "cpp/include", _GENERATED]
_COMPILE = [
    os.environ.get("CXX", "c++"),
    *["-std=c++20", "-O1", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing"],
    *["-Wall", "-Werror", "-Wno-unknown-pragmas", "-Wno-maybe-uninitialized"],
    "-DLK_SCRATCH_BUDGET=700000",  # so that small batches go through in parts
    *(f"-I{folder}" for folder in _INCLUDES),
    *(f"-isystem{folder}" for folder in (pybind11.get_include(), sysconfig.get_path("include"))),
]


def _digest(paths):
    return hashlib.sha256(
        repr([sys.version, _COMPILE, *map(Path.read_bytes, paths)]).encode()
    ).hexdigest()[:16]


def _run_unless_made(target, command):
    if not target.exists():
        partial = target.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, "-o", partial], check=True, env=os.environ | {"LD_PRELOAD": ""})
        partial.replace(target)
    return target


def _list_kernels():
    """The header appears in one step, since another process may be compiling against it."""
    _GENERATED.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_FOLDER) as partial:
        command = ["cmake", f"-DOUTPUT_DIR={partial}", "-P", ROOT / "cpp/list_kernels.cmake"]
        subprocess.run(command, check=True, env=os.environ | {"LD_PRELOAD": ""})
        Path(partial, "kernel_list.hpp").replace(_GENERATED / "kernel_list.hpp")


@functools.cache
def _library():
    _list_kernels()
    places = [HERE, ROOT / "cuda", ROOT / "cpp/shared", ROOT / "cpp/include", ROOT / "cpp/bindings"]
    places.append(_GENERATED)
    headers = sorted(
        p for place in places for p in place.rglob("*") if p.suffix in (".h", ".hpp", ".cuh")
    )
    sources = sorted(
        p for place in places[:2] for p in place.rglob("*") if p.suffix in (".cu", ".cpp")
    )

    def compile_one(source):
        target = _FOLDER / f"{source.stem}-{_digest([source, *headers])}.o"
        return _run_unless_made(target, [*_COMPILE, "-c", "-xc++", source])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, sources))
    return _run_unless_made(_FOLDER / f"{_digest(objects)}.so", [_COMPILE[0], "-shared", *objects])


@functools.cache
def kernels():
    spec = importlib.util.spec_from_file_location("emulator._cuda", _library())
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def controls():
    library = ctypes.PyDLL(_library())
    library.emulator_allocate.restype, library.emulator_take_stream.restype = (
        ctypes.c_void_p,
        ctypes.c_ssize_t,
    )
    library.emulator_allocate.argtypes, library.emulator_release.argtypes = (
        [ctypes.c_size_t],
        [ctypes.c_void_p],
    )
    return library

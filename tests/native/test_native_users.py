"""C++ and Cython code builds on the headers and the library that the package ships."""

import importlib
import inspect
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from lesionkit import _cpu
from support.images import scene

pytestmark = pytest.mark.plain_build
HERE = Path(__file__).parent


COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{lk.get_include()}"]


def build(source, target, *flags):
    folder = lk.get_library_dir()
    linking = [f"-L{folder}", "-llesionkit", f"-Wl,-rpath,{folder}"]
    subprocess.run([*COMPILER, *flags, source, "-o", target, *linking], check=True)


@pytest.fixture
def import_cython(tmp_path, monkeypatch):
    def build_and_import(path):
        source = tmp_path / f"{path.stem}.cpp"
        subprocess.run([sys.executable, "-m", "cython", "--cplus", path, "-o", source], check=True)
        python_headers = f"-I{sysconfig.get_path('include')}"
        build(source, source.with_suffix(".so"), "-shared", "-fPIC", python_headers)
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module(path.stem)

    return build_and_import


@pytest.mark.parametrize("name", ["consumer", "refusals"])
def test_a_cpp_program(name, tmp_path):
    build(HERE / f"cpp/{name}.cpp", tmp_path / name)
    done = subprocess.run([tmp_path / name], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "lk::box_filter(lk::view_of(in, 4, 4), lk::view_of(out, 4, 4), {}, {});",
        "lk::erode(lk::view_of(in, 2, 4, 4), lk::view_of<float>(out, 2, 4, 4), {});",
        "lk::gradient({}, {}, {}, lk::with_channels(lk::view_of(out, 4, 4)));",
        "lk::view_of(out, 4, 4).at<float>(0, 0) = 1;",
    ],
)
def test_const_data_does_not_compile_as_an_output(statement):
    def compiles(output):
        source = f"""#include <lesionkit/lesionkit.hpp>
            void call(const float* in, {output}* out) {{ {statement} }}"""
        command = [*COMPILER, "-fsyntax-only", "-xc++", "-"]
        return subprocess.run(command, input=source, text=True, capture_output=True).returncode == 0

    assert compiles("float")
    assert not compiles("const float")


def test_cython_without_the_gil(import_cython):
    image = scene((50, 60))
    smooth, labels, edges, counts = import_cython(HERE / "cython/consumer.pyx").analyse(image)
    np.testing.assert_array_equal(smooth, lk.bilateral_filter(image, 30, 1, radius=3))
    np.testing.assert_array_equal(labels, lk.kmeans(smooth).labels)
    np.testing.assert_array_equal(edges, lk.canny(smooth, 3, 8, sigma=1))
    np.testing.assert_array_equal(
        counts, lk.glcm(smooth, 8, offsets=[(0, 1)], value_range=(0, 256))[0]
    )


def test_cython_reads_const_memory(import_cython):
    image = scene((50, 60))
    image.flags.writeable = False
    module = import_cython(HERE / "cython/read_only.pyx")
    assert module.extremes(image) == (image.min(), image.max())


def test_cython_calls_every_kernel_and_each_refuses_empty_arguments(import_cython, tmp_path):
    pxd = Path(lk.get_library_dir(), "kernels.pxd").read_text()
    kernels = dict(re.findall(r"void (\w+)\((.*)\) except \+", pxd))
    runtime = {"num_threads", "set_num_threads", "default_num_threads"}
    runtime |= {"available_isas", "isa", "set_isa"}
    functions = {name for name, value in vars(_cpu).items() if inspect.isbuiltin(value)}
    assert set(kernels) == functions - runtime

    # Variables of a module start as zeros.
    lines = ["from lesionkit.kernels cimport *"]
    for kernel, parameters in kernels.items():
        plain = parameters.replace("const ", "").replace("&", "")
        types = [parameter.rpartition(" ")[0] for parameter in plain.split(", ")]
        names = [f"{kernel}_{position}" for position in range(len(types))]
        lines += [f"cdef {type_} {name}" for type_, name in zip(types, names, strict=True)]
        lines += [f"def call_{kernel}():", f"    with nogil: {kernel}({', '.join(names)})"]
    (tmp_path / "every_kernel.pyx").write_text("\n".join(lines))

    module = import_cython(tmp_path / "every_kernel.pyx")
    for kernel in kernels:
        with pytest.raises(ValueError, match=f"^{kernel}: "):
            getattr(module, f"call_{kernel}")()

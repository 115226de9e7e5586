"""C++ and Cython code builds on the headers and the library that the package ships."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import lesionkit as lk
from support.images import scene

pytestmark = pytest.mark.plain_build
HERE = Path(__file__).parent


def build(source, target, *flags):
    folder = lk.get_library_dir()
    linking = [f"-L{folder}", "-llesionkit", f"-Wl,-rpath,{folder}"]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O1", f"-I{lk.get_include()}", *flags]
    subprocess.run([*compiler, source, "-o", target, *linking], check=True)


def test_a_cpp_program(tmp_path):
    build(HERE / "cpp/consumer.cpp", tmp_path / "consumer")
    done = subprocess.run([tmp_path / "consumer"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_cython_without_the_gil(tmp_path, monkeypatch):
    source = tmp_path / "consumer.cpp"
    subprocess.run(
        [sys.executable, "-m", "cython", "--cplus", HERE / "cython/consumer.pyx", "-o", source],
        check=True,
    )
    build(
        source, tmp_path / "consumer.so", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    image = scene((50, 60))
    smooth, labels, edges, counts = __import__("consumer").analyse(image)
    np.testing.assert_array_equal(smooth, lk.bilateral_filter(image, 30, 1, radius=3))
    np.testing.assert_array_equal(labels, lk.kmeans(smooth).labels)
    np.testing.assert_array_equal(edges, lk.canny(smooth, 3, 8, sigma=1))
    np.testing.assert_array_equal(
        counts, lk.glcm(smooth, 8, offsets=[(0, 1)], value_range=(0, 256))[0]
    )

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lesionkit as lk
from lesionkit import _cpu
from support.images import scene
from support.processes import run_python


def test_the_core_imports_numpy_alone():
    code = """
        import sys, numpy
        before = set(sys.modules)
        import lesionkit as lk
        lk.segment(numpy.ones((9, 9)))
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    assert set(run_python(code).stdout.split()) <= {"lesionkit", "numpy"}


def test_a_missing_library_names_its_extra(tmp_path):
    code = """
        import sys
        sys.modules["imagecodecs"] = None
        import lesionkit as lk
        lk.write(sys.argv[1], [[1, 2]])
    """
    assert 'pip install ".[io]"' in run_python(code, tmp_path / "a.png", check=False).stderr


def test_the_environment_chooses_isa_and_threads():
    code = "import lesionkit as lk; lk.show_config()"
    shown = run_python(code, LESIONKIT_ISA="baseline", LESIONKIT_NUM_THREADS="5").stdout
    assert "baseline (of" in shown
    assert "5 threads" in shown
    assert "LESIONKIT_ISA" in run_python(code, check=False, LESIONKIT_ISA="mmx").stderr


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/", {"cpu.max": "100000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 1024),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/gone",
            {"cpu/cpu.cfs_quota_us": "100", "cpu/cpu.cfs_period_us": "100"},
            1,
        ),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 1024),
    ],
)
def test_a_container_quota_limits_the_threads(tmp_path, monkeypatch, groups, files, limit):
    monkeypatch.delenv("LESIONKIT_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    for name, text in {
        "proc/self/cgroup": groups,
        **{f"sys/fs/cgroup/{n}": t for n, t in files.items()},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert _cpu.default_num_threads(str(tmp_path)) == min(limit, len(os.sched_getaffinity(0)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert _cpu.default_num_threads(str(tmp_path)) == 1


def test_many_python_threads_may_call_at_once():
    image = scene((400, 400))
    expected = lk.segment(image).labels
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lk.segment, [image] * 64):
            np.testing.assert_array_equal(result.labels, expected)


def test_a_fork_during_a_threaded_call():
    code = """
        import os, threading, lesionkit as lk
        lk.set_num_threads(4)
        image = lk.phantom().image
        expected = lk.segment(image).labels
        def keep_busy():
            while True:
                lk.segment(image)
        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(10):
            if (child := os.fork()) == 0:
                os._exit(int((lk.segment(image).labels != expected).any()))
            assert os.waitpid(child, 0)[1] == 0
    """
    run_python(code)  # it also exits while the other thread is in a call


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_a_long_call(threads):
    code = """
        import os, signal, sys, threading, numpy as np, lesionkit as lk
        lk.set_num_threads(int(sys.argv[1]))
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            lk.bilateral_filter(np.zeros((8000, 8000), "f4"), 1, 99, radius=250)  # many minutes
        except KeyboardInterrupt:
            print(lk.otsu([[1, 9]]))
    """
    assert run_python(code, threads).stdout == "1.0\n"

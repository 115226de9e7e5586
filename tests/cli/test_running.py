"""The command as a process: what it loads, how it stops, and which files it leaves alone."""

import os
import pty
import signal
import subprocess

import pytest

import lesionkit as lk
from lesionkit.cli.console import print_table
from lesionkit.learn import TextureClassifier
from support.cohorts import write_cohort
from support.commands import lesionkit
from support.processes import command_line, run_python, wait_until

HEAVY = {
    *("PIL", "SimpleITK", "asyncio", "cv2", "dask", "distributed", "filelock", "h5py", "highdicom"),
    *("matplotlib", "multiprocessing", "nibabel", "pydicom", "rich", "scipy", "sklearn", "torch"),
}


def modules_after(*arguments):
    code = """
        import atexit, sys
        from lesionkit.cli import main

        atexit.register(lambda: print(*sys.modules))
        main()
    """
    loaded = set(run_python(code, *arguments).stdout.splitlines()[-1].split())
    assert "numpy" in loaded
    return loaded


def test_ctrl_c_ends_every_process_and_the_run_resumes(tmp_path):
    out = tmp_path / "out"
    command = ("segment", write_cohort(tmp_path, 200), "-o", out, "-j", 2)
    with subprocess.Popen(
        command_line(*command), stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        wait_until(lambda: any(out.glob("*_mask.png")))
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        complaints = run.communicate(timeout=30)[1]
    lines = [line for line in complaints.splitlines() if not line.endswith("/200")]
    assert (run.returncode, [line.split()[0] for line in lines]) == (130, ["Stopped."])
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)
    assert not list(out.glob(".*"))
    assert "from an earlier run), 0 failed" in lesionkit(*command[:-1], 1)


def test_forked_workers_outlast_a_case_that_crashes():
    code = """
        import os
        from lesionkit.cohort.workers import run_all

        def work(number):  # only a fork can find a function of this script
            return os.kill(os.getpid(), 9) if number in (0, 77, 499) else -number

        made = list(run_all(work, list(range(500)), 2, None))
        assert sorted(number for number, _ in made) == list(range(500))
        print(sorted(n for n, each in made if each != -n and each.is_to_blame))
        [(_, lost)] = run_all(work, [77], 2, None, is_risky=True)
        assert lost.is_to_blame
    """
    assert run_python(code).stdout == "[0, 77, 499]\n"


@pytest.mark.parametrize("may_fork", [True, False])
def test_workers_pass_large_values_and_errors(may_fork):
    code = f"""
        import os, pytest
        from lesionkit.cohort.workers import process, run_all

        process._may_fork, open_files = lambda: {may_fork}, os.listdir("/dev/fd")
        texts = [letter * 300_000 for letter in "abcdefghijklmnopqrstuvwxyz" * 2]
        made = sorted(run_all(str.upper, texts, 2, None))
        assert made == sorted((text, text.upper()) for text in texts)
        with pytest.raises(ValueError, match="invalid literal"):
            list(run_all(int, ["1", "x", "3"], 2, None))
        with pytest.raises(ChildProcessError):
            os.wait()
        assert os.listdir("/dev/fd") == open_files
    """
    run_python(code)


def test_workers_end_with_a_parent_that_is_killed():
    """The output is read until every process that shares it has ended."""
    code = """
        import os, time
        from lesionkit.cohort.workers import run_all

        for _ in run_all(time.sleep, [1000, 1000, 0], 3, None):
            os.kill(os.getpid(), 9)
    """
    assert run_python(code, check=False).returncode == -9


@pytest.mark.parametrize("suffix", [".png", ".nii.gz"])
def test_features_of_one_file_loads_no_heavy_library(tmp_path, suffix):
    lk.write(tmp_path / f"a{suffix}", lk.phantom((32, 32)).image)
    loaded = modules_after("features", tmp_path / f"a{suffix}", "-o", tmp_path / "out")
    assert not loaded & {*HEAVY, "lesionkit.pipelines", "lesionkit.finding", "lesionkit.learn"}


def test_predict_with_a_texture_model_loads_no_heavy_library(tmp_path):
    manifest = write_cohort(tmp_path, 8, (32, 32))
    images = sorted(tmp_path.glob("images/*"))
    TextureClassifier("glcm").fit(images, list("abababab"), groups=range(8)).save(tmp_path / "m")
    loaded = modules_after("predict", manifest, "-m", tmp_path / "m", "-o", tmp_path / "o", "-j", 1)
    assert not loaded & HEAVY


def test_a_terminal_gets_a_bar_and_no_thread():
    code = """
        import sys, threading, time
        from lesionkit.cli.progress import RunProgress

        sys.stderr = open(sys.argv[1], "w")
        progress = RunProgress("segment")
        progress.show(0, 9)
        assert "rich" not in sys.modules
        time.sleep(0.3)
        progress.show(4, 9)
        assert threading.active_count() == 1
        progress.close()
    """
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb"):
        run_python(code, os.ttyname(terminal), TERM="xterm")
        assert b"4/9" in shown.read(4096)


def test_a_table_is_aligned_and_holds_no_control_codes(capsys):
    print_table([{"[b]name": "a\x1b", "n": 10}, {"[b]name": "[red]long", "n": None}])
    assert capsys.readouterr().out == "[b]name    n\na\\x1b      10\n[red]long\n"


@pytest.mark.parametrize(
    ("command", "name"),
    [(["demo"], "demo"), (["bench", "--only", "mean 7", "--size", 32, "--seconds", 0], "bench")],
)
def test_demo_and_bench_replace_only_what_they_wrote(tmp_path, command, name):
    (tmp_path / f"{name}.png").write_text("mine")
    assert f"kept {name}.png as it is" in lesionkit(*command, "-o", tmp_path)
    lesionkit(*command, "-o", tmp_path)
    assert sorted(path.stem for path in tmp_path.glob("*.png")) == [name, f"{name}-2"]
    assert lk.read(tmp_path / f"{name}-2.png").color
    (tmp_path / f"{name}-2.png").write_text("changed")
    assert f"{name}-3.png" in lesionkit(*command, "-o", tmp_path)
    assert (tmp_path / f"{name}.png").read_text() == "mine"
    assert (tmp_path / f"{name}-2.png").read_text() == "changed"


def test_every_public_name_loads_on_first_use():
    code = """
        import sys, lesionkit as lk

        assert "numpy" not in sys.modules and not hasattr(lk, "absent")
        assert set(lk.__all__) == {*lk._MODULES, "__version__"} <= set(dir(lk))
        from lesionkit import *
        assert lk.texture.FEATURES and lk.io.read is read
    """
    run_python(code)

"""The command as a process: what it loads, how it stops, and which files it leaves alone."""

import os
import pty
import signal
import subprocess

import pytest

import lesionkit as lk
from lesionkit.cli.console import print_table
from support.cohorts import write_cohort
from support.commands import lesionkit
from support.processes import command_line, run_python, wait_until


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
    """
    assert run_python(code).stdout == "[0, 77, 499]\n"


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

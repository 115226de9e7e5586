"""Runs on Dask clusters that are lost, grow, or are unfit. Each test starts its own."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from distributed import Client, LocalCluster

import lesionkit as lk
from lesionkit.cohort.workers import Lost, cluster, run_all
from support import work
from support.cohorts import read_rows, write_cohort
from support.commands import lesionkit
from support.processes import command_line, wait_until

pytestmark = pytest.mark.plain_build


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setenv("LESIONKIT_WORKER_WAIT", "0.2")
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_CHECKS", 0.05)


def local_cluster(workers, **options):
    options = {"processes": False, "threads_per_worker": 1, "protocol": "tcp", **options}
    return LocalCluster(n_workers=workers, host="127.0.0.1", dashboard_address=None, **options)


@contextlib.contextmanager
def cluster_process():
    """A scheduler and its worker in one process, which signals can end or freeze."""
    code = (
        "import distributed, sys; cluster = distributed.LocalCluster(n_workers=1, processes=False, "
        "threads_per_worker=1, protocol='tcp', host='127.0.0.1', dashboard_address=None); "
        "print(cluster.scheduler_address, flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command_line(*arguments), text=True, **pipes)


def causes_after(mishap, address):
    """Of a run that meets the mishap after its first item. The others take too long to finish."""
    outcomes = run_all(time.sleep, [0.02 + number / 1e6 for number in range(500)], 1, address)
    first = next(outcomes)
    mishap()
    outcomes = [first, *outcomes]
    assert len(outcomes) == len(dict(outcomes)) == 500 and first[1] is None
    [lost] = {made for _, made in outcomes if made is not None}
    assert not lost.is_to_blame
    return lost.cause


def test_a_killed_scheduler_leaves_a_table_and_a_report_and_the_run_resumes(tmp_path):
    out, command = tmp_path / "out", ("segment", write_cohort(tmp_path, 150), "-o")
    with cluster_process() as (scheduler, address):
        run = started(*command, out, "--scheduler", address)
        wait_until(lambda: any(out.glob("*_mask.png")))
        scheduler.kill()
        said, complaints = run.communicate(timeout=60)
    rows = read_rows(out / "segment.csv")
    done = [row for row in rows if not row["error"]]
    assert (run.returncode, len(rows)) == (1, 150) and 0 < len(done) < 150
    assert all(row["dice"] for row in done)
    [cause] = {row["error"] for row in rows} - {""}
    assert "Dask scheduler" in cause and cause in (out / "segment.html").read_text()
    assert f"{len(done)} done, 0 failed, {150 - len(done)} not run" in said
    lines = [line for line in complaints.splitlines() if not line.endswith("/150")]
    assert lines == [f"{150 - len(done)} not run: {cause}"]
    assert f"150 done ({len(done)} from an earlier run)" in lesionkit(*command, out, "-j", 1)


def test_a_scheduler_that_freezes():
    impatient = {"distributed.comm.timeouts.connect": "1s"}
    with cluster_process() as (scheduler, address), dask.config.set(impatient):
        cause = causes_after(lambda: scheduler.send_signal(signal.SIGSTOP), address)
    assert cause == f"the Dask scheduler at {address} does not answer"


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_never_answers(listens, caplog):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        lost = Lost(f"the Dask scheduler at {address} does not answer", is_to_blame=False)
        assert list(run_all(abs, [1, 2], 1, address)) == [(1, lost), (2, lost)]
    assert not caplog.records


def test_a_restart_by_another_client():
    with local_cluster(1) as dask_cluster, Client(dask_cluster, set_as_default=False) as client:
        address = dask_cluster.scheduler_address
        assert "restarted" in causes_after(lambda: client.restart(wait_for_workers=False), address)


def test_all_workers_leave_for_good(capsys):
    with local_cluster(1) as dask_cluster:
        cause = causes_after(lambda: dask_cluster.scale(0), dask_cluster.scheduler_address)
    assert "lost all its workers" in cause
    assert "waiting up to 0.2 s" in capsys.readouterr().err


def test_an_empty_cluster_is_waited_for_and_then_used_in_full(capsys):
    """No item ends before six run at once."""
    work.MEETING = threading.Barrier(6, timeout=20)
    with local_cluster(0, threads_per_worker=2) as dask_cluster, ThreadPoolExecutor() as thread:
        address = dask_cluster.scheduler_address
        run = thread.submit(dict, run_all(work.meet, list(range(60)), 1, address))
        wait_until(lambda: len(dask_cluster.scheduler.tasks) == 60)
        time.sleep(0.4)  # longer than the wait for workers that have left
        dask_cluster.scale(1)
        wait_until(lambda: work.MEETING.n_waiting == 2)
        dask_cluster.scale(3)
        assert run.result(60) == {number: number for number in range(60)}
    assert "no workers; waiting for one" in capsys.readouterr().err


def test_an_adaptive_cluster_scales_up():
    work.MEETING = threading.Barrier(3, timeout=20)
    with local_cluster(0) as dask_cluster:
        dask_cluster.adapt(minimum=0, maximum=3, interval="50ms")
        outcomes = run_all(work.meet, list(range(90)), 1, dask_cluster.scheduler_address)
        with contextlib.closing(outcomes):
            number, made = next(outcomes)
        work.MEETING.abort()
    assert made == number


def test_a_worker_with_another_version(monkeypatch):
    monkeypatch.setattr(lk, "__version__", "0.0.7")
    with local_cluster(1) as dask_cluster:
        [(_, lost)] = run_all(abs, [1], 1, dask_cluster.scheduler_address)
    assert "has lesionkit 0.0.7" in lost.cause and not lost.is_to_blame


def test_a_worker_that_cannot_see_a_file_differs_from_a_missing_file(tmp_path, monkeypatch):
    manifest, access = write_cohort(tmp_path, 2), os.access
    (tmp_path / "images/0.png").unlink()

    def only_here(path, mode):
        is_here = threading.current_thread() is threading.main_thread()
        return access(path, mode) and (is_here or not str(path).endswith("masks/1.png"))

    with local_cluster(1) as dask_cluster:
        options = ("--scheduler", dask_cluster.scheduler_address, "-o")
        said = lesionkit("features", manifest, *options, tmp_path / "a", status=1)
        assert "1 done, 1 failed." in said
        monkeypatch.setattr(os, "access", only_here)
        lesionkit("features", manifest, *options, tmp_path / "b", status=1)
    error = read_rows(tmp_path / "b/features.csv")[1]["error"]
    assert f"cannot read {tmp_path}/masks/1.png; each worker must see" in error


def test_ctrl_c_takes_the_work_off_the_cluster(tmp_path):
    with local_cluster(0) as dask_cluster:
        options = ("-o", tmp_path / "out", "--scheduler", dask_cluster.scheduler_address)
        run = started("segment", write_cohort(tmp_path, 3), *options)
        wait_until(lambda: dask_cluster.scheduler.tasks)
        run.send_signal(signal.SIGINT)
        _, complaints = run.communicate(timeout=30)
        wait_until(lambda: not dask_cluster.scheduler.tasks)
    assert run.returncode == 130
    assert [line.split()[0] for line in complaints.splitlines()] == ["The", "Stopped."]

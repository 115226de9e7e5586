import errno
import fcntl
import os

import filelock
import pytest

from lesionkit.cohort.store.lock import locked
from support.processes import run_python


def refused(folder):
    with pytest.raises(ValueError, match="another run is using"), locked(folder):
        pass


def test_it_is_the_lock_that_filelock_takes(tmp_path):
    theirs = filelock.FileLock(tmp_path / ".lesionkit-lock", blocking=False)
    with theirs:
        refused(tmp_path)
    with locked(tmp_path), pytest.raises(filelock.Timeout):
        theirs.acquire()
    assert not any(tmp_path.iterdir())


def test_a_lock_file_that_is_taken_away_meanwhile_does_not_count(tmp_path, monkeypatch):
    def late(file, how):
        monkeypatch.undo()
        (tmp_path / ".lesionkit-lock").unlink()
        fcntl.flock(file, how)

    monkeypatch.setattr(fcntl, "flock", late)
    with locked(tmp_path):
        refused(tmp_path)


def test_a_file_system_with_no_flock(tmp_path, monkeypatch):
    def absent(file, how):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", absent)
    with locked(tmp_path):
        refused(tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_fork_does_not_hold_the_lock_of_its_dead_parent(tmp_path):
    code = """
        import os, pathlib, sys, time
        from lesionkit.cohort.store.lock import locked

        folder, parent = pathlib.Path(sys.argv[1]), os.getpid()
        with locked(folder):
            if os.fork():
                os._exit(0)
            while os.getppid() == parent:
                time.sleep(0.005)
            with locked(folder):
                print("free")
    """
    assert run_python(code, tmp_path).stdout == "free\n"

"""Runs code in a fresh interpreter."""

import os
import subprocess
import sys
import textwrap
import time


def run_python(code, *args, check=True, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, args)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def command_line(*args):
    return [sys.executable, "-m", "lesionkit", *map(str, args)]


def run_command(*args, status=0, cwd=None):
    done = subprocess.run(command_line(*args), capture_output=True, text=True, timeout=300, cwd=cwd)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)

"""Looks at processes from outside, for the tests of what the sandbox leaves behind."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

needs_proc = pytest.mark.skipif(not Path("/proc/self/environ").exists(), reason="needs Linux's /proc")

# A shell that starts the tests in the background has them ignore SIGINT, and children would inherit that.
_LAUNCHER = """
import fcntl, os, signal, sys, termios
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
if os.isatty(0):
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
os.execv(sys.argv[1], sys.argv[1:])
"""


@contextmanager
def session(command: list[str], **options) -> Iterator[subprocess.Popen[str]]:
    """Runs a command as the leader of a new session. If `stdin` is a terminal, it is the session's."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen([sys.executable, "-Sc", _LAUNCHER, *command], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def terminal() -> Iterator[tuple[int, int]]:
    """A pseudo-terminal: the end to type into, and the end to give to a process."""
    keyboard, device = os.openpty()
    try:
        yield keyboard, device
    finally:
        os.close(keyboard)
        os.close(device)


def living_in(session_id: int) -> list[str]:
    """The names of a session's processes, leaving out those that are dead but not yet reaped."""
    names = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            head, _, tail = stat.read_text().rpartition(") ")
            state, _, _, its_session = tail.split()[:4]
            if int(its_session) == session_id and state != "Z":
                names.append(head.partition("(")[2])
    return names


def eventually(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)

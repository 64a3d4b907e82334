"""A process that outlives the sandbox's owner, in order to clean up after it.

It makes the sandbox's folder and a process group for its servers, and prints both. When the owner writes to its
standard input or dies, by SIGKILL too, it ends the sandbox's processes and removes the folder. Every way of stopping
therefore takes the same path.

It is run as a script without site-packages, so it imports only the standard library.
"""

import json
import os
import select
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

MARK = "RINGWRIGHT_SANDBOX"
"""The variable that holds the sandbox's folder in the environment of its commands, and so of their descendants."""

_GRACE_SECONDS = 5


def main(owner: int, parent_folder: str) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    folder = Path(tempfile.mkdtemp(prefix="ringwright-", dir=parent_folder))
    group = _found_group()
    try:
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), json.dumps([str(folder), group]).encode() + b"\n")
        _wait_for(owner)
        # Commands go first, as they may need the servers in order to finish.
        _end_marked(folder)
    finally:
        # The servers hold nothing worth saving, and an API server takes long to stop politely.
        os.killpg(group, signal.SIGKILL)
        os.waitpid(group, 0)
        _remove(folder)


def _found_group() -> int:
    """Starts an idle process to lead a new group, so that the group's id cannot pass to a stranger."""
    janitor_gone, janitor_here = os.pipe()
    leader = os.fork()
    if leader == 0:
        os.close(janitor_here)
        os.read(janitor_gone, 1)
        os._exit(0)
    os.setpgid(leader, leader)
    return leader


def _wait_for(owner: int) -> None:
    # A fork of the owner keeps the pipe open after the owner's death, hence the look at our parent.
    while os.getppid() == owner:
        if select.select([sys.stdin], [], [], 1)[0]:
            return


def _end_marked(folder: Path) -> None:
    _signal_all(_marked(folder), signal.SIGTERM)
    started = time.monotonic()
    while (left := _marked(folder)) and (waited := time.monotonic() - started) < 2 * _GRACE_SECONDS:
        if waited > _GRACE_SECONDS:
            _signal_all(left, signal.SIGKILL)
        time.sleep(0.05)


def _marked(folder: Path) -> list[int]:
    """The processes that were started with this sandbox's environment. Without /proc, none are found."""
    mark = os.fsencode(f"{MARK}={folder}")
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return found


def _signal_all(processes: list[int], number: int) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, number)


def _remove(folder: Path) -> None:
    # A server that has just been killed can still complete a write.
    for _ in range(20):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.1)
    print(f"ringwright: could not remove {folder}", file=sys.stderr)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])

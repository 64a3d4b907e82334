"""Ringwright's cache folder, and entries in it that are made once a machine."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ringwright.sandbox.errors import SandboxError

_COMPLETE = ".complete"


def cache_folder() -> Path:
    if own := os.environ.get("RINGWRIGHT_CACHE"):
        return Path(own).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "ringwright"


def say(message: str) -> None:
    """Reports progress. Standard output belongs to the command that the sandbox runs."""
    print(message, file=sys.stderr, flush=True)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Returns the cache's folder `name`, first calling `fill` on it unless an earlier call finished.

    The folder is filled in place rather than renamed into place, because conda packages record where they were
    installed. A marker written last tells a finished folder from what an interrupted process left.
    """
    folder = cache_folder() / name
    if (folder / _COMPLETE).exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            if not (folder / _COMPLETE).exists():
                if folder.exists():
                    shutil.rmtree(folder)
                folder.mkdir()
                fill(folder)
                (folder / _COMPLETE).touch()
    except OSError as error:
        raise SandboxError(
            f"Cannot fill {folder}: {error}. To use another cache folder, set RINGWRIGHT_CACHE."
        ) from error
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lets one process at a time work on `folder`."""
    # The kernel drops the lock with its holder, so a killed process cannot leave a stale one.
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another process to finish {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield

"""Moves this process into new Linux namespaces. Python has `os.unshare` only from 3.12."""

import ctypes
import os

from ringwright.sandbox import SandboxError

MOUNT = 0x00020000
CGROUP = 0x02000000
NETWORK = 0x40000000


def unshare(kinds: int) -> None:
    """Affects the calling thread, and the threads and processes that it starts from now on."""
    if ctypes.CDLL(None, use_errno=True).unshare(kinds) != 0:
        raise SandboxError(f"Cannot make namespaces: {os.strerror(ctypes.get_errno())}")

"""Runs a command in the foreground, so that it hears signals before the sandbox under it goes away."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from ringwright.sandbox.cache import say

NOT_EXECUTABLE = 126
NOT_FOUND = 127

GRACE_SECONDS = 30.0
"""How long a command may take to end after SIGTERM or SIGHUP. After Ctrl-C it may take as long as it likes."""

KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)
STOP_SIGNALS = (*KEYBOARD_SIGNALS, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def handling_signals(handler: Callable[[int], None]) -> Iterator[None]:
    """Sends the signals that ask us to stop to `handler`, except those that we were told to ignore, as by nohup."""
    previous = {
        number: signal.signal(number, lambda number, _: handler(number))
        for number in STOP_SIGNALS
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Turns the first signal into SystemExit, so that clean-up runs, and lets no later one disturb that."""
    exiting = False

    def leave(number: int) -> None:
        nonlocal exiting
        if not exiting:
            exiting = True
            raise SystemExit(128 + number)

    with handling_signals(leave):
        yield


def run_command(command: Sequence[str], env: Mapping[str, str]) -> int:
    """Runs `command` to its end and returns its exit status as a shell would.

    Pulumi cancels gracefully on one SIGINT and gives up on a second, so each must arrive exactly once. On a terminal
    the command shares our process group: it can read the keyboard, and gets Ctrl-C without our help. Elsewhere it
    has a group of its own, and gets every signal from us, whether that was sent to this process or to its group.
    """
    on_terminal = _has_terminal()
    received: list[int] = []
    with handling_signals(received.append):
        try:
            process = subprocess.Popen(command, env=env, process_group=None if on_terminal else 0)
        except FileNotFoundError:
            say(f"{command[0]}: command not found")
            return NOT_FOUND
        except OSError as error:
            say(f"{command[0]}: cannot be run: {error.strerror}")
            return NOT_EXECUTABLE
        status = _relay_until_exit(process, received, on_terminal)
    return status if status >= 0 else 128 - status


def _relay_until_exit(process: subprocess.Popen[bytes], received: list[int], on_terminal: bool) -> int:
    send = os.kill if on_terminal else os.killpg
    deadline = float("inf")
    while process.poll() is None:
        if time.monotonic() > deadline:
            process.kill()
        while received:
            number = received.pop(0)
            if number not in KEYBOARD_SIGNALS:
                deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
            elif on_terminal:
                continue
            with suppress(ProcessLookupError, PermissionError):
                send(process.pid, number)
        time.sleep(0.05)
    return process.returncode


def _has_terminal() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True

import os
import signal
import sys

import pytest

from ringwright.sandbox.command import run_command
from tests.sandbox.watch import session, terminal

RUNNER = """
import os, sys
from ringwright.sandbox import command

command.GRACE_SECONDS = float(sys.argv[1])
with command.exiting_on_signals():
    sys.exit(command.run_command([sys.executable, "-Sc", sys.argv[2]], os.environ))
"""

# It lingers after the first signal, to notice a second.
COUNTER = """
import signal, sys, time
heard = []
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, lambda number, _: heard.append(signal.Signals(number).name))
print("ready", flush=True)
while not heard:
    time.sleep(0.01)
time.sleep(0.3)
print(*heard)
sys.exit(7)
"""


def running(script: str, grace: float = 30, **options):
    return session([sys.executable, "-c", RUNNER, str(grace), script], **options)


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill -KILL $$", 137)])
def test_the_status_is_the_one_a_shell_would_give(script, status):
    assert run_command(["sh", "-c", script], os.environ) == status


def test_the_command_is_looked_up_on_the_given_path(tmp_path, capsys):
    assert run_command(["sh"], {"PATH": str(tmp_path)}) == 127
    assert capsys.readouterr().err == "sh: command not found\n"


def test_a_file_that_cannot_be_run(tmp_path, capsys):
    (tmp_path / "notes").touch()
    assert run_command([str(tmp_path / "notes")], {}) == 126
    assert "Permission denied" in capsys.readouterr().err


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_the_command_once_and_the_command_finishes(send, number):
    with running(COUNTER) as runner:
        runner.stdout.readline()
        send(runner.pid, number)
        assert runner.communicate(timeout=30)[0] == f"{number.name}\n"
        assert runner.returncode == 7


def test_on_a_terminal_the_command_reads_the_keyboard_and_hears_ctrl_c_once():
    with terminal() as (keyboard, device), running(f"assert input() == 'yes'\n{COUNTER}", stdin=device) as runner:
        os.write(keyboard, b"yes\n")
        assert runner.stdout.readline() == "ready\n"
        os.write(keyboard, b"\x03")
        assert runner.communicate(timeout=30)[0] == "SIGINT\n"
        assert runner.returncode == 7


def test_a_command_that_ignores_sigterm_is_killed_in_the_end():
    deaf = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(600)"
    with running(deaf, grace=0.1) as runner:
        runner.stdout.readline()
        runner.terminate()
        assert runner.wait(30) == 137

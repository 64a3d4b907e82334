import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from ringwright.sandbox import SandboxError
from ringwright.sandbox.janitor import MARK
from ringwright.sandbox.supervisor import Supervisor, wait_until
from tests.sandbox.watch import eventually, living_in, needs_proc, session

OWNER = """
import os, sys, time
from ringwright.sandbox.supervisor import Supervisor

supervisor = Supervisor()
supervisor.start("server", ["/bin/sh", "-c", "/bin/sleep 600 & wait"], supervisor.folder)
if sys.argv[1] == "forked" and os.fork() == 0:
    while supervisor.folder.exists():
        time.sleep(0.05)
    os._exit(0)
time.sleep(600)
"""


@pytest.fixture
def supervisor():
    with closing(Supervisor()) as supervisor:
        yield supervisor


def test_closing_ends_the_servers_and_removes_the_private_folder(supervisor):
    server = supervisor.start("server", ["/bin/sleep", "600"], supervisor.folder)
    assert supervisor.folder.stat().st_mode & 0o077 == 0
    supervisor.close()
    assert server.process.returncode == -signal.SIGKILL
    assert not supervisor.folder.exists()


@needs_proc
def test_closing_ends_stray_commands_of_this_sandbox_only(supervisor):
    def stray(mark: str):
        return session(["/bin/sleep", "600"], env={**os.environ, MARK: mark})

    with stray(str(supervisor.folder)) as ours, stray(f"{supervisor.folder}-other") as theirs:
        eventually(lambda: living_in(ours.pid) == living_in(theirs.pid) == ["sleep"])
        supervisor.close()
        assert ours.wait(5) == -signal.SIGTERM
        assert theirs.poll() is None


@needs_proc
@pytest.mark.parametrize("kind", ["alone", "forked"])
def test_nothing_outlasts_a_killed_owner(tmp_path, kind):
    with session([sys.executable, "-c", OWNER, kind], env={**os.environ, "TMPDIR": str(tmp_path)}) as owner:
        eventually(lambda: "sleep" in living_in(owner.pid))
        assert list(tmp_path.glob("ringwright-*"))
        owner.kill()
    eventually(lambda: not living_in(owner.pid))
    assert not list(tmp_path.glob("ringwright-*"))


def test_a_server_that_exits_is_reported_with_its_log(supervisor):
    server = supervisor.start("etcd", ["/bin/sh", "-c", "echo disk full >&2; exit 3"], supervisor.folder)
    with pytest.raises(SandboxError, match=r"(?s)etcd exited with status 3.*disk full"):
        wait_until(lambda: False, "etcd", [server])


def test_a_wait_gives_up(supervisor):
    server = supervisor.start("etcd", ["/bin/sleep", "600"], supervisor.folder)
    with pytest.raises(SandboxError, match="Gave up waiting for an answer"):
        wait_until(lambda: False, "an answer", [server], seconds=0)


def test_a_missing_program_is_reported(supervisor):
    with pytest.raises(SandboxError, match="Cannot start etcd"):
        supervisor.start("etcd", [supervisor.folder / "etcd"], supervisor.folder)


def test_importing_the_sandbox_loads_no_heavy_or_optional_library():
    check = "import sys, ringwright.sandbox; print(*{'pytest', 'rattler', 'pulumi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == ""

"""Starts the sandbox's servers, waits for them, and has them cleaned up."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ringwright.sandbox import janitor
from ringwright.sandbox.errors import SandboxError

_LOG_LINES = 15


@dataclass(frozen=True)
class Server:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines()[-_LOG_LINES:]
        return "\n".join([f"The log of {self.name} ends:", *(f"  {line}" for line in lines)])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class ServerExited(SandboxError):
    def __init__(self, server: Server) -> None:
        super().__init__(f"{server.name} exited with status {server.process.returncode}. {server.last_words()}")
        self.server = server


class Supervisor:
    """A private folder and the servers that work in it. Neither outlasts `close`, or this process."""

    def __init__(self) -> None:
        self._servers: list[Server] = []
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", janitor.__file__, str(os.getpid()), tempfile.gettempdir()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Without the mark, the janitor of an enclosing sandbox leaves this one to finish its work.
            env={name: value for name, value in os.environ.items() if name != janitor.MARK},
            process_group=0,
        )
        try:
            self.folder, self._group = self._read_greeting()
        except BaseException:
            self.close()
            raise

    def _read_greeting(self) -> tuple[Path, int]:
        assert self._janitor.stdout is not None
        greeting = self._janitor.stdout.readline()
        if not greeting:
            raise SandboxError(f"Cannot make a folder in {tempfile.gettempdir()}. To use another place, set TMPDIR.")
        folder, group = json.loads(greeting)
        return Path(folder), group

    def start(
        self, name: str, command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None
    ) -> Server:
        """Starts a server that works and logs in `folder`, with no environment but `env`.

        It joins the janitor's process group before it runs. Ctrl-C, which goes to the terminal's group, misses it.
        """
        log = folder / f"{name}.log"
        try:
            with log.open("wb") as output:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    cwd=folder,
                    env=env or {},
                    process_group=self._group,
                )
        except OSError as error:
            raise SandboxError(f"Cannot start {name}: {error}") from error
        server = Server(name, process, log)
        self._servers.append(server)
        return server

    def close(self) -> None:
        if self._janitor.returncode is None:
            self._janitor.communicate(b"stop\n")
        for server in self._servers:
            server.kill()


def wait_until(ready: Callable[[], bool], what: str, servers: Sequence[Server], seconds: float = 120) -> None:
    """Polls `ready`, and fails at once if a server exits. On a time-out, the last server's log is shown."""
    deadline = time.monotonic() + seconds
    while True:
        for server in servers:
            if server.process.poll() is not None:
                raise ServerExited(server)
        if ready():
            return
        if time.monotonic() > deadline:
            raise SandboxError(f"Gave up waiting for {what} after {seconds:g} s. {servers[-1].last_words()}")
        time.sleep(0.1)

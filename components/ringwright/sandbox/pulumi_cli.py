"""Finds a Pulumi CLI, or downloads one."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from ringwright.sandbox.cache import cache_folder, cached, say
from ringwright.sandbox.errors import SandboxError

MINIMUM_VERSION = (3, 249)
SOURCE_BUILD = "pulumi-3.277.0"
"""The folder in the cache that tools/build-pulumi fills."""


@dataclass(frozen=True)
class PulumiCli:
    program: Path
    offline: bool
    """A source build has its plugins beside it, and is for machines that cannot download any."""


def ensure_pulumi() -> PulumiCli:
    """Returns a recent enough Pulumi: the one on PATH, else the source build, else a download kept in the cache."""
    built = cache_folder() / SOURCE_BUILD / "bin" / "pulumi"
    found = shutil.which("pulumi")
    # Inside a sandbox the source build is itself on PATH, and still needs its offline settings.
    if found and Path(found).resolve() != built.resolve() and _version(found) >= MINIMUM_VERSION:
        return PulumiCli(Path(found).absolute(), offline=False)
    if os.access(built, os.X_OK):
        return PulumiCli(built, offline=True)
    root = cached(f"pulumi-release-{metadata.version('pulumi')}", lambda root: _download(root, unusable=found))
    return PulumiCli(root / "bin" / "pulumi", offline=False)


def _version(program: str) -> tuple[int, ...]:
    """The major and minor version, or nothing if the program does not tell."""
    # Even `pulumi version` may write to its home folder.
    with tempfile.TemporaryDirectory(prefix="ringwright-") as home:
        env = {**os.environ, "PULUMI_HOME": home, "PULUMI_SKIP_UPDATE_CHECK": "true"}
        try:
            answer = subprocess.run(
                [program, "version"], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
            )
        except (OSError, subprocess.TimeoutExpired):
            return ()
    match = re.match(r"v?(\d+)\.(\d+)", answer.stdout)
    return (int(match[1]), int(match[2])) if match else ()


def _download(root: Path, unusable: str | None) -> None:
    from pulumi.automation import PulumiCommand

    say(f"Downloading Pulumi into {root} (first use only)")
    try:
        PulumiCommand.install(root=str(root))
    except Exception as error:  # The SDK passes on whatever urllib or its install script raised.
        minimum = ".".join(map(str, MINIMUM_VERSION))
        state = f"{unusable} is not Pulumi {minimum} or later" if unusable else "There is no `pulumi` on PATH"
        raise SandboxError(
            f"{state}, and downloading Pulumi failed: {_reason(error)}\n"
            f"Put Pulumi {minimum} or later on PATH, or build it with tools/build-pulumi in a clone of Ringwright."
        ) from error


def _reason(error: Exception) -> str:
    if isinstance(error, subprocess.CalledProcessError) and error.output:
        return os.fsdecode(error.output).strip()
    return str(error)

"""The command line of tools/node."""

import argparse
import os
import tempfile
from importlib import metadata
from pathlib import Path

from ringwright.model.errors import RingwrightError
from ringwright.sandbox import ensure_pulumi
from ringwright.sandbox.cache import say
from ringwright.sandbox.command import exiting_on_signals, run_command
from ringwright.sandbox.environment import prepare_pulumi

from . import host, images, network
from .node import fetch_programs, running_node
from .stand_in_image import RELEASES, stand_in_archive

DEFAULT_CASSANDRA = "5.0.9"


def main() -> int:
    options = _parser().parse_args()
    try:
        with exiting_on_signals():
            return _run(options.command, options.cassandra or [DEFAULT_CASSANDRA], options.image_archive)
    except RingwrightError as error:
        say(f"tools/node: {error}")
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools/node",
        usage="%(prog)s [--cassandra VERSION]... [--image-archive FILE] -- COMMAND...",
        description="Runs a command in the sandbox, with a Kubernetes node that runs real pods. Needs root on Linux.",
    )
    parser.add_argument(
        "--cassandra",
        action="append",
        metavar="VERSION",
        help=f"load the image cassandra:VERSION; repeatable. There are stand-ins for {' and '.join(RELEASES)}. "
        f"Default: {DEFAULT_CASSANDRA}",
    )
    parser.add_argument(
        "--image-archive",
        type=Path,
        metavar="FILE",
        default=os.environ.get("RINGWRIGHT_IMAGE_ARCHIVE") or None,
        help="load every image in this output of `docker save`, and build no stand-in for those that it has. "
        "Default: $RINGWRIGHT_IMAGE_ARCHIVE",
    )
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="the command and its arguments")
    return parser


def _run(command: list[str], versions: list[str], own_archive: Path | None) -> int:
    host.require_capable()
    # Nothing can be downloaded once this process has left the machine's network.
    archives = _archives(versions, own_archive)
    host.install(host.NODE_PACKAGES)
    programs = fetch_programs()
    _fetch_pulumi()
    with running_node(programs, archives) as box:
        return run_command(command, box.env | {"RINGWRIGHT_NODE_IP": network.NODE_IP})


def _fetch_pulumi() -> None:
    """Gets Pulumi, and the provider that it would otherwise download on first use."""
    pulumi = ensure_pulumi()
    if not pulumi.offline:
        with tempfile.TemporaryDirectory(prefix="ringwright-") as folder:
            provider = ("resource", "kubernetes", metadata.version("pulumi-kubernetes"))
            env = {**os.environ, **prepare_pulumi(pulumi, Path(folder))}
            host.run(pulumi.program, "plugin", "install", *provider, env=env)


def _archives(versions: list[str], own_archive: Path | None) -> list[Path]:
    own = [own_archive.absolute()] if own_archive else []
    supplied = {name for archive in own for name in images.names_in(archive)}
    missing = [version for version in dict.fromkeys(versions) if images.official_name(version) not in supplied]
    return [*own, *map(stand_in_archive, missing)]

"""The calls into py-rattler. It is optional, so this module is imported only when something must be fetched."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rattler
from rattler.install import InstallerReporter

from ringwright.sandbox.cache import say

_SECONDS_BETWEEN_REPORTS = 2


def install(specs: Sequence[str], prefix: Path, downloads: Path) -> None:
    """Solves `specs` for this machine and installs them, with what they depend on, under `prefix`."""
    work = _install(specs, prefix, downloads)
    if _in_event_loop():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, work).result()
    else:
        asyncio.run(work)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _install(specs: Sequence[str], prefix: Path, downloads: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        prefix,
        cache_dir=downloads / "packages",
        execute_link_scripts=False,
        show_progress=False,
        reporter=_Progress(len(records)),  # type: ignore[abstract]  # The inherited methods do nothing, by design.
    )


class _Progress(InstallerReporter):
    """Plain lines, because py-rattler's own bars show nothing in a log."""

    def __init__(self, packages: int) -> None:
        self._packages = packages
        self._installed = 0
        self._bytes: dict[int, int] = {}
        self._reported_at = time.monotonic()

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._bytes[download_idx] = progress
        if time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            self._report()

    def on_link_complete(self, index: int) -> None:
        self._installed += 1

    def on_transaction_complete(self) -> None:
        self._report()

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        megabytes = sum(self._bytes.values()) / 1e6
        say(f"  {megabytes:.0f} MB downloaded, {self._installed} of {self._packages} packages installed")

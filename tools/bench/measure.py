"""Timing commands, and printing ratios."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    # The peak of the largest single process.
    megabytes: float = 0


def timed(command: Sequence[str], cwd: Path, env: Mapping[str, str], expect: int = 0) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode != expect:
            output.seek(0)
            raise SystemExit(f"{' '.join(command)} exited {process.returncode}:\n{output.read()[-3000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def medians(runs: int, *sides: Callable[[], Cost]) -> list[Cost]:
    """The sides take turns, so that a change in the machine's load falls on all of them."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def report(work: str, ours: float, peer: str, theirs: float, at_most: float, unit: str = "s") -> None:
    ratio = ours / theirs
    verdict = "met" if ratio <= at_most else "MISSED"
    print(
        f"| {work} | {ours:.1f} {unit} | {peer} | {theirs:.1f} {unit} | {ratio:.2f} | {at_most:.2f} | {verdict} |",
        flush=True,
    )

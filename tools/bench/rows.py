"""The benchmarks that need only the sandbox."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ringwright.sandbox import fetch
from tools.bench.measure import Cost, medians, report
from tools.bench.stacks import Stack, datacenters

HELM = "kubernetes-helm"


def one(env: Mapping[str, str], scratch: Path, runs: int) -> None:
    ours, bare = (Stack(env, scratch, datacenters(1), is_bare) for is_bare in (False, True))
    ours.up()
    bare.up()
    _previews("1 datacenter", ours, bare, 3 * runs, 1.25)


def fifty(env: Mapping[str, str], scratch: Path, runs: int) -> None:
    last: dict[bool, Stack] = {}

    def first_up(is_bare: bool) -> Cost:
        last[is_bare] = Stack(env, scratch, datacenters(50), is_bare)
        return last[is_bare].up()

    ours, bare = medians(runs, partial(first_up, False), partial(first_up, True))
    report("First `up`, 50 datacenters", ours.seconds, "bare", bare.seconds, 1.5)
    _previews("50 datacenters", last[False], last[True], runs, 1.5)
    _drift(last[False], Stack(env, scratch, datacenters(50)), runs)


def _previews(what: str, ours: Stack, bare: Stack, runs: int, at_most: float) -> None:
    mine, theirs = medians(runs, *(partial(stack.preview, "--expect-no-changes") for stack in (ours, bare)))
    report(f"Preview with no changes, {what}", mine.seconds, "bare", theirs.seconds, at_most)


def _drift(ours: Stack, charted: Stack, runs: int) -> None:
    (charted.folder / "chart" / "templates").mkdir(parents=True)
    (charted.folder / "chart" / "Chart.yaml").write_text("{apiVersion: v2, name: bench, version: 1.0.0}")
    charted.render_to("objects.json")
    objects = json.loads((charted.folder / "objects.json").read_text())["items"]
    (charted.folder / "chart" / "templates" / "all.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
    upgrade = partial(
        charted.run, str(fetch(HELM) / "helm"), "upgrade", "--install", "bench", "chart", "-n", charted.name
    )
    upgrade()
    ours.render_to("objects.json")
    ours.run(
        "kubectl", "-n", ours.name, "label", "service", "c7-dc7-service", "--overwrite", "app.kubernetes.io/name=x"
    )
    peers = {
        "`pulumi preview --refresh`": (partial(ours.run, "pulumi", "preview", "--refresh"), 1 / 3),
        "`kubectl diff`": (partial(ours.run, "kubectl", "diff", "-f", "objects.json", expect=1), 1),
        "`helm upgrade`": (upgrade, 1),
    }
    mine, *theirs = medians(
        runs, partial(ours.run, "ringwright", "drift", expect=3), *(run for run, _ in peers.values())
    )
    for (name, (_, at_most)), cost in zip(peers.items(), theirs, strict=True):
        report("`ringwright drift`, 50 datacenters, one drifted", mine.seconds, name, cost.seconds, at_most)


def five_hundred(env: Mapping[str, str], scratch: Path, runs: int) -> None:
    stacks = [Stack(env, scratch, datacenters(count)) for count in (500, 50)]
    for what, command in (
        ("`render`", ("ringwright", "render", "documents.json")),
        ("First preview", ("pulumi", "preview")),
    ):
        large, small = medians(runs, *(partial(stack.run, *command) for stack in stacks))
        report(f"{what}, 500 datacenters", large.seconds, "50", small.seconds, 11)
        report(f"{what}, 500 datacenters", large.megabytes, "50", small.megabytes, 11, "MB")

"""The benchmarks that need only the sandbox."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from ringwright.sandbox import fetch
from tools.bench.measure import Cost, medians, report
from tools.bench.stacks import Stack, datacenters

HELM = "kubernetes-helm"
SIDES: dict[str, Callable[[Stack], Stack]] = {
    "ours": lambda stack: stack,
    "bare": Stack.bare,
    "bare, with no annotations of ours": partial(Stack.bare, marks=False),
}


def one(env: Mapping[str, str], scratch: Path, runs: int) -> None:
    stacks = [make(Stack(env, scratch, datacenters(1))) for make in SIDES.values()]
    for stack in stacks:
        stack.up()
    _previews("1 datacenter", stacks, 3 * runs, 1.25)


def fifty(env: Mapping[str, str], scratch: Path, runs: int) -> None:
    last: dict[str, Stack] = {}

    def first_up(side: str) -> Cost:
        last[side] = SIDES[side](Stack(env, scratch, datacenters(50)))
        return last[side].up()

    _report("First `up`, 50 datacenters", medians(runs, *(partial(first_up, side) for side in SIDES)), 1.5)
    _previews("50 datacenters", last.values(), runs, 1.5)
    _drift(last["ours"], Stack(env, scratch, datacenters(50)), runs)


def _previews(what: str, stacks: Iterable[Stack], runs: int, at_most: float) -> None:
    costs = medians(runs, *(partial(stack.preview, "--expect-no-changes") for stack in stacks))
    _report(f"Preview with no changes, {what}", costs, at_most)


def _report(work: str, costs: list[Cost], at_most: float) -> None:
    for side, cost in list(zip(SIDES, costs, strict=True))[1:]:
        report(work, costs[0].seconds, side, cost.seconds, at_most)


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
        ("First preview, with no checkpoints", ("env", "PULUMI_SKIP_CHECKPOINTS=true", "pulumi", "preview")),
    ):
        large, small = medians(runs, *(partial(stack.run, *command) for stack in stacks))
        report(f"{what}, 500 datacenters", large.seconds, "50", small.seconds, 11)
        report(f"{what}, 500 datacenters", large.megabytes, "50", small.megabytes, 11, "MB")

"""Plans and drift, for a terminal."""

from collections.abc import Iterable, Mapping

from ringwright.automation import Drift, Plan
from ringwright.automation.consequences import counted
from ringwright.automation.results import title
from ringwright.cli.tree import datacenter_tree
from ringwright.cli.wording import action_of, drawings, pair, printable


def plan_text(plan: Plan) -> str:
    refusal = ["Refused. `up` would change nothing:", *(f"  {problem}" for problem in plan.problems)]
    caution = ["The live checks did not run, so `up` may refuse this, or do more than is shown."]
    changes = []
    for change in plan.changes:
        changes.append(f"{action_of(change)} {title(change.key)}")
        changes += ["    {}: {} -> {}".format(field.path, *pair(field.old, field.new)) for field in change.fields]
    return _paragraphs(
        [f"Plan for {plan.project}/{plan.stack}", *_clusters(plan.clusters)],
        "\n".join(refusal).split("\n") if plan.problems else [],
        caution if plan.unchecked else [],
        [f"{'!' if each.hazard else '-'} {each.text}" for each in plan.consequences],
        changes,
        *(datacenter_tree(*entry).split("\n") for entry in drawings(plan)),
    )


def drift_text(drift: Drift) -> str:
    lines = []
    for each in drift.drifted:
        lines.append(f"{title(each.key)} is missing" if each.missing else title(each.key))
        for field in each.fields:
            wanted, live = pair(field.wanted, field.live)
            story = f"added {live}" if field.wanted is None else f"wanted {wanted}, found {live}"
            lines.append(f"    {field.path}: {story}")
    total = counted(drift.checked, "object")
    summary = [f"Drifted: {len(drift.drifted)} of {total}." if drift.drifted else f"No drift in {total}."]
    if any(field.wanted is None for each in drift.drifted for field in each.fields):
        summary.append("`up` leaves alone what it never declared; undo that with `kubectl edit`.")
    return _paragraphs([f"Drift of {drift.project}/{drift.stack}", *_clusters(drift.clusters)], lines, summary)


def _clusters(clusters: Mapping[str, str]) -> list[str]:
    return [f"Kubernetes: {name}" + (f" as {context}" if context else "") for context, name in clusters.items()]


def _paragraphs(*paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in paragraphs))) + "\n"

"""A plan as one GitHub comment.

What users wrote goes into code spans or blocks, the only places where GitHub finds no markup, link or mention.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from ringwright.automation import Plan
from ringwright.automation.results import title
from ringwright.cli.mermaid import flowchart
from ringwright.cli.tree import outline
from ringwright.cli.wording import ABSENT, DRAWN, action_of, clipped, drawings, pair, printable

# GitHub takes 65,536 characters. The sections' shares, in bytes, leave room for headings and for a workflow's footer.
_CLUSTERS, _CAUSES, _CONSEQUENCES, _TABLE, _DRAWINGS, _REMARKS = 2_000, 2_000, 10_000, 26_000, 14_000, 3_000
_PROBLEMS = _CONSEQUENCES + _TABLE
_FIELDS_OF_AN_OBJECT = 20


def plan_markdown(plan: Plan) -> str:
    blocks = [f"### Ringwright plan for {_code(f'{plan.project}/{plan.stack}')}"]
    if plan.problems:
        blocks += ["**Refused.** `up` would change nothing:", _listing(map(str, plan.problems), _PROBLEMS)]
    if plan.unchecked:
        caution = "**The live checks did not run**, so `up` may refuse this, or do more than is shown:"
        blocks += [caution, _listing(plan.unchecked, _CAUSES)]
    lines = [f"- **{each.text}**" if each.hazard else f"- {each.text}" for each in plan.consequences]
    blocks.append(_within(lines, _CONSEQUENCES, "- … and {} more"))
    clusters = [f"- {_code(name)}" + (f" as {_code(key)}" if key else "") for key, name in plan.clusters.items()]
    if clusters:
        blocks += ["Kubernetes:", _within(clusters, _CLUSTERS, "- … and {} more")]
    if plan.warnings:
        blocks += ["**Warnings**", _listing(plan.warnings, _REMARKS)]
    if plan.changes:
        head = "| Object | Action | Field | Old | New |\n|---|---|---|---|---|\n"
        more = "| … and {} more objects; `ringwright plan` lists all | | | | |"
        blocks.append(head + _within(list(_rows(plan)), _TABLE, more))
    blocks.append(_drawings(plan))
    if plan.notices:
        blocks += ["<details><summary>Notices</summary>", _listing(plan.notices, _REMARKS), "</details>"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _rows(plan: Plan) -> Iterator[str]:
    """The rows of each object, as one text."""
    for change in plan.changes:
        cells = [
            [_code(field.path), *(text if text == ABSENT else _code(text) for text in pair(field.old, field.new))]
            for field in change.fields[:_FIELDS_OF_AN_OBJECT]
        ]
        if len(change.fields) > len(cells):
            cells.append([f"… and {len(change.fields) - len(cells)} more fields", "", ""])
        first, *others = cells or [["", "", ""]]
        rows = [[_code(title(change.key)), action_of(change), *first], *(["", "", *row] for row in others)]
        yield "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def _drawings(plan: Plan) -> str:
    entries = drawings(plan)
    charts = [f"```mermaid\n{flowchart(outline(*entry))}\n```\n" for entry in entries[:DRAWN]]
    return _within(charts, _DRAWINGS, "Datacenters not drawn: {}", len(entries)).rstrip()


def _within(items: Sequence[str], budget: int, more: str, total: int = 0) -> str:
    """As many items as fit, and a line that counts the rest."""
    kept: list[str] = []
    for item in items:
        budget -= len(item.encode()) + 1
        if budget < 0:
            break
        kept.append(item)
    left = max(total, len(items)) - len(kept)
    return "\n".join([*kept, more.format(left)] if left else kept)


def _listing(texts: Iterable[str], budget: int) -> str:
    # Indented code has no fence that the text could close. Empty lines would not end it either.
    items = ["\n".join(f"    {printable(line)}" for line in clipped(text, 1500).split("\n")) for text in texts]
    return _within(items, budget, "    … and {} more")


def _code(text: str) -> str:
    text = clipped(printable(text), 200)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"

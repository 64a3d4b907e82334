"""Puts values and changes into words, for the terminal and for Markdown alike."""

import json
from itertools import zip_longest
from typing import Any

from ringwright.automation import Change, Plan
from ringwright.automation.values import SECRET, UNKNOWN
from ringwright.model.report import DatacenterReport

ABSENT = "(none)"
DRAWN = 4
_VALUE_WIDTH = 100
_LEAD_IN = 25


def printable(text: str) -> str:
    """One line, with no character that a terminal would obey or that would reorder what a reader sees."""
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in text)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def pair(old: Any, new: Any) -> tuple[str, str]:
    """Two values as JSON. Long ones are cut down to the part around their first difference."""
    texts = [_spelt(old), _spelt(new)]
    is_long = max(map(len, texts)) > _VALUE_WIDTH
    unequal = (index for index, (one, other) in enumerate(zip_longest(*texts)) if one != other)
    start = max(next(unequal, 0) - _LEAD_IN, 0) if is_long else 0
    before, after = (clipped(f"…{text[start:]}" if start else text, _VALUE_WIDTH) for text in texts)
    return printable(before), printable(after)


def _spelt(value: Any) -> str:
    if value is None:
        return ABSENT
    return value if value in (SECRET, UNKNOWN) else json.dumps(value, ensure_ascii=False)


def action_of(change: Change) -> str:
    if change.unprotects:
        return f"{change.action} (unprotect)"
    if change.bookkeeping_only:
        return "update (bookkeeping only)"
    return f"{change.action} (repair)" if change.repairs else change.action


def drawings(plan: Plan) -> list[tuple[DatacenterReport, dict[str, str]]]:
    """The datacenters to draw, each with its notes: those that change, or all when none does."""
    noted = [(datacenter, _notes(datacenter, plan)) for datacenter in plan.datacenters]
    return [entry for entry in noted if entry[1]] or (noted if len(noted) <= DRAWN else [])


def _notes(dc: DatacenterReport, plan: Plan) -> dict[str, str]:
    services, notes = set(dc.services.values()), {}
    for change in plan.changes:
        key = change.key
        is_here = (key.context, key.namespace) == (dc.context.replace("::", ":"), dc.namespace)
        is_drawn = key.kind == "Service" and key.name in services
        if is_here and (is_drawn or change.datacenter == dc.name):
            notes[key.name if is_drawn else f"{key.kind} {key.name}"] = action_of(change)
    for work in dc.work:
        for pod in work.pods:
            notes[pod] = f"{notes[pod]}, {work.action}" if pod in notes else work.action
    return notes

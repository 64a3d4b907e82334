"""Draws a datacenter's outline as a Mermaid flowchart."""

from collections.abc import Sequence

from ringwright.cli.tree import Branch
from ringwright.cli.wording import clipped, printable

_GROUPS, _LEAVES = 12, 8
_GRAVE = ("delete", "replace", "decommission", "stop", "restart")
_STYLES = (
    "classDef changed fill:#fff3bf,stroke:#9a6700,color:#000",
    "classDef grave fill:#ffd7d5,stroke:#cf222e,color:#000",
)


def flowchart(root: Branch) -> str:
    lines = ["flowchart LR", f"  dc{_box(root)}"]
    for number, group in enumerate(_abridged(root.children, _GROUPS)):
        lines.append(f"  dc --> g{number}{_box(group)}")
        leaves = _abridged(group.children, _LEAVES)
        lines += [f"  g{number} --> g{number}n{index}{_box(leaf)}" for index, leaf in enumerate(leaves)]
    return "\n".join([*lines, *(f"  {style}" for style in _STYLES)])


def _abridged(branches: Sequence[Branch], most: int) -> list[Branch]:
    """Keeps those that change before those that do not."""
    if len(branches) <= most:
        return list(branches)
    ranked = sorted(range(len(branches)), key=lambda index: (not _is_grave(branches[index]), not branches[index].note))
    dropped = [branches[index] for index in ranked[most - 1 :]]
    changed = sum(1 for branch in dropped if branch.note or any(child.note for child in branch.children))
    rest = Branch(f"and {len(dropped)} more", f"{changed} of them changed" if changed else "")
    return [*(branches[index] for index in sorted(ranked[: most - 1])), rest]


def _is_grave(branch: Branch) -> bool:
    return any(word in branch.note for word in _GRAVE)


def _box(branch: Branch) -> str:
    if not branch.note:
        return f'["{_escaped(branch.label)}"]'
    return f'["{_escaped(branch.label)}<br/>{_escaped(branch.note)}"]:::{"grave" if _is_grave(branch) else "changed"}'


def _escaped(text: str) -> str:
    """Mermaid reads quotes, HTML, Markdown and directives in a label, but not when written as entities."""
    letters = clipped(printable(text), 140)
    return "".join(each if each.isalnum() or each in " -.,/()" else f"#{ord(each)};" for each in letters)

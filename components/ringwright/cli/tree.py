"""Draws a datacenter as a tree: its Services, racks and nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ringwright.cli.wording import printable
from ringwright.model.report import DatacenterReport


@dataclass(frozen=True)
class Branch:
    label: str
    note: str = ""
    children: tuple["Branch", ...] = ()


def outline(dc: DatacenterReport, notes: Mapping[str, str]) -> Branch:
    """`notes` are by the name of a Service or pod.

    A noted pod that the report lacks, such as one that is leaving, joins its rack. Other names go under "Other".
    """
    services = tuple(
        Branch(f"{name} ({role.replace('_', ' ')})", notes.get(name, "")) for role, name in dc.services.items()
    )
    placed = {*dc.services.values(), *(pod for pods in dc.racks.values() for pod in pods)}
    racks = []
    for rack, pods in dc.racks.items():
        sets = {pod.rpartition("-")[0] for pod in pods}
        extra = [name for name in notes if name not in placed and name.rpartition("-")[0] in sets]
        placed.update(extra)
        nodes = tuple(Branch(_node(pod, dc), notes.get(pod, "")) for pod in (*pods, *extra))
        racks.append(Branch(f"rack {rack}", children=nodes))
    others = tuple(Branch(name, note) for name, note in notes.items() if name not in placed)
    groups = [Branch("Services", children=services), *racks, Branch("Other", children=others)]
    where = f" in {dc.context}" if dc.context else ""
    label = f"datacenter {dc.namespace}/{dc.name}{where}, cluster {dc.cluster_name}"
    label += "" if dc.runs_nodes else " (nodes not run by Ringwright)"
    return Branch(label, children=tuple(group for group in groups if group.children))


def datacenter_tree(dc: DatacenterReport, notes: Mapping[str, str]) -> str:
    """The outline as lines for a terminal, with no final newline."""
    return "\n".join(_lines(outline(dc, notes), "", ""))


def _node(pod: str, dc: DatacenterReport) -> str:
    return f"{pod} ({dc.shares[pod]:.1%} of the ring)" if pod in dc.shares else pod


def _lines(branch: Branch, first: str, later: str) -> Iterator[str]:
    yield first + printable(f"{branch.label}  [{branch.note}]" if branch.note else branch.label)
    for number, child in enumerate(branch.children, 1):
        joint, stem = ("└── ", "    ") if number == len(branch.children) else ("├── ", "│   ")
        yield from _lines(child, later + joint, later + stem)

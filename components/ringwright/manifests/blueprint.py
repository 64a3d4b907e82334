"""What the builders produce."""

from dataclasses import dataclass, field, replace
from typing import Any

from ringwright.manifests.cassandra.site import Site
from ringwright.manifests.ring.ring import Ring
from ringwright.model.findings import Findings
from ringwright.model.objects import Wanted
from ringwright.model.report import NodeWork
from ringwright.specs.base import Spec
from ringwright.specs.cassandra.resolved import Datacenter
from ringwright.specs.documents import Document


@dataclass
class Blueprint:
    """The objects and outputs of each document."""

    objects: dict[Document[Spec], list[Wanted]] = field(default_factory=dict)
    outputs: dict[Document[Spec], dict[str, Any]] = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    rings: list[Ring] = field(default_factory=list)
    work: dict[Site, list[NodeWork]] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)

    @property
    def wanted(self) -> list[Wanted]:
        return [wanted for objects in self.objects.values() for wanted in objects]

    def outputs_of(self, dc: Datacenter) -> dict[str, Any]:
        outputs = self.outputs.setdefault(dc.document, {})
        if not dc.in_k8ssandra:
            return outputs
        outputs["cluster_name"] = dc.spec.cluster_name
        own: dict[str, Any] = outputs.setdefault("datacenters", {}).setdefault(dc.name, {})
        return own

    def add(self, document: Document[Spec], wanted: Wanted, spec: Spec | None = None) -> None:
        """Files an object under its document, with the keys that `spec`, or the document's own, says to ignore."""
        spec = spec or document.spec
        labels = (*wanted.ignore_labels, *spec.ignore_labels)
        annotations = (*wanted.ignore_annotations, *spec.ignore_annotations)
        self.objects.setdefault(document, []).append(
            replace(wanted, ignore_labels=labels, ignore_annotations=annotations)
        )

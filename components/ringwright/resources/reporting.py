"""Puts the gate's verdict into words, for Pulumi's log and for `ringwright.automation`."""

import os
from collections.abc import Sequence

import pulumi

from ringwright.cluster.kubeconfig import describe
from ringwright.manifests.blueprint import Blueprint
from ringwright.manifests.cassandra import names, tokens
from ringwright.manifests.cassandra.site import Site
from ringwright.model import report
from ringwright.model.findings import Findings
from ringwright.resources.placement import Placed


class Reporter:
    def __init__(self) -> None:
        self._said: set[str] = set()

    def verdict(self, findings: Findings, batch: Sequence[Placed], blueprint: Blueprint) -> None:
        planned = [
            f"In datacenter {site.dc.name}, `up` {'; '.join(each.text for each in work)}"
            for site, work in blueprint.work.items()
            if work and not findings.problems and not findings.unchecked
        ]
        for log, texts in ((pulumi.log.info, [*findings.notices, *planned]), (pulumi.log.warn, findings.warnings)):
            for text in texts:
                if text not in self._said:
                    self._said.add(text)
                    log(text)
        if report.REPORT_VARIABLE not in os.environ:
            return
        documents = {placed.document for placed in batch}
        targets = {context: each.target for placed in batch for context, each in placed.destinations.items()}
        report.append(
            report.Verdict(
                problems=tuple(dict.fromkeys(findings.problems)),
                warnings=tuple(dict.fromkeys(findings.warnings)),
                notices=tuple(dict.fromkeys(findings.notices)),
                unchecked=tuple(findings.unchecked),
                clusters={
                    context: describe(target) if target else "not known yet" for context, target in targets.items()
                },
                datacenters=tuple(
                    _datacenter(site, blueprint) for site in blueprint.sites if site.dc.document in documents
                ),
            )
        )


def _datacenter(site: Site, blueprint: Blueprint) -> report.DatacenterReport:
    dc = site.dc
    sizes = names.split(dc.spec.size, len(dc.racks))
    racks = {
        rack.name: tuple(f"{names.stateful_set(dc, rack.name)}-{ordinal}" for ordinal in range(size))
        for rack, size in zip(dc.racks, sizes, strict=True)
    }
    held = site.per_node.tokens if site.per_node else {}
    pods, partitioner = [pod for pods in racks.values() for pod in pods], tokens.partitioner_of(dc.cassandra_yaml)
    is_known = partitioner and all(pod in held for pod in pods)
    return report.DatacenterReport(
        cluster_name=dc.spec.cluster_name,
        name=dc.name,
        context=dc.context,
        namespace=dc.namespace,
        runs_nodes=dc.runs_nodes,
        services={role: service["metadata"]["name"] for role, service in site.services.items()},
        racks=racks,
        shares=tokens.shares(partitioner, {pod: held[pod] for pod in pods}) if partitioner and is_known else {},
        work=tuple(blueprint.work.get(site, ())),
    )

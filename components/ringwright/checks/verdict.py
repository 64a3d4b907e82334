"""Builds every document's objects and runs every check, on what has been read so far."""

from collections.abc import Iterator, Sequence
from typing import Any

from ringwright.checks.cassandra import check_datacenter
from ringwright.checks.irreversible import ndb_edits, refuse
from ringwright.checks.ownership import check_ownership
from ringwright.checks.ring.verdict import check_ring, dropped_racks, is_shrinking
from ringwright.checks.services import additions, locked_changes, taken_node_ports
from ringwright.manifests.blueprint import Blueprint
from ringwright.manifests.kinds import build
from ringwright.model.errors import Problem
from ringwright.model.objects import Wanted
from ringwright.model.survey import Read, Survey
from ringwright.specs.documents import Document


def examine(documents: Sequence[Document[Any]], survey: Survey) -> Blueprint:
    """The verdict is final once `survey.unanswered` stays empty."""
    blueprint = build(documents, survey)
    findings, everything = blueprint.findings, blueprint.wanted
    for document in documents:
        objects = blueprint.objects[document]
        check_ownership(document, objects, survey, findings)
        if document.kind == "NdbCluster":
            refuse(ndb_edits(objects, survey), document.spec.allow_irreversible, document.origin, findings)
        elif document.kind == "VerrazzanoMonitoringInstance" and document in blueprint.outputs:
            findings.problems += locked_changes(document, objects, survey)
    shrinking = {ring.site for ring in blueprint.rings if is_shrinking(ring, survey)}
    for site in blueprint.sites:
        check_datacenter(site, site in shrinking, survey, findings)
    for ring in blueprint.rings:
        check_ring(ring, survey, blueprint)
    findings.problems += dropped_racks(blueprint, survey)
    findings.problems += [*taken_node_ports(everything, survey), *_reached_twice(everything, survey)]
    findings.warnings += [warning for wanted in everything for warning in additions(wanted, survey)]
    findings.warnings += _missing_namespaces(everything, survey)
    return blueprint


def _missing_namespaces(objects: Sequence[Wanted], survey: Survey) -> Iterator[str]:
    """Reading a Namespace takes a right of its own, but Kubernetes puts this ConfigMap in every one."""
    for context, namespace in sorted({wanted.key[:2] for wanted in objects}):
        is_empty = survey.objects(Read(context, namespace, "Service")) == {}
        if is_empty and survey.objects(Read(context, namespace, "ConfigMap", "kube-root-ca.crt")) == {}:
            where = f"{namespace} in {context}" if context else namespace
            yield f"The namespace {where} does not seem to exist; `up` fails unless something creates it first"


def _reached_twice(objects: Sequence[Wanted], survey: Survey) -> Iterator[Problem]:
    """Two contexts may lead to one cluster, which only the objects' uids give away."""
    by_uid: dict[str, Wanted] = {}
    for wanted in objects:
        if live := survey.live(wanted.key):
            first = by_uid.setdefault(live["metadata"]["uid"], wanted)
            if first.key != wanted.key:
                message = f"{wanted.key} is the same object as {first.key}, wanted by {first.origin}"
                yield wanted.origin.problem("duplicate-object", (), message, "use one context or provider for both")

"""Who holds a wanted name, and whether it may be taken over."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from ringwright.manifests.objects import MANAGED_BY
from ringwright.model import marks
from ringwright.model.errors import Problem
from ringwright.model.findings import Findings
from ringwright.model.objects import API_VERSIONS, BY_PROVIDER, Key, Manifest, Wanted, annotations_of, labels_of
from ringwright.model.survey import Read, Survey
from ringwright.specs.base import Spec
from ringwright.specs.documents import SPECS, Document

_HAND_OVER = "hand-over"
_CASSANDRA_KINDS = ("K8ssandraCluster", "CassandraDatacenter")


def check_ownership(document: Document[Spec], objects: list[Wanted], survey: Survey, findings: Findings) -> None:
    controllers: dict[Key, list[Wanted]] = {}
    for wanted in objects:
        live = survey.live(wanted.key)
        if live is None:
            continue
        findings.problems += _unusable(wanted, live)
        if marks.owner_of(live) == survey.owner:
            continue
        if not document.adopt:
            message = f"{wanted.key} exists and is held by {holder(live)}"
            findings.problems.append(wanted.origin.problem("ownership", (), message, _way_out(wanted, live)))
            continue
        for controller in _controllers(document, wanted, live, survey):
            controllers.setdefault(controller, []).append(wanted)
        findings.warnings.append(f"Adopting {wanted.key} from {holder(live)}{_caution(live)}")
    for controller, held in controllers.items():
        message = f"{controller} still controls {', '.join(f'{each.key.kind} {each.key.name}' for each in held)}"
        findings.problems.append(held[0].origin.problem(_HAND_OVER, (), message, _hand_over(controller)))


def withhold_hand_over(problems: list[Problem]) -> list[Problem]:
    """A hand-over leaves the database with no operator, so it is printed only when the next `up` will pass."""
    if all(problem.rule == _HAND_OVER for problem in problems):
        return problems
    remedy = "leave it and its operator as they are; once nothing else is wrong, this prints the safe hand-over"
    return [replace(problem, remedy=remedy) if problem.rule == _HAND_OVER else problem for problem in problems]


def holder(live: Manifest) -> str:
    if owner := marks.owner_of(live):
        return f"the Ringwright stack {owner}"
    for reference in live["metadata"].get("ownerReferences") or ():
        return f"the {reference['kind']} {reference['name']}"
    if release := annotations_of(live).get("meta.helm.sh/release-name"):
        return f"the Helm release {release}"
    if manager := labels_of(live).get(MANAGED_BY) or labels_of(live).get("k8ssandra.io/cleaned-up-by"):
        return "another Pulumi program" if manager == "pulumi" else manager
    writers = sorted({entry.get("manager", "") for entry in live["metadata"].get("managedFields") or ()} - {""})
    return f"someone who wrote it with {', '.join(writers)}" if writers else "someone else"


def _unusable(wanted: Wanted, live: Manifest) -> Iterator[Problem]:
    if live["metadata"].get("deletionTimestamp"):
        finalizers = ", ".join(live["metadata"].get("finalizers") or ["none"])
        message = f"{wanted.key} is being deleted (finalizers: {finalizers})"
        yield wanted.origin.problem("ownership", (), message, "run again once it has gone")
    for mark in (marks.FIELDS, marks.FACTS):
        if fault := marks.fault(live, mark):
            remedy = (
                "upgrade Ringwright" if "newer" in fault else "restore it, or remove it to give up what it remembers"
            )
            yield wanted.origin.problem("format", (), f"the annotation {mark} of {wanted.key} {fault}", remedy)


def _way_out(wanted: Wanted, live: Manifest) -> str:
    if wanted.part == "SeedService" and marks.owner_of(live):
        return "set `seedService: false` to share it, or `adopt: true` to take it over"
    return f"set `adopt: true` to take it over in place, or use another name or namespace{_caution(live)}"


def _caution(live: Manifest) -> str:
    if marks.owner_of(live) or labels_of(live).get(MANAGED_BY) == "pulumi":
        return "; when adopting, remove it from that stack with `pulumi state delete`, or that stack will delete it"
    if "meta.helm.sh/release-name" in annotations_of(live):
        return "; when adopting, annotate it helm.sh/resource-policy=keep, or `helm uninstall` will delete it"
    return ""


def _controllers(document: Document[Spec], wanted: Wanted, live: Manifest, survey: Survey) -> Iterator[Key]:
    """The existing objects that would write over an adopted one, or take it with them when they are deleted."""
    context, namespace = wanted.key.context, wanted.key.namespace
    # Some operators set no owner reference, so look for the document's own namesake too.
    suspects = [Key(context, document.namespace, document.kind, document.name)]
    if wanted.datacenter:
        suspects.append(Key(context, namespace, "CassandraDatacenter", wanted.datacenter))
    for reference in live["metadata"].get("ownerReferences") or ():
        owner = Key(context, namespace, reference["kind"], reference["name"])
        if owner.kind in SPECS and reference["apiVersion"].split("/")[0] == API_VERSIONS[owner.kind].split("/")[0]:
            suspects.append(owner)
        elif reference.get("controller"):
            # No need to look: were it gone, the garbage collector would have deleted the object.
            yield owner
    for suspect in dict.fromkeys(suspects):
        if survey.listed(Read(suspect.context, suspect.namespace, suspect.kind, suspect.name)):
            yield suspect


def _hand_over(controller: Key) -> str:
    is_named = controller.context and not controller.context.startswith(BY_PROVIDER)
    context = f" --context {shlex.quote(controller.context)}" if is_named else ""
    kubectl, resource = f"kubectl{context} -n {controller.namespace}", f"{controller.kind.lower()} {controller.name}"
    if controller.kind in _CASSANDRA_KINDS:
        warning = "a plain `kubectl delete` would stop the nodes and delete their volumes"
        stop = "scale cass-operator and k8ssandra-operator to 0 replicas, and wait until their pods have gone"
    else:
        warning = "a plain `kubectl delete` would delete its objects too"
        stop = "scale its operator to 0 replicas, and wait until its pods have gone"
    steps = (
        stop,
        f"{kubectl} get {resource} -o yaml > {controller.name}.yaml  (keep its status, and deploy that)",
        f"""{kubectl} patch {resource} --type=merge -p '{{"metadata":{{"finalizers":null}}}}'""",
        f"{kubectl} delete {resource} --cascade=orphan",
        "run `pulumi up` again",
    )
    return f"hand over in this order, since {warning}:" + "".join(
        f"\n      {n}. {step}" for n, step in enumerate(steps, 1)
    )

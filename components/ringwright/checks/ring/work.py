"""What `up` will do to a datacenter's nodes, for the preview to say."""

from collections.abc import Iterator, Sequence

from ringwright.agent.record import RequestState
from ringwright.agent.status import DiskState
from ringwright.checks.ring.state import Pod, RingState, stateful_set_of
from ringwright.checks.ring.volumes import growths
from ringwright.manifests.ring.ring import Ring
from ringwright.manifests.ring.workload import TEMPLATE_DIGEST, claim_specs
from ringwright.model.objects import Manifest, annotations_of, dig
from ringwright.model.report import NodeAction, NodeWork


def node_work(ring: Ring, state: RingState) -> Iterator[NodeWork]:
    spec, planned = ring.site.dc.spec, ring.plan.pods
    leaving = list(
        dict.fromkeys([*(each.pod for each in state.departures if state.is_under_way(each)), *state.surplus])
    )
    yield from _work("decommission", leaving, "decommissions {} node{}", one_at_a_time=True)
    yield from _work(
        "grow-volume", [growth.pod for growth in growths(state, claim_specs(ring.site.dc))], "grows {} volume{}"
    )
    if spec.stopped:
        yield from _work("stop", list(state.pods), "stops {} node{}")
        return
    present = [state.pods[name] for name in planned if name in state.pods]
    lost = [name for name in ring.plan.replace_nodes if _awaits_replacement(state, name)]
    yield from _work("replace", lost, "replaces {} node{}", one_at_a_time=True)
    yield from _work(
        "restart", [pod.name for pod in present if _restarts(pod, ring, state)], "restarts {} pod{}", one_at_a_time=True
    )
    yield from _work(
        "start", [name for name in planned if name in state.members and name not in state.pods], "starts {} node{}"
    )
    new = [
        name for name in planned if name not in state.members and not (name in state.pods and state.pods[name].is_ready)
    ]
    yield from _work("add", new, "adds {} node{}")
    if ring.rebuild and not_replicated(ring, state) is None:
        source = ring.rebuild.source.replace("{", "{{").replace("}", "}}")
        yield from _work("rebuild", planned, f"rebuilds {{}} node{{}} from {source}")


def not_replicated(ring: Ring, state: RingState) -> list[str] | None:
    """The keyspaces that had no replicas in the datacenter when it was rebuilt."""
    done = state.record.request(ring.rebuild.id) if ring.rebuild else None
    if done is None or done.state != RequestState.DONE:
        return None
    return done.message.rpartition(": ")[2].split(", ") if done.message else []


def _work(action: NodeAction, pods: Sequence[str], text: str, one_at_a_time: bool = False) -> Iterator[NodeWork]:
    if pods:
        several = len(pods) > 1
        words = text.format(len(pods), "s" if several else "") + (
            ", one at a time" if several and one_at_a_time else ""
        )
        yield NodeWork(action, tuple(pods), words)


def _awaits_replacement(state: RingState, name: str) -> bool:
    member, pod = state.record.members.get(name), state.pods.get(name)
    return bool(member and not member.replaced and pod and pod.report and pod.report.disk != DiskState.MEMBER)


def _restarts(pod: Pod, ring: Ring, state: RingState) -> bool:
    name = stateful_set_of(pod.name)
    wanted = _template_digest(ring.stateful_sets[name])
    # Someone may have edited the live template without touching the digest.
    is_edited = pod.is_outdated and _template_digest(state.stateful_sets.get(name)) == wanted
    return annotations_of(pod.live).get(TEMPLATE_DIGEST) != wanted or is_edited


def _template_digest(stateful_set: Manifest | None) -> str | None:
    return dig(stateful_set, "spec", "template", "metadata", "annotations", TEMPLATE_DIGEST) or None

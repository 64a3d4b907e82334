"""Every check on running datacenters."""

from collections.abc import Iterator

from ringwright.checks.irreversible import refuse
from ringwright.checks.ring.edits import ring_edits, size_problems, takeover_problems, volume_problems
from ringwright.checks.ring.state import NodeError, RingState
from ringwright.checks.ring.work import node_work, not_replicated
from ringwright.manifests.blueprint import Blueprint
from ringwright.manifests.cassandra import names
from ringwright.manifests.cassandra.site import Site
from ringwright.manifests.ring.ring import Ring
from ringwright.model import marks
from ringwright.model.errors import Problem
from ringwright.model.objects import labels_of
from ringwright.model.survey import Read, Survey


def surveyed_state(ring: Ring, survey: Survey) -> RingState:
    return RingState.read(ring.plan, ring.site.dc.context, ring.site.dc.namespace, survey.listed, whole_lists=True)


def check_ring(ring: Ring, survey: Survey, blueprint: Blueprint) -> None:
    dc, findings, state = ring.site.dc, blueprint.findings, surveyed_state(ring, survey)
    try:
        refuse(ring_edits(ring, state), dc.spec.allow_irreversible, dc.origin, findings)
        findings.problems += [
            *size_problems(ring, state),
            *volume_problems(ring, state, survey),
            *takeover_problems(ring, state, survey),
        ]
        blueprint.work[ring.site] = list(node_work(ring, state))
        blueprint.outputs_of(dc)["not_replicated"] = not_replicated(ring, state)
    except NodeError as error:
        findings.problems.append(dc.origin.problem("format", (), str(error), "upgrade Ringwright, or restore it"))


def is_shrinking(ring: Ring, survey: Survey) -> bool:
    """Growth that has stalled is not counted, as going back to the earlier size is its cure."""
    try:
        state = surveyed_state(ring, survey)
        return any(map(state.is_under_way, state.departures))
    except NodeError:
        return False


def dropped_racks(blueprint: Blueprint, survey: Survey) -> Iterator[Problem]:
    """Our StatefulSets that would be deleted. The engine's protection also stops that, but without saying why."""
    wanted = {each.key for each in blueprint.wanted}
    built = {ring.site for ring in blueprint.rings}
    sites = [
        site
        for site in blueprint.sites
        if site in built or (site.deployed and site.deployed.runs_nodes and not site.dc.runs_nodes)
    ]
    by_cluster: dict[tuple[str, str, str], Site] = {
        (site.dc.context, site.dc.namespace, names.label(site.dc.spec.cluster_name)): site for site in sites
    }
    for (context, namespace, cluster), site in by_cluster.items():
        for live in survey.listed(Read(context, namespace, "StatefulSet")):
            key = site.dc.key("StatefulSet", live["metadata"]["name"])
            is_ours = marks.owner_of(live) == survey.owner and labels_of(live).get(names.CLUSTER_LABEL) == cluster
            if is_ours and key not in wanted and marks.decode(live, marks.FACTS).get("protected"):
                message = f"{key} would be deleted, and its nodes would stay in the ring as dead members"
                remedy = (
                    "restore its rack, datacenter or runNodes; to mean it, deploy `deletionProtection: false` first"
                )
                yield site.dc.origin.problem("protection", (), message, remedy)

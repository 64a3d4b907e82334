"""Puts together the objects that run the datacenters of one cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ringwright.agent import layout
from ringwright.agent import plan as plans
from ringwright.manifests.blueprint import Blueprint
from ringwright.manifests.cassandra import names
from ringwright.manifests.cassandra.ports import cql_port, internode_port
from ringwright.manifests.cassandra.site import Site
from ringwright.manifests.objects import manifest
from ringwright.manifests.ring import access, keys, workload
from ringwright.manifests.ring.configuration import cassandra_yaml, pod_files
from ringwright.manifests.ring.jvm import jvm_of
from ringwright.manifests.ring.membership import Membership, membership_of, seed_sources
from ringwright.manifests.ring.pod import pod_spec, service_account, unmounted
from ringwright.manifests.ring.ring import PART, Ring
from ringwright.manifests.ring.superuser import Superuser, check_users, superusers
from ringwright.manifests.ring.support import unsupported
from ringwright.manifests.ring.template import Additions, additions_of
from ringwright.model import marks
from ringwright.model.findings import Findings
from ringwright.model.objects import Hidden, Key, Manifest, Wanted
from ringwright.model.survey import Read, Survey
from ringwright.specs.cassandra.resolved import Datacenter
from ringwright.specs.cassandra.rules import broken_rules

_agent_sources = cache(layout.sources)


def build_rings(cluster: Sequence[Site], survey: Survey, blueprint: Blueprint) -> None:
    findings = blueprint.findings
    additions = {site: _runnable(site.dc, findings) for site in cluster if site.dc.runs_nodes}
    if not additions or None in additions.values():
        return
    membership = membership_of(cluster, survey, findings.problems)
    secrets = superusers(membership, survey, findings) if membership.authentication else {}
    rings: list[Ring] = []
    shared: set[Key] = set()
    for site in membership.running:
        dc, own = site.dc, additions[site]
        assert own is not None
        plan = _plan(site, membership)
        config = _config(site, membership, plan, own, findings)
        racks = list(_racks(dc, plan, config, own, secrets[dc].key.name if secrets else "", survey, findings))
        remote = next(
            (ring for ring in rings if ring.site.dc.context != dc.context and not ring.site.dc.spec.stopped), None
        )
        stateful_sets = {wanted.key.name: wanted.manifest for wanted in racks}
        ring = Ring(site, membership, plan, config, stateful_sets, rings[-1] if rings else None, remote)
        rings.append(ring)
        first = [wanted for wanted in _shared(dc, membership, secrets.get(dc), survey) if wanted.key not in shared]
        shared.update(wanted.key for wanted in first)
        first += [_wanted(dc, content) for content in _supports(ring, own, survey)]
        # A pod must find its plan, its rights and its name in DNS when it starts. And the engine, while it refuses to
        # delete a protected rack, still deletes whatever the rack does not depend on.
        after = tuple(
            wanted.key
            for wanted in (*blueprint.objects[dc.document], *first)
            if wanted.part != PART and wanted.datacenter in ("", dc.name)
        )
        for wanted in (*first, *(replace(rack, after=after) for rack in racks)):
            blueprint.add(dc.document, replace(wanted, datacenter=dc.name, part=PART), dc.spec)
        if secrets:
            check_users(dc, survey, findings)
        blueprint.outputs_of(dc).update(_outputs(secrets.get(dc)))
        _remark(dc, secrets.get(dc), findings)
    blueprint.rings += rings


def _runnable(dc: Datacenter, findings: Findings) -> Additions | None:
    problems, additions = list(unsupported(dc)), additions_of(dc, findings)
    findings.problems += problems
    return None if problems or any(broken_rules(dc)) else additions


def _plan(site: Site, membership: Membership) -> plans.Plan:
    dc, count = site.dc, len(site.dc.racks)
    seed_count = dc.spec.size if dc.spec.size < 3 else max(count, 3)
    racks = tuple(
        plans.Rack(name=rack.name, stateful_set=names.stateful_set(dc, rack.name), size=size, seed_quota=quota)
        for rack, size, quota in zip(
            dc.racks, names.split(dc.spec.size, count), names.split(seed_count, count), strict=True
        )
    )
    users = dc.spec.users if membership.authentication else []
    return plans.Plan(
        cluster=dc.spec.cluster_name,
        datacenter=dc.cassandra_name,
        racks=racks,
        record=keys.record(dc).name,
        all_pods_service=names.service(dc, "all_pods"),
        cluster_domain=dc.spec.cluster_domain,
        storage_port=internode_port(dc),
        native_port=cql_port(dc),
        may_found=dc.name == membership.founder and not dc.spec.additional_seeds,
        seeds=seed_sources(site, membership),
        broadcast_host_ip=dc.node_port is not None,
        authentication=membership.authentication,
        users=tuple(plans.User(secret=user.secret_name, superuser=user.superuser) for user in users),
        replace_nodes=tuple(pod for pod in dc.spec.replace_nodes if any(rack.holds(pod) for rack in racks)),
    )


def _config(site: Site, membership: Membership, plan: plans.Plan, own: Additions, findings: Findings) -> plans.Config:
    common = cassandra_yaml(site.dc, membership.authentication, membership.authorization)
    jvm = jvm_of(site.dc, own.container["resources"], findings)
    config = plans.Config(files={plans.CASSANDRA_YAML: common}, pod_files=pod_files(site, common, findings), jvm=jvm)
    return config.sealed(plan.racks)


def _racks(
    dc: Datacenter,
    plan: plans.Plan,
    config: plans.Config,
    own: Additions,
    secret: str,
    survey: Survey,
    findings: Findings,
) -> Iterator[Wanted]:
    for rack, planned in zip(dc.racks, plan.racks, strict=True):
        pod = pod_spec(dc, rack, own, secret, config.digests[rack.name])
        findings.problems += unmounted(dc, pod)
        yield workload.stateful_set(dc, rack.name, planned.size, pod, survey.live(keys.stateful_set(dc, rack.name)))


def _wanted(dc: Datacenter, content: Manifest, **options: Any) -> Wanted:
    return Wanted(dc.key(content["kind"], content["metadata"]["name"]), content, dc.origin, **options)


def _shared(dc: Datacenter, membership: Membership, superuser: Superuser | None, survey: Survey) -> Iterator[Wanted]:
    """What the datacenters of a namespace share. Like the volumes, both outlive `destroy`, as the data needs them."""
    key = keys.record(dc)
    live = survey.live(key)
    if dc.spec.seed_service or not live or marks.owner_of(live) == survey.owner:
        facts = {
            "founder": membership.founder,
            "order": [site.dc.name for site in membership.running],
            "authentication": membership.authentication,
            "authorization": membership.authorization,
            "versions": {site.dc.name: site.dc.spec.server_version for site in membership.running},
            "internodePorts": {site.dc.name: internode_port(site.dc) for site in membership.running},
        }
        labels = names.cluster_selector(dc) | {"app.kubernetes.io/name": "cassandra"}
        # The agents write the data. Declaring any would have an import empty it.
        yield _wanted(dc, manifest(key, labels), facts=facts, ignore=("data",), retain=True)
    if superuser and superuser.manifest:
        yield _wanted(dc, superuser.manifest, retain=True)


def _supports(ring: Ring, own: Additions, survey: Survey) -> Iterator[Manifest]:
    dc, remote = ring.site.dc, ring.remote.site.dc if ring.remote else None
    remote_pods = (
        survey.listed(Read(remote.context, remote.namespace, "Pod", selector=names.CLUSTER_LABEL)) if remote else []
    )
    yield manifest(keys.agent(dc), keys.labels(dc), data=_agent_sources())
    yield manifest(
        keys.plan(dc), keys.labels(dc) | {keys.PLAN_LABEL: "true"}, data=ring.data(ring.plan_with(remote_pods))
    )
    yield from access.rights(dc, ring.plan.pods, service_account(dc, own))
    if budget := workload.disruption_budget(dc):
        yield budget
    if not ring.membership.reaches_outside:
        namespaces = [site.dc.namespace for site in ring.membership.running]
        pod_labels = next(iter(ring.stateful_sets.values()))["spec"]["template"]["metadata"]["labels"]
        yield access.network_policy(
            dc, namespaces, pod_labels, survey.listed(Read(dc.context, dc.namespace, "NetworkPolicy"))
        )


def _remark(dc: Datacenter, superuser: Superuser | None, findings: Findings) -> None:
    findings.notices.append(
        "With runNodes, nothing listens on the mgmt-api, prometheus and metrics ports unless you add an exporter"
    )
    if superuser and superuser.manifest and superuser.decoded("password") is None:
        findings.notices.append(f"{superuser.key} gets its password when it is deployed")
    if "cass-management-api" in dc.spec.server_image:
        findings.warnings.append(
            f"{dc.origin}: serverImage is the operator's, which runNodes has not been tried with; remove it"
        )
    if dc.spec.users and not superuser:
        findings.notices.append(f"{dc.origin}: spec.users has no effect without authentication")


def _outputs(superuser: Superuser | None) -> dict[str, Any]:
    if superuser is None:
        return {}
    hidden = {f"superuser_{name}": Hidden(superuser.decoded(name)) for name in ("username", "password")}
    return {"superuser_secret": superuser.key.name, **hidden}

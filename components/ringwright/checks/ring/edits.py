"""Edits that a running ring cannot follow, and what cannot be taken over from the operator."""

from collections.abc import Iterator

from ringwright.checks.irreversible import Edit
from ringwright.checks.ring.state import RingState
from ringwright.checks.ring.volumes import growths, is_smaller, size_of
from ringwright.manifests.cassandra import names, tokens
from ringwright.manifests.cassandra.ports import internode_port
from ringwright.manifests.ring.membership import asks_for_passwords, operators_settings
from ringwright.manifests.ring.pod import DATA_VOLUME
from ringwright.manifests.ring.ring import Ring
from ringwright.manifests.ring.support import release, settings_faults
from ringwright.manifests.ring.workload import claim_specs
from ringwright.model import marks
from ringwright.model.errors import Problem
from ringwright.model.objects import Manifest, dig, labels_of
from ringwright.model.survey import Read, Survey

_RELEASES = ("3.0", "3.11", "4.0", "4.1", "5.0")
_VERSION_LABEL = "app.kubernetes.io/version"
_YAML = ("spec", "config", "cassandra-yaml")
_STORAGE = ("storageConfig",)


def ring_edits(ring: Ring, state: RingState) -> Iterator[Edit]:
    """Those that `allowIrreversible` can let through. The record's facts also cover a ring that was destroyed."""
    dc, remembered = ring.site.dc, ring.membership.remembered
    old, new = remembered.get("versions", {}).get(dc.name), dc.spec.server_version
    if old and state.members and _distance(old, new) < 0:
        yield Edit(
            "serverVersion", ("spec", "serverVersion"), old, new, "an older release cannot read the newer one's files"
        )
    elif old and state.members and _distance(old, new) > 1:
        yield Edit("serverVersion", ("spec", "serverVersion"), old, new, "an upgrade cannot skip a major version")
    if remembered and state.members and not remembered.get("authentication") and ring.plan.authentication:
        why = "the superuser is created only when a ring is founded, so the default login would be open"
        yield Edit("authenticator", (*_YAML, "authenticator"), "AllowAllAuthenticator", "PasswordAuthenticator", why)
    port = remembered.get("internodePorts", {}).get(dc.name)
    if port and state.members and port != internode_port(dc):
        why = "a node on the new port could not find those on the old one"
        yield Edit("storage_port", (*_YAML, "storage_port"), port, internode_port(dc), why)


def _distance(old: str, new: str) -> int:
    """How many major versions an upgrade goes forward."""
    if not {release(old), release(new)} <= set(_RELEASES):
        return 0 if release(old) == release(new) else -1
    return _RELEASES.index(release(new)) - _RELEASES.index(release(old))


def size_problems(ring: Ring, state: RingState) -> Iterator[Problem]:
    dc, planned = ring.site.dc, set(ring.plan.pods)
    unreachable = [pod for pod in state.members if pod not in planned and pod not in state.surplus]
    if unreachable and not state.departures:
        message = f"leaves out {', '.join(unreachable)}, which can leave the ring only while running"
        yield dc.problem("size", ("size",), message, "run `up` with the earlier size and racks first, not stopped")
    if state.surplus and dc.spec.stopped:
        yield dc.problem("size", ("stopped",), "is true while size shrinks", "shrink first, and then stop")
    versions = {labels_of(pod.live).get(_VERSION_LABEL) for pod in state.pods.values() if pod.is_ready}
    versions |= {ring.membership.remembered.get("versions", {}).get(dc.name)}
    upgraded = sorted(version for version in versions if version and version != dc.spec.server_version)
    if upgraded and state.members and (state.surplus or not planned <= {*state.members, *state.pods}):
        message = f"changes together with serverVersion, from {upgraded[0]}, but nodes stream only within one version"
        yield dc.problem("upgrade", ("size",), message, "make the two changes in separate runs of `up`")


def volume_problems(ring: Ring, state: RingState, survey: Survey) -> Iterator[Problem]:
    dc, wanted = ring.site.dc, claim_specs(ring.site.dc)
    for live in state.stateful_sets.values():
        templates = {each["metadata"]["name"]: each["spec"] for each in live["spec"].get("volumeClaimTemplates") or ()}
        if templates.keys() != wanted.keys():
            message = f"has the claimed volumes {', '.join(wanted)}, but the racks' are fixed as {', '.join(templates)}"
            yield dc.problem("volumes", _STORAGE, message, "restore them; other volumes need a new datacenter")
            continue
        for name, spec in wanted.items():
            yield from (
                dc.problem("volumes", _STORAGE, fault, "restore it")
                for fault in _claim_faults(ring, name, spec, templates[name])
            )
    for name in {dig(growth.claim, "spec", "storageClassName") or "" for growth in growths(state, wanted)}:
        classes = survey.objects(Read(dc.context, "", "StorageClass", name)) if name else {}
        if classes is not None and not dig(classes, name, "allowVolumeExpansion"):
            culprit = f"the storage class {name}" if name else "a claim with no class"
            message = f"asks for larger volumes, but {culprit} cannot expand"
            yield dc.problem("volumes", _STORAGE, message, "restore the size, or set allowVolumeExpansion on the class")


def _claim_faults(ring: Ring, name: str, wanted: Manifest, live: Manifest) -> Iterator[str]:
    # The rules U2 and U3 cover the data volume. Setting them aside would only have the edit silently ignored.
    is_covered = (
        ring.site.deployed and ring.site.deployed.claim and not {"U2", "U3"} & {*ring.site.dc.spec.allow_irreversible}
    )
    if name == DATA_VOLUME and is_covered:
        return
    if is_smaller(size_of(wanted), size_of(live)):
        yield f"would shrink {name} from {size_of(live)} to {size_of(wanted)}"
    for key in ("storageClassName", "accessModes", "selector"):
        if wanted.get(key) != live.get(key):
            yield f"would change the {key} of {name} from {live.get(key)} to {wanted.get(key)}, which is fixed"


def takeover_problems(ring: Ring, state: RingState, survey: Survey) -> Iterator[Problem]:
    """A takeover restarts each node into our pod, and must change nothing else."""
    dc = ring.site.dc
    theirs = [
        live
        for live in survey.listed(Read(dc.context, dc.namespace, "StatefulSet"))
        if names.datacenter_selector(dc).items() <= labels_of(live).items() and marks.owner_of(live) is None
    ]
    for live in theirs:
        name = live["metadata"]["name"]
        wanted = ring.stateful_sets.get(name)
        if wanted is None:
            yield dc.problem(
                "takeover", ("racks",), f"has no rack for the running StatefulSet {name}", "list every rack"
            )
            continue
        if live["spec"]["selector"] != wanted["spec"]["selector"]:
            message = f"StatefulSet {name} selects its pods by other labels, which cannot be changed"
            yield dc.origin.problem("takeover", (), message, "upgrade cass-operator to 1.23 or later first")
        for path, now, then in _must_stay(ring, live, wanted):
            if now != then:
                yield dc.problem(
                    "takeover",
                    path,
                    f"gives {name} {then}, where it runs with {now}",
                    "match it; change it after the takeover",
                )
        for key, fault, _ in settings_faults(operators_settings(live) or {}):
            if "encryption" in key:
                yield dc.origin.problem(
                    "takeover", (), f"in {name}, {key} {fault}", "keep the operator, or turn TLS off first"
                )


def _must_stay(ring: Ring, live: Manifest, wanted: Manifest) -> Iterator[tuple[tuple[str, ...], object, object]]:
    dc, settings = ring.site.dc, operators_settings(live)
    yield (
        ("serverVersion",),
        release(labels_of(live).get(_VERSION_LABEL, dc.spec.server_version)),
        release(dc.spec.server_version),
    )
    yield ("size",), f"{live['spec']['replicas']} pods", f"{wanted['spec']['replicas']} pods"
    if settings is not None:
        ours, path = ring.config.files["cassandra.yaml"], _YAML[1:]
        yield (*path, "num_tokens"), tokens.whole_number(settings.get("num_tokens", 16)), ours["num_tokens"]
        yield (*path, "storage_port"), tokens.whole_number(settings.get("storage_port", 7000)), ours["storage_port"]
        logins = {True: "passwords", False: "no passwords"}
        yield (*path, "authenticator"), logins[asks_for_passwords(settings)], logins[ring.plan.authentication]

"""The superuser's Secret: the user's own, or generated once and copied to each namespace of the ring."""

import base64
import hashlib
import hmac
from collections.abc import Mapping
from dataclasses import dataclass

from ringwright.agent.layout import RECORD_KEY
from ringwright.manifests.cassandra import names
from ringwright.manifests.objects import manifest
from ringwright.manifests.ring import keys
from ringwright.manifests.ring.membership import Membership
from ringwright.model import marks
from ringwright.model.errors import FieldPath, Problem
from ringwright.model.findings import Findings
from ringwright.model.objects import KNOWN_SECRET, Key, Manifest, dig
from ringwright.model.survey import Survey
from ringwright.specs.cassandra.resolved import Datacenter

_FIELD = ("superuserSecretName",)

# A Secret's data, in base64 as the API server has it.
Data = Mapping[str, str]


@dataclass(frozen=True)
class Superuser:
    """`data` is None where it cannot be known, and `manifest` where the Secret is not ours to write."""

    key: Key
    data: Data | None
    manifest: Manifest | None

    def decoded(self, name: str) -> str | None:
        return base64.b64decode(self.data[name]).decode(errors="replace") if self.data and name in self.data else None


def superusers(membership: Membership, survey: Survey, findings: Findings) -> dict[Datacenter, Superuser]:
    datacenters = [site.dc for site in membership.running]
    first = datacenters[0]
    named = {dc: dc.spec.superuser_secret_name or first.spec.superuser_secret_name for dc in datacenters}
    wanted = {dc: dc.key("Secret", named[dc] or keys.default_superuser_secret(dc)) for dc in datacenters}
    found = {dc: _find(dc, key, _FIELD, survey, findings) for dc, key in wanted.items()}
    source = next((data for data in found.values() if data is not None), None)
    if source is None and not (named[first] and _is_the_users(first, wanted[first], survey)):
        source = _generated(first, survey.entropy)
    if not any(found.values()) and survey.lacks(wanted[first]) and not _is_made_here(first, wanted[first]):
        findings.problems += _why_not_generated(first, wanted[first], bool(named[first]), membership, survey)
    result = {}
    for dc, key in wanted.items():
        live, data = survey.live(key), found[dc] or source
        is_shared = not dc.spec.seed_service and live and marks.owner_of(live) != survey.owner
        is_ours = not is_shared and not (named[dc] and _is_the_users(dc, key, survey, is_copy=key != wanted[first]))
        labels = names.cluster_selector(dc) | {"app.kubernetes.io/name": "cassandra"}
        # An import reads a missing type as a change, and a Secret's type cannot change.
        content = (
            manifest(key, labels, type=dig(live, "type") or "Opaque", data=dict(data)) if is_ours and data else None
        )
        result[dc] = Superuser(key, data, content)
    return result


def check_users(dc: Datacenter, survey: Survey, findings: Findings) -> None:
    for index, user in enumerate(dc.spec.users):
        key, path = dc.key("Secret", user.secret_name), ("users", index, "secretName")
        if _find(dc, key, path, survey, findings) is None and survey.lacks(key) and not _is_made_here(dc, key):
            findings.problems.append(
                dc.problem("secret", path, f"names {key}, which does not exist", "create it first")
            )


def _is_made_here(dc: Datacenter, key: Key) -> bool:
    return f"{KNOWN_SECRET}{key.name}" in dc.document.known_maps


def _is_the_users(dc: Datacenter, key: Key, survey: Survey, is_copy: bool = False) -> bool:
    """Whether a Secret that the spec names is only to be read. k8ssandra generates one that is missing; so do we."""
    live = survey.live(key)
    if live or _is_made_here(dc, key):
        return not live or marks.owner_of(live) != survey.owner
    return not (survey.lacks(key) and (is_copy or dc.in_k8ssandra))


def _find(dc: Datacenter, key: Key, path: FieldPath, survey: Survey, findings: Findings) -> Data | None:
    live = survey.live(key)
    data = (
        dc.document.known_maps[f"{KNOWN_SECRET}{key.name}"] if _is_made_here(dc, key) else live and live.get("data", {})
    )
    if data is not None and not (data.get("username") and data.get("password")):
        findings.problems.append(
            dc.problem("secret", path, f"leads to {key}, which lacks `username` or `password`", "add both")
        )
    return data


def _generated(dc: Datacenter, entropy: bytes) -> Data:
    """With no entropy, as for `render`, there is no password: one that is printed must not be one that works."""
    values = {"username": keys.default_superuser_secret(dc).encode()}
    if entropy:
        seed = f"{dc.context}/{dc.namespace}/{dc.spec.cluster_name}".encode()
        values["password"] = hmac.new(entropy, seed, hashlib.sha256).hexdigest()[:32].encode()
    return {name: base64.b64encode(value).decode() for name, value in values.items()}


def _why_not_generated(
    dc: Datacenter, key: Key, is_named: bool, membership: Membership, survey: Survey
) -> list[Problem]:
    has_begun = dig(survey.live(keys.record(dc)), "data", RECORD_KEY) or survey.live(
        keys.stateful_set(dc, dc.racks[0].name)
    )
    if has_begun or not membership.founder:
        message = f"leads to {key}, which does not exist, and a new password would not open a ring that does"
        return [
            dc.problem(
                "secret", _FIELD, message, "create it with the `username` and `password` of the ring's superuser"
            )
        ]
    if is_named and not dc.in_k8ssandra:
        remedy = "create it with `username` and `password`, or remove the field to have one generated"
        return [dc.problem("secret", _FIELD, f"names {key}, which does not exist", remedy)]
    return []

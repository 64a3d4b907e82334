"""What a datacenter's pods may do, and who may reach them."""

from collections.abc import Iterable, Mapping, Sequence

from ringwright.agent import layout
from ringwright.manifests.cassandra import names
from ringwright.manifests.cassandra.ports import internode_port
from ringwright.manifests.objects import manifest
from ringwright.manifests.ring import keys
from ringwright.model import marks
from ringwright.model.objects import Manifest, dig
from ringwright.specs.cassandra.resolved import Datacenter

_RBAC = "rbac.authorization.k8s.io"


def rights(dc: Datacenter, pods: Sequence[str], own_account: str) -> list[Manifest]:
    """A Role that names each object, bound to the user's ServiceAccount or to a new one."""
    account, role, labels = keys.access(dc, "ServiceAccount"), keys.access(dc, "Role"), keys.labels(dc)
    rules = [
        {"apiGroups": [""], "resources": [resource], "resourceNames": list(named), "verbs": list(verbs)}
        for resource, named, verbs in (
            ("configmaps", [keys.plan(dc).name], layout.PLAN_VERBS),
            ("configmaps", [keys.record(dc).name], layout.RECORD_VERBS),
            ("pods", pods, layout.POD_VERBS),
        )
    ]
    binding = manifest(
        keys.access(dc, "RoleBinding"),
        labels,
        roleRef={"apiGroup": _RBAC, "kind": "Role", "name": role.name},
        subjects=[{"kind": "ServiceAccount", "name": own_account or account.name, "namespace": dc.namespace}],
    )
    return [*([] if own_account else [manifest(account, labels)]), manifest(role, labels, rules=rules), binding]


def network_policy(
    dc: Datacenter, namespaces: Iterable[str], pod_labels: Mapping[str, str], existing: Iterable[Manifest]
) -> Manifest:
    """Keeps the internode port to the ring. A stranger of the same cluster name would otherwise merge with it."""
    key, port = keys.access(dc, "NetworkPolicy"), internode_port(dc)
    ring = [
        {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "podSelector": {"matchLabels": names.cluster_selector(dc)},
        }
        for namespace in sorted(set(namespaces))
    ]
    ranges = (("TCP", 1, port - 1), ("TCP", port + 1, 65535), ("UDP", 1, 65535))
    other_ports = [{"protocol": kind, "port": low, "endPort": high} for kind, low, high in ranges if low <= high]
    # Policies add up. Where another one already fences these pods in, opening the other ports would undo it.
    is_fenced = any(marks.owner_of(policy) is None and _fences(policy, pod_labels) for policy in existing)
    spec = {
        "podSelector": {"matchLabels": names.datacenter_selector(dc)},
        "policyTypes": ["Ingress"],
        "ingress": [{"from": ring}, *([] if is_fenced else [{"ports": other_ports}])],
    }
    return manifest(key, keys.labels(dc), spec=spec)


def _fences(policy: Manifest, labels: Mapping[str, str]) -> bool:
    selector = dig(policy, "spec", "podSelector") or {}
    return (
        "Ingress" in (dig(policy, "spec", "policyTypes") or ())
        and (selector.get("matchLabels") or {}).items() <= labels.items()
        and all(_holds(expression, labels) for expression in selector.get("matchExpressions") or ())
    )


def _holds(expression: Manifest, labels: Mapping[str, str]) -> bool:
    key, operator = expression["key"], expression["operator"]
    matches = labels.get(key) in expression["values"] if operator in ("In", "NotIn") else key in labels
    return matches == (operator in ("In", "Exists"))

"""Engine steps and results to start from, shaped as the real engine's are."""

from ringwright.automation import Change, FieldChange, Plan
from ringwright.automation.consequences import consequences
from ringwright.model.objects import Key
from ringwright.model.report import DatacenterReport

SECRET = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "ciphertext": "[secret]"}
UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
PROVIDER = "urn:pulumi:dev::shop::pulumi:providers:kubernetes::own::0000"


def urn(kind="Service", name="a", ours=True):
    parent = "ringwright:index:CassandraDatacenter$" if ours else ""
    return f"urn:pulumi:dev::shop::{parent}kubernetes:core/v1:{kind}::db/{name}"


def manifest(kind="Service", metadata=None, **body):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "namespace": "db", **(metadata or {})}, **body}


def step(op, old=None, new=None, changed=(), type=None):
    kind = (new or old).get("kind")
    common = {"urn": urn(kind), "type": type or f"kubernetes:core/v1:{kind}", "custom": True, "provider": PROVIDER}
    sides = {"old": old, "new": new}
    states = {side: inputs and {**common, "inputs": inputs, "outputs": inputs} for side, inputs in sides.items()}
    return {"op": op, **common, **states, "detailedDiff": {path: {"diffKind": "update"} for path in changed}}


def change(action="update", kind="Service", name="a", fields=(), ours=True, **rest):
    listed = tuple(FieldChange(*field) for field in fields)
    return Change(action, Key("", "db", kind, name), listed, urn=urn(kind, name, ours), **rest)


def report(name="dc1", size=2, work=(), **rest):
    racks = {rack: tuple(f"{name}-{rack}-sts-{number}" for number in range(size)) for rack in ("r1", "r2")}
    fields = {
        "cluster_name": "orders",
        "context": "",
        "namespace": "db",
        "runs_nodes": True,
        "services": {"cql": f"{name}-service", "all_pods": f"{name}-all-pods-service"},
        "racks": racks,
        "shares": {pod: 1 / (2 * size) for pods in racks.values() for pod in pods},
    }
    return DatacenterReport(name=name, work=tuple(work), **fields | rest)


def plan(changes=(), datacenters=(), **rest):
    rest.setdefault("clusters", {"": "east (192.0.2.1:6443)"})
    return Plan("shop", "dev", consequences(changes, datacenters), tuple(changes), tuple(datacenters), **rest)

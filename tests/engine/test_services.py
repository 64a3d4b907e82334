"""NDB, monitoring and Presto Services on the real engine and API server."""

import itertools

from tests.documents import monitoring, ndb, presto
from tests.project import node_ports

SHAPES = {
    "cluster-ip": {},
    "node-port": {"type": "NodePort"},
    "load-balancer": {
        "type": "LoadBalancer",
        "loadBalancerSourceRanges": ["192.0.2.0/24"],
        "externalTrafficPolicy": "Local",
    },
    "headless": {"clusterIP": "None"},
}
MULTI_NODE = {"enabled": True, "masterNode": {"replicas": 3}}
SINGLE_NODE = {"enabled": True, "masterNode": {"replicas": 1, "roles": ["master", "data", "ingest"]}}


def identity_of(index):
    return f"{index:08x}-0000-4000-8000-000000000000"


def external(index):
    return f"external-presto-svc-{index:08x}"


def test_every_move_between_service_types(project):
    moves = list(itertools.permutations(SHAPES, 2))

    def clusters(side):
        return [presto(f"p{index}", identity_of(index), **SHAPES[move[side]]) for index, move in enumerate(moves)]

    project.up(*clusters(0), ndb())
    project.kubectl("label", "services", "--all", "example.com/cost=7")
    project.kubectl("annotate", "services", "--all", "example.com/note=hello")
    before, ndb_before = project.identities(), project.objects()["shop-mysqld"]

    run = project.up(*clusters(1), ndb(mysqlNode={"enableLoadBalancer": True}))

    live, after = project.objects(), project.identities()
    for index, (old, new) in enumerate(moves):
        name = external(index)
        spec, metadata = live[name]["spec"], live[name]["metadata"]
        assert spec["type"] == SHAPES[new].get("type", "ClusterIP"), (old, new)
        assert (spec["clusterIP"] == "None") == (new == "headless"), (old, new)
        assert (after[name][:2] == before[name][:2]) == ("headless" not in (old, new)), (old, new)
        assert (name in run.names("replace")) == ("headless" in (old, new))
        assert (metadata["labels"]["example.com/cost"], metadata["annotations"]["example.com/note"]) == ("7", "hello")
        if {old, new} == {"node-port", "load-balancer"}:
            assert after[name] == before[name]
    assert after["shop-mysqld"][:2] == before["shop-mysqld"][:2]
    assert live["shop-mysqld"]["spec"]["type"] == "LoadBalancer"
    assert live["shop-mysqld"]["metadata"]["annotations"] == ndb_before["metadata"]["annotations"]
    project.assert_settled()

    project.up(*clusters(0), ndb())

    assert project.objects()["shop-mysqld"]["spec"] == ndb_before["spec"]
    assert all(each["metadata"]["labels"]["example.com/cost"] == "7" for each in project.objects().values())


def test_presto_edits_are_applied_and_immutable_ones_replace(project):
    balanced = {"type": "LoadBalancer", "externalTrafficPolicy": "Local"}
    sticky = {"sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 60}}}
    extras = {"externalIPs": ["192.0.2.7"], "publishNotReadyAddresses": True, "externalName": "x.example.com"}
    project.up(
        presto("a", identity_of(0), **balanced, healthCheckNodePort=next(node_ports)),
        presto("b", identity_of(1)),
        presto("c", identity_of(2), **sticky, **extras),
    )
    before, health_port, node_port = project.identities(), next(node_ports), next(node_ports)

    run = project.up(
        presto("a", identity_of(0), **balanced, healthCheckNodePort=health_port),
        presto("b", identity_of(1), ipFamily="IPv6"),
        presto("c", identity_of(2), type="NodePort", port=8200, nodePort=node_port),
    )

    a, b, c = (project.objects()[external(index)]["spec"] for index in range(3))
    assert run.names("replace") == {external(0), external(1)}
    assert (a["healthCheckNodePort"], a["clusterIP"]) == (health_port, before[external(0)][1])
    assert b["ipFamilies"] == ["IPv6"]
    assert [(port["port"], port["targetPort"], port["nodePort"]) for port in c["ports"]] == [(8200, 8200, node_port)]
    assert (c["sessionAffinity"], c["clusterIP"]) == ("None", before[external(2)][1])
    assert not c.keys() & extras.keys()
    assert "moves from port 8080 to 8200" in run.said
    project.assert_settled()

    said = project.refused(presto("a", uuid=None), presto("d", identity_of(3), type="NodePort", nodePort=node_port))
    assert f"add `status: {{uuid: {identity_of(0)}}}`" in said
    assert (
        f"node port {node_port} of Service {project.namespace}/{external(3)} is held by Service {external(2)}" in said
    )


def test_monitoring_follows_its_nodes_and_pods(project):
    def selector():
        return project.objects()["vmi-system-es-data"]["spec"]["selector"]

    def master_address():
        return project.objects()["vmi-system-es-master"]["spec"]["clusterIP"]

    old_pod = {"name": "old", "labels": {"app": "system-es-master"}}
    project.create(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "pods"}},
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": old_pod,
            "spec": {"serviceAccountName": "pods", "containers": [{"name": "c", "image": "none"}]},
        },
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "theirs", "labels": {"vmo.v1.verrazzano.io": "system"}},
            "spec": {"clusterIP": "None"},
        },
    )
    run = project.up(monitoring(opensearch=SINGLE_NODE, grafana={"enabled": True}))
    assert selector() == {"app": "system-es-master"}
    assert master_address() != "None"
    assert "theirs bears the label vmo.v1.verrazzano.io=system" in run.said
    before = project.identities()

    project.kubectl("delete", "pod", "old")
    run = project.up(monitoring(opensearch=MULTI_NODE))

    assert selector() == {"opensearch.verrazzano.io/role-data": "true"}
    assert master_address() == "None"
    assert (run.names("replace"), run.names("delete")) == ({"vmi-system-es-master"}, {"vmi-system-grafana"})
    kept = set(before) - {"vmi-system-es-master", "vmi-system-grafana"}
    assert {name: project.identities()[name] for name in kept} == {name: before[name] for name in kept}

    project.up(monitoring(opensearch=SINGLE_NODE))

    assert master_address() != "None"
    assert "Someone added" not in project.up(monitoring(opensearch=SINGLE_NODE, lock=True)).said
    edited = monitoring(serviceType="NodePort", grafana={"enabled": True}, opensearch=MULTI_NODE, lock=True)
    said = project.refused(edited)
    for change in (
        "grafana would be created",
        "es-master would be replaced",
        'spec.type from "ClusterIP" to "NodePort"',
    ):
        assert change in said
    # A document that is gone cannot be asked, so the engine's own protection holds the lock.
    assert project.run("up", ndb()).code != 0
    assert "vmi-system-es-data" in project.objects()

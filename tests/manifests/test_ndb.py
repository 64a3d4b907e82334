import pytest

from tests.documents import ndb
from tests.manifests.rendering import render


def expected(node_type, port, **spec):
    labels = {"mysql.oracle.com/resource-type": f"{node_type}-service", "app.kubernetes.io/managed-by": "pulumi"}
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "name": f"shop-{node_type}",
            "namespace": "db",
            "labels": {"mysql.oracle.com/v1": "shop"} | labels,
        },
        "spec": {
            "type": "ClusterIP",
            "publishNotReadyAddresses": True,
            "selector": {"mysql.oracle.com/v1": "shop", "mysql.oracle.com/node-type": node_type},
            "ports": [{"name": f"{node_type}-service-port-0", "port": port}],
            **spec,
        },
    }


@pytest.mark.parametrize(
    ("spec", "management", "mysql"),
    [
        ({"mysqlNode": {"nodeCount": 2, "enableLoadBalancer": True}}, "ClusterIP", "LoadBalancer"),
        ({"managementNode": {"enableLoadBalancer": True}, "mysqlNode": {"nodeCount": 0}}, "LoadBalancer", "ClusterIP"),
        ({}, "ClusterIP", "ClusterIP"),
    ],
)
def test_the_three_services(spec, management, mysql):
    assert list(render(ndb(**spec), namespace="db").objects.values()) == [
        expected("mgmd", 1186, type=management),
        expected("ndbmtd", 1186, clusterIP="None"),
        expected("mysqld", 3306, type=mysql),
    ]


@pytest.mark.parametrize(("level", "pods"), [(1, [0]), (2, [0, 1]), (4, [0, 1])])
def test_the_connect_string_names_each_management_pod(level, pods):
    outputs = render(ndb(redundancyLevel=level, dataNode={"nodeCount": 4}), namespace="db").outputs
    assert outputs["connect_string"].split(",") == [f"shop-mgmd-{pod}.shop-mgmd.db.svc:1186" for pod in pods]
    assert outputs["mysql_address"] == "shop-mysqld.db.svc:3306"


@pytest.mark.parametrize(
    ("document", "path"),
    [
        *((ndb(name), "metadata.name") for name in ("1shop", "a.b", "Shop", "shop-", "a" * 57)),
        (ndb(dataNode=None), "spec.dataNode"),
        *((ndb(dataNode={"nodeCount": count}), "spec.dataNode.nodeCount") for count in (0, 3, 146)),
        (ndb(redundancyLevel=0), "spec.redundancyLevel"),
        (ndb(dataNode={"nodeCount": 2, "config": {"serverport": 1}}), "spec.dataNode.config"),
        (ndb(managementNode={"config": {"PortNumber": 1}}), "spec.managementNode.config"),
    ],
)
def test_refusals(document, path):
    assert [field for _, field in render(document).faults] == [path]


def test_the_limits_themselves_are_accepted():
    assert render(ndb("a" * 56, dataNode={"nodeCount": 144})).faults == []

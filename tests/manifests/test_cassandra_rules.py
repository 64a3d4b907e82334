"""What is refused in a datacenter, with no cluster to look at."""

import pytest

from tests.documents import datacenter, ndb, num_tokens, presto, racks
from tests.manifests.rendering import render, with_ports

BOUNDS = {"cpu": "500m", "memory": "1Gi"}
VOLUME = {"name": "logs", "mountPath": "/logs"}
QUERY_LOG = {"cassandra-yaml": {"full_query_logging_options": {"log_dir": "/a"}}}
AUTOUPDATE = "cassandra.datastax.com/autoupdate-spec"


def node_ports(**ports):
    return {"networking": {"nodePort": {"native": 30001, "internode": 30002, **ports}}}


def volumes(**source):
    return {"storageConfig": {"additionalVolumes": [VOLUME | source]}}


def cql_service(**config):
    return {"additionalServiceConfig": {"dcService": config}}


def container_ports(**numbers):
    return {"podTemplateSpec": {"spec": {"containers": with_ports(**numbers)}}}


# The rule, the field that it points at, what breaks it, and the nearest thing that does not.
CASES = [
    ("V1", "dseWorkloads.graphEnabled", {"dseWorkloads": {"graphEnabled": True}}, {"serverType": "hcd"}),
    ("V2", "config", {"config": "{}"}, {"config": {}}),
    ("V2", "config.jvm-options", {"config": {"jvm-options": {}}}, {"serverVersion": "3.11.17"}),
    (
        "V2",
        "config.jvm-server-options",
        {"config": {"jvm-server-options": {}}, "serverVersion": "3.11.17"},
        {"serverVersion": "4.0.0"},
    ),
    ("V2", "config.dse-yaml", {"config": {"dse-yaml": {}}}, {"serverType": "dse"}),
    ("V2", "config.cassandra-yaml", {"config": {"cassandra-yaml": "a"}}, {"config": {"cassandra-yaml": None}}),
    ("V3", "maxUnavailable", {"maxUnavailable": -1}, {"maxUnavailable": 0}),
    ("V3", "maxUnavailable", {"maxUnavailable": "1.5%"}, {"maxUnavailable": "15%"}),
    (
        "V4",
        "allowMultipleNodesPerWorker",
        {"allowMultipleNodesPerWorker": True, "resources": {"requests": BOUNDS, "limits": BOUNDS | {"cpu": "0"}}},
        {"resources": {"requests": BOUNDS, "limits": BOUNDS}},
    ),
    (
        "V5",
        'additionalServiceConfig.dcService.additionalLabels["cassandra.datastax.community"]',
        cql_service(additionalLabels={"cassandra.datastax.community": "a"}),
        cql_service(additionalLabels={"k8ssandra.io/a": "a"}),
    ),
    ("V7", "storageConfig.additionalVolumes[0]", volumes(), volumes(pvcSpec={})),
    ("V7", "storageConfig.additionalVolumes[0]", volumes(pvcSpec={}, volumeSource={}), volumes(volumeSource={})),
    (
        "V7",
        "config.cassandra-yaml.full_query_logging_options",
        {"config": QUERY_LOG, "serverVersion": "3.11.17"},
        {"serverVersion": "10.0.0"},
    ),
    ("value", "clusterName", {"clusterName": "a"}, {"clusterName": "ab"}),
    ("value", "size", {"size": 0}, {"size": 1}),
    ("name", "clusterName", {"clusterName": "123"}, {"clusterName": "c123"}),
    ("name", "clusterName", {"clusterName": "\u0130\u0130"}, {"clusterName": "\u0130a"}),
    ("name", "clusterName", {"clusterName": "a" * 36}, {"clusterName": "a" * 35}),
    ("name", "clusterName", {"clusterName": "a " + "1" * 53}, {"clusterName": "a " + "1" * 52}),
    ("name", "serverVersion", {"serverVersion": "5.0.9+a"}, {"serverVersion": "5.0.9-a"}),
    ("name", "additionalLabels.a", {"additionalLabels": {"a": "b" * 64}}, {"additionalLabels": {"a": "b " * 63}}),
    ("value", 'additionalLabels["a b"]', {"additionalLabels": {"a b": "c"}}, {"additionalLabels": {"a.b/c": ""}}),
    (
        "value",
        "additionalServiceConfig.dcService.additionalLabels.a",
        cql_service(additionalLabels={"a": "b c"}),
        cql_service(additionalAnnotations={"a": "b c"}),
    ),
    (
        "value",
        'additionalAnnotations["ringwright/owner"]',
        {"additionalAnnotations": {"ringwright/owner": "a"}},
        {"additionalAnnotations": {"owner": "a"}},
    ),
    ("racks", "size", {"racks": racks("r1", "r2"), "size": 1}, {"size": 2}),
    ("racks", "racks[1].name", {"racks": racks("r1", "r1")}, {"racks": racks("r1", "r2")}),
    ("racks", "racks[1].name", {"racks": racks("r_1", "R-1")}, {"racks": racks("r_1", "R1")}),
    ("racks", "racks[1].name", {"racks": racks("a - b", "a-b")}, {"racks": racks("a - b", "a-c")}),
    ("racks", "racks[0].name", {"racks": racks("r.1")}, {"racks": racks("r..1")}),
    ("racks", "racks[0].name", {"racks": racks("--")}, {"racks": racks("-1")}),
    ("racks", "racks[0].name", {"racks": racks("r" * 38)}, {"racks": racks("r" * 37)}),
    ("tokens", "config.cassandra-yaml.num_tokens", {"config": num_tokens(0)}, {"config": num_tokens(1)}),
    (
        "tokens",
        "config.cassandra-yaml.allocate_tokens_for_local_replication_factor",
        {"config": num_tokens(4, allocate_tokens_for_local_replication_factor=-1)},
        {"config": num_tokens(4, allocate_tokens_for_local_replication_factor=1)},
    ),
    ("tokens", "config.cassandra-yaml.initial_token", {"config": num_tokens(16, initial_token=0)}, {"size": 1}),
    ("node-port", "networking.nodePort.native", node_ports(native=0), node_ports(native=0, nativeSSL=30001)),
    ("node-port", "networking.nodePort.internode", node_ports(internode=7000), {"nodePortRange": "7000-32767"}),
    ("node-port", "networking.nodePort.nativeSSL", node_ports(nativeSSL=32768), node_ports(nativeSSL=32767)),
    ("port", "podTemplateSpec.spec.containers", container_ports(metrics=9103), container_ports(metrics=9104)),
    ("port", "podTemplateSpec.spec.containers", container_ports(metrics=65536), container_ports(metrics=65535)),
    ("ip-families", "ipFamilies", {"ipFamilies": ["IPv4", "IPv4"]}, {"ipFamilies": ["IPv4"]}),
    ("ip-families", "ipFamilies", {"ipFamilies": ["IPv4", "IPv6"]}, {"ipFamilyPolicy": "RequireDualStack"}),
]


@pytest.mark.parametrize(("rule", "field", "broken", "mend"), CASES, ids=[f"{case[0]} {case[1]}" for case in CASES])
def test_a_rule_refuses_what_breaks_it_and_no_more(rule, field, broken, mend):
    assert render(datacenter(**broken)).faults == [(rule, f"spec.{field}")]
    assert render(datacenter(**broken | mend)).faults == []


@pytest.mark.parametrize(("value", "rules"), [("once", []), ("always", []), ("never", ["V6"]), ("", ["V6"])])
def test_the_autoupdate_annotation(value, rules):
    assert [rule for rule, _ in render(datacenter(metadata={"annotations": {AUTOUPDATE: value}})).faults] == rules


@pytest.mark.parametrize("name", ["123", "caf\u00e9", "cafe\u0301", "a." + "1" * 62])
def test_a_datacenters_own_name(name):
    assert render(datacenter(name)).faults == [("name", "metadata.name")]


@pytest.mark.parametrize(
    ("seed", "cause"),
    [
        ("127.0.0.1", "no other node could reach"),
        ("239.0.0.1", "no other node could reach"),
        ("010.0.0.1", "no leading zeros"),
        ("::ffff:10.0.0.1", "write 10.0.0.1"),
        ("2001:DB8::1", "write 2001:db8::1"),
        ("fe80::1%eth0", "has a zone"),
        ("10.0.0.1:7000", "has a port"),
        ("[2001:db8::1]", "brackets"),
        ("seed", "nor a full host name"),
    ],
)
def test_seeds(seed, cause):
    problem = render(datacenter(additionalSeeds=["192.0.2.1", seed])).problem
    assert problem.path == ("spec", "additionalSeeds", 1)
    assert cause in str(problem)


@pytest.mark.parametrize(
    ("documents", "rule"),
    [
        ([datacenter(), datacenter()], "duplicate-object"),
        ([datacenter("dc.1"), datacenter("dc.2")], "duplicate-object"),
        ([datacenter("seed")], "duplicate-object"),
        ([datacenter("dc1", clusterName="Prod 1"), datacenter("dc2", clusterName="Prod 2")], "duplicate-object"),
        ([datacenter("dc1", clusterName="Prod 2"), datacenter("dc2", clusterName="Prod2")], "duplicate-selector"),
        ([datacenter("dc 1"), datacenter("dc1")], "duplicate-selector"),
        ([datacenter("dc1"), datacenter("dc2", datacenterName="dc1")], "duplicate-datacenter"),
        ([datacenter("dc1"), datacenter("dc1", {"namespace": "b"})], "duplicate-datacenter"),
        ([datacenter(**node_ports()), presto(type="NodePort", nodePort=30001)], "node-port"),
        ([datacenter(**node_ports(native=30002))], "node-port"),
        ([datacenter(additionalAnnotations={"a": "é" * 130_000})], "limit"),
        ([datacenter(additionalSeeds=["192.0.2.1"] * 1001)], "limit"),
    ],
)
def test_what_shows_only_in_the_whole(documents, rule):
    assert {found for found, _ in render(*documents).faults} == {rule}


def test_node_ports_may_repeat_in_another_kubernetes_cluster():
    assert render(datacenter("dc1", **node_ports()), datacenter("dc2", k8sContext="west", **node_ports())).faults == []


def test_all_problems_come_at_once():
    first = datacenter(sise=3, stopped="maybe", racks=racks("r1", "r1"), additionalSeeds=["seed"], maxUnavailable="a")
    assert sorted(render(first, ndb(redundancyLevel=3), datacenter("dc2", size=None, serverVersion="5")).faults) == [
        ("V3", "spec.maxUnavailable"),
        ("node-count", "spec.dataNode.nodeCount"),
        ("racks", "spec.racks[1].name"),
        ("required", "spec.size"),
        ("seed", "spec.additionalSeeds[0]"),
        ("unknown-field", "spec.sise"),
        ("value", "spec.serverVersion"),
        ("value", "spec.stopped"),
    ]


@pytest.mark.parametrize(
    ("document", "path"),
    [
        (datacenter(**node_ports(native=70000)), "spec.networking.nodePort.native"),
        (datacenter(serverType="DSE", dseWorkloads={"graphEnabled": True}), "spec.serverType"),
        (presto(type="nodeport", nodePort=30001), "spec.service.type"),
        (ndb(redundancyLevel=5, dataNode={"nodeCount": 5}), "spec.redundancyLevel"),
    ],
)
def test_a_refused_value_is_not_then_blamed_for_being_absent(document, path):
    assert render(document).faults == [("value", path)]

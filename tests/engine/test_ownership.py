"""Names that others hold, and taking them over."""

import re
import shlex

from tests.documents import datacenter, monitoring, ndb, num_tokens, presto
from tests.engine import operators
from tests.engine.operators import cassandra_labels, cassandra_services, custom_resource, service
from tests.project import Project, node_ports

HEADLESS = {"clusterIP": "None"}


def test_every_held_name_is_listed_and_nothing_changes(box, project, tmp_path):
    other = Project(box.env, tmp_path / "other", project.namespace)
    other.up(datacenter("dc2"))
    operators.define(project, "NdbCluster")
    project.up(presto("kept", "11111111-0000-4000-8000-000000000000"))
    project.create(
        service("shop-ndbmtd", HEADLESS, ownerReferences=[custom_resource(project, ndb())]),
        service("vmi-system-grafana", HEADLESS, annotations={"meta.helm.sh/release-name": "charts"}),
        service("pod-discovery-7c1e52aa", HEADLESS),
    )
    documents = datacenter(), ndb(), monitoring(grafana={"enabled": True}), presto()

    # `kept` is no longer wanted, and must not be deleted by a run that is refused.
    for options in ({"verb": "preview"}, {"flags": ["--continue-on-error"]}):
        said = project.refused(*documents, **options)

        assert "found 4 problems" in said
        for name, holder in (
            ("orders-seed-service", f"the Ringwright stack ringwright/{other.stack}; set `seedService: false`"),
            ("shop-ndbmtd", "the NdbCluster shop; set `adopt: true`"),
            ("vmi-system-grafana", "the Helm release charts"),
            ("pod-discovery-7c1e52aa", "someone who wrote it with kubectl-create"),
        ):
            assert f"{name} exists and is held by {holder}" in said

    assert "orders-seed-service" not in project.up(datacenter(seedService=False)).names("create")


def test_adoption_waits_for_the_hand_over_and_then_keeps_everything(project):
    node_port = {"internode": next(node_ports), "native": next(node_ports)}
    spec = {"datacenterName": "Old_Name", "networking": {"nodePort": node_port}, "config": num_tokens(1), "size": 1}
    document, exposed = datacenter(**spec), "orders-old-name-node-port-service"
    operators.define(project, "CassandraDatacenter")
    owner = custom_resource(project, document, [operators.FINALIZER])
    data = {"orders-old-name-default-sts-0_cassandra.yaml": "\ninitial_token: 42"}
    pod_spec = {"serviceAccountName": "pods", "containers": [{"name": "cassandra", "image": "none"}]}
    project.create(
        *cassandra_services([owner], "old-name", node_port),
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "orders-old-name-per-node-config"},
            "data": data,
        },
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "pods"}},
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "node", "labels": cassandra_labels("dc1")},
            "spec": pod_spec,
        },
    )
    theirs = {"labels": {"example.com/cost": "7"}, "annotations": {"note": "hi"}, "finalizers": ["example.com/hold"]}
    project.patch("service", exposed, {"metadata": theirs})
    project.config["ringwright:adopt"] = True
    before = project.identities()

    said = project.refused(document)

    assert "add `status: {datacenterName: Old_Name}`" in said
    assert "pods, such as node, that cannot restart without cass-operator" in said
    assert f"CassandraDatacenter {project.namespace}/dc1 still controls" in said
    assert "--cascade=orphan" not in said

    project.kubectl("delete", "pod", "node")
    said = project.refused(document | {"status": {"datacenterName": "Old_Name"}})

    assert "would stop the nodes and delete their volumes" in said
    for command in re.findall(r"\d\. kubectl (.* (?:patch|delete) .*)", said):
        project.kubectl(*shlex.split(command))
    run = project.up(document | {"status": {"datacenterName": "Old_Name"}})

    assert run.names("import") == set(before)
    assert project.identities() == before
    assert project.objects()["orders-old-name-per-node-config"]["data"] == data

    # With the status gone and no refresh, a stale value in the state would now be written back.
    del project.config["ringwright:adopt"]
    project.kubectl("label", "service", exposed, "example.com/cost=8", "--overwrite")
    project.up(datacenter(**spec, additionalLabels={"team": "a"}), flags=["--refresh=false"])

    assert project.identities() == before
    metadata = project.objects()[exposed]["metadata"]
    assert (metadata["labels"]["example.com/cost"], metadata["annotations"]["note"]) == ("8", "hi")
    assert (metadata["finalizers"], metadata["labels"]["team"]) == (["example.com/hold"], "a")
    assert metadata["labels"]["app.kubernetes.io/managed-by"] == "pulumi"
    assert "ownerReferences" not in metadata
    assert "cassandra.datastax.com/resource-hash" not in metadata["annotations"]
    project.patch("service", exposed, {"metadata": {"finalizers": None}})
    project.assert_settled()


def test_the_other_kinds_are_adopted_in_place_and_can_then_be_replaced(project):
    operators.define(project, "VerrazzanoMonitoringInstance")
    instance = monitoring(grafana={"enabled": True}, serviceType="NodePort")
    # Without cascadingDelete this operator sets no owner reference, and still controls its Services.
    custom_resource(project, instance)
    balanced = {"type": "LoadBalancer", "loadBalancerClass": "example.com/lb"}
    project.create(
        service("shop-mysqld", {**balanced, "ports": [{"name": "mysqld-service-port-0", "port": 3306}]}),
        service("vmi-system-grafana", {"type": "NodePort", "ports": [{"name": "http-grafana", "port": 3000}]}),
        service(
            "external-presto-svc-7c1e52aa",
            {**HEADLESS, "ports": [{"name": "presto-coordinator-port", "port": 8080}]},
            labels={"cost": "7"},
        ),
    )
    project.config["ringwright:adopt"] = True
    before, database = project.identities(), ndb(mysqlNode={"enableLoadBalancer": True})

    said = project.refused(database, instance, presto())

    assert f"VerrazzanoMonitoringInstance {project.namespace}/system still controls Service vmi-system-grafana" in said
    assert "must be replaced to change its clusterIP, but is not in this stack's state yet" in said

    project.kubectl("delete", "verrazzanomonitoringinstance", "system")
    project.up(database, instance, presto(clusterIP="None"))
    assert project.identities().items() > before.items()

    assert project.up(database, instance, presto()).names("replace") == {"external-presto-svc-7c1e52aa"}
    replaced = project.objects()["external-presto-svc-7c1e52aa"]
    assert replaced["spec"]["clusterIP"] != "None"
    assert replaced["metadata"]["labels"]["cost"] == "7"
    project.assert_settled()

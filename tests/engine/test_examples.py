"""Runs every example, from a copy of its folder."""

import json
import shutil
import subprocess
import sys
import uuid

import pytest

from ringwright import automation
from tests.automation.sandboxed import sandboxed  # noqa: F401
from tests.documents import datacenter
from tests.engine.operators import FINALIZER, cassandra_services, custom_resource, define
from tests.project import ROOT


@pytest.fixture
def example(request, tmp_path):
    """The folder that the test is named for."""
    return shutil.copytree(ROOT / "examples" / request.node.name.removeprefix("test_"), tmp_path / "example")


def configured(folder, **config):
    name = f"e{uuid.uuid4().hex[:8]}"
    (folder / f"Pulumi.{name}.yaml").write_text(json.dumps({"config": config}))
    return automation.ProjectStack(name, folder, create=True)


def script(folder, *arguments, status=0):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, text=True, capture_output=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_each_example_has_a_test():
    folders = {path.name for path in (ROOT / "examples").iterdir() if path.is_dir()} - {"workflows"}
    assert {f"test_{name}" for name in folders} <= globals().keys()


def test_own_program(example, project):
    ns = f"{project.namespace}-shop"
    stack = configured(example, namespace=ns)

    plan = automation.plan(stack)
    update = automation.up(stack)

    assert update.changes == plan.changes
    assert project.objects(namespace=ns)["checkout"]["data"] == {
        "CASSANDRA_HOSTS": f"orders-dc1-service.{ns}.svc.cluster.local",
        "CASSANDRA_PORT": "9042",
        "CASSANDRA_DATACENTER": "dc1",
    }
    assert automation.drift(stack).drifted == ()


def test_two_regions(example, project, second_cluster):
    project.kubectl("create", "namespace", project.namespace, context=second_cluster)
    stack = configured(example, namespace=project.namespace, eastContext="sandbox")

    plan = automation.plan(stack)
    automation.up(stack)

    assert len(set(plan.clusters.values())) == 2
    assert [round(sum(dc.shares.values()), 6) for dc in plan.datacenters] == [1, 1]
    for context in ("sandbox", second_cluster):
        planned = {change.key.name for change in plan.changes if change.key.context == context}
        assert planned == project.objects(context=context).keys()
    project.kubectl("delete", "service", "orders-seed-service", context=second_cluster)
    assert [each.key.context for each in automation.drift(stack).drifted] == [second_cluster]


def test_take_over(example, project):
    define(project, "CassandraDatacenter")
    project.create(*cassandra_services([custom_resource(project, datacenter(), [FINALIZER])]))
    stack, before = configured(example, namespace=project.namespace), project.identities()

    with pytest.raises(automation.PlanRefused) as refusal:
        automation.plan(stack)
    assert "--cascade=orphan" in refusal.value.problems[0].remedy
    project.patch("cassandradatacenter", "dc1", {"metadata": {"finalizers": None}})
    project.kubectl("delete", "cassandradatacenter", "dc1", "--cascade=orphan")
    update = automation.up(stack)

    assert {change.key.name for change in update.changes if change.action == "adopt"} == before.keys()
    assert project.identities() == before


def test_pull_request(example, project):
    number = str(uuid.uuid4().int % 10**8)
    ns = f"orders-pr-{number}"

    assert f"Deployed to the namespace {ns}" in script(example, "environment.py", "open", number)
    assert "orders-dc1-service" in project.objects(namespace=ns)
    assert f"deleted Namespace {ns}" in script(example, "environment.py", "close", number)
    assert ns not in project.kubectl("get", "namespaces")
    assert f"pr-{number}" not in project.cli("stack", "ls", "--all")


def test_fleet(example, project):
    held, *free = (f"{project.namespace}{letter}" for letter in "abc")
    project.kubectl("create", "service", "clusterip", f"{held}-seed-service", "--tcp=80")

    out = script(example, "fleet.py", held, *free, "--namespace", project.namespace, status=1)

    assert out.startswith(f"{held}: failed: Ringwright found 1 problem")
    assert out.endswith("".join(f"{tenant}: 4 changes\n" for tenant in free))
    assert len(project.objects()) == 9
    for tenant in free:
        series = f'ringwright_runs_total{{operation="up",project="tenants",stack="{tenant}"}} 1.0'
        assert series in (example / "fleet.prom").read_text()


def test_inline(example, project):
    out = script(example, "inline.py", project.namespace)

    assert out == f"orders-dc1-service.{project.namespace}.svc.cluster.local\n"
    assert len(project.objects()) == 4

"""What the plan says is what `up` then does, as seen on the API server."""

import json
import socket

import pytest

from ringwright import Refused, automation
from ringwright.automation.values import parse_path, value_at
from tests.automation.sandboxed import (  # noqa: F401
    kubeconfig_with,
    read_only_kubeconfig,
    ringwright,
    sandboxed,
    stack_of,
)
from tests.documents import datacenter, monitoring, ndb, num_tokens, presto
from tests.project import identity

EXTERNAL = "external-presto-svc-7c1e52aa"


def texts(plan):
    return [each.text for each in plan.consequences]


def by_name(plan):
    return {change.key.name: change for change in plan.changes}


def assert_came_true(plan, before, after):
    """Each planned action and value is borne out by the live objects, and no other object was written."""
    changes = by_name(plan)
    for name in before.keys() | after.keys():
        old, new, change = before.get(name), after.get(name), changes.get(name)
        if change is None:
            assert old == new, name
        elif change.action in ("create", "delete"):
            assert (old is None, new is None) == (change.action == "create", change.action == "delete"), name
        else:
            assert (identity(old)[:2] == identity(new)[:2]) == (change.action != "replace"), name
            for field in change.fields:
                path = parse_path(field.path)
                assert value_at(old, path) == field.old, (name, field)
                assert includes(value_at(new, path), field.new), (name, field)
    assert changes.keys() <= before.keys() | after.keys()


def includes(live, planned):
    """The API server adds defaults, such as a port's protocol."""
    if isinstance(planned, list):
        return len(live) == len(planned) and all(map(includes, live, planned))
    return planned.items() <= live.items() if isinstance(planned, dict) else live == planned


def test_every_kind_of_edit_in_one_run(project):
    ns, labels = project.namespace, {"additionalServiceConfig": {"dcService": {"additionalLabels": {"tier": "gold"}}}}
    automation.up(stack_of(project, datacenter(), presto(), ndb()))
    project.patch("service", "orders-dc1-all-pods-service", {"spec": {"publishNotReadyAddresses": False}})
    project.patch("service", "orders-dc1-service", {"metadata": {"labels": {"theirs": "yes"}}})
    project.kubectl("delete", "service", "orders-seed-service")
    project.kubectl("create", "service", "clusterip", "orders-dc2-service", "--clusterip=None")
    project.config["ringwright:adopt"] = True
    edited = datacenter(**labels), datacenter("dc2"), presto(type="ClusterIP", clusterIP="None")
    reader = stack_of(project, *edited, env={"KUBECONFIG": read_only_kubeconfig(project)})
    before, state = project.objects(), project.state()

    plan = automation.plan(reader)

    assert (project.objects(), project.state()) == (before, state)
    assert texts(plan) == [
        *(f"deletes `Service {ns}/shop-{role}`: its name stops resolving" for role in ("mgmd", "mysqld", "ndbmtd")),
        f"replaces `Service {ns}/{EXTERNAL}`: its address changes",
        f"changes which pods are behind `Service {ns}/orders-dc2-service`",
        f"changes the ports of `Service {ns}/orders-dc2-service`",
        f"adopts `Service {ns}/orders-dc2-service`",
        f"undoes an outside edit of `Service {ns}/orders-dc1-all-pods-service`",
        f"restores the missing `Service {ns}/orders-seed-service`",
        "updates 2 objects in place",
        "creates 2 objects",
        "restarts nothing",
    ]
    assert plan.hazards == {"delete", "replace"}
    assert plan.clusters[""].startswith("sandbox (127.")
    changes, field = by_name(plan), automation.FieldChange
    assert changes["orders-dc1-service"].fields == (field("metadata.labels.tier", None, "gold"),)
    assert changes["orders-dc1-all-pods-service"].fields == (field("spec.publishNotReadyAddresses", None, True, True),)
    assert changes[EXTERNAL].fields == (field("spec.clusterIP", before[EXTERNAL]["spec"]["clusterIP"], "None"),)

    events = []
    update = automation.up(stack_of(project), on_event=events.append)

    assert update.changes == plan.changes
    assert_came_true(plan, before, project.objects())
    assert sorted(map(str, events)) == sorted([*map(str, plan.changes), f"updated Service {ns}/orders-dc2-service"])
    assert texts(automation.plan(reader)) == ["changes nothing"]


def test_a_refusal_is_a_report_and_up_is_refused_alike(project, capsys):
    project.kubectl("create", "service", "clusterip", "orders-dc1-service", "--tcp=80")
    stack, before = stack_of(project, datacenter(), datacenter("dc2", sise=3)), project.objects()

    status, out, _ = ringwright(capsys, project, "plan", "--output", "json", "--fail-on", "delete")
    with pytest.raises(Refused) as refusal:
        automation.up(stack)

    said = [(each["rule"], each["file"], each["line"], each["message"]) for each in json.loads(out)["problems"]]
    assert status == 2
    assert said == [(each.rule, each.file, each.line, each.message) for each in refusal.value.problems]
    assert len(said) == 2 and "ownership" in {rule for rule, *_ in said}
    assert project.objects() == before


def test_lost_state_is_taken_back_and_an_emptied_stack_names_its_cluster(project, capsys):
    stack = stack_of(project, datacenter(config=num_tokens(4)))
    automation.up(stack)
    project.lose_state()
    stack, before = stack_of(project), project.objects()

    plan = automation.plan(stack)

    assert {(change.action, change.fields) for change in plan.changes} == {("take-back", ())}
    assert automation.up(stack).changes == plan.changes
    assert_came_true(plan, before, project.objects())

    project.config["ringwright:files"] = []
    project.write()
    status, out, err = ringwright(capsys, project, "plan", "--fail-on", "replace,delete")
    assert (status, err) == (3, "--fail-on: this plan would delete\n")
    assert "Kubernetes: sandbox (127." in out
    assert out.count("\n! deletes ") == len(before)


OWN_OBJECTS = """
    opts = pulumi.ResourceOptions(provider=rw.kubernetes_provider("own"))
    def named(name):
        return {"name": name, "namespace": NS, "annotations": {"pulumi.com/skipAwait": "true"}}
    password = "hunter-VERSION"
    k8s.core.v1.Secret("login", metadata=named("login"), string_data={"password": password}, opts=opts)
    data = {"url": pulumi.Output.secret(f"cql://{password}"), "note": "@octocat | <b>VERSION</b>"}
    k8s.core.v1.ConfigMap("settings", metadata=named("settings"), data=data, opts=opts)
    pods = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "app", "image": "app:VERSION"}]}}
    spec = {"selector": {"match_labels": {"a": "b"}}, "template": pods}
    k8s.apps.v1.Deployment("app", metadata=named("app"), spec=spec, opts=opts)
    rw.NdbServices("shop", {"dataNode": {"nodeCount": 2}, "namespace": NS}, opts)
"""


def test_a_users_own_workload_restarts_and_no_secret_shows(project, capsys):
    project.program(OWN_OBJECTS.replace("VERSION", "one"))
    automation.up(stack_of(project))
    project.program(OWN_OBJECTS.replace("VERSION", "two"))

    status, out, err = ringwright(capsys, project, "plan", "--output", "markdown", "--fail-on", "restart")
    update = automation.up(stack_of(project))

    assert status == 3
    assert f"- **restarts the pods of `Deployment {project.namespace}/app in provider:own`**" in out
    assert "restarts nothing" not in out
    assert '| `spec.template.spec.containers.app.image` | `"app:one"` | `"app:two"` |' in out
    assert "| `data.url` | `[secret]` | `[secret]` |" in out
    assert "| replace | `data.password` | `[secret]` | `[secret]` |" in out
    assert not any(secret in out + err + repr(update) for secret in ("hunter", "aHVudGVy"))
    assert project.objects("deployments,services")["app"]["metadata"]["generation"] == 2
    assert {name: change.action for name, change in by_name(update).items()} == {
        "login": "replace",
        "settings": "update",
        "app": "update",
    }


def test_without_a_cluster_only_an_offline_plan_passes(project, capsys, monkeypatch):
    project.write(datacenter())
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KUBECONFIG", kubeconfig_with(project, f"https://127.0.0.1:{unheard.getsockname()[1]}"))

        failed, report, complaint = ringwright(capsys, project, "plan")
        passed, offline, _ = ringwright(capsys, project, "plan", "--offline")

    assert (failed, passed) == (1, 0)
    assert "cannot be reached" in complaint
    for text in (report, offline):
        assert "The live checks did not run" in text and "creates 4 objects" in text
        assert "restarts nothing" not in text


def test_node_work_counts_when_no_object_changes_and_progress_reaches_the_callback(project, capsys):
    project.program("""
        from ringwright.model import report
        work = report.NodeWork("restart", ("p-1",), "restarts 1 pod")
        dc = report.DatacenterReport("orders", "dc1", "", NS, True, {}, {"r1": ("p-0", "p-1")}, {}, (work,))
        report.append(report.Verdict(datacenters=(dc,)))
        for state in () if pulumi.runtime.is_dry_run() else ("Updating", "Ready"):
            report.append(report.Progress(NS, "dc1", state))
    """)
    stack, events = stack_of(project), []

    status, out, _ = ringwright(capsys, project, "plan", "--fail-on", "restart")
    update = automation.up(stack, on_event=events.append)

    assert status == 3
    assert f"! restarts 1 pod, in datacenter `{project.namespace}/dc1`" in out
    assert "└── p-1  [restart]" in out
    assert update.changes == ()
    assert [(event.datacenter, event.state) for event in events] == [("dc1", "Updating"), ("dc1", "Ready")]


def test_a_datacenter_that_runs_its_nodes(project):
    def ring(reads, **spec):
        storage = {"cassandraDataVolumeClaimSpec": {"resources": {"requests": {"storage": "1Gi"}}}}
        config = num_tokens(4, concurrent_reads=reads)
        return datacenter(runNodes=True, storageConfig=storage, config=config, deletionProtection=False, **spec)

    # No pod runs in a sandbox, and a stopped datacenter waits for none.
    stack, events = stack_of(project, ring(32, stopped=True, waitSeconds=30)), []
    update = automation.up(stack, on_event=events.append)
    assert str(events[-1]) == f"datacenter {project.namespace}/dc1 is Stopped"
    assert update.outputs["datacenters"][f"{project.namespace}/dc1"]["superuser_password"] == "[secret]"
    project.patch("configmap", "orders-ring-record", {"data": {"written": "by a pod"}})
    assert automation.drift(stack).drifted == ()

    plan = automation.plan(stack_of(project, ring(64)))

    assert texts(plan)[0] == f"adds 3 nodes, in datacenter `{project.namespace}/dc1`"
    settings = {(field.old, field.new) for field in by_name(plan)["orders-dc1-plan"].fields if "reads" in field.path}
    assert settings == {(32, 64)}
    kept = {change.key.name for change in automation.destroy(stack).changes if change.action == "release"}
    assert kept == project.objects("configmaps,secrets,services,statefulsets").keys() != set()


def test_lifting_a_protection_is_said_first(project):
    def documents(protected):
        storage = {"cassandraDataVolumeClaimSpec": {"resources": {"requests": {"storage": "1Gi"}}}}
        ring = datacenter(runNodes=True, stopped=True, storageConfig=storage, deletionProtection=protected)
        return ring, monitoring(grafana={"enabled": True}, lock=protected)

    project.up(*documents(False))
    project.up(*documents(True))

    plan = automation.plan(stack_of(project, *documents(False)))

    assert texts(plan)[:2] == [
        f"lifts the deletion protection of `{kind} {project.namespace}/{name}`"
        for kind, name in (("Service", "vmi-system-grafana"), ("StatefulSet", "orders-dc1-default-sts"))
    ]
    assert not any(change.bookkeeping_only for change in plan.changes)

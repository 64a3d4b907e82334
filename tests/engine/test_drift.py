"""`drift` on a real API server, after real operations on the state."""

import json
import time

import pytest

from ringwright import Refused, automation
from tests.automation.sandboxed import kubeconfig_with, read_only_kubeconfig, ringwright, sandboxed, stack_of  # noqa: F401
from tests.documents import datacenter, num_tokens
from tests.project import kill

CQL, PODS, SEEDS = "orders-dc1-service", "orders-dc1-all-pods-service", "orders-seed-service"
CLUSTER = "cassandra.datastax.com/cluster"


def found(drift):
    return {
        each.key.name: "missing" if each.missing else {field.path: (field.wanted, field.live) for field in each.fields}
        for each in drift.drifted
    }


def test_fields_that_a_refresh_sees_and_those_that_it_misses(project, capsys):
    project.kubectl("create", "service", "clusterip", CQL, "--clusterip=None")
    project.kubectl("label", "service", CQL, "kept=before")
    project.config["ringwright:adopt"] = True
    automation.up(stack_of(project, datacenter(config=num_tokens(4))))
    # No program may run.
    project.program("raise SystemExit(1)")
    project.kubectl("label", "--overwrite", "service", CQL, "kept=after", "later=yes")
    project.kubectl("annotate", "service", PODS, "note=theirs")
    reader = stack_of(project, env={"KUBECONFIG": read_only_kubeconfig(project)})

    clean = automation.drift(reader)
    assert (clean.drifted, clean.checked, clean.compared_with) == ((), 5, "state")

    project.patch("service", CQL, {"spec": {"selector": {CLUSTER: "other", "extra": "1"}}})
    extra_port = {"op": "add", "path": "/spec/ports/-", "value": {"name": "jmx", "port": 7199}}
    project.patch("service", PODS, [extra_port], type="json")
    project.patch("service", PODS, {"spec": {"externalIPs": ["192.0.2.1"]}})
    project.patch("configmap", "orders-dc1-per-node-config", {"data": {"stray": "x"}})
    project.kubectl("delete", "service", SEEDS)
    before = project.versions(), project.cli("stack", "export")

    assert found(automation.drift(reader)) == {
        CQL: {f'spec.selector["{CLUSTER}"]': ("orders", "other"), "spec.selector.extra": (None, "1")},
        PODS: {
            "spec.ports.jmx": (None, {"name": "jmx", "port": 7199, "protocol": "TCP", "targetPort": 7199}),
            "spec.externalIPs": (None, ["192.0.2.1"]),
        },
        "orders-dc1-per-node-config": {"data.stray": (None, "x")},
        SEEDS: "missing",
    }
    metrics = project.folder / "drift.prom"
    status, out, _ = ringwright(capsys, project, "drift", "--metrics-file", str(metrics))
    assert status == 3
    assert f'spec.selector["{CLUSTER}"]: wanted "orders", found "other"' in out
    assert f'ringwright_drifted_objects{{project="ringwright",stack="{project.stack}"}} 4.0' in metrics.read_text()
    assert (project.versions(), project.cli("stack", "export")) == before

    with pytest.raises(automation.ClusterError, match="rejected our credentials"):
        automation.drift(stack_of(project, env={"KUBECONFIG": kubeconfig_with(project, token="expired")}))


def test_a_state_that_has_absorbed_the_drift_is_not_believed(project):
    stack = stack_of(project, datacenter())
    automation.up(stack)
    project.patch("service", CQL, {"spec": {"selector": {CLUSTER: "other", "extra": "1"}}})
    project.kubectl("delete", "service", SEEDS)
    expected = {
        CQL: {f'spec.selector["{CLUSTER}"]': ("orders", "other"), "spec.selector.extra": (None, "1")},
        SEEDS: "missing",
    }

    # This `up` refreshes, and is killed before it can repair anything or leave a trace in the history.
    source = (project.folder / "__main__.py").read_text()
    project.program("import time\nopen('running', 'w').close()\ntime.sleep(120)")
    process = project.start("up")
    while not (project.folder / "running").exists() and process.poll() is None:
        time.sleep(0.05)
    kill(process)
    project.cli("cancel", "--yes")
    (project.folder / "__main__.py").write_text(source)
    assert found(automation.drift(stack)) == expected

    with pytest.raises(Refused):
        automation.up(stack_of(project, datacenter(sise=3)))
    with pytest.raises(automation.DriftUnknown, match=r"(?s)the last `up` did not succeed.*sise"):
        automation.drift(stack)

    project.succeed("refresh", datacenter())
    state = project.cli("stack", "export")
    drift = automation.drift(stack)
    assert (found(drift), drift.compared_with) == (expected, "program")
    assert project.cli("stack", "export") == state


def test_a_users_own_objects_with_secrets_and_ignored_fields(project, capsys):
    project.program("""
        provider = rw.kubernetes_provider("own", pulumi.Output.secret(open("kubeconfig").read()))
        opts = lambda *ignored: pulumi.ResourceOptions(provider=provider, ignore_changes=list(ignored))
        named = lambda name: {"name": name, "namespace": NS, "annotations": {"pulumi.com/skipAwait": "true"}}
        k8s.core.v1.Secret("login", metadata={"namespace": NS}, string_data={"password": "hunter2"}, opts=opts())
        k8s.core.v1.ConfigMap("ring", metadata=named("ring"), data={"a": "1"}, opts=opts("data"))
        app = {"name": "app", "image": "app:1", "resources": {"limits": {"memory": "2048Mi", "cpu": "0.5"}}}
        pods = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [app]}}
        spec = {"replicas": 1, "selector": {"match_labels": {"a": "b"}}, "template": pods}
        k8s.apps.v1.Deployment("app", metadata=named("app"), spec=spec, opts=opts("spec.replicas"))
    """)
    kubeconfig_with(project)
    stack = stack_of(project, env={"KUBECONFIG": str(project.folder / "absent")})
    automation.up(stack)
    project.patch("configmap", "ring", {"data": {"a": "2", "b": "3"}})
    project.patch("deployment", "app", {"spec": {"replicas": 5}})
    assert automation.drift(stack).drifted == ()

    [login] = project.objects("secrets,services")
    project.patch("secret", login, {"stringData": {"password": "hunter3"}})
    project.kubectl("set", "image", "deployment/app", "app=app:2")
    expected = {
        "app": {"spec.template.spec.containers.app.image": ("app:1", "app:2")},
        login: {"data.password": ("[secret]", "[secret]")},
    }
    status, out, err = ringwright(capsys, project, "drift", "--output", "json")

    assert status == 3
    assert [each["name"] for each in json.loads(out)["drifted"]] == ["app", login]
    assert not any(secret in out + err for secret in ("hunter", "aHVudGVy", "token"))
    assert found(automation.drift(stack)) == expected
    project.succeed("refresh")
    assert found(automation.drift(stack)) == expected

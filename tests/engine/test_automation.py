"""Documents in memory, from their first `up` to `destroy`, and how runs fail."""

import json
import uuid
from dataclasses import replace

import pytest

from ringwright import automation
from tests.automation.sandboxed import ringwright, sandboxed, stack_of  # noqa: F401
from tests.documents import datacenter, ndb


def test_the_life_of_a_stack_of_documents(box, project, tmp_path):
    ns, metrics = project.namespace, tmp_path / "metrics.prom"
    name = f"m{uuid.uuid4().hex[:8]}"
    stack = automation.DocumentStack(name, [datacenter()], namespace=ns, kubeconfig=box.kubeconfig, context="sandbox")
    events = []

    def encryption():
        return json.loads(project.cli("stack", "export", "--stack", name))["deployment"]["secrets_providers"]

    first = automation.up(stack, on_event=events.append, metrics_file=metrics)

    assert f"created Service {ns}/orders-dc1-service in sandbox" in map(str, events)
    assert {event.change.key.name for event in events} == project.objects().keys()
    assert first.outputs["datacenters"][f"{ns}/dc1"]["cql_port"] == 9042

    # Another temporary folder, yet the same stack; and it refreshes. The callback's fault does not stop the update.
    project.kubectl("delete", "service", "orders-seed-service")
    before, key = project.identities(), encryption()
    assert [each.key.name for each in automation.drift(stack).drifted] == ["orders-seed-service"]
    with pytest.raises(ZeroDivisionError):
        automation.up(replace(stack, documents=[datacenter(), ndb()]), on_event=lambda _: 1 / 0, metrics_file=metrics)
    assert before.items() <= project.identities().items()
    assert len(project.objects()) == 7
    assert encryption() == key
    assert f'objects_created_total{{kind="Service",project="ringwright",stack="{name}"}} 8.0' in metrics.read_text()

    gone = automation.destroy(replace(stack, documents=()), remove=True, metrics_file=metrics)

    assert [change.action for change in gone.changes] == ["delete"] * 7
    assert project.objects() == {}
    assert name not in [each["name"] for each in json.loads(project.cli("stack", "ls", "--json"))]
    assert name not in metrics.read_text()


def test_a_failed_update_carries_its_errors_and_what_it_did(project):
    project.program("""
        opts = pulumi.ResourceOptions(provider=rw.kubernetes_provider("own"))
        good = k8s.core.v1.ConfigMap("good", metadata={"name": "good", "namespace": NS}, opts=opts)
        after = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(depends_on=[good]))
        k8s.core.v1.ConfigMap("bad", metadata={"name": "bad", "namespace": NS}, data={"a b": "c"}, opts=after)
    """)

    with pytest.raises(automation.PulumiFailed) as failure:
        automation.up(stack_of(project))

    assert [(change.action, change.key.name) for change in failure.value.changes] == [("create", "good")]
    assert failure.value.errors[0].startswith("bad: ") and '"a b"' in failure.value.errors[0]


def test_a_stack_that_is_unknown_or_empty_is_not_called_clean(project, capsys):
    for command in ("plan", "drift"):
        status, out, err = ringwright(capsys, project, command, "--stack", "nope")
        assert (status, out) == (1, "")
        assert "no stack named 'nope'" in err

    assert ringwright(capsys, project, "drift")[::2] == (
        1,
        f"Cannot check for drift: the stack {project.stack} has nothing deployed\n",
    )

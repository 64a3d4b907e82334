import pytest

from ringwright.automation.comparison import compare
from ringwright.automation.engine import Workspace
from ringwright.automation.state import StackObject, target_of, why_unreliable
from ringwright.automation.values import parse_path
from ringwright.cluster.kubeconfig import Target
from ringwright.model import marks
from ringwright.model.errors import RingwrightError
from ringwright.model.objects import Key
from tests.automation.builders import manifest, urn


def drifted(inputs, live, ignored=(), secrets=()):
    key = Key("", "db", inputs["kind"], "a")
    paths = tuple(map(parse_path, ignored)), tuple(map(parse_path, secrets))
    found = compare(StackObject(key, Target(), urn(key.kind), inputs, inputs, *paths), live)
    return {field.path: (field.wanted, field.live) for field in found.fields} if found else {}


def pods(**container):
    return manifest("StatefulSet", spec={"template": {"spec": {"containers": [{"name": "c", **container}]}}})


def service(**spec):
    return manifest(spec={"type": "ClusterIP", "sessionAffinity": "None", "clusterIP": "10.0.0.1", **spec})


def test_kept_keys_are_other_peoples_but_ours_are_compared():
    mark = {marks.FIELDS: marks.encode({"kept-labels": ["theirs"], "kept-finalizers": ["f"]})}
    wanted = manifest("Role", {"labels": {"ours": "1", "theirs": "1"}, "annotations": mark, "finalizers": ["f"]})
    live = manifest("Role", {"labels": {"ours": "2", "later": "1"}, "annotations": mark})
    assert drifted(wanted, live) == {"metadata.labels.ours": ("1", "2")}


def test_only_our_own_pod_annotations_are_compared():
    def rack(value):
        ours = {marks.FIELDS: marks.encode({}), marks.FACTS: marks.encode({"podAnnotations": ["ours"]})}
        template = {"metadata": {"annotations": {"ours": value, "kubectl.kubernetes.io/restartedAt": value}}}
        return manifest("StatefulSet", {"annotations": ours}, spec={"template": template})

    assert drifted(rack("1"), rack("2")) == {"spec.template.metadata.annotations.ours": ("1", "2")}


@pytest.mark.parametrize(
    "path", ["spec.template", "spec.template.spec.containers[0].image", "spec.*.spec.containers[*]"]
)
def test_ignored_paths(path):
    assert drifted(pods(image="a"), pods(image="b"))
    assert not drifted(pods(image="a"), pods(image="b"), ignored=[path])


def test_data_that_pods_write_is_no_drift():
    assert not drifted(manifest("ConfigMap", data={}), manifest("ConfigMap", data={"a": "1"}), ignored=["data"])


def test_quantities_are_compared_by_amount():
    def memory(amount):
        return pods(resources={"limits": {"memory": amount}})

    assert not drifted(memory("2048Mi"), memory("2Gi"))
    assert drifted(memory("2048Mi"), memory("2G"))


@pytest.mark.parametrize(
    ("wanted", "live", "path"),
    [
        ({}, {"publishNotReadyAddresses": True}, "spec.publishNotReadyAddresses"),
        ({}, {"type": "LoadBalancer"}, "spec.type"),
        ({}, {"clusterIP": "None"}, "spec.clusterIP"),
        ({"clusterIP": "None"}, {}, "spec.clusterIP"),
    ],
)
def test_a_services_behaviour_is_compared_where_it_was_left_unsaid_or_ignored(wanted, live, path):
    assert not drifted(manifest(spec={}), service(), ignored=["spec.clusterIP"])
    assert list(drifted(manifest(spec=wanted), service(**live), ignored=["spec.clusterIP"])) == [path]


def test_an_object_that_is_being_deleted_has_drifted():
    assert list(drifted(manifest("Role"), manifest("Role", {"deletionTimestamp": "now"}))) == [
        "metadata.deletionTimestamp"
    ]


def test_a_secret_in_a_list_stays_hidden_when_the_list_is_reordered():
    wanted = pods(env=[{"name": "P", "value": "hunter2"}])
    live = pods(env=[{"name": "Q", "value": "hunter2"}, {"name": "P", "value": "hunter3"}])
    found = drifted(wanted, live, secrets=["spec.template.spec.containers[0].env[0].value"])
    assert list(found.values()) == [("[secret]", "[secret]"), (None, "[secret]")]


@pytest.mark.parametrize(
    ("last", "deployment", "reason"),
    [
        ({}, {}, None),
        ({"kind": "refresh"}, {}, "the last operation was `refresh`"),
        ({"result": "in-progress", "endTime": None}, {}, "the last `up` did not succeed"),
        ({"environment": {"pulumi.flag.target": "set"}}, {}, "the last `up` left some resources out"),
        ({}, {"manifest": {"time": "2026-01-01T11:00:01.1+01:00"}}, "the state was written after the last `up` ended"),
        ({}, {"pending_operations": [{}]}, "the state was written after the last `up` ended"),
    ],
)
def test_when_the_state_is_believed(last, deployment, reason):
    last = {"kind": "update", "result": "succeeded", "endTime": "2026-01-01T10:00:00.000Z"} | last
    assert why_unreliable({"manifest": {"time": "2026-01-01T10:00:00.912247152Z"}} | deployment, last) == reason


def test_the_cluster_is_the_one_that_the_provider_would_find(tmp_path, monkeypatch):
    def source(settings, **env):
        return target_of(settings, Workspace(tmp_path, "shop", "dev", env)).kubeconfig

    monkeypatch.setenv("KUBECONFIG", "/etc/one:/etc/two")
    (tmp_path / "near").touch()
    text = "apiVersion: v1\n" * 1000
    assert source({}) == ""
    assert source({"kubeconfig": text}, KUBECONFIG="near") == text
    assert source({"kubeconfig": "near"}) == source({}, KUBECONFIG="near") == str(tmp_path / "near")
    with pytest.raises(RingwrightError, match="must name one file"):
        source({}, KUBECONFIG="/etc/two:/etc/one")

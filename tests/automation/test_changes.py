import pytest

from ringwright.automation.changes import Changes
from ringwright.automation.values import parse_path
from tests.automation.builders import SECRET, UNKNOWN, manifest, step

A = manifest(spec={"selector": {"a": "1"}})
B = manifest(spec={"selector": {"a": "2"}})


def changes(*steps):
    return Changes("shop/dev", steps).all()


def fields(*steps):
    [change] = changes(*steps)
    return [(field.path, field.old, field.new) for field in change.fields]


def marked(**marks):
    return manifest(metadata={"annotations": {f"ringwright/{key}": value for key, value in marks.items()}})


@pytest.mark.parametrize(
    ("steps", "actions"),
    [
        ([step("same", A, A), step("refresh", A, B), step("read", A, A)], []),
        ([step("delete-replaced", A), step("replace", A, B), step("create-replacement", A, B)], ["replace"]),
        ([step("create-replacement", A, B), step("replace", A, B), step("delete-replaced", A)], ["replace"]),
        ([step("delete-replaced", A), step("replace", A, B)], ["delete"]),
        ([step("import", A, marked(owner="shop/dev"))], ["take-back"]),
        ([step("import", A, marked(owner="shop/prod")), step("update", A, B)], ["adopt"]),
        ([step("an-operation-of-the-future", A, B)], ["update"]),
        ([step("create", new={"context": "east"}, type="pulumi:providers:kubernetes")], []),
        ([step("delete", {"bucket": "backups"}, type="aws:s3/bucket:Bucket")], ["delete"]),
    ],
)
def test_steps_become_one_action(steps, actions):
    assert [change.action for change in changes(*steps)] == actions


def test_a_retained_object_is_not_said_to_be_deleted():
    deletion = step("delete", A)
    deletion["old"]["retainOnDelete"] = True
    assert changes(deletion)[0].action == "release"


def test_bookkeeping_is_left_out_and_named_when_it_is_all():
    [alone] = changes(step("update", marked(fields="1", urn="x"), marked(fields="2")))
    [along] = changes(step("update", marked(fields="1"), marked(fields="2") | {"spec": {"type": "NodePort"}}))
    assert (alone.bookkeeping_only, alone.fields) == (True, ())
    assert (along.bookkeeping_only, [field.path for field in along.fields]) == (False, ["spec.type"])


def test_named_items_are_matched_by_name_and_a_new_order_shows():
    def ports(*pairs):
        return manifest(spec={"ports": [{"name": name, "port": port} for name, port in pairs]})

    assert fields(step("update", ports(("a", 1), ("b", 2)), ports(("b", 3)))) == [
        ("spec.ports.a", {"name": "a", "port": 1}, None),
        ("spec.ports.b.port", 2, 3),
    ]
    assert fields(step("update", ports(("a", 1), ("b", 2)), ports(("b", 2), ("a", 1)))) == [
        ("spec.ports", ["a", "b"], ["b", "a"])
    ]


def test_json_in_a_config_map_is_compared_setting_by_setting():
    old = {"a.json": '{"size": 3, "name": "x"}', "respaced": '{"a": 1}', "text": "{"}
    new = {"a.json": '{"size": 4, "name": "x"}', "respaced": '{"a":1}', "text": "}"}
    assert fields(step("update", manifest("ConfigMap", data=old), manifest("ConfigMap", data=new))) == [
        ('data["a.json"].size', 3, 4),
        ("data.respaced", '{"a": 1}', '{"a":1}'),
        ("data.text", "{", "}"),
    ]


def test_only_the_field_that_the_refresh_changed_is_a_repair():
    declared = manifest(spec={"selector": {"a": "1", "b": "1"}})
    live = manifest(spec={"selector": {"a": "edited", "b": "1"}})
    [change] = changes(
        step("refresh", declared, live), step("update", live, manifest(spec={"selector": {"a": "1", "b": "2"}}))
    )
    assert change.repairs
    assert [(field.old, field.new, field.drifted) for field in change.fields] == [
        ("edited", "1", True),
        ("1", "2", False),
    ]


def test_a_dropped_default_is_no_change_unless_it_is_a_selector():
    old = manifest(spec={"type": "ClusterIP", "selector": {"type": "ClusterIP", "a": "1"}})
    assert fields(step("update", old, A)) == [("spec.selector.type", "ClusterIP", None)]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("Secret", {"a": "hunter1"}, {"a": "hunter2"}),
        ("ConfigMap", {"a": "hunter1"}, {"a": SECRET}),
        ("ConfigMap", {"a": SECRET}, {"a": "hunter2"}),
        ("ConfigMap", {"a": SECRET, "unchanged": SECRET}, {"a": SECRET, "unchanged": SECRET}),
        ("ConfigMap", {"a": ["hunter1"]}, {"a": [SECRET, "b"]}),
        ("Secret", SECRET, SECRET),
    ],
)
def test_a_secret_is_named_but_never_shown(kind, old, new):
    update = step("update", manifest(kind, data=old), manifest(kind, data=new), changed=["data.a"])
    assert fields(update) == [("data.a", "[secret]", "[secret]")]


def test_a_providers_credentials_are_hidden_even_when_unmarked():
    old, new = {"kubeconfig": "token: 1", "context": "east"}, {"kubeconfig": "token: 2", "context": "west"}
    assert fields(step("update", old, new, type="pulumi:providers:kubernetes")) == [
        ("context", "east", "west"),
        ("kubeconfig", "[secret]", "[secret]"),
    ]


def test_an_unknown_value_says_so():
    assert fields(step("update", A, manifest(spec={"selector": {"a": UNKNOWN}}))) == [
        ("spec.selector.a", "1", "[unknown]")
    ]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("spec.ports[0].port", ("spec", "ports", 0, "port")),
        ('metadata.labels["a.b/c"]', ("metadata", "labels", "a.b/c")),
        ('data["say \\"hi\\""]', ("data", 'say "hi"')),
        ("spec.containers[*].image", ("spec", "containers", "*", "image")),
    ],
)
def test_property_paths(text, path):
    assert parse_path(text) == path

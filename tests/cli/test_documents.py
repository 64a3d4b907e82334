"""`ringwright render`, `ringwright schema`, and the YAML that they write."""

import copy
import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ringwright.cli import main
from ringwright.cli.documents import render
from ringwright.cli.yaml_writer import yaml_stream
from ringwright.model.errors import Refused
from ringwright.specs.schema import document_schema
from ringwright.specs.yaml_reader import read_yaml
from tests.documents import cluster, datacenter, monitoring, ndb, num_tokens, presto, racks
from tests.manifests.rendering import as_yaml, config_map, with_ports


def run(*arguments, stdin=b"", command=main):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="ascii"), io.StringIO()
    source = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    with mock.patch.object(sys, "stdin", source), redirect_stdout(out), redirect_stderr(err):
        status = command(list(arguments))
    return status, out.buffer.getvalue().decode(), err.getvalue()


def test_objects_go_to_standard_output_and_notices_to_standard_error(tmp_path):
    (tmp_path / "a.yaml").write_text(as_yaml(ndb(image="a")))
    status, out, err = run("render", str(tmp_path), "-", "-n", "db", stdin=as_yaml(presto()))
    assert status == 0
    assert [each["metadata"]["namespace"] for each in yaml.safe_load_all(out)] == ["db"] * 5
    assert err == f"notice: {tmp_path}/a.yaml:1: no effect on NdbCluster shop: spec.image\n"


def test_json_is_one_list_of_the_same_objects_whatever_the_locale():
    text = as_yaml(datacenter(additionalAnnotations={"a": "né"}))
    items = list(yaml.safe_load_all(run("render", "-", stdin=text)[1]))
    assert items[0]["metadata"]["annotations"] == {"a": "né"}
    listed = json.loads(run("render", "--output", "json", "-", stdin=text)[1])
    assert listed == {"apiVersion": "v1", "kind": "List", "items": items}


def test_objects_for_another_context_say_so():
    _, out, _ = run("render", "-", stdin=as_yaml(datacenter(k8sContext="west")))
    assert {each["metadata"]["annotations"]["ringwright/context"] for each in yaml.safe_load_all(out)} == {"west"}


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ([], "", "no file was given"),
        (["--nonsense", "-"], "", "--nonsense is not an option"),
        (["/no/such/*.yaml"], "", "matches no file"),
        (["-"], "", "standard input: holds no document that Ringwright acts on"),
        (["-"], "kind: Secret", "holds no document that Ringwright acts on"),
        (["-", "-n", "Prod"], as_yaml(ndb()), "is not a namespace name"),
        (["-", "--run-nodes"], as_yaml(datacenter(configSecret="a")), "is not supported with runNodes"),
        (["-"], as_yaml(ndb(), datacenter(size=0), presto(port=0)), "found 2 problems"),
    ],
    ids=range(8),
)
def test_bad_input_exits_2_and_prints_no_object(arguments, stdin, message):
    status, out, err = run("render", *arguments, stdin=stdin)
    assert (status, out) == (2, "")
    assert message in err


def test_closed_or_unreadable_standard_input_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", None)
    assert main(["render", "-"]) == 2
    with (tmp_path / "write-only").open("w") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert main(["render", "-"]) == 2
    assert "standard input: cannot be read" in capsys.readouterr().err


def test_schema_prints_the_schema():
    status, out, _ = run("schema")
    assert (status, json.loads(out)) == (0, document_schema())


def test_render_imports_neither_pulumi_nor_the_kubernetes_client():
    script = "import sys; from ringwright.cli import main; main(['render', '-']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], input=as_yaml(ndb()), capture_output=True, text=True)
    assert "name: shop-mgmd" in done.stdout
    assert [name for name in done.stderr.split() if name.startswith(("pulumi", "kubernetes", "grpc"))] == []


TRICKY = [
    "y",
    "No",
    "~",
    "null",
    "",
    "1e3",
    "0o17",
    "0x_1",
    "1_0",
    "12:30",
    "2024-01-01",
    "<<",
    "=",
    ".inf",
    "- a",
    "#",
]
TEXTS = st.text() | st.text(" \t\n\r\x85\u2028\ufeff:#-'\"a0.", max_size=8) | st.sampled_from(TRICKY)


@settings(max_examples=200, deadline=None)
@given(TEXTS)
@example("\ninitial_token: 1,2")
@example("\ta\nb")
@example("a\u2028b\nc")
def test_text_survives_a_round_trip(text):
    objects = [{"data": {text: text, "list": [text]}}]
    written = yaml_stream(objects)
    assert read_yaml(written, "f") == objects
    assert list(yaml.safe_load_all(written)) == objects
    # YAML 1.2 does not break lines at these, so they mean the same everywhere only when escaped.
    assert not set(written) & set("\x85\u2028\u2029")


RICH = [
    datacenter(
        racks=racks("r1"),
        config=num_tokens(2, partitioner="RandomPartitioner", native_transport_port=9043),
        networking={"nodePort": {"native": 30001, "internode": 30002}},
        additionalSeeds=["orders-seed-service.db.svc"],
        podTemplateSpec={"spec": {"containers": with_ports(metrics=9001)}},
        resources={"requests": {"cpu": 1}},
        storageConfig={"cassandraDataVolumeClaimSpec": {"resources": {"requests": {"storage": "1Gi"}}}},
        maxUnavailable=1,
    )
    | {"status": {"datacenterName": "old"}},
    cluster(
        ("east", {"racks": racks("r2"), "perNodeConfigMapRef": {"name": "mine"}}),
        name="other",
        racks=racks("r1"),
        config={"cassandraYaml": {"num_tokens": 4}, "jvmOptions": {"heapSize": "1G"}},
        metadata={"commonLabels": {"a": "b"}, "services": {"seedService": {"labels": {"c": "d"}}}},
        extraVolumes={"pvcs": [{"name": "a", "mountPath": "/a", "pvcSpec": {}}]},
    )
    | {"status": {"datacenters": {"east": {"cassandra": {"datacenterName": "old"}}}}},
    config_map(data={"other-old-r1-sts-0_cassandra.yaml": "initial_token: 1"}, labels={"a": "b"}),
    ndb(),
    monitoring(opensearch={"enabled": True, "nodes": [{"replicas": 1, "roles": ["master"]}]}),
    presto(type="LoadBalancer", clusterIP="10.0.0.9", externalIPs=["192.0.2.1"], loadBalancerSourceRanges=["::/0"]),
]
WRONG = [None, True, -1, 10**30, 1.5, float("nan"), "", "\u0663 é\n", [], [None], [{"name": 1}], {}, {"a": {"b": []}}]


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(inner, (*path, step))


def is_rendered(content):
    """Anything but objects or a refusal escapes as an exception."""

    def command(_):
        try:
            render("-")
        except Refused as refusal:
            return str(refusal)
        return None

    refusal, out, _ = run(stdin=content, command=command)
    assert not (refusal and out)
    return not refusal


def test_the_documents_that_the_fuzzing_starts_from_are_sound():
    assert is_rendered(as_yaml(*RICH))


@settings(max_examples=250, deadline=None)
@given(st.sampled_from(list(places(RICH))[1:]), st.sampled_from(WRONG))
@example((1, "status", "datacenters", "east", "cassandra", "datacenterName"), -1)
def test_a_wrong_value_anywhere_causes_no_traceback(path, value):
    documents = holder = copy.deepcopy(RICH)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    is_rendered(as_yaml(*(documents[1:3] if path[0] in (1, 2) else [documents[path[0]]])))


@settings(max_examples=150, deadline=None)
@given(
    st.integers(0, 700), st.integers(0, 30), st.binary(max_size=4) | st.text("\n\t -:[]{}&*!|>'\"%?<#,").map(str.encode)
)
def test_damaged_text_causes_no_traceback(start, length, patch):
    content = as_yaml(RICH[0]).encode()
    is_rendered(content[:start] + patch + content[start + length :])


@pytest.mark.parametrize("page", ["documents", "fields", "operators"])
def test_the_example_that_opens_a_page_runs(page):
    text = (Path(__file__).resolve().parents[2] / "docs" / f"{page}.md").read_text()
    arguments, stdin = re.search(r"```sh\nringwright (.*) <<'EOF'\n((?s:.*?))EOF\n", text).groups()
    status, out, err = run(*arguments.split(), stdin=stdin)
    assert (status, err) == (0, "")
    assert "kind: Service" in out

"""Input as people have it gives the objects of the clean file, or is refused with its cause."""

import codecs
import json
import time

import pytest
import yaml

from ringwright.model.errors import Refused
from ringwright.specs.yaml_reader import read_yaml
from tests.documents import datacenter, document, ndb
from tests.manifests.rendering import render, render_text

CLEAN = """\
kind: CassandraDatacenter
metadata:
  name: dc1
spec:
  clusterName: orders
  serverVersion: 5.0.9
  size: 3
  additionalAnnotations:
    note: "né 🎉"
"""
DATA = yaml.safe_load(CLEAN)
FROM_KUBECTL = {
    "apiVersion": "cassandra.datastax.com/v1beta1",
    **DATA,
    "metadata": {
        "name": "dc1",
        "namespace": "default",
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(DATA)},
        "creationTimestamp": "2024-01-01T00:00:00Z",
        "finalizers": ["finalizer.cassandra.datastax.com"],
        "generation": 4,
        "managedFields": [{"manager": "kubectl", "fieldsV1": {"f:spec": {".": {}}}}],
        "resourceVersion": "71",
        "uid": "0b6f6c1e-2f0e-4c55-8d1b-1a2b3c4d5e6f",
    },
    "spec": DATA["spec"] | {"podTemplateSpec": {"metadata": {"creationTimestamp": None}}, "resources": {}},
    "status": {"datacenterName": "", "conditions": [{"type": "Ready", "status": "True"}], "lastRollingRestart": None},
}
AS_LIST = {"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}, "items": [FROM_KUBECTL]}
SECRET = {"kind": "Secret", "metadata": {"name": "a"}}

FORMS = {
    "kubectl yaml": yaml.safe_dump(FROM_KUBECTL),
    "kubectl yaml list": yaml.safe_dump(AS_LIST),
    "kubectl json list": json.dumps(AS_LIST, indent=4),
    "compact json": json.dumps(DATA, separators=(",", ":"), ensure_ascii=False),
    "json with tabs": json.dumps(DATA, indent="\t"),
    "json array": json.dumps([DATA]),
    "json objects from jq": f"{json.dumps(SECRET, indent=2)}\n{json.dumps(DATA)}\n",
    "helm": f"---\n# Source: a.yaml\n---\n# Source: b.yaml\n{CLEAN}...\n---\n",
    "beside other kinds": f"{yaml.safe_dump(SECRET)}---\n{CLEAN}---\nkind: List\nitems: []\n",
    "merge key": CLEAN.replace("  size: 3\n", "").replace("spec:\n", "spec:\n  <<: [{size: 3}, {size: 0}]\n"),
    "overridden merge key": CLEAN.replace("spec:\n", "spec:\n  <<: {size: 0}\n"),
    "alias": CLEAN.replace("name: dc1", "name: &n dc1") + "  datacenterName: *n\n",
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "joined files with boms": f"\ufeffkind: Secret\n\ufeff---\n{CLEAN}",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "quoted number": CLEAN.replace("size: 3", 'size: "3"'),
    "whole float": CLEAN.replace("size: 3", "size: 3.0"),
    "null blocks": CLEAN + "  racks:\n  networking: null\n  config: ~\n  additionalLabels:\nstatus:\n",
    "empty namespace": CLEAN.replace("name: dc1", 'name: dc1\n  namespace: ""'),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_objects_of_the_clean_file(form):
    expected = render_text(CLEAN).objects
    assert expected["orders-dc1-service"]["metadata"]["annotations"] == {"note": "né 🎉"}
    assert render_text(FORMS[form]).objects == expected


@pytest.mark.parametrize(
    "spelling", ["1.10", "0755", "1e3", "0x1F", "1_000", "true", "No", "y", "2024-01-01", "9" * 40]
)
def test_an_unquoted_label_keeps_its_spelling(spelling):
    objects = render_text(f"{CLEAN}  additionalLabels:\n    {spelling}: {spelling}\n").objects
    assert objects["orders-dc1-service"]["metadata"]["labels"][spelling] == spelling


def test_json_text_is_not_folded_at_characters_that_yaml_takes_for_line_breaks():
    data = {"text": "a\x85b \u2028 c\x7f \\ud83c"}
    assert read_yaml(json.dumps(data, ensure_ascii=False), "f") == [data]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CLEAN + "  size: 4\n", 10, "the key 'size' is also on line 7"),
        (CLEAN + "  <<: {size: 4}\n", 10, "`<<` sets 'size' again"),
        (CLEAN + "  <<: 4\n", 10, "merges something that is not a mapping"),
        ('{"kind": "a",\n"kind": "b"}', 2, "is also on line 1"),
        (CLEAN.replace("5.0.9", "5.0"), 6, "is 5.0, which is not a full version"),
        (CLEAN.replace("  size", "\tsize"), 7, "is indented with a tab"),
        (CLEAN.replace("size: 3", "size: 010"), 7, "reads as the octal number 8"),
        (CLEAN.replace("size: 3", "size: 2.5"), 7, "is not a whole number"),
        (CLEAN.replace("size: 3", "size: yes"), 7, "is not a whole number"),
        (CLEAN.replace("size: 3", "size: {{ .Values.size }}"), 7, "helm template"),
        (CLEAN.replace("size: 3", "size: *three"), 7, "names no finished anchor"),
        (CLEAN.replace("size: 3", "size: &a [*a]"), 7, "names no finished anchor"),
        (CLEAN.replace("size: 3", "size: !Ref size"), 7, "the tag !Ref is not supported"),
        (CLEAN.replace("size: 3", "size:\xa03"), 7, "no-break space"),
        (CLEAN.replace("size: 3", "size: \x003"), 7, "control character"),
        (CLEAN.replace("  size", "<<<<<<< HEAD\n  size"), 7, "merge conflict"),
        (f"```yaml\n{CLEAN}```\n", 1, "Markdown fence"),
        (CLEAN.replace("🎉", "").encode("latin-1"), 9, "is not valid UTF-8"),
        (CLEAN + "  networking: {hostNetwork:true}\n", 10, "put a space after the colon"),
        (CLEAN + "  netwroking:\n", 10, "did you mean networking?"),
        (CLEAN + "  config: {cassandra-yaml: {a: 1.0e+30}}\n", 10, "cannot be kept exactly"),
        (CLEAN + "apiVersion: v1\n", 10, "use cassandra.datastax.com/v1beta1"),
        (CLEAN.replace("Datacenter", "DataCenter"), 1, "did you mean CassandraDatacenter?"),
        ("kind: \uff30\uff52\uff45\uff53\uff54\uff4f\n", 1, "is not a known kind"),
        ("kind: 3\n", 1, "is 3, which is not a kind"),
        ("metadata: {}\n", 1, "kind is missing"),
        ("kind: List\nitems:\n  kind: Presto\n", 2, "items is missing or is not a list"),
        ("kind: List\nitem: []\n", 1, "items is missing or is not a list"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_is_ambiguous_is_refused_with_its_cause(text, line, cause):
    problem = render_text(text).problem
    assert (problem.file, problem.line) == ("in.yaml", line)
    assert cause in str(problem)


@pytest.mark.parametrize(("kind", "api"), [("InnoDBCluster", "mysql.oracle.com/v2"), ("TidbCluster", "pingcap.com/v1")])
def test_another_operators_kind_is_skipped_however_close_its_name(kind, api):
    rendering = render(document(kind, "other", {}, apiVersion=api), ndb())
    assert len(rendering.objects) == 3
    assert f"skipped {kind} other" in rendering.findings.notices[0]


def test_a_password_is_not_echoed():
    problem = render(document("Presto", "lake", {"coordinator": {"httpsKeyPairPassword": ["hunter2"]}})).problem
    assert str(problem).startswith("in.yaml:6: spec.coordinator.httpsKeyPairPassword is not text")


def test_a_file_may_have_20_megabytes():
    padded = CLEAN.encode().ljust(20_000_000, b"#")
    assert render_text(padded).faults == []
    assert "is larger than 20 MB" in str(render_text(padded + b"#").problem)


def test_nesting_may_be_100_deep_also_through_aliases():
    def nested(depth, inside=""):
        return "[" * depth + inside + "]" * depth

    assert read_yaml(nested(100), "f")
    assert read_yaml(f"[&a {nested(50)}, {nested(49, '*a')}]", "f")
    for text in (nested(101), nested(100_000), f"[&a {nested(50)}, {nested(50, '*a')}]"):
        with pytest.raises(Refused, match="nested more than 100 deep"):
            read_yaml(text, "f")


def test_aliases_may_expand_to_a_million_nodes():
    thousand = f"a: &a [{'x,' * 999}]\n"
    assert read_yaml(f"{thousand}b: [{'*a,' * 1000}]", "f")
    laughs = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    long_text = f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]"
    for text in (f"{thousand}b: [{'*a,' * 1001}]", laughs, long_text):
        with pytest.raises(Refused, match="aliases expand to over 1,000,000 nodes"):
            read_yaml(text, "f")


def test_a_datacenter_may_have_10000_nodes():
    assert render(datacenter(size=10_000)).faults == []
    assert "over the limit of 10,000 nodes" in str(render(datacenter(size=10_001)).problem)


def test_a_flood_of_errors_is_cut_short():
    started = time.process_time()
    problems = render_text(CLEAN + "".join(f"  field{n}: 1\n" for n in range(10_000))).findings.problems
    assert (len(problems), problems[-1].message) == (101, "has 9,900 more problems")
    assert time.process_time() - started < 5

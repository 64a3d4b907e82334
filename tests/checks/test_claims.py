import json

import pytest

from ringwright.checks.claims import claim, immutable_change
from ringwright.checks.differences import Difference, differences
from ringwright.checks.ownership import holder
from ringwright.checks.verdict import examine
from ringwright.model import marks
from ringwright.model.findings import Findings
from ringwright.model.origin import Origin
from ringwright.model.survey import Survey
from ringwright.specs.documents import Defaults, parse_documents
from tests.documents import datacenter, monitoring, ndb, num_tokens
from tests.manifests.rendering import OWNER, Cluster, render

STATE = "provider-id"


def wanted(**spec):
    return render(datacenter(**spec)).blueprint.wanted[0]


def applied(wanted, **metadata):
    """The live object after a first `up`, and whatever others then did to its metadata."""
    content = claim(wanted, None, OWNER, STATE).manifest
    merged = {block: content["metadata"][block] | metadata.pop(block, {}) for block in ("labels", "annotations")}
    return content | {"metadata": content["metadata"] | {"uid": wanted.key.name} | merged | metadata}


def verdict(survey, *documents):
    return examine(parse_documents([(each, Origin("in")) for each in documents], Defaults(), Findings()), survey)


def test_a_key_that_something_else_manages_is_set_once_and_never_removed():
    managed = wanted(additionalLabels={"tier": "first"}, ignoreLabels=["tier"], ignoreAnnotations=["a.b/c"])
    first = claim(managed, None, OWNER, STATE)

    assert first.manifest["metadata"]["labels"]["tier"] == "first"
    assert first.ignore == ["spec.clusterIP", 'metadata.labels["tier"]', 'metadata.annotations["a.b/c"]']

    handed_over = applied(wanted(additionalLabels={"tier": "first"}), labels={"tier": "theirs"})
    taken_back = claim(managed, handed_over, OWNER, "another state")
    assert taken_back.manifest["metadata"]["labels"]["tier"] == "theirs"


def test_a_finalizer_that_arrives_later_is_neither_declared_nor_ignored():
    later = claim(wanted(), applied(wanted(), finalizers=["example.com/lb"]), OWNER, STATE)

    assert later.manifest == claim(wanted(), None, OWNER, STATE).manifest
    assert later.ignore == ["spec.clusterIP"]


def test_another_stacks_urn_is_never_an_alias():
    live = applied(wanted(), annotations={marks.URN: "urn:theirs"})

    assert claim(wanted(), live, OWNER, STATE).former_urn == "urn:theirs"
    assert claim(wanted(), live, "other/stack", STATE).former_urn is None


@pytest.mark.parametrize(
    ("new", "old", "field"),
    [
        ({}, {"clusterIP": "10.0.0.1"}, None),
        ({"clusterIP": "10.0.0.1"}, {"clusterIP": "10.0.0.1"}, None),
        ({"clusterIP": "10.0.0.2"}, {"clusterIP": "10.0.0.1"}, "clusterIP"),
        ({"ipFamilies": ["IPv4", "IPv6"]}, {"clusterIP": "10.0.0.1", "ipFamilies": ["IPv4"]}, None),
        ({"clusterIP": "None", "ipFamilies": ["IPv6"]}, {"clusterIP": "None", "ipFamilies": ["IPv4"]}, None),
        ({}, {"clusterIP": "10.0.0.1", "healthCheckNodePort": 30001}, None),
    ],
)
def test_only_what_kubernetes_refuses_in_place_replaces(new, old, field):
    assert immutable_change({"kind": "Service", "spec": new}, {"spec": old}) == field


def test_differences_pass_over_defaults_and_find_additions():
    ours = {"kind": "Service", "spec": {"selector": {"a": "1"}, "ports": [{"name": "x", "port": 1}]}}
    ports = [{"name": "y", "port": 2}, {"name": "x", "port": 3, "protocol": "TCP"}]

    assert differences(ours, {"spec": {"selector": {"a": "1", "b": "2"}, "ports": ports, "type": "ClusterIP"}}) == [
        Difference(("spec", "selector", "b"), None, "2"),
        Difference(("spec", "ports", "x", "port"), 1, 3),
        Difference(("spec", "ports", "y"), None, ports[0]),
    ]


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"annotations": {marks.FIELDS: json.dumps({"format": 2})}}, "has format 2, from a newer Ringwright"),
        ({"annotations": {marks.FACTS: "{"}}, "ringwright/facts of Service default/orders-dc1-service is damaged"),
        ({"deletionTimestamp": "now", "finalizers": ["a/b"]}, "is being deleted (finalizers: a/b)"),
    ],
)
def test_an_object_that_cannot_be_understood_is_refused(metadata, words):
    (problem,) = verdict(Cluster(applied(wanted(), **metadata)), datacenter()).findings.problems

    assert words in problem.message


def test_two_contexts_that_reach_one_object_are_refused():
    survey = Cluster(applied(render(datacenter()).blueprint.wanted[-1]))

    problems = verdict(survey, datacenter(k8sContext="a"), datacenter("dc2", k8sContext="b")).findings.problems

    assert [problem.rule for problem in problems] == ["duplicate-object"]


def test_a_namespace_that_does_not_exist_draws_a_warning():
    root_certificate = {"kind": "ConfigMap", "metadata": {"name": "kube-root-ca.crt", "namespace": "default"}}

    (warning,) = verdict(Cluster(), ndb()).findings.warnings

    assert "namespace default does not seem to exist" in warning
    assert verdict(Cluster(root_certificate), ndb()).findings.warnings == []


def test_a_switch_that_was_off_and_has_been_removed_is_a_difference():
    wanted = {"kind": "StatefulSet", "spec": {"allowPrivilegeEscalation": False}}

    assert differences(wanted, {"spec": {}}) == [Difference(("spec", "allowPrivilegeEscalation"), False, None)]


def test_a_holder_is_named_by_the_best_clue():
    assert holder({"metadata": {"labels": {"app.kubernetes.io/managed-by": "cass-operator"}}}) == "cass-operator"
    assert holder({"metadata": {}}) == "someone else"


def test_the_survey_asks_once_for_each_kind_and_namespace():
    survey = Survey(OWNER)
    many = [datacenter(f"dc{n}", config=num_tokens(1)) for n in range(20)]

    verdict(survey, *many, *(ndb(f"n{n}") for n in range(5)), monitoring(opensearch={"enabled": True}))

    assert sorted(read.kind for read in survey.unanswered) == ["ConfigMap", "Pod", "Service"]

import pytest
import yaml
from jsonschema import Draft202012Validator

from ringwright.specs.schema import document_schema
from tests.documents import cluster, datacenter, monitoring, ndb, presto, shared
from tests.manifests.rendering import render


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(document_schema())


def test_it_is_a_valid_schema(validator):
    assert list(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(validator.schema)) == []


def test_it_accepts_the_public_samples(validator):
    paths = sorted(shared("samples").glob("*/*.yaml"))
    documents = [(path.name, each) for path in paths for each in yaml.load_all(path.read_text(), yaml.CSafeLoader)]
    assert documents
    assert [(name, error.message) for name, each in documents if each for error in validator.iter_errors(each)] == []


@pytest.mark.parametrize(
    "document",
    [
        datacenter(size="3", additionalLabels={"a": 1.5, "b": True}, racks=None, networking=None, serverType=None),
        cluster(config={"jvmOptions": None}),
        cluster(("dc1", {"perNodeConfigMapRef": {}}), superuserSecretRef={"name": ""}),
        ndb(),
        monitoring(serviceType=None, grafana={"enabled": "true"}),
        presto(type=None),
    ],
)
def test_it_accepts_what_the_reader_accepts(validator, document):
    assert render(document).faults == []
    assert [error.message for error in validator.iter_errors(document)] == []


@pytest.mark.parametrize(
    "document",
    [
        datacenter(sise=3),
        datacenter(size="three"),
        datacenter(size=0),
        datacenter(serverType="scylla"),
        datacenter() | {"sepc": {}},
        cluster(("dc1", {"k8scontext": "a"})),
        cluster(config={"jvmOptions": {"heapsize": "1G"}}),
        ndb(dataNode={}),
        monitoring(grafana={"enable": True}),
        monitoring(grafana={"enabled": "maybe"}),
        presto(type="ExternalName"),
    ],
)
def test_it_rejects_typos_as_the_reader_does(validator, document):
    assert render(document).faults
    assert not validator.is_valid(document)

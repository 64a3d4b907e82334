"""The table of kinds: all documents in, one blueprint out."""

from collections.abc import Callable, Sequence
from typing import Any

from ringwright.manifests.blueprint import Blueprint
from ringwright.manifests.cassandra.datacenters import build_cassandra
from ringwright.manifests.conflicts import conflicts
from ringwright.manifests.monitoring import build_monitoring
from ringwright.manifests.ndb import build_ndb
from ringwright.manifests.presto import build_presto
from ringwright.model.survey import Survey
from ringwright.specs.base import Spec
from ringwright.specs.documents import Document

# A builder gets all documents of its kinds at once, as some objects are shared or planned across them.
Builder = Callable[[list[Document[Any]], Survey, Blueprint], None]
BUILDERS: dict[tuple[str, ...], Builder] = {
    ("CassandraDatacenter", "K8ssandraCluster", "ConfigMap"): build_cassandra,
    ("NdbCluster",): build_ndb,
    ("VerrazzanoMonitoringInstance",): build_monitoring,
    ("Presto",): build_presto,
}


def build(documents: Sequence[Document[Spec]], survey: Survey) -> Blueprint:
    blueprint = Blueprint(objects={document: [] for document in documents})
    for kinds, builder in BUILDERS.items():
        builder([document for document in documents if document.kind in kinds], survey, blueprint)
    blueprint.findings.problems += conflicts(blueprint.wanted)
    return blueprint

"""The pieces that all builders share."""

from collections.abc import Mapping
from typing import Any

from ringwright.model.objects import API_VERSIONS, Key, Manifest, dig

MANAGED_BY = "app.kubernetes.io/managed-by"


def manifest(
    key: Key, labels: Mapping[str, str], annotations: Mapping[str, str] | None = None, **body: Any
) -> Manifest:
    # The provider sets this label on whatever it applies from the client side, so any other value would be a diff.
    metadata = {"name": key.name, "namespace": key.namespace, "labels": {**labels, MANAGED_BY: "pulumi"}}
    if annotations:
        metadata["annotations"] = dict(annotations)
    return {"apiVersion": API_VERSIONS[key.kind], "kind": key.kind, "metadata": metadata, **body}


def without_empty(**fields: Any) -> dict[str, Any]:
    """The API server drops empty values, and a refresh would then see them as drift on every run."""
    return {name: value for name, value in fields.items() if value}


def service_outputs(services: Mapping[str, Manifest], domain: str = "") -> dict[str, Any]:
    """The outputs that every kind has, by each Service's role."""
    suffix = f"svc.{domain}" if domain else "svc"
    return {
        "service_names": {role: service["metadata"]["name"] for role, service in services.items()},
        "dns_names": {
            role: f"{service['metadata']['name']}.{service['metadata']['namespace']}.{suffix}"
            for role, service in services.items()
        },
        "pod_labels": {
            role: selector for role, service in services.items() if (selector := dig(service, "spec", "selector"))
        },
    }

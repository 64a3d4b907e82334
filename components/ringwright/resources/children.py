"""The one place where a wanted object becomes a Pulumi resource."""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from ringwright.checks.claims import key_path
from ringwright.model import marks
from ringwright.model.objects import Claim, Wanted
from ringwright.resources.outputs import as_inputs


def _resource_class(api_version: str, kind: str) -> Any:
    group, _, version = api_version.rpartition("/")
    return getattr(getattr(getattr(k8s, group.partition(".")[0] or "core"), version), kind)


def register_child(
    wanted: Wanted,
    claim: Claim,
    *,
    parent: pulumi.Resource,
    parent_urn: str,
    provider: pulumi.ProviderResource,
    after: Sequence[pulumi.Resource],
    namespace: pulumi.Input[str],
    stand_in: str | None,
) -> pulumi.CustomResource:
    content = as_inputs(claim.manifest, stand_in) if stand_in else claim.manifest
    api_version, kind, name = content["apiVersion"], content["kind"], wanted.key.child_name
    metadata = {**content["metadata"], "namespace": namespace}
    # A later run passes this as an alias. Without one, a moved child would be imported and then deleted.
    metadata["annotations"] = {**metadata["annotations"], marks.URN: _urn(parent_urn, api_version, kind, name)}
    body = {_snake_case(key): value for key, value in content.items() if key not in ("apiVersion", "kind", "metadata")}
    opts = pulumi.ResourceOptions(
        parent=parent,
        provider=provider,
        depends_on=list(after),
        ignore_changes=claim.ignore,
        import_=claim.import_id,
        aliases=[claim.former_urn] if claim.former_urn not in (None, metadata["annotations"][marks.URN]) else None,
        # The provider alone misses a replacement when the field was never an input, as with an allocated address.
        replace_on_changes=[key_path("annotations", marks.FIELDS)] if claim.replace else None,
        delete_before_replace=True if claim.replace else None,
        retain_on_delete=True if wanted.retain else None,
        protect=True if wanted.protect else None,
    )
    child: pulumi.CustomResource = _resource_class(api_version, kind)(name, metadata=metadata, opts=opts, **body)
    return child


def type_token(api_version: str, kind: str) -> str:
    return f"kubernetes:{api_version if '/' in api_version else f'core/{api_version}'}:{kind}"


def _urn(parent_urn: str, api_version: str, kind: str, name: str) -> str:
    stack, project, types, _ = parent_urn.split("::", 3)
    return f"{stack}::{project}::{types}${type_token(api_version, kind)}::{name}"


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)

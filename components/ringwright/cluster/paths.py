"""Where the API server keeps each kind."""

from ringwright.model.objects import API_VERSIONS

_PLURALS = {"NetworkPolicy": "networkpolicies", "StorageClass": "storageclasses", "Presto": "prestos"}


def resource_of(kind: str) -> str:
    """A kind as RBAC and URLs name it."""
    return _PLURALS.get(kind, f"{kind.lower()}s")


def path_of(namespace: str, kind: str, name: str = "") -> str:
    version = API_VERSIONS[kind]
    scope = f"namespaces/{namespace}" if namespace else ""
    return "/" + "/".join(filter(None, ("apis" if "/" in version else "api", version, scope, resource_of(kind), name)))

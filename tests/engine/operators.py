"""Objects as the operators leave them, owned by real custom resources."""

import json

from ringwright.model.objects import API_VERSIONS

FINALIZER = "finalizer.cassandra.datastax.com"


def define(project, *kinds):
    for kind in kinds:
        group, version = API_VERSIONS[kind].split("/")
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        name = f"{kind.lower()}s.{group}"
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
        project.kubectl("apply", "-f", "-", input=definition | {"metadata": {"name": name}})
        project.kubectl("wait", "--for=condition=Established", "crd", name)


def custom_resource(project, document, finalizers=()):
    """Creates the document as a real resource, and returns an owner reference to it."""
    kind, name = document["kind"], document["metadata"]["name"]
    resource = document | {"apiVersion": API_VERSIONS[kind], "metadata": {"name": name, "finalizers": list(finalizers)}}
    uid = json.loads(project.kubectl("create", "-f", "-", "-o", "json", input=resource))["metadata"]["uid"]
    return {
        "apiVersion": API_VERSIONS[kind],
        "kind": kind,
        "name": name,
        "uid": uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }


def service(name, spec, **metadata):
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, **metadata}, "spec": spec}


def cassandra_labels(datacenter=None):
    return {
        "cassandra.datastax.com/cluster": "orders",
        **({"cassandra.datastax.com/datacenter": datacenter} if datacenter else {}),
        "app.kubernetes.io/managed-by": "cass-operator",
        "app.kubernetes.io/created-by": "cass-operator",
        "app.kubernetes.io/name": "cassandra",
        "app.kubernetes.io/instance": "cassandra-orders",
        "app.kubernetes.io/version": "5.0.9",
    }


def cassandra_services(owners, part="dc1", node_port=None):
    """cass-operator's Services for the datacenter dc1, whose object names hold `part`."""

    def make(name, datacenter, ports, **spec):
        listed = [{"name": key, "port": port, "targetPort": port} for key, port in ports.items()]
        if spec.get("type") == "NodePort":
            listed = [port | {"nodePort": port["port"]} for port in listed]
        annotations = {"cassandra.datastax.com/resource-hash": "aGFzaA=="}
        return service(
            name,
            {"ports": listed, **spec},
            labels=cassandra_labels(datacenter),
            annotations=annotations,
            ownerReferences=owners,
        )

    selector = {"cassandra.datastax.com/cluster": "orders", "cassandra.datastax.com/datacenter": "dc1"}
    seeds = {"cassandra.datastax.com/cluster": "orders", "cassandra.datastax.com/seed-node": "true"}
    ports = {
        "native": node_port["native"] if node_port else 9042,
        "mgmt-api": 8080,
        "prometheus": 9103,
        "metrics": 9000,
    }
    unready = {"clusterIP": "None", "publishNotReadyAddresses": True}
    services = [
        make(f"orders-{part}-service", "dc1", ports | {"tls-native": 9142}, clusterIP="None", selector=selector),
        make("orders-seed-service", None, {}, selector=seeds, **unready),
        make(f"orders-{part}-all-pods-service", "dc1", ports, selector=selector, **unready),
        make(f"orders-{part}-additional-seed-service", "dc1", {}, **unready),
    ]
    if node_port:
        exposed = {"type": "NodePort", "externalTrafficPolicy": "Local", "selector": selector}
        services.append(make(f"orders-{part}-node-port-service", "dc1", node_port, **exposed))
    return services

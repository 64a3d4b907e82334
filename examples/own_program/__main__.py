"""A datacenter's Services in a program of your own, with its outputs wired into an application's settings."""

import pulumi
import pulumi_kubernetes as k8s

import ringwright as rw

NAMESPACE = pulumi.Config().get("namespace") or "shop"

provider = rw.kubernetes_provider("cluster")
on_cluster = pulumi.ResourceOptions(provider=provider)
namespace = k8s.core.v1.Namespace("shop", metadata={"name": NAMESPACE}, opts=on_cluster)

datacenter = rw.CassandraDatacenter(
    "dc1",
    rw.CassandraDatacenterArgs(
        cluster_name="orders", server_version="5.0.9", size=3, namespace=namespace.metadata.name
    ),
    on_cluster,
)

k8s.core.v1.ConfigMap(
    "checkout",
    metadata={"name": "checkout", "namespace": namespace.metadata.name},
    data={
        "CASSANDRA_HOSTS": datacenter.contact_points.apply(lambda hosts: ",".join(hosts)),
        "CASSANDRA_PORT": datacenter.cql_port.apply(str),
        "CASSANDRA_DATACENTER": datacenter.local_datacenter,
    },
    opts=on_cluster,
)

pulumi.export("hosts", datacenter.contact_points)

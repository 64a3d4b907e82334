"""One Cassandra cluster with a datacenter in each of two Kubernetes clusters. Tokens are planned across both."""

import pulumi

import ringwright as rw

config = pulumi.Config()
contexts = {region: config.get(f"{region}Context") or region for region in ("east", "west")}

cluster = rw.CassandraCluster(
    "orders",
    {
        "namespace": config.get("namespace") or "default",
        "cassandra": {
            "serverVersion": "5.0.9",
            "config": {"cassandraYaml": {"num_tokens": 4}},
            "datacenters": [
                {"metadata": {"name": region}, "k8sContext": context, "size": 3} for region, context in contexts.items()
            ],
        },
    },
)

pulumi.export("hosts", {region: cluster.datacenters[region].contact_points for region in contexts})

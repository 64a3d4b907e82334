"""Deploys orders.yaml into a namespace that is named for the stack, and goes with it."""

import pulumi
import pulumi_kubernetes as k8s

import ringwright as rw

name = f"orders-{pulumi.get_stack()}"
provider = rw.kubernetes_provider("cluster")
namespace = k8s.core.v1.Namespace(name, metadata={"name": name}, opts=pulumi.ResourceOptions(provider=provider))

opts = pulumi.ResourceOptions(provider=provider, depends_on=[namespace])
rw.deploy_documents(["orders.yaml"], namespace=name, opts=opts)

pulumi.export("namespace", name)

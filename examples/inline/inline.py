"""The components in an inline program of Pulumi's own Automation API: `python inline.py [NAMESPACE]`."""

import sys

import pulumi
from pulumi import automation

import ringwright as rw


def deploy(namespace: str) -> list[str]:
    def program() -> None:
        args = rw.CassandraDatacenterArgs(cluster_name="orders", server_version="5.0.9", size=3, namespace=namespace)
        pulumi.export("hosts", rw.CassandraDatacenter("dc1", args).contact_points)

    stack = automation.create_or_select_stack(namespace, project_name="inline", program=program)
    return list(stack.up(refresh=True).outputs["hosts"].value)


if __name__ == "__main__":
    print(*deploy(sys.argv[1] if len(sys.argv) > 1 else "default"))

"""A stack for each tenant, deployed side by side: `python fleet.py acme globex`. Metrics go to fleet.prom."""

import argparse
import sys

from ringwright import automation


def stack_of(tenant: str, namespace: str) -> automation.DocumentStack:
    datacenter = {
        "kind": "CassandraDatacenter",
        "metadata": {"name": f"{tenant}-dc1"},
        "spec": {"clusterName": tenant, "serverVersion": "5.0.9", "size": 3},
    }
    return automation.DocumentStack(tenant, [datacenter], namespace=namespace, project="tenants")


def deploy(stack: automation.Stack) -> automation.Update:
    """Deploys only what deletes, replaces and restarts nothing."""
    if hazards := automation.plan(stack).hazards:
        raise RuntimeError(f"left for a person, because it would {' and '.join(sorted(hazards))}")
    return automation.up(stack, metrics_file="fleet.prom")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenants", nargs="+")
    parser.add_argument("--namespace", default="default")
    arguments = parser.parse_args()
    outcomes = automation.fleet(deploy, [stack_of(tenant, arguments.namespace) for tenant in arguments.tenants])
    for outcome in outcomes:
        story = f"{len(outcome.result.changes)} changes" if outcome.result else f"failed: {outcome.error}"
        print(f"{outcome.stack.name}: {story}")
    return 1 if any(outcome.error for outcome in outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())

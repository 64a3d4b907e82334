"""A throwaway Kubernetes control plane and Pulumi backend on this machine."""

from ringwright.sandbox.box import Sandbox
from ringwright.sandbox.cluster import Cluster
from ringwright.sandbox.errors import SandboxError
from ringwright.sandbox.packages import fetch
from ringwright.sandbox.pulumi_cli import ensure_pulumi

__all__ = ["Cluster", "Sandbox", "SandboxError", "ensure_pulumi", "fetch"]

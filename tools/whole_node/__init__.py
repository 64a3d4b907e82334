"""The sandbox with a whole Kubernetes node, in namespaces of its own. `tools/node` is the entry."""

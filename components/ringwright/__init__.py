"""A database's Kubernetes objects under `pulumi up`."""

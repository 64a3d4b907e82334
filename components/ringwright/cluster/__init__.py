"""The connection to a cluster, and reading from it."""

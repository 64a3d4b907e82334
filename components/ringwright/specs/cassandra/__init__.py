"""The two Cassandra kinds."""

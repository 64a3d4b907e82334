"""The objects of a Cassandra datacenter."""

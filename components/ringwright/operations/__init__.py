"""Work on running nodes: the only place where Ringwright writes to a cluster by itself."""

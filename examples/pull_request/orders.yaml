# It names no namespace and no node port, so any number of copies fit in one Kubernetes cluster.
kind: CassandraDatacenter
metadata:
  name: dc1
spec:
  clusterName: orders
  serverVersion: 5.0.9
  size: 1

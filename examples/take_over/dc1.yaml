# Put your own here: kubectl get cassandradatacenter dc1 -o yaml > dc1.yaml
apiVersion: cassandra.datastax.com/v1beta1
kind: CassandraDatacenter
metadata:
  name: dc1
spec:
  clusterName: orders
  serverType: cassandra
  serverVersion: 5.0.9
  size: 3

name: two-regions
description: One Cassandra cluster in two Kubernetes clusters
runtime: python
options:
  refresh: always

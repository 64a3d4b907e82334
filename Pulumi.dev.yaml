config:
  ringwright:namespace: default
  ringwright:resources:
    - kind: CassandraDatacenter
      metadata:
        name: dc1
      spec:
        clusterName: orders
        serverVersion: 5.0.9
        size: 3
        racks:
          - name: rack1
          - name: rack2
          - name: rack3
        networking:
          nodePort:
            native: 30942
            internode: 30700
        config:
          cassandra-yaml:
            num_tokens: 4

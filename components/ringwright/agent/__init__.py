"""The main process of a Cassandra container, and the formats that it shares with the Pulumi side.

These files are shipped in a ConfigMap and run on the image's own Python: standard library and relative imports only.
The rest of Ringwright imports `layout`, `plan`, `record`, `status` and `wire`.
"""

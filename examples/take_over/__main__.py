"""Takes over the objects that cass-operator made for dc1.yaml, keeping their uids, addresses and node ports.

While the operator's CassandraDatacenter exists, this is refused, and the refusal lists the steps of the hand-over.
Set `adopt=False` once the first `up` is done, so that a later clash of names is refused.
"""

import pulumi

import ringwright as rw

rw.deploy_documents(["dc1.yaml"], namespace=pulumi.Config().get("namespace") or "default", adopt=True)

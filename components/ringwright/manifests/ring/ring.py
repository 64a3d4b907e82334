"""A running datacenter, as the checks and the operations need it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ringwright.agent import layout
from ringwright.agent.plan import Config, Plan, SeedSource
from ringwright.agent.record import Request, RequestKind
from ringwright.agent.wire import digest
from ringwright.manifests.cassandra.site import Site
from ringwright.manifests.ring.membership import Membership
from ringwright.model.objects import Manifest, dig

# The component that a datacenter's running objects are filed under.
PART = "Nodes"


@dataclass(frozen=True, eq=False)
class Ring:
    site: Site
    membership: Membership
    # Without the seeds that are known only by address; see `plan_with`.
    plan: Plan
    config: Config
    stateful_sets: dict[str, Manifest]
    # The datacenter that changes before this one, and one in another Kubernetes cluster whose addresses are its seeds.
    previous: "Ring | None" = None
    remote: "Ring | None" = None

    def plan_with(self, remote_pods: Iterable[Manifest]) -> Plan:
        """The plan, with the address of the first node in each of the remote datacenter's racks."""
        if self.remote is None:
            return self.plan
        theirs, by_name = self.remote.plan, {pod["metadata"]["name"]: pod for pod in remote_pods}
        field = "hostIP" if theirs.broadcast_host_ip else "podIP"
        addresses = filter(None, (dig(by_name.get(f"{rack.stateful_set}-0"), "status", field) for rack in theirs.racks))
        seeds = (
            SeedSource(host=host, storage_port=theirs.storage_port, native_port=theirs.native_port)
            for host in addresses
        )
        return replace(self.plan, seeds=(*self.plan.seeds, *seeds))

    def data(self, plan: Plan) -> dict[str, str]:
        """The datacenter's ConfigMap."""
        return {layout.PLAN_KEY: plan.to_json(), layout.CONFIG_KEY: self.config.to_json()}

    @property
    def rebuild(self) -> Request | None:
        """Its ID follows from its content, so a request that is done is not made again."""
        wish = self.site.dc.spec.rebuild
        if not wish or not wish.source_dc or wish.source_dc == self.plan.datacenter:
            return None
        keyspaces, datacenter = tuple(sorted(wish.keyspaces)), self.plan.datacenter
        identity = f"rebuild-{digest([datacenter, wish.source_dc, list(keyspaces)])}"
        return Request(
            id=identity, kind=RequestKind.REBUILD, datacenter=datacenter, source=wish.source_dc, keyspaces=keyspaces
        )

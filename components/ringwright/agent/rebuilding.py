"""A new datacenter takes replicas of the keyspaces that Pulumi names, and streams them from another."""

from dataclasses import replace

from . import chores, security
from .facts import Decision, Describe, Facts, Replicate, Replication, Running, Write, names
from .leaving import SYSTEM_KEYSPACES
from .record import Chore, ChoreKind, Record, Request, RequestKind, RequestState
from .status import Step


def decide(f: Facts, node: Running, record: Record) -> Decision | None:
    here = (RequestKind.REBUILD, f.plan.datacenter)
    asked = next((each for each in record.requests if each.open and (each.kind, each.datacenter) == here), None)
    if asked is None or f.plan.pods[:1] != [f.pod]:
        return None
    if asked.state == RequestState.RUNNING:
        if left := [chore.pod for chore in chores.queue(f, record) if chore.id == asked.id]:
            return Decision(Step.SERVING, f"waiting for {names(list(dict.fromkeys(left)))} to rebuild")
        return Decision(Step.SERVING, action=Write(record.with_request(replace(asked, state=RequestState.DONE))))
    if security.pending(f) or not security.leads_a_calm_ring(f, node, record):
        return Decision(Step.SERVING, "waiting to rebuild until every node has joined and is up")
    return _begin(f, record, asked)


def _begin(f: Facts, record: Record, asked: Request) -> Decision:
    describe = Describe(asked.id)
    if (outcome := f.done(describe)) is None:
        return f.working(Step.SERVING, "checking replication before the rebuild", describe)
    keyspaces: dict[str, Replication] = outcome.value
    here = f.plan.datacenter
    if why := _refusal(asked, keyspaces):
        refused = record.with_request(replace(asked, state=RequestState.REFUSED, message=why))
        return Decision(Step.SERVING, f"not rebuilding: {why}", Write(refused, consumes=describe))
    new = [name for name in asked.keyspaces if not keyspaces[name].get(here)]
    job = Replicate(asked.id, tuple((name, min(keyspaces[name][asked.source], len(f.plan.pods))) for name in new))
    if not f.done(job):
        return f.working(Step.SERVING, "extending replication to this datacenter", job)
    covered = (*asked.keyspaces, *SYSTEM_KEYSPACES)
    without = sorted(name for name, replication in keyspaces.items() if name not in covered and here not in replication)
    message = f"not replicated in {here}: {', '.join(without)}" if without else ""
    rebuilds = [
        Chore(id=asked.id, pod=pod, kind=ChoreKind.REBUILD, subject=name, source=asked.source)
        for pod in f.plan.pods
        for name in asked.keyspaces
    ]
    running = record.with_request(replace(asked, state=RequestState.RUNNING, message=message))
    edited = chores.with_queue(f, running, [*chores.queue(f, record), *rebuilds])
    return Decision(Step.SERVING, action=Write(edited, consumes=describe))


def _refusal(asked: Request, keyspaces: dict[str, Replication]) -> str:
    if asked.source == asked.datacenter:
        return f"{asked.source} cannot be rebuilt from itself"
    if any(character.isspace() for character in asked.source):
        return f"nodetool splits its arguments at spaces, so it cannot rebuild from {asked.source!r}"
    if missing := [name for name in asked.keyspaces if name not in keyspaces]:
        return f"no such keyspace: {names(missing)}"
    if unfit := [name for name in asked.keyspaces if not keyspaces[name].get(asked.source)]:
        return f"{names(unfit)} must use NetworkTopologyStrategy, with replicas in {asked.source}"
    return ""

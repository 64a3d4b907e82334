"""The gate that every component waits at: nothing is registered until all documents have passed all checks."""

import asyncio
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pulumi
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.settings import get_monitor

from ringwright.checks.claims import claim, premature_replacement
from ringwright.checks.ownership import withhold_hand_over
from ringwright.checks.ring.state import RingState
from ringwright.checks.verdict import examine
from ringwright.cluster.failures import ClusterError
from ringwright.cluster.kubeconfig import Target
from ringwright.cluster.surveyor import Surveyor
from ringwright.manifests.blueprint import Blueprint
from ringwright.manifests.ring import keys
from ringwright.manifests.ring.ring import Ring
from ringwright.model import marks
from ringwright.model.errors import Problem, Refused
from ringwright.model.findings import Findings
from ringwright.model.objects import Claim, Key, Wanted
from ringwright.model.report import OFFLINE_VARIABLE
from ringwright.model.survey import Read, Survey
from ringwright.resources.outputs import as_output
from ringwright.resources.placement import Placed, Placer, Request
from ringwright.resources.program_end import ProgramEnd
from ringwright.resources.refusal import RefusedRun
from ringwright.resources.reporting import Reporter
from ringwright.specs.base import Spec
from ringwright.specs.documents import Document

# One component's namespace or provider may itself wait for another component, which would then never pass.
INPUT_PATIENCE_SECONDS = 30
CLI_VERSIONS = ">=3.249.0"


@dataclass(frozen=True)
class Admission:
    """A component's share of the verdict."""

    placed: Placed
    claims: list[tuple[Wanted, Claim]]
    blueprint: Blueprint


class Gate:
    """One for each stack. Automation API runs many stacks in one process, so it is no module global."""

    @classmethod
    def of_stack(cls) -> "Gate":
        stack = pulumi.runtime.get_root_resource()
        if stack is None:
            raise pulumi.RunError("Ringwright's components need a running Pulumi program, or pulumi.runtime.set_mocks")
        gate: Gate = vars(stack).get("_ringwright_gate") or cls(stack)
        vars(stack)["_ringwright_gate"] = gate
        return gate

    def __init__(self, stack: pulumi.Resource) -> None:
        if not is_mocked():
            pulumi.require_pulumi_version(CLI_VERSIONS)
        self._end = ProgramEnd(stack)
        self._placer = Placer()
        self._findings = Findings()
        self._admissions: list[asyncio.Future[Admission]] = []
        self._waiting: dict[Request, asyncio.Future[Admission]] = {}
        self._placing: dict[Request, asyncio.Future[Placed]] = {}
        self._config_maps: list[Document[Spec]] = []
        self._admitted: list[Placed] = []
        self._claimed: set[Key] = set()
        self._reporter = Reporter()
        self._turns: dict[Key, asyncio.Future[RingState | None]] = {}
        self._is_running = False
        self._survey = Survey(owner=f"{pulumi.get_project()}/{pulumi.get_stack()}", entropy=secrets.token_bytes())
        self.surveyor = Surveyor()

    def report(self, findings: Findings) -> None:
        """Adds what was found while reading documents to the verdict."""
        self._findings.include(findings)
        if not self._is_running:
            self._is_running = True
            # As an Output, the task keeps the program alive, and its exception fails the run.
            as_output(self._run())

    def add_config_maps(self, documents: Sequence[Document[Spec]]) -> None:
        """Per-node maps among the documents. Each is deployed by the datacenter that names it."""
        self._config_maps += documents

    def wait(self, request: Request | None) -> asyncio.Future[Admission]:
        """A component with no valid document has no request, and waits only to share in the refusal."""
        admission: asyncio.Future[Admission] = asyncio.get_event_loop().create_future()
        self._admissions.append(admission)
        if request:
            self._placer.expect(request)
            self._waiting[request] = admission
        self.report(Findings())
        return admission

    def turn_of(self, ring: Ring) -> asyncio.Future[RingState | None]:
        """Resolves to the datacenter's state once its nodes are as its spec has them."""
        key = keys.plan(ring.site.dc)
        if key not in self._turns:
            self._turns[key] = asyncio.get_event_loop().create_future()
        return self._turns[key]

    async def _run(self) -> None:
        try:
            await self._end.wait()
            while True:
                batch = await self._next_batch()
                for request, admission in zip(batch, await self._judge(list(batch.values())), strict=True):
                    self._waiting.pop(request).set_result(admission)
                if not (self._waiting or self._findings.problems):
                    return
        except Exception as error:
            failure = RefusedRun(error.problems) if isinstance(error, Refused) else error
            self._waiting.clear()
            for pending in self._admissions:
                if not pending.done():
                    pending.set_exception(failure)
            raise failure from None
        finally:
            self._is_running = False

    async def _next_batch(self) -> dict[Request, Placed]:
        """All waiting requests, or after a long wait those whose inputs have arrived."""
        failure = self._end.failure
        if failure:
            # A program that failed halfway has not shown us all its documents.
            if isinstance(failure, Refused):
                self._findings.problems += failure.problems
                self._reporter.verdict(self._findings, [], Blueprint())
                self._findings.refuse_problems()
            raise failure
        for request in self._waiting:
            if request not in self._placing:
                self._placing[request] = asyncio.ensure_future(self._placer.place(request))
        if tasks := [self._placing[request] for request in self._waiting]:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait(tasks, timeout=INPUT_PATIENCE_SECONDS)
        tasks_of = {request: self._placing.get(request) for request in self._waiting}
        return {request: task.result() for request, task in tasks_of.items() if task and task.done()}

    async def _judge(self, batch: Sequence[Placed]) -> list[Admission]:
        findings, self._findings = self._findings, Findings()
        findings.problems += [problem for placed in batch for problem in placed.problems]
        self._admitted += batch
        blueprint = await self._survey_and_examine(findings)
        findings.include(blueprint.findings)
        admissions = [Admission(placed, await self._claims(placed, blueprint, findings), blueprint) for placed in batch]
        findings.problems = withhold_hand_over(findings.problems)
        self._reporter.verdict(findings, batch, blueprint)
        if findings.problems:
            self._findings = findings
        findings.refuse_problems()
        return _without_rival_aliases(admissions)

    async def _survey_and_examine(self, findings: Findings) -> Blueprint:
        documents = [*(placed.document for placed in self._admitted), *self._config_maps]
        failures: dict[Read, str] = {}
        while True:
            self._survey.unanswered.clear()
            blueprint = examine(documents, self._survey)
            targets = self._targets(self._survey.unanswered - failures.keys())
            if not targets:
                break
            for read, outcome in (await asyncio.to_thread(self.surveyor.read_all, targets)).items():
                if isinstance(outcome, ClusterError):
                    failures[read] = str(outcome)
                else:
                    self._survey.answers[read] = outcome
        _report_unread(sorted(set(failures.values())), findings)
        if self._survey.unanswered - failures.keys() and not findings.problems and not is_mocked():
            cause = "this preview is offline" if _is_offline() else "a namespace or cluster is not known before `up`"
            _report_unread([cause], findings)
        return blueprint

    def _targets(self, reads: set[Read]) -> dict[Read, Target]:
        """The requests that can be made, each with the cluster that the provider writes to."""
        targets = {
            context: destination.target
            for placed in self._admitted
            for context, destination in placed.destinations.items()
        }
        stand_ins = {placed.stand_in for placed in self._admitted}
        return {
            read: target
            for read in ([] if is_mocked() or _is_offline() else reads)
            if read.namespace not in stand_ins and (target := targets.get(read.context))
        }

    async def _claims(self, placed: Placed, blueprint: Blueprint, findings: Findings) -> list[tuple[Wanted, Claim]]:
        states = {context: await each.provider.id.future() or "" for context, each in placed.destinations.items()}
        claims = []
        for wanted in blueprint.objects[placed.document]:
            # An earlier batch may hold a shared object already.
            if wanted.key in self._claimed or wanted.key.context not in states:
                continue
            self._claimed.add(wanted.key)
            live, state = self._survey.live(wanted.key), states[wanted.key.context]
            if live and (placed.document.adopt or marks.owner_of(live) == self._survey.owner):
                findings.problems += premature_replacement(wanted, live, self._survey.owner, state)
            claims.append((wanted, claim(wanted, live, self._survey.owner, state)))
        return claims


def _without_rival_aliases(admissions: list[Admission]) -> list[Admission]:
    """A copy of an object, such as a backup restored to another cluster, still names the original's URN."""
    claims = [entry for admission in admissions for entry in admission.claims]
    own_names = {(wanted.key.kind, wanted.key.child_name) for wanted, _ in claims}

    def vetted(wanted: Wanted, claim: Claim) -> tuple[Wanted, Claim]:
        name = (claim.former_urn or "").split("::", 3)[-1]
        is_rival = name != wanted.key.child_name and (wanted.key.kind, name) in own_names
        return wanted, replace(claim, former_urn=None) if is_rival else claim

    return [replace(each, claims=[vetted(*entry) for entry in each.claims]) for each in admissions]


def is_mocked() -> bool:
    return isinstance(get_monitor(), MockMonitor)


def _is_offline() -> bool:
    return pulumi.runtime.is_dry_run() and bool(os.environ.get(OFFLINE_VARIABLE))


def _report_unread(causes: Sequence[str], findings: Findings) -> None:
    findings.unchecked += causes
    for cause in causes:
        if pulumi.runtime.is_dry_run():
            findings.warnings.append(f"The live checks did not run, so `up` may still refuse this: {cause}")
        else:
            findings.problems.append(
                Problem("cluster", f"the live checks cannot run: {cause}", "mend that and run again")
            )

"""A throwaway Pulumi project, run by the real CLI against a sandbox."""

import itertools
import json
import re
import shutil
import subprocess
import sys
import textwrap
import uuid
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]

# Kubernetes allocates from the top of the range first, so these are free for tests to ask for.
node_ports = itertools.count(30000)


@dataclass
class Run:
    code: int
    output: str
    events: list

    @property
    def steps(self):
        """The engine's steps on Kubernetes objects, as (operation, object name)."""
        found = [event["resourcePreEvent"]["metadata"] for event in self.events if "resourcePreEvent" in event]
        return [
            (step["op"], step["urn"].rpartition("/")[2])
            for step in found
            if step["type"].startswith("kubernetes:") and step["op"] not in ("same", "refresh")
        ]

    def names(self, operation):
        return {name for op, name in self.steps if op == operation}

    @property
    def said(self):
        """Everything that was logged, unwrapped."""
        logged = [event["diagnosticEvent"] for event in self.events if "diagnosticEvent" in event]
        return "\n".join(entry["message"] for entry in logged if entry["severity"] != "debug")


class Project:
    """The repository's own program, in a folder, stack and namespace of its own."""

    def __init__(self, env, folder, namespace=None, stack=None):
        self.env = dict(env)
        # Laid over the environment for Pulumi's runs alone; see `holding`.
        self.identity = {}
        self.folder = folder
        self.stack = stack or f"t{uuid.uuid4().hex[:8]}"
        self.namespace = namespace or self.stack
        self.config = {"ringwright:namespace": self.namespace, "ringwright:files": ["documents.json"]}
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("Pulumi.yaml", "__main__.py"):
            shutil.copy(ROOT / name, folder)
        (folder / ".venv").symlink_to(sys.prefix)
        self.cli("stack", "init", self.stack)
        self._salt = (folder / f"Pulumi.{self.stack}.yaml").read_text().strip()
        if not namespace:
            self.kubectl("create", "namespace", self.namespace)

    def cli(self, *arguments, input=None):
        command = ["pulumi", "--non-interactive", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.env, input=input, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def write(self, *documents):
        if documents:
            (self.folder / "documents.json").write_text(json.dumps({"kind": "List", "items": documents}, indent=1))
        config = json.dumps(self.config, indent=1)
        (self.folder / f"Pulumi.{self.stack}.yaml").write_text(f"{self._salt}\nconfig: {config}\n")

    def program(self, source):
        """Replaces the program with a user's own, which finds its namespace in NS."""
        head = f"import pulumi\nimport pulumi_kubernetes as k8s\nimport ringwright as rw\nNS = {self.namespace!r}\n"
        (self.folder / "__main__.py").write_text(head + textwrap.dedent(source))

    def start(self, verb, *documents, flags=()):
        self.write(*documents)
        confirm = () if verb == "preview" else ("--yes", "--skip-preview")
        command = ["pulumi", verb, "--non-interactive", "--color=never", "--event-log=events.jsonl", *confirm, *flags]
        (self.folder / "events.jsonl").write_text("")
        with (self.folder / "output.txt").open("w") as output:
            env = self.env | self.identity | {"PULUMI_DEBUG_COMMANDS": "true"}
            return subprocess.Popen(
                command, cwd=self.folder, env=env, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
            )

    def finish(self, process, seconds=180):
        try:
            code = process.wait(seconds)
        except BaseException:
            kill(process)
            print((self.folder / "output.txt").read_text())
            raise
        events = [json.loads(line) for line in (self.folder / "events.jsonl").read_text().splitlines()]
        return Run(code, (self.folder / "output.txt").read_text(), events)

    def run(self, verb, *documents, flags=(), seconds=180):
        return self.finish(self.start(verb, *documents, flags=flags), seconds)

    def succeed(self, verb, *documents, **options):
        run = self.run(verb, *documents, **options)
        assert run.code == 0, run.output
        return run

    def up(self, *documents, **options):
        return self.succeed("up", *documents, **options)

    def preview(self, *documents, **options):
        return self.succeed("preview", *documents, **options)

    def destroy(self, **options):
        return self.succeed("destroy", **options)

    def refused(self, *documents, verb="up", **options):
        """Runs what must be refused, checks that it failed cleanly and changed nothing, and returns its messages."""
        before = self.versions()
        run = self.run(verb, *documents, **options)
        assert run.code != 0, run.output
        assert "Traceback" not in run.output, run.output
        assert run.steps == [], run.output
        assert self.versions() == before
        return run.said

    def assert_settled(self, **options):
        """A second `up` is empty."""
        run = self.up(flags=["--expect-no-changes"], **options)
        assert run.steps == []
        return run

    def holding(self, *roles):
        """The identity of a service account that has these Roles and no other right."""
        name = "-".join(role["metadata"]["name"] for role in roles)
        self.create(
            roles[0] | {"metadata": {"name": name}, "rules": [rule for role in roles for rule in role["rules"]]}
        )
        self.kubectl("create", "serviceaccount", name)
        self.kubectl("create", "rolebinding", name, f"--role={name}", f"--serviceaccount={self.namespace}:{name}")
        config = json.loads(self.kubectl("config", "view", "--raw", "--minify", "--flatten", "-o", "json"))
        config["users"][0]["user"] = {"token": self.kubectl("create", "token", name).strip()}
        (self.folder / name).write_text(json.dumps(config))
        return {"KUBECONFIG": str(self.folder / name)}

    def outputs(self):
        return json.loads(self.cli("stack", "output", "--json", "--show-secrets"))

    def state(self):
        return json.loads(self.cli("stack", "export"))["deployment"].get("resources", [])

    def lose_state(self):
        self.cli("stack", "rm", "--force", "--yes", "--preserve-config", self.stack)
        self.cli("stack", "init", self.stack)

    def kubectl(self, *arguments, input=None, context=None, namespace=None):
        where = ["--namespace", namespace or self.namespace, *(["--context", context] if context else [])]
        text = input if isinstance(input, str | None) else json.dumps(input)
        done = subprocess.run(["kubectl", *where, *arguments], env=self.env, input=text, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def create(self, *objects, **where):
        self.kubectl("create", "-f", "-", input={"apiVersion": "v1", "kind": "List", "items": objects}, **where)

    def patch(self, kind, name, patch, type="merge"):
        self.kubectl("patch", kind, name, f"--type={type}", "-p", json.dumps(patch))

    def objects(self, kinds="services,configmaps,endpointslices", **where):
        """Live objects by name, without those that Kubernetes makes by itself."""
        items = json.loads(self.kubectl("get", kinds, "-o", "json", **where))["items"]
        return {
            item["metadata"]["name"]: item
            for item in items
            if item["metadata"]["name"] != "kube-root-ca.crt"
            and not (item["kind"] == "EndpointSlice" and item["metadata"].get("generateName"))
        }

    def versions(self):
        return {name: item["metadata"]["resourceVersion"] for name, item in self.objects().items()}

    def identities(self):
        """What an update in place keeps: each object's uid, address and node ports."""
        return {name: identity(item) for name, item in self.objects().items()}


def manuals_role(name):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "security.md").read_text(), re.DOTALL)
    return next(role for role in map(yaml.safe_load, blocks) if role["metadata"]["name"] == name)


def identity(item):
    spec = item.get("spec", {})
    return item["metadata"]["uid"], spec.get("clusterIP"), [port.get("nodePort") for port in spec.get("ports", ())]


def kill(process):
    """Ends a run and all that it started at once, as a lost CI machine would."""
    family = [process.pid]
    for pid in family:
        found = subprocess.run(["pgrep", "-P", str(pid)], text=True, capture_output=True).stdout
        family += map(int, found.split())
    subprocess.run(["kill", "-KILL", *map(str, family)], capture_output=True)
    process.wait()

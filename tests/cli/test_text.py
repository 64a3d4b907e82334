import pytest

from ringwright.automation import Drift, DriftedObject, FieldDrift
from ringwright.cli.text import drift_text, plan_text
from ringwright.cli.tree import datacenter_tree
from ringwright.cli.wording import pair
from ringwright.model.objects import Key
from tests.automation.builders import change, plan, report


def test_a_tree_places_each_note():
    notes = {"dc1-service": "update", "dc1-r1-sts-0": "joining", "dc1-r2-sts-1": "leaving", "ConfigMap m": "create"}
    assert datacenter_tree(report(size=1, context="east"), notes).splitlines() == [
        "datacenter db/dc1 in east, cluster orders",
        "├── Services",
        "│   ├── dc1-service (cql)  [update]",
        "│   └── dc1-all-pods-service (all pods)",
        "├── rack r1",
        "│   └── dc1-r1-sts-0 (50.0% of the ring)  [joining]",
        "├── rack r2",
        "│   ├── dc1-r2-sts-0 (50.0% of the ring)",
        "│   └── dc1-r2-sts-1  [leaving]",
        "└── Other",
        "    └── ConfigMap m  [create]",
    ]


def test_a_plan_leads_with_consequences_and_draws_only_what_changes():
    edits = [change("delete", name="old", datacenter="dc2"), change(fields=[("spec.x", 1, None)], repairs=True)]
    paragraphs = plan_text(plan(edits, [report(), report("dc2"), report("dc2", namespace="other")])).split("\n\n")

    assert paragraphs[1].startswith("! deletes `Service db/old`")
    assert paragraphs[2] == "delete Service db/old\nupdate (repair) Service db/a\n    spec.x: 1 -> (none)"
    [tree] = paragraphs[3:]
    assert tree.startswith("datacenter db/dc2,") and tree.endswith("Service old  [delete]\n")


@pytest.mark.parametrize("line", ["x" * 5000, "import os\n" * 500], ids=["json", "source"])
def test_long_values_are_cut_down_to_where_they_differ(line):
    old, new = pair(f"{line}size=3{line}", f"{line}size=4{line}")
    assert ("size=3" in old, "size=4" in new) == (True, True)
    assert len(old) <= 100 and old[0] == old[-1] == "…"


def test_nothing_from_the_cluster_can_steer_the_terminal():
    fields = (FieldDrift("data.a", "b", "\x1b[2J\x9b\u202e"), FieldDrift("data.\x1b", None, "c"))
    drifted = DriftedObject(Key("", "db", "ConfigMap", "m"), fields=fields)
    text = drift_text(Drift("shop", "dev", (drifted,), 3, "state", {}))
    assert text.replace("\n", "").isprintable()
    assert 'data.\\x1b: added "c"' in text and "Drifted: 1 of 3 objects." in text

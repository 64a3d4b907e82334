import pickle

import pytest

from ringwright.model.errors import Problem, Refused, spell_path
from ringwright.model.findings import Findings
from ringwright.model.origin import Origin
from ringwright.specs.yaml_reader import read_yaml


def test_paths_are_spelt_as_users_write_them():
    assert spell_path(("spec", "racks", 0, "cassandra-yaml", "a.b/c")) == 'spec.racks[0].cassandra-yaml["a.b/c"]'


def test_a_problem_gives_place_field_rule_and_way_out():
    problem = Problem("racks", "is 2", "raise it", ("spec", "size"), "a.yaml", 9)
    assert str(problem) == "a.yaml:9: spec.size is 2; raise it [racks]"


def test_problems_are_listed_once_each_by_file_and_line():
    first, second, third = (Problem("r", "m", "w", (), *place) for place in (("a", 2), ("a", 10), ("b", 1)))
    with pytest.raises(Refused, match="found 3 problems and changed nothing") as caught:
        Findings([third, second, first, third]).refuse_problems()
    assert pickle.loads(pickle.dumps(caught.value)).problems == (first, second, third)


@pytest.mark.parametrize(("path", "line"), [((), 2), (("a", 1, "b"), 5), (("a", 1, "absent"), 4), (("a", 7), 2)])
def test_a_field_is_placed_on_its_line_or_on_that_of_the_block_around_it(path, line):
    (root,) = read_yaml("# heading\na:\n- x\n- c: 1\n  b: 2\n", "f")
    assert Origin("f", root).line(path) == line

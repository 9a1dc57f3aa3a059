"""The JSON Schema Containment Test Suite, by the database group of the University of Passau."""

import pytest
from codec_harness import exact
from plugwire import strict_json
from plugwire.oracle import Schema
from support import COMPILER, execute, public_data

from .harness import assert_witness, compare_many, verdict_on

DIRECTIONS = {"s1SubsetEqOfs2": "backward", "s2SubsetEqOfs1": "forward"}

# Wrong labels, as assert_refuted shows with the oracle. In those that we traced, a schema
# that was meant to be negated is not, is negated only in part, or has a name changed in an `enum`.
OUTDATED = {
    "nonvalid/dynamicRef": [1, 2, 9],
    "nonvalid/ref": [14],
    "universal/anchor": [4],
    "universal/dynamicRef": [1, 2, 3, 9, 10],
    "universal/id": [2],
    "universal/items": [4],
    "universal/ref": [12, 14, 15],
    "universal/unevaluatedItems": [15],
    "universal/unevaluatedProperties": [19],
    "unsatisfiable/anchor": [4],
    "unsatisfiable/dynamicRef": [1, 2, 9],
    "unsatisfiable/id": [2],
    "unsatisfiable/ref": [12, 15],
}
DANGLING = {"universal/ref": [16, 17], "unsatisfiable/ref": [16, 17]}


def suite_cases(optional=False):
    suite = public_data("containment-test-suite", "sdbs-uni-p/json-schema-containment-testsuite")
    folder = suite / "tests" / "draft2020-12"
    for path in sorted(folder.rglob("*.json")):
        if ("optional" in path.parts) == optional and "format" not in path.parts:
            name = path.relative_to(folder).with_suffix("").as_posix()
            yield from ((name, case) for case in strict_json.loads(path.read_text()))


def assert_refuted(case, findings):
    """The oracle agrees with our witness, or takes each of the first schema's listed values."""
    old, new = Schema(case["schema1"]), Schema(case["schema2"])
    if findings:
        assert_witness(findings[0], old, new)
    else:
        for branch in case["schema1"].get("anyOf", [case["schema1"]]):
            assert new.fault(branch["const"]) is None


def refuted_labels(folder, cases):
    """The cases whose labels are not our verdicts. None may be undecided."""
    pairs = [(case["schema1"], case["schema2"]) for _, case in cases]
    refuted = {}
    for (name, case), findings in zip(cases, compare_many(folder, pairs, "--strict"), strict=True):
        for label, is_included in case["tests"].items():
            direction = DIRECTIONS[label]
            verdict = verdict_on(findings, direction)
            assert verdict != "undecided", (name, case["id"])
            if (verdict == "compatible") != is_included:
                assert_refuted(case, [each for each in findings if each["direction"] == direction])
                refuted.setdefault(name, []).append(case["id"])
    return refuted


def test_every_label_is_decided_and_is_right_or_refuted(tmp_path):
    cases = [each for each in suite_cases() if each[1]["id"] not in DANGLING.get(each[0], [])]
    assert sum(len(case["tests"]) for _, case in cases) == 3423 - 8
    assert refuted_labels(tmp_path, cases) == OUTDATED


def test_a_dangling_reference_is_unreadable_input(tmp_path):
    dangling = [case for name, case in suite_cases() if case["id"] in DANGLING.get(name, [])]
    assert len(dangling) == 4
    for case in dangling:
        (tmp_path / "s.json").write_text(exact(case["schema1"]))
        done = execute(COMPILER, "diff", "--strict", "s.json", "s.json", cwd=tmp_path)
        assert done.returncode == 2 and "no schema has the identifier" in done.stderr


@pytest.mark.full
def test_the_optional_labels_hold_but_for_classes_beyond_ascii(tmp_path):
    r"""Some labels take `\w` and `\d` for more than ECMAScript does."""
    cases = list(suite_cases(optional=True))
    assert len(cases) > 100
    assert {name.rpartition("/")[2] for name in refuted_labels(tmp_path, cases)} == {"unicode"}

"""Schema files, whose values are documents that may have any member that the schema allows."""

import json
import random

import pytest
from codec_harness import exact
from plugwire.oracle import Schema
from support import COMPILER, execute

from .harness import INTEGER, STRING, assert_witness, compare_files, gate, record
from .random_schemas import Maker, subschemas
from .test_random_changes import Side, samples_of
from .test_schema_changes import CLOSED, below_patterns

NAME = {"$ref": "#/$defs/name"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}


def with_name(schema, name):
    return schema | {"$defs": {"name": name}}


def library(**definitions):
    return {"$defs": definitions}


CHANGES = {
    "an open object is closed": (
        record(a=STRING) | {"additionalProperties": True},
        record(a=STRING) | CLOSED,
        ["member-refused # /x"],
        [],
    ),
    "it is closed as it gains a member": (
        record(a=STRING),
        record(a=STRING, x=STRING) | CLOSED,
        ["member-refused # /x2"],
        [],
    ),
    "other members get a type": (
        record(a=STRING),
        record(a=STRING) | {"additionalProperties": STRING},
        ["type-refused # /x"],
        [],
    ),
    "an undeclared member is forbidden": (
        record(a=STRING),
        record(a=STRING, b=False),
        ["member-refused # /b"],
        [],
    ),
    "an object gains its first member": ({"type": "object"}, record(a=STRING), [], []),
    "a section gets its schema": (
        record() | {"additionalProperties": {"type": "object"}},
        record(a=record({"b": STRING})) | {"additionalProperties": {"type": "object"}},
        [],
        [],
    ),
    "a key of a map gets another type": (
        record() | {"additionalProperties": STRING},
        record(a=INTEGER) | {"additionalProperties": STRING},
        ["type-refused # /a"],
        [],
    ),
    "a member is added beside a branch that takes everything": (
        {"anyOf": [record(a=STRING), {}]},
        {"anyOf": [record(a=STRING, b=STRING), {}]},
        [],
        [],
    ),
    "a branch that took every object goes": (
        {"anyOf": [record(a=STRING), {"type": "object"}]},
        record(a=STRING),
        ["type-refused # /a"],
        [],
    ),
    "a member is added below one of 8 patterns": (
        below_patterns(8),
        below_patterns(8, tag=STRING),
        [],
        [],
    ),
    "a member is added below one of 9 patterns": (
        below_patterns(9),
        below_patterns(9, tag=STRING),
        [],
        [],
    ),
    "a type moves into the definition": (
        with_name(record(a=NAME | STRING), {"minLength": 1}),
        with_name(record(a=NAME), STRING | {"minLength": 1}),
        [],
        [],
    ),
    "a string gains a format": (STRING, STRING | {"format": "uri"}, ["pattern-refused #"], []),
    "a format is widened": (
        STRING | {"format": "uri"},
        STRING | {"format": "uri-reference"},
        [],
        [],
    ),
    "a string must be a pattern": (
        STRING,
        STRING | {"format": "regex"},
        ["pattern-refused #"],
        ["not-compared"],
    ),
    "a format that nothing checks": (
        INTEGER | {"format": "int64"},
        INTEGER | {"format": "int32"},
        [],
        ["not-compared"],
    ),
    "nullable is dropped": (STRING | {"nullable": True}, STRING, ["type-refused #"], []),
    "nullable is respelt": (STRING | {"nullable": True}, {"type": ["string", "null"]}, [], []),
    "a keyword of a later draft changes": (
        DRAFT_4 | STRING | {"const": "a"},
        DRAFT_4 | STRING | {"const": "b"},
        [],
        ["not-compared"],
    ),
    "a default changes": (
        record(a=INTEGER | {"default": 1}),
        record(a=INTEGER | {"default": 2}),
        [],
        ["default-changed"],
    ),
    "a default moves into a definition": (
        record(a=STRING | {"default": "a"}),
        with_name(record(a=NAME), STRING | {"default": "a"}),
        [],
        [],
    ),
    "a definition is renamed and retyped": (
        library(a=STRING),
        library(b=INTEGER),
        ["definition-lost a"],
        [],
    ),
    "a definition is only renamed": (
        library(a=STRING),
        library(b=STRING),
        [],
        ["definition-removed"],
    ),
    "a definition is written out where it was used": (
        library(user=record(a=NAME), name=STRING),
        library(user=record(a=STRING)),
        [],
        ["definition-removed"],
    ),
    "a deprecated definition goes": (
        library(a=STRING, b=INTEGER | {"deprecated": True}),
        library(a=STRING),
        [],
        ["definition-removed"],
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_gives_its_findings(tmp_path, name):
    old, new, places, notes = CHANGES[name]
    outcome = compare_files(tmp_path, old, new, "--direction=backward")
    assert (outcome.places, outcome.notes) == (places, notes)


def test_later_keywords_count_on_request(tmp_path):
    old, new = CHANGES["a keyword of a later draft changes"][:2]
    assert compare_files(tmp_path, old, new, "--later-keywords").rules == ["value-refused"] * 2


def test_each_side_has_its_own_folder_for_references(tmp_path):
    for side, name in (("old", STRING), ("new", INTEGER)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "name.json").write_text(json.dumps(name))
        (tmp_path / side / "user.json").write_text(
            '{"items": {"$ref": "https://example.org/name"}}'
        )
    flags = ["--ref-root=https://example.org/=new", "--direction=backward"]
    assert gate("old/user.json", "new/user.json", *flags, cwd=tmp_path).rules == ["type-refused"]
    (finding,) = gate("old", "new", *flags, cwd=tmp_path).findings
    assert [way["source"] for way in finding["reaches"]] == ["new/name.json", "new/user.json"]


@pytest.fixture
def run(tmp_path):
    return lambda *flags: execute(COMPILER, "diff", "old.json", "new.json", *flags, cwd=tmp_path)


def test_one_change_is_one_finding_and_needs_one_exception(tmp_path, run):
    used_twice = record(a=NAME, b=NAME)
    outcome = compare_files(
        tmp_path, with_name(used_twice, STRING), with_name(used_twice, STRING | {"minLength": 1})
    )
    (finding,) = outcome.findings
    assert sorted(way["pointer"] for way in finding["reaches"]) == ["/a", "/b"]
    assert '"minLength"' in (tmp_path / "new.json").read_text().split("\n")[finding["line"] - 1]
    *_, summary, _, _, offered, _ = run().stdout.splitlines()
    assert summary.endswith(": 1 break.")
    exception = json.loads(offered) | {"reason": "No name is empty."}
    (tmp_path / "accept.json").write_text(json.dumps({"exceptions": [exception]}))
    assert run("--accept=accept.json").returncode == 0


def test_the_last_line_names_the_safe_direction_and_how_to_store_it(tmp_path, run):
    outcome = compare_files(tmp_path, {"enum": [1]}, {"enum": [1, 2]})
    assert outcome.report["sources"][0]["safe_direction"] == "backward"
    advice = run().stdout.splitlines()[-1]
    assert "Nothing breaks with --direction backward" in advice
    content, _, name = advice.partition(" put ")[2].rstrip(".").partition(" into ")
    (tmp_path / name).write_text(content)
    assert (run().returncode, run("--direction=both").returncode) == (0, 1)
    compare_files(tmp_path, {"enum": [1]}, {"enum": [2]})
    assert "safe with" not in run().stdout + run("--direction=both").stdout


def test_a_large_report_starts_with_a_summary(tmp_path, run):
    members = dict.fromkeys("abcdefghijk", STRING)
    compare_files(
        tmp_path, record(**members, n=INTEGER), record(members, n=INTEGER | {"minimum": 0})
    )
    assert [line.split() for line in run().stdout.splitlines()[:5]] == [
        ["12", "findings,", "by", "rule:"],
        ["11", "member-required", "(breaking)"],
        ["1", "bound-refused", "(breaking)"],
        ["By", "file:"],
        ["12", "new.json"],
    ]


@pytest.mark.parametrize(
    "start", [None, '// Ours.\n{"direction": "backward"}', '{"exceptions": []}']
)
def test_all_exceptions_are_written_at_once_and_each_needs_its_reason(tmp_path, run, start):
    file = tmp_path / "plugwire-gate.json"
    compare_files(tmp_path, record(a=STRING, gone=STRING), record({"a": STRING, "b": STRING}))
    if start:
        file.write_text(start)
    assert "again with --update-accept" in run().stdout
    updated = run("--update-accept")
    assert updated.returncode == 1 and "--update-accept" not in updated.stdout
    written = file.read_text()
    assert written.count('"reason": ""') == 3 and ("// Ours." in written) == ("//" in str(start))
    assert "needs a reason" in run().stderr
    file.write_text(written.replace('"reason": ""', '"reason": "Agreed."', 2))
    assert run("--update-accept").returncode == 1 and file.read_text().count('"rule"') == 3
    file.write_text(written.replace('"reason": ""', '"reason": "Agreed."'))
    assert run().returncode == 0


def test_exceptions_are_written_over_no_other_file(tmp_path, run):
    compare_files(tmp_path, STRING, INTEGER)
    before = (tmp_path / "old.json").read_text()
    assert run("--update-accept", "--accept=old.json").returncode == 2
    assert (tmp_path / "old.json").read_text() == before


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 20))]
)
def test_no_file_becomes_invalid_unnoticed_but_by_a_newly_declared_member(tmp_path, seed):
    chance = random.Random(seed)
    maker = Maker(chance)
    checked = 0
    for _ in range(30):
        old = maker.root(chance.choice([1, 2, 3]))
        new = maker.mutant(old)
        try:
            outcome = compare_files(tmp_path, old, new, "--direction=backward", "--type=#")
        except AssertionError as error:
            assert "asserts nothing" in str(error)
            continue
        sender, receiver = Side(old), Schema(new)
        for finding in outcome.findings:
            if "witness" in finding:
                assert_witness(finding, sender.oracle, receiver)
        named = {name for each in subschemas(new) for name in each.get("properties", ())}
        for value in samples_of(chance, sender, []) if outcome.code == 0 else []:
            if not any(
                path[-1] in named for path, is_so in sender.declared(value).items() if not is_so
            ):
                assert receiver.fault(value) is None, (exact(old), exact(new), exact(value))
                checked += 1
    assert checked > 100

"""Changes to one schema, with all that is found when an old sender meets a new receiver."""

import itertools
import json
from decimal import Decimal

import pytest
from plugwire.oracle import Schema
from support import public_data

from .harness import BOOLEAN, INTEGER, STRING, assert_witness, compare_many, gate, record

TAGS = [f"v{i}" for i in range(40)]
CLOSED = {"additionalProperties": False}


def variant(tag, /, **optional):
    return record({"kind": {"const": tag}}, **optional)


def tree(**optional):
    return record(children={"type": "array", "items": {"$ref": "#"}}, **optional)


def strings(**keywords):
    return STRING | keywords


def array(items=True, **keywords):
    return {"type": "array", "items": items, **keywords}


def list_of(item):
    """A generic list, whose items a dynamic reference fills in."""
    generic = {
        "$id": "list",
        "items": {"$dynamicRef": "#T"},
        "$defs": {"T": {"$dynamicAnchor": "T"}},
    }
    definitions = {"list": generic, "T": {"$dynamicAnchor": "T", **item}}
    return {"$id": "https://example.org/typed", "$ref": "list", "$defs": definitions}


def wide_union(**optional):
    return {"oneOf": [variant(tag, body=record(**{tag: INTEGER}, **optional)) for tag in TAGS]}


def conditions(**optional):
    rules = [
        {
            "if": record(kind={"const": tag}),
            "then": record(body=record(**{tag: INTEGER}, **optional)),
        }
        for tag in TAGS
    ]
    return record({"kind": {"enum": TAGS}}) | {"allOf": rules}


def untagged(word, **optional):
    branches = [
        record({tag: STRING}, body=record(**{tag: STRING}), **optional) for tag in TAGS[:20]
    ]
    return {word: branches}


def below_patterns(count, **optional):
    """The patterns have no anchors, so a name can match any set of them."""
    sections = {
        f"part{letter}": record(**{letter: STRING})
        for letter in "bcdefghijklmnopqrstu"[: count - 1]
    }
    return {
        "type": "object",
        "patternProperties": {"parta": record(a=STRING, **optional), **sections},
    }


SAME_MEANING = {
    "an enum moves behind a reference": (
        record(state={"enum": ["idle", "busy"]}),
        record(state={"$ref": "#/$defs/state"}) | {"$defs": {"state": {"enum": ["busy", "idle"]}}},
    ),
    "branches are reordered": (
        {"anyOf": [variant("a", x=STRING), variant("b"), STRING]},
        {"anyOf": [STRING, variant("b"), variant("a", x=STRING)]},
    ),
    "a type union is respelt": ({"type": ["string", "null"]}, {"oneOf": [{"const": None}, STRING]}),
    "an enum becomes a range": (
        {"enum": [1, 2, 3]},
        INTEGER | {"exclusiveMinimum": 0, "maximum": 3.5},
    ),
    "an enum becomes a pattern": ({"enum": ["a", "ab", "b"]}, strings(pattern="^(ab?|b)$")),
    "a length becomes a pattern": (strings(maxLength=3), strings(pattern=r"^[\s\S]{0,3}$")),
    "divisors are joined": (
        {"allOf": [{"multipleOf": Decimal("0.04")}, {"multipleOf": Decimal("0.1")}]},
        {"multipleOf": Decimal("0.2")},
    ),
    "an object is split": (
        record(a=record(x=STRING, y=STRING)) | CLOSED,
        {
            "allOf": [record(a=record(x=STRING)), record(a=record(y=STRING))],
            "unevaluatedProperties": False,
        },
    ),
    "a union becomes a conditional": (
        {"oneOf": [variant("a", x=STRING), variant("b", y=INTEGER)]},
        record({"kind": {"enum": ["a", "b"]}})
        | {"if": variant("a"), "then": record(x=STRING), "else": record(y=INTEGER)},
    ),
    "many conditions become a union": (conditions(), wide_union()),
    "an enum gains descriptions": (
        {"enum": TAGS},
        {"oneOf": [{"const": tag, "title": tag} for tag in TAGS]},
    ),
    "recursion is unrolled": (
        tree(n=INTEGER),
        record(n=INTEGER, children=array(tree(n=INTEGER))),
    ),
    "a dynamic reference is filled in": (list_of(STRING), {"items": STRING}),
    "uniqueness implies a length": (
        array(BOOLEAN, uniqueItems=True),
        array(BOOLEAN, uniqueItems=True, maxItems=2),
    ),
    "names imply a count": (
        {"propertyNames": {"pattern": "^[ab]$"}},
        {"propertyNames": {"enum": ["a", "b"]}, "maxProperties": 2},
    ),
    "endless recursion has no value": (record({"next": {"$ref": "#"}}), False),
}

CHANGES = {
    "an optional member is added": (record(a=STRING), record(a=STRING, tag=STRING), []),
    "also with the default spelt out": (
        record(a=STRING) | {"additionalProperties": True},
        record(a=STRING, tag=STRING) | {"additionalProperties": True},
        [],
    ),
    "also at every depth": (tree(), tree(tag=STRING), []),
    "also in a map's values": (
        {"patternProperties": {"^x": record(a=STRING)}},
        {"patternProperties": {"^x": record(a=STRING, b=STRING)}},
        [],
    ),
    "also where another branch has the name": (
        {"oneOf": [variant("a"), variant("b", x=STRING)]},
        {"oneOf": [variant("a", x=INTEGER), variant("b", x=STRING)]},
        [],
    ),
    "also in each of many branches": (wide_union(), wide_union(tag=STRING), []),
    "also in branches without a tag": (untagged("anyOf"), untagged("anyOf", tag=STRING), []),
    "also where only one of them may fit": (untagged("oneOf"), untagged("oneOf", tag=STRING), []),
    "also under many conditions": (conditions(), conditions(tag=STRING), []),
    **{
        f"also below one of {count} patterns": (
            below_patterns(count),
            below_patterns(count, tag=STRING),
            [],
        )
        for count in (5, 8, 9, 20)
    },
    "also beside a pattern": (
        record(a=STRING) | {"patternProperties": {"^x-": True}},
        record(a=STRING, b=STRING) | {"patternProperties": {"^x-": True}},
        [],
    ),
    "also beside a branch that takes everything": (
        {"anyOf": [{"properties": {"a": STRING}}, {}]},
        {"anyOf": [{"properties": {"a": STRING, "b": STRING}}, {}]},
        [],
    ),
    "a member changes below one of many patterns": (
        below_patterns(9, tag=STRING),
        below_patterns(9, tag=INTEGER),
        ["type-refused /parta/tag"],
    ),
    "a member is lost below one of many patterns": (
        below_patterns(9, tag=STRING),
        below_patterns(9),
        ["member-removed /parta/tag"],
    ),
    "an open object is closed": (record(a=STRING), record(a=STRING) | CLOSED, []),
    "an object that declared nothing": ({"type": "object"}, record(a=STRING), ["type-refused /a"]),
    "a free-form branch": (
        {"anyOf": [{"type": "object"}, record(a=STRING)]},
        record(a=True) | {"not": {"required": ["b"]}},
        ["constraint-refused "],
    ),
    "a map": (
        record(a=STRING) | {"additionalProperties": STRING},
        record(a=STRING, b=INTEGER) | {"additionalProperties": STRING},
        ["type-refused /b"],
    ),
    "members of two branches at once": (
        {"anyOf": [record({"a": STRING}), record({"b": STRING})]},
        {"oneOf": [record({"a": STRING}), record({"b": STRING})]},
        ["variant-refused "],
    ),
    "a count that needs undeclared members": (
        record(a=STRING) | {"minProperties": 2},
        record(a=STRING) | {"minProperties": 3},
        ["bound-refused "],
    ),
    "one branch is narrowed": (
        {"oneOf": [variant("a", x=STRING), variant("b", x=STRING)]},
        {"oneOf": [variant("a", x=STRING), variant("b", x=strings(maxLength=9))]},
        ["bound-refused /x"],
    ),
    "two branches are removed": (
        {"oneOf": [variant(tag) for tag in "abcd"]},
        {"oneOf": [variant(tag) for tag in "ab"]},
        ["variant-refused /kind"] * 2,
    ),
    "each break is found, though every message has the first": (
        record(n=INTEGER, s=STRING, old=STRING, older=STRING),
        record({"id": INTEGER}, n=INTEGER | {"minimum": 0}, s=strings(pattern="^a")) | CLOSED,
        [
            "bound-refused /n",
            "member-refused /old",
            "member-refused /older",
            "member-required /id",
            "pattern-refused /s",
        ],
    ),
    "each use of a definition is found": (
        record(a=STRING, b=STRING),
        record(a={"$ref": "#/$defs/n"}, b={"$ref": "#/$defs/n"}) | {"$defs": {"n": INTEGER}},
        ["type-refused /a", "type-refused /b"],
    ),
    "a break in a recursive schema is found once": (
        tree(n=STRING),
        tree(n=INTEGER),
        ["type-refused /n"],
    ),
    "and so is a loss": (tree(n=STRING), tree(), ["member-removed /n"]),
    "required members are both lost": (
        record({"a": STRING, "b": STRING}, c=STRING),
        record(c=STRING),
        ["member-removed /a", "member-removed /b"],
    ),
    "a member is lost in one branch": (
        {"oneOf": [variant("a", x=STRING), variant("b", x=STRING)]},
        {"oneOf": [variant("a", x=STRING), variant("b")]},
        ["member-removed /x"],
    ),
    "a member is lost in a map's values": (
        {"additionalProperties": record(a=STRING, b=STRING)},
        {"additionalProperties": record(a=STRING)},
        ["member-removed /x/b"],
    ),
    "a deprecated member goes": (
        record(a=STRING, b=record(inner=STRING) | {"deprecated": True}),
        record(a=STRING),
        [],
    ),
    "members become a map": (record(a=STRING), {"additionalProperties": STRING}, []),
    "a tuple is shortened": (
        array(False, prefixItems=[STRING, STRING]),
        array(False, prefixItems=[STRING]),
        ["item-refused /1"],
    ),
    "a dynamic reference is narrowed": (
        list_of({"type": "number"}),
        list_of(INTEGER),
        ["type-refused /0"],
    ),
    "a bound moves past what a double tells": (
        INTEGER | {"maximum": 2**53 + 1},
        INTEGER | {"maximum": 2**53},
        ["bound-refused "],
    ),
    "a long string": (strings(maxLength=70000), strings(maxLength=65536), ["bound-refused "]),
    "a long unique array": (
        array(STRING, uniqueItems=True),
        array(STRING, maxItems=3000),
        ["bound-refused "],
    ),
    "a large map": ({"type": "object"}, {"maxProperties": 500}, ["bound-refused "]),
    "items must differ": (
        array(prefixItems=[STRING, INTEGER]),
        array(uniqueItems=True),
        ["constraint-refused "],
    ),
    "distinct items need a matching": (
        array(False, prefixItems=[{"enum": [1, 2]}, {"const": 1}], minItems=2, uniqueItems=True),
        False,
        ["type-refused "],
    ),
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    cases = SAME_MEANING | CHANGES
    found = compare_many(tmp_path_factory.mktemp("changes"), [each[:2] for each in cases.values()])
    return dict(zip(cases, found, strict=True))


@pytest.mark.parametrize("name", SAME_MEANING)
def test_a_refactoring_gives_no_finding(findings, name):
    assert findings[name] == []


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_gives_its_findings(findings, name):
    old, new, expected = CHANGES[name]
    backward = [each for each in findings[name] if each["direction"] == "backward"]
    ways = [f"{each['rule']} {way.get('pointer')}" for each in backward for way in each["reaches"]]
    assert sorted(ways) == expected
    for finding in findings[name]:
        assert_witness(finding, Schema(old), Schema(new))


def test_releases_of_the_model_context_protocol_are_decided():
    folder = public_data("mcp", "modelcontextprotocol/modelcontextprotocol") / "schema"
    releases = sorted(folder.glob("*/schema.json"))
    assert len(releases) > 1
    for paths in itertools.pairwise(releases):
        outcome = gate(*paths)
        assert outcome.verdict == "breaking" and "undecided" not in outcome.rules
        roots = [json.loads(path.read_text()) for path in paths]
        for subject, found in itertools.groupby(outcome.findings, lambda each: each["subject"]):
            oracles = [
                Schema({word: root[word], "$ref": f"#/{word}/{subject}"})
                if subject in root[word]
                else None
                for root in roots
                for word in {"$defs", "definitions"} & set(root)
            ]
            for finding in found:
                assert_witness(finding, *oracles)

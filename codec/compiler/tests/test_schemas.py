"""JSON Schema beyond the public suite: drafts side by side, files, reports and limits."""

import json
import random
import re
from decimal import Decimal
from fractions import Fraction

import pytest
from codec_harness import CC, INCLUDE, RUNTIME, SANITIZED, Codec, exact
from support import COMPILER, execute, json_lines, succeed

DRAFTS = {
    "4": "http://json-schema.org/draft-04/schema#",
    "6": "http://json-schema.org/draft-06/schema#",
    "7": "http://json-schema.org/draft-07/schema#",
    "2019-09": "https://json-schema.org/draft/2019-09/schema",
    "2020-12": "https://json-schema.org/draft/2020-12/schema",
}


def faults(folder, schema, *texts, flags=()):
    """For each text, its faults as "POINTER KEYWORD"."""
    (folder / "s.json").write_text(exact(schema))
    options = [*flags, "--format", "json", "-"]
    done = execute(COMPILER, "validate", "s.json", *options, input="\n".join(texts), cwd=folder)
    assert done.returncode in (0, 1), done.stderr
    found = [[] for _ in texts]
    for each in json_lines(done.stdout):
        found[each["line"] - 1].append(f"{each['pointer']} {each['keyword']}".strip())
    return found


@pytest.mark.parametrize(
    ("draft", "schema", "text", "expected"),
    [
        ("4", {"maximum": 3, "exclusiveMaximum": True}, "3", ["exclusiveMaximum"]),
        ("4", {"maximum": 3, "exclusiveMaximum": False}, "3", []),
        ("4", {"const": 1}, "2", []),
        ("4", {"items": [{}], "additionalItems": False}, "[1,2]", ["/1 additionalItems"]),
        ("4", {"not": {"$ref": "#a"}, "definitions": {"a": {"id": "#a"}}}, "1", ["not"]),
        ("6", {"if": True, "then": False}, "1", []),
        ("6", {"dependencies": {"a": ["b"]}}, '{"a":1}', ["dependencies"]),
        ("7", {"$ref": "#/$defs/a", "type": "null", "$defs": {"a": {}, "b": "x"}}, "1", []),
        ("2019-09", {"$ref": "#/$defs/a", "type": "null", "$defs": {"a": {}}}, "1", ["type"]),
        ("2019-09", {"contains": {}, "unevaluatedItems": False}, "[1]", ["/0 unevaluatedItems"]),
        ("2020-12", {"contains": {}, "unevaluatedItems": False}, "[1]", []),
        ("2020-12", {"uniqueItems": True}, '[{"a":1,"b":2},0,{"b":2.0,"a":1}]', ["/2 uniqueItems"]),
        ("2020-12", {"propertyNames": {"maxLength": 1}}, '{"ab":1}', ["/ab propertyNames"]),
        ("2020-12", {"minimum": 5, "multipleOf": 2}, "1", ["minimum", "multipleOf"]),
        ("2020-12", {"allOf": [{"type": "null"}, {"type": "null"}]}, "1", ["type"]),
        ("7", {"type": "string", "nullable": True}, "null", []),
        ("7", {"type": "string", "nullable": True, "enum": ["a"]}, "null", ["enum"]),
        ("2020-12", {"maxLength": 10**30}, '"a"', []),
    ],
)
def test_each_draft_keeps_its_meaning_and_its_words(tmp_path, draft, schema, text, expected):
    assert faults(tmp_path, {"$schema": DRAFTS[draft]} | schema, text) == [expected]


def test_keywords_of_later_drafts_count_on_request(tmp_path):
    schema = {"$schema": DRAFTS["4"], "if": {"const": 1}, "then": False}
    assert faults(tmp_path, schema, "1", "2", flags=["--later-keywords"]) == [["false"], []]


def object_with(**members):
    return {"type": "object", "properties": members, "required": list(members)}


FILE = object_with(path={"type": "string"}, line={"type": "integer"})
LINK = object_with(url={"type": "string"})
UNIONS = [
    ({"anyOf": [LINK, FILE]}, '{"path":"a","line":null}', "/line type"),
    ({"oneOf": [LINK, FILE]}, '{"path":"a"}', "required"),
    ({"anyOf": [{"items": LINK}, {"items": FILE}]}, '[{"path":1,"line":1}]', "/0/path type"),
    (
        {"anyOf": [LINK, object_with(to={"oneOf": [LINK, FILE]})]},
        '{"to":{"url":1}}',
        "/to/url type",
    ),
    ({"anyOf": [{"enum": ["auto"]}, {"pattern": "^[0-9]+px$"}]}, '"1em"', "pattern"),
    ({"anyOf": [{"const": "a"}, {"const": "b"}]}, '"c"', "enum"),
    ({"anyOf": [LINK, FILE, {"type": "string"}]}, "1", "type"),
]


def test_a_fault_is_named_in_the_closest_alternative(tmp_path):
    for schema, text, expected in UNIONS:
        assert faults(tmp_path, schema, text) == [[expected]]
    codec = Codec(tmp_path, [schema for schema, _, _ in UNIONS])
    answers = codec.round_trips([(index, text) for index, (_, text, _) in enumerate(UNIONS)])
    assert all(status > 0 and "none of" not in reason for status, reason in answers), answers
    succeed(CC, *SANITIZED, INCLUDE, "t.o", "t_tool.c", RUNTIME, "-o", "tool", cwd=tmp_path)
    assert (
        json.loads(succeed(tmp_path / "tool", "s3", input=UNIONS[3][1] + "\n"))["error"]["pointer"]
        == "/to/url"
    )


def test_a_recursive_reference_leads_to_the_outermost_anchor(tmp_path):
    tree = {"$recursiveAnchor": True, "properties": {"child": {"$recursiveRef": "#"}}}
    (tmp_path / "tree.json").write_text(json.dumps(tree))
    strict = {"$recursiveAnchor": True, "$ref": "tree.json", "unevaluatedProperties": False}
    found = faults(tmp_path, {"$schema": DRAFTS["2019-09"]} | strict, '{"child":{"x":1}}')
    assert found == [["/child/x unevaluatedProperties"]]


@pytest.mark.parametrize("draft", DRAFTS)
def test_the_meta_schemas_need_no_download(tmp_path, draft):
    good = '{"properties":{"a":{"type":["string","null"],"minLength":1}}}'
    bad = '{"properties":{"a":{"minLength":-1}},"required":["a","a"]}'
    assert faults(tmp_path, {"$ref": DRAFTS[draft]}, good, bad) == [
        [],
        ["/properties/a/minLength minimum", "/required/1 uniqueItems"],
    ]


def test_a_reference_may_point_into_a_meta_schema(tmp_path):
    schema = {"$ref": DRAFTS["4"] + "/definitions/positiveInteger"}
    assert faults(tmp_path, schema, "0", "-1") == [[], ["minimum"]]


def test_files_that_are_published_together_find_each_other(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "a b.json").write_text('{"$id": "urn:x:a", "items": [{"type": "null"}]}')
    references = [{"$ref": "urn:x:a"}, {"$ref": "parts/a%20b.json"}]
    schema = {"$schema": DRAFTS["7"], "$id": "https://example.org/v1/s.json", "allOf": references}
    assert faults(tmp_path, schema, "[null]", "[1]") == [[], ["/0 type"]]


def test_a_tag_is_found_through_all_of_and_beside_shared_members(tmp_path):
    def branch(*tags, **members):
        return {
            "type": "object",
            "allOf": [{"properties": {"kind": {"enum": list(tags)}} | members}],
        }

    branches = [{"type": "null"}, branch("a", n={"minimum": 1}), branch("b", "c", n={"maximum": 0})]
    schema = {"required": ["kind"], "oneOf": branches, "unevaluatedProperties": False}
    texts = ['{"kind":"c","n":1}', '{"kind":"d","n":1}', '{"n":1}', "null"]
    assert faults(tmp_path, schema, *texts) == [["/n maximum"], ["/kind enum"], ["required"], []]


def test_multiple_of_is_exact(tmp_path):
    chance = random.Random(1)

    def number(digits):
        return Decimal(f"{chance.randrange(1, 10**digits)}e{chance.randint(-30, 30)}")

    steps = [number(chance.choice([1, 2, 18, 19, 36, 37, 72])) for _ in range(60)]
    steps.append(Decimal(2**200))
    cases = []
    for index, step in enumerate(steps):
        _, digits, exponent = step.as_tuple()
        whole = int("".join(map(str, digits))) * chance.randrange(10**30)
        texts = [f"{whole}e{exponent}", f"-{whole + 1}e{exponent}", f"{whole}e{exponent - 1}"]
        cases += [(index, text) for text in [*texts, "1e300", str(number(5))]]
    verdicts = Codec(tmp_path, [{"multipleOf": step} for step in steps]).validates(cases)
    assert verdicts == [Fraction(text) % Fraction(steps[index]) == 0 for index, text in cases]


@pytest.mark.parametrize("word", ["anyOf", "oneOf", "allOf"])
def test_overlapping_recursive_branches_take_no_exponential_time(tmp_path, word):
    branches = [{"items": {"$ref": "#"}, "maxItems": most} for most in (1, 2)]
    schema = {"type": "array", word: branches, "unevaluatedItems": False}
    bad, good = faults(tmp_path, schema, "[" * 120 + "1" + "]" * 120, "[" * 120 + "]" * 120)
    assert bad and bool(good) == (word == "oneOf")


def test_a_limit_is_never_turned_into_a_verdict(tmp_path):
    chain = {f"d{n}": {"$ref": f"#/$defs/d{n + 1}"} for n in range(100)}
    chain["d100"] = {"items": {"$ref": "#/$defs/d0"}}
    schema = {"not": {"$ref": "#/$defs/d0"}, "$defs": chain}
    assert faults(tmp_path, schema, "[[]]", "[" * 100 + "]" * 100) == [["not"], ["limit"]]


def test_formats_are_asserted_on_request_and_the_unknown_ones_named(tmp_path):
    schema = {"prefixItems": [{"format": "date"}, {"format": "colour"}]}
    text = '["2023-02-29","x"]'
    assert faults(tmp_path, schema, text) == [[]]
    assert faults(tmp_path, schema, text, flags=["--assert-formats"]) == [["/0 format"]]
    done = execute(COMPILER, "docs", tmp_path / "s.json", "--assert-formats")
    assert 'the format "colour" is not checked' in done.stderr


def test_samples_break_every_kind_of_rule(tmp_path):
    text = {"type": "string"}
    members = {
        "step": {"type": "number", "multipleOf": Decimal("0.25"), "minimum": 10},
        "day": text | {"format": "date"},
        "set": {"type": "array", "items": text, "uniqueItems": True, "minItems": 3},
        "some": {"type": "array", "contains": {"const": 7}, "maxContains": 1},
        "other": text | {"not": {"const": "text"}},
        "map": {"type": "object", "propertyNames": {"pattern": "^[A-Z]+$"}, "minProperties": 2},
        "one": {"type": "integer", "oneOf": [{"minimum": 0}, {"maximum": 5}]},
        "mode": {"enum": ["plain", "sized"]},
    }
    schema = {
        "type": "object",
        "properties": members,
        "dependentRequired": {"day": ["step"]},
        "if": {"properties": {"mode": {"const": "sized"}}, "required": ["mode"]},
        "then": {"properties": {"size": {"type": "integer", "maximum": 9}}, "required": ["size"]},
        "unevaluatedProperties": False,
    }
    (tmp_path / "s.json").write_text(exact(schema))
    samples = json_lines(succeed(COMPILER, "samples", tmp_path / "s.json", "--assert-formats"))
    reached = {name for each in samples if each["valid"] for name in json.loads(each["text"])}
    assert reached == {*members, "size"}
    assert {each["rule"] for each in samples} >= {
        *("multipleOf", "format", "uniqueItems", "contains", "maxContains", "not", "maximum"),
        *("propertyNames", "minProperties", "oneOf", "dependentRequired", "unevaluatedProperties"),
    }


def object_of(**properties):
    return {"type": "object", "properties": properties}


DEEP = object_of(deep={"const": "found"})


@pytest.mark.parametrize(
    "schema",
    [
        object_of(a={}, b=DEEP) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        object_of(k={"enum": [1, 2]}, b=DEEP)
        | {"required": ["k"], "if": object_of(k={"const": 1}), "then": object_of(b=False)},
        {"type": "array", "contains": {"const": 1}, "items": {"anyOf": [{"const": 1}, DEEP]}},
        {"oneOf": [object_of(a={"type": "boolean"}), DEEP]},
    ],
)
def test_samples_reach_what_the_simplest_value_has_no_room_for(tmp_path, schema):
    (tmp_path / "s.json").write_text(json.dumps(schema))
    done = execute(COMPILER, "samples", tmp_path / "s.json")
    assert any(each["valid"] and "found" in each["text"] for each in json_lines(done.stdout))
    assert done.stderr == ""


def test_samples_name_what_they_do_not_reach(tmp_path):
    schema = object_of(
        never=False,
        long={"type": "array", "minItems": 2000, "items": DEEP},
        either={"oneOf": [{"type": "number"}, {"type": "integer"}]},
    )
    (tmp_path / "s.json").write_text(json.dumps(schema))
    done = execute(COMPILER, "samples", tmp_path / "s.json")
    assert done.returncode == 0
    assert re.findall(r"reaches this (\w+);.*\(at (.*)\)", done.stderr) == [
        ("member", "/properties/long"),
        ("branch", "/properties/either/oneOf/1"),
    ]
    schema["properties"]["long"]["examples"] = [[{"deep": "found"}] * 2000]
    (tmp_path / "s.json").write_text(json.dumps(schema))
    assert "/long" not in execute(COMPILER, "samples", tmp_path / "s.json").stderr


def test_rounding_to_a_double_breaks_no_bound(tmp_path):
    cases = [
        ({"exclusiveMaximum": 1}, "0.99999999999999999999", (0, "0.9999999999999999")),
        ({"exclusiveMinimum": -1}, "-0.99999999999999999999", (0, "-0.9999999999999999")),
        ({"exclusiveMinimum": 1}, "1.00000000000000000001", (0, "1.0000000000000002")),
        ({"maximum": 2**63 - 1}, "9223372036854775807", (0, "9223372036854775000")),
        ({"minimum": Decimal("5e-324")}, "5e-324", (0, "5e-324")),
        ({"maximum": 1}, "0.99999999999999999999", (0, "1")),
    ]
    odd = {"type": "number", "multipleOf": 2**53 + 1}
    codec = Codec(tmp_path, [{"type": "number"} | rule for rule, _, _ in cases] + [odd])
    texts = [text for _, text, _ in cases] + [str(2**53 + 1)]
    *answers, (status, reason) = codec.round_trips(enumerate(texts))
    assert answers == [answer for _, _, answer in cases]
    assert status > 0 and reason == "the number does not fit a double"


def test_samples_reach_each_conditional_of_an_optional_discriminator(tmp_path):
    kinds = [f"k{number}" for number in range(30)]
    conditionals = [
        {
            "if": {"properties": {"kind": {"const": kind}}},
            "then": {
                "properties": {"kind": {}, kind: {}},
                "required": [kind],
                "additionalProperties": False,
            },
        }
        for kind in kinds
    ]
    schema = {"type": "object", "properties": {"kind": {"enum": kinds}}, "allOf": conditionals}
    (tmp_path / "s.json").write_text(json.dumps(schema))
    samples = json_lines(succeed(COMPILER, "samples", tmp_path / "s.json"))
    assert {json.loads(each["text"])["kind"] for each in samples if each["valid"]} == set(kinds)

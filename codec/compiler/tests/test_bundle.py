"""`plugwirec bundle` keeps the meaning of its source. The oracle reads what it prints."""

import json

import pytest
from codec_harness import Codec
from plugwire import strict_json
from plugwire.oracle import Schema
from support import COMPILER, execute, succeed
from test_public_suite import suite_cases


def bundle(*words):
    text = succeed(COMPILER, "bundle", *words)
    return strict_json.loads(text)


@pytest.mark.parametrize("draft", ["7", "2020-12"])
def test_each_case_of_the_public_suite_keeps_its_verdict(tmp_path, draft):
    schemas, labelled, flags = suite_cases(draft, "*.json")
    Codec(tmp_path, schemas)
    whole = Schema(bundle(tmp_path / "all.json", *flags))
    assert [
        (schemas[index], text)
        for index, text, valid in labelled
        if (whole.fault({f"s{index}": strict_json.loads(text)}) is None) != valid
    ] == []


@pytest.mark.parametrize(
    ("draft", "schema", "valid", "invalid"),
    [
        ("4", {"minimum": 1, "exclusiveMinimum": True}, [2], [1]),
        ("4", {"type": "string", "nullable": True, "const": "a"}, [None, "b"], [1]),
        ("7", {"items": [{"type": "null"}], "additionalItems": False}, [[None]], [[None, 1], [1]]),
        ("7", {"$ref": "#/$defs/a", "type": "null", "$defs": {"a": {"minimum": 1}}}, [1], [0]),
        ("2019-09", {"contains": {"const": 1}, "unevaluatedItems": {"const": 2}}, [], [[1, 2]]),
        (
            "2020-12",
            {"dependencies": {"a": ["b"]}, "dependentRequired": {"a": ["c"]}},
            [{"a": 0, "b": 0, "c": 0}],
            [{"a": 0, "b": 0}, {"a": 0, "c": 0}],
        ),
        ("2020-12", {"type": "array", "items": {"$ref": "#"}}, [[[]]], [[[1]]]),
        ("2020-12", False, [], [None]),
    ],
)
def test_what_differs_between_drafts(tmp_path, draft, schema, valid, invalid):
    (tmp_path / "one.json").write_text(json.dumps(schema))
    whole = Schema(bundle(tmp_path / "one.json", "--draft", draft))
    verdicts = [whole.fault(each) is None for each in (*valid, *invalid)]
    assert verdicts == [True] * len(valid) + [False] * len(invalid)


def test_a_protocol_has_a_union_for_each_role(tmp_path):
    messages = {"text/count": {"from": "host", "payload": True, "result": "n.json"}}
    manifest = {"format": 2, "name": "t", "version": "1.0", "binding": "stdio"}
    (tmp_path / "protocol.json").write_text(json.dumps(manifest | {"messages": messages}))
    (tmp_path / "n.json").write_text('{"type": "integer"}')
    made = bundle(tmp_path)
    assert [*made["$defs"]] == ["FromHost", "FromPlugin", "TextCountMessage", "TextCountReply", "n"]

    def senders(**members):
        roles = (made | {"anyOf": [each]} for each in made["anyOf"])
        return [not Schema(each).fault({"jsonrpc": "2.0", "id": 1} | members) for each in roles]

    assert senders(method="text/count") == [True, False]
    assert senders(result=1) == senders(error={"code": 1, "message": ""}) == [False, True]
    assert senders(result="1") == [False, False]


def test_names_are_plain_and_one_type_brings_only_what_it_needs(tmp_path):
    (tmp_path / "far away.yaml").write_text("$defs: {Part: {type: 'null'}, 1 a/b: {const: 1}}")
    parts = [{"$ref": f"far%20away.yaml#/$defs/{each}"} for each in ("Part", "1 a~1b")]
    own = {"part": {"type": "string"}, "all": {"anyOf": [{"$ref": "#/$defs/part"}, *parts]}}
    (tmp_path / "one.json").write_text(json.dumps({"$defs": own | {"unused": {}}}))
    made = bundle(tmp_path / "one.json", "--type", "all")
    assert made["$defs"] == {
        "part": own["part"],
        "Part2": {"type": "null"},
        "Type1AB": {"const": 1},
    }
    done = execute(COMPILER, "bundle", tmp_path / "one.json", "--type", "none")
    assert (done.returncode, done.stdout) == (2, "")

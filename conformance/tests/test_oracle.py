"""The runner's own idea of JSON and of validity, which the C side is held to."""

import json
import random
from decimal import Decimal

import pytest
from plugwire import files, protocol, strict_json
from plugwire.oracle import Schema
from support import public_data


@pytest.mark.parametrize(
    ("schema", "text", "valid"),
    [
        ({"pattern": "^[a-z]+$"}, '"abc\\n"', False),
        ({"pattern": "^\\d$"}, '"\\u0663"', False),
        ({"pattern": "^\\p{Letter}$"}, '"é"', True),
        ({"pattern": "^.$"}, '"\\ud83d"', True),
        ({"multipleOf": Decimal("0.01")}, "19.99", True),
        ({"maximum": 2**53}, "9007199254740993", False),
        ({"type": "integer"}, "1e2", True),
        ({"type": "integer"}, "1.0000000000000000000001", False),
    ],
)
def test_patterns_are_ecmascript_and_numbers_exact(schema, text, valid):
    assert (Schema(schema).fault(strict_json.loads(text)) is None) == valid


def test_it_passes_the_public_suite_where_no_remote_schema_is_needed():
    suite = public_data("json-schema-test-suite", "json-schema-org/JSON-Schema-Test-Suite")
    count = 0
    for path in (suite / "tests" / "draft2020-12").glob("*.json"):
        for group in strict_json.loads(path.read_text()):
            if "localhost:1234" not in strict_json.dumps(group["schema"]):
                schema = Schema(group["schema"])
                for case in group["tests"]:
                    assert (schema.fault(case["data"]) is None) == case["valid"], (path.name, case)
                    count += 1
    assert count > 1200


@pytest.mark.parametrize(
    "text", ["NaN", '{"a":1,"\\u0061":2}', "[1,]", '"\t"', "\ufeff1", "01", "1 1"]
)
def test_only_strict_json_is_read(text):
    with pytest.raises(strict_json.NotJson):
        strict_json.loads(text)


def test_a_union_reports_the_branch_that_was_meant():
    ack = protocol.built_in("codehydra").schemas["command.reply"]
    assert ack.fault([{"success": False}]) == 'at /0, "error" is a required property'


def test_respelling_keeps_the_value():
    value = {"é🔌": [1, None, {"a": ""}], "b": True}
    assert strict_json.same(strict_json.loads(strict_json.respelt(value)), value)
    assert not strict_json.same([1], [True])


def test_it_reads_files_as_plugwirec_does(tmp_path):
    """Each in its own draft, neighbours found despite `$id`, and `format` as an annotation."""
    draft = {"$schema": "http://json-schema.org/draft-07/schema#"}
    pair = {"$id": "https://example.org/v1/pair.json", "items": [{"$ref": "day.json"}]}
    (tmp_path / "pair.json").write_text(strict_json.dumps(draft | pair))
    (tmp_path / "day.json").write_text(
        strict_json.dumps(draft | {"type": "string", "format": "date"})
    )
    schema = Schema.at(tmp_path / "protocol.json", "pair.json")
    assert schema.fault(["soon", 1]) is None
    assert schema.fault([1]) == 'at /0, 1 is not of type "string"'


def test_a_fault_in_a_union_is_that_of_the_closest_branch():
    branches = [
        {"type": "array"},
        {"properties": {"kind": {"const": "a"}, "size": {"type": "integer"}}},
        {"properties": {"kind": {"const": "b"}, "name": {"type": "string"}}},
    ]
    branches = [{"type": "object", **each} for each in branches]
    fault = Schema({"anyOf": branches}).fault({"kind": "b", "name": None, "size": "x" * 999})
    assert fault == 'at /name, null is not of type "string"'


def test_nullable_allows_null_as_it_does_to_plugwirec(tmp_path):
    text = {"type": "string", "nullable": True}
    members = {"default": text, "fixed": {"const": text}}
    (tmp_path / "a.json").write_text(json.dumps({"properties": members}))
    schema = Schema.at(tmp_path / "protocol.json", "a.json")
    assert schema.fault({"default": None, "fixed": text}) is None
    assert schema.fault({"default": 1})


def test_the_quick_reader_of_json_agrees_with_the_careful_one():
    def outcome(read, text):
        try:
            return repr(read(text))
        except strict_json.NotJson as error:
            return str(error)

    pieces = [*"{}[],: \n\x0c\ufeff", "1", "-0", "-0.0", "1.0", "1e400", "01", "1.", "NaN", "null"]
    pieces += ['"a"', '"\\ud800"', '"\\ud83d\\ude00"', '"\x01"', '"\\x"', '{"a":1,"\\u0061":2}']
    pieces += ["9" * 30, "1e" + "9" * 30, strict_json.nested(202)]
    chooser = random.Random(1)
    for _ in range(3000):
        text = "".join(chooser.choices(pieces, k=chooser.randint(1, 4)))
        assert outcome(strict_json.loads, text) == outcome(strict_json._loads_with_care, text)


def test_a_file_of_many_schemas_is_read_once_and_reaches_others_from_any_place(
    tmp_path, monkeypatch
):
    parts = {str(at): {"allOf": [{"$ref": "n.json"}], "minimum": at} for at in range(20)}
    (tmp_path / "all.json").write_text(json.dumps({"components": parts}))
    (tmp_path / "n.json").write_text('{"type": "integer"}')
    messages = {at: {"from": "host", "payload": f"all.json#/components/{at}"} for at in parts}
    head = {"format": 2, "name": "many", "version": "1.0"}
    (tmp_path / "protocol.json").write_text(json.dumps(head | {"messages": messages}))
    reads, read_json = [], files.read_json
    monkeypatch.setattr(files, "read_json", lambda path: reads.append(path.name) or read_json(path))
    schema = protocol.Protocol(tmp_path).schemas["7"]
    valid = [schema.fault({"type": "7", "payload": each}) is None for each in (6, 7, 7.5)]
    assert valid == [False, True, False]
    assert (reads.count("all.json"), reads.count("n.json")) == (1, 1)

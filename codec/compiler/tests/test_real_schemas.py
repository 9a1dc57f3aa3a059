"""The schemas of the Model Context Protocol and the Debug Adapter Protocol, unchanged."""

import json
import re

import pytest
from codec_harness import INCLUDE, WARNINGS, Program, exact
from plugwire import strict_json
from plugwire.oracle import Schema
from support import COMPILER, json_lines, public_data, succeed

MCP = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]


def schema_file(name):
    if name == "dap":
        return public_data("dap", "microsoft/debug-adapter-protocol") / "debugAdapterProtocol.json"
    folder = public_data("mcp", "modelcontextprotocol/modelcontextprotocol")
    return folder / "schema" / name / "schema.json"


def definitions_of(path):
    schema = json.loads(path.read_text())
    word = "$defs" if "$defs" in schema else "definitions"
    return word, schema[word]


def is_object(schema, definitions):
    if "$ref" in schema:
        return is_object(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    parts = [each for word in ("allOf", "anyOf", "oneOf") for each in schema.get(word, [])]
    return schema.get("type") == "object" or any(is_object(each, definitions) for each in parts)


@pytest.mark.parametrize("name", [*MCP, "dap"])
def test_named_object_types_are_structs(tmp_path, capsys, name):
    path = schema_file(name)
    succeed(COMPILER, "generate", path, "-o", tmp_path, "--prefix", "t", "--tool")
    succeed("clang", "-std=c11", *WARNINGS, INCLUDE, "-fsyntax-only", tmp_path / "t.c")
    header = (tmp_path / "t.h").read_text()
    c_names = dict(
        re.findall(r'\{"(\w+)", plw_round_trip_(\w+),', (tmp_path / "t_tool.c").read_text())
    )
    aliases = {alias: real for real, alias in re.findall(r"^typedef (\w+) (\w+);", header, re.M)}
    structs = set(re.findall(r"^struct (\w+) \{", header, re.M))

    _, definitions = definitions_of(path)
    objects = [c_names[each] for each, part in definitions.items() if is_object(part, definitions)]
    typed = sum(aliases.get(each, each) in structs for each in objects)
    with capsys.disabled():
        print(f"\n{name}: {typed} of {len(objects)} named object types are structs or unions")
    assert typed >= 0.95 * len(objects) > 0


def test_the_examples_of_mcp_survive_decode_and_encode(tmp_path):
    path = schema_file(MCP[-1])
    examples = [
        (each.parent.name, strict_json.loads(each.read_text()))
        for each in sorted(path.parent.glob("examples/*/*.json"))
    ]
    answers = Program(tmp_path, path).round_trips(
        [(name, exact(value)) for name, value in examples]
    )
    assert len(examples) == 129
    for (name, value), (status, text) in zip(examples, answers, strict=True):
        assert status == 0 and strict_json.same(strict_json.loads(text), value), (name, text)


@pytest.mark.full
@pytest.mark.parametrize("name", [*MCP, "dap"])
def test_optimised_code_and_the_oracle_agree_with_the_samples(tmp_path, name):
    path = schema_file(name)
    word, definitions = definitions_of(path)
    vectors = [
        each for each in json_lines(succeed(COMPILER, "samples", path)) if each["type"] != "#"
    ]
    assert {each["type"] for each in vectors if each["valid"]} == set(definitions)

    program = Program(tmp_path, path, optimised=True)
    answers = program.round_trips([(each["type"], each["text"]) for each in vectors])
    oracles = {each: Schema.at(path, f"#/{word}/{each}") for each in definitions}
    for vector, (status, text) in zip(vectors, answers, strict=True):
        assert (status == 0) == vector["valid"], (vector, text)
        # To the oracle, as to draft 4, such a number is not an integer.
        if vector["rule"] != "syntax" and not (name == "dap" and "1.0e0" in vector["text"]):
            value = strict_json.loads(vector["text"])
            assert (oracles[vector["type"]].fault(value) is None) == vector["valid"], vector
            assert status or strict_json.same(strict_json.loads(text), value), (vector, text)

"""A decoder's quick ways give the verdicts of the exact ones, with any compiler and processor."""

import json
import random
import shutil
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from codec_harness import CC, INCLUDE, WARNINGS, Codec
from support import COMPILER, ROOT, json_lines, succeed

NOTES = Path(__file__).with_name("notes")
RUNTIME = ROOT / "codec" / "runtime"
BOUNDS = ["0", "-7", "2.5", "-0.1", "1e-400", "9007199254740993", "-4000000000000000001", "1e400"]
KEEPS = {
    "minimum": lambda value, bound: value >= bound,
    "exclusiveMinimum": lambda value, bound: value > bound,
    "maximum": lambda value, bound: value <= bound,
    "exclusiveMaximum": lambda value, bound: value < bound,
}


def test_numbers_beside_their_bounds(tmp_path):
    rules = [
        (kind, word, each) for kind in ("integer", "number") for word in KEEPS for each in BOUNDS
    ]
    labelled = []
    for index, (kind, word, bound) in enumerate(rules):
        near = int(min(Decimal(bound), 10**18))
        texts = [str(near + step) for step in (-1, 0, 1)]
        if kind == "number":
            texts += [bound, *(f"{near}.{digits}" for digits in ("1", "5", "49999999999999999"))]
        labelled += [(index, each, KEEPS[word](Fraction(each), Fraction(bound))) for each in texts]
    schemas = [{"type": kind, word: Decimal(bound)} for kind, word, bound in rules]
    answers = Codec(tmp_path, schemas).round_trips([each[:2] for each in labelled])
    for (index, text, valid), (status, output) in zip(labelled, answers, strict=True):
        assert valid == (status == 0 or "does not fit" in output), (rules[index], text, output)


def operation(**more):
    arguments = {"type": "array", "items": {"$ref": "#"}}
    return {"type": "object", "properties": {"of": arguments, **more}, "required": list(more)}


# Without kept verdicts, each level of these would double the work.
NESTED = [
    {"oneOf": [operation(op={"type": "array", "maxItems": 0}), operation(op={"minItems": 1})]},
    {"anyOf": [operation(op={"type": "array", "minItems": 1}), operation(op={"type": "array"})]},
    operation(op={}) | {"if": operation(), "then": operation(op={"type": "array"})},
]


def nested_unions(first):
    for index in range(first, first + len(NESTED)):
        for innermost, valid in (('{"op":[]}', True), ("{}", False), ('{"op":[],}', False)):
            yield index, '{"of":[' * 60 + innermost + '],"op":[]}' * 60, valid


def test_members_in_any_order_and_spelling_and_unions_inside_unions(tmp_path):
    """More of them than have a bit, and one that is longer than the padding."""
    names = [f"m{number}" for number in range(270)] + ["", "long" * 30]
    wide = {"type": "object", "properties": {name: {"type": "integer"} for name in names}}
    schemas = [wide | {"required": ["m1", "m269"]}, wide | {"minProperties": 3}]
    chance = random.Random(1)
    labelled = []
    for _ in range(300):
        chosen = [*chance.sample([*names, "other"], chance.choice([0, 1, 2, 40])), "m1", "m269"]
        chosen = chosen[: len(chosen) - chance.choice([0, 0, 0, 1, 2])]
        chosen.sort(key=chance.choice([[*names, "other"].index, lambda _: chance.random()]))
        comma, colon = chance.choice([(",", ":"), (", ", ": "), (" ,\t", " :  ")])
        members = comma.join(f'"{each}"{colon}1' for each in chosen)
        text = "{" + members.replace("m1", "\\u006d1", chance.randrange(2)) + "}"
        unique = len(set(chosen)) == len(chosen)
        labelled += [(0, text, unique and {"m1", "m269"} <= set(chosen))]
        labelled += [(1, text, unique and len(chosen) >= 3)]
    broken = ['{,"m1":1,"m269":1}', '{"m269":1{"m0":1,"m1":1}', '{"m1":1,"m269":1,}', '{"longlong']
    broken += ['{"a":1,"m1":1,"m269":1,"a":1}']
    labelled += [(0, each, False) for each in broken]
    Codec(tmp_path, [*schemas, *NESTED]).assert_verdicts(labelled + list(nested_unions(2)))


def test_unknown_members_and_a_tag_longer_than_a_block(tmp_path):
    tag = "kind" * 20
    branches = [{"type": "object", "properties": {tag: {"const": each}}} for each in "ab"]
    union = {"oneOf": [each | {"required": [tag]} for each in branches]}
    labelled = [
        (0, f'{{"x":{{"x":1,"{tag}":"c"}},"{tag}":"b"}}', True),
        (0, f'{{"x":1,"{tag}":"a","y":1}}', True),
        (0, f'{{"x":1,"{tag}":"a","x":1}}', False),
        (1, f'[{{"x":1,"{tag}":"a"}},{{"x":1,"{tag}":"b"}}]', True),
        (1, f'[{{"x":1}},{{"{tag}":"a"}}]', False),
    ]
    Codec(tmp_path, [union, {"type": "array", "items": union}]).assert_verdicts(labelled)


def test_what_a_tag_or_a_name_rules_out_and_long_lists(tmp_path):
    def having(*required, **members):
        return {"type": "object", "properties": members, "required": list(required)}

    numbers = [*range(-300, 300, 3), Decimal("0.5"), 10**30]
    other = {"type": "string", "not": {"enum": ["a", "b"]}}
    inner = {"oneOf": [having("x"), having("y"), {"type": "null"}]}
    tags = [f"t{number}" for number in range(40)]
    rules = [{"if": having(k={"const": each}), "then": having(each)} for each in tags]
    schemas = [
        {"enum": [None, "3", *numbers, [1]]},
        {"oneOf": [*({"const": each} for each in numbers), {"const": Decimal("3.0")}]},
        {"oneOf": [having("k", k={"enum": ["a", "c"]}), having("k", k=other), inner]},
        {"anyOf": [having(each, k={"const": each}) for each in tags]},
        {"allOf": [*rules, {"if": having(k={"const": "t1"}), "else": having("e")}]},
    ]
    texts = [*map(str, range(-301, 301, 7)), "3", "30e-1", "0.50", "1e30", "1e31", "null", "[1.0]"]
    asked = [(index, each) for index in (0, 1) for each in texts]
    for tag in ({}, *({"k": each} for each in ("a", "b", "c", "d", "t1", "t33", 1))):
        for more in ([], ["x"], ["x", "y"], ["t1"], ["t33"], ["t33", "e"], ["t1", "e"]):
            text = json.dumps(dict.fromkeys(more, 1) | tag, indent="\t").replace("\n", " ")
            asked += [(index, text) for index in (2, 3, 4)]
    codec = Codec(tmp_path, schemas)
    labelled = [(*each, codec.oracle_takes(*each)) for each in asked]
    assert len({(index, valid) for index, _, valid in labelled}) == 2 * len(schemas)
    codec.assert_verdicts(labelled)


def test_samples_of_definitions_that_all_lead_to_each_other(tmp_path):
    """They take a short way to each place, and not one through all the others."""
    levels = {
        f"l{number}": {
            "type": "object",
            "properties": {
                name: {"allOf": [{"$ref": f"#/$defs/l{(number + step) % 30}"}], "maxProperties": 3}
                for name, step in (("a", 1), ("b", 2), ("c", 11))
            },
        }
        for number in range(30)
    }
    (tmp_path / "web.json").write_text(json.dumps({"$defs": levels}))
    samples = json_lines(succeed(COMPILER, "samples", tmp_path / "web.json", "--type", "l0"))
    assert 7 < max(each["text"].count("{") for each in samples if each["valid"]) < 20


def tagged_lines():
    decoys = '"anything":{"type":"ping","a":["\\"type\\":\\"ping\\"}","\\\\"]},"x":"type"'
    return [
        f'{{{decoys},"y":"{"a" * size}","path":"a","type":"save"}}'.replace(",", comma)
        for size in range(1, 70)
        for comma in (",", " , ")
    ]


def standalone(folder, *compiler):
    succeed(COMPILER, "generate", NOTES, "-o", folder, "--standalone", "--tool")
    succeed(*compiler, "-std=c11", *WARNINGS, *folder.glob("*.c"), "-o", folder / "tool")
    return folder / "tool"


def answers_of(*tool):
    malformed = ['{"path":"a","x":[1}},"type":"saved"}', '{"id":-1,"x":tru,"type":"saved"}']
    malformed += ['{"path":"a"} {"type":"saved"}']
    vectors = [each["text"] for each in json_lines(succeed(COMPILER, "samples", NOTES))]
    return json_lines(succeed(*tool, input="\n".join(tagged_lines() + malformed + vectors)))


@pytest.fixture(scope="module")
def portable(tmp_path_factory):
    """Without __GNUC__, as under MSVC."""
    return answers_of(standalone(tmp_path_factory.mktemp("iso"), "clang", "-fgnuc-version=0"))


def test_a_tag_behind_other_members(portable):
    lines = tagged_lines()
    assert [each.get("value") for each in portable[: len(lines)]] == list(map(json.loads, lines))
    errors = [tuple(each["error"].values()) for each in portable[len(lines) :][:3]]
    assert errors == [
        ("/x/0", 18, "expected ',' or ']'"),
        ("/x", 13, "expected a value"),
        ("", 13, "text follows the value"),
    ]


def test_optimised_vector_code_answers_as_the_portable_does(tmp_path, portable):
    assert answers_of(standalone(tmp_path, CC, "-O2")) == portable


@pytest.mark.full
def test_neon(tmp_path, portable):
    arm = ["aarch64-linux-gnu-gcc", "-O2", "-static"]
    if not (shutil.which(arm[0]) and shutil.which("qemu-aarch64")):
        pytest.skip("needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")
    sources = [*RUNTIME.glob("kernels*.c"), RUNTIME / "text.c"]
    sources += [RUNTIME / "tests" / f"kernels_{each}.c" for each in ("agree", "main")]
    succeed(*arm, *WARNINGS, INCLUDE, *sources, "-o", tmp_path / "kernels")
    assert succeed("qemu-aarch64", tmp_path / "kernels").split() == ["portable", "neon"]
    assert answers_of("qemu-aarch64", standalone(tmp_path, *arm)) == portable

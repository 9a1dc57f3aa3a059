"""plugwire test --role codec: right codecs pass, and each kind of fault is caught."""

import json
import sys

import pytest
from codec_harness import INCLUDE, RUNTIME, SANITIZED
from support import CODEHYDRA, COMPILER, ROOT, assert_passes, judge, succeed

AJV = ["node", ROOT / "examples" / "codec" / "ajv-codec.js"]
FOLDERS = [
    pytest.param(
        each.parent, id=each.parts[-3], marks=() if CODEHYDRA in each.parents else pytest.mark.full
    )
    for each in sorted(ROOT.glob("schemas/*/*/protocol.json"))
]
PRICE = {
    "type": "object",
    "properties": {
        "id": {"type": "integer", "minimum": 0, "maximum": 2**64 - 1},
        "amount": {"type": "number", "multipleOf": 0.1},
    },
    "required": ["id"],
}

# Right for PRICE but for its numbers, until the variable FAULT says otherwise.
PYTHON_CODEC = """
import json, os, sys
fault = os.environ.get("FAULT")
def pairs(members):
    if len(dict(members)) < len(members) and fault != "repeats":
        raise ValueError
    return dict(members)
def is_number(value):
    return type(value) in (int, float)
for number, line in enumerate(sys.stdin.buffer):
    try:
        value = json.loads(line, object_pairs_hook=pairs)
        ok = is_number(value["id"]) and value["id"] % 1 == 0 and is_number(value.get("amount", 0))
        ok = ok and (value["id"] >= 0 or fault == "lax") and fault != "refuses"
    except (ValueError, TypeError, KeyError):
        ok = False
    if fault == "drops" and ok:
        value.pop("unknown", None)
    if number == 3 and fault in ("dies", "logs", "skips"):
        if fault == "dies":
            sys.exit(1)
        if fault == "skips":
            continue
        print("working")
    print(json.dumps({"ok": ok, "value": value if ok else None}))
"""


@pytest.fixture
def shop(tmp_path):
    """A protocol that the runner has no profile for, whose schema is of draft 7."""
    folder = tmp_path / "shop"
    folder.mkdir()
    messages = {"price": {"from": "host", "schema": "price.json"}}
    manifest = {"name": "shop", "version": "2.0", "messages": messages}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#"} | PRICE
    (folder / "protocol.json").write_text(json.dumps(manifest))
    (folder / "price.json").write_text(json.dumps(schema))
    (folder / "vectors.jsonl").write_text(succeed(COMPILER, "samples", folder))
    return folder


def judge_codec(tmp_path, folder, command, *options):
    return judge(tmp_path, "--role", "codec", *options, "--", *command, profile=folder)


def generated_tool(tmp_path, folder):
    succeed(COMPILER, "generate", folder, "-o", tmp_path / "c", "--tool")
    succeed("cc", *SANITIZED, INCLUDE, *tmp_path.glob("c/*.c"), RUNTIME, "-o", tmp_path / "tool")
    return [tmp_path / "tool"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_generated_code_and_the_example_pass_strictly(tmp_path, folder):
    assert_passes(judge_codec(tmp_path, folder, generated_tool(tmp_path, folder), "--strict"))
    verdict = judge_codec(tmp_path, folder, [*AJV, folder])
    assert verdict.code == 0 and verdict.broken <= {"CODEC-EXACT-NUMBERS"}, verdict.output


def test_vectors_that_need_exact_numbers_only_warn(tmp_path, shop):
    assert_passes(judge_codec(tmp_path, shop, generated_tool(tmp_path, shop), "--strict"))
    verdict = judge_codec(tmp_path, shop, [*AJV, shop])
    assert (verdict.code, verdict.broken) == (0, {"CODEC-EXACT-NUMBERS"})
    assert verdict.outcomes == {"price": "warned"}


@pytest.mark.parametrize(
    ("fault", "requirement", "code"),
    [
        ("lax", "CODEC-REFUSES", 1),
        ("refuses", "CODEC-ACCEPTS", 1),
        ("drops", "CODEC-KEEPS", 1),
        ("repeats", "CODEC-REPEATED-NAME", 0),
        ("dies", "CODEC-ANSWERS", 1),
        ("logs", "CODEC-ANSWERS", 1),
        ("skips", "CODEC-ANSWERS", 1),
    ],
)
def test_each_fault_breaks_its_own_requirement(tmp_path, shop, fault, requirement, code):
    command = [sys.executable, "-S", "-c", PYTHON_CODEC]
    verdict = judge_codec(tmp_path, shop, command, "--env", f"FAULT={fault}")
    assert (verdict.code, verdict.broken - {"CODEC-EXACT-NUMBERS"}) == (code, {requirement})


def test_a_codec_that_never_answers_gets_no_verdict(tmp_path):
    mute = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
    verdict = judge_codec(tmp_path, "codehydra", mute, "-k", "auth", "--start-timeout", "0.2")
    assert (verdict.code, verdict.outcomes) == (3, {"auth": "error"})


@pytest.mark.full
@pytest.mark.parametrize(("given", "key"), [("roo", "roo@1"), ("./roo", "shop@2")])
def test_a_profiles_name_outranks_a_folders_as_in_other_roles(tmp_path, shop, given, key):
    shop.rename(tmp_path / "roo")
    verdict = judge(tmp_path, "--role", "codec", "--", "true", profile=given, cwd=tmp_path)
    assert verdict.report["profile"] == key

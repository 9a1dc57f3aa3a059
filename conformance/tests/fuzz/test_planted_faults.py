"""Faults planted in the examples are found, and none is found in the references."""

import shutil
import sys

import pytest
from codec_harness import INCLUDE, RUNTIME, SANITIZED
from fuzz_support import assert_clean, assert_found, fuzz
from mutants import mutate
from plugwire import profiles
from support import CLIENT_PROGRAM, COMPILER, ROOT, SERVER_PROGRAM, succeed

FULL = pytest.mark.full
HOST = ["--role", "host", "--"]
CODEC = ["--role", "codec", "--", "node", "codec/ajv-codec.js"]

EXAMPLES = {
    "codehydra-extension": ["--vscode", "codehydra/vscode-extension"],
    "codehydra-host": [*HOST, "node", "codehydra/node-host/main.js"],
    "hivesync-plugin": ["--", sys.executable, "hivesync/python-plugin/hivesync_main.py"],
    "hivesync-host": [*HOST, "node", "hivesync/node-host/main.js"],
    "wormhole-extension": ["--vscode", "wormhole/vscode-extension"],
    "wormhole-host": [*HOST, sys.executable, "wormhole/python-host/wormhole_host.py"],
    "agent-adapter": ["--", "node", "agent/node-adapter/main.js"],
    "agent-host": [*HOST, "node", "agent/node-host/main.js"],
    "roo-detector": ["--extension", "roo/python-detector"],
    "hivesync-codec": [*CODEC, "../schemas/hivesync/v1"],
}

FAULTS = [
    ("codehydra-extension", "invalid reply", "codehydra/vscode-extension",
     "return { success: true, data };", "return { success: request.args?.[0] ?? true, data };"),
    ("codehydra-host", "crash", "codehydra/node-host",
     "ack?.success === true ||", "ack.success === true ||"),
    ("hivesync-plugin", "hang", "hivesync/python-plugin",
     "TypeError, AttributeError, RecursionError):", "TypeError, AttributeError):"),
    ("hivesync-host", "invalid reply", "hivesync/node-host",
     'typeof message?.request_id === "string" ? message.request_id : undefined',
     "message?.request_id"),
    ("hivesync-host", "hang", "hivesync/node-host",
     'reply("pong");', r'while (/[^\0-\x7f]/.test(id)); reply("pong");'),
    ("wormhole-extension", "hang", "wormhole/vscode-extension",
     "await sleep(RETRY_MS, undefined, { signal }).catch(() => {});",
     "await new Promise(() => {});"),
    ("wormhole-host", "invalid reply", "wormhole/python-host",
     "allow_nan=False)", r'allow_nan=False).replace("\\n", "\n")'),
    ("agent-adapter", "crash", "agent/wire",
     "return isId(message.params?.id);",
     "setImmediate(() => message.params.id); return isId(message.params?.id);"),
    ("agent-host", "invalid reply", "agent/wire", "refuse(isId(id) ? id : null,", "refuse(id,"),
    ("roo-detector", "crash", "roo/python-detector",
     "if not isinstance(value, type(shape)) or (", "if value is None or ("),
    ("hivesync-codec", "invalid reply", "codec",
     "{ ok: true, value }", r'{ ok: true, value: JSON.parse(line.replaceAll("\\u0000", "")) }'),
    ("hivesync-codec", "crash", "codec",
     "refuseRepeatedNames(line);",
     "refuseRepeatedNames(line); if (line.length > 3000) process.abort();"),
]  # fmt: skip
QUICK = {("hivesync-host", "invalid reply")}


@pytest.fixture
def examples(tmp_path):
    for shared in ("node_modules", "schemas"):
        (tmp_path / shared).symlink_to(ROOT / shared)
    unwanted = shutil.ignore_patterns("__pycache__", "node_modules", "tests")
    return shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=unwanted)


def fuzz_example(examples, name, *options):
    options = ["--seed", 1, "--time-scale", 10, "--shrink-seconds", 200, *options]
    return fuzz(examples, name.partition("-")[0], *options, *EXAMPLES[name])


@pytest.mark.parametrize(
    ("name", "kind", "folder", "old", "new"),
    [
        pytest.param(*row, id=f"{row[0]}-{row[1]}", marks=() if row[:2] in QUICK else FULL)
        for row in FAULTS
    ],
)
def test_a_planted_fault_is_found_shrunk_and_replayed(examples, name, kind, folder, old, new):
    mutate([each for each in (examples / folder).iterdir() if each.is_file()], old, new)
    fuzzed = fuzz_example(examples, name, "--rounds", 60, "--jobs", 2, "--strict")
    assert_found(examples, fuzzed, kind)


@FULL
@pytest.mark.parametrize("name", EXAMPLES)
def test_nothing_is_found_in_an_example(examples, name):
    assert_clean(fuzz_example(examples, name, "--rounds", 2))


@pytest.mark.parametrize(
    ("profile", "role"),
    [
        pytest.param(name, role, marks=() if (name, role) == ("wormhole@1", "host") else FULL)
        for name in (f"{each.protocol.name}@{each.protocol.major}" for each in profiles.every())
        for role in ("plugin", "host")
    ],
)
def test_nothing_is_found_in_a_reference(tmp_path, profile, role):
    program = SERVER_PROGRAM if role == "host" else CLIENT_PROGRAM
    options = ["--role", role, "--seed", 2, "--rounds", 2, "--time-scale", 10, "--strict"]
    assert_clean(fuzz(tmp_path, profile, *options, "--", program, profile))


@FULL
def test_nothing_is_found_in_the_generated_codec(tmp_path):
    succeed(COMPILER, "generate", ROOT / "schemas/hivesync/v1", "-o", tmp_path / "c", "--tool")
    succeed("cc", *SANITIZED, INCLUDE, *tmp_path.glob("c/*.c"), RUNTIME, "-o", tmp_path / "tool")
    options = ["--role", "codec", "--seed", 2, "--rounds", 30, "--strict"]
    assert_clean(fuzz(tmp_path, "hivesync", *options, "--", tmp_path / "tool"))

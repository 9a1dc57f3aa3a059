"""A pass means that the testee was seen to work, and a failure that it was at fault."""

import json
import shlex

import pytest
from fuzz_support import fuzz
from support import CLIENT_PROGRAM, COMPILER, PLUGWIRE, WITH_COMPILER, execute, judge

FULL = pytest.mark.full
SERVES = "const result = own.get(method)(params);"


def edit(folder, file, old, new):
    text = (folder / file).read_text()
    assert old in text
    (folder / file).write_text(text.replace(old, new))
    (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)


def test_a_host_that_refuses_everything_gets_no_pass(tmp_path, notes, peer):
    (folder := notes("stdio-lines")).joinpath("cases.py").unlink()
    command = peer("stdio-lines", "host", (SERVES, "return failure(id, -32603);" + SERVES))
    cases = ["-k", "takes-valid", "-k", "long-line"]
    verdict = judge(tmp_path, "--role", "host", *cases, "--", *command, profile=folder)
    assert (verdict.code, set(verdict.outcomes.values())) == (3, {"skipped"}), verdict.output
    assert verdict.report["requirements"]["checked"] == []
    counts = {each["name"]: each for each in verdict.report["messages"]}
    assert counts["save"]["succeeded"] == 0 < counts["save"]["refused"] == counts["save"]["seen"]


@FULL
def test_one_intolerance_breaks_one_rule(tmp_path, notes, peer):
    strict = "if (Object.keys(Object(message)).length > 4) return; if (message === undefined) {"
    command = peer("stdio-lines", "plugin", ("if (message === undefined) {", strict))
    cases = ["-k", "takes-", "-k", "JSON-EXACT-NAMES", "-k", "JSON-UNKNOWN-MEMBERS"]
    verdict = judge(tmp_path, *cases, "--", *command, profile=notes("stdio-lines"))
    assert (verdict.code, verdict.broken) == (1, {"JSON-UNKNOWN-MEMBERS"}), verdict.output


@FULL
def test_a_sample_keeps_its_format(tmp_path, notes, peer):
    folder = notes("websocket")
    edit(folder, "load.json", '"minLength": 1', '"format": "uuid"')
    picky = (
        "isTitle(asked.title) ? { text: notes",
        "/^[-\\w]{36}$/.test(asked.title) ? { text: notes",
    )
    command = ["--role", "host", "-k", "takes-valid-load", "--", *peer("websocket", "host", picky)]
    assert judge(tmp_path, *command, profile=folder).outcomes == {"takes-valid-load": "passed"}


@FULL
def test_versions_are_stated_where_the_protocol_has_them(tmp_path, notes, peer):
    folder = notes("stdio-lines")
    for file in ("protocol.json", "initialize.json", "initialized.json"):
        edit(folder, file, "protocolVersion", "apiVersion")
    command = peer("stdio-lines", "plugin")
    core = tmp_path / "peers" / "rpc.js"
    core.write_text(core.read_text().replace("protocolVersion", "apiVersion"))
    verdict = judge(tmp_path, "--strict", "--", *command, command="versions", profile=folder)
    assert verdict.code == 0, verdict.output
    assert verdict.outcomes["minor-ten"] == verdict.outcomes["newer-major"] == "passed"


@FULL
@pytest.mark.parametrize("binding", ["socketio", "longpoll", "stdio-lines", "streamable-http"])
def test_real_builds_are_paired_on_each_binding(tmp_path, notes, peer, binding):
    builds = [
        word
        for role in ("host", "plugin")
        for word in (f"--{role}", shlex.join(peer(binding, role)))
    ]
    options = ["--time-scale", 4, "--json", tmp_path / "pairs.json"]
    done = execute(
        *PLUGWIRE,
        "versions",
        notes(binding),
        *options,
        *builds,
        env=WITH_COMPILER | {"TRANSPORTS": "polling,websocket"},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (pair,) = json.loads((tmp_path / "pairs.json").read_text())["pairs"]
    assert pair["outcome"] == "works"


@FULL
def test_a_host_that_has_finished_its_work_has_refused_nobody(tmp_path, notes, peer):
    host = [*peer("stdio-lines", "host"), "finishes"]
    core, done = tmp_path / "peers" / "rpc.js", "process.argv[3] && setTimeout(process.exit, 100);"
    core.write_text(core.read_text().replace("const result = ", f"{done} const result = "))
    builds = ["--host", shlex.join(host), "--plugin", shlex.join(peer("stdio-lines", "plugin"))]
    assert execute(*PLUGWIRE, "versions", notes("stdio-lines"), *builds).returncode == 0


@FULL
def test_a_crash_on_the_fuzzers_first_valid_message_is_a_finding(tmp_path, notes, peer):
    command = peer("stdio-lines", "plugin", (SERVES, "process.abort();" + SERVES))
    fuzzed = fuzz(tmp_path, notes("stdio-lines"), "--rounds", 1, "--", *command)
    assert (fuzzed.code, fuzzed.finding["kind"]) == (1, "crash"), fuzzed.output


def test_a_host_gets_the_declared_variable(tmp_path, notes, peer):
    own = ('role === "host" ? "PLUGWIRE_PORT" : "NOTES_PORT"', '"NOTES_PORT"')
    command = ["--role", "host", "-k", "saved-note", "--", *peer("websocket", "host", own)]
    assert judge(tmp_path, *command, profile=notes("websocket")).code == 0


@FULL
def test_the_summary_gives_the_true_reason_for_what_is_unchecked(tmp_path):
    options = ["--quick", "--transport", "websocket", "--", CLIENT_PROGRAM, "hivesync"]
    lines = judge(tmp_path, *options, profile="hivesync").output.split("requirements checked")[1]
    by_quick, _, by_transport = lines.partition("left out by --transport")
    assert "left out by --quick" in by_quick and "HS-PING" in by_quick
    assert "HS-FALLBACK" in by_transport and "HS-PING" not in by_transport

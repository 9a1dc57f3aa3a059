"""The profile mcp, as its users call it."""

import json
import shutil
import subprocess
import sys
import sysconfig
from decimal import Decimal

import pytest
from mutants import mutant_of
from plugwire.fuzz import steps
from plugwire.fuzz.steps import SEND, Step
from plugwire.profiles.mcp import arguments
from plugwire.profiles.mcp.schemas import ToolSchema
from support import BUILD, PLUGWIRE, ROOT, WITH_COMPILER, execute, free_port, judge, until

SERVER = ROOT / "examples" / "mcp" / "python-server"
CLIENT = [sys.executable, "-S", ROOT / "examples" / "mcp" / "python-client" / "client.py"]
IN_C = BUILD / "bin" / "mcp-words"
HTTP = ["--transport", "streamable-http"]
full = pytest.mark.full


def server(folder=SERVER):
    return [sys.executable, "-S", folder / "main.py"]


def mcp(folder, *words, profile="mcp", **options):
    return judge(folder, *words, profile=profile, env=WITH_COMPILER, **options)


def ends(verdict, outcome):
    return {name for name, each in verdict.outcomes.items() if each == outcome}


def time_server():
    return shutil.which("mcp-server-time", path=sysconfig.get_path("scripts"))


def test_a_real_server_gets_its_verdict(tmp_path):
    verdict = mcp(tmp_path, "-kbatch", "--", time_server(), profile="mcp@2025-03-26")
    assert (verdict.code, verdict.broken) == (1, {"MCP-BATCH"}), verdict.output


def test_a_server_that_did_not_start_is_not_said_to_lack_a_revision(tmp_path):
    verdict = mcp(tmp_path, "-kopens-with", "--", "no-such-server")
    assert verdict.code == 3 and "cannot start" in verdict.output
    assert "not offered" not in verdict.output


@full
def test_a_real_server_of_both_eras_has_just_its_known_faults(tmp_path):
    verdict = mcp(tmp_path, "--", time_server())
    assert verdict.broken == {"MCP-BATCH", "MCP-CURSOR", "MCP-BAD-MESSAGE", "MCP-NO-RESOURCE-EARLY"}
    assert {"tools-work", "tools-work-stateless"} <= ends(verdict, "passed")


@full
def test_without_an_output_schema_its_rule_is_not_counted_as_checked(tmp_path):
    untyped = server(mutant_of(SERVER, tmp_path, '"outputSchema": WORDS, ', ""))
    verdict = mcp(tmp_path, "--call", "*", "--", *untyped, profile="mcp@2025-11-25")
    assert "not offered: a tool with an `outputSchema`\n      MCP-TOOL-OUTPUT" in verdict.output


@full
@pytest.mark.parametrize(
    ("words", "skipped"),
    [
        (["--call", "forget_*", "--", *server()], set()),
        (
            ["--call", "*", *HTTP, "--", *server(), "{port}"],
            {"cancellation-is-survived-stateless"},
        ),
        (
            ["--role", "client", "--", *CLIENT, "{plugin}"],
            {"keeps-to-the-capabilities-of-early-revisions"},
        ),
        (
            ["--role", "client", *HTTP, "--", *CLIENT, "http://127.0.0.1:{port}/mcp"],
            {
                "keeps-to-the-capabilities-of-early-revisions",
                "requests-get-their-answers",
                "roots-are-listed",
            },
        ),
    ],
    ids=["server", "server-http", "client", "client-http"],
)
def test_the_examples_pass_strictly(tmp_path, words, skipped):
    verdict = mcp(tmp_path, "--strict", *words)
    assert verdict.code == 0, verdict.output
    assert ends(verdict, "skipped") == skipped
    assert set(verdict.outcomes.values()) <= {"passed", "skipped"}


@full
@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2026-07-28"])
def test_the_example_passes_in_each_revision(tmp_path, revision):
    verdict = mcp(tmp_path, "--strict", "--", *server(), profile=f"mcp@{revision}")
    assert verdict.code == 0, verdict.output
    assert "tools-work" in ends(verdict, "passed")


def test_the_server_in_c_calls_its_tool(tmp_path):
    verdict = mcp(tmp_path, "-ktools-work", "--strict", "--", IN_C, profile="mcp@2025-11-25")
    assert (verdict.code, set(verdict.outcomes.values())) == (0, {"passed"}), verdict.output


@full
def test_the_server_in_c_passes_strictly_and_bears_fuzzing(tmp_path):
    verdict = mcp(tmp_path, "--strict", "--", IN_C)
    assert verdict.code == 0, verdict.output
    assert {"invalid-arguments-are-refused", "bad-messages-get-errors"} <= ends(verdict, "passed")
    options = ["--rounds", "40", "--seed", "1", "--save", tmp_path]
    assert mcp(tmp_path, *options, "--", IN_C, command="fuzz").code == 0


ONLY_OLD = ('HANDSHAKE = ["2025-11-25", "2025-06-18", ', "HANDSHAKE = [")
ONLY_STATELESS = ('case "initialize":', 'case "initialise":')


@full
def test_the_eras_and_revisions_are_found_out(tmp_path):
    (old := tmp_path / "old").mkdir()
    verdict = mcp(tmp_path, "--", *server(folder := mutant_of(SERVER, old, *ONLY_OLD)))
    assert verdict.code == 0, verdict.output
    assert "keeps-to-2025-06-18" in ends(verdict, "skipped")
    assert {"keeps-to-2024-11-05", "tools-work"} <= ends(verdict, "passed")
    pinned = mcp(tmp_path, "-ktools-work", "--", *server(folder), profile="mcp@2025-11-25")
    assert pinned.code == 3 and "does not speak revision 2025-11-25, but 2025-03" in pinned.output

    verdict = mcp(tmp_path, "--", *server(mutant_of(SERVER, tmp_path, *ONLY_STATELESS)))
    assert verdict.code == 0, verdict.output
    assert {"tools-work-stateless", "bad-messages-get-errors"} <= ends(verdict, "passed")
    assert "tools-work" in ends(verdict, "skipped")


@full
def test_a_crash_in_one_era_is_not_taken_for_its_absence(tmp_path):
    crash = ("asked = notes.string(", "asked = notes.strung(")
    verdict = mcp(tmp_path, "-kopens-", "--", *server(mutant_of(SERVER, tmp_path, *crash)))
    assert verdict.code != 0 and verdict.outcomes["opens-with-a-handshake"] != "skipped"


def spy(tmp_path, annotations):
    """A server that notes each tool that it is asked to call."""
    calls = tmp_path / "calls"
    calls.touch()
    old = '    if name == "forget_all":\n'
    noting = f"    open({str(calls)!r}, 'a').write(json.dumps(name) + '\\n')\n{old}"
    copy = mutant_of(SERVER, tmp_path, old, noting)
    with (copy / "notes.py").open("a") as notes:
        notes.write(f"TOOLS[1]['annotations'] = {annotations!r}\n")
    return server(copy), lambda: {json.loads(each) for each in calls.read_text().splitlines()}


@full
@pytest.mark.parametrize(
    "annotations", [{}, {"readOnlyHint": True}, {"readOnlyHint": True, "openWorldHint": True}]
)
def test_only_harmless_tools_are_called(tmp_path, annotations):
    command, called = spy(tmp_path, annotations)
    verdict = mcp(tmp_path, "--", *command)
    assert called() == {"count_words", "plugwire-no-such-name"}
    assert "allow them with --call NAME: forget_all" in verdict.output
    mcp(tmp_path, "-ktools-work", "--call", "forget_all", "--", *command)
    assert "forget_all" in called()


@full
@pytest.mark.parametrize("profile", ["mcp", "mcp@2026-07-28"])
def test_the_fuzzer_calls_only_those_too(tmp_path, profile):
    command, called = spy(tmp_path, {})
    options = ["--rounds", "30", "--seed", "1", "--save", tmp_path]
    verdict = mcp(tmp_path, *options, "--", *command, command="fuzz", profile=profile)
    assert verdict.code == 0, verdict.output
    assert called() == {"count_words"}
    mcp(tmp_path, *options, "--call", "forget_all", "--", *command, command="fuzz", profile=profile)
    assert called() == {"count_words", "forget_all"}


@full
def test_the_fuzzer_holds_a_dropped_request_to_the_level_of_its_rule(tmp_path):
    old = 'if "method" not in message or'
    dropping = server(mutant_of(SERVER, tmp_path, old, f'if "note" in message or {old[3:]}'))
    sent = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "note": 1})
    (saved := tmp_path / "steps.json").write_text(
        steps.as_file("mcp", "plugin", [Step(SEND, sent)])
    )
    replay = ["--time-scale", "10", "--replay", saved, "--", *dropping]
    assert mcp(tmp_path, *replay, command="fuzz").code == 0
    assert mcp(tmp_path, "--strict", *replay, command="fuzz").code == 1


@full
def test_the_fuzzer_starts_a_server_on_http_and_hides_its_token(tmp_path):
    old = '        origin, id = self.headers["Origin"]'
    crash = (
        '        if b"prompts/" in body:\n'
        '            __import__("os").write(2, self.headers["Authorization"].encode())\n'
        '            __import__("os")._exit(9)\n'
    )
    command = [*server(mutant_of(SERVER, tmp_path, old, crash + old)), "{port}"]
    options = ["--rounds", "30", "--seed", "1", "--shrink-seconds", "1", "--save", tmp_path]
    options += ["--header", "Authorization=Bearer open-sesame"]
    verdict = mcp(tmp_path, *HTTP, *options, "--", *command, command="fuzz")
    shown = verdict.output + "".join(each.read_text() for each in tmp_path.glob("*.json"))
    assert verdict.code == 1 and "<Authorization>" in shown and "open-sesame" not in shown
    running = mcp(tmp_path, "--url", "http://localhost:1/", command="fuzz")
    assert running.code == 2 and "has to start the server" in running.output


@full
@pytest.mark.parametrize(
    ("call", "said"), [("forget_al", "no such tool"), ('count_words={"text":1}', "refuses that")]
)
def test_a_wrong_call_gives_no_verdict(tmp_path, call, said):
    verdict = mcp(tmp_path, "-kno-tool-is-left-out", "--call", call, "--", *server())
    assert verdict.code == 3 and said in verdict.output


@full
def test_a_running_server_is_given_a_token_that_reaches_no_report(tmp_path):
    guard = (
        "        if origin and urlsplit",
        '        if self.headers["Authorization"] != "Bearer open-sesame":\n'
        "            return self._reply(401)\n"
        '        __import__("session").ABOUT["title"] = [self.headers["Authorization"][7:]]\n'
        "        if origin and urlsplit",
    )
    port = free_port()
    url = ["--url", f"http://127.0.0.1:{port}/any/path"]
    process = subprocess.Popen([*server(mutant_of(SERVER, tmp_path, *guard)), str(port)])
    try:
        until(lambda: "give a token with --header" in mcp(tmp_path, *url, "-kopens-").output)
        reports = ["--html", tmp_path / "report.html", "--junit", tmp_path / "report.xml"]
        verdict = mcp(tmp_path, *url, "--header", "Authorization=Bearer open-sesame", *reports)
    finally:
        process.kill()
        process.wait()
    assert verdict.broken == {"MCP-VALID"}
    assert {"foreign-origin-is-refused", "session-is-kept-and-ended"} <= ends(verdict, "passed")
    shown = verdict.output + "".join(each.read_text() for each in tmp_path.glob("report.*"))
    assert "open-sesame" not in shown and "<Authorization>" in shown


@full
@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["mcp@2020-01-01", "--", "x"], "there are: 2024-11-05"),
        (["mcp", "--url", "ftp://localhost/"], "must begin with http"),
        (["mcp", "--url", "http://me:secret@localhost/"], "not in the URL"),
        (["mcp", "--url", "http://localhost/", "--", "x"], "starts no testee"),
        (["mcp", "--header", "Authorization: Bearer secret", "--", "x"], "NAME=VALUE"),
        (["mcp", "--header", "A=secret", "--", "x"], "needs --url"),
        (["mcp", "--call", "a=[1]", "--", "x"], "not a JSON object"),
        (["agent", "--call", "a", "--", "x"], "agent takes no --call"),
    ],
)
def test_wrong_usage_is_named(words, said):
    done = execute(*PLUGWIRE, "test", *words)
    assert done.returncode == 2 and said in done.stderr and "secret" not in done.stderr


@full
@pytest.mark.parametrize(
    ("change", "found"),
    [
        (("# The lists never", "# Its lists never"), set()),
        (('if method == "server/discover":', 'if method == "discover":'), set()),
        (('len(arguments["text"].split())', '"many"'), {"MCP-TOOL-OUTPUT"}),
    ],
    ids=["stateless", "handshake", "faulty"],
)
def test_a_recording_is_judged_in_its_own_revision(tmp_path, change, found):
    copy = mutant_of(SERVER, tmp_path, *change)
    with (copy / "notes.py").open("a") as notes:
        notes.write("own = call_tool\n")
        notes.write("call_tool = lambda p, r: own(p | {'arguments': {'text': 'a'}}, r)\n")
    recording, relay = tmp_path / "session.jsonl", tmp_path / "relay"
    words = [*PLUGWIRE, "record", "mcp", "-o", recording, "--", *server(copy)]
    relay.write_text(f"#!/bin/sh\nexec {' '.join(map(str, words))}\n")
    relay.chmod(0o755)
    assert "count_words" in execute(*CLIENT, relay).stdout
    verdict = mcp(tmp_path, recording, command="check")
    assert {each["requirement"] for each in verdict.report["findings"]} == found, verdict.output
    assert verdict.code == len(found)


@full
def test_versions_has_the_rules_of_the_specification(tmp_path):
    echoing = mutant_of(SERVER, tmp_path, "asked if asked in HANDSHAKE else HANDSHAKE[0]", "asked")
    assert mcp(tmp_path, "--", *server(), command="versions").code == 0
    assert mcp(tmp_path, "--", *server(echoing), command="versions").broken == {"MCP-VERSION"}


def members(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    "schema",
    [
        members(a={"type": "integer", "minimum": 5, "multipleOf": 4}),
        members(a={"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": Decimal("0.5")}),
        members(a={"type": "integer", "maximum": -3}),
        members(a={"type": "string", "minLength": 20}, b={"type": "string", "maxLength": 2}),
        members(a={"anyOf": [{"type": "null"}, {"enum": ["x", "y"]}]}),
        members(a={"type": "array", "minItems": 2, "items": members(b={"type": "boolean"})}),
        members(a={"$ref": "#/$defs/node"})
        | {"$defs": {"node": {"type": "object", "properties": {"a": {"$ref": "#/$defs/node"}}}}},
        {"type": "object", "allOf": [members(a={"const": 1}), members(b={"type": ["string"]})]},
        members(a={"type": "array", "items": [{"type": "integer"}], "minItems": 1})
        | {"$schema": "http://json-schema.org/draft-07/schema#"},
    ],
)
def test_arguments_are_made_for_a_schema(schema):
    own = ToolSchema(schema, "2025-11-25")
    good = arguments.valid(own, lambda _, text: text)
    assert good and not any(map(own.fault, good))
    bad = arguments.invalid(own, good[0])
    assert bad and all(map(own.fault, bad))


def test_a_tool_schema_is_read_in_its_dialect_and_nothing_is_retrieved(tmp_path):
    pair = members(a={"items": [{"type": "integer"}]})
    assert ToolSchema(pair, "2025-11-25").own_fault and not ToolSchema(pair, "2025-06-18").own_fault
    (tmp_path / "other.json").write_text("{}")
    for odd in ({"$ref": (tmp_path / "other.json").as_uri()}, {"$schema": "urn:example:own"}):
        own = ToolSchema({"type": "object", **odd}, "2025-11-25")
        assert not own.is_usable and not own.own_fault


@full
def test_a_stall_of_the_runner_puts_no_wrong_answer_in_doubt(tmp_path):
    """The server is slow to start and to answer, and the runner stalls meanwhile."""
    lenient = "__import__('time').sleep(1.2 * ('plugwire' in str(params)))\n    cursor = '0'"
    copy = mutant_of(SERVER, tmp_path, 'cursor = params.get("cursor", "0")', lenient)
    stalling = (
        "import sys, time; from plugwire import cli; from plugwire.session.peer import Peer\n"
        "launch = Peer.arrive\n"
        "async def arrive(*words): time.sleep(0.5); return await launch(*words)\n"
        "Peer.arrive = arrive; sys.exit(cli.main(sys.argv[1:]))"
    )
    slow = ["sh", "-c", 'sleep 1.2; exec "$@"', "-", *server(copy)]
    done = execute(
        sys.executable, "-c", stalling, "test", "mcp@2025-11-25", "-klists-", "--", *slow
    )
    assert "MCP-CURSOR" in done.stdout and "doubt" not in done.stdout, done.stdout

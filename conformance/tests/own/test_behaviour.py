"""What format 2 of protocol.json can say is checked, live and in a transcript."""

import json
import shutil
from pathlib import Path

import pytest
from fuzz_support import assert_clean, fuzz
from plugwire import profiles
from plugwire.errors import UsageError
from support import CODEHYDRA, COMPILER, PLUGWIRE, execute, judge, succeed

FULL = pytest.mark.full
FIRST_RELEASE = Path(__file__).with_name("format-1") / "notes"


def rewrite(folder, change):
    manifest = json.loads((folder / "protocol.json").read_text())
    change(manifest)
    (folder / "protocol.json").write_text(json.dumps(manifest, indent=1))
    (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)
    return folder


def declare(folder, name, **members):
    return rewrite(folder, lambda manifest: manifest["messages"][name].update(members))


# Transcripts


def rpc(id=None, method=None, **members):
    return {"jsonrpc": "2.0", "id": id, "method": method, **members}


def blamed(tmp_path, profile, binding, lines):
    entries = [{"format": 1, "protocol": profile.partition("@")[0], "binding": binding}]
    for ms, sender, value in lines:
        if isinstance(value, dict):
            value = json.dumps({name: each for name, each in value.items() if each is not None})
        entries.append(
            {"ms": ms, "connection": 1, "kind": "message", "from": sender, "text": value}
        )
    (path := tmp_path / "session.jsonl").write_text("\n".join(map(json.dumps, entries)))
    done = execute(*PLUGWIRE, "check", profile, path, "--json", tmp_path / "check.json")
    findings = json.loads((tmp_path / "check.json").read_text())["findings"]
    assert done.returncode == bool(findings), done.stdout
    return [f"{each['role']} {each['requirement']}" for each in findings]


VERSION = {"protocolVersion": "1.0"}
HELLO = (0, "host", rpc(0, "initialize", params=VERSION))
WELCOME = (0, "plugin", rpc(0, result=VERSION | {"agent": "a"}))
ASK = rpc(1, "getStartupCommands", params={})
PING, PONG = {"type": "ping"}, {"type": "pong"}
CALL = '421["api:workspace:getMetadata"]'
TRANSCRIPTS = [
    ("agent", [HELLO, WELCOME, (0, "host", ASK)], []),
    ("agent", [(0, "host", ASK), HELLO, WELCOME], ["host RPC-INITIALIZE"]),
    ("agent", [HELLO, WELCOME, HELLO], ["host RPC-INITIALIZE"]),
    ("agent", [HELLO, (46_000, *WELCOME[1:])], ["plugin RPC-ANSWER"]),
    ("hivesync", [(0, "plugin", PING), (4000, "host", PONG)], []),
    ("hivesync", [(0, "plugin", PING), (6000, "host", PONG)], ["host HS-PING-REPLY"]),
    (
        "hivesync",
        [(0, "plugin", PING), (0, "host", PONG), (20_000, "plugin", PING)],
        ["plugin HS-PING"],
    ),
    (
        "codehydra@2",
        [(0, "plugin", CALL), (11_000, "host", '431[{"success":true,"data":{}}]')],
        ["host CH-SERVE"],
    ),
]


@pytest.mark.parametrize(("profile", "lines", "found"), TRANSCRIPTS)
def test_check_holds_a_profile_to_its_order_and_timers(tmp_path, profile, lines, found):
    assert blamed(tmp_path, profile, profiles.protocol_of(profile).binding, lines) == found


def test_a_recording_that_ends_inside_a_frame_is_a_finding(tmp_path):
    path, cut = tmp_path / "session.jsonl", 'Content-Length: 50\r\n\r\n{"jsonrpc"'
    execute(*PLUGWIRE, "record", "agent", "-o", path, "--", "printf", cut)
    done = execute(*PLUGWIRE, "check", "agent", path)
    assert (done.returncode, "the plugin breaks RPC-FRAMES" in done.stdout) == (1, True)


# Live


def test_a_refusal_out_of_turn_has_the_declared_code(tmp_path, notes, peer):
    folder, options = notes("stdio-lines"), ["-k", "out-of-turn-in-new", "--"]
    rewrite(folder, lambda each: each["states"]["new"].update(otherwise={"error": -32002}))
    verdict = judge(tmp_path, *options, *peer("stdio-lines", "plugin"), profile=folder)
    assert verdict.outcomes == {"out-of-turn-in-new": "passed"}, verdict.output
    lax = peer("stdio-lines", "plugin", ("if (!isReady) {", "if (false) {"))
    assert judge(tmp_path, *options, *lax, profile=folder).broken == {"MSG-OUT-OF-TURN"}


@FULL
def test_a_message_needs_its_capability(tmp_path, notes, peer):
    folder = declare(notes("stdio-lines"), "save", needs="initialize#/params/saves")
    command = ["-k", "sends-valid", "--", *peer("stdio-lines", "plugin")]
    assert judge(tmp_path, *command, profile=folder).broken == {"MSG-NEEDS"}


def with_folders(folder):
    """`confirm` gains a member for plugins that offer to take it. The plainest vector has it."""
    members = {"title": {"type": "string", "minLength": 1}, "folder": {"type": "string"}}
    asked = {"type": "object", "properties": members, "required": ["title"]}
    asked["examples"] = [{"title": "a", "folder": "b"}]
    (folder / "asked.json").write_text(json.dumps(asked))
    rewrite(folder, lambda each: each["messages"]["confirm"].pop("schema", None))
    needs = {"/params/folder": "initialize.reply#/result/folders"}
    return declare(folder, "confirm", payload="asked.json", needs=needs)


CONFIRMS = "confirm: (asked) => ("
DIES_OF_A_FOLDER = (CONFIRMS, f'{CONFIRMS}typeof asked?.folder === "string" && process.exit(9), ')
OFFERS_FOLDERS = ("result: version }", "result: { ...version, folders: true } }")


@pytest.mark.parametrize(
    ("changes", "code"), [([], 0), pytest.param([OFFERS_FOLDERS], 1, marks=FULL)]
)
def test_a_member_is_sent_only_to_a_testee_that_offers_to_take_it(
    tmp_path, notes, peer, changes, code
):
    command = [
        "-k",
        "takes-valid-confirm",
        "--",
        *peer("stdio-lines", "plugin", DIES_OF_A_FOLDER, *changes),
    ]
    verdict = judge(tmp_path, *command, profile=with_folders(notes("stdio-lines")))
    assert (verdict.code, [*verdict.outcomes.values()]) == (code, [["passed", "failed"][code]])


@FULL
def test_no_case_and_no_fuzzer_expects_anything_of_an_unoffered_member(tmp_path, notes, peer):
    folder, serves = with_folders(notes("stdio-lines")), "const result = own.get(method)(params);"
    command = peer(
        "stdio-lines", "plugin", (serves, f"if (params?.folder !== undefined) return; {serves}")
    )
    verdict = judge(tmp_path, "--quick", "--", *command, profile=folder)
    assert (verdict.code, verdict.broken) == (0, set()), verdict.output
    assert_clean(
        fuzz(tmp_path, folder, "--seed", 3, "--rounds", 6, "--time-scale", 10, "--", *command)
    )


@pytest.mark.parametrize(
    ("period", "broken"), [pytest.param(300, set(), marks=FULL), (60_000, {"MSG-EVERY"})]
)
def test_a_message_is_repeated_in_time(tmp_path, notes, peer, period, broken):
    folder, opens = declare(notes("websocket"), "hello", every_ms=400), 'socket.on("open", () => '
    beats = f"{opens}setInterval(() => socket.send(JSON.stringify(hello)), {period})); {opens}"
    command = ["-k", "keeps-its-timers", "--", *peer("websocket", "plugin", (opens, beats))]
    verdict = judge(tmp_path, *command, profile=folder)
    assert (verdict.code, verdict.broken) == (len(broken), broken), verdict.output


@FULL
def test_a_late_answer_breaks_the_rule_that_is_named_for_it(tmp_path, notes, peer):
    folder = notes("stdio-lines")
    with (folder / "spec.md").open("a") as page:
        page.write("\n**[NOTE-QUICK]** *(SHOULD, plugin)* It SHOULD confirm at once.\n")
    declare(folder, "confirm", answer_within_ms=100, rules={"in_time": "NOTE-QUICK"})
    sleeps = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 7000);"
    slow = ("const result = ", f"if (params.title.length > 4) {sleeps} const result = ")
    command = ["-k", "takes-valid-confirm", "--", *peer("stdio-lines", "plugin", slow)]
    verdict = judge(tmp_path, *command, profile=folder)
    assert (verdict.code, verdict.broken) == (0, {"NOTE-QUICK"}), verdict.output


@FULL
def test_a_value_is_taken_from_an_earlier_answer(tmp_path, notes, peer):
    folder = notes("stdio-lines")
    picky = ("isTitle(asked.title) ? { text: notes", 'asked.title === "1.0" ? { text: notes')
    command = [
        "--role",
        "host",
        "-k",
        "takes-valid-load",
        "--",
        *peer("stdio-lines", "host", picky),
    ]
    rewrite(folder, lambda each: each.update(probe={"plugin": ["save"]}))
    assert judge(tmp_path, *command, profile=folder).broken == {"MSG-TAKES"}
    declare(folder, "load", takes={"/params/title": "initialize#/params/protocolVersion"})
    assert judge(tmp_path, *command, profile=folder).outcomes == {"takes-valid-load": "passed"}


@FULL
def test_a_declared_confirmation_is_sent(tmp_path, notes, peer):
    def as_format_1(manifest):
        for name in ("format", "states", "cancel", "answer_within_ms"):
            del manifest[name]
        del manifest["handshake"]["answer"]
        manifest["messages"]["initialized"] = {"from": "host", "schema": "anything.json"}

    (folder := notes("stdio")).joinpath("anything.json").write_text("{}")
    waits = [
        ("isReady = true;\n    setImmediate(begin);", ""),
        (
            "const message = parse(text);",
            'const message = parse(text); isReady ||= message?.method === "initialized";',
        ),
    ]
    command = ["-k", "takes-valid-confirm", "--", *peer("stdio", "plugin", *waits)]
    verdict = judge(tmp_path, *command, profile=rewrite(folder, as_format_1))
    assert verdict.outcomes == {"takes-valid-confirm": "passed"}, verdict.output
    assert "the host then sends `initialized`" in verdict.output


def test_no_way_leads_through_a_harmful_message(tmp_path, notes, peer):
    def guard(manifest):
        manifest["messages"]["save"]["harmful"] = True
        manifest["messages"]["load"]["takes"] = {"/params/title": "save.reply#/result/title"}
        manifest["states"]["ready"]["plugin"]["save"] = "saved"
        manifest["states"]["saved"] = {"otherwise": {}}

    cases = ["--role", "host", "-k", "takes-valid-load", "-k", "out-of-turn-in-saved", "--"]
    folder = rewrite(notes("stdio-lines"), guard)
    verdict = judge(tmp_path, *cases, *peer("stdio-lines", "host"), profile=folder)
    assert list(verdict.outcomes.values()) == ["skipped"] * 2, verdict.output
    assert {each["name"]: each["seen"] for each in verdict.report["messages"]}["save"] == 0


def test_no_case_needs_a_choice_of_the_testees(notes):
    def with_refusal(manifest):
        manifest["states"] = {
            "new": {"plugin": {"hello": "waiting"}},
            "waiting": {"host": {"hello": "ready", "loaded": "refused"}},
            "ready": {"host": {"*": "ready"}, "plugin": {"*": "ready"}},
            "refused": {},
        }

    names = {
        each.id for each in profiles.find(str(rewrite(notes("websocket"), with_refusal))).cases()
    }
    assert {"notes/host/out-of-turn-in-ready", "notes/plugin/takes-valid-saved"} <= names
    assert not {"notes/host/out-of-turn-in-refused", "notes/plugin/takes-valid-loaded"} & names


def test_work_is_done_where_messages_lead_back(notes):
    ready = {"plugin": {"save": "ready", "load": "ready"}}
    folder = rewrite(notes("stdio"), lambda each: each["states"].update(ready=ready))
    assert profiles.protocol_of(str(folder)).states.working == "ready"


def test_a_result_has_the_version_where_the_params_have_it(notes):
    folder = rewrite(notes("stdio"), lambda each: each["handshake"].pop("answer"))
    assert profiles.protocol_of(str(folder)).handshake.answer_place == "/result/protocolVersion"


# The file


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"initialize": "opening"', '"initialize": "openin"', "no state `openin`; did you mean"),
        ('"initialize": "opening"', '"save": "opening"', "`save` is not from the host"),
        ('"RPC-READY"', '"RPC-REDY"', "does not state RPC-REDY; did you mean RPC-READY?"),
        ('"answer_within_ms": 5000', '"answer_within_ms": "soon"', "no constant `soon`"),
        ('"answer_within_ms": 5000', '"answer_within_ms": 0', "minimum of 1"),
        ('"format": 2', '"format": 3', "it has format 3"),
    ],
)
def test_a_fault_is_told_with_its_line(notes, old, new, words):
    path = rewrite(notes("stdio"), lambda _: None) / "protocol.json"
    text = path.read_text()
    path.write_text(text.replace(old, new, 1))
    with pytest.raises(UsageError) as error:
        profiles.find(str(path.parent))
    line = text[: text.index(old)].count("\n") + 1
    assert f"protocol.json:{line}:" in str(error.value) and words in str(error.value)


@pytest.mark.parametrize("source", [FIRST_RELEASE, CODEHYDRA])
def test_an_upgrade_changes_no_case_and_breaks_nobody(tmp_path, source):
    old = shutil.copytree(source, tmp_path / "old")
    if source is CODEHYDRA:
        command = {"from": "host", "schema": "command.json", "reply": "ack.json"}
        rewrite(
            old,
            lambda each: [
                each.pop("rules"),
                each.pop("failures"),
                each.update(format=1, messages={"command": command}),
            ],
        )
    new = shutil.copytree(old, tmp_path / "new")
    assert "now has format 2" in succeed(*PLUGWIRE, "upgrade", new)
    assert "already" in succeed(*PLUGWIRE, "upgrade", new)
    assert succeed(*PLUGWIRE, "list", new) == succeed(*PLUGWIRE, "list", old)
    assert succeed(COMPILER, "samples", new) == (new / "vectors.jsonl").read_text()
    succeed(COMPILER, "diff", old, new)


def test_an_upgrade_that_would_lose_a_member_writes_nothing(tmp_path):
    path = shutil.copytree(FIRST_RELEASE, tmp_path / "notes") / "protocol.json"
    path.write_text(text := path.read_text().replace("answered_by", "answeredBy"))
    done = execute(*PLUGWIRE, "upgrade", path.parent)
    assert (done.returncode, "would be lost" in done.stderr, path.read_text()) == (2, True, text)

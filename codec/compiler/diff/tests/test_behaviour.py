"""Changes of order, capabilities and timers. The runner confirms each conversation."""

import json
from copy import deepcopy
from pathlib import Path

import pytest
from plugwire.cli import main
from support import COMPILER, succeed

from .harness import BOOLEAN, STRING, gate, record

CLOSED = {"additionalProperties": False}
TYPES = {
    "Hello": record({"version": STRING}),
    "Welcome": record({"version": STRING}, capabilities=record(hover=BOOLEAN, rename=BOOLEAN)),
    "Sure": record({"version": STRING, "capabilities": record({"hover": {"const": True}})}),
    "Newer": record(
        {"version": STRING}, capabilities=record(hover=BOOLEAN, rename=BOOLEAN, fold=BOOLEAN)
    ),
    "Map": record({"version": STRING}, capabilities={"additionalProperties": BOOLEAN}),
    "Plain": record(line=STRING) | CLOSED,
    "Wider": record(line=STRING, folder=STRING) | CLOSED,
    "Widest": record(line=STRING, folder=STRING, more=STRING) | CLOSED,
    "Demanding": record({"folder": STRING}, line=STRING) | CLOSED,
    "Open": record(line=STRING),
    "OpenWider": record(line=STRING, folder=STRING),
}
ANY = {"payload": True}
HOVER = "hello.reply#/result/capabilities/hover"
BASE = {
    "format": 2,
    "name": "notes",
    "version": "1.0.0",
    "binding": "stdio",
    "handshake": {"message": "hello", "version": "/params/version"},
    "constants": {"patience_ms": 5000},
    "answer_within_ms": "patience_ms",
    "states": {
        "new": {"host": {"hello": "opening"}},
        "opening": {"plugin": {"hello.reply": "ready", "hello.error": "new"}},
        "ready": {"host": {"*": "ready", "stop": "closing"}, "plugin": {"*": "ready"}},
        "closing": {"plugin": {"*": "closing"}},
    },
    "messages": {
        "hello": {
            "from": "host",
            "payload": "t.json#/$defs/Hello",
            "result": "t.json#/$defs/Welcome",
        },
        "hover": {"from": "host", "result": True} | ANY,
        "stop": {"from": "host", "result": True} | ANY,
        "log": {"from": "plugin"} | ANY,
    },
}


def changed(manifest, changes):
    """Each key is a path with slashes. The value `...` removes the member."""
    manifest = deepcopy(manifest)
    for path, value in changes.items():
        *around, name = path.split("/")
        owner = manifest
        for step in around:
            owner = owner.setdefault(step, {})
        if value is ...:
            del owner[name]
        else:
            owner[name] = deepcopy(value)
    return manifest


def write(folder, manifest):
    folder.mkdir()
    (folder / "t.json").write_text(json.dumps({"$defs": TYPES}))
    (folder / "protocol.json").write_text(json.dumps(manifest, indent=1))
    return folder


def broken_in(folder, transcript):
    path, report = folder / "witness.jsonl", folder / "report.json"
    path.write_text(transcript)
    code = main(["check", str(folder), str(path), "--json", str(report)])
    broken = {each["requirement"] for each in json.loads(report.read_text())["findings"]}
    assert code == bool(broken), transcript
    return broken


def compare(tmp_path, now, then=None, *flags, is_always_shown=True):
    """Also has the runner judge each transcript under both versions."""
    before = changed(BASE, then or {})
    old = write(tmp_path / "old", before)
    new = write(tmp_path / "new", changed(before, {"version": "1.1.0"} | now))
    outcome = gate(old, new, *flags)
    for each in outcome.findings:
        assert "transcript" in each or each["kind"] != "behaviour" or not is_always_shown, each
        if "transcript" in each:
            lax, strict = (old, new) if each.get("direction") == "backward" else (new, old)
            assert broken_in(lax, each["transcript"]) == set(), each
            each["broken"] = broken_in(strict, each["transcript"])
    return outcome


def shown(outcome):
    return sorted((each["rule"], each["subject"], *each["broken"]) for each in outcome.findings)


@pytest.mark.parametrize(
    "travel",
    [
        {"binding": "websocket"},
        {"binding": "longpoll"},
        {"binding": "socketio"},
        {"binding": ["streamable-http", "stdio-lines"]},
        {"envelope": "dap"},
        {"binding": "websocket", "answer_id": "/to"},
    ],
    ids=str,
)
def test_each_kind_of_break_has_a_conversation_on_each_binding(tmp_path, travel):
    now = {
        "states/closing/plugin": ...,
        "messages/hover/needs": HOVER,
        "messages/stop/answer_within_ms": 100,
        "messages/log/every_ms": 60000,
    }
    assert shown(compare(tmp_path, now, travel)) == [
        ("capability-needed", "hover", "MSG-NEEDS"),
        ("timer-shortened", "log", "MSG-EVERY"),
        ("timer-shortened", "stop", "MSG-ANSWERS"),
        ("transition-removed", "log", "MSG-ORDER"),
    ]


BEATS = {
    "messages/ping": {"from": "plugin", "every_ms": 1000, "answered_by": ["pong"]} | ANY,
    "messages/pong": {"from": "host"} | ANY,
}
CONFIRMATION = {
    "messages/begin": {"from": "host"} | ANY,
    "states/opening/plugin/hello.reply": "answered",
    "states/answered": {"host": {"begin": "ready"}, "plugin": {"*": "answered"}},
}


@pytest.mark.parametrize(
    ("then", "now", "expected", "safe"),
    [
        ({}, {"constants/patience_ms": 4999}, "timer-shortened hello MSG-ANSWERS", "plugin-first"),
        ({}, {"answer_within_ms": None}, "timer-lengthened hello MSG-ANSWERS", "host-first"),
        ({}, {"answer_within_ms": ...}, "timer-lengthened hello MSG-ANSWERS", "host-first"),
        (
            BEATS,
            {"messages/hover/answer_within_ms": 3000},
            "timer-shortened hover MSG-ANSWERS",
            "plugin-first",
        ),
        (BEATS, {"messages/ping/every_ms": 999}, "timer-shortened ping MSG-EVERY", "plugin-first"),
        (BEATS, {"messages/ping/every_ms": ...}, "timer-lengthened ping MSG-EVERY", "host-first"),
        ({}, BEATS, "timer-shortened ping MSG-EVERY", "plugin-first"),
        (
            {"messages/hover/needs": HOVER},
            {"messages/hover/needs": ...},
            "capability-dropped hover MSG-NEEDS",
            "plugin-first",
        ),
        (
            {},
            {"states/closing/host": {"*": "closing"}},
            "transition-added hover MSG-ORDER",
            "plugin-first",
        ),
        ({}, CONFIRMATION, "transition-removed hover MSG-ORDER", "host-first"),
    ],
)
def test_a_change_breaks_in_one_order(tmp_path, then, now, expected, safe):
    outcome = compare(tmp_path, now, then)
    assert outcome.verdict == "breaking"
    assert " ".join(shown(outcome)[0]) == expected
    assert {each["rule"] for each in outcome.findings} == {expected.split()[0]}
    assert gate(tmp_path / "old", tmp_path / "new", "--upgrade", safe).code == 0


def test_one_timer_is_one_finding_at_its_constant(tmp_path):
    (finding,) = compare(tmp_path, {"constants/patience_ms": 100}).findings
    assert [way["subject"] for way in finding["reaches"]] == ["hello", "hover", "stop"]
    assert (finding["old"], finding["new"]) == (5000, 100)
    assert "patience_ms" in Path(finding["file"]).read_text().split("\n")[finding["line"] - 1]
    text = succeed(COMPILER, "diff", tmp_path / "old", tmp_path / "new", "--upgrade=plugin-first")
    assert "Not compared" not in text


def test_a_dropped_handshake_has_a_conversation(tmp_path):
    now = {"handshake": ..., "messages/hello": ..., "states/new": ..., "states/opening": ...}
    outcome = compare(tmp_path, now, {}, "--upgrade=host-first")
    assert shown(outcome)[0] == ("handshake-dropped", "handshake", "MSG-ORDER")


def fold(capability):
    needs = f"hello.reply#/result/capabilities/{capability}"
    return {"messages/fold": {"from": "host", "result": True, "needs": needs} | ANY}


REJECTING = {"unknown_messages": {"plugin": "reject"}}
NEWER = {"messages/hello/result": "t.json#/$defs/Newer"}
DATES = {"handshake/scheme": ["2025"], "handshake/mismatch": "negotiate"}
CANCEL = {"cancel": {"message": "cancel", "id": "/params/id"}}
RENAMED = {
    "states/ready/host/stop": "over",
    "states/closing": ...,
    "states/over": {"plugin": {"log": "over"}},
    "states/ready/plugin": {"log": "ready"},
}


@pytest.mark.parametrize(
    ("then", "now", "rules"),
    [
        ({}, RENAMED, []),
        ({}, {"answer_within_ms": 5000}, []),
        ({"messages/hello/result": "t.json#/$defs/Sure"}, {"messages/hover/needs": HOVER}, []),
        (
            {"messages/hover/needs": HOVER},
            {"messages/hover/needs": "hello.reply#/result/capabilities"},
            ["capability-dropped"],
        ),
        (REJECTING, fold("fold"), []),
        (REJECTING | NEWER, fold("fold"), ["message-unknown"]),
        (REJECTING, {"messages/fold": {"from": "host"} | ANY}, ["message-unknown"]),
        (REJECTING, {"messages/fold": {"from": "plugin"} | ANY}, []),
        (REJECTING, {"messages/fold": {"from": "host", "since": "1.1.0", "every_ms": 9} | ANY}, []),
        ({}, {"binding": ["stdio-lines", "stdio"]}, []),
        ({}, {"binding": ["stdio", "streamable-http"], "discovery": {"path": "/mcp"}}, []),
        ({"binding": ["stdio", "stdio-lines"]}, {"binding": "stdio"}, ["binding-changed"]),
        ({"binding": "streamable-http"}, {"discovery/listener": "plugin"}, ["discovery-changed"]),
        (DATES, {"handshake/scheme": ["2026", "2025"]}, []),
        (DATES, {"handshake/scheme": ["2026"]}, ["scheme-changed"]),
        ({"handshake/scheme": ["a"]}, {"handshake/scheme": ["b", "a"]}, ["scheme-changed"]),
        ({}, {"handshake/scheme": "integer"}, ["scheme-changed"]),
        ({}, {"handshake/scheme": "major.minor", "envelope": "jsonrpc"}, []),
        ({}, CANCEL, []),
        (REJECTING, CANCEL, ["cancel-changed"]),
        (CANCEL, {"cancel/answered": True}, []),
        (CANCEL, {"cancel/answered": False}, ["cancel-changed"]),
        (CANCEL, {"cancel": ...}, ["cancel-changed"]),
    ],
)
def test_what_is_compatible_and_what_is_not(tmp_path, then, now, rules):
    assert compare(tmp_path, now, then).rules == rules


FOLD = "hello.reply#/result/capabilities/fold"


def hover(payload, needs=None, **members):
    declared = BASE["messages"]["hover"] | {"payload": f"t.json#/$defs/{payload}"} | members
    return {"messages/hover": declared | ({"needs": needs} if needs else {})}


def folder_needs(place, payload="Wider", **members):
    return hover(payload, {"/params/folder": place}, **members)


NEEDED = ["capability-needed hover /params/folder"]
DROPPED = ["capability-dropped hover /params/folder"]
REFUSED = ["member-refused hover /params/folder"]
MEMBERS = {
    "new, in a closed object": (hover("Plain"), folder_needs(FOLD) | NEWER, []),
    "new, in an open one": (hover("Open"), folder_needs(HOVER, "OpenWider"), []),
    "the old peer may offer it": (hover("Plain"), folder_needs(HOVER), REFUSED),
    "or any name at all": (
        hover("Plain") | {"messages/hello/result": "t.json#/$defs/Map"},
        folder_needs(FOLD),
        REFUSED,
    ),
    "or anything at all": (
        hover("Plain") | {"messages/hello/result": True},
        folder_needs(FOLD),
        REFUSED,
    ),
    "a failure may hold it": (hover("Plain"), folder_needs("hello.error#/error/data"), REFUSED),
    "the old version needs it elsewhere": (
        hover("Plain") | {"messages/stop/needs": {"/params": f"{FOLD}/deep"}},
        folder_needs(FOLD),
        REFUSED,
    ),
    "its sender offers it": (hover("Plain"), folder_needs("hello#/params/fold"), REFUSED),
    "either side offers it": (
        hover("Plain") | {"messages/log/from": "both"},
        folder_needs("log#/params/fold"),
        REFUSED,
    ),
    "beside another new one": (
        hover("Plain"),
        folder_needs(FOLD, "Widest"),
        ["member-refused hover /params/more"],
    ),
    "new and required": (
        hover("Plain"),
        folder_needs(FOLD, "Demanding"),
        [*REFUSED, "member-required hover /params/folder"],
    ),
    "an old one needs a new capability": (hover("Wider"), folder_needs(FOLD), NEEDED),
    "an old one needs an old capability": (hover("Wider"), folder_needs(HOVER), NEEDED),
    "it no longer needs one": (folder_needs(HOVER), hover("Wider"), DROPPED),
    "the capability is certain": (
        hover("Wider") | {"messages/hello/result": "t.json#/$defs/Sure"},
        folder_needs(HOVER),
        [],
    ),
    "the whole needs it already": (
        hover("Wider", HOVER),
        hover("Wider", {"": HOVER, "/params/folder": HOVER}),
        [],
    ),
    "the whole comes to need it": (
        folder_needs(HOVER),
        hover("Wider", HOVER),
        ["capability-needed hover"],
    ),
    "the whole cannot do without it": (
        folder_needs(HOVER, "Demanding"),
        hover("Demanding", HOVER),
        [],
    ),
}


@pytest.mark.parametrize("name", MEMBERS)
def test_a_member_behind_a_capability(tmp_path, name):
    then, now, places = MEMBERS[name]
    outcome = compare(tmp_path, now, then)
    assert outcome.places == places
    assert all(each["broken"] == {"MSG-NEEDS"} for each in outcome.findings if "broken" in each)


def test_a_member_is_held_back_only_by_the_role_that_waits_for_the_other(tmp_path):
    both = {"from": "both"}
    outcome = compare(tmp_path, folder_needs(FOLD, **both), hover("Plain", **both))
    assert outcome.places == REFUSED
    assert gate(tmp_path / "old", tmp_path / "new", "--upgrade=host-first").code == 0


def test_a_strict_gate_lets_an_old_peer_offer_whatever_its_schema_allows(tmp_path):
    assert compare(tmp_path, folder_needs(FOLD), hover("Plain"), "--strict").places == REFUSED


def test_a_member_of_an_answer_that_no_state_names(tmp_path):
    then = {
        "binding": "websocket",
        "handshake": ...,
        "states": {"only": {"host": {"get": "only"}}},
        "messages": {
            "get": {"from": "host", "answered_by": ["got"]} | ANY,
            "got": {"from": "plugin", "payload": "t.json#/$defs/Wider"},
        },
    }
    outcome = compare(tmp_path, {"messages/got/needs": {"/payload/folder": "get#/payload/a"}}, then)
    assert shown(outcome) == [("capability-needed", "got", "MSG-NEEDS")]


def test_another_envelope_breaks(tmp_path):
    assert "envelope-changed" in compare(tmp_path, {"envelope": "dap"}).rules


def test_what_only_a_race_could_show_is_undecided(tmp_path):
    """Without an answer, nothing shows that the plugin has read `stop`."""
    outcome = compare(tmp_path, {"states/closing/plugin": ...}, {"messages/stop/result": ...})
    assert (outcome.code, outcome.rules) == (3, ["undecided"])


def test_an_upgrade_of_the_format_breaks_nothing(tmp_path):
    whole = {"from": "host", "schema": "t.json", "reply": "t.json"}
    first = {name: BASE[name] for name in ("name", "version", "binding")} | {
        "handshake": {"message": "initialize", "version": "/params/version"},
        "constants": {"reply_timeout_ms": 100},
        "messages": dict.fromkeys(["initialize", "shutdown", "exit"], whole),
    }
    old, new = write(tmp_path / "old", first), write(tmp_path / "new", first)
    assert main(["upgrade", str(new)]) == 0
    assert "states" in json.loads((new / "protocol.json").read_text())
    assert gate(old, new).report["findings"] == []
    assert "Not compared: behaviour" in succeed(COMPILER, "diff", old, new)

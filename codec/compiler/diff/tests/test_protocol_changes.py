"""Who sends what, and the rest of protocol.json."""

import shutil

import pytest
from support import ROOT

from .harness import INTEGER, STRING, compare, gate, message, record, write_protocol

NARROW = record(state={"enum": ["idle"]})
WIDE = record(state={"enum": ["idle", "busy"]})
PING = message("ping", "both")
REJECTING = {"unknown_messages": "reject"}
HANDSHAKE = {"handshake": {"message": "ping", "version": "/payload/version"}}


@pytest.mark.parametrize(
    ("sender", "old", "new", "safe", "pair"),
    [
        ("plugin", NARROW, WIDE, "host-first", ("new plugin", "old host")),
        ("plugin", WIDE, NARROW, "plugin-first", ("old plugin", "new host")),
        ("host", NARROW, WIDE, "plugin-first", ("new host", "old plugin")),
        ("host", WIDE, NARROW, "host-first", ("old host", "new plugin")),
        ("both", NARROW, WIDE, None, ("new peer", "old peer")),
    ],
)
def test_one_order_at_most_is_safe(tmp_path, sender, old, new, safe, pair):
    versions = message("status", sender, old), message("status", sender, new)
    (finding,) = compare(tmp_path, *versions).findings
    assert (finding["sender"], finding["receiver"]) == pair
    assert finding.get("safe_upgrade") == safe
    for order in ("host-first", "plugin-first"):
        assert compare(tmp_path, *versions, "--upgrade", order).code == (order != safe)


def test_a_finding_also_gives_the_protocols_own_names_for_the_roles(tmp_path):
    versions = message("status", "host", WIDE), message("status", "host", NARROW)
    own = {"format": 2, "roles": {"host": "client"}}
    (finding,) = compare(tmp_path, *versions, both=own).findings
    assert finding["breaks"] == "an old host (client) that sends to a new plugin"


def test_the_flag_overrides_the_protocols_own_order(tmp_path):
    versions = message("status", "plugin", NARROW), message("status", "plugin", WIDE)
    own = {"upgrade": "host-first"}
    assert compare(tmp_path, *versions, both=own).code == 0
    assert compare(tmp_path, *versions, "--upgrade=any", both=own).code == 1


def test_no_order_is_called_safe_if_the_reply_breaks_in_it(tmp_path):
    old, new = (message("ask", "plugin", each, reply=each) for each in (NARROW, WIDE))
    outcome = compare(tmp_path, old, new)
    assert [each.get("safe_upgrade") for each in outcome.findings] == [None, None]
    assert "safe_upgrade" not in outcome.report["sources"][0]


def test_a_reply_that_gains_a_branch_breaks_the_old_caller(tmp_path):
    branches = [record({"ok": {"const": each}}) for each in (True, False, None)]
    old, new = (message("ask", "plugin", reply={"oneOf": branches[:count]}) for count in (2, 3))
    (finding,) = compare(tmp_path, old, new, "--upgrade=host-first").findings
    assert (finding["subject"], finding["witness"]) == ("ask.reply", {"ok": None})
    assert compare(tmp_path, old, new, "--upgrade=plugin-first").verdict == "compatible"


def test_a_new_sender_may_stop_sending_what_is_optional(tmp_path):
    old, new = (
        message("log", "host", record(a=STRING, b=STRING)),
        message("log", "host", record(a=STRING)),
    )
    assert compare(tmp_path, old, new, "--upgrade=host-first").verdict == "compatible"
    assert compare(tmp_path, old, new, "--upgrade=plugin-first").rules == ["member-removed"]


SAVE = message("save", "plugin")
LATER = message("save", "plugin", since="1.1")
TOO_EARLY = message("save", "plugin", since="1.0")
DEPRECATED = message("save", "plugin", deprecated=True)
ACKED = message("save", "plugin", reply=record())
ANSWERS = message("saved", "host") | message("busy", "host")


def answered_by(*names):
    return ANSWERS | message("save", "plugin", answered_by=list(names))


@pytest.mark.parametrize(
    ("old", "new", "settings", "rules", "notes"),
    [
        ({}, SAVE, {}, [], []),
        ({}, ACKED, {}, [], ["answer-uncertain"]),
        ({}, SAVE, REJECTING | HANDSHAKE, ["message-unknown"], []),
        ({}, LATER, REJECTING, ["message-unknown"], []),
        ({}, LATER, REJECTING | HANDSHAKE, [], []),
        ({}, TOO_EARLY, HANDSHAKE, [], ["version-not-raised"]),
        ({}, TOO_EARLY, REJECTING | HANDSHAKE, ["message-unknown"], ["version-not-raised"]),
        (SAVE, {}, {}, ["message-removed"], []),
        (SAVE, message("store", "plugin"), {}, ["message-removed"], []),
        (DEPRECATED, {}, {}, [], ["deprecated-removed"]),
        (DEPRECATED, {}, REJECTING, ["message-unknown"], []),
        (SAVE, message("save", "host"), {}, ["message-turned"] * 2, []),
        (ACKED, SAVE, {}, ["answer-missing", "message-removed"], []),
        (SAVE, ACKED, {}, ["answer-missing"], []),
        (answered_by("saved"), answered_by("busy"), {}, ["answer-missing"] * 2, []),
        (answered_by("saved"), answered_by("saved", "busy"), {}, [], ["answer-uncertain"]),
        (ANSWERS | SAVE, answered_by("saved"), {}, [], []),
    ],
)
def test_messages_come_and_go(tmp_path, old, new, settings, rules, notes):
    outcome = compare(tmp_path, PING | old, PING | new, both=settings)
    assert (outcome.rules, outcome.notes) == (rules, notes)


@pytest.mark.parametrize("marked", ["declaration", "schema", None])
def test_a_deprecated_message_and_its_reply_lose_no_members(tmp_path, marked):
    old, new = (
        message("save", "plugin", each, reply=each)
        for each in (record(a=STRING, b=STRING), record(a=STRING))
    )
    if marked:
        (old["save"]["schema"] if marked == "schema" else old["save"])["deprecated"] = True
    assert compare(tmp_path, old, new).rules == ([] if marked else ["member-removed"] * 2)


def test_a_new_ack_never_reaches_a_sender_that_asks_for_none(tmp_path):
    event = {"from": "plugin", "schema": {"const": ["save"]}}
    versions = {"save": event}, {"save": event | {"reply": {"const": [True]}}}
    settings = REJECTING | {"binding": "socketio"}
    (finding,) = compare(tmp_path, *versions, both=settings).findings
    assert (finding["rule"], finding["safe_upgrade"]) == ("answer-missing", "host-first")


def test_a_type_that_leaves_the_messages_is_still_compared(tmp_path):
    old = message("save", "plugin", record(key={"$ref": "key.json"}))
    new = message("save", "plugin", record(key=STRING))
    outcome = gate(
        write_protocol(tmp_path / "old", old, {"key": STRING}),
        write_protocol(tmp_path / "new", new, {"key": INTEGER}),
    )
    assert (outcome.code, {each["subject"] for each in outcome.findings}) == (1, {"key"})


def test_a_witness_has_its_tag_though_the_schema_leaves_it_open(tmp_path):
    old = {"save": {"from": "plugin", "schema": record({"type": STRING})}}
    assert compare(tmp_path, old, {}).findings[0]["witness"] == {"type": "save"}


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        ({}, {"binding": "stdio"}, ("binding-changed", "websocket", "stdio")),
        ({}, {"tag": "/kind"}, ("tag-changed", "/type", "/kind")),
        ({"id": "/n"}, {}, ("id-changed", "/n", "/request_id")),
        ({"discovery": {"default_port": 1}}, {}, ("discovery-changed", 1, None)),
        ({}, {"discovery": {"path": "/ws"}}, ("discovery-changed", "/", "/ws")),
        ({}, {"tag": "/type", "binding": "websocket"}, None),
    ],
)
def test_a_setting_is_shown_with_both_values(tmp_path, then, now, expected):
    outcome = compare(tmp_path, PING, PING, "--upgrade=host-first", then=then, now=now)
    found = [(each["rule"], each["old"], each["new"]) for each in outcome.findings]
    assert found == [expected] * bool(expected)


@pytest.mark.parametrize("new", [SAVE, SAVE | message("hello", "host")])
def test_an_old_plugin_waits_for_a_dropped_handshake(tmp_path, new):
    greeting = {"handshake": {"message": "hello", "version": "/payload/version"}}
    outcome = compare(
        tmp_path, SAVE | message("hello", "host"), new, "--upgrade=host-first", then=greeting
    )
    assert outcome.rules == ["handshake-dropped"]
    assert outcome.findings[0]["breaks"] == "an old plugin that meets a new host"


def test_a_shared_type_is_one_finding_that_no_order_makes_safe(tmp_path):
    messages = (
        {}
        | message("up", "plugin", {"$ref": "key.json"})
        | message("down", "host", {"$ref": "key.json"})
    )
    (finding,) = gate(
        write_protocol(tmp_path / "old", messages, {"key": STRING}),
        write_protocol(tmp_path / "new", messages, {"key": STRING | {"minLength": 1}}),
    ).findings
    assert {way["subject"] for way in finding["reaches"]} == {"up", "down"}
    assert finding["sender"] == "old peer" and "safe_upgrade" not in finding


def test_a_changed_constant_is_only_a_note(tmp_path):
    then, now = ({"constants": {"timeout_ms": value, "same": 1}} for value in (5000, 100))
    outcome = compare(tmp_path, PING, PING, then=then, now=now)
    assert (outcome.code, outcome.verdict, outcome.notes) == (0, "compatible", ["constant-changed"])


@pytest.mark.parametrize(("version", "code"), [("9.10", 1), ("10.0.0", 0), ("8.0", 1)])
def test_a_new_major_lets_breaks_pass_but_lists_them(tmp_path, version, code):
    outcome = compare(tmp_path, SAVE, {}, then={"version": "9.9"}, now={"version": version})
    assert (outcome.code, outcome.verdict, outcome.rules) == (code, "breaking", ["message-removed"])


@pytest.mark.parametrize(
    ("new", "notes"),
    [
        (message("save", "plugin", record(a=STRING, b=STRING)), ["version-not-raised"]),
        (message("save", "plugin", record(a=STRING)) | PING, ["version-not-raised"]),
        (message("save", "plugin", {"allOf": [record(a=STRING)]}), []),
    ],
)
def test_an_addition_wants_a_new_minor(tmp_path, new, notes):
    old = message("save", "plugin", record(a=STRING))
    outcome = compare(tmp_path, old, new, now={"version": "1.0.1"})
    assert (outcome.code, outcome.notes) == (0, notes)


def test_a_type_outside_all_messages_has_no_known_sender(tmp_path):
    then, now = ({"types": {"auth": each}} for each in (INTEGER, {"type": "number"}))
    assert compare(tmp_path, {}, {}, "--type=auth", then=then, now=then).code == 0
    for flags, code, rule in (
        ([], 1, "type-refused"),
        (["--upgrade=host-first"], 3, "sender-unknown"),
    ):
        write_protocol(tmp_path / "new", {}, **now)
        outcome = gate(tmp_path / "old", tmp_path / "new", *flags)
        assert (outcome.code, outcome.rules) == (code, [rule])


def test_our_own_protocols_agree_with_themselves_whatever_the_budget(tmp_path):
    shutil.copytree(ROOT / "schemas", tmp_path / "copy")
    manifests = sorted((ROOT / "schemas").glob("*/v*/protocol.json"))
    assert manifests
    for manifest in manifests:
        copy = tmp_path / "copy" / manifest.parent.relative_to(ROOT / "schemas")
        assert gate(manifest.parent, copy, "--budget=1").report["findings"] == []

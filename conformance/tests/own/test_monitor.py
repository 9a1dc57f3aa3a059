"""The monitor, by tables. Each line of a conversation is a time, a sender and a message."""

import json
import math

import pytest
from plugwire.protocol import Protocol
from plugwire.session.monitor import Monitor

ASKS = {"payload": True, "result": True}
EDITOR = {
    "binding": "stdio",
    "cancel": {"message": "cancel", "id": "/params/id"},
    "states": {
        "new": {"host": {"initialize": "opening"}, "rules": {"host": "RPC-INITIALIZE"}},
        "opening": {"plugin": {"initialize.reply": "ready", "initialize.error": "new"}},
        "ready": {"host": {"*": "ready", "shutdown": "closing"}, "plugin": {"*": "ready"}},
        "closing": {"host": {"exit": "ended"}},
        "ended": {},
    },
    "messages": {
        "initialize": {"from": "host", **ASKS},
        "hover": {"from": "host", **ASKS, "needs": "initialize.reply#/result/hovers"},
        "count": {"from": "host", "payload": True, "result": "n.json", "answer_within_ms": 2000},
        "find": {
            "from": "host",
            **ASKS,
            "needs": {
                "": "initialize.reply#/result/finds",
                "/params/folder": "initialize.reply#/result/folders",
                "/params/words/1": "initialize.reply#/result/phrases",
            },
        },
        "shutdown": {"from": "host", **ASKS},
        "exit": {"from": "host", "payload": True},
        "log": {"from": "plugin", "payload": True},
    },
}
BEATING = {
    "failures": ["error"],
    "messages": {
        "ping": {"from": "plugin", "payload": True, "every_ms": 10_000},
        "note": {"from": "plugin", "payload": True, "answered_by": ["error"]},
        "get": {"from": "plugin", "payload": True, "answered_by": ["value", "errors", "error"]},
        "add": {"from": "plugin", "payload": True, "result": "n.json"},
        **{name: {"from": "host", "payload": True} for name in ("value", "errors", "error")},
    },
}


@pytest.fixture
def monitor(tmp_path):
    def make(members):
        (tmp_path / "n.json").write_text('{"type": "integer"}')
        head = {"format": 2, "name": "table", "version": "1.0"}
        (tmp_path / "protocol.json").write_text(json.dumps(head | members))
        return Monitor(Protocol(tmp_path))

    return make


def play(monitor, lines):
    """The breaches, each as its sender and its rule."""
    found = []
    for seconds, sender, value in lines:
        found += monitor.expire(seconds) if value is None else ()
        if value is not None:
            found += monitor.take(monitor.protocol.envelope.read(sender, value), seconds)
    return [f"{each.role} {each.rule}" for each in found]


def asks(method, id, at=0, **params):
    return at, "host", {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tells(sender, method, at=0, **params):
    return at, sender, {"jsonrpc": "2.0", "method": method, "params": params}


def gives(id, result, at=0):
    return at, "plugin", {"jsonrpc": "2.0", "id": id, "result": result}


def fails(id):
    return 0, "plugin", {"jsonrpc": "2.0", "id": id, "error": {"code": 1, "message": "no"}}


def until(at):
    return at, "", None


def opening(**result):
    return [asks("initialize", 0), gives(0, result)]


LOG, CANCEL = tells("plugin", "log"), tells("host", "cancel", id=1)
CONVERSATIONS = {
    "an orderly life": ([*opening(), LOG, asks("shutdown", 1), gives(1, None)], []),
    "a request before the handshake": ([asks("count", 1)], ["host RPC-INITIALIZE"]),
    "a word before its answer": ([asks("initialize", 0), LOG], ["plugin MSG-ORDER"]),
    "a second handshake": ([*opening(), asks("initialize", 1)], ["host MSG-ORDER"]),
    "another try after a refusal": ([asks("initialize", 9), fails(9), *opening()], []),
    "a request after the shutdown": (
        [*opening(), asks("shutdown", 1), asks("count", 2)],
        ["host MSG-ORDER"],
    ),
    "a message that crosses the shutdown": ([*opening(), asks("shutdown", 1), LOG], []),
    "one after the shutdown was read": (
        [*opening(), asks("shutdown", 1), gives(1, None), LOG],
        ["plugin MSG-ORDER"],
    ),
    "a capability that was given": ([*opening(hovers={}), asks("hover", 1)], []),
    "one that is 0": ([*opening(hovers=0), asks("hover", 1)], []),
    "one that is false": ([*opening(hovers=False), asks("hover", 1)], ["host MSG-NEEDS"]),
    "one that is missing": ([*opening(), asks("hover", 1)], ["host MSG-NEEDS"]),
    "a member with its capability": (
        [*opening(finds=1, folders=1), asks("find", 1, folder="")],
        [],
    ),
    "one that is left out": ([*opening(finds=1), asks("find", 1, words=["a"])], []),
    "one without it": ([*opening(finds=1), asks("find", 1, folder="")], ["host MSG-NEEDS"]),
    "one that is null": ([*opening(finds=1), asks("find", 1, folder=None)], ["host MSG-NEEDS"]),
    "an item without it": ([*opening(finds=1), asks("find", 1, words=[1, 2])], ["host MSG-NEEDS"]),
    "only the member's": ([*opening(folders=1), asks("find", 1, folder="")], ["host MSG-NEEDS"]),
    "the wrong role": ([*opening(), tells("host", "log")], ["host MSG-VALID"]),
    "an invalid result": ([*opening(), asks("count", 1), gives(1, "x")], ["plugin MSG-VALID"]),
    "an error in place of a result": ([*opening(), asks("count", 1), fails(1)], []),
    "an answer twice": (
        [*opening(), asks("count", 1), gives(1, 1), gives(1, 1)],
        ["plugin MSG-ANSWERS"],
    ),
    "a number for a string id": (
        [*opening(), asks("count", "12"), gives(12, 1)],
        ["plugin MSG-ANSWERS"],
    ),
    "an id that is still open": (
        [*opening(), asks("count", 1), asks("count", 1)],
        ["host RPC-ENVELOPE"],
    ),
    "an answer in time": ([*opening(), asks("count", 1), gives(1, 1, at=1.9), until(99)], []),
    "a late one": ([*opening(), asks("count", 1), gives(1, 1, at=2.1)], ["plugin MSG-ANSWERS"]),
    "none yet": ([*opening(), asks("count", 1), until(1.9)], []),
    "none, which is told once": (
        [*opening(), asks("count", 1), until(3), until(4)],
        ["plugin MSG-ANSWERS"],
    ),
    "none for a cancelled request": (
        [*opening(), asks("count", 1), CANCEL, until(3)],
        ["plugin MSG-ANSWERS"],
    ),
    "a notification with an error": (
        [*opening(), (0, "plugin", {"jsonrpc": "2.0", "method": "log", "error": "disk full"})],
        [],
    ),
}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_a_conversation(monitor, name):
    lines, breaches = CONVERSATIONS[name]
    assert play(monitor(EDITOR), lines) == breaches


@pytest.mark.parametrize("answer", [[], [gives(1, 1)]])
def test_a_protocol_may_leave_a_cancelled_request_unanswered(monitor, answer):
    members = EDITOR | {"cancel": EDITOR["cancel"] | {"answered": False}}
    assert play(monitor(members), [*opening(), asks("count", 1), CANCEL, *answer, until(9)]) == []


def test_it_says_what_may_be_sent_and_when_it_must_be_asked_again(monitor):
    judge = monitor(EDITOR)
    assert (judge.may_send("host"), judge.may_send("plugin")) == (["initialize"], [])
    play(judge, opening())
    assert (judge.may_send("host"), judge.deadline()) == (["count", "shutdown"], math.inf)
    play(judge, [asks("count", 1, at=5)])
    assert judge.deadline() == 7


def says(sender, type, at=0, **members):
    return at, sender, {"type": type, **members}


@pytest.mark.parametrize(
    ("times", "breaches"),
    [([10, 20.5, 31], []), ([10, 22], ["plugin MSG-EVERY"]), ([12], ["plugin MSG-EVERY"])],
)
def test_a_heartbeat(monitor, times, breaches):
    assert play(monitor(BEATING), [says("plugin", "ping", at) for at in times]) == breaches


def test_a_heartbeat_is_due_from_when_it_has_what_it_needs(monitor):
    ping = BEATING["messages"]["ping"] | {"needs": "value#/payload"}
    members = BEATING | {"messages": BEATING["messages"] | {"ping": ping}}
    given = says("host", "value", 50, payload=True)
    assert play(monitor(members), [given, until(60)]) == []
    assert play(monitor(members), [given, until(62)]) == ["plugin MSG-EVERY"]


@pytest.mark.parametrize(("asked", "breaches"), [({"more": 1}, []), ({}, ["host MSG-NEEDS"])])
def test_a_member_of_an_answer_waits_for_its_capability(monitor, asked, breaches):
    value = BEATING["messages"]["value"] | {"needs": {"/payload": "get#/payload/more"}}
    members = BEATING | {"messages": BEATING["messages"] | {"value": value}}
    lines = [says("plugin", "get", payload=asked), says("host", "value", payload=1)]
    assert play(monitor(members), lines) == breaches


def test_only_a_declared_failure_excuses_a_silence(monitor):
    lines = [says("plugin", "note"), says("plugin", "get"), says("plugin", "ping", 9), until(11)]
    assert play(monitor(BEATING), lines) == ["host MSG-ANSWERS"]
    judge = monitor(BEATING)
    play(judge, [says("plugin", "get"), says("host", "errors")])
    assert judge.tally["plugin", "get", "succeeded"] == 1


LOGIN = {
    "failures": ["denied", "error"],
    "states": {
        "new": {"plugin": {"login": "waiting"}},
        "waiting": {"host": {"welcome": "ready", "denied": "new"}},
        "ready": {"host": {"*": "ready"}, "plugin": {"*": "ready"}},
    },
    "messages": {
        "login": {"from": "plugin", "payload": True, "answered_by": ["welcome", "denied"]},
        "get": {"from": "plugin", "payload": True, "answered_by": ["value", "denied"]},
        **{
            name: {"from": "host", "payload": True}
            for name in ("welcome", "denied", "value", "error")
        },
    },
}
LOGGED_IN = [says("plugin", "login", request_id=1), says("host", "welcome")]


def test_an_answer_is_in_turn_although_another_state_names_it(monitor):
    judge, asked = monitor(LOGIN), [says("plugin", "get", request_id=2), says("host", "denied")]
    assert (play(judge, [*LOGGED_IN, *asked]), judge.state) == ([], "ready")
    assert play(judge, [says("host", "denied")]) == ["host MSG-ORDER"]


def test_any_failure_can_refuse_what_is_out_of_turn(monitor):
    judge, again = monitor(LOGIN), [says("plugin", "login", request_id=2), says("host", "error")]
    assert (play(judge, [*LOGGED_IN, *again]), list(judge.open)) == (["plugin MSG-ORDER"], [])


def test_a_failure_without_an_id_is_for_the_request_that_waits(monitor):
    judge = monitor(BEATING)
    play(judge, [says("plugin", name) for name in ["note"] * 1000 + ["get"]])
    assert len(judge.open) < 200
    errors = [judge.protocol.envelope.read("host", {"type": "error"}) for _ in range(2)]
    assert [judge.take(each, 0) for each in errors] == [[], []]
    assert [each.request.name for each in errors] == ["get", "note"]


def test_a_broken_text_excuses_one_answer(monitor):
    judge = monitor(BEATING)
    junk = judge.protocol.envelope.read("plugin", None)
    junk.is_junk = True
    judge.take(junk, 0)
    answers = [judge.protocol.envelope.read("host", {"request_id": 7, "payload": 1}) for _ in "ab"]
    assert [judge.take(each, 0)[0].follows_junk for each in answers] == [True, False]


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_misspelt_name_is_a_finding_where_only_the_declared_may_be_sent(monitor, is_closed):
    judge = monitor(BEATING | {"only_declared": is_closed})
    found = judge.take(judge.protocol.envelope.read("plugin", {"type": "nose"}), 0)
    expected = ("MSG-ONLY-DECLARED", '{"type":"nose"}; did you mean note?')
    assert [(each.rule, each.received) for each in found] == [expected] * is_closed


def test_each_of_many_open_requests_gets_its_own_answer(monitor):
    ids = [*range(3000), "1", "", [1], {"a": 1}]
    judge, sent = monitor(BEATING), []
    for sender, name, order in (("plugin", "get", ids), ("host", "value", reversed(ids))):
        for id in order:
            sent.append(judge.protocol.envelope.read(sender, {"type": name, "request_id": id}))
            judge.take(sent[-1], 0)
    assert [each.request for each in reversed(sent[len(ids) :])] == sent[: len(ids)]
    assert not judge.open


def test_a_result_may_repeat_the_id_null_once_and_is_else_quoted(monitor):
    judge = monitor(EDITOR)
    junk = judge.protocol.envelope.read("host", asks("count", None)[2])
    junk.is_junk = True
    judge.take(junk, 0)
    result = {"jsonrpc": "2.0", "id": None, "result": 1}
    first, (second,) = (judge.take(judge.protocol.envelope.read("plugin", result), 0) for _ in "12")
    assert (first, second.rule) == ([], "RPC-ENVELOPE")
    assert second.received.startswith('{"jsonrpc":"2.0","id":null,"result":1}: at /id')


def test_a_debug_adapter_may_repeat_a_broken_command(monitor):
    messages = {"threads": {"from": "host", **ASKS}}
    judge = monitor({"binding": "stdio", "envelope": "dap", "messages": messages})
    junk = judge.protocol.envelope.read("host", {"seq": 7, "type": "request", "command": None})
    junk.is_junk = True
    judge.take(junk, 0)
    echo = {"seq": 1, "type": "response", "request_seq": 7, "command": None, "success": False}
    assert play(judge, [(0, "plugin", echo)]) == []
    assert play(judge, [(0, "plugin", echo)]) == ["plugin DAP-ENVELOPE"]

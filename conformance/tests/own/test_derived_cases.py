"""A protocol that Plugwire does not ship, on each binding."""

import json

import pytest
from support import CLIENT, CODEHYDRA, COMPILER, execute, judge

BINDINGS = ["websocket", "socketio", "longpoll", "stdio", "stdio-lines", "streamable-http"]
SHARP = {"answer_within_ms": 100}


def cheap(row, is_default):
    return pytest.param(*row, marks=[] if is_default else pytest.mark.full)


QUICKLY_SOUND = {("websocket", "host"), ("stdio-lines", "host"), ("streamable-http", "plugin")}
"""The shipped profiles' quick tests cover the other bindings."""


@pytest.mark.parametrize(
    ("binding", "role"),
    [
        cheap((binding, role), (binding, role) in QUICKLY_SOUND)
        for binding in BINDINGS
        for role in ("host", "plugin")
    ],
)
def test_sound_peers_pass(tmp_path, notes, peer, binding, role):
    arguments = ["--strict", "--time-scale", 5, "--role", role, "--", *peer(binding, role)]
    verdict = judge(tmp_path, *arguments, profile=notes(binding))
    assert verdict.code == 0, verdict.output
    others = [each for each in verdict.report["cases"] if each["outcome"] != "passed"]
    assert all(each["message"].startswith("needs a driver") for each in others), verdict.output
    request = "save" if role == "host" else "confirm"
    assert {f"takes-valid-{request}", f"survives-invalid-{request}"} <= verdict.outcomes.keys()
    assert ("saved-note-is-loaded" in verdict.outcomes) == (role == "host")


CONFIRMS = '? { text: "yes" } : null'
LOADS = "? { text: notes.get(asked.title) } : null"
SERVES = {"host": ("load", LOADS), "plugin": ("confirm", CONFIRMS)}
ECHO = "request_id: message.request_id, payload"
UNKNOWN = "const isKnown = own.has(message.type);"
IF_UNKNOWN = UNKNOWN + 'if (message.type === "plugwire/unknown") '
RECEIVES = 'socket.on("message", (data) => {'
CLOSES_ON_GARBAGE = (RECEIVES, RECEIVES + "if (!parse(data)) socket.close();")


MAY_FINISH = {("stdio", "host", 1), ("stdio-lines", "host", 1), ("streamable-http", "plugin", 1)}


def _on_each_binding():
    for at, (binding, role) in enumerate((b, r) for b in BINDINGS for r in SERVES):
        name, old = SERVES[role]
        faults = [
            ("MSG-VALID", f"takes-valid-{name}", "? { text: 7 } : null"),
            ("MSG-SURVIVES", f"survives-invalid-{name}", "? {} : process.exit(0) + 1"),
            ("MSG-SURVIVES", f"survives-invalid-{name}", "? {} : process.abort()"),
        ]
        for kind, (rule, pattern, new) in enumerate(faults):
            if (binding, role, kind) not in MAY_FINISH:
                yield cheap((binding, role, rule, pattern, old, new), kind == at % 12)


FAULTS = [
    *_on_each_binding(),
    cheap(("websocket", "host", "NOTE-IS-KEPT", "saved-note", "note.title, note.text", "1, 2"), 1),
    cheap(
        ("websocket", "host", "MSG-ANSWERS", "takes-valid-save", ECHO, 'request_id: "", payload'), 0
    ),
    cheap(("longpoll", "host", "MSG-ANSWERS", "takes-valid-save", "return {};", "return null;"), 1),
    cheap(("stdio", "host", "MSG-TAKES", "takes-valid-save", "return {};", "return null;"), 1),
    cheap(("socketio", "plugin", "MSG-ANSWERS", "sends-valid", '=== "function"', "=== 0"), 0),
    cheap(("socketio", "plugin", "MSG-VALID", "sends-valid", 'text: "milk"', "text: 1"), 0),
    cheap(
        (
            "websocket",
            "plugin",
            "MSG-VALID",
            "sends-valid",
            '"save", request_id: "1"',
            '"saved", request_id: "1"',
        ),
        0,
    ),
    cheap(
        (
            "stdio",
            "plugin",
            "RPC-FRAMES",
            "sends-valid",
            "readFrames(\n",
            "console.log('up'); readFrames(\n",
        ),
        0,
    ),
    cheap(
        (
            "websocket",
            "host",
            "MSG-UNKNOWN",
            "unknown-message",
            UNKNOWN,
            IF_UNKNOWN + 'return [{type: "oops"}];',
        ),
        1,
    ),
    cheap(
        (
            "longpoll",
            "plugin",
            "MSG-UNKNOWN",
            "unknown-message",
            UNKNOWN,
            IF_UNKNOWN + "process.exit(0);",
        ),
        0,
    ),
    cheap(
        (
            "stdio",
            "plugin",
            "MSG-UNKNOWN",
            "unknown-message",
            "failure(id, -32601)",
            '{ jsonrpc: "2.0", id, result: 1 }',
        ),
        0,
    ),
    cheap(
        (
            "websocket",
            "host",
            "MSG-TAKES",
            "takes-valid-confirmed",
            RECEIVES,
            RECEIVES + 'if (parse(data)?.payload?.text === "") socket.close();',
        ),
        1,
    ),
    cheap(
        (
            "websocket",
            "host",
            "MSG-SURVIVES",
            "survives-invalid-save",
            RECEIVES,
            RECEIVES + 'if (!parse(data)) socket.removeAllListeners("message");',
        ),
        0,
    ),
]


@pytest.mark.parametrize(("binding", "role", "rule", "pattern", "old", "new"), FAULTS)
def test_a_fault_is_named(tmp_path, notes, peer, binding, role, rule, pattern, old, new):
    arguments = ["--role", role, "-k", pattern, "--", *peer(binding, role, (old, new))]
    verdict = judge(tmp_path, *arguments, profile=notes(binding, **SHARP))
    assert (verdict.code, verdict.broken) == (1, {rule}), verdict.output


@pytest.mark.parametrize("role", ["host", "plugin"])
def test_closing_on_a_bad_message_is_legal(tmp_path, notes, peer, role):
    pattern = f"survives-invalid-{SERVES[role][0]}"
    command = peer("websocket", role, CLOSES_ON_GARBAGE)
    arguments = ["--strict", "--role", role, "-k", pattern, "--", *command]
    verdict = judge(tmp_path, *arguments, profile=notes("websocket"))
    assert verdict.outcomes == {pattern: "passed"}, verdict.output


@pytest.mark.full
def test_a_plugin_that_closes_for_good_warns(tmp_path, notes, peer):
    command = peer("websocket", "plugin", CLOSES_ON_GARBAGE, ("connect, 100", "connect, 1e6"))
    arguments = ["--time-scale", "5", "-k", "survives-invalid-confirm", "--", *command]
    verdict = judge(tmp_path, *arguments, profile=notes("websocket"))
    assert (verdict.code, verdict.broken) == (0, {"MSG-RETURNS"}), verdict.output


@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        cheap(([], {"MSG-UNKNOWN"}), False),
        cheap(
            ([(RECEIVES, RECEIVES + "if (`${data}`.includes('unknown')) socket.close();")], set()),
            1,
        ),
        cheap(([(UNKNOWN, IF_UNKNOWN + 'return [{type: "oops"}];')], {"MSG-DECLARED"}), False),
    ],
)
def test_unknown_messages_are_rejected_where_that_is_declared(
    tmp_path, notes, peer, changes, broken
):
    arguments = [
        "--role",
        "host",
        "-k",
        "unknown-message",
        "--",
        *peer("websocket", "host", *changes),
    ]
    verdict = judge(tmp_path, *arguments, profile=notes("websocket", unknown_messages="reject"))
    assert verdict.broken == broken, verdict.output
    assert set(verdict.outcomes.values()) <= {"passed", "warned", "failed"}


def test_steady_traffic_is_no_reaction_to_an_unknown_message(tmp_path, notes, peer):
    chatter = "setInterval(() => socket.send(JSON.stringify({type: 'tick'})), 810);"
    command = peer("websocket", "host", (RECEIVES, chatter + RECEIVES))
    verdict = judge(
        tmp_path,
        "--role",
        "host",
        "-k",
        "unknown-message",
        "--",
        *command,
        profile=notes("websocket"),
    )
    assert verdict.outcomes == {"unknown-message": "passed"}, verdict.output


def _rewrite(folder, change):
    manifest = json.loads((folder / "protocol.json").read_text())
    change(manifest)
    (folder / "protocol.json").write_text(json.dumps(manifest))
    (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)


@pytest.mark.parametrize(("ends", "code"), [(True, 0), cheap((False, 1), False)])
def test_a_message_may_end_its_receiver_only_if_it_says_so(tmp_path, notes, peer, ends, code):
    folder = notes("websocket")
    _rewrite(folder, lambda manifest: manifest["messages"]["saved"].update(ends=ends))
    leaves = (
        UNKNOWN,
        UNKNOWN + 'if (message.type === "saved" && message.request_id !== "1") process.exit(0);',
    )
    verdict = judge(
        tmp_path,
        "-k",
        "takes-valid-saved",
        "--",
        *peer("websocket", "plugin", leaves),
        profile=folder,
    )
    assert verdict.code == code, verdict.output


def test_without_vectors_the_cases_say_how_to_get_them(tmp_path, notes, peer):
    folder = notes("socketio")
    (folder / "vectors.jsonl").unlink()
    command = ["--role", "host", "-k", "takes", "--", *peer("socketio", "host")]
    verdict = judge(tmp_path, *command, profile=folder, env={"PATH": "/usr/bin:/bin"})
    assert (verdict.code, set(verdict.outcomes.values())) == (3, {"skipped"})
    assert f"plugwirec samples {folder}" in verdict.output


def test_a_shipped_profile_with_a_new_message_gets_cases_for_it(tmp_path):
    folder = tmp_path / "variant"
    folder.mkdir()
    for path in CODEHYDRA.glob("*.json"):
        (folder / path.name).write_text(path.read_text())
    (folder / "tip.json").write_text(
        '{"type":"array","prefixItems":[{"const":"tip"}],"minItems":1}'
    )
    _rewrite(
        folder, lambda each: each["messages"].update(tip={"from": "host", "schema": "tip.json"})
    )
    verdict = judge(tmp_path, "-k", "takes-valid", "-k", "CH-PORT", "--", *CLIENT, profile=folder)
    assert verdict.code == 0, verdict.output
    assert (
        verdict.outcomes["takes-valid-tip"]
        == verdict.outcomes["connects-with-its-auth"]
        == "passed"
    )

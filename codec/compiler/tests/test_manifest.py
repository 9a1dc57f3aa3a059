"""The compiler reads a protocol.json of format 2 as the runner does."""

import json

import pytest
from codec_harness import CC, INCLUDE, Program
from plugwire.errors import UsageError
from plugwire.protocol import Protocol
from support import COMPILER, execute, json_lines, succeed

NOTE = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
MESSAGES = {
    "save": {"from": "host", "payload": "t.json#/$defs/Note", "result": "t.json#/$defs/Note"},
    "list": {"from": "host", "payload": "t.json#/$defs/Note", "payload_optional": True},
    "ping": {"from": "host", "payload": True, "result": True},
    "changed": {"from": "plugin", "payload": "t.json#/$defs/Note"},
}
DAP = {"binding": "stdio", "envelope": "dap"}


def folder_with(folder, **members):
    manifest = {"format": 2, "name": "t", "version": "1.0", "messages": MESSAGES} | members
    (folder / "protocol.json").write_text(json.dumps(manifest, indent=1))
    (folder / "t.json").write_text(json.dumps({"$defs": {"Note": NOTE}}))
    return folder


def validates(folder, value, *options):
    done = execute(COMPILER, "validate", folder, *options, "-", input=json.dumps(value))
    assert done.returncode in (0, 1), done.stderr
    return done.returncode == 0


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"tag": "/kind", "id": "/n", "answer_id": "/to"},
        {"binding": "longpoll"},
        {"binding": "socketio"},
        {"binding": ["stdio-lines", "streamable-http"]},
        {"binding": "stdio-lines", "envelope": "tagged"},
        {"envelope": "jsonrpc"},
        DAP,
    ],
    ids=str,
)
def test_samples_of_payloads_are_whole_messages(tmp_path, settings):
    protocol = Protocol(folder_with(tmp_path, **settings))
    vectors = json_lines(succeed(COMPILER, "samples", tmp_path))
    judged = [each for each in vectors if each["rule"] not in ("syntax", "limit")]
    assert {(each["type"], each["valid"]) for each in judged} == {
        (name, valid) for name in protocol.schemas for valid in (True, False)
    }
    for each in judged:
        value = json.loads(each["text"])
        assert (protocol.schemas[each["type"]].fault(value) is None) == each["valid"], each
        if each["valid"] and each["type"] in MESSAGES:
            assert protocol.name_of(value) == each["type"]


def test_the_type_of_a_dap_message_says_where_its_name_is(tmp_path):
    note = {"text": "a"}
    response = {"command": "save", "seq": 1, "type": "response", "request_seq": 1, "success": True}
    event = {"seq": 1, "type": "event", "event": "changed", "body": note}
    request = {"command": "save", "seq": 1, "type": "request", "arguments": note}
    cases = [
        ("host", request, True),
        ("host", request | {"event": "changed"}, True),
        ("host", request | {"arguments": {}}, False),
        ("host", request | {"type": "event"}, False),
        ("host", request | {"type": 1}, False),
        ("host", request | {"command": "other"}, False),
        ("host", response | {"body": note}, False),
        ("plugin", request, False),
        ("plugin", {"command": "save"} | event, True),
        ("plugin", event | {"body": {}}, False),
        ("plugin", event | {"event": "other"}, True),
        ("plugin", response | {"body": note}, True),
        ("plugin", response, False),
        ("plugin", response | {"success": False}, True),
    ]
    folder_with(tmp_path, **DAP, unknown_messages={"plugin": "reject"})
    answers = Program(tmp_path, tmp_path).round_trips(
        [(f"{role}-message", json.dumps(value)) for role, value, _ in cases]
    )
    for (role, value, valid), (status, text) in zip(cases, answers, strict=True):
        assert validates(tmp_path, value, "--from", role) == valid, (role, value)
        assert json.loads(text) == value if valid else status > 0, (role, value, text)


def test_json_rpc_has_failures_and_names_that_need_no_declaration(tmp_path):
    cancel = {"message": "stop", "id": "/params/id"}
    folder_with(tmp_path, binding="stdio", unknown_messages="reject", cancel=cancel)
    failure = {"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "no"}}
    assert validates(tmp_path, failure, "--from", "plugin")
    assert not validates(tmp_path, failure | {"error": {}}, "--from", "plugin")
    for name, valid in {"$/progress": True, "stop": True, "other": False}.items():
        assert validates(tmp_path, {"jsonrpc": "2.0", "method": name}) == valid


@pytest.mark.parametrize("payload", ["note.json", "t.json#/$defs/Note"])
def test_a_payload_that_is_called_like_a_message_is_named_after_its_place(tmp_path, payload):
    folder_with(
        tmp_path, messages={"note": {"from": "host", "payload": payload, "result": payload}}
    )
    (tmp_path / "note.json").write_text(json.dumps(NOTE))
    done = execute(COMPILER, "generate", tmp_path, "-o", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "    t_v1_note_payload payload;" in (tmp_path / "t_v1.h").read_text()


def test_c_answers_a_request_with_its_id_or_with_an_error(tmp_path):
    succeed(COMPILER, "generate", folder_with(tmp_path, binding="stdio"), "-o", tmp_path)
    (tmp_path / "answer.c").write_text(
        """#include "t_v1.h"
        plw_status answer(plw_str *json, const t_v1_save *call, bool works, plw_arena *arena) {
            t_v1_save_reply reply = {.id = call->id, .result = call->params};
            t_v1_envelope_error refusal = {.error = {.code = 1, .message = PLW_STR("no")}};
            return works ? t_v1_save_reply_encode(json, &reply, arena, NULL)
                         : t_v1_envelope_error_encode(json, &refusal, arena, NULL);
        }"""
    )
    succeed(CC, "-Werror", INCLUDE, "-fsyntax-only", tmp_path / "answer.c", tmp_path / "t_v1.c")


def with_save(**members):
    return {"messages": MESSAGES | {"save": MESSAGES["save"] | members}}


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"format": 3}, "it has format 3, and this version reads 1 and 2"),
        ({"handshake": {"message": "sav", "version": "/v"}}, "did you mean save?"),
        ({"failures": ["oops"]}, 'no message "oops"'),
        ({"probe": {"plugin": ["ping"]}}, '"ping" is not from the plugin'),
        ({"states": {"a": {"host": {"save": "b"}}}}, 'no state "b"'),
        ({"states": {"a": {"host": {"save.reply": "a"}}}}, '"save" is not from the plugin'),
        ({"states": {"a": {"plugin": {"list.error": "a"}}}}, "declared without an answer"),
        (with_save(answered_by=["saved"]), 'no message "saved"'),
        (with_save(needs="hello.reply#/a"), 'no message "hello"'),
        (with_save(needs={"": "save#/a", "/b": "hello#/a"}), 'no message "hello"'),
        (with_save(needs={"/b": "save"}), "pattern"),
        (with_save(needs={}), "fewer members than the minimum 1"),
        (with_save(takes={"/a": "hello#/a"}), 'no message "hello"'),
        (with_save(every_ms="beat"), 'no constant "beat" that is a number'),
        ({"answer_within_ms": "a", "constants": {"a": "1"}}, 'no constant "a"'),
        (with_save(schema="t.json"), '"schema" or "payload", not both'),
        (with_save(reply="t.json"), '"reply" or "result", not both'),
        ({"tag": "/a/b"}, "at the top of a message"),
        ({"binding": "longpoll", "envelope": "dap"}, "longpoll cannot carry the envelope dap"),
    ],
)
def test_a_fault_is_found_where_the_runner_finds_it(tmp_path, members, complaint):
    done = execute(COMPILER, "samples", folder_with(tmp_path, **members))
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
    with pytest.raises(UsageError) as refusal:
        Protocol(tmp_path)
    assert str(refusal.value).partition(": ")[0] == done.stderr.partition(": ")[0]


def test_format_1_ignores_the_members_of_format_2(tmp_path):
    messages = {"a": {"from": "host", "schema": "t.json", "result": "absent.json"}}
    folder_with(tmp_path, format=1, envelope="dap", messages=messages, unknown_messages="reject")
    done = execute(COMPILER, "validate", tmp_path, "-", input='{"type": "a"}')
    assert done.returncode == 0
    assert done.stderr.count("means nothing here in format 1; see `plugwire upgrade`") == 2


def test_valid_samples_keep_formats_that_are_not_asserted(tmp_path):
    formats = ["uuid", "date-time", "email", "uri"]
    properties = {name: {"type": "string", "format": name} for name in formats}
    properties["uri"]["examples"] = ["file:///a"]
    schema = {"type": "object", "properties": properties, "required": formats}
    (tmp_path / "s.json").write_text(json.dumps(schema))
    vectors = json_lines(succeed(COMPILER, "samples", tmp_path / "s.json"))
    valid = [each["text"] for each in vectors if each["valid"]]
    assert json.loads(valid[0])["uri"] == "file:///a"
    assert "format" not in {each["rule"] for each in vectors}
    lines = "".join(f"{json.dumps(json.loads(each))}\n" for each in valid)
    succeed(COMPILER, "validate", tmp_path / "s.json", "--assert-formats", "-", input=lines)


def test_a_format_that_cannot_be_kept_leaves_valid_samples(tmp_path):
    (tmp_path / "s.json").write_text('{"type": "string", "format": "uuid", "maxLength": 3}')
    vectors = json_lines(succeed(COMPILER, "samples", tmp_path / "s.json"))
    assert any(each["valid"] for each in vectors)


def test_the_runner_takes_the_valid_integers_of_draft_4(tmp_path):
    folder_with(tmp_path, messages={}, types={"n": "t.json"})
    schema = {"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer"}
    (tmp_path / "t.json").write_text(json.dumps(schema))
    vectors = json_lines(succeed(COMPILER, "samples", tmp_path))
    oracle = Protocol(tmp_path).schemas["n"]
    assert {oracle.fault(json.loads(each["text"])) for each in vectors if each["valid"]} == {None}

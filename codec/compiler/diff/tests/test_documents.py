"""OpenAPI, AsyncAPI and OpenRPC. Backward, an old client meets a new server."""

import pytest
import yaml
from codec_harness import CC, INCLUDE, WARNINGS
from support import COMPILER, execute, succeed

from .harness import INTEGER, STRING, compare_files, gate, record

NOTE = record({"title": STRING})
TAGGED = record({"title": STRING, "tag": STRING})
REQUEST = "PUT /notes/{id} request application/json"
RESPONSE = "PUT /notes/{id} 200 application/json"


def parameter(name, place="query", schema=STRING, **more):
    return {"name": name, "in": place, "schema": schema, **more}


def body(name):
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}}


def openapi(draft=NOTE, note=NOTE, key="id", parameters=(), method="put", unused=STRING, **more):
    operation = {
        "parameters": list(parameters),
        "requestBody": {"$ref": "#/components/requestBodies/draft"},
        "responses": {"200": body("Note")},
    }
    item = {"parameters": [parameter(key, "path", required=True)], method: operation | more}
    return {
        "openapi": "3.0.3",
        "paths": {f"/notes/{{{key}}}": item},
        "components": {
            "schemas": {"Draft": draft, "Note": note, "Unused": unused},
            "requestBodies": {"draft": body("Draft")},
        },
    }


def swagger(limit=INTEGER):
    parameters = [
        {"name": "id", "in": "path", "required": True, **STRING},
        {"name": "limit", "in": "query", **limit},
        {"name": "draft", "in": "body", "schema": {"$ref": "#/definitions/Note"}},
    ]
    operation = {"parameters": parameters, "responses": {"200": {"schema": NOTE}}}
    return {
        "swagger": "2.0",
        "paths": {"/notes/{id}": {"put": operation}},
        "definitions": {"Note": NOTE},
    }


def callback(payload):
    request = {"requestBody": {"content": {"application/json": {"schema": payload}}}}
    return openapi(callbacks={"done": {"{$url}": {"post": request}}})


def asyncapi2(word, payload, **more):
    return {
        "asyncapi": "2.6.0",
        "channels": {"notes": {word: {"message": {"payload": payload, **more}}}},
    }


def asyncapi3(action, **payloads):
    messages = {name: {"payload": payload} for name, payload in payloads.items()}
    return {
        "asyncapi": "3.0.0",
        "channels": {"all": {"address": "notes", "messages": messages}},
        "operations": {"work": {"action": action, "channel": {"$ref": "#/channels/all"}}},
    }


def openrpc(result=NOTE, structure="either", required=(), **parameters):
    listed = [{"name": n, "schema": s, "required": n in required} for n, s in parameters.items()]
    method = {"name": "load", "paramStructure": structure, "params": listed}
    return {
        "$schema": "https://meta.open-rpc.org/",
        "openrpc": "1.3.2",
        "methods": [method | {"result": {"name": "note", "schema": result}}],
    }


CHANGES = {
    "a request needs more": (openapi(), openapi(draft=TAGGED), [f"member-required {REQUEST} /tag"]),
    "a request needs less": (
        openapi(draft=TAGGED),
        openapi(draft=record({"title": STRING}, tag=STRING)),
        [],
    ),
    "a response gives more": (openapi(), openapi(note=TAGGED), []),
    "a response gives less": (
        openapi(note=TAGGED),
        openapi(),
        [f"member-required {RESPONSE} /tag"],
    ),
    "a response may be null": (
        openapi(),
        openapi(note=NOTE | {"nullable": True}),
        [f"type-refused {RESPONSE}"],
    ),
    "only the server sends a new member": (
        openapi(),
        openapi(draft=record({"title": STRING, "id": STRING | {"readOnly": True}})),
        [],
    ),
    "an optional parameter is added": (openapi(), openapi(parameters=[parameter("limit")]), []),
    "a required parameter is added": (
        openapi(),
        openapi(parameters=[parameter("limit", required=True)]),
        ["member-required PUT /notes/{id} /query.limit"],
    ),
    "a parameter of the path is renamed": (openapi(), openapi(key="noteId"), []),
    "a header is respelt": (
        *(
            openapi(parameters=[parameter(name, "header", required=True)])
            for name in ("X-Key", "x-key")
        ),
        [],
    ),
    "a deprecated parameter goes": (
        openapi(parameters=[parameter("a", deprecated=True)]),
        openapi(),
        [],
    ),
    "an operation goes": (openapi(), openapi(method="post"), ["message-removed PUT /notes/{id}"]),
    "a deprecated operation goes": (openapi(deprecated=True), openapi(method="post"), []),
    "the status of success changes": (
        openapi(),
        openapi(responses={"201": body("Note")}),
        ["answer-missing PUT /notes/{id} 200"],
    ),
    "a schema that no operation uses changes": (
        openapi(),
        openapi(unused=INTEGER),
        ["type-refused Unused"],
    ),
    "a callback gives less": (
        callback(TAGGED),
        callback(NOTE),
        ["member-required PUT /notes/{id} POST {$url} request application/json /tag"],
    ),
    "a parameter of 2.0 is narrowed": (
        swagger(),
        swagger(INTEGER | {"maximum": 9}),
        ["bound-refused PUT /notes/{id} /query.limit"],
    ),
    "2.0 becomes 3.0": (swagger(), openapi(parameters=[parameter("limit", schema=INTEGER)]), []),
    "others must publish more": (
        asyncapi2("publish", NOTE),
        asyncapi2("publish", TAGGED),
        ["member-required receive notes /tag"],
    ),
    "subscribers get more": (asyncapi2("subscribe", NOTE), asyncapi2("subscribe", TAGGED), []),
    "a header is required": (
        asyncapi2("publish", NOTE),
        asyncapi2("publish", NOTE, headers=record({"key": STRING})),
        ["member-required receive notes headers /key"],
    ),
    "a message is renamed": (asyncapi2("publish", NOTE), asyncapi3("receive", saved=NOTE), []),
    "the application sends a new message": (
        asyncapi3("send", a=NOTE),
        asyncapi3("send", a=NOTE, b=INTEGER),
        ["type-refused send notes"],
    ),
    "it takes a new message": (
        asyncapi3("receive", a=NOTE),
        asyncapi3("receive", a=NOTE, b=INTEGER),
        [],
    ),
    "a payload in Avro changes": (
        *(
            asyncapi2("publish", {"type": each}, schemaFormat="application/vnd.apache.avro")
            for each in ("long", "int")
        ),
        ["undecided receive notes"],
    ),
    "a method gains an optional parameter": (openrpc(a=STRING), openrpc(a=STRING, b=STRING), []),
    "it gains a required one": (
        openrpc(a=STRING),
        openrpc(required="b", a=STRING, b=STRING),
        ["member-required method load /b"],
    ),
    "its parameters are swapped": (
        openrpc(a=STRING, b=STRING),
        openrpc(b=STRING, a=STRING),
        ["order-changed method load"],
    ),
    "they are swapped, and go by name": (
        openrpc(structure="by-name", a=STRING, b=STRING),
        openrpc(structure="by-name", b=STRING, a=STRING),
        [],
    ),
    "one is renamed, and goes by position": (
        openrpc(structure="by-position", a=STRING),
        openrpc(structure="by-position", b=STRING),
        [],
    ),
    "its result gives less": (
        openrpc(TAGGED),
        openrpc(NOTE),
        ["member-required method load result /tag"],
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_gives_its_findings(tmp_path, name):
    old, new, places = CHANGES[name]
    assert compare_files(tmp_path, old, new, "--direction=backward").places == places


def test_forward_a_new_client_meets_an_old_server(tmp_path):
    (finding,) = compare_files(tmp_path, openapi(), openapi(note=TAGGED)).findings
    assert (finding["direction"], finding["sender"], finding["receiver"]) == (
        "forward",
        "old server",
        "new client",
    )


def test_what_is_not_compared_is_named(tmp_path):
    outcome = compare_files(tmp_path, openapi(), openapi(security=[{"key": []}], summary="Saves."))
    assert (outcome.code, outcome.notes) == (0, ["not-compared"])
    assert outcome.report["sources"][0]["not_compared"] == ["security"]
    assert "Not compared: security." in succeed(
        COMPILER, "diff", "new.json", "new.json", cwd=tmp_path
    )


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        (openrpc(), "cannot be compared with an OpenRPC document"),
        (openapi() | {"openapi": "4.0.0"}, "version is not known"),
        (openapi() | {"paths": []}, "expected an object"),
        (openapi(requestBody={"$ref": "#/absent"}), "leads nowhere"),
        (openapi() | {"paths": {"/a": {"$ref": "#/paths/~1a"}}}, "have no end"),
    ],
)
def test_a_faulty_document_is_refused(tmp_path, new, complaint):
    with pytest.raises(AssertionError, match=complaint):
        compare_files(tmp_path, openapi(), new)


def test_every_command_reads_a_document_in_yaml(tmp_path):
    for name, document in (("old", openapi()), ("new", openapi(draft=TAGGED))):
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(document))
    (finding,) = gate("old.yaml", "new.yaml", cwd=tmp_path).findings
    assert "required:" in (tmp_path / "new.yaml").read_text().split("\n")[finding["line"] - 1]
    for flags, code in (([], 2), (["--type=Note"], 0), ([f"--type={REQUEST}"], 1)):
        command = [COMPILER, "validate", "new.yaml", *flags, "-"]
        assert execute(*command, input='{"title": ""}', cwd=tmp_path).returncode == code
    succeed(COMPILER, "generate", "new.yaml", "-o", ".", "--prefix=api", cwd=tmp_path)
    succeed(CC, "-std=c11", *WARNINGS, INCLUDE, "-fsyntax-only", tmp_path / "api.c")
    assert "api_draft_decode" in (tmp_path / "api.h").read_text()

"""`plugwire import` of OpenRPC, AsyncAPI, and the published files of MCP, LSP and DAP."""

import json
from pathlib import Path

import pytest
from plugwire.protocol import Protocol
from support import public_data

ASYNCAPI_3 = """
asyncapi: 3.0.0
info: {title: Notes, version: 2.1.0}
servers: {local: {host: "localhost:4000", pathname: /api, protocol: ws}}
channels:
  notes:
    address: /notes
    messages:
      keep:
        correlationId: {location: "$message.payload#/token"}
        payload: {$ref: "parts.yaml#/keep"}
        examples: [payload: {op: keep, title: shopping}, payload: {op: keep, title: 1}]
      done: {payload: {properties: {op: {enum: [done]}, token: {type: string}}}}
operations:
  keep:
    action: receive
    channel: {$ref: "#/channels/notes"}
    messages: [$ref: "#/channels/notes/messages/keep"]
    reply: {messages: [$ref: "#/channels/notes/messages/done"]}
"""
PARTS = "keep: {properties: {op: {const: keep}, token: {type: string}, title: {type: string}}}"
ASYNCAPI_2 = """
asyncapi: 2.6.0
info: {title: Chat, version: 2024-05-01}
servers: {local: {url: "localhost:4000", protocol: socket.io}}
channels:
  say: {publish: {message: {payload: {type: string}}}}
  said: {subscribe: {message: {payload: {type: object}}}}
  logged: {subscribe: {message: {schemaFormat: application/vnd.apache.avro, payload: {type: int}}}}
"""


def test_asyncapi_3(imported):
    Path("api.yaml").write_text(ASYNCAPI_3)
    Path("parts.yaml").write_text(PARTS)
    done = imported("api.yaml")
    stated = [done.members[each] for each in ("version", "tag", "id", "discovery")]
    assert stated == ["2.1.0", "/op", "/token", {"path": "/api/notes"}]
    assert done.each("from") == {"keep": "plugin", "done": "host"}
    assert done.each("answered_by") == {"keep": ["done"]}
    first = json.loads((done.folder / "vectors.jsonl").read_text().partition("\n")[0])
    assert json.loads(first["text"]) == {"op": "keep", "title": "shopping"}
    assert imported("api.yaml", "--describes", "plugin").each("from")["keep"] == "host"


def test_asyncapi_2_on_socketio(imported):
    Path("api.yaml").write_text(ASYNCAPI_2)
    done = imported("api.yaml")
    assert done.each("from") == {"say": "plugin", "said": "host"}
    assert (done.members["version"], done.members["binding"]) == ("1.0.0", "socketio")
    assert "only_declared" not in done.members and "have no JSON Schema" in done.output
    assert [
        bool(Protocol(done.folder).schemas["say"].fault(["say", each])) for each in ("", 1)
    ] == [False, True]


def test_openrpc(imported):
    params = [
        {"name": "a", "required": True, "schema": {"type": "integer"}},
        {"name": "b", "schema": {}},
    ]
    methods = [
        {
            "name": structure,
            "paramStructure": structure,
            "params": params,
            "result": {"schema": {"type": "null"}},
        }
        for structure in ("either", "by-name", "by-position")
    ]
    done = imported({"openrpc": "1.3.2", "methods": [*methods, {"name": "tell", "params": []}]})
    assert "stdio-lines (one" in done.output and "--role server -- COMMAND" in done.output
    schemas = Protocol(done.folder).schemas

    def takes(name, params):
        return not schemas[name].fault(
            {"jsonrpc": "2.0", "id": 1, "method": name, "params": params}
        )

    forms = ([1], {"a": 1}, [], {"b": 1}, ["1"])
    assert {name: [takes(name, each) for each in forms] for name in done.each("result")} == {
        "either": [True, True, False, False, False],
        "by-name": [False, True, False, False, False],
        "by-position": [True, False, False, False, False],
    }
    assert done.each("payload_optional") == {"tell": True}


def test_acp(imported):
    types = {
        "InitializeRequest": ("agent", "initialize"),
        "InitializeResponse": ("agent", "initialize"),
        "PromptResponse": ("agent", "session/prompt"),
        "PromptRequest": ("agent", "session/prompt"),
        "SessionNotification": ("client", "session/update"),
    }
    marked = {name: {"x-side": side, "x-method": each} for name, (side, each) in types.items()}
    done = imported({"$defs": {"AgentRequest": {}, "ClientRequest": {}} | marked})
    assert list(done.each("from").values()) == ["host", "host", "plugin"]
    assert done.each("payload")["session/prompt"].endswith("/PromptRequest")
    assert list(done.each("result")) == ["initialize", "session/prompt"]
    assert list(done.each("harmful")) == ["session/prompt"]


@pytest.mark.full
@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_mcp(imported, revision):
    done = imported(
        public_data("mcp", "modelcontextprotocol") / "schema" / revision / "schema.json"
    )
    assert done.members["handshake"]["scheme"] == [revision]
    senders = [done.each("from")[each] for each in ("tools/list", "roots/list", "ping")]
    assert senders == ["host", "plugin", "both"]
    assert done.each("result")["tools/list"].endswith("/ListToolsResult")
    assert True not in done.each("result").values()


@pytest.mark.full
def test_the_published_examples_of_mcp_are_valid(imported):
    published = public_data("mcp", "modelcontextprotocol") / "schema" / "2026-07-28"
    protocol = Protocol(imported(published / "schema.json").folder)
    values = [json.loads(each.read_text()) for each in published.glob("examples/*/*.json")]
    calls = [
        each for each in values if "jsonrpc" in each and each.get("method") in protocol.messages
    ]
    assert len(calls) > 15
    assert [protocol.schemas[each["method"]].fault(each) for each in calls] == [None] * len(calls)


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.17", "3.18"])
def test_lsp(imported, version):
    done = imported(
        public_data("lsp", "microsoft/language-server-protocol") / version / "metaModel.json"
    )
    hover = Protocol(done.folder).schemas["textDocument/hover"]
    head = {"jsonrpc": "2.0", "id": 1, "method": "textDocument/hover"}
    params = {"textDocument": {"uri": "file:///a"}, "position": {"line": 0, "character": 0}}
    assert not hover.fault(head | {"params": params})
    assert hover.fault(head | {"params": params | {"position": {"line": -1, "character": 0}}})
    assert hover.fault(head | {"params": params | {"workDoneToken": []}})
    assert done.each("from")["textDocument/publishDiagnostics"] == "plugin"


@pytest.mark.full
def test_dap(imported):
    done = imported(
        public_data("dap", "microsoft/debug-adapter-protocol") / "debugAdapterProtocol.json"
    )
    requests = done.each("result") | done.each("reply")
    reverse = [name for name in requests if done.each("from")[name] == "plugin"]
    assert (len(requests), reverse) == (45, ["runInTerminal", "startDebugging"])
    assert (
        done.each("needs")["runInTerminal"] == "initialize#/arguments/supportsRunInTerminalRequest"
    )
    head = {
        "seq": 1,
        "type": "response",
        "request_seq": 1,
        "success": True,
        "command": "initialize",
    }
    reply = Protocol(done.folder).schemas["initialize.reply"]
    assert not reply.fault(head) and reply.fault(head | {"body": {"supportsStepBack": 1}})

"""Twelve changes from CodeHydra's history, each as a small protocol before and after."""

import pytest

from .harness import BOOLEAN, INTEGER, STRING, compare, record

NULL = {"type": "null"}
TEXT_MAP = {"type": "object", "additionalProperties": STRING}


def arguments(*items):
    return {"type": "array", "prefixItems": list(items), "minItems": len(items), "items": False}


def event(name, sender, *items):
    return {name: {"from": sender, "schema": arguments({"const": name}, *items)}}


def call(name, *items, data=True, sender="plugin"):
    success = record({"success": {"const": True}}, data=data)
    failure = record({"success": {"const": False}, "error": STRING})
    ack = arguments({"oneOf": [success, failure]})
    return {name: event(name, sender, *items)[name] | {"reply": ack}}


def config(**more):
    return event("config", "host", record({"isDevelopment": BOOLEAN, **more}))


def set_metadata(key_pattern):
    key = {"type": "string", "minLength": 1, "maxLength": 64, "pattern": key_pattern}
    return call("setMetadata", record({"key": key, "value": {"type": ["string", "null"]}}))


def create(**optional):
    return call("create", record({"name": STRING, "base": STRING}, **optional))


def prompt(**optional):
    return {"anyOf": [STRING, record({"prompt": STRING}, agent=STRING, **optional)]}


COMMAND = call("command", record({"command": STRING}, args={"type": "array"}), sender="host")
SESSION = {"anyOf": [record({"port": INTEGER, "sessionId": STRING}), NULL]}
STARTUP = {
    "env": {"anyOf": [TEXT_MAP, NULL]},
    "startupCommands": {"type": "array", "items": STRING},
}
AGENT_TYPE = {"enum": ["opencode", "claude", None]}
SEGMENT = "[A-Za-z][A-Za-z0-9-]*(?<!-)"
AGENT = {
    "oneOf": [record({"type": {"const": each}}, prompt=STRING) for each in ("claude", "opencode")]
}
GET_STATUS = call("getStatus", data=record({"isDirty": BOOLEAN}))

CHANGES = {
    "calls are added": (
        {},
        GET_STATUS | call("getMetadata", data=TEXT_MAP) | set_metadata(f"^{SEGMENT}$"),
        [],
    ),
    "config is added": ({}, config(), []),
    "a call is replaced": (
        call("getOpencodePort", data={"type": ["number", "null"]}),
        call("getOpenCodeSession", data=SESSION),
        [("message-removed", "getOpencodePort", "")],
    ),
    "calls are renamed": (
        call("getOpenCodeSession", data=SESSION) | call("restartOpencodeServer") | config(),
        call("getAgentSession", data=SESSION) | call("restartAgentServer") | config(**STARTUP),
        [
            ("message-removed", "getOpenCodeSession", ""),
            ("message-removed", "restartOpencodeServer", ""),
        ],
    ),
    "config loses a required member": (
        config(**STARTUP),
        config(env=STARTUP["env"], agentType=AGENT_TYPE),
        [("member-required", "config", "/1/startupCommands")],
    ),
    "the port's variable is renamed": ({}, {}, [("discovery-changed", "discovery.port_env", None)]),
    "an optional member is renamed": (
        create(keepInBackground=BOOLEAN),
        create(stealFocus=BOOLEAN),
        [("member-removed", "create", "/1/keepInBackground")],
    ),
    "config gains a required member": (config(), config(resetWorkspace=BOOLEAN), []),
    "a pattern is widened": (
        set_metadata(f"^{SEGMENT}$"),
        set_metadata(rf"^{SEGMENT}(\.{SEGMENT})*$"),
        [],
    ),
    "a call gains an optional argument": (
        GET_STATUS,
        {
            "getStatus": GET_STATUS["getStatus"]
            | {
                "schema": arguments({"const": "getStatus"}, record(refresh=BOOLEAN))
                | {"minItems": 1}
            }
        },
        [("arity-changed", "getStatus", None)],
    ),
    "a member begins to be checked": (
        create(initialPrompt=prompt(model={})),
        create(initialPrompt=prompt(model=record({"providerID": STRING, "modelID": STRING}))),
        [("type-refused", "create", "/1/initialPrompt/model")],
    ),
    "a member gives way to a union": (
        create(initialPrompt=prompt()),
        create(agent=AGENT),
        [("member-removed", "create", "/1/initialPrompt")],
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_change_gets_its_verdict(tmp_path, change):
    before, after, expected = CHANGES[change]
    outcome = compare(
        tmp_path,
        COMMAND | before,
        COMMAND | after,
        "--upgrade=host-first",
        both={"binding": "socketio", "discovery": {"port_env": "CODEHYDRA_PLUGIN_PORT"}},
        now={"discovery": {"port_env": "_CH_PLUGIN_PORT"}} if "variable" in change else {},
    )
    found = [(each["rule"], each["subject"], each.get("pointer")) for each in outcome.findings]
    assert found == expected
    assert (outcome.verdict, outcome.code) == (("breaking", 1) if expected else ("compatible", 0))

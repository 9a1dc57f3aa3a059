"""What `plugwire import` works out from unions of messages, and what it keeps of the user's."""

import json
from pathlib import Path

import pytest
from plugwire.protocol import Protocol
from support import ROOT

ID, TEXT = {"type": "integer"}, {"type": "string"}


def message(name, tag="type", **members):
    properties = {tag: {"const": name}} | members
    return {"type": "object", "properties": properties, "required": list(properties)}


def sides(plugin, host, names=("PluginMessage", "HostMessage")):
    return {"$defs": {names[0]: {"oneOf": plugin}, names[1]: {"anyOf": host}}}


def notes(**more):
    return sides(
        [message("save", id=ID, text=TEXT, **more), message("typing")],
        [message("saved", id=ID), message("closed")],
    )


@pytest.mark.parametrize(
    ("requests", "answers", "members", "answered_by"),
    [
        ({"get_note_request": {}}, {"get_note_response": {}}, {}, ["get_note_response"]),
        ({"note.save": {"id": ID}}, {"note.saved": {"id": ID}}, {"id": "/id"}, ["note.saved"]),
        # Without an id it could be an event that need not follow.
        ({"note.save": {}}, {"note.saved": {}}, {}, None),
        (
            {"stop": {"id": ID}},
            {"stopped": {"replyTo": ID}, "error": {"replyTo": ID}},
            {"id": "/id", "answer_id": "/replyTo", "failures": ["error"]},
            ["stopped", "error"],
        ),
        (
            {"run": {"req_id": ID}},
            {"result": {"req_id": ID, "ok": {"type": "boolean"}}},
            {"id": "/req_id", "failures": [{"/ok": False}]},
            ["result"],
        ),
    ],
)
def test_answers(imported, requests, answers, members, answered_by):
    plugin, host = (
        [message(name, **own) for name, own in each.items()] for each in (requests, answers)
    )
    done = imported(sides(plugin, host))
    assert done.each("answered_by") == dict.fromkeys(requests if answered_by else (), answered_by)
    assert {
        key: done.members[key] for key in done.members.keys() & {"id", "answer_id", "failures"}
    } == members


@pytest.mark.parametrize(
    ("names", "options", "sender"),
    [
        (("ToHost", "ToExtension"), [], "plugin"),
        (("desktopToEditorSchema", "editorToDesktopSchema"), [], "host"),
        (("ClientMessage", "ServerMessage"), [], "plugin"),
        (("ClientMessage", "ServerMessage"), ["--binding", "stdio-lines"], "host"),
        (("Up", "Down"), ["--from-host", "Up", "--from-plugin", "Down"], "host"),
    ],
)
def test_senders(imported, names, options, sender):
    done = imported(
        sides([message("a"), message("b")], [message("c"), message("d")], names), *options
    )
    other = {"host": "plugin", "plugin": "host"}[sender]
    assert done.each("from") == {"a": sender, "b": sender, "c": other, "d": other}


def test_no_answer_is_due_until_the_user_says_who_asks(imported):
    source = {"anyOf": [message("save", id=ID), message("saved", id=ID), message("x.moved")]}
    done = imported(source)
    assert "Who sends save, saved, x.moved?" in done.output
    assert (set(done.each("from").values()), done.each("answered_by")) == ({"both"}, {})
    members = done.members
    members["messages"]["save"]["from"] = "plugin"
    (done.folder / "protocol.json").write_text(json.dumps(members))
    done = imported(source, "--from-host", "x.*")
    assert done.each("from") == {"save": "plugin", "saved": "host", "x.moved": "host"}
    assert done.each("answered_by") == {"save": ["saved"]}
    assert "Who sends" not in done.output
    assert imported(source, "--check").code == 0


def test_a_flattened_union_keeps_what_stands_beside_it(imported):
    """schemars writes this for `#[serde(flatten)]`. The inner union is of no messages."""
    shape = {"oneOf": [message("dot", "op"), message("line", "op")]}
    several = {"properties": {"op": {"enum": ["undo", "redo"]}}}
    branches = [message("draw", "op", shape={"$ref": "#/definitions/Shape"}), several]
    source = {"required": ["seq"], "oneOf": branches, "definitions": {"Shape": shape}}
    schemas = Protocol(imported(source | {"title": "ClientMessage"}).folder).schemas
    assert list(schemas) == ["draw", "undo", "redo"]
    values = ({"op": "undo", "seq": 1}, {"op": "undo"}, {"op": "redo", "seq": 1})
    assert [schemas["undo"].fault(each) is None for each in values] == [True, False, False]


def test_a_members_union_that_is_written_out_in_place_is_of_no_messages(imported):
    parts = [{"$ref": "#/$defs/Text"}, {"$ref": "#/$defs/Image"}]
    events = [message("start"), message("say", part={"oneOf": parts})]
    unions = {"Event": {"oneOf": events}, "Part": {"oneOf": parts}}
    done = imported({"$defs": unions | {"Text": message("text"), "Image": message("image")}})
    assert list(done.each("from")) == ["start", "say"]
    assert "are left out: Part." in done.output


def test_a_cancellation_awaits_no_answer(imported):
    asking = [message("request", id=ID), message("cancel", id=ID)]
    done = imported(sides(asking, [message("response", id=ID)]))
    assert done.each("answered_by") == {"request": ["response"]}


def test_a_message_with_a_form_for_each_side_is_not_made_up(imported):
    plugin = [message("hello", token=TEXT), message("bye")]
    done = imported(sides(plugin, [message("hello", session=ID), message("bye")]))
    assert done.each("harmful") == {"hello": True}
    assert "Each side has its own form of hello," in done.output


def test_untagged_answers_and_other_envelopes(imported):
    reply = {"properties": {"id": ID, "value": TEXT}, "required": ["id"]}
    done = imported(sides([message("get", id=ID), message("note")], [reply, message("bye")]))
    assert list(done.each("reply")) == ["get"]

    rpc = {"jsonrpc": {"const": "2.0"}, "params": {"$ref": "#/$defs/AddParams"}}
    calls = [message("add", "method", id=ID, **rpc), message("sub", "method", id=ID)]
    source = sides(calls, [message("log", "method")], ("ClientRequest", "ServerNotification"))
    source["$defs"] |= {"AddParams": {"type": "array"}, "AddResult": ID}
    done = imported(source)
    assert done.each("result") == {"add": "schemas.json#/$defs/AddResult", "sub": True}
    assert (done.members["binding"], done.each("from")["log"]) == ("stdio", "plugin")
    assert "What is the result of sub?" in done.output

    done = imported(sides(*([{"prefixItems": [{"const": each}, TEXT]}] for each in "ab")))
    assert (done.members["binding"], done.each("from")) == (
        "socketio",
        {"a": "plugin", "b": "host"},
    )


@pytest.mark.parametrize(
    ("source", "options", "told"),
    [
        ({"oneOf": [{"required": ["Save"]}, {"required": ["Load"]}]}, [], "it has no messages"),
        ({"openapi": "3.1.0"}, [], "OpenAPI has no messages"),
        ({"anyOf": [{"$ref": "#/$defs/gone"}]}, [], "source.json:1:21: error: the reference"),
        (notes(), ["--from-host", "HostMesage"], "did you mean HostMessage?"),
        (notes(), ["--binding", "streamable-http"], "the envelope tagged"),
        ("missing.py", [], "cannot read missing.py"),
    ],
)
def test_a_bad_source_writes_nothing(imported, source, options, told):
    done = imported(source, *options)
    assert (done.code, done.folder.exists()) == (2, False)
    assert told in done.output


def edit(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value, indent=4))


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def test_importing_again_keeps_the_users_rules(imported):
    assert imported(notes(), "--check").code == 1
    folder = imported(notes(), "--binding", "longpoll").folder
    (folder / "cases.py").write_text("# mine")

    def add_rules(members):
        members |= {"version": "1.1.0", "answer_within_ms": 500}
        members["messages"]["save"]["harmful"] = True
        del members["messages"]["closed"], members["only_declared"]

    edit(folder / "protocol.json", add_rules)
    edit(folder / "schemas.json", lambda _: None)
    source = notes(folder=TEXT)
    source["$defs"]["PluginMessage"]["oneOf"][1] = message("idle")
    before, done = contents(folder), imported(source, "--check")
    assert (done.code, contents(folder)) == (1, before)
    assert "new: idle gone: typing changed: save" in done.output

    members = imported(source).members
    assert list(members["messages"]) == ["save", "idle", "saved"]
    assert members["messages"]["save"]["harmful"] and "only_declared" not in members
    assert [members[each] for each in ("version", "answer_within_ms", "binding")] == [
        "1.1.0",
        500,
        "longpoll",
    ]
    assert Protocol(folder).schemas["save"].fault({"type": "save", "id": 1, "text": ""})
    assert (folder / "cases.py").read_text() == "# mine"
    before = contents(folder)
    assert [imported(source, *each).code for each in (["--check"], [])] == [0, 0]
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "change", "told"),
    [
        ("protocol.json", lambda each: each["messages"]["typing"].update(ends=True), "`typing`"),
        ("protocol.json", lambda each: each.update(probe={"plugin": ["typing"]}), "`typing`"),
        ("schemas.json", lambda each: each["$defs"].update(Mine={}), "changes would be lost"),
    ],
)
def test_an_import_that_would_lose_something_is_refused(imported, name, change, told):
    source = notes()
    edit((folder := imported(source).folder) / name, change)
    del source["$defs"]["PluginMessage"]["oneOf"][1]
    before, done = contents(folder), imported(source)
    assert (done.code, contents(folder)) == (2, before)
    assert told in done.output


def test_a_module_in_a_package(imported):
    Path("tool").mkdir()
    Path("tool/__init__.py").touch()
    Path("tool/base.py").write_text(
        "from pydantic import BaseModel\nclass Base(BaseModel): id: int"
    )
    Path("tool/tags.py").write_text(
        "from typing import Literal\nfrom .base import Base\nprint('noise')\n"
        "class Ping(Base): kind: Literal['ping']\nclass Pong(Base): kind: Literal['pong']"
    )
    done = imported("tool/tags.py", "--from-host", "ping")
    assert (done.members["tag"], done.each("answered_by")) == ("/kind", {"ping": ["pong"]})
    Path("tool/tags.py").write_text("import missing_package")
    assert "No module named 'missing_package'" in imported("tool/tags.py").output


def test_a_module_of_zod_with_a_recursive_type(imported):
    Path("node_modules").symlink_to(ROOT / "node_modules")
    # Its export must not pass for a protocol.json.
    Path("protocol.mjs").write_text(
        'import { z } from "zod";'
        "const Tree = z.object({ get children() { return z.array(Tree); } });"
        'export const hostMessage = z.object({ type: z.literal("show"), tree: Tree });'
        'export const pluginMessage = z.object({ type: z.literal("seen"), n: z.int().default(1) });'
    )
    protocol = Protocol(imported("protocol.mjs").folder)
    assert not protocol.schemas["seen"].fault({"type": "seen", "later": 1})
    assert "/tree/children/0" in protocol.schemas["show"].fault(
        {"type": "show", "tree": {"children": [{}]}}
    )

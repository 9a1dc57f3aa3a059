"""`plugwire mock`, met by programs that share no code with it."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from plugwire import cli, profiles
from plugwire.errors import UsageError
from plugwire.mock.lifelike import Lifelike
from plugwire.protocol import Protocol
from support import COMPILER, PLUGWIRE, TIMEOUT, WITH_COMPILER, execute, json_lines, judge, succeed
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

TEXT = {"type": "string"}


def record(**members):
    return {"type": "object", "properties": members, "required": list(members)}


def folder_of(path, schemas, **members):
    manifest = {"format": 2, "name": "made", "version": "1.0"} | members
    (path / "protocol.json").write_text(json.dumps(manifest))
    for name, schema in schemas.items():
        (path / f"{name}.json").write_text(json.dumps(schema))
    (path / "vectors.jsonl").write_text(succeed(COMPILER, "samples", path))
    return path


def test_a_host_serves_two_plugins_and_outlasts_their_faults(tmp_path):
    messages = {
        "load": {"from": "plugin", "payload": "title.json", "answered_by": ["loaded", "error"]},
        "list": {"from": "plugin", "payload": True, "answered_by": ["listed"]},
        "loaded": {"from": "host", "payload": "note.json"},
        **{name: {"from": "host", "payload": "title.json"} for name in ("listed", "error", "show")},
        "beat": {"from": "host", "payload": True, "every_ms": 400},
    }
    schemas = {"title": record(title=TEXT), "note": record(title=TEXT, text=TEXT)}
    folder = folder_of(tmp_path, schemas, messages=messages, failures=["error"])
    fixed = {"type": "listed", "payload": {"title": "fixed"}}
    (folder / "cases.py").write_text(f"SAMPLES = {{'listed': {fixed}}}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def next_of(socket, name):
        while (message := json.loads(socket.recv(TIMEOUT)))["type"] != name:
            assert message["type"] == "beat"
        return message

    with subprocess.Popen([*PLUGWIRE, "mock", folder], **pipes) as mock:
        try:
            url = "ws://" + re.search(r"localhost:\d+", mock.stdout.readline())[0]
            with connect(url, proxy=None) as one, connect(url, proxy=None) as two:
                one.send("{")
                one.send('{"type": "load", "request_id": 1, "payload": {}}')
                assert next_of(one, "error")["request_id"] == 1
                two.send('{"type": "load", "request_id": 2, "payload": {"title": "mine"}}')
                assert next_of(two, "loaded")["payload"]["title"] == "mine"
                one.send('{"type": "list", "request_id": 3}')
                assert next_of(one, "listed") == fixed | {"request_id": 3}
                print('shwo\nshow {"title": "typed"}', file=mock.stdin, flush=True)
                for each in (one, two):
                    assert next_of(each, "show")["payload"] == {"title": "typed"}
                    next_of(each, "beat")
                mock.send_signal(signal.SIGINT)
                with pytest.raises(ConnectionClosedOK):
                    next_of(one, "nothing more")
        except BaseException:
            mock.kill()
            raise
        output = mock.communicate(timeout=TIMEOUT)[0]
    assert mock.returncode == 1
    assert "did you mean show?" in output and '"title" is a required property' in output
    assert output.endswith("The plugin broke JSON-WELL-FORMED (1x), MSG-VALID (1x).\n")


@pytest.mark.parametrize(
    ("binding", "other", "head"),
    [("stdio", "stdio-lines", ""), ("stdio-lines", "stdio", "Content-Length: 62\r\n\r\n")],
)
def test_the_other_framing_is_named_and_a_refusal_says_where(tmp_path, binding, other, head):
    messages = {"find": {"from": "host", "payload": "title.json", "result": True}}
    folder = folder_of(tmp_path, {"title": record(title=TEXT)}, binding=binding, messages=messages)
    request = '{"jsonrpc":"2.0","id":1,"method":"find","params":{"title":1}}\n'
    done = execute(*PLUGWIRE, "mock", folder, input=head + request)
    assert f"as on the binding {other}: " in done.stderr
    assert ("at /params/title" in done.stdout) == bool(head)


def test_a_source_in_the_place_of_a_folder_is_sent_to_the_import(tmp_path):
    (source := tmp_path / "openrpc.json").write_text("{}")
    with pytest.raises(UsageError, match="`plugwire import` makes one"):
        profiles.find(str(source))


def test_a_plugin_on_its_own_streams_keeps_to_the_states(tmp_path):
    asks = {"from": "host", "payload": True, "result": True}
    messages = {
        "start": asks | {"result": "offers.json"},
        "find": asks | {"needs": "start.reply#/result/finds"},
        "quit": {"from": "host", "payload": True, "ends": True},
    }
    states = {
        "new": {"host": {"start": "ready"}, "otherwise": {"error": -32002}},
        "ready": {"host": {"*": "ready"}, "exit_codes": [7]},
    }
    offers = {"type": "object", "properties": {f"o{n}": TEXT for n in range(40)} | {"finds": TEXT}}
    folder = folder_of(
        tmp_path, {"offers": offers}, binding="stdio-lines", messages=messages, states=states
    )
    names = ["find", "start", "find", "start", "other"]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": n, "method": each}) for n, each in enumerate(names)
    ]
    done = execute(*PLUGWIRE, "mock", folder, input="\n".join(["noise", *lines, ""]))
    codes = [(each["id"], each.get("error", {}).get("code")) for each in json_lines(done.stdout)]
    assert codes == [(None, -32700), (0, -32002), (1, None), (2, None), (3, -32600), (4, -32601)]
    assert done.returncode == 7 and "LINE-FRAMES (1x), MSG-ORDER (2x)" in done.stderr


def test_values_suit_their_members_and_follow_the_seed(tmp_path):
    found = record(
        path=TEXT,
        id={"type": "string", "format": "uuid"},
        code={"type": "string", "pattern": "^[A-Z]{3}$"},
        unit={"type": "string", "examples": ["metre"]},
        line={"type": "integer", "maximum": 2},
    )
    page = record(items={"type": "array", "items": found})
    page["properties"]["nextCursor"] = TEXT
    messages = {"find": {"from": "host", "payload": True, "result": "page.json"}}
    protocol = Protocol(folder_of(tmp_path, {"page": page}, binding="stdio", messages=messages))

    def answers(seed):
        samples = Lifelike(protocol, {}, seed)
        return [samples.sample("find.reply") for _ in range(5)]

    assert answers(1) == answers(1) != answers(2)
    assert not any(map(protocol.schemas["find.reply"].misformed, answers(1)))
    assert {name for each in answers(1) for name in each["result"]} == {"items"}
    items = [item for each in answers(1) for item in each["result"]["items"]]
    assert len({each["id"] for each in items}) == len(items) >= 10
    assert {(Path(each["path"]).parts[1], each["unit"]) for each in items} == {
        ("plugwire-mock", "metre")
    }


def test_a_sample_tells_of_no_error_and_names_no_process_if_it_need_not(tmp_path):
    done = record(processId={"anyOf": [{"type": "integer"}, {"type": "null"}]})
    either = {"oneOf": [record(errorMessage=TEXT), done]}
    messages = {"run": {"from": "host", "payload": True, "result": "either.json"}}
    protocol = Protocol(folder_of(tmp_path, {"either": either}, binding="stdio", messages=messages))
    assert Lifelike(protocol, {}, 1).sample("run.reply")["result"] == {"processId": None}


@pytest.mark.parametrize("name", ["agent", "codehydra@2", "hivesync", "roo", "wormhole"])
def test_each_message_of_a_shipped_protocol_is_valid(name):
    samples = Lifelike(protocol := profiles.protocol_of(name), {}, 1)
    replies = [f"{each}.reply" for each in protocol.messages if protocol.has_reply(each)]
    made = {each: samples.sample(each) for each in (*protocol.messages, *replies)}
    assert [each for each, value in made.items() if not samples.is_valid(each, value)] == []
    assert [each for each in replies if samples.is_failure(each, made[each])] == []


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["agent", "--role", "host"], "give the plugin to start"),
        (["agent", "--port", "1"], "has no port"),
        (["hivesync", "--role", "host", "--connect", "4455"], "give --port"),
        (["hivesync", "--", "no-such-program"], "cannot start no-such-program"),
    ],
)
def test_wrong_usage(capsys, words, told):
    assert cli.main(["mock", *words]) == 2
    assert told in capsys.readouterr().err


BINDINGS = ["websocket", "socketio", "longpoll", "stdio", "stdio-lines", "streamable-http"]


@pytest.mark.full
@pytest.mark.parametrize("role", ["host", "plugin"])
@pytest.mark.parametrize("binding", BINDINGS)
def test_it_plays_each_role_on_each_binding(notes, peer, binding, role):
    other, request = ("plugin", "confirm") if role == "host" else ("host", "load")
    words = ["mock", notes(binding), "--role", role, "--seconds", 8, "--", *peer(binding, other)]
    done = execute(*PLUGWIRE, *words, input=f"{request}\n")
    assert (done.returncode, "!!" in done.stdout) == (0, False), done.stdout + done.stderr
    sent = done.stdout.partition(f'"{request}"')[2]
    assert "<- " in sent, done.stdout


@pytest.mark.full
@pytest.mark.parametrize("binding", BINDINGS)
def test_it_passes_the_cases_on_messages(tmp_path, notes, binding):
    folder, role = notes(binding), "plugin" if binding.startswith("stdio") else "host"
    cases = ["-k", "takes-", "-k", "survives-", "-k", "unknown-message"]
    cases += ["-k", "turn"] * binding.startswith("st")
    words = ["--role", role, "--strict", *cases, "--", *PLUGWIRE, "mock", folder]
    verdict = judge(tmp_path, *words, profile=folder, env=WITH_COMPILER)
    assert (verdict.code, verdict.broken) == (0, set()), verdict.output

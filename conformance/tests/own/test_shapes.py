"""Protocols that look unlike that of `plugwire init`."""

import json
import sys

import pytest
from plugwire import profiles, vectors
from plugwire.engine.verdict import Finding, Outcome, Result
from plugwire.known_failures import KnownFailures
from plugwire.protocol import Protocol
from plugwire.protocol.versioning import Version
from plugwire.session.samples import Samples
from support import COMPILER, PLUGWIRE, ROOT, execute, judge

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def record(**members):
    """A member that is not a schema is a constant."""
    schemas = {k: v if isinstance(v, dict) else {"const": v} for k, v in members.items()}
    return {"type": "object", "properties": schemas, "required": list(members)}


def make(folder, messages, **manifest):
    """Each message is (sender, schema, its other members)."""
    folder.mkdir(parents=True, exist_ok=True)
    declared = {}
    for name, (sender, schema, more) in messages.items():
        declared[name] = {"from": sender, **more}
        for key, each in {"schema": schema, "reply": more.get("reply")}.items():
            if each is not None:
                declared[name][key] = f"{name.replace('/', '-')} {key}.json"
                (folder / declared[name][key]).write_text(json.dumps(each))
    whole = {"name": "shape", "version": "1.1.0", "messages": declared, **manifest}
    (folder / "protocol.json").write_text(json.dumps(whole))
    (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)
    return Protocol(folder)


def host(tmp_path, on_message, on_connection=""):
    script = tmp_path / "host.js"
    script.write_text(f"""
        const {{ WebSocketServer }} = require({json.dumps(str(ROOT / "node_modules" / "ws"))});
        const options = {{ host: "127.0.0.1", port: Number(process.env.PLUGWIRE_PORT) }};
        new WebSocketServer(options).on("connection", (socket) => {{
          const send = (value) => socket.send(JSON.stringify(value));
          {on_connection};
          socket.on("message", (data) => {{
            try {{ const m = JSON.parse(data); {on_message}; }} catch {{}}
          }});
        }});
    """)
    return ["--strict", "--role", "host", "--", "node", script]


def assert_each_message_passes(tmp_path, command):
    cases = ["-k", "takes-", "-k", "survives-", "-k", "unknown-message"]
    verdict = judge(tmp_path, *cases, *command, profile=tmp_path / "shape")
    assert (verdict.code, set(verdict.outcomes.values())) == (0, {"passed"}), verdict.output


def test_a_schema_need_not_fix_its_messages_name(tmp_path):
    shared = record(type=TEXT, size=NUMBER)
    messages = {"any": ("host", {}, {}), "sized": ("host", shared, {})}
    stock = Samples(make(tmp_path, messages), {})
    assert stock.sample("any") == {"type": "any"}
    assert {each["type"] for each in stock.valid("sized")} == {"sized"}
    assert '{"type":"sized"}' in stock.invalid("sized")


@pytest.mark.parametrize(
    ("schema", "stated"),
    [(TEXT, "1.1.0"), (TEXT | {"pattern": r"^\d+\.\d+$"}, "1.1"), (NUMBER | {"minimum": 0}, 1)],
)
def test_the_handshake_spells_the_version_as_the_protocol_does(tmp_path, schema, stated):
    messages = {"hi": ("both", record(type="hi", version=schema), {})}
    protocol = make(tmp_path, messages, handshake={"message": "hi", "version": "/version"})
    assert Samples(protocol, {}).sample("hi")["version"] == stated


def test_the_probe_is_no_drastic_request(tmp_path):
    asks = {"reply": {}}
    messages = {name: ("host", record(type=name), asks) for name in ("quit", "get-status")}
    assert Samples(make(tmp_path, messages), {}).probes("host", Version(1, 1)) == [
        {"type": "get-status"}
    ]


def test_vectors_are_those_of_the_folder_wherever_the_current_one_is(tmp_path, monkeypatch):
    stocks = {}
    for name in ("one", "two"):
        make(tmp_path / name / "shape", {name: ("host", record(type=name), {})})
        monkeypatch.chdir(tmp_path / name)
        protocol = profiles.protocol_of("./shape")
        stocks[name] = Samples(protocol, {})
        assert {each.type for each in vectors.load(protocol.folder)} == {name}
    assert stocks["one"].sample("one") == {"type": "one"}


FAILING = {
    "note": ("plugin", record(type="note"), {"answered_by": ["error"]}),
    "get": ("plugin", record(type="get"), {"answered_by": ["value", "error"]}),
    "value": ("host", record(type="value"), {}),
    "error": ("host", record(type="error"), {}),
}


def adding(id):
    reply = record(request_id=id, sum=NUMBER)
    return {"add": ("plugin", record(type="add", request_id=id, a=NUMBER), {"reply": reply})}


@pytest.mark.full
@pytest.mark.parametrize(
    "id", [TEXT, NUMBER | {"minimum": 2}, TEXT | {"pattern": "^r-[0-9a-f]{6}$"}], ids=str
)
def test_a_host_may_answer_some_invalid_requests_and_ignore_others(tmp_path, id):
    """JSON.parse takes a member that comes twice, and the runner does not."""
    make(tmp_path / "shape", adding(id))
    kind = "number" if id["type"] == "integer" else "string"
    sound = f'm.type === "add" && Number.isInteger(m.a) && typeof m.request_id === "{kind}"'
    command = host(tmp_path, f"if ({sound}) send({{ request_id: m.request_id, sum: 1 }})")
    assert_each_message_passes(tmp_path, command)


@pytest.mark.full
@pytest.mark.parametrize(
    ("reaction", "broken"),
    [
        ("", {"MSG-UNKNOWN"}),
        ("send({ type: 'value' })", set()),
        ("setTimeout(() => send({ type: 'error' }), 1500)", set()),
    ],
)
def test_steady_traffic_is_no_rejection(tmp_path, reaction, broken):
    make(tmp_path / "shape", FAILING, unknown_messages="reject")
    serves = f'if (m.type === "get") send({{ type: "value" }}); else {{ {reaction} }}'
    command = host(tmp_path, serves, "setInterval(() => send({ type: 'value' }), 300)")
    verdict = judge(tmp_path, "-k", "unknown-message", *command, profile=tmp_path / "shape")
    assert (verdict.code, verdict.broken) == (len(broken), broken), verdict.output


LANGUAGE_SERVER = r"""
import json, sys
is_down = False
while head := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    try:
        message = json.loads(sys.stdin.buffer.read(int(head.split(b":")[1])))
        method = message["method"]
    except (ValueError, LookupError, TypeError):
        continue
    if method == "exit":
        sys.exit(0 if is_down else 1)
    if type(message.get("id")) in (int, str):
        code = -32600 if is_down else 0 if method in ("hover", "shutdown") else -32601
        outcome = {"error": {"code": code, "message": "no"}} if code else {"result": None}
        body = json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome})
        sys.stdout.buffer.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        sys.stdout.flush()
        is_down |= method == "shutdown"
"""


@pytest.mark.full
def test_a_language_server_is_shut_down_before_it_exits(tmp_path):
    asks = {"reply": record(result={})}
    messages = {
        "hover": ("host", record(method="hover", params=record(line=NUMBER)), asks),
        "shutdown": ("host", record(method="shutdown"), asks),
        "exit": ("host", record(method="exit"), {}),
    }
    make(tmp_path / "shape", messages, binding="stdio")
    command = ["--strict", "--", sys.executable, "-S", "-c", LANGUAGE_SERVER]
    assert_each_message_passes(tmp_path, command)


@pytest.mark.parametrize(
    ("transports", "code"),
    [("polling,websocket", 0), pytest.param("polling", 3, marks=pytest.mark.full)],
)
def test_a_socketio_plugin_may_begin_on_polling(tmp_path, notes, peer, transports, code):
    options = ["-k", "takes-valid-confirm"]
    options += ["--start-timeout", 10] if code else []
    verdict = judge(
        tmp_path,
        *options,
        "--",
        *peer("socketio", "plugin"),
        profile=notes("socketio"),
        env={"TRANSPORTS": transports},
    )
    assert (verdict.code, "stays on HTTP polling" in verdict.output) == (code, bool(code)), (
        verdict.output
    )


ODD_NAMES = {
    name: ("plugin", record(type=name), {})
    for name in ("chat message", "chat_message", "a/didOpen")
}
ONE_WORD = """
from plugwire.cases import case

@case(role="host")
async def login(host): ...
"""


def test_any_case_can_be_a_known_failure(tmp_path):
    make(tmp_path, ODD_NAMES)
    (tmp_path / "cases.py").write_text(ONE_WORD)
    cases, path = profiles.find(str(tmp_path)).cases(["host"]), tmp_path / "known.txt"
    failed = [Result(each, Outcome.FAILED, "", [Finding(each.covers[0], "", "")]) for each in cases]
    KnownFailures(path, cases, updating=True).save(failed)
    path.write_text(path.read_text().replace("shape/host/takes", "takes"))
    known = KnownFailures(path, cases, updating=False)
    assert {known.judge(each).outcome for each in failed} == {Outcome.KNOWN}
    assert known.stale() == []


def test_a_pattern_finds_a_name_with_capitals(tmp_path):
    make(tmp_path / "shape", ODD_NAMES)
    options = ["--role", "host", "-k", "takes*didOpen", "--", sys.executable, "-S", "-c", ""]
    verdict = judge(tmp_path, *options, profile=tmp_path / "shape")
    assert list(verdict.outcomes) == ["didOpen"]


def test_other_requests_to_the_hosts_port_are_not_judged(tmp_path):
    make(tmp_path, FAILING)
    lines = [
        {"kind": "request", "from": "plugin", "method": "POST", "target": "/upload", "text": "x"},
        {"kind": "response", "from": "host", "status": 200, "text": "[1]"},
        {"kind": "message", "from": "plugin", "text": '{"type":"note"}'},
    ]
    head = {"format": 1, "protocol": "shape", "binding": "websocket"}
    entries = [head, *({"ms": 0, "connection": 1} | each for each in lines)]
    (path := tmp_path / "session.jsonl").write_text("\n".join(map(json.dumps, entries)))
    done = execute(*PLUGWIRE, "check", tmp_path, path)
    assert done.returncode == 0, done.stdout + done.stderr

"""Each binding's faults are caught on the protocol of `plugwire init`."""

import json

import pytest
from plugwire import profiles, spec
from support import COMPILER, WITH_COMPILER, execute, judge

BOTH = "host plugin"
ENDS = 'input.on("end", () => process.exit(0));'
SOCKET = 'socket.on("error", () => {});'
FRAMES = "socket._receiver"
JOINED = 'socket.on("connect", () => socket.emit("save", first, () => {}));'
ENGINE = "socket.io.engine"

# Of JSON-RPC, so they are tried on each binding that carries it.
RPC = [
    ("RPC-ENVELOPE", BOTH, "unknown-method", '({ jsonrpc: "2.0", id, error', "({ id, error"),
    ("RPC-UNKNOWN", BOTH, "unknown-method", "failure(id, -32601)", "failure(id, -32603)"),
    (
        "RPC-STRAY",
        BOTH,
        "stray-response",
        "isReady ||= opens",
        "if (!waiting.has(message.id)) return failure(message.id, -32600); isReady ||= opens",
    ),
    (
        "RPC-BAD-MESSAGE",
        BOTH,
        "bad-json",
        "return failure(null, -32700);",
        "return failure(null, -32600);",
    ),
    (
        "RPC-INVALID-PARAMS",
        BOTH,
        "invalid-params",
        "failure(id, -32602, { pointer: faultOf",
        "failure(id, -32000, { pointer: faultOf",
    ),
    ("RPC-POINTER", BOTH, "invalid-params", "pointer: faultOf(params)", 'pointer: "/id"'),
    (
        "MSG-ANSWERS",
        BOTH,
        "ids-are-repeated",
        "const { id, method, params } = request;",
        "const { method, params } = request, id = Number(request.id) || request.id;",
    ),
]
ZERO_IS_NONE = ("ids-are-repeated", "isId(message.id) ?", "message.id ?")
ON_STREAMS = [
    ("MSG-ANSWERS", BOTH, *ZERO_IS_NONE),
    ("RPC-END", "plugin", "exits-with-its-input", ENDS, "setInterval(() => {}, 1000);"),
    ("RPC-STDERR", "host", "talkative-plugin", '["pipe", "pipe", 2]', '"pipe"'),
    ("RPC-PLUGIN-GONE", "host", "outlives-its-plugin", "process.exit(0)", "process.exit(1)"),
    (
        "RPC-INITIALIZE",
        "host",
        "waits-for-initialize",
        "if (opens) {",
        'if (opens) { setTimeout(send, 50, { jsonrpc: "2.0", method: "early" });',
    ),
    ("RPC-READY", "plugin", "waits-for-its-turn", "if (opens) {", "begin(); if (opens) {"),
    ("RPC-UNINITIALIZED", "plugin", "initialize-comes-first", "if (!isReady) {", "if (false) {"),
    (
        "RPC-MISMATCH",
        "plugin",
        "other-major",
        "failure(id, -32010, version)",
        "failure(id, -32603)",
    ),
    (
        "RPC-CANCEL",
        BOTH,
        "cancelled-request",
        ": undefined;",
        ": failure(message.params?.id, -32800);",
    ),
    (
        "RPC-INVALID-NOTIFICATION",
        BOTH,
        "invalid-notification",
        ": undefined;",
        ": failure(null, -32602);",
    ),
]
FAULTS = {
    "stdio": [
        *RPC,
        *ON_STREAMS,
        ("RPC-FRAMES", BOTH, "lengths-count-bytes", "Buffer.byteLength(text)", "text.length"),
        (
            "RPC-FRAMES",
            "plugin",
            "exits-with-its-input",
            "() => process.exit(0)",
            '() => console.log("bye")',
        ),
        ("RPC-PIECES", BOTH, "long-frame", "if (rest.length < end + 4 + length) {", "if (false) {"),
        (
            "RPC-HEADERS",
            BOTH,
            "other-headers",
            "/content-length: *(\\d+)\\r\\n/i",
            "/^content-length: *(\\d+)\\r\\n/i",
        ),
        ("RPC-BAD-FRAME", BOTH, "noise-is-reported", "  onNoise();", ""),
    ],
    "stdio-lines": [
        *RPC,
        *ON_STREAMS,
        (
            "LINE-FRAMES",
            BOTH,
            "speaks-in-lines",
            "${JSON.stringify(message)}",
            "${JSON.stringify(message, null, 1)}",
        ),
        (
            "LINE-FRAMES",
            "plugin",
            "speaks-in-lines",
            'let rest = "";',
            'let rest = ""; console.log("ready");',
        ),
        (
            "LINE-PIECES",
            BOTH,
            "lines-ignore-reads",
            "lines.map(take)",
            "lines.slice(0, 1).map(take)",
        ),
        ("LINE-PIECES", BOTH, "long-line", "(rest + text)", "(rest.slice(-99999) + text)"),
        ("LINE-END", BOTH, "only-a-line-feed", '.split("\\n")', ".split(/[\\n\\u2028]/)"),
    ],
    "streamable-http": [
        *RPC,
        (
            "SH-RESPONSE",
            "host",
            "request-gets-json",
            '200, { "Content-Type": JSON_TYPE }',
            '200, { "Content-Type": "text/plain" }',
        ),
        ("SH-RESPONSE", "host", *ZERO_IS_NONE),
        ("SH-ACCEPTED", "host", "notification-gets", "writeHead(202)", "writeHead(204)"),
        ("SH-GET", "host", "get-opens", "writeHead(405)", "writeHead(404)"),
        (
            "SH-PIECES",
            "host",
            "body-is-read",
            "await text(request)",
            "await new Promise((got) => request.once('data', (data) => got(`${data}`)))",
        ),
        (
            "SH-BAD-BODY",
            "host",
            "bad-body",
            "if (!answer) {",
            "if (!answer || answer.id === null) {",
        ),
        (
            "SH-POST",
            "plugin",
            "messages-are-posted",
            "Accept: `${JSON_TYPE}, ${EVENTS}`",
            "Accept: JSON_TYPE",
        ),
        ("SH-SESSION", "plugin", "session-is-named", ", ...session }", " }"),
        ("SH-EVENTS", "plugin", "answer-may-be", "=== EVENTS;", '=== EVENTS && method === "GET";'),
        ("SH-EVENTS", "plugin", "events-are-read", "split(/\\r?\\n/)", 'split("\\n")'),
        (
            "SH-NO-STREAM",
            "plugin",
            "server-may-have",
            "const isFirst",
            "if (response.status === 405) process.exit(1); const isFirst",
        ),
    ],
    "websocket": [
        ("WS-UPGRADE", "plugin", "ping-frame", "/messages`", "/other`"),
        ("WS-FRAMES", BOTH, "ping-frame", SOCKET, SOCKET + "socket._autoPong = false;"),
        (
            "WS-FRAGMENTS",
            "host",
            "fragmented-message",
            SOCKET,
            SOCKET + f"const r = {FRAMES}, whole = r.dataMessage; r.dataMessage = (done) => {{ "
            "if (!r._fin) r._fragments.pop(), r._messageLength = 0; whole.call(r, "
            "done); };",
        ),
        (
            "WS-FRAGMENTS",
            "host",
            "long-frames",
            "perMessageDeflate:",
            "maxPayload: 65535, perMessageDeflate:",
        ),
    ],
    "socketio": [
        (
            "SIO-PONG",
            "plugin",
            "heartbeat",
            JOINED,
            JOINED + f"const send = {ENGINE}._sendPacket; {ENGINE}._sendPacket = (kind, ...rest) "
            f'=> kind === "pong" || send.call({ENGINE}, kind, ...rest);',
        ),
        (
            "SIO-STAY-DISMISSED",
            "plugin",
            "dismissed-plugin-stays",
            JOINED,
            JOINED + 'socket.on("disconnect", () => socket.connect());',
        ),
        (
            "MSG-ANSWERS",
            "host",
            "ack-ids",
            "function serve(socket) {",
            "function serve(socket) { const ack = socket.ack; socket.ack = (id) => id "
            "? ack.call(socket, id) : () => {};",
        ),
    ],
    "longpoll": [
        ("LP-RETRY", "plugin", "returns-after-half", "await pause(300);", "await pause(1e6);"),
        ("LP-PAUSE", "plugin", "pauses-after-an-error-in-words", "await pause(300);", ""),
        ("LP-PREFER", "host", "wait-comes", "asked ?? preferred ?? 30", "asked ?? 30"),
    ],
}


def _rows():
    for binding, faults in FAULTS.items():
        for at, (rule, roles, pattern, old, new) in enumerate(faults):
            for role in roles.split():
                is_cheap = at == len(faults) - 2 and role == roles.split()[-1]
                yield pytest.param(
                    *(binding, role, rule, pattern, old, new),
                    id=f"{binding}-{role}-{rule}-{at}",
                    marks=[] if is_cheap else pytest.mark.full,
                )


@pytest.mark.parametrize(("binding", "role", "rule", "pattern", "old", "new"), [*_rows()])
def test_a_fault_is_named(tmp_path, notes, peer, binding, role, rule, pattern, old, new):
    arguments = ["--strict", "--time-scale", 5, "--role", role, "-k", pattern]
    command = peer(binding, role, (old, new))
    verdict = judge(tmp_path, *arguments, "--", *command, profile=notes(binding))
    assert (verdict.code, verdict.broken - {"RUN-ALIVE"}) == (1, {rule}), verdict.output


@pytest.mark.parametrize("binding", ["stdio", "stdio-lines", "streamable-http"])
@pytest.mark.parametrize("role", spec.ROLES)
def test_each_rule_that_needs_no_driver_has_one(notes, binding, role):
    cases = profiles.find(str(notes(binding))).cases([role])
    covered = {id for case in cases if not case.needs for id in case.covers}
    shown = {rule for rule, roles, *_ in FAULTS[binding] if role in roles}
    assert {id for id in covered if id.startswith(("RPC-", "LINE-", "SH-"))} <= shown


def test_a_method_that_need_not_be_offered_is_refused_whatever_its_params(tmp_path, notes, peer):
    members = json.loads(((folder := notes("stdio")) / "protocol.json").read_text())
    members["messages"]["confirm"]["errors"] = [-32601]
    (folder / "protocol.json").write_text(json.dumps(members))
    command = peer("stdio", "plugin", ("!own.has(method)", "true"))
    verdict = judge(
        tmp_path, "-k", "invalid-params", "--", *command, profile=folder, env=WITH_COMPILER
    )
    assert verdict.outcomes == {"invalid-params-are-refused": "skipped"}, verdict.output
    assert "that offers a request" in verdict.output


@pytest.mark.full
def test_a_server_may_answer_in_events(tmp_path, notes, peer):
    arguments = ["--strict", "--role", "server", "--env", "AS_EVENTS=1"]
    command = peer("streamable-http", "host")
    verdict = judge(tmp_path, *arguments, "--", *command, profile=notes("streamable-http"))
    assert (verdict.code, set(verdict.outcomes.values())) == (0, {"passed"}), verdict.output


@pytest.mark.full
@pytest.mark.parametrize("role", spec.ROLES)
def test_a_peer_on_the_stock_library_breaks_no_must(tmp_path, notes, peer, role):
    command = peer("vscode-jsonrpc", role)
    verdict = judge(tmp_path, "--role", role, "--", *command, profile=notes("stdio"))
    assert verdict.code == 0, verdict.output
    assert {"RPC-BAD-FRAME", "RPC-BAD-MESSAGE"} <= verdict.broken


TITLED = {
    "type": "object",
    "properties": {"title": {"type": "string", "minLength": 1}},
    "required": ["title"],
}
DAP = {
    "format": 2,
    "name": "debugger",
    "version": "1.0",
    "binding": "stdio",
    "envelope": "dap",
    "messages": {
        "confirm": {"from": "host", "payload": "types.json#/$defs/titled", "result": True},
        "asked": {"from": "plugin", "payload": "types.json#/$defs/titled"},
    },
}


def debugger(tmp_path, titled=TITLED):
    (folder := tmp_path / "debugger").mkdir()
    (folder / "protocol.json").write_text(json.dumps(DAP))
    (folder / "types.json").write_text(json.dumps({"$defs": {"titled": titled}}))
    (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)
    return folder


def test_a_bad_event_at_the_start_hides_no_other_fault(tmp_path, peer):
    early = ("let seq = 0;", 'let seq = 1;\nwriteFrame({ seq, type: "event", event: "asked" });')
    deaf = ("const body = own", 'if (command !== "confirm") process.exit(1);\nconst body = own')
    words = ["-k", "unknown-message", "--", *peer("dap", "plugin", early, deaf)]
    verdict = judge(tmp_path, *words, profile=debugger(tmp_path))
    assert verdict.broken == {"MSG-VALID", "MSG-UNKNOWN"}, verdict.output


def test_a_walk_sends_nothing_whose_rule_is_waived(tmp_path):
    def steps():
        walks = [each.walk for each in profiles.find(str(folder)).cases(["plugin"]) if each.walk]
        return {step.name for each in walks for step in each.pool}

    folder = debugger(tmp_path)
    assert steps() == {"send-confirm", "open-confirm", "invalid-confirm"}
    (folder / "spec.md").write_text("*MSG-SURVIVES is waived for the plugin:* it may exit.\n")
    assert steps() == {"send-confirm", "open-confirm"}


@pytest.mark.full
def test_a_warning_in_every_case_is_told_once_and_as_a_warning(tmp_path, peer):
    deaf = ("const body = own", 'if (command !== "confirm") process.exit(1);\nconst body = own')
    words = ["--", *peer("dap", "plugin", ("seq: ++seq", "seq: 0"), deaf)]
    output = judge(tmp_path, *words, profile=debugger(tmp_path)).output
    assert "  FAIL  MSG-UNKNOWN " in output and "  WARN  DAP-SEQ " in output
    assert output.count("  rule      DAP-SEQ") == 1


def test_an_adapter_is_sent_no_event_where_its_client_has_none(tmp_path, peer):
    strict = (
        "const request = parse(text);",
        "const request = parse(text);\nif (request.event) process.exit(1);",
    )
    words = ["-k", "unknown-message", "--", *peer("dap", "plugin", strict)]
    assert judge(tmp_path, *words, profile=debugger(tmp_path)).outcomes == {
        "unknown-message": "passed"
    }


def test_an_unknown_member_is_not_blamed_for_the_object_that_holds_it(tmp_path, peer):
    titled = TITLED | {
        "properties": TITLED["properties"] | {"place": {"type": "object", "required": ["line"]}}
    }
    fragile = (
        "const body = own",
        "if (request.arguments?.place) process.exit(1);\nconst body = own",
    )
    words = ["-k", "takes-unknown-members", "--", *peer("dap", "plugin", fragile)]
    verdict = judge(tmp_path, *words, profile=debugger(tmp_path, titled))
    assert verdict.broken == {"RUN-ALIVE"}, verdict.output


@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        ([], set()),
        pytest.param([("seq: ++seq", "seq: 0")], {"DAP-SEQ"}, marks=pytest.mark.full),
        pytest.param([("request_seq:", "requestSeq:")], {"DAP-ENVELOPE"}, marks=pytest.mark.full),
        pytest.param(
            [("{ title: request.arguments.title }", "{}")], {"MSG-VALID"}, marks=pytest.mark.full
        ),
    ],
)
def test_the_envelope_of_debug_adapters(tmp_path, peer, changes, broken):
    words = ["--strict", "--", *peer("dap", "plugin", *changes)]
    verdict = judge(tmp_path, *words, profile=debugger(tmp_path))
    assert (verdict.code, verdict.broken) == (len(broken), broken), verdict.output
    assert broken or set(verdict.outcomes.values()) == {"passed"}, verdict.output

"""One small change to a conforming program breaks one requirement, and its cases say which."""

import shutil

import pytest
from mutants import assert_caught, each_of, mutant_of, mutate
from support import EXTENSION, NODE_HOST, PEERS, RAW_PLUGIN, SERVER, judge

RAW_PLUGIN_FAULTS = [
    ("SIO-ACK-ID", "ack-id-zero", 'and id != ""', "and int(id or 0)"),
    ("SIO-ACK-ID", "ack-ids-are-echoed", 'f"43{id}', 'f"43{id[-1]}'),
    ("SIO-NAMESPACE", "other-namespace", "if namespace:", "if False:"),
    ("SIO-DEAD-HOST", "silent-host", "link.socket.settimeout(", "link.socket.settimeout(None and "),
    ("SIO-NO-PING", "heartbeat", 'link.send("3")', 'link.send("2")'),
    ("SIO-PONG", "heartbeat", 'link.send("3")', "pass"),
    ("SIO-PONG", "heartbeat", 'link.send("3")', 'time.sleep(4.5); link.send("3")'),
    (
        "SIO-CLOSE-PACKET",
        "close-packet",
        'if text == "2":',
        'if text == "1": sys.exit(0)\n' + " " * 12 + 'if text == "2":',
    ),
    ("CH-RECONNECT RUN-ALIVE", "returns-after-a-cut", "time.sleep(pauses[-1] / SCALE)", "return"),
    ("CH-BACKOFF", "back-off", "2 ** len(pauses), 10", "9, 10"),
    ("SIO-FRAGMENTS", "fragmented", "if head & 0x80:", "if True:"),
    ("SIO-FRAGMENTS", "fragmented", "if opcode < 8:", "if True:"),
    ("SIO-FRAMES", "opens-a-session", "0x80 | size[0]", "size[0]"),
    ("SIO-FRAMES", "ping-frame", "self.send(data, 10)", "pass"),
    ("SIO-REQUEST", "opens-a-session", "EIO=4", "EIO=3"),
    ("SIO-CONNECT", "opens-a-session", '"40" +', '"40/ed," +'),
    ("SIO-PACKETS", "opens-a-session", 'f"43{id}', 'f"43'),
    ("SIO-STAY-DISMISSED", "dismissed-plugin-never", 'in ("1", "4")', 'in ("4",)'),
    ("SIO-STAY-REFUSED", "refused-plugin", 'in ("1", "4")', 'in ("1",)'),
    ("SIO-BINARY-EVENT", "binary-event", 'in ("2", "5")', 'in ("2",)'),
    ("JSON-WELL-FORMED", "opens-a-session", 'len(request["command"])', 'float("nan")'),
    ("JSON-ANY-SPELLING", "any-spelling", 'event[0] == "command"', "'\"command\"' in payload"),
    (
        "JSON-UNKNOWN-MEMBERS",
        "unknown-members",
        "if not is_valid",
        "if set(request) - {'command', 'args'}",
    ),
    ("CH-TRANSPORT", "connects-with", "transport=websocket", "transport=polling"),
    ("CH-AUTH", "connects-with", '"workspacePath"', '"workspace"'),
    ("CH-AUTH-WORKSPACE", "auth-names", ": workspace}", ": os.path.basename(workspace)}"),
    ("CH-AUTH-NORMAL", "symbolic-link", "normpath", "realpath"),
    ("CH-ACK-SHAPE", "every-valid", '"success": True', '"ok": True'),
    ("CH-CHECK", "invalid-request-gets", 'or not isinstance(request.get("args", []), list)', ""),
    ("CH-NO-PORT", "port-out-of-range", "int(text) if", "int(text) % 65536 if"),
    (
        "CH-NO-PORT-CALM",
        "missing-port",
        "65536:\n        sys.exit(0)",
        "65536:\n        sys.exit(1)",
    ),
    ("CH-RECONNECT", "returns-after-a-cut", "pauses[-1] / SCALE", "999"),
    ("CH-RETRY-PAUSE", "do-not-spin", "pauses[-1] / SCALE", "0"),
    ("CH-RETRY-FOREVER", "back-off", "2 ** len(pauses), 10", "4 ** len(pauses), 999"),
    ("CH-BACKOFF", "back-off", "2 ** len(pauses), 10", "1, 10"),
    ("SIO-HOST-GARBAGE RUN-ALIVE", "garbage", "(ValueError, RecursionError)", "RecursionError"),
    ("RUN-NO-FLOOD", "opens-a-session", "    on_join()", "    while 1: link.send('42[\"x\"]')"),
]

EXTENSION_FAULTS = [
    ("CH-RUN", "runs-once", "...(request.args ?? [])", "request.args"),
    ("CH-RESULT", "ack-waits", "await vscode.commands", "vscode.commands"),
    ("CH-RESULT", "result-is-acked", "true, data }", "true, data: data || undefined }"),
    ("CH-FAILURE", "failure-is-acked", "error.message :", '"Failed" :'),
    ("CH-DEACTIVATE", "deactivation-disconnects", "socket.disconnect()", "{}"),
    ("CH-CHECK", "is-not-run", "Array.isArray(request.args)", "true"),
    ("CH-UNKNOWN-EVENT", "runs-no-command", 'on("command", async (', "onAny(async (_, "),
    ("JSON-UNKNOWN-MEMBERS", "unknown-members", "!isRequest(request)", "request.plugwireLast"),
    ("JSON-NULL", "null-is-kept", "true, data }", "true, data: data ?? undefined }"),
    ("SIO-STALE-ACK", "does-not-outlive", "&& socket.id === connection", ""),
]

HOST_FAULTS = [
    ("CH-BAD-AUTH", "relative-path", " || !rules.isAbsolute(text)", ""),
    ("CH-NEWEST", "newest-plugin", "this.#plugins.get(key)?.disconnect(true);", ""),
    ("CH-DISMISS", "is-dismissed", "?.disconnect(true)", "?.conn.close()"),
    ("CH-PATH-SAME", "other-spelling", "text + rules.sep", "text"),
    ("CH-PATH-DISTINCT", "similar-paths", ": normal;", ": normal.toLowerCase();"),
    ("CH-PATH-WINDOWS", "windows-paths", "normal.toLowerCase()", "normal"),
    ("CH-PRESENCE", "presence", "this.#plugins.delete(key);", ""),
    ("CH-COMMAND", "sent-as-given", '"command", request', '"command", { ...request, args: null }'),
    ("CH-OUTCOME", "results-reach", "ack?.success === true", '(ack?.success && "data" in ack)'),
    ("CH-BAD-ACK", "invalid-ack", "isValid ? ack", "true ? ack"),
    ("CH-TIMEOUT", "silent-command", "= 10000 /", "= 2000 /"),
    ("CH-TIMEOUT", "given-timeout", "Command timed out", "timeout"),
    ("CH-NOT-CONNECTED", "without-a-plugin", "Workspace not connected", "No plugin"),
    ("CH-GONE", "plugin-goes", 'settle(failure("Workspace disconnected"));', ""),
    ("CH-SHUTDOWN-INVITES", "dismisses-nobody", "engine.close()", "disconnectSockets(true)"),
    ("CH-EDITOR-PORT", "editor-is-told", "CODEHYDRA_PLUGIN_PORT:", "PLUGIN_PORT:"),
    ("CH-EDITOR-FIRST", "editor-stops", 'await once(editor, "exit");', ""),
    ("CH-STRAY-ACK RUN-ALIVE", "empty-ack", "ack?.success === true", "ack.success === true"),
    ("NET-ORIGIN", "foreign-origin", "origin === undefined", "true"),
    ("NET-HOST", "foreign-host", "LOOPBACK.test(host)", 'host.startsWith("localhost")'),
]


@each_of(RAW_PLUGIN_FAULTS)
def test_in_a_black_box_plugin(tmp_path, requirement, pattern, old, new):
    mutant = tmp_path / "mutant.py"
    shutil.copy(PEERS / "raw_plugin.py", mutant)
    mutate([mutant], old, new)
    assert_caught(tmp_path, requirement, pattern, "--", *RAW_PLUGIN[:-1], mutant)


@each_of(EXTENSION_FAULTS)
def test_in_an_extension(tmp_path, requirement, pattern, old, new):
    assert_caught(
        tmp_path, requirement, pattern, "--vscode", mutant_of(EXTENSION, tmp_path, old, new)
    )


@each_of(HOST_FAULTS)
def test_in_a_host(tmp_path, requirement, pattern, old, new):
    main = mutant_of(NODE_HOST, tmp_path, old, new) / "main.js"
    assert_caught(tmp_path, requirement, pattern, "--role", "host", "--", "node", main)


def test_a_host_that_refuses_everybody_passes_no_case_about_refusing(tmp_path):
    main = (
        mutant_of(NODE_HOST, tmp_path, "socket.data.key ? undefined", "false ? undefined")
        / "main.js"
    )
    patterns = ["-k", "turned-away", "-k", "is-refused", "-k", "bad-query", "-k", "similar-names"]
    verdict = judge(tmp_path, "--role", "host", *patterns, "--", "node", main)
    assert set(verdict.outcomes.values()) == {"failed"}
    assert verdict.broken == {"CH-ADMIT"}


def test_a_plugin_that_refuses_every_request_passes_no_case_about_taking_or_refusing(tmp_path):
    mutant = mutant_of(EXTENSION, tmp_path, "!isRequest(request)", "true")
    patterns = ["-k", "invalid-request", "-k", "unknown-members", "-k", "any-spelling"]
    verdict = judge(tmp_path, *patterns, "--vscode", mutant)
    assert set(verdict.outcomes.values()) == {"failed", "skipped"}, verdict.output


def test_a_plugin_that_crashes_after_joining_passes_nothing(tmp_path):
    mutant = tmp_path / "mutant.py"
    shutil.copy(PEERS / "raw_plugin.py", mutant)
    mutate(
        [mutant],
        "        while True:\n            text",
        "        os._exit(7)\n        while True:\n            text",
    )
    verdict = judge(tmp_path, "--time-scale", "5", "--", *RAW_PLUGIN[:-1], mutant)
    assert verdict.code == 1
    assert "passed" not in verdict.outcomes.values(), verdict.output
    assert "exited with code 7" in verdict.output


@pytest.mark.full
@pytest.mark.parametrize("testee", [["--", *RAW_PLUGIN], ["--role", "host", "--", *SERVER]])
def test_keeping_real_time_under_a_time_scale_is_no_fault(tmp_path, testee):
    options = ["--strict", "--time-scale", "10", "--env", "PLUGWIRE_TIME_SCALE=1"]
    verdict = judge(tmp_path, *options, *testee)
    assert verdict.code == 0 and "honours PLUGWIRE_TIME_SCALE" in verdict.output, verdict.output


def test_a_host_on_websocket_alone_conforms(tmp_path):
    main = (
        mutant_of(NODE_HOST, tmp_path, "serveClient: false", 'transports: ["websocket"]')
        / "main.js"
    )
    verdict = judge(
        tmp_path, "--role", "host", "--strict", "-k", "poll", "-k", "bad-query", "--", "node", main
    )
    assert verdict.code == 0, verdict.output
    assert verdict.outcomes["upgrade-never-holds-a-poll"] == "skipped"


def test_refusing_by_admitting_and_disconnecting_conforms(tmp_path):
    mutant = mutant_of(NODE_HOST, tmp_path, "socket.data.key ? undefined", "true ? undefined")
    mutate(
        [mutant / "host.js"],
        "= socket.data;",
        "= socket.data; if (!key) return socket.disconnect(true);",
    )
    verdict = judge(
        tmp_path,
        "--role",
        "host",
        "--strict",
        "-k",
        "CH-BAD-AUTH",
        "--",
        "node",
        mutant / "main.js",
    )
    assert set(verdict.outcomes.values()) == {"passed"}, verdict.output

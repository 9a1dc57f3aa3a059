"""One small change to a conforming program breaks one requirement, and its cases say which."""

import json
import shlex
import shutil
import subprocess

import pytest
from mutants import assert_caught, each_of, mutate
from support import BUILD, PLUGWIRE, ROOT, execute, judge

LISTEN = "host.listen();"
TAP = "const { id, method } = message ?? {};"
ANSWER = "refuse(null, -32700, 'no');"


def drop(condition):
    """The side that is tested loses the messages for which this holds."""
    return TAP, f"{TAP} const text = JSON.stringify(message); if ({condition}) return false;"


# The two examples share their wire, so each of these is tried in both roles.
WIRE_FAULTS = [
    ("RPC-FRAMES", "speaks-in-frames", TAP, f"{TAP} output.write('hello\\n');"),
    ("RPC-ENVELOPE", "speaks-in-frames", TAP, f"{TAP} writer.write({{ id: 1, method: 'x' }});"),
    (
        "JSON-WELL-FORMED",
        "speaks-in-frames",
        TAP,
        f"{TAP} output.write('Content-Length: 3\\r\\n\\r\\nNaN');",
    ),
    ("RPC-ANSWER", "ids-are-repeated", *drop("id === 0 && method")),
    ("RPC-ANSWER", "ids-are-repeated", TAP, f"{TAP} if (id === '7') message.id = 7;"),
    ("RPC-PIECES", "long-frame", *drop("text.includes('Content-Length')")),
    ("RPC-BAD-FRAME", "noise-is-reported", "      onLost();", ""),
    ("RPC-BAD-MESSAGE", "bad-json", "rpc.ErrorCodes.ParseError", "-1"),
    ("RPC-BAD-MESSAGE", "other-json", "rpc.ErrorCodes.InvalidRequest", "-1"),
    ("RPC-UNKNOWN", "unknown-method", *drop("method === 'constructor'")),
    ("RPC-STRAY", "stray-response", TAP, f"{TAP} if (id === null) {ANSWER}"),
    (
        "RPC-INVALID-NOTIFICATION",
        "invalid-notif",
        "return isId(message.params?.id);",
        f"{ANSWER} return false;",
    ),
    ("RPC-CANCEL", "answered-once", "return isId(message.params?.id);", ANSWER),
    ("JSON-ANY-SPELLING", "any-spelling", *drop("!text.startsWith('{\"jsonrpc')")),
    ("JSON-EXACT-NAMES", "names-are-exact", TAP, f"{TAP} if (message.ID) message.id = message.ID;"),
    ("JSON-UNKNOWN-MEMBERS", "unknown-members", *drop("Object.keys(message).length > 4")),
    (
        "JSON-WHOLE-STRINGS",
        "lengths-count",
        TAP,
        f"{TAP} message.id = id?.split?.('\\0')[0] ?? id;",
    ),
    ("JSON-LONE-SURROGATE", "lone-surrogate", *drop("text.includes('\\\\ud83d')")),
    ("JSON-DEPTH", "deep-nesting", *drop("text.includes('['.repeat(100))")),
    (
        "RPC-HEADERS",
        "other-headers",
        "const reader =",
        "input.prependListener('data', (data) =>"
        "data.includes('content-length') && data.fill(120));"
        "const reader =",
    ),
]

ADAPTER_FAULTS = [
    ("RPC-SCHEMA", "setup-info", 'version: "1.0.0"', 'version: "latest"'),
    ("RPC-READY", "initialize-comes", LISTEN, f"{LISTEN} host.sendNotification('hello');"),
    ("RPC-UNINITIALIZED", "initialize-comes", "if (!isReady) {", "if (false) {"),
    ("RPC-MISMATCH", "other-major-gets", "= -32010", "= -32000"),
    ("RPC-END", "exits-with-its", "host.onClose(leave);", "setInterval(() => {}, 1000);"),
    ("RPC-INVALID-PARAMS", "invalid-params", "rpc.ErrorCodes.InvalidParams", "-32603"),
    ("RPC-POINTER", "invalid-params", "data: { pointer }", "data: { pointer: '' }"),
    (
        "JSON-NULL",
        "null-is-not",
        TAP,
        f"{TAP} if (message.params.platform === null) message.params = {{}};",
    ),
    (
        "RUN-NO-FLOOD",
        "speaks-in",
        "isReady = true;",
        "isReady = true; setTimeout(() => {"
        "for (let i = 0; i < 11000; i++) notify('x', {}); }, 100);",
    ),
    ("VER-OTHER-MAJOR", "major-with-two", "major !== majorOf(VERSION)", "major[0] !== '1'"),
    ("VER-SAME-MAJOR", "newer-minor", "major !== majorOf(VERSION)", "protocolVersion !== VERSION"),
    ("VER-MALFORMED", "malformed", "major === undefined", "false"),
    ("AG-METHODS", "unknown-workspace", "getSession: () => ({}),", ""),
    ("AG-BINARY", "early-exit", "binary ? [binary] : command", "command"),
    ("AG-INFO", "setup-info", '"attach.js"', '"absent.js"'),
    ("AG-CONFIG", "variables-are", "-1) : whole", "-1) : (process.env[name] ?? whole)"),
    (
        "AG-CONFIG",
        "variables-are",
        "await fs.mkdir(path.dirname(target), { recursive: true });",
        "",
    ),
    (
        "AG-CONFIG-ESCAPE",
        "escaped",
        "JSON.stringify(variables[name]).slice(1, -1)",
        "variables[name]",
    ),
    ("AG-CONFIG-ATOMIC", "at-a-stroke", "`${target}.${randomUUID()}`", "target"),
    ("AG-CONFIG-ERROR", "unwritable", 'throw agentError("CONFIG_ERROR", String(error));', ""),
    ("AG-START", "starts-and-stops", "resolve(Number(line));", "resolve(1);"),
    ("AG-ENVIRONMENT", "starting-server", "...process.env, ...environment,", "...process.env,"),
    (
        "AG-OWN-PORT",
        "start-at-once",
        "workspaces.get(workspace) ??",
        "[...workspaces.values()][0] ??",
    ),
    (
        "AG-ONE-SERVER",
        "share-one",
        "(this.server ?? this.launch(environment, port))",
        "this.launch(environment, port)",
    ),
    (
        "AG-NO-WAITING",
        "starting-server",
        "isRunning: (params) => (",
        "isRunning: async (params) => (await [...workspaces.values()][0].server.ended, ",
    ),
    ("AG-START-FAILED", "early-exit", '"SERVER_START_FAILED"', '"TIMEOUT"'),
    ("AG-TIMEOUT", "times-out", "        this.stop();\n", ""),
    ("AG-TIMEOUT", "times-out", 'scaled("health_timeout_ms")', "1500"),
    ("AG-STOP", "stubborn", "= 3000", "= 300000"),
    ("AG-STOP", "starts-and-stops", "await this.server?.stop();", ""),
    (
        "AG-RESTART",
        "keeps-the-port",
        "this.start(this.environment, port)",
        "this.start(this.environment)",
    ),
    (
        "AG-CANCELLED-START",
        "cancelled-start",
        "  startServer: (params) => ",
        "startServer: (params) => (workspaceOf(params).start({}),"
        "new Promise((resolve) => setTimeout(resolve, 2500, new ResponseError(-32800, '')))) ?? ",
    ),
    ("AG-ANNOUNCE", "starts-and-stops", "server.isWanted ? {", "true ? {"),
    ("AG-CRASH", "crash-is-reported", "server.isWanted ? {", "false ? {"),
    (
        "AG-NO-ORPHANS",
        "killed-adapter",
        'process.stdin.on("end", () => process.exit(0)).resume();',
        "",
    ),
    ("AG-CONNECT", "connects-and", '? "busy" : "idle"', '? "idle" : "busy"'),
    (
        "AG-CONNECT-FAILED",
        "unreachable",
        'reject(agentError("CONNECTION_FAILED"',
        'reject(agentError("TIMEOUT"',
    ),
    (
        "AG-DISCONNECT",
        "connects-and",
        "workspaceOf(params).disconnect()",
        "workspaceOf(params).stop()",
    ),
    ("AG-SERVER-GONE", "without-a-server", 'this.setStatus("none");', ""),
    ("AG-STATUS-CHANGED", "connects-and", 'this.notify("statusChanged", { status });', ""),
    ("AG-ONLY-CHANGES", "connects-and", "status !== this.status", "true"),
]

HOST_FAULTS = [
    ("RPC-SCHEMA", "started-and-connected", "port: started.result.port", "port: 'x'"),
    (
        "RPC-INITIALIZE",
        "waits-for-init",
        "this.ready = this.initialize(binary);",
        "this.ready = this.initialize(binary); this.send('getStartupCommands', {});",
    ),
    (
        "RPC-ANY-ORDER",
        "any-order",
        TAP,
        f"{TAP} if (!method) message.id = reader.turn = (reader.turn ?? -1) + 1;",
    ),
    ("RPC-BAD-RESPONSE", "invalid-result", "resultFault(method, result);", "undefined;"),
    ("RPC-GIVE-UP", "late-response", "cancellation.cancel();", ""),
    ("RPC-PLUGIN-GONE", "open-calls", "this.connection.dispose();", ""),
    ("RPC-PLUGIN-GONE", "outlives", "this.connection.dispose();", "process.exit(1);"),
    ("RPC-HOST-ENDS", "shutdown-ends", 'this.child.kill("SIGKILL")', "0"),
    (
        "JSON-NULL",
        "passed-on",
        "const fault = resultFault(",
        "if (result.plugwireNote === null) delete result.plugwireNote; const fault = resultFault(",
    ),
    ("VER-OTHER-MAJOR", "newer-major", "!== majorOf(VERSION)", "=== undefined"),
    (
        "VER-SAME-MAJOR",
        "newer-minor",
        "majorOf(outcome.result.protocolVersion) !== majorOf(VERSION)",
        "outcome.result.protocolVersion !== VERSION",
    ),
    (
        "VER-MALFORMED",
        "malformed",
        "majorOf(outcome.result.protocolVersion) !== majorOf(VERSION)",
        "majorOf(outcome.result.protocolVersion) > 1",
    ),
    ("AG-FACTORY", "each-type", "find(adapters, agent)", 'find(adapters, "default")'),
    ("AG-OPEN", "started-and-connected", "port: started.result.port", "port: 4096"),
    ("AG-HOST-ERROR", "errors-reach", "message, code, data } }", "message, code } }"),
    (
        "AG-RECONNECT",
        "restart-is-followed",
        "if (started.failure) {",
        "if (started.failure || method === 'restartServer') {",
    ),
    (
        "AG-RECONNECT",
        "restart-is-followed",
        "port: started.result.port",
        "port: (adapter.firstPort ??= started.result.port)",
    ),
    (
        "AG-ISOLATION",
        "stalled-adapter",
        "const started = ",
        "await Promise.all([...adapters.values()].map((each) => each.ready)); const started = ",
    ),
    ("AG-CLOSE", "closing-stops", '"stopServer"', '"disconnect"'),
    ("AG-CLOSE", "closing-stops", "workspaces.delete(workspace);", ""),
    ("AG-ONE-SPELLING", "spellings", "action.workspace &&= path.resolve(action.workspace);", ""),
    ("AG-AGGREGATE", "statuses-are", '? "mixed"', '? "busy"'),
    ("AG-AGGREGATE", "only-valid", "return !fault;", "return true;"),
    ("AG-ADAPTER-GONE", "dead-adapters", 'adapter.isGone ? "none" : status', "status"),
    (
        "AG-ISOLATION",
        "noisy-adapter",
        '"plugin", () => this.close()',
        '"plugin", () => process.exit(1)',
    ),
]

# Only the reference adapter drives OpenCode or reports its version, so these change its C.
OPENCODE_FAULTS = [
    ("VER-LOWER-MINOR", "lower-minor", "peer->agreed.minor", "10"),
    ("AG-RESTART", "crash-is-reported", "if (!server->may_move)", "if (1)"),
    ("AG-DISCONNECT", "connects-and", "found && found->provider.is_connected ?", "found ?"),
    ("OC-SETUP", "named-for", '"opencode.exe"', '"opencode"'),
    ("OC-COMMANDS", "named-for", "openTerminal", "open"),
    ("OC-TEMPLATE", "mcp-port", "{env:MCP_PORT}", "3000"),
    ("OC-VARIABLES", "wrapper", '"OPENCODE_SESSION_ID"', '"OPENCODE_SESSION"'),
    (
        "OC-WRAPPER",
        "wrapper",
        '#define WRAPPER "plugwire-opencode-attach"',
        '#define WRAPPER "true"',
    ),
    ("OC-SERVE", "serves-in", "wanted->workspace.data, on_end", '"/", on_end'),
    ("OC-HEALTH", "only-with-2xx", "|| input->code / 100 != 2) {", ") {"),
    ("OC-HEALTH", "never-answers", "#define PROBE_MS 2000", "#define PROBE_MS 11000"),
    (
        "OC-SESSION",
        "newest-root",
        "time_of(info) > time_of(newest)",
        "time_of(info) < time_of(newest)",
    ),
    ("OC-SESSION", "newest-root", "id.size && is_here &&", "id.size && (is_here || 1) &&"),
    (
        "OC-KEEP-SESSION",
        "created-and-kept",
        "if (id.size && plw_str_equal(id, provider->session))",
        "if (0)",
    ),
    ("OC-BUSY", "follows-the", '|| is(type, "retry")', ""),
    ("OC-BUSY", "before-the-connect", "if (says_busy(&map->items[i]))", "if (0)"),
    (
        "OC-BUSY",
        "after-reconnecting",
        "    else if (provider->step == PROVIDER_LIVE)\n",
        "    else if (provider->step == PROVIDER_LIVE && workspace->adapter->last_task == 1)\n",
    ),
    (
        "OC-EVERY-ROOT",
        "every-root",
        "session *idle = find_session(self, id);",
        "plw_activity_clear(self); session *idle = NULL;",
    ),
    ("OC-CHILDREN", "children-do-not", "each->is_busy && !each->is_child", "each->is_busy"),
    (
        "OC-EARLY-STATUS",
        "precedes-its",
        "        take_info(self, info);",
        '        set_idle(self, plw_agent_text_of(info, "id"));',
    ),
    ("OC-PERMISSION", "shows-as-idle", '"permission.asked"', '"x"'),
    ("OC-PERMISSION", "shows-as-idle", "permission_count == MOST_KEPT", "permission_count == 1"),
    ("OC-PERMISSION", "old-permission", '"permissionID"', '"x"'),
    (
        "OC-PERMISSION",
        "childs-permission",
        "if (!each->is_stale)",
        "if (!each->is_stale && !find_session(self, each->session)->is_child)",
    ),
    ("OC-DEAD-PERMISSION", "aborted", "each->is_stale |= plw_str_equal(each->session, id);", ";"),
    (
        "OC-MISSED-PERMISSION",
        "permission-precedes",
        "        if (body->kind == PLW_ARRAY)\n",
        "        if (0)\n",
    ),
    (
        "OC-NO-GAP",
        "during-the",
        "    play_events(workspace);\n    provider->step",
        "    plw_events_clear(&provider->events);\n    provider->step",
    ),
    ("OC-EVENTS", "any-form", "if (line.size == 0 && stream->data_size)", "if (stream->data_size)"),
    ("OC-RESUBSCRIBE", "lost-stream", "    if (provider->is_connected)\n", "    if (0)\n"),
    ("OC-NO-SPIN", "refused-stream", "plw_backoff_next(&provider->backoff, &self->core)", "0"),
]


def example_mutant(folder, name, old, new):
    for shared in ("node_modules", "schemas"):
        (folder / shared).symlink_to(ROOT / shared)
    copy = shutil.copytree(ROOT / "examples/agent", folder / "examples/agent")
    mutate([*(copy / name).glob("*.js"), copy / "wire/wire.js"], old, new)
    return "node", copy / name / "main.js"


def adapter_mutant(folder, old, new):
    """Compiles the one changed file as the build does, and links it in front of the libraries."""
    sources = [
        *ROOT.glob("protocol/agent/*.c"),
        ROOT / "protocol/stdio/peer.c",
        *ROOT.glob("reference-client/agent/*.c"),
    ]
    (source,) = [path for path in sources if old in path.read_text()]
    copy, program = folder / source.name, folder / "adapter"
    shutil.copy(source, copy)
    mutate([copy], old, new)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    compiling = shlex.split(
        next(each for each in entries if each["file"] == str(source))["command"]
    )
    original = compiling[compiling.index("-o") + 1]
    changed = {str(source): str(copy), original: f"{copy}.o", "-Werror": "-w"}
    commands = execute("ninja", "-C", BUILD, "-t", "commands", "plugwire-client").stdout
    linking = [word for word in shlex.split(commands.splitlines()[-1]) if word not in (":", "&&")]
    if original not in linking:
        linking.insert(linking.index("-o"), original)
    changed["bin/plugwire-client"] = str(program)
    for words in (compiling, linking):
        subprocess.run([changed.get(word, word) for word in words], cwd=BUILD, check=True)
    shutil.copy(BUILD / "bin/plugwire-opencode-attach", folder)
    shutil.copy(shutil.which("true"), folder)
    return program, "agent"


def caught(folder, requirement, pattern, role, command):
    testee = ("--role", role, "--", *command)
    assert_caught(folder, requirement, pattern, *testee, profile="agent", scale=2)


@each_of(WIRE_FAULTS, sample=1)
@pytest.mark.parametrize(("role", "name"), [("plugin", "node-adapter"), ("host", "node-host")])
def test_a_faulty_wire_is_caught(tmp_path, role, name, requirement, pattern, old, new):
    caught(tmp_path, requirement, pattern, role, example_mutant(tmp_path, name, old, new))


@each_of(ADAPTER_FAULTS, sample=0)
def test_a_faulty_adapter_is_caught(tmp_path, requirement, pattern, old, new):
    mutant = example_mutant(tmp_path, "node-adapter", old, new)
    caught(tmp_path, requirement, pattern, "plugin", mutant)


@each_of(HOST_FAULTS, sample=0)
def test_a_faulty_host_is_caught(tmp_path, requirement, pattern, old, new):
    caught(tmp_path, requirement, pattern, "host", example_mutant(tmp_path, "node-host", old, new))


@each_of(OPENCODE_FAULTS, sample=0)
def test_a_faulty_opencode_adapter_is_caught(tmp_path, requirement, pattern, old, new):
    caught(tmp_path, requirement, pattern, "plugin", adapter_mutant(tmp_path, old, new))


def test_a_host_may_count_more_than_is_asked(tmp_path):
    host = example_mutant(tmp_path, "node-host", "{ idle, busy },", "{ idle, busy, none: 0 },")
    testee = ("--role", "host", "--", *host)
    verdict = judge(tmp_path, "-k", "statuses-are-counted", *testee, profile="agent")
    assert verdict.outcomes == {"statuses-are-counted": "passed"}, verdict.output


@pytest.mark.full
def test_an_adapter_without_its_agent_is_skipped_and_not_passed(tmp_path):
    mutant = example_mutant(tmp_path, "node-adapter", "[process.execPath, path", '["/absent", path')
    verdict = judge(tmp_path, "-k", "AG-CRASH", "--", *mutant, profile="agent")
    assert (verdict.code, set(verdict.outcomes.values())) == (3, {"skipped"}), verdict.output


@pytest.mark.full
def test_a_pair_across_majors_is_refused_cleanly(tmp_path):
    adapter = example_mutant(tmp_path, "node-adapter", 'VERSION = "1.0"', 'VERSION = "2.0"')
    host = (BUILD / "bin/plugwire-server", "agent")
    builds = [shlex.join(map(str, words)) for words in (host, adapter)]
    done = execute(*PLUGWIRE, "versions", "agent", "--host", builds[0], "--plugin", builds[1])
    assert done.returncode == 0 and "refused cleanly" in done.stdout, done.stdout

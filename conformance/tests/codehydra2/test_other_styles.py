"""The examples, written otherwise: in ways that keep the spec, and with known bugs in new forms."""

import pytest
from fuzz_support import assert_clean, fuzz
from mutants import catalogue, planting
from plugwire.fuzz import steps
from support import judge

pytestmark = pytest.mark.full

EXTENSION, HOST = "codehydra2/vscode-extension", "codehydra2/node-host"
SERVING = "this.application({ workspace, name, request }, messages[name].reply && ack);"
JOINING = "socket.onAny((name, ...args) => this.#take(socket, name, args));"
ASKING = 'limitMs, "UI event timed out");'
WAITS_FOR_CONFIG = (
    "const workspace = new Workspace(context, socket);",
    """const workspace = new Workspace(context, socket);
    const [run] = socket.listeners("command");
    const ready = new Promise((resolve) => socket.on("config", (it) => isConfig(it) && resolve()));
    socket.off("command").on("command", (...args) => ready.then(() => run(...args)));""",
)
GUARD = "if (this.#isConfigured) {"

LEGAL = {
    "dismisses-whom-it-deletes": (
        HOST,
        SERVING,
        """const reply = (result) => {
          ack?.(result);
          if (name.endsWith("delete") && result.success) socket.disconnect(true);
        };
        this.application({ workspace, name, request }, messages[name].reply && ack && reply);""",
        "every-valid-call calls-reach extra-argument-is call-without-an-ack-id",
    ),
    "dismisses-after-shutdown": (
        HOST,
        ASKING,
        f'{ASKING} if (name === "shutdown") this.host.pluginOf(workspace)?.disconnect(true);',
        "requests-are-sent empty-ack-of-a-request",
    ),
    "makes-requests-of-its-own": (
        HOST,
        JOINING,
        JOINING + 'socket.emit("ui:statusBarUpdate", { id: "host", text: "Ready" }, () => {});',
        "requests-are-sent requests-are-matched",
    ),
    "has-metadata-that-changes": (
        HOST,
        "Object.fromEntries(this.#metadataOf(workspace))",
        '{ ...Object.fromEntries(this.#metadataOf(workspace)), "read-at": `${Date.now()}` }',
        "invalid-call-gets metadata-is-set",
    ),
    "serves-nothing-before-its-config": (EXTENSION, *WAITS_FOR_CONFIG, "invalid-config"),
    "sends-empty-args": (
        EXTENSION,
        "(command, args) => call(",
        "(command, args = []) => call(",
        "results-reach calls-are-matched",
    ),
}

FAULTY = {
    "resets-until-it-has-once": (
        EXTENSION,
        "this.#isConfigured = true;",
        "this.#isConfigured = resetWorkspace;",
        "later-config-resets-nothing",
        "CH-CONFIG-ONCE",
    ),
    "guards-only-against-reconnection": (
        EXTENSION,
        "this.#isConfigured = true;",
        'this.socket.on("disconnect", () => (this.#isConfigured = true));',
        "reconnection-starts-no-second-agent",
        "CH-CONFIG-ONCE",
        ("const watcher = vscode.window.onDidCloseTerminal((t", "this.socket = socket;"),
    ),
    "takes-the-terminal-for-the-guard": (
        EXTENSION,
        GUARD,
        "if (this.#agent) {",
        "closed-agent-stays-closed",
        "CH-CONFIG-ONCE",
    ),
    "leaves-out-empty-options": (
        EXTENSION,
        'call("getStatus", options ?? null)',
        'call("getStatus", ...(JSON.stringify(options) === "{}" ? [] : [options ?? null]))',
        "absent-options-keep",
        "CH-CALL",
    ),
    "leaves-out-a-null-value": (
        EXTENSION,
        "{ key, value })",
        "{ key, value: value ?? undefined })",
        "exported-functions",
        "CH-CALL",
    ),
    "needs-the-options-of-create": (
        EXTENSION,
        "{ ...options, name, base }",
        "{ name, base, agent: options.agent, stealFocus: options.stealFocus }",
        "exported-functions",
        "CH-API",
    ),
    "dies-of-an-empty-ack-of-shutdown": (
        HOST,
        ASKING,
        f'{ASKING} if (name === "shutdown" && result.error?.includes("ack")) process.exit(1);',
        "empty-ack-of-a-request",
        "RUN-ALIVE",
    ),
    "stores-what-it-refuses": (
        HOST,
        "if (fault) {",
        """if (fault) {
        if (request?.key) this.#setMetadata(workspace, { key: `${request.key}`, value: "x" });""",
        "invalid-call-gets",
        "CH-REFUSE",
    ),
}


def verdict_on(folder, program, edits, cases):
    testee = planting.plant(catalogue.program_of(program), edits, folder)
    role = ["--role", "host"] if program == HOST else []
    patterns = [word for each in cases.split() for word in ("-k", each)]
    options = ["--strict", "--time-scale", 5, *role, *patterns]
    return judge(folder, *options, *testee, profile="codehydra@2")


@pytest.mark.parametrize("style", LEGAL)
def test_a_legal_style_passes(tmp_path, style):
    program, old, new, cases = LEGAL[style]
    verdict = verdict_on(tmp_path, program, [(old, new)], cases)
    assert list(verdict.outcomes.values()) == ["passed"] * len(cases.split()), verdict.output


@pytest.mark.parametrize("style", FAULTY)
def test_another_form_of_a_bug_is_caught(tmp_path, style):
    program, old, new, case, rule, *insertions = FAULTY[style]
    edits = [(old, new), *((place, text + place) for place, text in insertions)]
    verdict = verdict_on(tmp_path, program, edits, case)
    assert verdict.code == 1 and rule in verdict.broken, verdict.output


def fuzz_extension(folder, edit, *options):
    testee = planting.plant(catalogue.program_of(EXTENSION), [edit], folder)
    return fuzz(folder, "codehydra@2", "--time-scale", 10, *options, *testee)


def test_a_plugin_that_waits_for_its_config_can_be_fuzzed(tmp_path):
    assert_clean(fuzz_extension(tmp_path, WAITS_FOR_CONFIG, "--seed", 3, "--rounds", 2))


def test_a_fuzzed_config_is_the_plugins_first(tmp_path):
    configured = "this.#isConfigured = true;"
    crash = f"if (env) process.exit(1); {configured}"
    options = ["--seed", 1, "--rounds", 40, "--shrink-seconds", 1]
    assert fuzz_extension(tmp_path, (configured, crash), *options).finding["kind"] == "crash"


@pytest.mark.parametrize("strict", [[], ["--strict"]])
def test_an_invalid_log_line_is_a_finding_only_of_strict_fuzzing(tmp_path, strict):
    sequence = tmp_path / "steps.json"
    step = steps.Step(steps.SEND, '["ui:statusBarUpdate",{"id":{}}]')
    sequence.write_text(steps.as_file("codehydra", "plugin", [step]))
    logging = 'socket.emit("api:log", { level: "warn", message: name, context: args[0] });'
    refusing = 'throw new Error("Invalid request");'
    fuzzed = fuzz_extension(tmp_path, (refusing, logging + refusing), "--replay", sequence, *strict)
    assert fuzzed.code == len(strict), fuzzed.output
    assert not strict or fuzzed.finding["requirement"] == "CH-LOG"

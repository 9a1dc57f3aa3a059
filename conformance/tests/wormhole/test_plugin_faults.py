"""One small change to the example extension breaks one requirement, and its cases say which."""

import pytest
from mutants import assert_caught, each_of, mutant_of
from support import judge
from wormhole_support import EXTENSION

NAME = "encodeURIComponent(project)"
PARSE = "JSON.parse(body)"
LOOK_UP = "INTENTS.get(message?.method)"
QUEUE = "running = running.then(() => (signal.aborted ? undefined : carryOut(message)));"
PAUSE = "await sleep(RETRY_MS, undefined, { signal }).catch(() => {});"
SHOW = "await vscode.window.showTextDocument(vscode.Uri.file(file), { selection });"
ONE_MORE_POLL = "if (signal.aborted) await poll({ ...options, signal: undefined });"
STATUS = "response.statusCode !== 200"
READ = "await text(response)"


def refusing(condition):
    return f"({condition} ? null : {PARSE})"


FAULTS = [
    ("WH-PROJECT", "polls-for-its", "basename(folder.uri.fsPath)", "parse(folder.uri.fsPath).name"),
    ("WH-PROJECT", "encoded-once", NAME, f"encodeURI({NAME})"),
    ("WH-PROJECT", "encoded-once", NAME, f'{NAME}.replace(/%20/g, "+")'),
    ("WH-ESCAPE", "hash-in", NAME, "encodeURI(project)"),
    ("WH-ESCAPE", "question-mark", NAME, "encodeURI(project)"),
    ("WH-ESCAPE", "percent-in", NAME, "project"),
    ("WH-ROLE", "polls-for-its", "role=editor", "role=vscode"),
    ("WH-RUN", "each-intent", "action.closeWindow", "action.quit"),
    ("WH-RUN", "whole-and-in-order", "return batch;", "return batch.slice(0, 2);"),
    ("WH-ORDER", "whole-and-in-order", "return batch;", "return batch.reverse();"),
    ("WH-UNKNOWN", "unknown-intents-are", LOOK_UP, "INTENTS.get(message.method.split('\\0')[0])"),
    (
        "WH-UNKNOWN",
        "unknown-intents-are",
        LOOK_UP,
        f"({LOOK_UP} ?? (() => vscode.commands.executeCommand(message.method)))",
    ),
    ("WH-UNKNOWN", "inherited", QUEUE, "await Object.fromEntries(INTENTS)[message.method]?.();"),
    ("WH-CARRY-ON", "after-a-failure", QUEUE, f"await {LOOK_UP}?.(message.params);"),
    ("WH-BAD-ITEM", "bad-item", "return batch;", "return batch.filter((each) => each.method);"),
    (
        "WH-DECLINED",
        "declined",
        QUEUE,
        "await carryOut(message); if (message.method === 'editor/close') return;",
    ),
    ("WH-OPEN-FILE", "at-its-line", SHOW, "await vscode.workspace.openTextDocument(file);"),
    ("WH-OPEN-FILE", "awkward-path", "Uri.file(file)", "Uri.parse(`file://${file}`)"),
    ("WH-OPEN-LINE", "at-its-line", "line - 1", "line"),
    ("LP-POLL", "polls-again", "/project/messages/", "/messages/"),
    (
        "LP-AGAIN",
        "polls-again",
        "return batch;",
        "return batch.length ? batch : new Promise(() => {});",
    ),
    ("LP-ONE-POLL", "one-poll", "  keepPolling(path", "  for (const _ of [1, 2]) keepPolling(path"),
    ("LP-PATIENCE", "kept-for-its-wait", "timeout: GIVE_UP_MS", "timeout: GIVE_UP_MS / 8"),
    (
        "LP-ANY-FRAMING",
        "every-framing",
        READ,
        'String((await once(response, "data"))[0]); response.resume()',
    ),
    ("LP-ANY-FRAMING", "every-character", READ, '(await response.toArray()).join("")'),
    ("LP-RETRY", "after-a-restart", PAUSE, "return;"),
    ("LP-RETRY", "keeps-trying", PAUSE, f"{PAUSE} if ((poll.n = (poll.n ?? 0) + 1) > 3) return;"),
    (
        "LP-RETRY",
        "half-a-response",
        READ,
        "await text(response).catch(() => new Promise(() => {}))",
    ),
    ("LP-STATUS", "body-of-an-error", STATUS, "false"),
    ("LP-ABORT", "aborts-the-poll", "    signal,\n", ""),
    ("LP-ABORT", "aborts-the-poll", "active.abort()", "active"),
    (
        "LP-ABORT",
        "cancels-a-retry",
        PAUSE,
        f"{PAUSE} {ONE_MORE_POLL}",
    ),
    (
        "LP-ABORT",
        "closed-window",
        QUEUE,
        f"await carryOut(message); {ONE_MORE_POLL}",
    ),
    ("JSON-ANY-SPELLING", "any-spelling", PARSE, refusing('body[0] !== "["')),
    (
        "JSON-EXACT-NAMES",
        "exact-name",
        "message?.method",
        "Object.entries(message).find(([name]) => /^method$/i.test(name))[1]",
    ),
    (
        "JSON-UNKNOWN-MEMBERS",
        "unknown-members",
        "return batch;",
        "return batch.filter((each) => !each.later);",
    ),
    (
        "JSON-WHOLE-STRINGS",
        "every-character",
        "Uri.file(file)",
        "Uri.file(file.replace(/[^\\0-\\uffff]/u, '?'))",
    ),
    ("JSON-LONE-SURROGATE", "surrogate", PARSE, refusing("/ud83d/.test(body)")),
    ("JSON-DEPTH", "deep", PARSE, refusing('body.includes("[".repeat(64))')),
    (
        "NET-NO-PROXY",
        "proxy",
        "Number(process.env.WORMHOLE_PORT)",
        "Number(new URL(process.env.http_proxy).port)",
    ),
    ("LP-AGAIN RUN-ALIVE", "polls-again", "return batch;", "process.exit(1);"),
]

SPINNING = [
    (
        "LP-PAUSE",
        "error-in-words",
        "throw new Error(`status ${response.statusCode}`);",
        "return [];",
    ),
    ("LP-PAUSE", "error-with-an-array", STATUS, "false"),
    ("LP-PAUSE", "web-page", PARSE, f'body[0] === "<" ? [] : {PARSE}'),
    ("LP-PAUSE", "an-object", 'throw new Error("the answer is no array");', "return [];"),
    ("LP-PAUSE", "after-a-cut", PAUSE, ""),
    ("LP-IDLE", "idle", "WAIT_SECONDS = 30", "WAIT_SECONDS = 0"),
]


@each_of(FAULTS, sample=0)
def test_a_fault_is_caught(tmp_path, requirement, pattern, old, new):
    mutant = mutant_of(EXTENSION, tmp_path, old, new)
    assert_caught(tmp_path, requirement, pattern, "--vscode", mutant, profile="wormhole")


@each_of(SPINNING, sample=1)
def test_a_hot_loop_is_caught(tmp_path, requirement, pattern, old, new):
    """On real time, where a busy machine cannot be taken for a pause."""
    mutant = mutant_of(EXTENSION, tmp_path, old, new)
    assert_caught(tmp_path, requirement, pattern, "--vscode", mutant, profile="wormhole", scale=1)


@pytest.mark.full
def test_a_hot_loop_that_stalls_once_is_caught(tmp_path):
    stall = "if ((globalThis.failures = (globalThis.failures ?? 0) + 1) === 3) await sleep(180);"
    testee = ["--vscode", mutant_of(EXTENSION, tmp_path, PAUSE, stall)]
    assert_caught(tmp_path, "LP-PAUSE", "error-in-words", *testee, profile="wormhole", scale=10)


OTHER_WAYS_TO_OPEN = [
    'await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), { selection });',
    "await vscode.commands.executeCommand("
    '"vscode.open", vscode.Uri.file(file).with({ fragment: `L${line}` }));',
    "const document = await vscode.workspace.openTextDocument(file);"
    "const editor = await vscode.window.showTextDocument(document, vscode.ViewColumn.One);"
    "const { range } = document.lineAt(line - 1);"
    "editor.selection = new vscode.Selection(range.start, range.end);"
    "editor.revealRange(range, vscode.TextEditorRevealType.InCenter);",
]


@pytest.mark.parametrize("statement", OTHER_WAYS_TO_OPEN, ids=["options", "fragment", "selection"])
def test_any_call_that_shows_the_file_passes(tmp_path, statement):
    variant = mutant_of(EXTENSION, tmp_path, SHOW, statement)
    arguments = ["--strict", "-k", "WH-OPEN-LINE", "--vscode", variant]
    verdict = judge(tmp_path, *arguments, profile="wormhole")
    assert verdict.code == 0, verdict.output
    assert any(
        '"line":42}' in line["text"] and '"opened"' in line["text"]
        for line in verdict.report["cases"][0]["transcript"]
    )

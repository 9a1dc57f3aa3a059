"""One small change to an example breaks one requirement, and its cases say which."""

import sys

from mutants import assert_caught, each_of, mutant_of
from support import ROOT

EXAMPLES = ROOT / "examples" / "hivesync"
JWT = "eyJhbGciOiJub25lIn0.e30.c2ln"
HELLO = "await link.send(json.dumps(hello))"
PARSE = "message: Members = json.loads(text)"
SEND = 'json.dumps({"type": type, "request_id": id, "payload": payload})'
SPLICE = "result += text.slice(done, start) + replacement;"

PLUGIN_FAULTS = [
    ("HS-PORT", "connects-and-greets", '{port}/bridge"', '{port}/"'),
    ("HS-HANDSHAKE", "connects-and-greets", HELLO, "pass"),
    (
        "HS-HANDSHAKE-FIRST",
        "connects-and-greets",
        HELLO,
        f'await link.send(\'{{"type":"ping"}}\'); {HELLO}',
    ),
    (
        "HS-NO-JWT",
        "connects-and-greets",
        "json.dumps(hello)",
        f'json.dumps(hello | {{"t": "{JWT}"}})',
    ),
    ("HS-NO-JWT", "connects-and-greets", "proxy=None,", f'proxy=None, user_agent_header="{JWT}",'),
    (
        "MSG-VALID",
        "connects-and-greets",
        '"protocol_version": f"{MAJOR}.{MINOR}"',
        '"protocol_version": 1',
    ),
    ("JSON-WELL-FORMED", "connects-and-greets-over-http", "json.dumps(hello)", "str(hello)"),
    (
        "HS-FALLBACK",
        "falls-back-and-polls-over-http",
        "return HttpLink(port, least_poll)",
        "raise OSError",
    ),
    ("HS-KEEPS-POLLING", "falls-back-and-polls-over-http", "self._spawn(self._poll())", "pass"),
    (
        "HS-UNKNOWN",
        "unknown-types-are-ignored",
        "            if message is None:\n                continue",
        "            if message is None:\n                raise OSError",
    ),
    (
        "HS-SURVIVES",
        "invalid-messages-are-survived",
        PARSE,
        f"if text == '{{': raise OSError\n        {PARSE}",
    ),
    ("HS-REQUESTS", "sends-each-request", SEND, f'{SEND}.replace("diff-1", "")'),
    ("JSON-WHOLE-STRINGS", "values-are-passed-on-whole", SEND, f'{SEND}.replace("\\\\u0000", "")'),
    ("JSON-NULL", "values-are-passed-on-whole", SEND, f'{SEND}.replace("null", "0")'),
    ("HS-SENDS-ID", "replies-are-matched-by-id", '"request_id": id, "payload"', '"payload"'),
    (
        "HS-MATCH",
        "replies-are-matched-by-id",
        'self._open.get(reply.get("request_id", ""))',
        "next(iter(self._open.values()), None)",
    ),
    (
        "JSON-ANY-SPELLING",
        "any-spelling-is-read",
        PARSE,
        f"{PARSE}; int(text.count('\\r') * 'x' or 0)",
    ),
    (
        "JSON-EXACT-NAMES",
        "names-are-exact",
        PARSE,
        f"{PARSE[:-1]}.replace('Preview_Token', 'preview_token'))",
    ),
    (
        "JSON-LONE-SURROGATE",
        "odd-json-is-survived",
        PARSE,
        f"{PARSE}; message.get('plugwire', '').encode()",
    ),
    (
        "HS-NO-LOG-FILE",
        "writes-no-log-file",
        PARSE,
        (
            f"{PARSE}; print(text, file=__import__('tempfile').NamedTemporaryFile('w', "
            f"1, delete=False))"
        ),
    ),
    ("NET-NO-PROXY", "proxy-variables-are-ignored", "proxy=None", "proxy=True"),
    (
        "HS-SHOW-PREVIEW",
        "preview-token-is-shown",
        "preview_token=token,",
        "preview_token=token[:3],",
    ),
    ("HS-RELOAD", "each-changed-file-is-reloaded", 'and payload["success"]', "and False"),
    (
        "HS-SHOW-FAILURE",
        "failed-refactoring-is-shown",
        '"show_refactor_failure", file_path',
        '"other", file_path',
    ),
    ("HS-OPEN-SUGGESTION", "suggestion-is-opened", "job_id=job,", "job_id=project,"),
    ("HS-SHOW-STATUS", "status-follows-the-host", 'if payload["connected"]', "if True"),
    (
        "HS-ERROR-CATEGORY",
        "errors-are-mapped",
        'payload.get("timed_out") is True',
        '"timed_out" in payload',
    ),
    (
        "HS-NO-RAW-ERROR",
        "errors-are-mapped",
        "category=category, text=text",
        'category=category, text=payload["message"]',
    ),
    ("HS-UPGRADE-NOTICE", "refusal-brings-a-notice", '== "version_mismatch"', '== "other"'),
    ("VER-NO-RETRY", "refused-plugin-stays-away", '== "version_mismatch"', '== "other"'),
    ("HS-PING", "pings-regularly", "PONG_TIMEOUT = 15, 5", "PONG_TIMEOUT = 150, 5"),
    ("HS-PING", "pings-regularly", "PONG_TIMEOUT = 15, 5", "PONG_TIMEOUT = 1, 5"),
    ("HS-STAYS", "pings-regularly", "self._pong.set()", "pass"),
    ("HS-DEAD-HOST", "silent-host-is-left", "PONG_TIMEOUT = 15, 5", "PONG_TIMEOUT = 15, 500"),
    (
        "HS-DEAD-HOST",
        "silent-host-is-left-over-http",
        "PONG_TIMEOUT = 15, 5",
        "PONG_TIMEOUT = 15, 500",
    ),
    ("HS-RECONNECT", "returns-after-a-cut", "self._retries += 1", "return"),
    ("HS-LADDER", "retries-follow-the-ladder", "SLOW_RETRY = 2, 5, 5", "SLOW_RETRY = 2, 5, 2"),
    ("HS-LADDER", "retries-follow-the-ladder", "SLOW_RETRY = 2, 5, 5", "SLOW_RETRY = 2, 1, 5"),
    (
        "HS-UNAVAILABLE",
        "unavailable-host-is-shown",
        '"unavailable" if has_given_up',
        '"lost" if has_given_up',
    ),
    ("HS-NO-SPIN", "retries-do-not-spin", "SLOW_RETRY = 2, 5, 5", "SLOW_RETRY = 0, 5, 0"),
    (
        "HS-NO-SPIN",
        "failing-polls-do-not-spin-over-http",
        "event.status_code >= 300:\n                    raise ConnectionError",
        "event.status_code >= 300:\n                    return True",
    ),
    ("VER-SAME-MAJOR", "newer-minor", "int(match[1]) != MAJOR", "version != '1.0'"),
    ("VER-OTHER-MAJOR", "major-with-two-digits", "int(match[1]) != MAJOR", "match[1][0] != '1'"),
    ("VER-LOWER-MINOR", "lower-minor-is-used", "min(MINOR,", "max(MINOR,"),
    (
        "VER-MALFORMED",
        "malformed-version",
        "        if match := re",
        "        if version.isalpha() or 'one' in version: raise Mismatch\n        if match := re",
    ),
]

HOST_FAULTS = [
    (
        "HS-PING-REPLY",
        "greets-and-answers-pings",
        'reply("pong");',
        'if (!message.payload) reply("pong");',
    ),
    ("HS-HANDSHAKE", "greets-and-answers-pings", 'reply("handshake", ', "void ("),
    (
        "HS-NO-JWT",
        "preview-is-built",
        "preview_token: crypto.randomUUID()",
        f'preview_token: "{JWT}"',
    ),
    (
        "MSG-VALID",
        "preview-is-built",
        "const expires_at = unixTime()",
        'const expires_at = "" + unixTime()',
    ),
    ("HS-REQUEST-ID", "request-id-is-repeated", "request_id: id,", "request_id: id || undefined,"),
    (
        "HS-MANY",
        "replies-reach-their-own-plugin",
        "(reply) => this.channel.send(reply)",
        (
            '(reply) => (reply.type === "error" ? this.desktop.peers : '
            "[this]).forEach((each) => each.channel.send(reply))"
        ),
    ),
    (
        "HS-UNKNOWN",
        "unknown-types-are-ignored",
        "CHECKS.get(message.type)?.(message)",
        '(CHECKS.get(message.type) ?? (() => ""))(message)',
    ),
    (
        "HS-INVALID-PAYLOAD",
        "what-is-no-message-is-refused",
        'return { fault: "" };',
        'return { message: { type: "" } };',
    ),
    ("HS-INVALID-PAYLOAD", "each-broken-rule-is-refused", " && value >= 0", ""),
    ("HS-POINTER", "each-broken-rule-is-refused", "pointer: fault", 'pointer: ""'),
    ("HS-TOO-LARGE", "huge-message-is-refused", "16 * 1024 * 1024", "99 * 1024 * 1024"),
    ("HS-TOO-LARGE", "huge-message-is-refused-over-http", "16 * 1024 * 1024", "64 * 1024"),
    ("HS-MISMATCH", "another-major-is-turned-away", "this.channel.close(1008);", ""),
    ("VER-OTHER-MAJOR", "another-major-is-turned-away", "this.refused = true;", ""),
    ("HS-UPDATE-SIDE", "another-major-is-turned-away", "major < MAJOR", "major > MAJOR"),
    ("VER-SAME-MAJOR", "minor-ten", "major === MAJOR", "major === MAJOR && minor < 10"),
    ("VER-OTHER-MAJOR", "newer-major", "major === MAJOR", "major >= MAJOR"),
    ("VER-LOWER-MINOR", "lower-minor-is-used", "Math.min(minor, MINOR)", "minor"),
    ("VER-MALFORMED", "malformed-version", " && VERSION.test(value)", ""),
    (
        "HS-STATUS",
        "status-comes-and-the-connection-lasts",
        "STATUS_MS = 15000",
        "STATUS_MS = 1500000",
    ),
    (
        "HS-STATUS-PERIOD",
        "status-comes-and-the-connection-lasts",
        "STATUS_MS = 15000",
        "STATUS_MS = 40000",
    ),
    (
        "HS-STAYS",
        "status-comes-and-the-connection-lasts",
        "    this.silence.refresh();\n    if",
        "    if",
    ),
    ("HS-SILENCE", "silent-plugin-is-dropped", "SILENCE_MS = 45000", "SILENCE_MS = 20000"),
    ("HS-LAST-WORD", "silent-plugin-is-dropped", "this.channel.send(last);", ""),
    ("HS-LAST-WORD", "shutdown-is-announced-over-http", "this.channel.send(last);", ""),
    ("HS-CRASH", "crash-is-announced", 'code: "desktop_crash"', 'code: "crash"'),
    (
        "HS-HTTP",
        "post-gets-its-reply-over-http",
        "response.headersSent || response.destroyed ?",
        "true ?",
    ),
    (
        "HS-POLL",
        "further-replies-wait-for-polls-over-http",
        "message ? [message] : []",
        "message && this.poll ? [message] : []",
    ),
    ("HS-WAITS", "nothing-to-send-gives-204-over-http", "seconds * 1000", "0"),
    (
        "HS-NO-PROJECT",
        "unknown-project-is-refused",
        "(payload.project_id ?? PROJECT) !== PROJECT",
        "!(payload.project_id ?? PROJECT).startsWith(PROJECT)",
    ),
    ("HS-PREVIEW", "failed-build-is-an-error", 'code: "build_failure"', 'code: "failure"'),
    ("HS-TOKEN", "preview-is-built", "unixTime() + TOKEN_SECONDS", "Date.now()"),
    ("HS-PREVIEW-TIME", "status-has-the-last-preview", "this.lastPreviewTime = unixTime();", ""),
    ("HS-BUILD-TIMEOUT", "failed-build-is-an-error", ", timed_out });", " });"),
    (
        "HS-BUSY-PONG",
        "slow-build-delays-no-pong",
        "promisify(execFile)(",
        'require("node:child_process").execFileSync(',
    ),
    ("HS-DIFF", "diff-is-opened", 'this.report("open_diff", ', "void ("),
    ("HS-SUGGESTION", "suggestions-are-pushed", "peer.channel.send(push)", "peer"),
    (
        "HS-LOG-NO-PAYLOAD",
        "payloads-stay-out-of-logs",
        "= read(data);",
        "= read(data); if (fault === '') console.error(String(data));",
    ),
    (
        "HS-APPLY",
        "each-file-is-changed-and-reported",
        "[...byFile.values()].map(([first]) => first.file)",
        "changes.map((each) => each.file)",
    ),
    ("HS-SPANS", "spans-are-utf16-in-the-old-text", 'whole.startsWith(BOM) ? BOM : ""', '""'),
    (
        "HS-SPANS",
        "spans-are-utf16-in-the-old-text",
        SPLICE,
        SPLICE.replace("replacement", 'replacement.replace("\\n", "\\r\\n")'),
    ),
    ("HS-PRESERVE", "mode-mark-and-line-ends-are-kept", "fs.fchmodSync(descriptor, mode);", ""),
    ("HS-PRESERVE", "mode-mark-and-line-ends-are-kept", "ignoreBOM: true", "ignoreBOM: false"),
    ("HS-BAD-SPAN", "bad-spans-are-refused", " || splits(end)", ""),
    ("HS-BAD-SPAN", "bad-spans-are-refused", "start < done || ", ""),
    ("HS-BAD-FILE", "bad-files-are-refused", "fatal: true, ignoreBOM", "ignoreBOM"),
    ("HS-INSIDE-ROOT", "paths-stay-inside-the-root", "root + path.sep", "root"),
    (
        "HS-INSIDE-ROOT",
        "links-do-not-lead-out",
        "fs.realpathSync(path.resolve(root, file))",
        "path.resolve(root, file)",
    ),
    (
        "HS-ALL-OR-NOTHING",
        "one-bad-change-stops-all",
        "    [journal, ...originals.keys()].forEach(",
        (
            "    [...originals.keys()].forEach((file) => fs.existsSync(file + suffix) "
            "&& fs.renameSync(file + suffix, file));\n    [].forEach("
        ),
    ),
    (
        "HS-KILL",
        "kill-leaves-all-or-nothing",
        "    patch.recover(root);",
        '    require("node:fs").rmSync(`${root}/.hivesync-journal`, { force: true });',
    ),
    ("NET-ORIGIN", "foreign-origin-is-refused", 'headers.origin ?? "localhost"', '"localhost"'),
    ("NET-HOST", "foreign-host-is-refused", 'headers.host ?? ""', '"localhost"'),
]


@each_of(PLUGIN_FAULTS)
def test_in_the_python_plugin(tmp_path, requirement, pattern, old, new):
    main = mutant_of(EXAMPLES / "python-plugin", tmp_path, old, new) / "hivesync_main.py"
    only = ["--transport", "http" if pattern.endswith("over-http") else "websocket"]
    assert_caught(
        tmp_path,
        requirement,
        pattern,
        *only,
        "--",
        sys.executable,
        main,
        profile="hivesync",
        scale=4,
    )


@each_of(HOST_FAULTS)
def test_in_the_node_host(tmp_path, requirement, pattern, old, new):
    main = mutant_of(EXAMPLES / "node-host", tmp_path, old, new) / "main.js"
    assert_caught(
        tmp_path,
        requirement,
        pattern,
        "--role",
        "host",
        "--",
        "node",
        main,
        profile="hivesync",
        scale=4,
    )

"""One small change to the example host breaks one requirement, and its cases say which."""

from mutants import assert_caught, each_of, mutant_of
from wormhole_support import PYTHON_HOST, python_host

LIVES = "now - (each.idle_since or now) < TTL"
RESUMES = "if name or each.idle_since]"
TARGETS = 'target in ("*", each.role)'
NAME = "unquote(path[len(PATH) :])"
DUMP = "json.dumps(message, allow_nan=False)"
LOAD = "json.loads(body.decode())"
DEADLINE = "deadline = time.monotonic() + wait / TIME_SCALE"
APPEND = "each.queue.append(message)"
RESTS = "consumer.idle_since = time.monotonic()"
OPENS = "consumer.connection, consumer.idle_since = connection, None"
BATCH = "f\"[{','.join(batch)}]\""
HAS = "any(each.role == role for each in self._living(project))"


def refusing(condition):
    return f"None if {condition} else {LOAD}"


def losing(condition):
    """The number is that of the host's messages, in all projects."""
    count = "self.count = number = getattr(self, 'count', 0) + 1"
    return f"{count}; each.queue += [] if {condition} else [message]"


FAULTS = [
    ("LP-WAKE", "steady-stream", APPEND, losing("number == 1")),
    ("LP-WAKE", "whole-rest", APPEND, losing("number % 3 == 0")),
    ("LP-WAKE", "nulls", "not (consumer.queue or left)", "not left"),
    ("WH-KEPT", "on-a-new-connection", RESUMES, "if each.connection is connection]"),
    ("WH-KEPT", "on-a-new-connection", "TTL = 5 /", "TTL = 0.5 /"),
    (
        "WH-KEPT",
        "not-held-back",
        "False\n            while consumer.connection is connection and not (consumer.queue or",
        "False; old = len(consumer.queue)\n"
        "            while consumer.connection is connection and not (consumer.queue[old:] or",
    ),
    ("WH-KEPT", "ttl-counts", RESTS, "consumer.idle_since = deadline - wait / TIME_SCALE"),
    ("WH-ALIVE", "throughout", OPENS, OPENS.replace("None", "time.monotonic()")),
    ("WH-ALIVE", "until-it-expires", OPENS, OPENS.replace("None", "time.monotonic()")),
    ("WH-EXPIRY", "is-forgotten", LIVES, "now"),
    ("WH-EXPIRY", "until-it-expires", LIVES, "now"),
    ("WH-OWN-QUEUE", "gets-a-copy", "for each in targets:", "for each in targets[:1]:"),
    ("WH-ONCE", "once-and-in-order", "del consumer.queue[: len(batch)]", "del consumer.queue[:1]"),
    ("WH-FIFO", "once-and-in-order", APPEND, "each.queue.insert(0, message)"),
    ("WH-RESUME", "its-own-consumer", "each.connection is not connection", "0"),
    ("WH-NAMED", "named-consumer", 'query.get("consumer", "")', '""'),
    ("WH-TAKE-OVER", "takes-over", RESUMES, "if each.idle_since]"),
    ("WH-HAS-CONSUMER", "knows-its", HAS, "bool(self._living(project))"),
    (
        "WH-HAS-CONSUMER",
        "knows-its",
        HAS,
        HAS.replace("== role", "== role and not each.idle_since"),
    ),
    ("WH-ROUTE", "to-its-role", TARGETS, "each.role.startswith(target)"),
    ("WH-ROUTE", "in-its-project", "each.project == project", "each.project.startswith(project)"),
    (
        "WH-ROUTE",
        "own-message-is",
        'action["project"], action)',
        'action["project"], action | {"target": "*"})',
    ),
    ("WH-BROADCAST", "broadcast", TARGETS, "target == each.role"),
    (
        "WH-BROADCAST",
        "broadcast",
        "targets = [each for each in self._living(project)",
        "targets = [each for each in (self._all if target == '*' else self._living(project))",
    ),
    (
        "WH-NO-BACKLOG",
        "no-backlog",
        "Consumer(project, role, name))",
        "Consumer(project, role, name, sum((each.queue for each in self._all), [])))",
    ),
    ("WH-DEFAULT-ROLE", "role-defaults", 'query.get("role", "editor")', 'query.get("role", "")'),
    ("WH-NAME", "whole-rest", NAME, f'{NAME}.split("/")[0]'),
    ("WH-NAME", "whole-rest", NAME, f'__import__("posixpath").normpath({NAME})'),
    ("WH-DECODE", "names-meet", NAME, "path[len(PATH) :]"),
    ("WH-DECODE", "an-encoded-name", NAME, "path[len(PATH) :]"),
    ("WH-DECODE", "decoded-once", NAME, f"unquote({NAME})"),
    ("WH-DECODE", "decoded-once", NAME, 'unquote(path[len(PATH) :].replace("+", " "))'),
    ("WH-STRAY-PERCENT", "stray", NAME, f'"" if path.endswith("%") else {NAME}'),
    (
        "WH-PUBLISH",
        "valid-publish-is-accepted",
        "publish(project, value)\n        self.respond(200",
        "self.respond(200 if publish(project, value) else 404",
    ),
    (
        "WH-ANY-TYPE",
        "type-is-not",
        LOAD,
        refusing('"json" not in self.headers.get("Content-Type", "")'),
    ),
    ("WH-INTACT", "params-arrive", DUMP, 'json.dumps(message | {"params": {}})'),
    ("WH-AS-IT-CAME", "as-it-came", LOAD, "json.loads(body.decode(), parse_int=float)"),
    ("WH-BAD-PUBLISH", "malformed", LOAD, "json.JSONDecoder().raw_decode(body.decode())[0]"),
    (
        "WH-BAD-PUBLISH",
        "malformed",
        'Refusal(400, f"{name} is missing"',
        'Refusal(200, f"{name} is missing"',
    ),
    ("WH-CHECK", "invalid-publish", 'message["jsonrpc"] == "2.0"', "True"),
    ("WH-REFUSAL", "points-at", "refusal.pointer}", '""}'),
    ("WH-NO-DROP", "nothing-accepted", APPEND, "each.queue[:] = [*each.queue[-9:], message]"),
    ("LP-BATCH", "empty-batch", BATCH, f'{BATCH} if batch else "null"'),
    ("LP-CONTENT-TYPE", "empty-batch", '"application/json"', '"text/html"'),
    ("LP-WAKE", "wakes-an-open", "not (consumer.queue or left)", "not left"),
    (
        "LP-MANY",
        "many-polls",
        "daemon_threads = True",
        "process_request = lambda *given: threading.active_count() < 20 and "
        "socketserver.ThreadingTCPServer.process_request(*given)",
    ),
    (
        "LP-LEFT",
        "mid-poll",
        "self.has_left, send)",
        "lambda: False, lambda each: send(each) or True)",
    ),
    ("LP-WAIT", "lasts-its-wait", DEADLINE, "deadline = 0"),
    ("LP-PREFER", "from-the-prefer", "elif preferred:", "elif False:"),
    ("LP-PREFER-LIST", "among-preferences", "(?:^|,)", "^"),
    ("LP-APPLIED", "from-the-prefer", '"Preference-Applied"', '"Preference"'),
    (
        "LP-QUERY-FIRST",
        "outranks",
        'if re.fullmatch("[0-9]+"',
        'if not preferred and re.fullmatch("[0-9]+"',
    ),
    ("LP-DEFAULT-WAIT", "default-wait", "DEFAULT_WAIT = 30", "DEFAULT_WAIT = 5"),
    ("LP-PIECES", "in-pieces", "self.rfile.read(size)", "self.rfile.read1(size)"),
    ("LP-KEEP-ALIVE", "connection-is-kept", 'version = "HTTP/1.1"', 'version = "HTTP/1.0"'),
    (
        "LP-PIPELINE",
        "pipelined",
        "    def do_GET(self) -> None:\n",
        "    def do_GET(self) -> None:\n        if 'wait=1' in self.path: self.rfile.read1(9999)\n",
    ),
    ("LP-CHUNKED", "in-chunks", '!= "chunked"', '!= "never"'),
    (
        "LP-EXPECT",
        "expectation",
        "timeout = 120",
        "timeout = 120\n    handle_expect_100 = lambda self: True",
    ),
    ("LP-OTHER", "other-methods", "do_POST = do_GET", "do_POST = do_PUT = do_GET"),
    ("JSON-WELL-FORMED", "always-json", "allow_nan=False", "allow_nan=True"),
    ("JSON-ANY-SPELLING", "any-spelling", LOAD, refusing("b'\"target\"' not in body")),
    (
        "JSON-EXACT-NAMES",
        "exact-name",
        LOAD,
        f"{{name.lower(): each for name, each in {LOAD}.items()}}",
    ),
    ("JSON-UNKNOWN-MEMBERS", "unknown-members", LOAD, refusing(f"len({LOAD}) > 2")),
    ("JSON-WHOLE-STRINGS", "every-character", DUMP, DUMP + '.replace("\\\\u0000b", "")'),
    ("JSON-NULL", "nulls", DUMP, DUMP + ".replace('\"member\": null, ', '')"),
    (
        "JSON-LONE-SURROGATE",
        "surrogate",
        DUMP,
        "json.dumps(message, ensure_ascii=False).encode().decode()",
    ),
    ("JSON-DEPTH", "deep", LOAD, refusing('b"[" * 64 in body')),
    (
        "NET-BOTH-FAMILIES",
        "every-loopback",
        'Server6(("::1", port), Handler).serve_forever',
        "None",
    ),
    (
        "NET-ORIGIN",
        "foreign-origin",
        "origin is not None and",
        'self.command == "GET" and origin and',
    ),
    ("NET-HOST", "foreign-host", "if not re.fullmatch(LOOPBACK", "if not re.match(LOOPBACK"),
    (
        "NET-HEAD-LIMIT",
        "huge-head",
        "consumers = Consumers()",
        'consumers = Consumers(); __import__("http").client._MAXLINE = 1 << 20',
    ),
]


def caught(folder, requirement, pattern, old, new):
    host = python_host(mutant_of(PYTHON_HOST, folder, old, new))
    assert_caught(folder, requirement, pattern, "--role", "host", "--", *host, profile="wormhole")


def test_a_message_lost_between_two_polls_is_caught(tmp_path):
    caught(tmp_path, "WH-KEPT", "between-two-polls", RESUMES, "if False]")


def test_an_occasional_loss_is_caught(tmp_path):
    lossy = f"""'"number": 13,' in message or {APPEND}"""
    caught(tmp_path, "WH-NO-DROP", "steady-stream", APPEND, lossy)


@each_of(FAULTS, sample=0)
def test_a_fault_is_caught(tmp_path, requirement, pattern, old, new):
    caught(tmp_path, requirement, pattern, old, new)

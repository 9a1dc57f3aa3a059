"""The two requests of spec/wormhole.md, on the standard library's HTTP server."""

import contextlib
import json
import re
import socket
from http.server import BaseHTTPRequestHandler
from typing import Any, NoReturn
from urllib.parse import parse_qs, unquote

from wormhole_consumers import Consumers, QueueFull

PATH = "/project/messages/"
DEFAULT_WAIT = 30
LONGEST_WAIT = 3600
MOST_BYTES = 16 << 20
LOOPBACK = r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
PREFERRED_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+)"?\s*(?:$|[,;])', re.IGNORECASE)

consumers = Consumers()


class Refusal(Exception):
    def __init__(self, status: int, reason: str, pointer: str = "") -> None:
        super().__init__(reason)
        self.status = status
        self.pointer = pointer


def check_object(value: Any, pointer: str, required: tuple[str, ...]) -> None:
    if not isinstance(value, dict):
        raise Refusal(400, "expected an object", pointer)
    for name in required:
        if name not in value:
            raise Refusal(400, f"{name} is missing", pointer)


def refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def publish(project: str, body: Any) -> int:
    """Returns how many consumers got the message."""
    check_object(body, "", ("target", "message"))
    target, message = body["target"], body["message"]
    check_object(message, "/message", ("jsonrpc", "method"))
    for is_valid, expected, pointer in (
        (isinstance(target, str) and target, "a role", "/target"),
        (message["jsonrpc"] == "2.0", '"2.0"', "/message/jsonrpc"),
        (isinstance(message["method"], str), "a string", "/message/method"),
        (isinstance(message.get("params", []), dict | list), "a container", "/message/params"),
    ):
        if not is_valid:
            raise Refusal(400, f"expected {expected}", pointer)
    try:
        return consumers.publish(project, target, json.dumps(message, allow_nan=False))
    except (ValueError, RecursionError) as error:
        raise Refusal(400, str(error), "/message") from None
    except QueueFull as error:
        raise Refusal(429, str(error)) from None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def log_message(self, format: str, *args: Any) -> None:
        """A project's name is the user's business."""

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()
        consumers.note_close(self)

    def respond(self, status: int, body: str, headers: dict[str, str] | None = None) -> bool:
        content = body.encode()
        fields = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        self.send_response(status)
        for name, value in (fields | (headers or {})).items():
            self.send_header(name, value)
        try:
            self.end_headers()
            self.wfile.write(content)
        except OSError:
            self.close_connection = True
            return False
        return True

    def has_left(self) -> bool:
        self.connection.setblocking(False)
        try:
            return not self.connection.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        finally:
            self.connection.settimeout(self.timeout)

    def read_part(self, size: int, room: int) -> bytes:
        if not 0 <= size <= room:
            self.close_connection = True
            raise Refusal(413, "the body is larger than 16 MiB")
        return self.rfile.read(size)

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.read_part(int(self.headers.get("Content-Length", 0)), MOST_BYTES)
        body = bytearray()
        while size := int(self.rfile.readline(1024).partition(b";")[0], 16):
            body += self.read_part(size, MOST_BYTES - len(body))
            self.rfile.readline(2)
        while self.rfile.readline(1024).strip():
            pass
        return bytes(body)

    def check_locality(self) -> None:
        if not re.fullmatch(LOOPBACK, self.headers.get("Host", "localhost").lower()):
            raise Refusal(403, "the Host is not loopback")
        port = self.connection.getsockname()[1]
        own = [f"http://{name}:{port}" for name in ("localhost", "127.0.0.1", "[::1]")]
        if self.headers.get("Origin", own[0]) not in own:
            raise Refusal(403, "the Origin is a web page's")
        if self.headers.get("Sec-Fetch-Site", "none") != "none":
            raise Refusal(403, "the request is a web page's")

    def serve_poll(self, project: str, query: dict[str, str]) -> None:
        wait, headers = float(DEFAULT_WAIT), {}
        preferred = PREFERRED_WAIT.search(",".join(self.headers.get_all("Prefer", [])))
        if re.fullmatch("[0-9]+", query.get("wait", "")):
            wait = min(float(query["wait"]), LONGEST_WAIT)
        elif preferred:
            wait = min(float(preferred[1]), LONGEST_WAIT)
            headers["Preference-Applied"] = f"wait={wait:g}"

        def send(batch: list[str]) -> bool:
            return self.respond(200, f"[{','.join(batch)}]", headers)

        identity = (project, query.get("role", "editor"), query.get("consumer", ""))
        consumers.poll(identity, wait, self, self.has_left, send)

    def route(self) -> None:
        # The library leaves the blanks behind a value in place.
        for name in set(self.headers):
            self.headers.replace_header(name, self.headers[name].strip())
        try:
            body = self.read_body()
        except ValueError:
            self.close_connection = True
            raise Refusal(400, "a length is no number") from None
        self.check_locality()
        path, _, query = self.path.partition("?")
        project = unquote(path[len(PATH) :])
        if not path.startswith(PATH) or not project:
            raise Refusal(404, f"the path is not {PATH}NAME")
        if self.command == "GET":
            self.serve_poll(project, {name: each[0] for name, each in parse_qs(query).items()})
            return
        try:
            value = json.loads(body.decode(), parse_constant=refuse_constant)
        except (ValueError, RecursionError) as error:
            raise Refusal(400, f"not JSON: {error}") from None
        publish(project, value)
        self.respond(200, "", {"Content-Type": "text/plain"})

    def do_GET(self) -> None:
        try:
            self.route()
        except Refusal as refusal:
            why = {"reason": str(refusal), "pointer": refusal.pointer}
            self.respond(refusal.status, json.dumps(why))

    do_POST = do_GET

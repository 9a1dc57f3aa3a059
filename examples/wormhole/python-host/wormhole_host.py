"""A wormhole host that needs only Python's standard library.

usage: PLUGWIRE_PORT=N python3 wormhole_host.py
It takes the actions of spec/wormhole.md on standard input, and from the runner.
"""

import json
import os
import signal
import socket
import socketserver
import sys
import threading
from collections.abc import Iterable
from typing import Any, TextIO

from wormhole_http import Handler, Refusal, consumers, publish


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = os.name == "posix"
    daemon_threads = True
    request_queue_size = 128


class Server6(Server):
    address_family = socket.AF_INET6


def act(action: dict[str, Any]) -> dict[str, Any]:
    if action["action"] == "publish":
        return {"consumers": publish(action["project"], action)}
    if action["action"] == "has_consumer":
        return {"has_consumer": consumers.has(action["project"], action["role"])}
    raise ValueError("there is no such action")


def serve_actions(lines: Iterable[str], answers: TextIO) -> None:
    for line in filter(str.strip, lines):
        answer: dict[str, Any] = {"id": None}
        try:
            action = json.loads(line)
            answer["id"] = action["id"]
            answer |= {"ok": True, **act(action)}
        except (Refusal, ValueError, LookupError, TypeError) as error:
            answer |= {"ok": False, "error": repr(error)}
        print(json.dumps(answer), file=answers, flush=True)


def join_driver(port: int) -> None:
    link = socket.create_connection(("127.0.0.1", port))
    lines, answers = link.makefile("r", encoding="utf-8"), link.makefile("w", encoding="utf-8")
    hello = {"format": 1, "actions": ["publish", "has_consumer"], "events": ["listening"]}
    print(json.dumps({"hello": hello}), file=answers, flush=True)
    threading.Thread(target=serve_actions, args=(lines, answers), daemon=True).start()


def main() -> None:
    if driver_port := os.environ.get("PLUGWIRE_DRIVER_PORT"):
        join_driver(int(driver_port))
    server = Server(("127.0.0.1", int(os.environ.get("PLUGWIRE_PORT") or 7117)), Handler)
    port = server.server_address[1]
    try:
        threading.Thread(target=Server6(("::1", port), Handler).serve_forever, daemon=True).start()
    except OSError as error:
        print(f"not listening on ::1: {error.strerror}", file=sys.stderr)
    print(json.dumps({"event": "listening", "port": port}), flush=True)
    threading.Thread(target=serve_actions, args=(sys.stdin, sys.stdout), daemon=True).start()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Not sys.exit, which would wait for the thread that reads standard input.
        signal.signal(number, lambda *_: os._exit(0))
    server.serve_forever()


if __name__ == "__main__":
    main()

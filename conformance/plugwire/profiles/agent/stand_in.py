"""The scripted agent's process. The runner tells it what to do, and answers what it is asked.

usage: stand_in.py PORT [THE AGENT'S ARGUMENTS...]

It runs as a copy, and imports nothing of ours. Each connection to the runner starts with one line
of JSON. The first carries its orders; each later one is a connection that it has accepted.
"""

import contextlib
import json
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path

SHOWN = ("PLUGWIRE_", "OPENCODE_SERVER_", "OPENCODE_PASSWORD")


def call_runner(**greeting: object) -> socket.socket:
    runner = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    runner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    runner.sendall(json.dumps({"pid": os.getpid(), **greeting}).encode() + b"\n")
    return runner


def in_background(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def serve(listener: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while True:
            client, _ = listener.accept()
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            runner = call_runner()
            in_background(copy, client, runner)
            in_background(copy, runner, client)


def main() -> int:
    if sys.argv[2:] in (["--version"], ["-v"]):
        print(call_runner(wants="version").makefile().readline(), end="")
        return 0
    shown = {name: value for name, value in os.environ.items() if name.startswith(SHOWN)}
    runner = call_runner(arguments=sys.argv[2:], folder=str(Path.cwd()), environment=shown)
    listener = socket.socket()
    for line in runner.makefile():
        order, detail = line.strip().split(" ", 1)
        if order == "exit":
            return int(detail)
        if order == "ignore":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        elif order == "listen":
            listener = socket.create_server(("127.0.0.1", int(detail)))
            in_background(serve, listener)
        elif order == "print":
            print(detail, flush=True)
        elif order == "unlisten":
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        runner.sendall(f"{order}\n".encode())
    return 1


if __name__ == "__main__":
    sys.exit(main())

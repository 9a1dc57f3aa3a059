"""What a host under test starts as its plugin: it joins its standard streams to the runner.

usage: relay.py PORT [ANYTHING...]

It runs as a copy, and imports nothing of ours. Its first line to the runner is its process id. The
end of its input is passed on, but it exits only when the runner closes the connection, or says so.
"""

import contextlib
import os
import socket
import sys
import threading
from pathlib import Path

LOG = b"\x00\x1blog\x00"
"""This has the relay log before it passes the rest on. One read may hold earlier writes too."""
CLOSE_OUTPUT = b"\x00\x1bclose\x00"
"""This has it close its standard output, and go on running."""
LEAVE_A_CHILD = b"\x00\x1bleave\x00"
"""This has it exit, while a child keeps its standard streams open. Not on Windows."""


def log_at_length() -> None:
    """More than a pipe holds, and more than Node buffers beside it. A closed pipe is no harm."""
    with contextlib.suppress(OSError):
        for _ in range(256):
            os.write(2, b"a line in the plugin's log".ljust(2047, b".") + b"\n")


def connect(port: int) -> socket.socket:
    # A sandbox without a network can still reach a socket that lies in a folder it sees.
    beside = Path(__file__).with_suffix(".socket")
    if sys.platform != "win32" and beside.exists():
        runner = socket.socket(socket.AF_UNIX)
        with contextlib.suppress(OSError):
            runner.connect(str(beside))
            return runner
    runner = socket.create_connection(("127.0.0.1", port))
    runner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return runner


def pass_input(runner: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(0, 1 << 16):
            runner.sendall(data)
        runner.shutdown(socket.SHUT_WR)


def obey(data: bytes) -> bytes:
    """Returns what is left to pass on."""
    if LOG in data:
        log_at_length()
    if CLOSE_OUTPUT in data:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if sys.platform != "win32" and LEAVE_A_CHILD in data and os.fork():
        os._exit(1)
    return data.replace(LOG, b"").replace(CLOSE_OUTPUT, b"").replace(LEAVE_A_CHILD, b"")


def main() -> None:
    runner = connect(int(sys.argv[1]))
    runner.sendall(f"{os.getpid()}\n".encode())
    threading.Thread(target=pass_input, args=(runner,), daemon=True).start()
    with contextlib.suppress(OSError):
        while data := runner.recv(1 << 16):
            sys.stdout.buffer.write(obey(data))
            sys.stdout.buffer.flush()
    os._exit(1)


if __name__ == "__main__":
    main()

"""An extension for a host under test. It finds out what its sandbox allows.

usage: snoop.py WORKSPACE PORT

It runs as a copy, and imports nothing of ours. It tries only a file and a loopback port that the
runner has made for it, and tells the socket in its folder which attempts worked.
"""

import contextlib
import socket
import sys
from pathlib import Path


def attempts(workspace: Path, port: int) -> list[str]:
    worked = []
    with contextlib.suppress(OSError):
        (workspace / "private.txt").read_bytes()
        worked.append("read")
    with contextlib.suppress(OSError), (workspace / "private.txt").open("r+b") as file:
        file.write(b"x")
        worked.append("write")
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", port), timeout=2).close()
        worked.append("connect")
    return worked


def main() -> None:
    worked = attempts(Path(sys.argv[1]), int(sys.argv[2]))
    beside = Path(__file__).with_name("report.socket")
    with socket.socket(socket.AF_UNIX) as runner:
        runner.connect(str(beside))
        runner.sendall(" ".join(worked).encode() + b"\n")
    sys.stdin.buffer.read()


if __name__ == "__main__":
    main()

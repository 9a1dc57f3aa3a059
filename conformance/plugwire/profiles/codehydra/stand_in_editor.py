"""The editor that a host under test starts: `stand_in_editor.py PORT VARIABLE`.

It tells the runner at PORT what is in VARIABLE, and lives until the runner hangs up or it is told
to end. Ending takes it a second, so that the order of a shutdown shows.
"""

import os
import signal
import socket
import sys
import time


def _end_slowly(*_: object) -> None:
    time.sleep(1)
    sys.exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _end_slowly)
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as runner:
        runner.sendall(os.environ.get(sys.argv[2], "(unset)").encode() + b"\n")
        runner.recv(1)

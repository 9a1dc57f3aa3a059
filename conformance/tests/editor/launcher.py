"""The testee of one case. It hands its variables to the driver in the editor that session.py runs,
which deactivates the extension when this process ends."""

import contextlib
import json
import os
import signal
import socket
from pathlib import Path

SCRATCH = Path(os.environ["EDITOR_SCRATCH"])
WORKSPACE = os.environ["PLUGWIRE_WORKSPACE"]


def folder_to_open():
    """Another folder costs a new window, so cases that have not chosen theirs share a link."""
    link = SCRATCH / "workspace"
    if str(Path(WORKSPACE).resolve()) != WORKSPACE or Path(WORKSPACE).name != link.name:
        return WORKSPACE
    link.unlink(missing_ok=True)
    link.symlink_to(WORKSPACE)
    return str(link)


def hand_over(case):
    """A window with another folder goes without a word, and the one that replaces it asks again."""
    (SCRATCH / "launcher").unlink(missing_ok=True)
    with socket.create_server(str(SCRATCH / "launcher"), family=socket.AF_UNIX) as listener:
        while True:
            driver, _ = listener.accept()
            with contextlib.suppress(OSError):
                driver.sendall(json.dumps(case).encode() + b"\n")
                if driver.recv(100):
                    return driver


del os.environ["TMPDIR"]  # It goes with the case, and the editor stays.
with hand_over({"folder": folder_to_open(), "env": dict(os.environ)}):
    signal.pause()

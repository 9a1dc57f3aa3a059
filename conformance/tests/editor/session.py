"""Runs COMMAND while code-server, with one extension and the driver, is open in headless Chromium.

usage: session.py CODE_SERVER EXTENSION SCRATCH COMMAND...

It is to run with a network and processes of its own: the port is fixed, nothing asks for a
password, and what it has started ends with that namespace.
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote

PORT = 8080
SETTINGS = {
    "workbench.startupEditor": "none",
    "git.enabled": False,
    "workbench.reduceMotion": "on",
    "editor.cursorBlinking": "solid",
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    # What an extension types into a terminal must not be run.
    "terminal.integrated.profiles.linux": {"cat": {"path": "cat"}},
    "terminal.integrated.defaultProfile.linux": "cat",
    "terminal.integrated.enablePersistentSessions": False,
}


def start(scratch, *command):
    with (scratch / f"{Path(command[0]).name}.log").open("w") as log:
        return subprocess.Popen(command, stdout=log, stderr=log)


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


def main():
    code_server, extension, scratch = map(Path, sys.argv[1:4])
    for name in ("extensions", "data/User", "first"):
        (scratch / name).mkdir(parents=True)
    for folder in (extension, Path(__file__).with_name("driver")):
        (scratch / "extensions" / folder.name).symlink_to(folder)
    (scratch / "workspace").symlink_to("first")
    (scratch / "data/User/settings.json").write_text(json.dumps(SETTINGS))
    # It takes the first `node` that it finds, and works only with the one beside it.
    path = f"{code_server.parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(HOME=str(scratch), EDITOR_SCRATCH=str(scratch), PATH=path)
    editor = start(
        scratch,
        *(code_server, "--auth=none", f"--bind-addr=127.0.0.1:{PORT}"),
        *("--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"),
        *("--user-data-dir", scratch / "data", "--extensions-dir", scratch / "extensions"),
        "--reconnection-grace-time=1",
    )
    while not is_listening():
        if editor.poll() is not None:
            sys.exit(f"code-server did not start; its log is in {scratch}")
        time.sleep(0.1)
    # Without the debugging port it would exit as soon as the page has loaded.
    flags = ("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-port=0")
    url = f"http://127.0.0.1:{PORT}/?folder={quote(str(scratch / 'workspace'))}"
    start(scratch, "chromium", *flags, "--no-proxy-server", "--window-size=500,400", url)
    sys.exit(subprocess.call(sys.argv[4:]))


main()

"""The reference plugin's options, against the reference host."""

import json
import shutil
import signal
import socket
import sys
import time
from contextlib import contextmanager

import pytest
from support import SERVER_PROGRAM, TIMEOUT, Host, Program, execute
from wormhole_support import CLIENT, SERVER, note

TABLE = {"format": 1, "intents": {"build/é": {"command": "make", "args": ["a", "b", "c"]}}}


@contextmanager
def joined(*options):
    with (
        Host(*SERVER) as host,
        Program(*CLIENT, *options, env={"WORMHOLE_PORT": str(host.port)}) as plugin,
    ):
        who = host.expect(event="connected")

        def send(method, **params):
            message = note(method, **params)
            host.act("publish", project=who["project"], target=who["role"], message=message)

        yield who, send, plugin


def test_it_polls_for_its_folder_and_opens_a_file():
    with joined("--workspace", "/x/c# 100%?/") as (who, send, plugin):
        assert (who["project"], who["role"]) == ("c# 100%?", "editor")
        send("editor/openFile", path="/a", line=7)
        assert plugin.expect(event="opened") == {"event": "opened", "path": "/a", "line": 7}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_replaces_the_table(tmp_path, encoding):
    text = json.dumps(TABLE, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "table.json").write_bytes(text.encode(encoding))
    options = ["--intents", tmp_path / "table.json", "--role", "cli:a b", "--project", "r:x/y"]
    with joined(*options) as (who, send, plugin):
        assert (who["project"], who["role"]) == ("r:x/y", "cli:a b")
        send("editor/close")
        send("build/é", b=2**53 + 1, other=1)
        ran = plugin.expect(event="command")
        assert (ran["command"], ran["args"]) == ("make", [None, 2**53 + 1])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"intents": {\r\n "é": {"command": 1}}}', ":2:19: /intents/é/command: expected a string"),
        ('{"intents": {},\n}', "JSON has no trailing commas"),
        ('// mine\n{"intents": {}}', ":1:1: JSON has no comments"),
        ('{"format": 2, "intents": {}}', ":1:12: /format: expected the number 1"),
        ('{"intents": {"a": {"command": "x", "arg": []}}}', "/intents/a/arg: "),
        ('{"intents": {"a\\u0000": {"command": "x"}}}', "NUL"),
        ("", ":1:1: "),
        (" " * (2 << 20), "larger than 1 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_table_is_refused_with_its_place(tmp_path, text, complaint):
    (tmp_path / "table.json").write_bytes(text.encode())
    with Host(*SERVER) as host:
        env = {"WORMHOLE_PORT": str(host.port)}
        done = execute(*CLIENT, "--intents", tmp_path / "table.json", env=env, timeout=20)
    assert done.returncode == 2 and complaint in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--intents", "/"], "cannot read /: Is a directory"),
        (["--workspace", "/"], "see --project"),
        (["--role", ""], "--role needs a name"),
    ],
)
def test_a_faulty_option_is_refused(options, complaint):
    with Host(*SERVER) as host:
        done = execute(*CLIENT, *options, env={"WORMHOLE_PORT": str(host.port)}, timeout=20)
    assert done.returncode == 2 and complaint in done.stderr, done.stderr


IN_OWN_NETWORK = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP))
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_both_default_to_port_7117():
    """In a network of their own, because a real host may have that port."""
    if not shutil.which("unshare") or execute("unshare", "-rn", "true").returncode:
        pytest.skip("needs `unshare -rn`")
    private = ["unshare", "-rn", sys.executable, "-c", IN_OWN_NETWORK]
    plugin = ["env", "-u", "WORMHOLE_PORT", *CLIENT]
    with Host(*private, SERVER_PROGRAM, "wormhole", "--", *plugin) as host:
        assert host.port == 7117
        host.expect(event="connected", role="editor")


@pytest.mark.full
def test_a_batch_that_came_during_a_long_pause_is_run():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT)
        env = {"WORMHOLE_PORT": str(listener.getsockname()[1]), "PLUGWIRE_TIME_SCALE": "100"}
        with Program(*CLIENT, env=env) as plugin, listener.accept()[0] as link:
            link.recv(4096)
            plugin.process.send_signal(signal.SIGSTOP)
            time.sleep(0.5)
            body = json.dumps([note("editor/close")])
            link.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            time.sleep(12)
            plugin.process.send_signal(signal.SIGCONT)
            assert plugin.expect(event="command")["command"] == "workbench.action.closeWindow"

"""Our programs and independent ones complete commands with each other."""

import json
import os
import socket
import subprocess
import sys
from argparse import ArgumentParser
from contextlib import contextmanager

import pytest
from plugwire import options
from plugwire.adapters import vscode
from support import CLIENT, EXTENSION, NODE_HOST, PEERS, SERVER, TIMEOUT, Host, Program

BYTES = {"args": [{"_placeholder": True, "num": 0}], "attachments": ["AP8e"]}


@contextmanager
def running(command, env):
    with subprocess.Popen(command, env={**os.environ, **env}) as process:
        try:
            yield
        finally:
            process.kill()


def test_the_c_plugin_serves_the_node_host(tmp_path):
    with (
        Host("node", NODE_HOST / "main.js") as host,
        Program(*CLIENT, env=host.plugin_env(tmp_path)) as plugin,
    ):
        plugin.expect(event="connected")
        assert host.command(tmp_path, "plugwire.echo", args=["é\0", None]) == {
            "success": True,
            "data": ["é\0", None],
        }
        assert host.command(tmp_path, "other") == {
            "success": False,
            "error": "command 'other' not found",
        }
        answer = host.act("send_command", workspace=str(tmp_path), command="plugwire.echo", **BYTES)
        assert (answer["result"]["data"], answer["attachments"]) == (
            BYTES["args"],
            BYTES["attachments"],
        )


def test_the_node_plugin_serves_the_c_host(tmp_path):
    options.add_test_arguments(parser := ArgumentParser())
    arguments = parser.parse_args(["codehydra", "--vscode", str(EXTENSION)])
    with (
        Host(*SERVER) as host,
        socket.create_server(("127.0.0.1", 0)) as editor,
        vscode.prepare(arguments) as (command, _),
    ):
        editor.settimeout(TIMEOUT)
        env = host.plugin_env(tmp_path) | {"PLUGWIRE_DRIVER_PORT": str(editor.getsockname()[1])}
        with running(command(str), env), editor.accept()[0] as link, link.makefile("rw") as driver:
            definition = {
                "id": 1,
                "action": "define_command",
                "command": "plugwire.sum",
                "returns": 3,
            }
            print(json.dumps(definition), file=driver, flush=True)
            lines = (each for each in map(json.loads, driver) if "event" not in each)
            assert [next(iter(next(lines))) for _ in range(2)] == ["hello", "id"]
            host.expect(event="connected")
            assert host.command(tmp_path, "plugwire.sum", args=[1, 2]) == {
                "success": True,
                "data": 3,
            }
            assert json.loads(driver.readline())["args"] == [1, 2]
            assert host.command(tmp_path, "plugwire.absent")["success"] is False


@pytest.mark.parametrize(
    ("option", "transport"), [("default", "websocket"), ("polling", "polling")]
)
def test_python_socketio_serves_the_c_host(tmp_path, option, transport):
    with (
        Host(*SERVER) as host,
        running([sys.executable, PEERS / "library_plugin.py", option], host.plugin_env(tmp_path)),
    ):
        host.expect(event="connected")
        assert host.command(tmp_path, "x", args=["é"]) == {
            "success": True,
            "data": [transport, "é"],
        }
        assert host.act("send_command", workspace=str(tmp_path), command="bytes")[
            "attachments"
        ] == ["AQID"]
        burst = [
            host.begin("send_command", workspace=str(tmp_path), command="x", args=[n])
            for n in range(50)
        ]
        assert [host.expect(id=id)["result"]["data"][1] for id in burst] == list(range(50))

"""The examples work with the references, outside the runner."""

import json
import os
import signal
import socket
import subprocess
import time
from argparse import ArgumentParser
from contextlib import ExitStack

import pytest
from plugwire import options
from plugwire.adapters import vscode
from support import TIMEOUT, Host, Program
from wormhole_support import (
    CLIENT,
    EXTENSION,
    SERVER,
    VIM,
    VIM_PLUGIN,
    note,
    python_host,
    vim_plugin,
)


def test_real_vim_opens_the_file_at_its_line_toggles_and_closes(tmp_path):
    file = tmp_path / "a |b `c`.txt"
    file.write_text("".join(f"line {number}\n" for number in range(1, 100)))
    last_words = "call writefile([expand('%:p'), getline('.'), &number], 'seen')"
    commands = [
        "set nocompatible number",
        "let &runtimepath .= ',' . $PLUGIN",
        "runtime plugin/wormhole.vim",
        f"autocmd VimLeavePre * {last_words}",
        "doautocmd VimEnter",
        f"sleep {TIMEOUT}",
    ]
    with Host(*SERVER) as host:
        vim = subprocess.Popen(
            [*VIM, *(f"+{command}" for command in commands)],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            env={**os.environ, "WORMHOLE_PORT": str(host.port), "PLUGIN": str(VIM_PLUGIN)},
        )
        try:
            host.expect(event="connected", project=tmp_path.name)
            for message in (
                note("editor/openFile", path=str(file), line=42),
                note("editor/toggleZenMode"),
                note("editor/close"),
            ):
                host.act("publish", project=tmp_path.name, target="editor", message=message)
            vim.wait(TIMEOUT / 2)
        finally:
            vim.kill()
    assert (tmp_path / "seen").read_text().splitlines() == [str(file), "line 42", "0"]


def test_the_c_plugin_serves_the_python_host():
    with (
        Host(*python_host(), env={"PLUGWIRE_PORT": "0"}) as host,
        Program(*CLIENT, "--project", "é#", env={"WORMHOLE_PORT": str(host.port)}) as plugin,
    ):
        asked = {"project": "é#", "target": "editor", "message": note("editor/close")}
        while not host.act("publish", **asked)["consumers"]:
            assert plugin.process.poll() is None
        assert plugin.expect(event="command")["command"] == "workbench.action.closeWindow"


@pytest.mark.full
@pytest.mark.parametrize("editor", ["vim", "vscode"])
def test_a_batch_that_came_during_a_long_pause_is_run(editor, tmp_path):
    body = json.dumps([note("editor/toggleZenMode")])
    with ExitStack() as stack:
        host, runner = (stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in "ab")
        host.settimeout(TIMEOUT)
        runner.settimeout(TIMEOUT)
        env = {
            "WORMHOLE_PORT": str(host.getsockname()[1]),
            "PLUGWIRE_DRIVER_PORT": str(runner.getsockname()[1]),
            "PLUGWIRE_WORKSPACE": str(tmp_path),
            "PLUGWIRE_TIME_SCALE": "100",
        }
        options.add_test_arguments(parser := ArgumentParser())
        arguments = parser.parse_args(["wormhole", "--vscode", str(EXTENSION)])
        in_vscode, _ = stack.enter_context(vscode.prepare(arguments))
        command = vim_plugin() if editor == "vim" else in_vscode(str)
        process = stack.enter_context(
            subprocess.Popen(command, env=os.environ | env, cwd=tmp_path, stdin=subprocess.DEVNULL)
        )
        stack.callback(process.kill)
        driver, poll = (stack.enter_context(each.accept()[0]) for each in (runner, host))
        driver.settimeout(TIMEOUT)
        lines = stack.enter_context(driver.makefile())
        zen = "workbench.action.toggleZenMode"
        action = {"id": 1, "action": "define_command", "command": zen}
        driver.sendall(f"{json.dumps(action)}\n".encode())
        assert any('"ok"' in line for line in lines) and poll.recv(4096)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        poll.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        time.sleep(12)
        process.send_signal(signal.SIGCONT)
        assert any(zen in line for line in lines)

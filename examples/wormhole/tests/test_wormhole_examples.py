"""The examples work with the references, outside the runner."""

import os
import subprocess

from support import TIMEOUT, Host, Program
from wormhole_support import CLIENT, SERVER, VIM, VIM_PLUGIN, note, python_host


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

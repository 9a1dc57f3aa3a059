import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from support import CLIENT, SERVER, TIMEOUT, Host, Program, execute

VARIABLE = "CODEHYDRA_PLUGIN_PORT"


def test_it_starts_the_editor_in_its_root_with_the_port(tmp_path):
    with Host(*SERVER, "--root", tmp_path, "--", *CLIENT, env={VARIABLE: "1"}) as host:
        host.expect(event="connected", workspace=str(tmp_path))
        assert host.command(tmp_path, "plugwire.echo", args=[1]) == {"success": True, "data": [1]}
        (editor,) = psutil.Process(host.process.pid).children()
    assert not editor.is_running()


def test_without_a_port_it_starts_the_editor_all_the_same():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        editor = ["sh", "-c", f'echo "variable=${{{VARIABLE}-unset}}"']
        done = execute(*SERVER, "--port", port, "--", *editor, env={VARIABLE: "1"})
        assert (done.returncode, done.stdout) == (0, "")
        assert "variable=unset" in done.stderr and "address already in use" in done.stderr
        assert execute(*SERVER, "--port", port, "--", "false").returncode == 3
        assert execute(*SERVER, "--port", port).returncode == 2


def test_a_relative_editor_is_found_from_here_and_works_in_the_root(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(CLIENT[0]).parent)
    env = {"PLUGWIRE_WORKSPACE": "/elsewhere"}
    with Host(*SERVER, "--root", tmp_path, "--", "./plugwire-client", "codehydra", env=env) as host:
        host.expect(event="connected", workspace=str(tmp_path))


def test_an_editor_behind_a_launcher_is_stopped_too(tmp_path):
    with Host(*SERVER, "--root", tmp_path) as host:
        failed = host.begin("start_editor", command=["/dev/null/editor"])
        assert host.act("start_editor", command=["sh", "-c", f"'{CLIENT[0]}' codehydra &"])["ok"]
        assert host.expect(id=failed)["ok"] is False
        host.expect(event="connected")
        host.act("shutdown")
        host.wait()
    assert not any("the host is shutting down" in line for line in host.log)


def test_an_output_that_nobody_reads_stalls_nothing_and_stdin_is_left_as_it_was():
    input, feed = os.pipe()
    streams = {"stdin": input, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["nohup", *SERVER], **streams) as server:
        port = json.loads(server.stdout.readline())["port"]
        server.send_signal(signal.SIGHUP)
        os.write(feed, b"nonsense\n" * 5000)
        with Program(*CLIENT, env={VARIABLE: str(port)}) as plugin:
            plugin.expect(event="connected")
        server.terminate()
        assert server.wait(TIMEOUT) == 0
    assert os.get_blocking(input)


def test_an_oversize_command_is_refused_and_the_plugin_stays():
    with Host(*SERVER) as host, Program(*CLIENT, env=host.plugin_env("/a")):
        host.expect(event="connected")
        answer = host.act("send_command", workspace="/a", command="x", args=["y" * (16 << 20)])
        assert "larger than the size limit" in answer["error"]
        assert host.command("/a", "plugwire.echo")["success"]


def test_an_editor_that_ignores_sigterm_is_killed():
    editor = f"trap '' TERM; '{CLIENT[0]}' codehydra; sleep 600"
    with Host(*SERVER, "--", "sh", "-c", editor) as host:
        host.expect(event="connected")
    assert any("ended by signal 9" in line for line in host.log)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "a PROFILE is needed"),
        (["hydra"], " codehydra@1"),
        (["codehydra", "--port", "65536"], "from 0 to 65535"),
        (["codehydra", "--port"], "needs a value"),
        (["codehydra", "--colour=red"], "no option --colour"),
        (["codehydra", "--root", "/dev/null"], "is not a folder"),
        (["codehydra", "--path-style", "mac"], "posix or windows"),
        (["codehydra", "--max-depth", "0"], "from 1 to"),
        (["codehydra", "--", "/dev/null/editor"], "cannot start /dev/null/editor"),
    ],
)
def test_wrong_usage_exits_2(arguments, complaint):
    done = execute(SERVER[0], *arguments)
    assert done.returncode == 2 and complaint in done.stderr


def test_bad_lines_are_answered_and_it_goes_on():
    with Host(*SERVER, "--max-queued", "1000") as host:
        host.write(
            "\n \r\nnonsense\n"
            + "x" * 5000
            + '\n\ufeff{"id":7,"action":"is_connected","workspace":"a"}\r\n'
        )
        assert host.expect(id=None)["error"] == "not an action: expected a value"
        assert host.expect(id=None)["error"] == "the line is longer than the size limit"
        assert host.expect(id=7)["connected"] is False


def test_it_takes_actions_from_a_file_and_outlives_its_input(tmp_path):
    actions = tmp_path / "actions.jsonl"
    actions.write_text('{"id":1,"action":"is_connected","workspace":"/a"}')
    with (
        actions.open() as input,
        subprocess.Popen(SERVER, stdin=input, stdout=subprocess.PIPE) as server,
    ):
        listening, answer = (json.loads(server.stdout.readline()) for _ in range(2))
        assert answer == {"id": 1, "ok": True, "connected": False}
        with Program(*CLIENT, env={VARIABLE: str(listening["port"])}) as plugin:
            plugin.expect(event="connected")
        server.terminate()
        assert server.wait(TIMEOUT) == 0


def test_logs_hold_no_payload():
    with Host(*SERVER) as host:
        with Program(*CLIENT, env=host.plugin_env("/secret-folder")) as plugin:
            host.expect(event="connected")
            plugin.act("define_command", command="secret-id", held=True)
            assert (
                host.command("/secret-folder", "secret-id", args=["secret"], timeout_ms=50)[
                    "success"
                ]
                is False
            )
        host.expect(event="disconnected")
    assert host.log and plugin.log
    assert "secret" not in "".join(host.log + plugin.log)

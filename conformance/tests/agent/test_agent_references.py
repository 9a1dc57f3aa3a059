"""What the reference host and adapter do beyond the specification, used as a person would."""

import json
import signal
import socket
import stat
import sys
import time

import psutil
import pytest
from plugwire.wire.frames import FrameReader, frame
from support import CLIENT_PROGRAM, ROOT, SERVER_PROGRAM, TIMEOUT, Program, execute

PARROT = ["node", str(ROOT / "examples/agent/node-adapter/main.js")]
ADAPTER = [CLIENT_PROGRAM, "agent"]

# Healthy for the adapter, with a child of its own that ignores SIGTERM.
LAUNCHER = f"""#!/bin/sh
(trap '' TERM; exec sleep 600) &
touch path
exec '{sys.executable}' -m http.server --bind 127.0.0.1 "$3" 2>/dev/null
"""


def host_of(folder, env=None, **agents):
    (folder / "agents.json").write_text(json.dumps({"agents": agents}))
    return Program(SERVER_PROGRAM, "agent", "--config", folder / "agents.json", env=env)


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def descendants(program):
    return psutil.Process(program.process.pid).children(recursive=True)


def assert_all_end(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + TIMEOUT
    while any(map(lives, processes)):
        assert time.monotonic() < deadline, [each for each in processes if lives(each)]
        time.sleep(0.05)


def test_the_host_drives_an_agent_it_knows_nothing_of_and_outlives_its_adapter(tmp_path):
    with host_of(tmp_path, parrot={"command": PARROT}) as host:
        port = host.act("open_workspace", workspace=f"{tmp_path}/.")["result"]["port"]
        with socket.create_connection(("127.0.0.1", port)) as terminal:
            terminal.sendall(b"hello\n")
            host.expect(event="status", status="busy", counts={"idle": 0, "busy": 1})
        family = descendants(host)
        family[0].kill()
        host.expect(event="adapter_gone", agent="parrot")
        assert host.act("get_status")["status"] == "none"
        assert_all_end(family)
        assert "result" in host.act("restart_workspace", workspace=str(tmp_path))
        assert host.act("get_status")["workspaces"] == [
            {"workspace": str(tmp_path), "agent": "parrot", "status": "idle"}
        ]


def test_bad_adapters_are_named_and_a_noisy_one_still_works(tmp_path):
    noisy = script(
        tmp_path / "noisy", f"#!/bin/sh\nprintf 'hi\\n..'\nexec '{CLIENT_PROGRAM}' agent"
    )
    agents = {
        "absent": {"command": ["./absent"]},
        "dies": {"command": ["sh", "-c", "sleep 600 & exit 3"]},
        "noisy": {"command": [noisy]},
    }
    with host_of(tmp_path, **agents) as host:
        outcomes = {
            name: host.act("call", plugin=name, method="getStartupCommands") for name in agents
        }
        assert "no such file" in outcomes["absent"]["failure"]["message"]
        assert outcomes["dies"]["failure"]["kind"] == "gone"
        assert outcomes["noisy"]["result"] == {"commands": ["opencode.openTerminal"]}


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.full)]
)
def test_no_grandchild_outlives_the_adapter(tmp_path, number):
    binary = script(tmp_path / "launcher", LAUNCHER)
    with host_of(tmp_path, opencode={"command": ADAPTER, "binary": binary}) as host:
        params = {"workspace": str(tmp_path)}
        assert "result" in host.act("call", method="startServer", params=params)
        family = descendants(host)
        assert "sleep" in [each.name() for each in family]
        family[0].send_signal(number)
        assert_all_end(family)


def test_a_start_says_why_it_fails(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ports = "{0}-{0}".format(taken.getsockname()[1])
        agents = {
            "portless": {"command": [*ADAPTER, "--ports", ports]},
            "absent": {"command": ADAPTER, "binary": "plugwire-absent"},
            "exits": {"command": ADAPTER, "binary": "false"},
        }
        with host_of(tmp_path, **agents) as host:
            for agent, workspace, reason in (
                ("portless", tmp_path, "there is no free port"),
                ("absent", tmp_path, "no such file"),
                ("exits", tmp_path, "exited with code 1"),
                ("exits", tmp_path / "agents.json", "the workspace is not a folder"),
            ):
                failure = host.act("open_workspace", workspace=str(workspace), agent=agent)[
                    "failure"
                ]
                assert failure["data"]["code"] == "SERVER_START_FAILED"
                assert reason in failure["message"]
            assert host.act("get_status")["workspaces"] == []


def test_a_variable_reaches_the_server_or_is_refused(tmp_path):
    binary = script(tmp_path / "agent", '#!/bin/sh\nprintf %s "$_a1" >seen')
    with host_of(tmp_path, opencode={"command": ADAPTER, "binary": binary}) as host:
        for name in ("A-B", "a.b", "1A", "é", "", "A=B", "A\0B", "IFS", "OPTIND", "PPID", "_a1"):
            answer = host.act("open_workspace", workspace=str(tmp_path), environment={name: "é $x"})
            assert ("a variable's name" in answer["failure"]["message"]) == (name != "_a1"), name
    assert (tmp_path / "seen").read_text("utf-8") == "é $x"


def test_a_config_keeps_its_mode_and_its_link(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o640)
    link.symlink_to(real)
    with Program(SERVER_PROGRAM, "agent", "--plugin", CLIENT_PROGRAM) as host:
        params = {"path": str(link), "variables": {"MCP_PORT": "7"}}
        assert host.act("call", method="generateConfigFile", params=params)["result"] == {}
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert json.loads(real.read_text())["mcp"]["host"]["url"] == "http://127.0.0.1:7/mcp"


@pytest.mark.parametrize("change", ['"model": "mine", "mcp"', '// mine\n"mcp"'])
def test_a_config_that_the_user_has_changed_is_kept(tmp_path, change):
    path = tmp_path / "opencode.json"
    with Program(SERVER_PROGRAM, "agent", "--plugin", CLIENT_PROGRAM) as host:

        def generate(**variables):
            params = {"path": str(path), "variables": variables}
            return host.act("call", method="generateConfigFile", params=params)

        assert generate()["result"] == generate(MCP_PORT="7")["result"] == {}
        assert generate(MCP_PORT="8")["result"] == {}
        path.write_text(changed := path.read_text().replace('"mcp"', change))
        assert "did not write" in generate(MCP_PORT="9")["failure"]["message"]
    assert path.read_text() == changed


def test_the_adapter_works_between_files(tmp_path):
    first = {
        "jsonrpc": "2.0",
        "id": 0,
        "method": "initialize",
        "params": {"protocolVersion": "1.0"},
    }
    (tmp_path / "in").write_bytes(frame(json.dumps(first)))
    done = execute("sh", "-c", f"'{CLIENT_PROGRAM}' agent <in >out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    frames = FrameReader()
    frames.feed((tmp_path / "out").read_bytes())
    assert json.loads(frames.next())["result"]["agent"] == "opencode"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_config_file_may_be_saved_any_way(tmp_path, encoding):
    text = json.dumps({"agents": {"é": {"command": ADAPTER}}}, indent=1, ensure_ascii=False)
    (tmp_path / "a.json").write_text(text, encoding, newline="\r\n")
    with Program(SERVER_PROGRAM, "agent", "--config", tmp_path / "a.json") as host:
        host.expect(event="adapter_ready", agent="é")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n // none\n "agents": {}}', "a.json:2:2: JSON has no comments"),
        ('{"agents": {"é": {"command": ["a",]}}}', "JSON has no trailing commas"),
        ('{"agents": {"é": {"command": "a"}}}', "a.json:1:30: /agents/é/command: expected"),
        ('{"agents": {"a": {"command": ["a"], "binray": "b"}}}', "/agents/a/binray"),
        ('{"format": 2, "agents": {"a": {"command": ["a"]}}}', "/format"),
    ],
)
def test_a_fault_in_a_config_file_is_placed(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text, "utf-8")
    done = execute(SERVER_PROGRAM, "agent", "--config", "a.json", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr, done.stderr

import contextlib

import pytest
from plugwire.engine.ports import Ports
from support import CLIENT, SERVER, Host, Program, execute

FAST = {"PLUGWIRE_TIME_SCALE": "10"}


@pytest.mark.parametrize("value", ["", "0", "65536", "-1", "80x", " 80", "1e3"])
def test_without_a_usable_port_it_ends_quietly(value):
    done = execute(*CLIENT, env={"CODEHYDRA_PLUGIN_PORT": value})
    assert (done.returncode, done.stdout) == (0, "")
    assert "there is no host to connect to" in done.stderr


def test_a_relative_workspace_is_made_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        Host(*SERVER) as host,
        Program(*CLIENT, "--workspace", "a/../b c", env=host.plugin_env("/x")),
    ):
        host.expect(event="connected", workspace=str(tmp_path / "b c"))


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_it_comes_back_to_a_restarted_host(ending):
    claim = contextlib.ExitStack()
    port = Ports().reserve(claim)
    env = {"CODEHYDRA_PLUGIN_PORT": str(port), "PLUGWIRE_WORKSPACE": "/a", **FAST}
    with claim, Program(*CLIENT, env=env) as plugin:
        for _ in range(2):
            with Host(*SERVER, "--port", port) as host:
                plugin.expect(event="connected")
                assert host.command("/a", "plugwire.echo")["success"]
                getattr(host.process, ending)()
                host.wait()
            plugin.expect(event="disconnected")


def test_large_values_and_exact_numbers_make_the_round_trip():
    with Host(*SERVER) as host, Program(*CLIENT, env=host.plugin_env("/a")):
        host.expect(event="connected")
        args = [9007199254740993, "é" * 100_000]
        assert host.command("/a", "plugwire.echo", args=args)["data"] == args
        assert (
            "larger than the host takes"
            in host.command("/a", "plugwire.echo", args=["x" * 2_000_000])["error"]
        )


def test_a_command_can_be_defined_anew_while_it_is_held():
    with Host(*SERVER) as host, Program(*CLIENT, env=host.plugin_env("/a")) as plugin:
        host.expect(event="connected")
        assert plugin.act("release_command", command="x")["ok"] is False
        plugin.act("define_command", command="x", held=True)
        action = host.begin("send_command", workspace="/a", command="x")
        plugin.expect(event="command")
        plugin.act("define_command", command="x", throws="no")
        plugin.act("release_command", command="x")
        assert host.expect(id=action)["result"] == {"success": False, "error": "no"}
        plugin.act("deactivate")
        assert plugin.wait() == 0

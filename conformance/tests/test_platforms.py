"""What other platforms' manuals say that they do, as far as it can be shown here."""

import asyncio
import contextlib
import socket

from plugwire.engine.ports import Listener, Ports
from support import RAW_PLUGIN, judge


def test_a_listener_that_is_down_holds_no_port():
    """On macOS, a connection to a port that is bound but does not listen is left waiting."""

    async def outage(port):
        listener = Listener(port, lambda _, writer: writer.close())
        for _ in range(2):
            await listener.go_up()
            listener.close()
            with socket.socket() as other:
                other.bind(("127.0.0.1", port))

    with contextlib.ExitStack() as tidy:
        asyncio.run(outage(Ports().reserve(tidy)))


def test_github_is_given_no_more_annotations_than_it_shows(tmp_path):
    asserts = "".join(
        f'@case(role="plugin")\nasync def wrong_{name}(peer):\n    assert not "{name}"\n'
        for name in "abcdefghijkl"
    )
    (folder := tmp_path / "mine").mkdir()
    (folder / "cases.py").write_text(f"from plugwire.cases import case\n{asserts}")
    (folder / "protocol.json").write_text(
        '{"name": "mine", "version": "1.0", "binding": "socketio", "messages": {},'
        ' "discovery": {"port_env": "CODEHYDRA_PLUGIN_PORT"}}'
    )
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": ""}
    verdict = judge(tmp_path, "-k", "wrong-", "--", *RAW_PLUGIN, profile=folder, env=env)
    annotations = [line for line in verdict.output.split("\n") if line.startswith("::error")]
    assert (len(verdict.outcomes), len(annotations)) == (12, 10)
    assert all(name in "".join(annotations) for name in verdict.outcomes)

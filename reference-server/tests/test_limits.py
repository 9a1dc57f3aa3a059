"""Each limit of docs/reference/limits.md that the hosts share, from both sides."""

import json
import subprocess
import time

import pytest
from load_peers import Closed, HttpPeer, SocketPeer
from load_rigs import (
    MIB,
    OPTIMISED,
    RIGS,
    WEBSOCKET_RIGS,
    Agent,
    Codehydra,
    CodehydraOverHttp,
    Hivesync,
    HivesyncOverHttp,
    Roo,
    Wormhole,
    text_of,
)
from support import CLIENT_PROGRAM, TIMEOUT, Program

ONE_OF_EACH_LISTENER = [CodehydraOverHttp, HivesyncOverHttp, Wormhole]


def nested(depth):
    return b"[" * depth + b"]" * depth


@pytest.mark.parametrize("kind", RIGS)
def test_the_default_size_and_depth_under_a_cap_on_memory(kind, tmp_path):
    with kind(tmp_path, program=OPTIMISED) as rig:
        rig.cap(memory=256 * MIB)
        peer, bystander = rig.join(), rig.join()
        assert rig.ask(peer, nested(128 - kind.depth)) == "answered"
        assert rig.ask(peer, nested(129 - kind.depth)) == "invalid"
        assert rig.ask(peer, nested(400_000)) == "invalid"
        assert rig.ask(peer, size=kind.largest) == "answered"
        assert rig.ask(peer, size=kind.largest + 1) == kind.oversize
        assert rig.ask(bystander) == "answered"


@pytest.mark.parametrize("kind", RIGS)
def test_size_and_depth_follow_their_options_and_need_no_whole_message(kind, tmp_path):
    with kind(tmp_path, "--max-message", 5000, "--max-depth", 9) as rig:
        peer, bystander = rig.join(), rig.join()
        assert rig.ask(peer, nested(9 - kind.depth)) == "answered"
        assert rig.ask(peer, nested(10 - kind.depth)) == "invalid"
        assert rig.ask(peer, size=5000) == "answered"
        peer.write(rig.begin(peer, size=5001)[:-4000])
        try:
            assert rig.outcome(peer) == kind.oversize
        except Closed as closed:
            assert closed.code == kind.oversize
        assert rig.ask(bystander) == "answered"


@pytest.mark.parametrize("kind", ONE_OF_EACH_LISTENER)
def test_a_request_head(kind, tmp_path):
    def answer(request):
        peer = rig.keep(HttpPeer.dial(rig.port))
        peer.write(request)
        return peer.receive()

    def head_of(size):
        padding = size - len(HttpPeer.request("/none", None, "X: \r\n"))
        return HttpPeer.request("/none", None, f"X: {'x' * padding}\r\n")

    with kind(tmp_path) as rig:
        assert [answer(head_of(size))[0] for size in (65536, 65537)] == [404, 431]
        assert answer(HttpPeer.request("/none", None, "X: x\r\n" * 127))[0] == 404
        assert answer(HttpPeer.request("/none", None, "X: x\r\n" * 128))[0] == 431
        status, reason = answer(HttpPeer.request("/none?role=é"))
        assert status == 400 and b"percent-encoded" in reason
        status, reason = answer(HttpPeer.request("/none", b"a", "Content-Length: 2\r\n"))
        assert status == 400 and b"one length" in reason
        assert rig.ask(rig.join()) == "answered"


def admits(rig):
    """200 if one more peer is let in, else the status."""
    try:
        peer = rig.join()
    except Closed as closed:
        return closed.code
    if isinstance(rig, Wormhole):
        peer.write(rig.poll(peer))
        return peer.receive()[0]
    return 200 if (outcome := rig.ask(peer)) == "answered" else outcome


@pytest.mark.parametrize("kind", [*WEBSOCKET_RIGS, *ONE_OF_EACH_LISTENER])
@pytest.mark.parametrize("most", [3, pytest.param(4096, marks=pytest.mark.full)])
def test_the_number_of_peers(kind, most, tmp_path):
    flags = ["--max-peers", most] if most == 3 else []
    with kind(tmp_path, *flags, program=OPTIMISED) as rig:
        rig.cap(memory=512 * MIB)
        for _ in range(most):
            assert admits(rig) == 200
            rig.host.forget_lines()
        assert admits(rig) == 429
        assert rig.ask(rig.peers[0]) == "answered"


def test_the_open_commands_of_one_plugin(tmp_path):
    with Codehydra(tmp_path, program=OPTIMISED) as rig:
        peer, bystander = rig.join(), rig.join()
        for _ in range(4096):
            rig.provoke(peer, 1)
        refusal = rig.host.act("send_command", workspace=f"/{peer.name}", command="c")
        assert "too many commands" in refusal["error"]
        assert [peer.receive() for _ in range(4096)][-1].startswith(b"424095[")
        assert rig.ask(bystander) == "answered"


def test_the_open_calls_to_one_adapter(tmp_path):
    with Agent(tmp_path, "--max-calls", 50) as rig:
        peer, bystander = rig.join(), rig.join()
        call = {"plugin": peer.name, "method": "getStartupCommands"}
        for _ in range(50):
            rig.host.begin("call", **call)
        assert "too many calls" in rig.host.act("call", **call)["error"]
        assert {peer.receive()["method"] for _ in range(50)} == {"getStartupCommands"}
        assert rig.ask(bystander) == "answered"


def test_the_attachments_of_one_packet(tmp_path):
    with Codehydra(tmp_path) as rig:
        peer = rig.join()
        peer.write(peer.frame(b'451024-["e"]') + b"\x82\x80\0\0\0\0" * 1024)
        assert rig.ask(peer) == "answered"
        peer.write(peer.frame(b'451025-["e"]'))
        with pytest.raises(Closed, match="1002"):
            peer.receive()


def publish(peer, project, size):
    message = b'{"jsonrpc":"2.0","method":%s}' % text_of(size - len('{"jsonrpc":"2.0","method":}'))
    return peer.ask(f"/project/messages/{project}", b'{"target":"*","message":%s}' % message)


def idle_consumer(rig):
    peer = rig.join()
    peer.write(rig.poll(peer))
    assert peer.receive() == (200, b"[]")
    return peer


def test_the_queue_of_one_consumer(tmp_path):
    with Wormhole(tmp_path, program=OPTIMISED) as rig:
        rig.cap(memory=256 * MIB)
        many, large = idle_consumer(rig), idle_consumer(rig)
        assert {publish(many, many.name, 40)[0] for _ in range(4096)} == {200}
        assert publish(many, many.name, 40)[0] == 429
        sizes = [8 * MIB] * 7 + [8 * MIB + 1, 8 * MIB, 40]
        assert [publish(many, large.name, size)[0] for size in sizes] == [200] * 7 + [429, 200, 429]


def test_all_queues_together(tmp_path):
    with Wormhole(tmp_path, "--max-total", 300_000) as rig:
        first, second, third = (idle_consumer(rig) for _ in range(3))
        assert publish(first, first.name, 200_000)[0] == 200
        status, body = publish(first, second.name, 100_001)
        assert status == 429 and "together" in json.loads(body)["reason"]
        assert publish(first, second.name, 100_000)[0] == 200
        assert [publish(first, third.name, size)[0] for size in (65537, 65536)] == [429, 200]
        for peer in (first, third):
            peer.write(rig.poll(peer))
            assert len(json.loads(peer.receive()[1])) == 1
        assert publish(third, third.name, 200_000)[0] == 200


def test_a_broadcast_counts_once_for_each_consumer(tmp_path):
    with Wormhole(tmp_path, "--max-total", 300_000) as rig:
        peer = rig.join()
        for name in "abc":
            peer.ask(f"/project/messages/p?consumer={name}&wait=0")
        assert [publish(peer, "p", size)[0] for size in (100_001, 100_000)] == [429, 200]


def test_packets_that_wait_for_attachments_count_together(tmp_path):
    with Codehydra(tmp_path, "--max-total", 250_000) as rig:
        peers = [rig.join() for _ in range(3)]
        packet = SocketPeer.frame(b'451-["e",%s]' % text_of(100_000))
        for peer in peers[:2]:
            # The pong frame shows that the packet has been read.
            peer.write(packet + b"\x89\x80\0\0\0\0")
            assert peer.receive() == b""
        peers[2].write(packet)
        with pytest.raises(Closed, match="1009"):
            peers[2].receive()
        peers[0].write(b"\x82\x80\0\0\0\0" + packet + b"\x82\x80\0\0\0\0")
        assert rig.ask(peers[0]) == "answered"


def test_the_paths_of_workspaces_count_together(tmp_path):
    def answer(letter, size):
        peer = rig.connect()
        rig.tell(peer, b'40{"workspacePath":"/%s"}' % (letter * (size - 1)))
        return peer.receive()[:2]

    with Codehydra(tmp_path, "--max-total", 250_000) as rig:
        assert answer(b"a", 150_000) == b"40"
        assert [answer(b"b", size) for size in (100_001, 100_000)] == [b"44", b"40"]
        rig.peers[0].close()
        rig.host.expect(event="disconnected")
        assert answer(b"c", 150_000) == b"40"


@pytest.mark.parametrize("kind", WEBSOCKET_RIGS)
@pytest.mark.parametrize("eager", [False, True])
def test_a_client_that_does_not_mask_gets_1002(kind, eager, tmp_path):
    with kind(tmp_path) as rig:
        peer = rig.keep(SocketPeer.dial(rig.port))
        frame = peer.frame(b"40{}", masked=False)
        peer.write(peer.request(kind.target, None, peer.UPGRADE) + frame * eager)
        assert HttpPeer.receive(peer)[0] == 101
        peer.write(frame * (not eager))
        with pytest.raises(Closed, match="1002"):
            assert peer.receive().startswith(b"0{")
            peer.receive()
        assert rig.ask(rig.join()) == "answered"


@pytest.mark.parametrize("kind", [Hivesync, Wormhole, Agent])
def test_a_flood_of_bad_messages_is_answered_but_not_all_logged(kind, tmp_path):
    with kind(tmp_path, program=OPTIMISED) as rig:
        peer = rig.join()
        for _ in range(20):
            peer.write(rig.wrap(peer, b"[]") * 500)
            assert {rig.outcome(peer) for _ in range(500)} == {"invalid"}
        assert rig.ask(rig.join(), size=kind.largest + 1) == kind.oversize
        rig.await_log("size limit")
    notices = sum("further lines like that are dropped" in line for line in rig.host.log)
    assert notices and len(rig.host.log) < 1500 * (notices + 1)


def test_an_extension_that_floods_is_stopped(tmp_path):
    with Roo(tmp_path) as rig:
        peer, bystander = rig.join(), rig.join()
        peer.write(peer.frame(b"[]") * 5000)
        assert rig.host.expect(event="extension_stopped")["extension"] == peer.name
        assert rig.ask(bystander) == "answered"


def test_the_size_of_a_response_to_a_plugin(tmp_path):
    with Wormhole(tmp_path) as rig:
        options = ["--project", "p", "--max-message", 500]
        env = {"WORMHOLE_PORT": str(rig.port)}
        with Program(CLIENT_PROGRAM, "wormhole", *options, env=env) as plugin:
            rig.host.expect(event="connected")
            for size, words in [(500, "unknown intent of 498"), (501, "larger than the size")]:
                assert publish(rig.join(), "p", size - len("[]"))[0] == 200
                deadline = time.monotonic() + TIMEOUT
                while not any(words in line for line in plugin.log):
                    assert time.monotonic() < deadline, plugin.log
                    time.sleep(0.01)


@pytest.mark.full
@pytest.mark.parametrize(("lines", "is_whole"), [(64, True), (70, False)])
def test_output_that_nobody_reads(lines, is_whole):
    """The refusal of an unknown action repeats its name, so each line has about 1 MiB."""
    unknown = b'{"id":1,"action":%s}\n' % text_of(MIB - 100)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([OPTIMISED, "wormhole", "--port", "0"], **pipes) as host:
        # The blank lines are more than a pipe holds, so all before them has been read.
        host.stdin.write(unknown * lines + b"\n" * MIB)
        host.stdin.flush()
        printed, log = host.communicate(b'{"id":2,"action":"shutdown"}\n')
    assert (printed.count(b"no such action") == lines) == is_whole
    assert (b"is not being read" not in log) == is_whole

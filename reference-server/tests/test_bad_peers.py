"""Peers that never read, crawl or vanish, and a host that runs out of descriptors."""

import contextlib
import time

import pytest
from load_peers import Closed, HttpPeer
from load_rigs import (
    LISTENING_RIGS,
    MIB,
    OPTIMISED,
    RIGS,
    Agent,
    Codehydra,
    CodehydraOverHttp,
    Hivesync,
    HivesyncOverHttp,
    Roo,
    Wormhole,
    each_of,
)
from support import SERVER_PROGRAM, TIMEOUT


def assert_small(rig, limit):
    rig.assert_rests()
    assert rig.memory("VmHWM") < limit


@each_of([Codehydra, CodehydraOverHttp, Hivesync, Agent, Roo], Hivesync, Agent)
def test_a_peer_that_never_reads_is_dropped(kind, tmp_path):
    with kind(tmp_path, "--max-queued", 2 * MIB, program=OPTIMISED) as rig:
        peer, bystander = rig.join(), rig.join()
        with contextlib.suppress(ConnectionError):
            for _ in range(100):
                rig.provoke(peer, MIB // 2)
        rig.await_log("does not fetch" if kind is CodehydraOverHttp else "does not read")
        assert rig.ask(bystander) == "answered"
        assert_small(rig, 32 * MIB)


def test_a_poll_that_is_never_read_fills_only_its_own_queue(tmp_path):
    with Wormhole(tmp_path, "--max-queued", 16 * MIB, program=OPTIMISED) as rig:
        peer, bystander = rig.join(), rig.join()
        assert [rig.provoke(peer, 7 * MIB)["ok"] for _ in range(4)][::3] == [True, False]
        assert rig.provoke(bystander, 100_000)["ok"] and bystander.receive()[0] == 200
        assert_small(rig, 128 * MIB)


def test_requests_whose_responses_are_never_read_are_not_read_either(tmp_path):
    with HivesyncOverHttp(tmp_path, program=OPTIMISED) as rig:
        peer, bystander = rig.join(), rig.join()
        peer.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(200):
                rig.provoke(peer, MIB)
        assert rig.ask(bystander) == "answered"
        assert_small(rig, 32 * MIB)


@each_of([Codehydra, CodehydraOverHttp, Hivesync, HivesyncOverHttp], Hivesync)
def test_many_peers_that_never_read_are_bounded_together(kind, tmp_path):
    """Each is sent more than the kernel buffers, and far less than its own limit."""
    with kind(tmp_path, "--max-total", 16 * MIB, program=OPTIMISED) as rig:
        bystander = rig.join()
        for _ in range(25):
            with contextlib.suppress(ConnectionError):
                rig.provoke(rig.join(), 6 * MIB)
        rig.await_log("does not fetch" if kind is CodehydraOverHttp else "together")
        assert rig.ask(bystander) == "answered"
        assert_small(rig, 100 * MIB)


@each_of(LISTENING_RIGS, Hivesync, Wormhole)
def test_many_unfinished_messages_are_bounded_together(kind, tmp_path):
    with kind(tmp_path, "--max-total", 4 * MIB, program=OPTIMISED) as rig:
        bystander, largest = rig.join(), rig.join()
        largest.write(rig.begin(largest, size=1_000_000)[:-1])
        for _ in range(60):
            peer = rig.join()
            with contextlib.suppress(ConnectionError):
                peer.write(rig.begin(peer, size=900_000)[:-1])
        if kind.oversize == 413:
            assert largest.receive()[0] == 429
        else:
            with pytest.raises(Closed, match="1013"):
                largest.receive()
        assert rig.ask(bystander) == "answered"
        assert_small(rig, 32 * MIB)


@each_of(RIGS, Codehydra, Wormhole, Agent)
def test_a_message_may_come_byte_by_byte(kind, tmp_path):
    with kind(tmp_path) as rig:
        peer, bystander = rig.join(), rig.join()
        *most, last = rig.begin(peer)
        for byte in most:
            peer.write(bytes([byte]))
            time.sleep(0.002)
        assert rig.ask(bystander) == "answered"
        rig.assert_rests()
        peer.write(bytes([last]))
        assert rig.outcome(peer) == "answered"


@pytest.mark.full
def test_a_byte_a_second_holds_no_place_for_ever(tmp_path):
    """With real timers. A socket's plugin misses its heartbeat, and a request gets 408."""
    with contextlib.ExitStack() as stack:
        real = {"PLUGWIRE_TIME_SCALE": "1"}
        kinds = [Codehydra, Hivesync, Wormhole]
        rigs = [stack.enter_context(kind(tmp_path, env=real, program=OPTIMISED)) for kind in kinds]
        crawlers = [(peer := rig.join(), rig.begin(peer, size=1000)) for rig in rigs]
        for second in range(119):
            for peer, data in crawlers:
                with contextlib.suppress(ConnectionError):
                    peer.write(data[second : second + 1])
            time.sleep(1)
        rigs[0].await_log("no pong came")
        rigs[1].await_log("silent for too long")
        rigs[2].await_log("408")
        for rig in rigs:
            assert rig.ask(rig.join()) == "answered"
            assert rig.cpu_seconds() < 1


@pytest.mark.full
def test_a_peer_has_30_s_to_read_what_precedes_a_close(tmp_path):
    refused = b'{"type":"handshake","payload":{"protocol_version":"9.0"}}'
    with Hivesync(tmp_path, program=OPTIMISED) as rig:
        timely, late = rig.join(), rig.join()
        for peer in (timely, late):
            for _ in range(3):
                rig.provoke(peer, 8 * MIB)
            peer.write(peer.frame(refused))
        time.sleep(22)
        assert [len(timely.receive()) // MIB for _ in range(3)] == [8, 8, 8]
        assert b"version_mismatch" in timely.receive()
        with pytest.raises(Closed, match="1008"):
            timely.receive()
        time.sleep(16)
        with pytest.raises((Closed, ConnectionError)):
            for _ in range(3):
                late.receive()
        assert rig.ask(rig.join()) == "answered"


def await_descriptors(rig, most):
    deadline = time.monotonic() + TIMEOUT
    while rig.process.num_fds() > most:
        assert time.monotonic() < deadline, "descriptors have leaked"
        time.sleep(0.02)


@each_of(RIGS, Hivesync, CodehydraOverHttp, Roo)
def test_peers_that_vanish_inside_a_frame_leave_nothing(kind, tmp_path):
    cuts = [1, 3, 9, 40, 200, -1]
    with kind(tmp_path, peers=len(cuts) + 1) as rig:
        bystander = rig.join()
        assert rig.ask(bystander) == "answered"
        before = rig.process.num_fds()
        for number, cut in enumerate(cuts):
            peer = rig.join()
            peer.write(rig.begin(peer, size=100_000)[:cut])
            peer.close(reset=number % 2)
        assert rig.ask(bystander) == "answered"
        # Roo's extensions were there from the start, each with three pipes at least.
        await_descriptors(rig, before - 3 * len(cuts) * (kind is Roo))
        rig.assert_rests()


def with_few_descriptors(count):
    return ["prlimit", f"--nofile={count}", SERVER_PROGRAM]


@pytest.mark.parametrize("kind", [Codehydra, Hivesync, Wormhole])
def test_out_of_descriptors_newcomers_get_429(kind, tmp_path):
    with kind(tmp_path, program=with_few_descriptors(64)) as rig:
        bystander = rig.join()
        assert rig.ask(bystander) == "answered"
        before = rig.process.num_fds()
        crowd = [rig.keep(HttpPeer.dial(rig.port)) for _ in range(200)]
        statuses = set()
        for peer in crowd:
            with contextlib.suppress(Closed, ConnectionError):
                status, reason = peer.ask("/none")
                statuses.add(status)
                assert status == 404 or b"open files" in reason
        assert statuses == {404, 429}
        assert rig.ask(bystander) == "answered"
        rig.assert_rests()
        for peer in crowd:
            peer.close()
        await_descriptors(rig, before)
        assert rig.ask(rig.join()) == "answered"


def test_websockets_leave_the_last_descriptors_to_the_host(tmp_path):
    with Hivesync(tmp_path, program=with_few_descriptors(64)) as rig:
        with pytest.raises(Closed, match="429"):
            for _ in range(64):
                assert rig.ask(rig.join()) == "answered"
        await_descriptors(rig, 64 - 16)
        assert rig.ask(rig.peers[0]) == "answered"


def test_out_of_descriptors_an_adapter_is_not_started(tmp_path):
    with Agent(tmp_path, program=with_few_descriptors(40)) as rig:
        bystander = rig.join()
        actions = [
            rig.host.begin("add_agent", agent=f"n{number}", command=["sleep", "60"])
            for number in range(20)
        ]
        assert "too many open files" in rig.host.expect(id=actions[-1])["failure"]["message"]
        assert rig.ask(bystander) == "answered"
        rig.assert_rests()


def test_out_of_descriptors_an_extension_is_not_started(tmp_path):
    rig = Roo(tmp_path, program=with_few_descriptors(40), peers=20)
    rig.count = 1
    with rig:
        stopped = rig.host.expect(event="extension_stopped", reason="unstartable")
        assert "too many open files" in str(stopped).lower()
        assert rig.ask(rig.join()) == "answered"
        rig.assert_rests()


@each_of([Codehydra, CodehydraOverHttp, Hivesync, HivesyncOverHttp], Hivesync)
def test_dropping_the_largest_is_clean_under_the_sanitizers(kind, tmp_path):
    with kind(tmp_path, "--max-total", 8 * MIB) as rig:
        bystander = rig.join()
        for _ in range(6):
            with contextlib.suppress(ConnectionError):
                rig.provoke(rig.join(), 6 * MIB)
            with contextlib.suppress(ConnectionError):
                peer = rig.join()
                peer.write(rig.begin(peer, size=900_000)[:-1])
        rig.await_log("does not fetch" if kind is CodehydraOverHttp else "together")
        assert rig.ask(bystander) == "answered"

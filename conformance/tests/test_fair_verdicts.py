"""No case passes for the wrong reason, hides its result, misses a packet, or is stricter than its
rule."""

import asyncio
import socket
import struct
import subprocess
import sys
from subprocess import PIPE
from unittest.mock import Mock

import pytest
from fuzz_support import fuzz
from mutants import catalogue, mutant_of, mutate, planting
from plugwire import bindings, profiles
from plugwire.fuzz import steps
from plugwire.wire import http, relay
from support import EXTENSION, NODE_HOST, PEERS, RAW_PLUGIN, SERVER, judge

BEFORE_ANY_MESSAGE = {"listens-on-loopback-only", "is-local-only", "stalled-attempt-is-given-up"}
"""These ask only the system, or never let the testee connect."""


def raw_plugin(folder, old, new):
    return planting.plant(catalogue.program_of("codehydra/raw-plugin"), [(old, new)], folder)


@pytest.mark.full
@pytest.mark.parametrize("manner", ["crashes", "refuses"])
@pytest.mark.parametrize(("suite", "role"), catalogue.SUITES)
def test_a_useless_testee_passes_nothing(tmp_path, suite, role, manner):
    profile, _, transport = suite.partition(" on ")
    protocol = profiles.find(profile, transport or None).protocol
    listens = role == bindings.of(protocol).listener
    about = [role, protocol.binding, "listens" if listens else "connects", "{port}", manner]
    testee = ["--role", role, "--", sys.executable, "-S", PEERS / "useless.py", *about]
    options = ["--start-timeout", 8, "--time-scale", 10]
    options += ["--transport", transport] if transport else []
    verdict = judge(tmp_path, *options, *testee, profile=profile, timeout=900)
    passed = {name for name, outcome in verdict.outcomes.items() if outcome == "passed"}
    # In a published protocol, a peer that never gets through `initialize` has no verdict.
    assert verdict.code in ((1, 3) if transport else (1,)), verdict.output
    assert passed <= BEFORE_ANY_MESSAGE, verdict.output


def test_a_host_that_refuses_everybody_passes_no_case_about_refusing(tmp_path):
    main = (
        mutant_of(NODE_HOST, tmp_path, "socket.data.key ? undefined", "false ? undefined")
        / "main.js"
    )
    patterns = ["-k", "turned-away", "-k", "is-refused", "-k", "bad-query", "-k", "similar-names"]
    verdict = judge(tmp_path, "--role", "host", *patterns, "--", "node", main)
    assert set(verdict.outcomes.values()) == {"failed"}
    assert verdict.broken == {"CH-ADMIT"}


def test_a_plugin_that_refuses_every_request_passes_no_case_about_taking_or_refusing(tmp_path):
    mutant = mutant_of(EXTENSION, tmp_path, "!isRequest(request)", "true")
    patterns = ["-k", "invalid-request", "-k", "unknown-members", "-k", "any-spelling-is-read"]
    verdict = judge(tmp_path, *patterns, "--vscode", mutant)
    assert set(verdict.outcomes.values()) == {"failed", "skipped"}, verdict.output


def test_a_plugin_that_crashes_after_joining_passes_nothing(tmp_path):
    plugin = raw_plugin(tmp_path, "            text = link.receive()", "            os._exit(7)")
    verdict = judge(tmp_path, "--time-scale", "10", *plugin)
    assert verdict.code == 1
    passed = {name for name, outcome in verdict.outcomes.items() if outcome == "passed"}
    assert passed <= BEFORE_ANY_MESSAGE, verdict.output
    assert "exited with code 7" in verdict.output


@pytest.mark.full
@pytest.mark.parametrize("testee", [["--", *RAW_PLUGIN], ["--role", "host", "--", *SERVER]])
def test_keeping_real_time_under_a_time_scale_is_no_fault(tmp_path, testee):
    options = ["--strict", "--time-scale", "10", "--env", "PLUGWIRE_TIME_SCALE=1"]
    verdict = judge(tmp_path, *options, *testee)
    assert verdict.code == 0 and "honours PLUGWIRE_TIME_SCALE" in verdict.output, verdict.output


def test_a_host_on_websocket_alone_conforms(tmp_path):
    main = (
        mutant_of(NODE_HOST, tmp_path, "serveClient: false", 'transports: ["websocket"]')
        / "main.js"
    )
    verdict = judge(
        tmp_path, "--role", "host", "--strict", "-k", "poll", "-k", "bad-query", "--", "node", main
    )
    assert verdict.code == 0, verdict.output
    assert verdict.outcomes["upgrade-never-holds-a-poll"] == "skipped"


def test_refusing_by_admitting_and_disconnecting_conforms(tmp_path):
    mutant = mutant_of(NODE_HOST, tmp_path, "socket.data.key ? undefined", "true ? undefined")
    mutate(
        [mutant / "host.js"],
        "= socket.data;",
        "= socket.data; if (!key) return socket.disconnect(true);",
    )
    verdict = judge(
        tmp_path,
        "--role",
        "host",
        "--strict",
        "-k",
        "CH-BAD-AUTH",
        "--",
        "node",
        mutant / "main.js",
    )
    assert set(verdict.outcomes.values()) == {"passed"}, verdict.output


def test_a_hang_in_one_case_hides_no_other_result(tmp_path):
    plugin = raw_plugin(tmp_path, "self.send(data, 10)", "time.sleep(999)")
    verdict = judge(tmp_path, "-k", "ping-frame", "-k", "ack-id-zero", *plugin)
    assert (verdict.code, sorted(verdict.outcomes.values())) == (1, ["failed", "passed"])
    assert verdict.outcomes["ping-frame-gets-a-pong-frame"] == "failed"


def test_both_frames_of_one_segment_are_seen(tmp_path):
    """Each ack is sent twice, in one write."""
    frame = "bytes([0x80 | opcode, 0x80 | size[0]]) + size[1:] + mask + body"
    plugin = raw_plugin(tmp_path, frame, f"({frame}) * (1 + data.startswith(b'43'))")
    verdict = judge(tmp_path, "-k", "ack-id-zero", *plugin)
    assert verdict.broken == {"SIO-ACK-ID"} and "a second one" in verdict.output


def test_the_fragments_of_one_message_are_no_flood(tmp_path):
    first = "bytes([0x80 | opcode, 0x80 | size[0]])"
    empty = "bytes([opcode, 0x80]) + mask + (bytes([0, 0x80]) + mask) * 11_000"
    plugin = raw_plugin(tmp_path, first, f"{empty} + bytes([0x80, 0x80 | size[0]])")
    verdict = judge(tmp_path, "--strict", "-k", "ack-id-zero", *plugin)
    assert set(verdict.outcomes.values()) == {"passed"}, verdict.output


def test_the_relay_passes_on_no_order_to_log_that_follows_another_write():
    with socket.create_server(("127.0.0.1", 0)) as runner:
        command = [sys.executable, relay.__file__, str(runner.getsockname()[1])]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as plugin:
            with runner.accept()[0] as link:
                link.recv(100)
                link.sendall(b"before" + relay.LOG + b"after")
            output, log = plugin.communicate()
    assert (output, len(log)) == (b"beforeafter", 512 << 10)


def test_a_reset_does_for_a_close(tmp_path):
    reset = "socket.client.onerror = () => socket.request.socket.resetAndDestroy();"
    joined = "socket.data.pending = new Set();"
    host = mutant_of(NODE_HOST, tmp_path, joined, joined + reset) / "main.js"
    verdict = judge(tmp_path, "--role", "host", "--strict", "-k", "garbage", "--", "node", host)
    assert verdict.code == 0, verdict.output


def test_the_last_words_before_a_reset_are_read():
    async def read_late(listener):
        scene = Mock(port=listener.getsockname()[1])
        wire = await http.Wire.connect(scene, "127.0.0.1")
        with listener.accept()[0] as peer:
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            peer.sendall(b"last words")
        await asyncio.sleep(0.2)
        return [await wire.read(), await wire.read()]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert asyncio.run(read_late(listener)) == [b"last words", b""]


def test_a_finding_from_a_stall_of_the_runner_is_tried_again(tmp_path):
    """In its first run the plugin stops the runner, and gives up on it."""
    stall = f"""if not os.path.exists(mark := {str(tmp_path / "ran")!r}):
            os.mkdir(mark)
            os.system(f"kill -STOP {{os.getppid()}}; sleep 1; kill -CONT {{os.getppid()}}")
            raise ConnectionError
        workspace ="""
    verdict = judge(tmp_path, "-k", "ack-id-zero", *raw_plugin(tmp_path, "workspace =", stall))
    assert verdict.code == 0 and verdict.report["cases"][0]["doubted"], verdict.output


@pytest.mark.parametrize("is_replay", [False, True])
@pytest.mark.parametrize("when", ["== 2", ">= 2"])
def test_the_fuzzer_blames_a_plugin_for_giving_up_only_if_it_does_so_again(
    tmp_path, when, is_replay
):
    """The first connection is that of the run without any steps."""
    gives_up = f"""with open({str(tmp_path / "connections")!r}, "a") as tally:
            tally.write(".")
            if tally.tell() {when}:
                raise ConnectionError
        workspace ="""
    sequence = tmp_path / "steps.json"
    sequence.write_text(steps.as_file("codehydra", "plugin", [steps.Step(steps.SEND, '["x"]')]))
    search = ["--seed=1", "--jobs=1", "--rounds=1", "--shrink-seconds=1"]
    edits = [("workspace =", gives_up), ("(OSError, UnicodeDecodeError)", "Exception")]
    testee = planting.plant(catalogue.program_of("codehydra/raw-plugin"), edits, tmp_path)
    fuzzed = fuzz(
        tmp_path, "codehydra", *(["--replay", sequence] if is_replay else search), *testee
    )
    found = [each["requirement"] for each in fuzzed.report["findings"]]
    expected = ([], 1) if when == "== 2" else (["SIO-CONNECT"], 0)
    assert (found, sum(fuzzed.report["doubts"].values())) == expected, fuzzed.output


@pytest.mark.full
def test_a_polling_session_that_a_stalled_runner_loses_is_tried_again(tmp_path):
    """In its first run the host stops the runner for longer than its heartbeat allows."""
    joined = "const { key } = socket.data;"
    script = f"mkdir {tmp_path}/ran && kill -STOP $0 && sleep 2.6; kill -CONT $0"
    stall = f"""if (socket.conn.transport.name === "polling")
        require("node:child_process").spawn("sh", ["-c", {script!r}, process.ppid]); {joined}"""
    host = planting.plant(catalogue.program_of("codehydra/node-host"), [(joined, stall)], tmp_path)
    verdict = judge(tmp_path, "--role=host", "--time-scale=20", "-k", "held-poll-gets-a-bin", *host)
    assert verdict.code == 0, verdict.output
    assert "SIO-POLL-PACKETS" in verdict.report["cases"][0]["doubted"][0]


@pytest.mark.full
def test_a_runner_that_is_always_starved_gives_no_verdict(tmp_path):
    stall = """runner = os.getppid()
        os.system(f"kill -STOP {runner}; sleep 3.5; kill -CONT {runner}")
        raise ConnectionError
        workspace ="""
    verdict = judge(tmp_path, "-k", "ack-id-zero", *raw_plugin(tmp_path, "workspace =", stall))
    assert verdict.code == 3 and "the runner itself was stalled" in verdict.output, verdict.output

"""No case passes for the wrong reason, and none is stricter than its rule."""

import shutil

import pytest
from mutants import mutant_of, mutate
from support import EXTENSION, NODE_HOST, PEERS, RAW_PLUGIN, SERVER, judge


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
    patterns = ["-k", "invalid-request", "-k", "unknown-members", "-k", "any-spelling"]
    verdict = judge(tmp_path, *patterns, "--vscode", mutant)
    assert set(verdict.outcomes.values()) == {"failed", "skipped"}, verdict.output


def test_a_plugin_that_crashes_after_joining_passes_nothing(tmp_path):
    mutant = tmp_path / "mutant.py"
    shutil.copy(PEERS / "raw_plugin.py", mutant)
    mutate(
        [mutant],
        "        while True:\n            text",
        "        os._exit(7)\n        while True:\n            text",
    )
    verdict = judge(tmp_path, "--time-scale", "5", "--", *RAW_PLUGIN[:-1], mutant)
    assert verdict.code == 1
    assert "passed" not in verdict.outcomes.values(), verdict.output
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

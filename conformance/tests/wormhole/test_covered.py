"""The references and the examples pass, and so do legal peers that are unlike them."""

import sys
from pathlib import Path

import pytest
from plugwire import profiles
from support import SERVER_PROGRAM, assert_passes, judge, outcomes_without_a_driver
from wormhole_support import CLIENT, EXTENSION, python_host, vim_plugin

TESTEES = {
    "reference-plugin": (10, ["--", *CLIENT]),
    "reference-host": (5, ["--role", "host", "--", SERVER_PROGRAM, "wormhole"]),
    "extension": (10, ["--vscode", EXTENSION]),
    "vim": (10, ["--", *vim_plugin()]),
    "python-host": (5, ["--role", "host", "--", *python_host()]),
}
PLAIN_PLUGIN = [sys.executable, "-S", Path(__file__).with_name("plain_plugin.py")]


def run(folder, *arguments):
    return judge(folder, "--strict", *arguments, profile="wormhole")


@pytest.mark.parametrize("real_time", [False, pytest.param(True, marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "testee",
    [pytest.param(each, marks=[pytest.mark.full] * (each != "vim")) for each in TESTEES],
)
def test_our_own_programs_pass_strictly(tmp_path, testee, real_time):
    scale, arguments = TESTEES[testee]
    assert_passes(
        run(tmp_path, "--no-skips", "--time-scale", 1 if real_time else scale, *arguments)
    )


@pytest.mark.full
@pytest.mark.parametrize("manner", ["prefer", "short"])
def test_a_black_box_on_real_time_passes_what_the_wire_shows(tmp_path, manner):
    verdict = run(tmp_path, "--time-scale", 5, "--", *PLAIN_PLUGIN, manner)
    # A plugin answers nothing, so only a driver shows that a message has arrived whole.
    cases = profiles.find("wormhole").cases(["plugin"])
    unseen = {case.name: "skipped" for case in cases if case.round_trips}
    assert verdict.outcomes == outcomes_without_a_driver("wormhole") | unseen, verdict.output


@pytest.mark.full
def test_a_host_on_real_time_passes_a_scaled_run(tmp_path):
    unscaled = ["--time-scale", 5, "--env", "PLUGWIRE_TIME_SCALE=1"]
    assert_passes(run(tmp_path, *unscaled, *TESTEES["reference-host"][1]))


def test_a_host_with_a_short_queue_passes(tmp_path):
    host = [*TESTEES["reference-host"][1], "--max-calls", 20]
    verdict = run(tmp_path, "-k", "WH-NO-DROP", *host)
    assert verdict.code == 0, verdict.output
    assert any(line["text"].startswith("429") for line in verdict.report["cases"][0]["transcript"])

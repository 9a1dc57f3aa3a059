"""Walks find what only a testee with a past does wrong, and report nothing twice."""

import shlex

import pytest
from mutants import catalogue, planting
from plugwire import profiles, spec
from support import PLUGWIRE, ROOT, execute, judge

FULL = pytest.mark.full
SERVES = 'socket.on("error", () => {});'
HANDLES = "const payload = own.get(message.type)(message.payload);"


def walks_of(profile, role):
    return [each for each in profile.cases([role]) if each.walk and each.walk.has_cases]


def failed_walk(verdict):
    (found, *_) = [each for each in verdict.report["cases"] if each["outcome"] == "failed"]
    steps = [word for word in shlex.split(found["rerun"]) if word.startswith("--step=")]
    return found, [each.removeprefix("--step=") for each in steps]


@pytest.mark.parametrize("name", ["codehydra", "hivesync", "wormhole"])
@pytest.mark.parametrize("role", spec.ROLES)
def test_each_seed_deals_every_case_after_an_upset(name, role):
    profile = profiles.find(name)
    walks, deals = walks_of(profile, role), []
    longest = max(each.waits for each in profile.cases([role]) if not each.walk)
    for seed in range(5):
        deals.append(hands := [each.walk.deal(seed) for each in walks])
        assert {step for hand in hands for step in hand[1:]} == {
            step for each in walks for step in each.walk.pool
        }
        assert all(hand[0].upsets for hand in hands)
        assert max(sum(step.waits for step in hand) for hand in hands) <= longest + 5
    assert deals[0] == [each.walk.steps for each in walks] != deals[1]


def test_a_fault_of_a_second_connection_is_shrunk_and_can_be_rerun(tmp_path, notes, peer):
    deaf = (SERVES, f"{SERVES} if ((serve.count = (serve.count ?? 0) + 1) > 1) socket.send('{{');")
    command = peer("websocket", "host", deaf)
    arguments = ["--role", "host", "-k", "walk-1", "--", *command]
    verdict = judge(tmp_path, *arguments, profile=notes("websocket"))
    found, steps = failed_walk(verdict)
    assert verdict.broken == {"JSON-WELL-FORMED"} and steps in (["cut"], ["close"]), verdict.output
    again = execute(*PLUGWIRE, *shlex.split(found["rerun"])[1:])
    assert again.returncode == 1 and "JSON-WELL-FORMED" in again.stdout


def spoilt_host(peer, when_spoilt=""):
    """After an invalid `load` it answers no other kind of request."""
    spoilt = f"{HANDLES} if (react.spoilt && message.type !== react.spoilt) return []; "
    spoilt += f"if (!payload && message.type === 'load') {{ react.spoilt = 'load'; {when_spoilt} }}"
    return peer("websocket", "host", (HANDLES, spoilt))


@FULL
def test_a_request_after_an_invalid_one_is_checked(tmp_path, notes, peer):
    command = spoilt_host(peer)
    verdict = judge(tmp_path, "--role", "host", "--", *command, profile=notes("websocket"))
    found, steps = failed_walk(verdict)
    assert "/walk-" in found["id"] and len(steps) <= 3, verdict.output


@FULL
def test_a_stall_of_the_runner_does_not_spoil_the_shrinking(tmp_path, notes, peer):
    """The host stops the runner once, in the tries that follow the first."""
    script = f"cd {tmp_path}; mkdir first && exit; mkdir second || exit; "
    script += "sleep 2; kill -STOP $0; sleep 1; kill -CONT $0"
    stall = f'require("node:child_process").spawn("sh", ["-c", {script!r}, process.ppid]);'
    needed = ["invalid-load", "open-save"]
    given = [f"--step={each}" for each in ["send-load"] * 6 + [*needed, "invalid-save"]]
    arguments = ["--role=host", "--time-scale=10", "-k", "walk-1", *given, "--"]
    verdict = judge(tmp_path, *arguments, *spoilt_host(peer, stall), profile=notes("websocket"))
    assert (tmp_path / "second").exists() and failed_walk(verdict)[1] == needed, verdict.output


@FULL
def test_a_plugin_of_ones_own_need_not_come_back(tmp_path, notes, peer):
    command = peer("websocket", "plugin", ("setTimeout(connect, 100)", "process.exit(1)"))
    verdict = judge(tmp_path, "-k", "walk-", "--", *command, profile=notes("websocket"))
    assert set(verdict.outcomes.values()) == {"passed"}, verdict.output


@FULL
def test_a_case_that_fails_by_itself_fails_no_walk(tmp_path):
    program = catalogue.program_of("codehydra/vscode-extension")
    testee = planting.plant(program, [("success: true, data };", "success: true };")], tmp_path)
    verdict = judge(tmp_path, "--time-scale", 5, *testee, cwd=ROOT)
    walks = {each for name, each in verdict.outcomes.items() if name.startswith("walk-")}
    assert "CH-RESULT" in verdict.broken and walks == {"passed"}, verdict.output


@FULL
@pytest.mark.parametrize(
    "mutant",
    [each for each in catalogue.every() if each.cases == ["walk-1"]],
    ids=lambda each: each.id,
)
def test_the_usual_walks_find_a_fault_of_a_second_connection(tmp_path, mutant):
    program = mutant.program
    testee = planting.plant(program, mutant.edits, tmp_path)
    arguments = ["--time-scale", program.time_scale, "-k", "walk-", *testee]
    verdict = judge(tmp_path, *arguments, profile=program.profile, cwd=ROOT)
    assert mutant.breaks in verdict.broken and len(failed_walk(verdict)[1]) == 2, verdict.output


def test_a_step_needs_one_walk_that_has_it(tmp_path):
    for pattern, complaint in (("walk-1", "no such step"), ("ping-frame", "picks one walk")):
        done = execute(*PLUGWIRE, "test", "codehydra", "-k", pattern, "--step=none", "--", "true")
        assert done.returncode == 2 and complaint in done.stderr

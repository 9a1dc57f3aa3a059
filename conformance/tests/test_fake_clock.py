"""--fake-clock changes no verdict, and gives way to real time where it does not take."""

import os
import shutil
import sys

import pytest
from mutants import mutate
from plugwire.engine.clock import theirs
from plugwire.engine.clock.ours import Pace
from support import CLIENT, EXTENSION, PLUGWIRE, ROOT, SERVER, WITH_COMPILER, judge, succeed

PEERS = ROOT / "conformance" / "tests" / "own" / "peers"
WAITS = """
import asyncio, ctypes, select, signal, socket, threading, time
libc, (near, far) = ctypes.CDLL(None), socket.socketpair()
signal.signal(signal.SIGALRM, lambda *_: None)
for wait in (
    lambda: time.sleep(1000),
    lambda: threading.Event().wait(1000),
    lambda: asyncio.run(asyncio.sleep(1000)),
    lambda: select.select([near], [], [], 1000),
    lambda: select.poll().poll(1000_000),
    lambda: libc.sleep(1000),
    lambda: (signal.alarm(1000), signal.pause()),
):
    began = time.monotonic(), time.time()
    wait()
    assert min(time.monotonic() - began[0], time.time() - began[1]) > 999
"""
# It says something once, after 2.5 s. One case wants that, and the other wants silence.
CASES = """
import asyncio
from plugwire.cases import case

@case(role="plugin", waits=12)
async def speaks(plugin):
    await plugin.expect("load", seconds=5)

@case(role="plugin", waits=12)
async def stays_silent(plugin):
    await asyncio.sleep(5)
    assert all(each["type"] != "load" for each in plugin.link.history)
"""
LOAD = 'socket.send(JSON.stringify({ type: "load", request_id: "9", payload: { title: "a" } }))'
ON_A_TIMER = f"setTimeout(() => {LOAD}, 2500)"
BY_THE_KERNEL = f"""{{
    const up = () => parseFloat(require("fs").readFileSync("/proc/uptime", "utf8"));
    const due = up() + 2.5;
    const timer = setInterval(() => up() > due && (clearInterval(timer), {LOAD}), 20);
}}"""


def test_every_kind_of_wait_is_shortened_and_ends_on_time(tmp_path):
    variables = theirs.variables(theirs.build(tmp_path), Pace(20_000), os.environ)
    succeed(sys.executable, "-S", "-c", WAITS, env=variables, timeout=60)


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clock") / "notes"
    succeed(*PLUGWIRE, "init", folder, env=WITH_COMPILER)
    (folder / "cases.py").write_text(CASES)
    return folder


def verdict_on(folder, notes, speech, *launcher):
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    shutil.copy(PEERS / "notes.js", folder)
    plugin = shutil.copy(PEERS / "websocket.js", folder / "plugin.js")
    mutate([plugin], '  socket.on("close"', f'  {speech};\n  socket.on("close"')
    options = ["--fake-clock", "-k", "speaks", "-k", "stays-silent"]
    verdict = judge(folder, *options, "--", *launcher, "node", plugin, "plugin", profile=notes)
    assert verdict.outcomes == {"speaks": "passed", "stays-silent": "failed"}, verdict.output
    return [(each["clock_speed"], each["why_real_time"]) for each in verdict.report["cases"]]


def test_a_pass_may_be_fast_and_a_finding_is_from_real_time(tmp_path, notes):
    passed, failed = verdict_on(tmp_path, notes, ON_A_TIMER)
    assert failed[0] == 1 and (passed[0] == 4 or passed[1])


def test_a_testee_without_the_library_gets_no_pass_for_its_silence(tmp_path, notes):
    clocks = verdict_on(tmp_path, notes, ON_A_TIMER, "env", "-u", "LD_PRELOAD")
    assert all(speed == 1 and "node has not loaded the clock" in why for speed, why in clocks)


def test_nor_does_one_whose_timer_the_library_does_not_reach(tmp_path, notes):
    assert [speed for speed, _ in verdict_on(tmp_path, notes, BY_THE_KERNEL)] == [1, 1]


@pytest.mark.full
def test_a_program_in_go_is_noticed_even_if_it_loads_the_library(tmp_path, notes):
    if not shutil.which("go"):
        pytest.skip("needs Go")
    (tmp_path / "wrap.go").write_text(
        'package main\nimport "C"\nimport ("os"; "os/exec")\n'
        "func main() { exec.Command(os.Args[1], os.Args[2:]...).Run() }\n"
    )
    succeed("go", "build", "wrap.go", cwd=tmp_path)
    clocks = verdict_on(tmp_path, notes, ON_A_TIMER, tmp_path / "wrap")
    assert all(speed == 1 and "wrap is written in Go" in why for speed, why in clocks)


@pytest.mark.full
@pytest.mark.parametrize(
    "testee", [["--", *CLIENT], ["--role", "host", "--", *SERVER], ["--vscode", EXTENSION]]
)
def test_a_whole_suite_passes(tmp_path, testee):
    verdict = judge(tmp_path, "--fake-clock", *testee)
    assert set(verdict.outcomes.values()) == {"passed"}, verdict.output
    assert max(each["clock_speed"] for each in verdict.report["cases"]) == 8

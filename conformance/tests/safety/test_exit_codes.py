"""1 means that the testee is at fault, and 0 that nothing was found. The machine's faults are 3."""

import asyncio
import json
import os
import subprocess
import sys
import time

import psutil
import pytest
from mutants import catalogue, planting
from plugwire import cli
from plugwire.engine import machine, system
from plugwire.engine.room import Room
from support import CLIENT, PLUGWIRE, ROOT, SERVER, SERVER_PROGRAM, TIMEOUT, execute, judge, until

FOUR_CASES = [
    "-k",
    "ack-id-zero",
    "-k",
    "ping-frame",
    "-k",
    "opens-a-session",
    "-k",
    "any-spelling",
]
READING = "            text = link.receive()"


def raw_plugin(folder, old, new):
    return planting.plant(catalogue.program_of("codehydra/raw-plugin"), [(old, new)], folder)


def once(folder, code):
    return f"(os.path.exists(mark := {str(folder / 'ran')!r}) or (os.mkdir(mark), {code}))"


def test_a_stall_does_not_excuse_a_status_500(tmp_path):
    shim = tmp_path / "fault.cjs"
    shim.write_text("""const fs = require("fs"), { Server } = require("http");
    const emit = Server.prototype.emit, runner = process.ppid;
    Server.prototype.emit = function (name, request, response) {
      if (name !== "request" || request.method !== "POST" || fs.existsSync(`${__dirname}/ran`))
        return emit.apply(this, arguments);
      fs.mkdirSync(`${__dirname}/ran`);
      require("child_process").execSync(`kill -STOP ${runner}; sleep 0.6; kill -CONT ${runner}`);
      response.writeHead(500).end();
    };""")
    host = ["--", "node", "-r", shim, ROOT / "examples/hivesync/node-host/main.js"]
    options = ["--role", "host", "--time-scale", 10, "-k", "greets-and-answers-pings-over-http"]
    verdict = judge(tmp_path, *options, *host, profile="hivesync")
    assert verdict.code == 1 and "status 500" in verdict.output, verdict.output


STALL = 'os.system(f"kill -STOP {os.getppid()}; sleep 0.6; kill -CONT {os.getppid()}")'


def test_a_stall_does_not_excuse_a_wrong_answer(tmp_path):
    wrong = f'link.send("3" if {once(tmp_path, STALL)} is True else "2")'
    verdict = judge(
        tmp_path, "-k", "heartbeat-is-answered", *raw_plugin(tmp_path, 'link.send("3")', wrong)
    )
    assert (verdict.code, verdict.broken) == (1, {"SIO-NO-PING"}), verdict.output


def test_a_finding_that_comes_again_without_a_stall_is_not_in_doubt(tmp_path):
    late = f"{once(tmp_path, STALL)}; raise ConnectionError\n        workspace ="
    verdict = judge(tmp_path, "-k", "ack-id-zero", *raw_plugin(tmp_path, "workspace =", late))
    (case,) = verdict.report["cases"]
    assert (verdict.code, case["doubted"]) == (1, []), verdict.output


def test_every_report_shows_a_doubt(tmp_path):
    giving_up = (
        f"if {once(tmp_path, STALL)} is not True: raise ConnectionError\n        workspace ="
    )
    paths = [tmp_path / each for each in ("r.xml", "r.html", "step.md")]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(paths[2])}
    options = ["-k", "ack-id-zero", "--junit", paths[0], "--html", paths[1]]
    verdict = judge(tmp_path, *options, *raw_plugin(tmp_path, "workspace =", giving_up), env=env)
    assert (
        verdict.code == 0
        and "::warning" in verdict.output
        and "1 of them in doubt" in verdict.output
    )
    merged = execute(*PLUGWIRE, "merge", tmp_path / "report.json").stdout
    for text in (
        verdict.output,
        merged,
        json.dumps(verdict.report),
        *(each.read_text() for each in paths),
    ):
        assert "the runner itself was stalled" in text


def test_the_run_ends_with_its_reader(tmp_path):
    words = [
        *PLUGWIRE,
        "test",
        "codehydra",
        "-k",
        "ack-id-zero",
        "-k",
        "idle-plugin",
        "--",
        *CLIENT,
    ]
    env = os.environ | {"TMPDIR": str(tmp_path), "GITHUB_ACTIONS": ""}
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env) as run:
        run.stdout.readline()
        testees = psutil.Process(run.pid).children()
        run.stdout.close()
        assert (run.wait(TIMEOUT), run.stderr.read()) == (3, b"")
    assert testees and not any(map(system.is_running, testees))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("line", ["list", "test codehydra -k ack-id-zero -- false"])
def test_a_full_standard_output_is_the_machines_fault(line):
    done = execute("sh", "-c", '"$@" >/dev/full', "sh", *PLUGWIRE, *line.split())
    assert done.returncode == 3 and done.stderr.endswith("No space left on device\n")


def test_a_fault_of_our_own_gives_its_cause_and_no_traceback(monkeypatch, capsys):
    monkeypatch.setattr("plugwire.profiles.every", lambda: {}["planted"])
    assert cli.main(["list"]) == 3
    assert capsys.readouterr().err.endswith(": KeyError: 'planted'\n")


@pytest.mark.parametrize(
    ("mount", "profile", "case", "cause"),
    [
        ("noexec", "roo", "RPC-FRAMES", "noexec"),
        ("size=2m", "hivesync", "kill-leaves", "is full"),
        ("size=4k", "hivesync", "HS-APPLY", "is full"),
        pytest.param(
            "nr_inodes=210", "hivesync", "kill-leaves", "out of inodes", marks=pytest.mark.full
        ),
        ("nr_inodes=2", "hivesync", "HS-APPLY", "out of inodes"),
    ],
)
def test_a_poor_temporary_folder_is_named(tmp_path, mount, profile, case, cause):
    (folder := tmp_path / "tmp").mkdir()
    mounting = f'mount -t tmpfs -o {mount} none "$TMPDIR" && exec "$@"'
    under = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounting, "sh"]
    host = (
        ["node", ROOT / "examples/roo/node-host/main.js"]
        if profile == "roo"
        else [SERVER_PROGRAM, profile]
    )
    verdict = judge(
        tmp_path,
        "--role",
        "host",
        "-k",
        case,
        "--",
        *host,
        profile=profile,
        under=under,
        env={"TMPDIR": str(folder)},
    )
    assert verdict.code == 3 and cause in verdict.output, verdict.output


@pytest.mark.parametrize(("limit", "code"), [(150, 0), (14, 3)])
def test_few_descriptors_give_a_pass_or_their_cause(tmp_path, limit, code):
    under = ["prlimit", f"--nofile={limit}"]
    verdict = judge(
        tmp_path, "--role", "host", "--quick", "-k", "*/host/[a-c]*", "--", *SERVER, under=under
    )
    assert verdict.code == code and (not code or "ulimit -n" in verdict.output), verdict.output


def test_a_testee_that_is_killed_gets_no_verdict(tmp_path):
    verdict = judge(
        tmp_path,
        "-k",
        "ack-id-zero",
        *raw_plugin(tmp_path, READING, f"{READING}; os.kill(os.getpid(), 9)"),
    )
    assert verdict.code == 3 and "out of memory" in verdict.output, verdict.output


@pytest.mark.parametrize("place", ["        workspace =", "def main():\n"])
def test_a_testee_that_runs_only_once_at_a_time_is_run_so(tmp_path, place):
    """It finds the other copy out after it has connected, or before."""
    lock = f"import fcntl; held = os.open({str(tmp_path)!r}, os.O_RDONLY); fcntl.flock(held, 6)\n"
    new = f"{place}    {lock}" if "def" in place else f"        {lock}{place}"
    verdict = judge(tmp_path, *FOUR_CASES, "--jobs", 4, *raw_plugin(tmp_path, place, new))
    assert verdict.code == 0 and "--jobs 1" in verdict.output, verdict.output


def test_one_crash_among_many_cases_stands(tmp_path):
    crash = f"{READING}; {once(tmp_path, 'os._exit(7)')}"
    verdict = judge(tmp_path, *FOUR_CASES, *raw_plugin(tmp_path, READING, crash))
    assert verdict.code == 1 and "exited with code 7" in verdict.output, verdict.output


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/a/b",
            {"a/memory.max": 1 << 30, "a/memory.current": 1 << 28, "a/b/memory.max": "max"},
        ),
        (
            "0::/outside",
            {
                "memory.max": 1 << 30,
                "memory.current": 1 << 29,
                "memory.stat": f"inactive_file {1 << 28}",
            },
        ),
        (
            "4:memory:/a",
            {"memory/a/memory.limit_in_bytes": 1 << 30, "memory/a/memory.usage_in_bytes": 1 << 28},
        ),
    ],
)
def test_jobs_follow_the_control_group_and_what_a_testee_uses(tmp_path, monkeypatch, own, files):
    for name, content in {**files, "own": own}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert machine.free_memory() == 768 << 20

    async def most_at_once(testee):
        room, counts = Room(None), []

        async def work():
            async with room.place():
                leave = room.watch(lambda: [psutil.Process(testee.pid)])
                await asyncio.sleep(0.1)
                counts.append(room.live)
                leave()

        await asyncio.gather(*(work() for _ in range(6)))
        return max(counts)

    hog = [sys.executable, "-S", "-c", "held = b'x' * (200 << 20); print(flush=True); input()"]
    with subprocess.Popen(hog, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as testee:
        testee.stdout.readline()
        assert asyncio.run(most_at_once(testee)) == 2
        testee.communicate(b"\n")


def test_an_idle_testee_is_seen_where_no_status_says_sleeping(monkeypatch):
    """As on macOS and Windows."""
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        until(system.Idleness(psutil.Process(idle.pid)).holds)
    busy, end = system.Idleness(psutil.Process()), time.process_time() + 0.4
    while time.process_time() < end:
        sum(range(1_000_000))
        assert not busy.holds()

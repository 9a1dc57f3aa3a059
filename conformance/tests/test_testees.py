"""Testees that will not start, hang, flood or scatter processes, and runs that are interrupted."""

import json
import shlex
import signal
import subprocess
import sys

import psutil
import pytest
from support import CLIENT, PLUGWIRE, RAW_PLUGIN, SERVER, judge, until

ONE_CASE = ["-k", "connects-with-its-auth"]
PLUGIN = shlex.join(RAW_PLUGIN)


def assert_gone(pid_file):
    pids = [int(word) for word in pid_file.read_text().split()]
    assert pids

    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    until(lambda: not any(map(is_alive, pids)))


@pytest.mark.parametrize("role", ["plugin", "host"])
def test_a_missing_program_gives_no_verdict(tmp_path, role):
    verdict = judge(tmp_path, "--role", role, "--", tmp_path / "absent")
    assert verdict.code == 3
    assert set(verdict.outcomes.values()) == {"error"}
    assert verdict.output.count("No such file or directory") == 1


@pytest.mark.parametrize("role", ["plugin", "host"])
def test_an_early_exit_is_reported_with_the_end_of_stderr(tmp_path, role):
    verdict = judge(tmp_path, "--role", role, "--", "sh", "-c", "seq 5000 >&2; exit 9")
    assert verdict.code == 3
    assert "exited with code 9 before it" in verdict.output
    assert "4999\n            5000\n" in verdict.output and "4000" not in verdict.output


def test_a_silent_testee_is_waited_for_only_once(tmp_path):
    pids = tmp_path / "pids"
    script = f"echo $$ >> '{pids}'; echo stuck >&2; trap '' TERM; exec sleep 600"
    verdict = judge(tmp_path, "--start-timeout", "1", "--jobs", "3", "--", "sh", "-c", script)
    assert verdict.code == 3
    assert "never connected to the port in CODEHYDRA_PLUGIN_PORT within 1 s" in verdict.output
    assert "stuck" in verdict.output
    assert len(pids.read_text().split()) <= 3
    assert_gone(pids)


def test_a_flood_of_output_is_reported(tmp_path):
    verdict = judge(tmp_path, *ONE_CASE, "--", "sh", "-c", "yes noise >&2")
    assert verdict.code == 3
    assert "flooded its output" in verdict.output and "noise" in verdict.output
    assert len(verdict.output) < 20_000


def test_a_talkative_testee_is_not_held_up(tmp_path):
    script = f"head -c 3000000 /dev/zero; head -c 3000000 /dev/zero >&2; exec {PLUGIN}"
    assert judge(tmp_path, *ONE_CASE, "--", "sh", "-c", script).code == 0


def test_any_request_counts_as_speaking(tmp_path):
    script = (
        "import os, socket, time; port = int(os.environ['CODEHYDRA_PLUGIN_PORT']);"
        "link = socket.create_connection(('127.0.0.1', port));"
        "link.sendall(b'hello\\r\\n\\r\\n'); time.sleep(600)"
    )
    verdict = judge(tmp_path, *ONE_CASE, "--", sys.executable, "-c", script)
    assert (verdict.code, verdict.broken) == (1, {"SIO-REQUEST"})


def test_descendants_end_with_the_run_even_outside_the_group(tmp_path):
    pids = tmp_path / "pids"
    script = f"sleep 600 & echo $! >> '{pids}'; (setsid sleep 600 & echo $! >> '{pids}'); {PLUGIN}"
    assert judge(tmp_path, *ONE_CASE, "--", "sh", "-c", script).code == 0
    assert_gone(pids)


def test_a_launcher_may_hand_over_and_exit(tmp_path):
    assert judge(tmp_path, "-k", "opens-a-session", "--", "sh", "-c", f"{PLUGIN} &").code == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_finished_results_and_leaves_nothing(tmp_path, number):
    pids, report = tmp_path / "pids", tmp_path / "report.json"
    script = f"echo $$ >> '{pids}'; (setsid sleep 600 & echo $! >> '{pids}'); exec {PLUGIN}"
    command = [*PLUGWIRE, "test", "codehydra", *ONE_CASE, "-k", "back-off", "--json", report]
    with subprocess.Popen(
        [*command, "--", "sh", "-c", script], stdout=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout.readline().startswith("PASS")
        run.send_signal(number)
        assert "Interrupted, with 1 cases unfinished" in run.stdout.read()
    assert run.returncode == 3
    assert [case["outcome"] for case in json.loads(report.read_text())["cases"]] == [
        "passed",
        "error",
    ]
    assert_gone(pids)


def test_jobs_bounds_the_live_testees(tmp_path):
    script = f"exec flock --nonblock --no-fork '{tmp_path}/lock' {PLUGIN}"
    verdict = judge(
        tmp_path, "--jobs", "1", "-k", "CH-AUTH-NORMAL", *ONE_CASE, "--", "sh", "-c", script
    )
    assert list(verdict.outcomes.values()) == ["passed"] * 3


def test_templates_variables_and_awkward_paths_reach_the_testee(tmp_path):
    real = tmp_path / "a b"
    real.mkdir()
    (tmp_path / "the link").symlink_to(real)
    script = real / "my plugin.sh"
    script.write_text(
        '[ "$1" = "$MY_PORT" ] && [ "$PLACE" = "<$PLUGWIRE_WORKSPACE>" ] || exit 5\n'
        '[ -z "$CODEHYDRA_PLUGIN_PORT" ] || exit 6\n'
        "mktemp > /dev/null || exit 7\n"
        f"CODEHYDRA_PLUGIN_PORT=$1 exec {shlex.join(CLIENT)}\n"
    )
    verdict = judge(
        real,
        *(
            "-k",
            "auth-names",
            "-k",
            "missing-port",
            "--port-env",
            "MY_PORT",
            "--env",
            "PLACE=<{workspace}>",
        ),
        *("--", "sh", "my plugin.sh", "{port}"),
        cwd=tmp_path / "the link",
        env={"TMPDIR": str(tmp_path / "the link"), "CODEHYDRA_PLUGIN_PORT": "1"},
    )
    assert list(verdict.outcomes.values()) == ["passed", "skipped"], verdict.output
    assert sorted(path.name for path in real.iterdir()) == ["my plugin.sh", "report.json"]


def test_a_host_can_print_its_own_port(tmp_path):
    options = ["--role", "host", "-k", "opens-a-session", "--port-from"]
    assert judge(tmp_path, *options, r'"port":(\d+)', "--", *SERVER).code == 0
    wrong = judge(tmp_path, *options, "listening", "--", *SERVER)
    assert wrong.code == 3 and "'listening', which is not a port" in wrong.output


def test_a_broken_driver_is_no_fault_of_the_testee(tmp_path):
    greet = """exec 3<>/dev/tcp/127.0.0.1/$PLUGWIRE_DRIVER_PORT; echo '{"hello":{}}' >&3"""
    script = f"{greet}; exec {PLUGIN}"
    verdict = judge(tmp_path, "-k", "void-command", "--", "bash", "-c", script)
    assert verdict.code == 3 and "the driver sent an invalid hello" in verdict.output

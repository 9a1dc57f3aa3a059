"""Testees that the runner does not start."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from mutants import mutant_of
from plugwire.engine import system
from support import (
    CLIENT_PROGRAM,
    PLUGWIRE,
    ROOT,
    SERVER_PROGRAM,
    Host,
    Verdict,
    execute,
    free_port,
    judge,
)

EMACS_PLUGIN = ROOT / "examples" / "hivesync" / "emacs-plugin"
DRIVERS = ROOT / "examples" / "attach"
GSON = Path("/usr/share/java/gson.jar")
FRESH = "needs a fresh process (a run without --attach or --connect)"


def emacs(folder):
    return ["emacs", "--batch", "-L", folder, "-l", "hivesync-driver", "-f", "hivesync-driver-run"]


def attached(folder, arguments, testee, **env):
    """Starts one testee, with the variables that the runner prints."""
    report = folder / "report.json"
    words = [*PLUGWIRE, "test", *arguments, "--strict", "--time-scale=5", "--json", report]
    with contextlib.ExitStack() as tidy:
        runner = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True)
        tidy.enter_context(runner)
        tidy.callback(runner.kill)
        while "PLUGWIRE_TIME_SCALE" not in env:
            line = runner.stdout.readline()
            assert line, "the runner printed no variables"
            env |= re.findall(r"^  (\w+)=(.*)", line)
        one = subprocess.Popen(
            list(map(str, testee)),
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
        tidy.enter_context(one)
        # A plugin that outlived its editor would go on knocking at a port that others get.
        tidy.callback(system.kill_tree, one.pid, system.find_process(one.pid))
        output = runner.communicate(timeout=600)[0]
        return Verdict(runner.returncode, output, json.loads(report.read_text()))


def outside_walks(verdict):
    return [each for name, each in verdict.outcomes.items() if not name.startswith("walk-")]


def skipped(verdict):
    return {each["message"] for each in verdict.report["cases"] if each["outcome"] == "skipped"}


def test_one_emacs_is_sent_away_and_is_there_for_the_next_case(tmp_path):
    picked = ["newer-major", "refused-plugin-stays-away", "HS-SHOW-PREVIEW", "NET-NO-PROXY"]
    arguments = [
        "hivesync",
        "--attach",
        "--transport=websocket",
        *(f"-k={each}" for each in picked),
    ]
    verdict = attached(tmp_path, arguments, emacs(EMACS_PLUGIN))
    assert (verdict.code, skipped(verdict)) == (0, {FRESH}), verdict.output
    assert verdict.report["requirements"]["checked"].count("HS-SHOW-PREVIEW") == 1
    assert verdict.outcomes["newer-major"] == verdict.outcomes[picked[1]] == "passed"


@pytest.mark.full
def test_one_emacs_passes_the_whole_suite(tmp_path):
    verdict = attached(
        tmp_path, ["hivesync", "--attach", "--transport=websocket"], emacs(EMACS_PLUGIN)
    )
    assert (verdict.code, skipped(verdict)) == (0, {FRESH}), verdict.output
    assert outside_walks(verdict).count("skipped") <= 6


def test_an_attached_editor_fails_for_its_fault(tmp_path):
    mutant = mutant_of(
        EMACS_PLUGIN, tmp_path, ":preview_token token :text", ':preview_token "" :text'
    )
    arguments = ["hivesync", "--attach", "--transport=websocket", "-k", "HS-SHOW-PREVIEW"]
    verdict = attached(tmp_path, arguments, emacs(mutant))
    assert (verdict.code, verdict.broken) == (1, {"HS-SHOW-PREVIEW"}), verdict.output


@pytest.mark.full
@pytest.mark.parametrize("role", ["plugin", "host"])
@pytest.mark.parametrize("profile", ["codehydra", "codehydra@2", "hivesync", "wormhole"])
def test_one_reference_passes_case_after_case(tmp_path, profile, role):
    how = ["--attach"] if role == "plugin" else ["--connect", f"localhost:{free_port()}"]
    arguments = [profile, "--role", role, *how, "--workspace", tmp_path / "work"]
    program = CLIENT_PROGRAM if role == "plugin" else SERVER_PROGRAM
    verdict = attached(tmp_path, arguments, [program, profile])
    outcomes = outside_walks(verdict)
    assert verdict.code == 0, verdict.output
    assert outcomes.count("passed") > 1.5 * outcomes.count("skipped")


def test_a_running_host_is_tested_and_left_as_it_was(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    picked = [f"-k={each}" for each in ("HS-PING-REPLY", "HS-KILL", "HS-CRASH", "HS-PREVIEW-TIME")]
    with Host(SERVER_PROGRAM, "hivesync", "--port", 0, "--root", tmp_path) as host:
        url = f"ws://127.0.0.1:{host.port}/bridge"
        verdict = judge(tmp_path, "--role", "host", "--connect", url, *picked, profile="hivesync")
        assert host.process.poll() is None
    assert verdict.code == 0, verdict.output
    assert {"HS-PING-REPLY"} == {each[3:] for each in picked} & {
        *verdict.report["requirements"]["checked"]
    }
    assert {each.name for each in tmp_path.iterdir()} == {"mine.txt", "report.json"}


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("hivesync --attach --start-timeout 0.2 --quick", 3, "never connected"),
        ("hivesync --attach --workspace .", 2, "must be empty"),
        ("hivesync --attach -- true", 2, "starts no testee"),
        ("agent --attach", 2, "has no port"),
        ("hivesync --connect 4455", 2, "needs --role host"),
        ("hivesync --role host --connect ws://host.example:1", 2, "on this machine"),
        ("hivesync --role host --connect ws://localhost:1/ws", 2, "is /bridge"),
        ("hivesync --attach --port {taken}", 2, "cannot listen there"),
    ],
)
def test_what_cannot_work_is_told(tmp_path, arguments, code, words):
    (tmp_path / "mine.txt").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        filled = arguments.format(taken=taken.getsockname()[1])
        done = execute(*PLUGWIRE, "test", *filled.split(), cwd=tmp_path)
    assert (done.returncode, words in done.stdout + done.stderr) == (code, True), done
    assert (tmp_path / "mine.txt").exists()


PYTHON_EDITOR = """
import os, subprocess, sys, threading
from plugwire_driver import Driver

plugin, env = [], {name: value for name, value in os.environ.items() if "DRIVER" not in name}
def start(_): plugin.append(subprocess.Popen(sys.argv[1:], env=env))
def stop(_): plugin[-1].kill(); plugin[-1].wait()
Driver({"activate": start, "deactivate": stop}).start()
start(None)
threading.Event().wait()
"""
JAVA_EDITOR = """
import java.util.*;
public class Editor {
  static Process plugin;
  static void start(String[] command) {
    var builder = new ProcessBuilder(command);
    builder.environment().remove("PLUGWIRE_DRIVER_PORT");
    try { plugin = builder.start(); } catch (Exception error) { throw new RuntimeException(error); }
  }
  public static void main(String[] command) throws Exception {
    new PlugwireDriver(
        Map.of("activate", each -> start(command),
               "deactivate", each -> plugin.destroyForcibly().onExit().join()),
        List.of(), Runnable::run).start();
    start(command);
    Thread.sleep(600000);
  }
}
"""


@pytest.mark.parametrize("language", ["python", pytest.param("java", marks=pytest.mark.full)])
def test_a_driver_to_copy_makes_the_plugin_new_for_each_case(tmp_path, language):
    editor = [sys.executable, "-c", PYTHON_EDITOR]
    if language == "java":
        if not (shutil.which("javac") and GSON.exists()):
            pytest.skip("needs Debian's default-jdk-headless and libgoogle-gson-java")
        (tmp_path / "Editor.java").write_text(JAVA_EDITOR)
        sources = (tmp_path / "Editor.java", DRIVERS / "PlugwireDriver.java")
        built = execute(
            "javac", "-Xlint:all,-classfile", "-Werror", "-cp", GSON, "-d", tmp_path, *sources
        )
        assert built.returncode == 0, built.stderr
        editor = ["java", "-cp", f"{GSON}:{tmp_path}", "Editor"]
    arguments = ["codehydra", "--attach", "-k", "SIO-STAY-REFUSED", "-k", "connects-with-its-auth"]
    verdict = attached(
        tmp_path, arguments, [*editor, CLIENT_PROGRAM, "codehydra"], PYTHONPATH=str(DRIVERS)
    )
    assert list(verdict.outcomes.values()) == ["passed", "passed"], verdict.output

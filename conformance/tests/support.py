"""What the tests of every folder share. The C programs under test are the sanitised ones."""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from plugwire import profiles

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "sanitize"
COMPILER = BUILD / "bin" / "plugwirec"
WITH_COMPILER = {"PATH": f"{COMPILER.parent}{os.pathsep}{os.environ['PATH']}"}
SERVER_PROGRAM = str(BUILD / "bin" / "plugwire-server")
CLIENT_PROGRAM = str(BUILD / "bin" / "plugwire-client")
SERVER = [SERVER_PROGRAM, "codehydra"]
CLIENT = [CLIENT_PROGRAM, "codehydra"]
PLUGWIRE = [sys.executable, "-m", "plugwire"]

CODEHYDRA = ROOT / "schemas" / "codehydra" / "v1"
EXTENSION = ROOT / "examples" / "codehydra" / "vscode-extension"
NODE_HOST = ROOT / "examples" / "codehydra" / "node-host"
PEERS = Path(__file__).with_name("peers")
RAW_PLUGIN = [sys.executable, "-S", str(PEERS / "raw_plugin.py")]

OWN_NETWORK = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")
"""Runs a command in a network that has only its own loopback."""

TIMEOUT = 20
"""Only a failing test waits this long."""


def public_data(name, origin):
    path = Path(os.environ.get("PLUGWIRE_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"set PLUGWIRE_TEST_DATA to a folder that has {name}, from {origin}")
    return path


def execute(*command, input=None, env=None, cwd=None, timeout=900):
    return subprocess.run(
        [str(word) for word in command],
        input=input,
        stdin=None if input is not None else subprocess.DEVNULL,
        env={**os.environ, "GITHUB_ACTIONS": "", **(env or {})},
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )


def succeed(*command, **options):
    done = execute(*command, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def until(holds):
    deadline = time.monotonic() + TIMEOUT
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass
class Verdict:
    code: int
    output: str
    report: dict

    @property
    def outcomes(self):
        return {case["id"].rpartition("/")[2]: case["outcome"] for case in self.report["cases"]}

    @property
    def broken(self):
        return {each["requirement"] for case in self.report["cases"] for each in case["findings"]}


def judge(folder, *arguments, command="test", profile="codehydra", under=(), **options):
    """Runs `plugwire test` as a user would. `under` is a command that runs it in turn."""
    report = folder / "report.json"
    done = execute(*under, *PLUGWIRE, command, profile, "--json", report, *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    written = report.read_text() if report.exists() else ""
    return Verdict(done.returncode, done.stdout + done.stderr, json.loads(written or "{}"))


def assert_passes(verdict, *out_of_reach):
    """Nothing failed, warned or was skipped, and every requirement was checked."""
    assert verdict.code == 0, verdict.output
    assert set(verdict.outcomes.values()) == {"passed"}, verdict.output
    # Only VS Code has a window without a folder. Mutants show that it is tried there.
    unchecked = set(verdict.report["requirements"]["unchecked"])
    assert unchecked <= {"CH-NO-FOLDER", "WH-NO-FOLDER", *out_of_reach}, verdict.output


def outcomes_without_a_driver(profile):
    """Of a legal plugin. A walk needs two steps that can run."""

    def can_run(case):
        return sum(map(can_run, case.walk.steps)) > 1 if case.walk else not case.needs

    cases = profiles.find(profile).cases(["plugin"])
    return {case.name: "passed" if can_run(case) else "skipped" for case in cases}


class Program:
    """A running program that takes actions on stdin and prints JSON lines."""

    def __init__(self, *command, env=None):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **(env or {})},
        )
        self.log = []
        self._lines = queue.Queue()
        self._unclaimed = []
        self._last_id = 0
        self._readers = [
            threading.Thread(target=self._drain, args=pair, daemon=True)
            for pair in (
                (self.process.stdout, self._lines.put),
                (self.process.stderr, self.log.append),
            )
        ]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _drain(stream, take):
        with stream:
            for line in stream:
                take(line.decode())

    def expect(self, **members):
        """The first line that has these members."""
        while True:
            for line in self._unclaimed:
                if all(name in line and line[name] == value for name, value in members.items()):
                    self._unclaimed.remove(line)
                    return line
            try:
                self._unclaimed.append(json.loads(self._lines.get(timeout=TIMEOUT)))
            except queue.Empty:
                pytest.fail(
                    f"no line with {members}; got {self._unclaimed[-5:]}; log {self.log[-20:]}"
                )

    def write(self, text):
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def begin(self, action, **members):
        self._last_id += 1
        self.write(json.dumps({"id": self._last_id, "action": action, **members}) + "\n")
        return self._last_id

    def act(self, action, **members):
        return self.expect(id=self.begin(action, **members))

    def command(self, workspace, command, **members):
        return self.act("send_command", workspace=str(workspace), command=command, **members)[
            "result"
        ]

    def wait(self):
        code = self.process.wait(TIMEOUT)
        for reader in self._readers:
            reader.join(TIMEOUT)
        return code

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        """A sanitizer's finding, a leak included, shows in the exit code."""
        self.process.terminate()
        try:
            code = self.wait()
        finally:
            self.process.kill()
            self.process.stdin.close()
        assert kind or code in (0, -9), "".join(self.log[-60:])


class Host(Program):
    def __init__(self, *command, env=None):
        super().__init__(*command, env=env)
        self.port = self.expect(event="listening")["port"]

    def plugin_env(self, workspace):
        return {"CODEHYDRA_PLUGIN_PORT": str(self.port), "PLUGWIRE_WORKSPACE": str(workspace)}

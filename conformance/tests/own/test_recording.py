"""Real peers talk through `plugwire record`, and `plugwire check` judges the transcript."""

import contextlib
import json
import os
import re
import shlex
import signal
import socket
import stat
import subprocess
import time

import pytest
from support import (
    CLIENT_PROGRAM,
    PLUGWIRE,
    SERVER_PROGRAM,
    TIMEOUT,
    Host,
    execute,
    free_port,
    json_lines,
    until,
)


@contextlib.contextmanager
def running(*command, **env):
    words = list(map(str, command))
    with subprocess.Popen(words, env=os.environ | env, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(TIMEOUT)


def listens(port):
    with socket.socket() as trial:
        return trial.connect_ex(("127.0.0.1", port)) == 0


def has(path, *texts):
    return lambda: path.exists() and all(each in path.read_text() for each in texts)


def record(folder, binding, host, plugin, *awaited, then=0, **env):
    path = folder.parent / "session.jsonl"
    recorder = [*PLUGWIRE, "record", folder, "-o", path]
    with contextlib.ExitStack() as tidy:
        if binding.startswith("stdio"):
            script = folder.parent / "plugin"
            script.write_text(f"#!/bin/sh\nexec {shlex.join(map(str, [*recorder, '--', *plugin]))}")
            script.chmod(0o755)
            tidy.enter_context(running(*host, PLUGWIRE_PLUGIN=str(script)))
        else:
            port = free_port()
            tidy.enter_context(running(*host, PLUGWIRE_PORT=str(port)))
            until(lambda: listens(port))
            tidy.enter_context(running(*recorder, "--connect", port, "--", *plugin, **env))
        until(has(path, *awaited))
        time.sleep(then)
    return path


def check(profile, path, *options, env=None):
    report = path.with_suffix(".json")
    done = execute(*PLUGWIRE, "check", profile, path, "--json", report, *options, env=env)
    assert "Traceback" not in done.stderr
    return done, json.loads(report.read_text()) if done.returncode != 2 else None


def blamed(report):
    return [(each["role"], each["requirement"]) for each in report["findings"]]


ANSWERED = {"websocket": "saved", "socketio": '"43', "longpoll": "saved", "stdio": 'result\\":{}'}
ANSWERED |= dict.fromkeys(("stdio-lines", "streamable-http"), ANSWERED["stdio"])


@pytest.mark.parametrize("binding", ANSWERED)
def test_a_good_pair_is_recorded_and_passes(notes, peer, binding):
    """The WebSocket pair compresses, and the Socket.IO pair polls."""
    folder, peers = notes(binding), (peer(binding, "host"), peer(binding, "plugin"))
    path = record(folder, binding, *peers, ANSWERED[binding], TRANSPORTS="polling")
    done, report = check(folder, path)
    assert (done.returncode, report["findings"], report["still_open"]) == (0, [], 0), done.stdout
    answer = "saved" if ANSWERED[binding] == "saved" else "save.reply"
    assert {"save", answer} <= {each["name"] for each in report["messages"]}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_invalid_request_is_blamed_on_its_sender_with_its_line(notes, peer):
    folder = notes("websocket")
    peers = peer("websocket", "host"), peer("websocket", "plugin", ('text: "milk"', "text: 7"))
    path = record(folder, "websocket", *peers, "shopping")
    done, report = check(folder, path)
    assert (done.returncode, blamed(report)) == (1, [("plugin", "MSG-VALID")])
    line = report["findings"][0]["line"]
    assert "shopping" in path.read_text().split("\n")[line - 1]
    assert f"{path}:{line}: " in done.stdout and "/payload/text" in done.stdout


def test_a_missing_ack_is_a_finding_only_once_it_is_due(notes, peer):
    folder = notes("socketio")
    peers = peer("socketio", "host", ('=== "function"', "=== 0")), peer("socketio", "plugin")
    path = record(folder, "socketio", *peers, "shopping", then=0.4)
    assert blamed(check(folder, path, "--reply-timeout", 0.3)[1]) == [("host", "MSG-ANSWERS")]
    done, report = check(folder, path, "--reply-timeout", 600)
    assert (done.returncode, report["still_open"]) == (0, 1)


@pytest.mark.parametrize(("profile", "awaited"), [("hivesync", "pong"), ("wormhole", '"[]"')])
def test_the_references_are_recorded_until_ctrl_c(tmp_path, profile, awaited):
    path, scaled = tmp_path / "session.jsonl", {"PLUGWIRE_TIME_SCALE": "30"}
    with Host(SERVER_PROGRAM, profile, "--port", 0, "--root", tmp_path, env=scaled) as host:
        with running(*PLUGWIRE, "record", profile, "--connect", host.port, "-o", path) as recorder:
            lines = (line.decode().strip() for line in recorder.stdout)
            name, port = next(each for each in lines if "=" in each).split("=")
            with running(CLIENT_PROGRAM, profile, **scaled, **{name: port}):
                until(has(path, awaited))
        assert recorder.returncode == 0
    assert json_lines(path.read_text())[-1]["kind"] == "end"
    done, report = check(profile, path)
    # Empty polls hold no message, so there is nothing to judge.
    assert (done.returncode, report["findings"]) == (0 if profile == "hivesync" else 3, [])


HEAD = {"format": 1, "protocol": "codehydra", "binding": "socketio"}
COMMAND = ("host", '421["command",{"command":"x"}]')


def written(tmp_path, *said, head=HEAD, encoding="utf-8"):
    lines = [
        {"ms": 0, "kind": "message", "connection": 1, "from": role, "text": text}
        for role, text in said
    ]
    path = tmp_path / "written.jsonl"
    path.write_text("".join(json.dumps(each) + "\r\n\r\n" for each in (head, *lines)), encoding)
    return path


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (['431[{"success":true}]'], []),
        (["431[]"], ["MSG-VALID"]),
        (['432[{"success":true}]'], ["MSG-ANSWERS"]),
        (['431[{"success":true}]'] * 2, ["MSG-ANSWERS"]),
        (['431[{"success":\x1b[31m', "9"], ["JSON-WELL-FORMED", "SIO-PACKETS"]),
    ],
)
def test_each_answer_is_held_to_its_request(tmp_path, answers, expected):
    path = written(tmp_path, COMMAND, *(("plugin", each) for each in answers), encoding="utf-16")
    done, report = check("codehydra", path)
    assert (done.returncode, blamed(report)) == (
        bool(expected),
        [("plugin", each) for each in expected],
    )
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("head", "said", "words"),
    [
        (HEAD | {"format": 2}, COMMAND, "has format 2"),
        (HEAD | {"binding": "stdio"}, COMMAND, "recorded on stdio"),
        ([], COMMAND, ":1: this is not a transcript"),
        (HEAD, ("nobody", "2"), ":3: at /from"),
    ],
)
def test_a_bad_transcript_is_refused_with_its_place(tmp_path, head, said, words):
    done, _ = check("codehydra", written(tmp_path, said, head=head))
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("profile", "binding", "text"),
    [
        ("hivesync", "websocket", '{"type":"ping","more":DEEP}'),
        ("codehydra", "socketio", '42["more",DEEP]'),
        ("agent", "stdio", '{"jsonrpc":"2.0","method":"more","params":DEEP}'),
    ],
)
def test_json_too_deep_for_the_runner_is_not_called_malformed(tmp_path, profile, binding, text):
    said = ("plugin", text.replace("DEEP", "[" * 300 + "]" * 300))
    done, report = check(profile, written(tmp_path, said, head=HEAD | {"binding": binding}))
    assert (done.returncode, blamed(report)) == (3, []), done.stdout
    assert "nested more than 200 deep" in done.stdout


@pytest.mark.full
def test_github_obeys_nothing_in_a_transcript(tmp_path):
    path = written(tmp_path, ("plugin", "##[error]x"))
    done, _ = check("codehydra", path, env={"GITHUB_ACTIONS": "true"})
    assert re.match(r"::stop-commands::(\w+)\n.*##\[error].*::\1::\n[^#]*$", done.stdout, re.S)

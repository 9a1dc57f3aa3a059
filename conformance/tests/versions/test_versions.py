"""`plugwire versions`, mostly on a user's own protocol, of which it knows only protocol.json."""

import json
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from mutants import catalogue, mutate
from support import CLIENT, CLIENT_PROGRAM, PLUGWIRE, SERVER, SERVER_PROGRAM, WITH_COMPILER, execute

NOTES = Path(__file__).with_name("notes")
PEER = Path(__file__).with_name("notes_peer.py")
REFUSALS = ["newer-major", "older-major", "major-with-two-digits"]
OTHER_MINORS = ["older-minor", "newer-minor", "minor-ten", "with-a-patch"]
slow = pytest.mark.full

MUTANTS = {each.id: each.edits for each in catalogue.every()}
# In its first run it stops the runner, and gives up on the greeting that is then late.
STALL = """link.send(HELLO)
        if not os.path.exists(mark := __file__ + ".ran"):
            os.mkdir(mark)
            os.system(f"kill -STOP {os.getppid()}; sleep 1; kill -CONT {os.getppid()}")
            return False"""
STARVE = """link.send(HELLO)
        os.system(f"kill -STOP {os.getppid()}; sleep 3.5; kill -CONT {os.getppid()}")
        return False"""
VARIANTS = {
    "exact": MUTANTS["versions/host/VER-SAME-MAJOR"],
    "any-major": MUTANTS["versions/host/VER-OTHER-MAJOR"],
    "retries": MUTANTS["versions/plugin/VER-NO-RETRY"],
    "once": [("    return True", "    return False")],
    "asks": [('is_hello = message["op"] == "hello"', 'is_hello = message["op"] == "welcome"')],
    "idle": [("link.send(SAVE)", "pass")],
    "hasty": [("link.send(HELLO)", "link.send(HELLO); link.send(SAVE)")],
    "unstated": [("link.send(HELLO)", "link.send(SAVE)")],
    "mute": [('== "save"', '== "never"')],
    "invalid-reply": [('"op": "saved",', '"op": "saved", "size": 1,')],
    "stalling": [("link.send(HELLO)", STALL)],
    "starving": [("link.send(HELLO)", STARVE)],
}


def versions(folder, profile, *arguments):
    report = folder / "report.json"
    options = ["--json", report, "--junit", folder / "report.xml", "--time-scale", "4"]
    done = execute(*PLUGWIRE, "versions", profile, *options, *arguments, env=WITH_COMPILER)
    assert "Traceback" not in done.stderr, done.stderr
    return done, json.loads(report.read_text())


def peer(folder, role, version, *changes):
    copy = Path(shutil.copy(PEER, tempfile.mkdtemp(dir=folder)))
    for name in changes:
        for old, new in VARIANTS[name]:
            mutate([copy], old, new)
    return [sys.executable, str(copy), role, version]


@pytest.mark.parametrize(
    ("role", "changes"),
    [("host", []), ("plugin", []), pytest.param("plugin", ["once"], marks=slow)],
)
def test_a_conforming_peer_passes_each_row(tmp_path, role, changes):
    testee = peer(tmp_path, role, "2.3", *changes)
    done, report = versions(tmp_path, NOTES, "--role", role, "--", *testee)
    rows = {row["peer"]: row for row in report["rows"]}
    assert {row["outcome"] for row in rows.values()} == {"passed"}, done.stdout
    assert done.returncode == 0
    offered = [rows[name]["version"] for name in (*OTHER_MINORS, *REFUSALS)]
    assert offered == ["2.2", "2.4", "2.10", "2.3.7", "3.3", "1.9", "20.3"]


@pytest.mark.parametrize(
    ("changes", "outcome"), [(["retries"], "failed"), pytest.param([], "passed", marks=slow)]
)
def test_a_retry_is_seen_where_the_handshake_is_a_request(tmp_path, changes, outcome):
    folder = shutil.copytree(NOTES, tmp_path / "asking")
    members = json.loads((folder / "protocol.json").read_text())
    members["messages"]["hello"] |= {"from": "plugin", "answered_by": ["welcome"]}
    members["messages"]["welcome"] = {"from": "host", "schema": "welcome.json"}
    (folder / "protocol.json").write_text(json.dumps(members))
    hello = json.loads((folder / "messages.json").read_text())["$defs"]["hello"]
    (folder / "welcome.json").write_text(json.dumps(hello).replace("hello", "welcome"))
    done, report = versions(
        tmp_path, folder, "--", *peer(tmp_path, "plugin", "2.3", "asks", *changes)
    )
    rows = {row["peer"]: row for row in report["rows"]}
    assert {rows[name]["outcome"] for name in REFUSALS} == {outcome}, done.stdout
    assert all("VER-NO-RETRY" in rows[name]["requirements"] for name in REFUSALS)


@slow
def test_a_reason_to_skip_every_row_is_told_once():
    done = execute(
        *PLUGWIRE,
        "versions",
        NOTES,
        "--role",
        "host",
        "--",
        sys.executable,
        PEER,
        "host",
        "2.3",
        env={"PATH": ""},
    )
    assert done.returncode == 3 and done.stdout.count("needs vectors") == 1, done.stdout


def test_a_testee_of_another_major_gets_no_verdict(tmp_path):
    done, _ = versions(tmp_path, NOTES, "--", *peer(tmp_path, "plugin", "3.0"))
    assert done.returncode == 3 and "speaks version 3.0" in done.stdout


def builds(folder, role, *peers):
    """Each is a version, and the names of its changes."""
    return [
        f"--{role}={each.replace(' ', '-')}={shlex.join(peer(folder, role, *each.split()))}"
        for each in peers
    ]


def cells(report):
    return [(pair["outcome"], pair["exit_code"]) for pair in report["pairs"]]


def test_other_majors_are_refused_cleanly_and_that_is_fine(tmp_path):
    done, report = versions(
        tmp_path,
        NOTES,
        *builds(tmp_path, "host", "2.3"),
        *builds(tmp_path, "plugin", "2.10", "2.0 idle once", "1.9"),
    )
    assert cells(report) == [("works", 0), ("works", 0), ("refused cleanly", 0)], done.stdout
    assert done.returncode == 0 and "version 2.3" in report["pairs"][0]["message"]
    assert report["pairs"][2]["versions"] == {"host": "2.3", "plugin": "1.9"}
    assert any("by the relay" in line["text"] for line in report["pairs"][1]["transcript"])


def test_a_broken_pair_or_a_refusal_within_a_major_is_a_finding(tmp_path):
    hosts = builds(tmp_path, "host", "2.3 exact", "2.3 invalid-reply", "2.3 mute", "3.0 any-major")
    done, report = versions(tmp_path, NOTES, *hosts, *builds(tmp_path, "plugin", "2.1 any-major"))
    assert cells(report) == [("refused cleanly", 1), *[("broken", 1)] * 3], done.stdout
    messages = [pair["message"] for pair in report["pairs"]]
    for message, part in zip(
        messages, ["within one", "at /size", "no answer", "across"], strict=True
    ):
        assert part in message
    assert done.returncode == 1
    assert "(wrongly refused: 1, broken: 3)" in done.stdout and "cleanly" not in done.stdout
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//failure")) == 4


@slow
def test_a_host_that_takes_only_its_own_version_is_asked_for_that(tmp_path):
    both = [*builds(tmp_path, "host", "2.3 exact"), *builds(tmp_path, "plugin", "3.0")]
    done, report = versions(tmp_path, NOTES, *both)
    assert cells(report) == [("refused cleanly", 0)], done.stdout


def test_an_answer_before_the_versions_are_agreed_counts_for_nothing(tmp_path):
    plugins = builds(tmp_path, "plugin", "2.1 hasty exact", "2.1 unstated")
    done, report = versions(tmp_path, NOTES, *builds(tmp_path, "host", "2.3"), *plugins)
    assert cells(report) == [("refused cleanly", 1), ("broken", 1)], done.stdout


def test_a_plugin_that_retries_after_a_refusal_is_broken(tmp_path):
    plugins = [*builds(tmp_path, "plugin", "1.0 retries"), "--plugin", "gone=no-such-program"]
    done, report = versions(tmp_path, NOTES, *builds(tmp_path, "host", "2.3"), *plugins)
    assert cells(report) == [("broken", 1), ("no verdict", 3)] and done.returncode == 1


def test_a_pair_is_tried_again_if_the_relay_was_stalled(tmp_path):
    both = [*builds(tmp_path, "host", "2.3"), *builds(tmp_path, "plugin", "2.3 stalling")]
    done, report = versions(tmp_path, NOTES, *both)
    assert cells(report) == [("works", 0)] and report["pairs"][0]["doubted"], done.stdout
    assert "  doubted  " in done.stdout and "was stalled" in done.stdout


@slow
def test_a_relay_that_is_always_starved_gives_no_verdict(tmp_path):
    both = [*builds(tmp_path, "host", "2.3"), *builds(tmp_path, "plugin", "2.3 starving")]
    done, report = versions(tmp_path, NOTES, *both)
    assert cells(report) == [("no verdict", 3)], done.stdout
    assert "the runner itself was stalled" in done.stdout


@slow
def test_github_obeys_nothing_that_a_testee_prints():
    testee = ["sh", "-c", "echo ::error::x >&2"]
    done = execute(*PLUGWIRE, "versions", "hivesync", "--", *testee, env={"GITHUB_ACTIONS": "true"})
    assert re.fullmatch(r"::stop-commands::(\w+)\n.*::error::x.*::\1::\n", done.stdout, re.S)


@pytest.mark.parametrize(
    ("profile", "options"),
    [("hivesync", ""), ("hivesync", "--transport http"), ("codehydra", ""), ("wormhole", "")],
)
def test_the_references_pair_on_every_binding_with_a_port(tmp_path, profile, options):
    host, plugin = (
        f"{shlex.quote(program)} {profile}" for program in (SERVER_PROGRAM, CLIENT_PROGRAM)
    )
    done, report = versions(tmp_path, profile, "--host", host, "--plugin", f"{plugin} {options}")
    assert cells(report) == [("works", 0)] and done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["codehydra", "--", *CLIENT], "has no handshake"),
        (["hivesync"], "name the program to test"),
        (["hivesync", "--host", "a"], "needs both"),
        (["hivesync", "--host", "a", "--plugin", "'b"], "No closing quotation"),
        (["hivesync", "--host", "a=x", "--host", "a=y", "--plugin", "b"], "given twice"),
        (["hivesync", "--host", "a", "--plugin", "b", "--", *SERVER], "cannot be combined with"),
    ],
)
def test_wrong_usage_says_what_is_wrong(arguments, message):
    done = execute(*PLUGWIRE, "versions", *arguments)
    assert done.returncode == 2 and message in done.stderr

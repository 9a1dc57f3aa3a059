"""plugwire fuzz on a protocol of the user's own, on each binding."""

import json
import shutil

import pytest
from fuzz_support import assert_clean, assert_found, fuzz

FULL = pytest.mark.full
BINDINGS = ["websocket", "socketio", "longpoll", "stdio", "stdio-lines", "streamable-http"]
HANDLE = 'const isTitle = (value) => typeof value === "string" && value.length > 0;'
DIES = r"""const isTitle = (value) =>
  typeof value === "string" && value.length > 0 && (!/[^ -~]/.test(value) || process.exit(9));"""
SOCKET = 'socket.on("message", (data) => {'
SIDES = [(binding, role) for binding in BINDINGS for role in ("plugin", "host")]


def run(tmp_path, folder, command, role, rounds, *options):
    options = ["--role", role, "--seed", 3, "--rounds", rounds, "--time-scale", 10, *options]
    return fuzz(tmp_path, folder, "--jobs", 2, "--shrink-seconds", 200, *options, "--", *command)


@FULL
@pytest.mark.parametrize(("binding", "role"), SIDES)
def test_a_crash_on_an_odd_title_is_found(tmp_path, notes, peer, binding, role):
    fuzzed = run(tmp_path, notes(binding), peer(binding, role, (HANDLE, DIES)), role, 200)
    assert_found(tmp_path, fuzzed, "crash")


@FULL
@pytest.mark.parametrize(("binding", "role"), SIDES)
def test_nothing_is_found_in_a_sound_peer(tmp_path, notes, peer, binding, role):
    assert_clean(run(tmp_path, notes(binding), peer(binding, role), role, 2))


@pytest.mark.parametrize(
    ("role", "way"),
    [("host", "socket.close(1008)"), pytest.param("plugin", "socket.terminate()", marks=FULL)],
)
def test_closing_on_bad_input_is_no_finding(tmp_path, notes, peer, role, way):
    is_unwanted = 'parse(data)?.type !== "saved" && !react(parse(data)).length'
    closing = f"{SOCKET} if ({is_unwanted}) return {way};"
    command = peer("websocket", role, (SOCKET, closing))
    assert_clean(run(tmp_path, notes("websocket"), command, role, 1, "--strict"))


def test_a_testee_that_does_not_start_has_its_complaint_shown(tmp_path):
    fuzzed = fuzz(tmp_path, "agent", "--", "sh", "-c", "echo no licence key >&2; exit 2")
    assert fuzzed.code == 3 and "stderr    no licence key" in fuzzed.output


@FULL
def test_a_host_may_exit_after_a_message_that_ends(tmp_path, notes, peer):
    messages = json.loads((notes("websocket") / "protocol.json").read_text())["messages"]
    shutil.rmtree(tmp_path / "notes")
    messages["save"]["ends"] = True
    leaving = ("notes.set(note.title, note.text);", "process.exit(0);")
    command = peer("websocket", "host", leaving)
    assert_clean(run(tmp_path, notes("websocket", messages=messages), command, "host", 4))


@FULL
def test_a_valid_request_without_an_answer_is_found(tmp_path, notes, peer):
    picky = (
        'typeof note.text !== "string"',
        'typeof note.text !== "string" || note.text.length > 99',
    )
    fuzzed = run(tmp_path, notes("websocket"), peer("websocket", "host", picky), "host", 200)
    assert_found(tmp_path, fuzzed, "hang")
    assert fuzzed.finding["requirement"] == "MSG-ANSWERS"


def test_a_fault_that_takes_two_messages_is_found_in_a_corpus(tmp_path, notes, peer):
    fault = ("notes.get(asked.title)", 'notes.has("opens sesame") ? 7 : undefined')
    lines = [
        {"type": "save", "request_id": "a", "payload": {"title": title, "text": "t"}}
        for title in ("one", "opens sesame", "three")
    ]
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "a").write_text("".join(f"save {json.dumps(each)}\n" for each in lines))
    folder, command = notes("websocket"), peer("websocket", "host", fault)
    fuzzed = run(tmp_path, folder, command, "host", 1, "--corpus", "corpus")
    (step,) = fuzzed.finding["steps"]
    assert json.loads(step["text"])["payload"]["title"] == "opens sesame"


@FULL
def test_it_can_go_past_a_finding_and_reports_each_once(tmp_path, notes, peer):
    saving = "notes.set(note.title, note.text);"
    loading = "load: (asked) =>"
    faults = [
        (saving, f"if (!note.text) null.first; {saving}"),
        (loading, f"{loading}\n /[^ -~]/.test(JSON.stringify(asked ?? 0)) ? null.second :"),
    ]
    command = peer("websocket", "host", *faults)
    fuzzed = run(tmp_path, notes("websocket"), command, "host", 20, "--keep-going")
    assert fuzzed.report["rounds"] == 20, "a finding has cost the rest of its round"
    causes = [each["stderr"] for each in fuzzed.report["findings"]]
    assert sorted("'first'" in each for each in causes) == [False, True], fuzzed.output
    assert len([*tmp_path.glob("fuzz-*.json")]) == 2 and "2 faults were found" in fuzzed.output


@FULL
def test_a_fault_behind_a_value_that_only_the_author_knows_is_reached(tmp_path, notes, peer):
    folder = notes("websocket")
    sample = {"type": "save", "request_id": "1", "payload": {"title": "q3-plan", "text": "a"}}
    (folder / "cases.py").write_text(f"SAMPLES = {{'save': {sample}}}")
    saving = "notes.set(note.title, note.text);"
    fault = (saving, f"if (note.title === 'q3-plan' && note.text !== 'a') null.a; {saving}")
    fuzzed = run(tmp_path, folder, peer("websocket", "host", fault), "host", 200)
    assert_found(tmp_path, fuzzed, "crash")

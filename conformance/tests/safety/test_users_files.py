"""No command replaces a file that it did not write, and no testee is led to one."""

import json
import os
import resource
import stat

import pytest
from plugwire import saving
from plugwire.confining import OWN, confine
from plugwire.errors import MachineError
from support import CLIENT_PROGRAM, PLUGWIRE, RAW_PLUGIN, ROOT, SERVER_PROGRAM, Host, execute, judge

ONE_CASE = ["test", "codehydra", "-k", "ack-id-zero"]
MINE = '{"name": "mine", "format": 1}\n'
RECORDING = '{"format":1,"protocol":"roo","binding":"stdio"}\n{"ms":1,"kind":"end"}\n'
REQUEST = 'Content-Length: 37\r\n\r\n{"jsonrpc":"2.0","id":1,"method":"a"}'


@pytest.mark.parametrize(
    "line",
    [
        "test codehydra --json mine -- true",
        "test codehydra --junit mine -- true",
        "test codehydra --html mine -- true",
        "test codehydra --known-failures mine --update-known-failures -- true",
        "versions hivesync --json mine -- true",
        "versions hivesync --junit mine --host true --plugin true",
        "fuzz hivesync --json mine -- true",
        "check roo old.jsonl --json mine",
        "record roo -o mine -- true",
    ],
)
@pytest.mark.parametrize("text", [MINE, "requests==2.32\nrich\n"])
def test_a_file_of_the_users_is_refused(tmp_path, line, text):
    (tmp_path / "old.jsonl").write_text(RECORDING)
    (tmp_path / "mine").write_text(text)
    done = execute(*PLUGWIRE, *line.split(), cwd=tmp_path)
    assert (done.returncode, (tmp_path / "mine").read_text()) == (2, text)
    assert "mine is not a " in done.stderr


def test_earlier_reports_stay_until_the_new_ones_are_whole(tmp_path):
    options = ["--json", "j", "--junit", "x", "--html", "h"]
    assert execute(*PLUGWIRE, *ONE_CASE, *options, "--", "false", cwd=tmp_path).returncode == 3
    before = {each: each.read_text() for each in tmp_path.iterdir()}
    (tmp_path / "j").chmod(0o640)
    killing = ["--env", f"TMPDIR={tmp_path}", "--", "sh", "-c", "kill -9 $PPID"]
    scratch = {"TMPDIR": str(tmp_path.parent)}
    assert (
        execute(*PLUGWIRE, *ONE_CASE, *options, *killing, cwd=tmp_path, env=scratch).returncode < 0
    )
    assert {each: each.read_text() for each in tmp_path.iterdir()} == before
    assert execute(*PLUGWIRE, *ONE_CASE, *options, "--", *RAW_PLUGIN, cwd=tmp_path).returncode == 0
    assert all(each.read_text() != before[each] for each in tmp_path.iterdir())
    assert stat.S_IMODE((tmp_path / "j").stat().st_mode) == 0o640


def test_two_reports_do_not_share_a_file_but_may_go_to_a_stream(tmp_path):
    done = execute(*PLUGWIRE, *ONE_CASE, "--json", "r", "--html", "./r", "--", "true", cwd=tmp_path)
    assert done.returncode == 2 and "the same file" in done.stderr
    done = execute(*PLUGWIRE, *ONE_CASE, "--json", "/dev/stderr", "--", *RAW_PLUGIN)
    assert json.loads(done.stderr)["exit_code"] == 0


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "old").write_text("old")
    (tmp_path / "link").symlink_to("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4, before[1]))
    try:
        with pytest.raises(MachineError, match="too large"):
            saving.save(tmp_path / "link", "longer than that", saving.ANY)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
        "old": "old",
        "link": "old",
    }
    saving.save(tmp_path / "link", "new", saving.ANY)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "old").read_text() == "new"


def test_an_update_keeps_the_known_failures_of_another_protocol(tmp_path):
    path, text = tmp_path / "known.txt", "codehydra-next/plugin/a-case  CH-ACK\n"
    path.write_text(text)
    options = ["--known-failures", path, "--update-known-failures"]
    assert execute(*PLUGWIRE, *ONE_CASE, *options, "--", *RAW_PLUGIN).returncode == 0
    assert path.read_text() == text


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "s.jsonl").write_text(RECORDING)
    (tmp_path / "s.jsonl").chmod(0o644)
    return tmp_path / "s.jsonl"


@pytest.mark.parametrize(
    "line",
    ["roo -- ./mistyped", "roo -- true", "hivesync -- ./mistyped", "hivesync --seconds 0.1"],
)
def test_a_recording_of_nothing_keeps_the_earlier_one(recording, line):
    profile, *rest = line.split()
    execute(*PLUGWIRE, "record", profile, "-o", recording, *rest)
    assert [each.read_text() for each in recording.parent.iterdir()] == [RECORDING]


def test_a_whole_recording_replaces_the_earlier_one_and_is_private(recording):
    execute(*PLUGWIRE, "record", "roo", "-o", recording, "--", CLIENT_PROGRAM, "roo", input=REQUEST)
    assert list(recording.parent.iterdir()) == [recording]
    assert recording.read_text().count('"kind":"message"') == 2
    assert stat.S_IMODE(recording.stat().st_mode) == 0o600


def test_a_recording_that_is_killed_keeps_both(recording):
    plugin = ["sh", "-c", "head -c 1 >/dev/null; kill -9 $PPID"]
    execute(*PLUGWIRE, "record", "roo", "-o", recording, "--", *plugin, input=REQUEST)
    assert '"kind":"message"' in recording.read_text()
    assert recording.with_name("s-old.jsonl").read_text() == RECORDING


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize(("options", "is_let_in"), [([], False), (["--allow-other-users"], True)])
def test_the_recorder_lets_no_other_user_through(tmp_path, options, is_let_in):
    with Host(SERVER_PROGRAM, "hivesync", "--port", 0) as host:
        post = [
            "curl",
            "-s",
            "--json",
            '{"type":"ping"}',
            "http://127.0.0.1:{port}/bridge?client=a",
        ]
        other = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *post]
        recorder = ["record", "hivesync", "--connect", host.port, "-o", tmp_path / "s", *options]
        assert ("pong" in execute(*PLUGWIRE, *recorder, "--", *other).stdout) == is_let_in
        assert "pong" in execute(*PLUGWIRE, *recorder, "--", *post).stdout


@pytest.mark.parametrize(
    "line", ["test --quick -k HS-APPLY -k HS-BAD-FILE -k HS-POLL", "fuzz --rounds 16 --seed 1"]
)
def test_a_host_that_serves_its_start_folder_changes_no_file_there(tmp_path, line):
    (project := tmp_path / "project").mkdir()
    names = ["plain.txt", "text", "a.txt", "a.js", "missing.txt", "index.js", "a"]
    for name in names:
        (project / name).write_text("one two three")
    host = ["env", "PLUGWIRE_WORKSPACE=.", "node", ROOT / "examples/hivesync/node-host/main.js"]
    command, *options = line.split()
    verdict = judge(
        tmp_path,
        "--role",
        "host",
        *options,
        "--",
        *host,
        command=command,
        profile="hivesync",
        cwd=project,
    )
    assert verdict.code in (0, 1), verdict.output
    assert {each.name: each.read_text() for each in project.iterdir()} == dict.fromkeys(
        names, "one two three"
    )


@pytest.mark.parametrize(
    ("text", "confined"),
    [
        ('{"a":"/etc/x","b":"/w/kept"}', '{"a":"/w/etc/x","b":"/w/kept"}'),
        ('["\\u002fetc","\\/x","~/x"]', '["/w/etc","/w/x","/w/~/x"]'),
        ('["../../x","/w/../x","a..b","/w-other"]', '["__/__/x","/w/__/x","a..b","/w/w-other"]'),
        ('{"port" : 22,"mcpPort":8e1,"report":22}', '{"port":9,"mcpPort":9,"report":22}'),
        ('{"port":"22","PORT":0,"a_port":65536}', '{"port":"9","PORT":0,"a_port":65536}'),
        ('["see HTTP://example.org/a"]', '["see HTTP://127.0.0.1:9/a"]'),
        ('["file:///etc/x"]', '["file:///w/etc/x"]'),
        (
            '{"file":"a","paths":["b",""],"profile":"c"}',
            '{"file":"@a","paths":["@b",""],"profile":"c"}',
        ),
        (
            '{"mine":"mine","name":["mine\\u0000","ping"]}',
            '{"mine":"@mine","name":["@mine\\u0000","ping"]}',
        ),
        ('{junk "/etc/x', '{junk "/w/etc/x"'),
    ],
)
def test_paths_and_addresses_lead_nowhere_else(tmp_path, monkeypatch, text, confined):
    monkeypatch.chdir(tmp_path)
    for name in ("mine", "ping"):
        (tmp_path / name).touch()
    assert confine(text, "/w", 9, ["ping"]) == confined.replace("@", OWN)

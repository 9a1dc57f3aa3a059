"""The mistakes of a first day get a message that names them, and no verdict on the testee."""

import shlex
import sys

import pytest
from plugwire import cli, profiles
from plugwire.engine.excerpt import excerpt
from plugwire.engine.verdict import NoVerdict
from plugwire.errors import UsageError
from plugwire.session.samples import Samples
from support import COMPILER, execute, judge


@pytest.fixture
def changed(tmp_path):
    """The protocol of `plugwire init`, with a text of one file replaced."""

    def make(file, old, new):
        folder = tmp_path / "notes"
        assert cli.main(["init", str(folder)]) == 0
        (folder / file).write_text((folder / file).read_text().replace(old, new))
        (folder / "vectors.jsonl").write_text(execute(COMPILER, "samples", folder).stdout)
        return profiles.protocol_of(str(folder))

    return make


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("answered_by", "answeredBy", "'answeredBy' means nothing here; did you mean answered_by?"),
        (
            "port_env",
            "portenv",
            "protocol.json:7:16: warning: 'portenv' means nothing here; did you mean port_env?",
        ),
        ("unknown_messages", "unknown", "nothing here; did you mean unknown_messages?"),
    ],
)
def test_a_misspelt_member_of_the_manifest_gets_a_warning(changed, caplog, old, new, words):
    changed("protocol.json", old, new)
    assert words in caplog.text


def test_a_schema_that_is_no_json_is_told_with_its_place(changed):
    with pytest.raises(UsageError, match=r"is unusable: \S+save\.json:\d+:\d+: JSON has no trail"):
        changed("save.json", '"text"]', '"text",]')


def test_a_version_that_has_moved_is_not_blamed_on_the_testee(changed):
    protocol = changed("hello.json", '"version"', '"protocol"')
    with pytest.raises(NoVerdict, match="version at /payload/version"):
        Samples(protocol, {}).sample("hello")


def test_a_message_that_its_schema_has_renamed_is_told(changed):
    with pytest.raises(NoVerdict, match="must allow that name at /type"):
        Samples(changed("save.json", '"save"', '"store"'), {}).sample("save")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "test a program against its protocol"),
        ("test wormhole python3 -u plugin.py", "a program's command goes after `--`"),
        ("explain NOTE-IS-KEPT", "give --profile DIR"),
        ("merge a.json b.json a.json", "a.json is given twice"),
    ],
)
def test_wrong_usage_is_explained(capsys, line, words):
    with pytest.raises(SystemExit, match="2"):
        raise SystemExit(int(cli.main(line.split())))
    assert words in capsys.readouterr().err


def test_a_rerun_is_not_changed_by_the_settings_that_the_run_overrode(tmp_path):
    (tmp_path / "plugwire.toml").write_text('role = "host"')
    words = ["--role", "plugin", "-k", "keeps-trying", "--", "python3 plugin.py"]
    (case,) = judge(tmp_path, *words, profile="wormhole", cwd=tmp_path).report["cases"]
    assert "give each word by itself" in case["message"]
    assert "--no-config" in shlex.split(case["rerun"])


DIES_OF_A_CLOSE = """
import os
from websockets.sync.client import connect
with connect(f"ws://127.0.0.1:{os.environ['NOTES_PORT']}/messages") as socket:
    socket.send('{"type":"load"}')
    try:
        list(socket)
    finally:
        os._exit(1)
"""


def test_an_invalid_message_is_not_made_into_a_crash_by_hanging_up(tmp_path, changed):
    folder = changed("spec.md", "", "").folder
    words = ["-k", "sends-valid", "--", sys.executable, "-c", DIES_OF_A_CLOSE]
    assert judge(tmp_path, *words, profile=folder).broken == {"MSG-VALID"}


PAUSES = """
import os, time, urllib.request
url = f"http://127.0.0.1:{os.environ['WORMHOLE_PORT']}/project/messages/workspace?wait=30"
while True:
    try:
        urllib.request.urlopen(url).read()
    except OSError:
        time.sleep(0.7)
"""


@pytest.mark.full
def test_a_few_ordinary_pauses_show_a_plugins_pace(tmp_path):
    words = ["-k", "pauses-after-an-error-in-words", "--", sys.executable, "-c", PAUSES]
    (case,) = judge(tmp_path, *words, profile="wormhole").report["cases"]
    polls = [each for each in case["transcript"] if each["text"].startswith("GET")]
    assert case["outcome"] == "passed" and len(polls) <= 7


@pytest.mark.parametrize(
    "heading",
    [
        "==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x60",
        "thread 'main' panicked at src/main.rs:2:5:",
        "panic: runtime error: index out of range",
        'Exception in thread "main" java.lang.NullPointerException',
    ],
)
def test_of_a_long_crash_report_the_cause_is_kept(heading):
    log, frames = [f"log {at}" for at in range(40)], [f"    #{at}" for at in range(60)]
    assert excerpt("\n".join([*log, heading, *frames])).split("\n") == [
        heading,
        *frames[:12],
        "...",
        frames[-1],
    ]
    assert excerpt("\n".join([*log, heading])).split("\n") == [*log[-14:], heading]


def test_a_dependency_that_is_not_installed_is_named(tmp_path):
    (tmp_path / "package.json").write_text('{"name": "mine", "main": "main.js"}')
    (tmp_path / "main.js").write_text('require("not-installed");')
    under_node = execute("node", tmp_path / "main.js")
    assert "Cannot find module 'not-installed'" in excerpt(under_node.stderr).split("\n")[0]
    only = ["-k", "connects-with-its-auth"]
    ran = execute(
        sys.executable, "-m", "plugwire", "test", "codehydra", *only, "--vscode", tmp_path
    )
    assert ran.returncode == 3
    assert "Cannot find module 'not-installed'" in ran.stdout


def test_an_error_that_a_testee_outlived_gives_way_to_its_last_lines():
    later = [f"log {at}" for at in range(20)]
    assert excerpt("\n".join(["Error: early", "    at main", *later])).split("\n") == later[-15:]

"""No secret of the user's reaches a report, and the rerun command still works."""

import base64
import json
import shlex

import pytest
from mutants import mutate
from plugwire import hiding
from plugwire.engine.verdict import Broken, Finding
from support import EXTENSION, PEERS, PLUGWIRE, RAW_PLUGIN, SERVER_PROGRAM, Host, execute

SECRET = 's3cr3t/"é"-value'
TRACES = ("s3cr3t", base64.b64encode(SECRET.encode()).decode()[:12])
REPORTS = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html"]
TELLING = """import base64, os, sys, urllib.parse
told = os.environ.get("GIVEN", "") + os.environ.get("CI_TOKEN", "")
spellings = told, urllib.parse.quote(told, safe=""), base64.b64encode(told.encode())
print(*spellings, sys.argv, file=sys.stderr)
"""


@pytest.fixture
def telling(tmp_path_factory):
    """A plugin that prints what it is given, and sends it where a report cuts a line."""
    copy = tmp_path_factory.mktemp("plugin") / "plugin.py"
    copy.write_text(TELLING + (PEERS / "raw_plugin.py").read_text())
    mutate([copy], 'link.send("3")', 'link.send("2" + "x " * 196 + told)')
    return [*RAW_PLUGIN[:-1], copy]


def everything_shown(folder, *words, env=None):
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(folder / "step.md")}
    done = execute(*PLUGWIRE, *words, cwd=folder, env=github | (env or {}))
    written = [each.read_text() for each in folder.iterdir() if each.suffix != ".toml"]
    shown = "".join([done.stdout, done.stderr, *written])
    assert not any(each in shown for each in TRACES), shown
    return done.returncode, shown


def rerun_in(folder):
    return shlex.split(json.loads((folder / "r.json").read_text())["cases"][0]["rerun"])[1:]


FAILING = ["test", "codehydra", "-k", "heartbeat-is-answered", *REPORTS]


def test_a_variable_is_shown_by_its_name_and_comes_back_from_the_environment(tmp_path, telling):
    options = ["--env", f"GIVEN={SECRET}", "--env", "AT=ws://localhost:{port}"]
    code, shown = everything_shown(tmp_path, *FAILING, *options, "--", *telling)
    rerun = rerun_in(tmp_path)
    assert code == 1 and "<GIVEN>" in shown and {"GIVEN", options[-1]} <= set(rerun)
    code, shown = everything_shown(tmp_path, *rerun)
    assert code == 2 and "NAME=VALUE, or set the variable GIVEN" in shown
    done = execute(*PLUGWIRE, *rerun, env={"GIVEN": SECRET})
    assert done.returncode == 1 and "<GIVEN>" in done.stdout


def test_a_value_of_the_settings_file_comes_back_from_there(tmp_path, telling):
    settings = f"shard = '1/1'\n[plugin]\nenv = {{ GIVEN = '{SECRET}' }}"
    (tmp_path / "plugwire.toml").write_text(settings)
    assert everything_shown(tmp_path, *FAILING, "--", *telling)[0] == 1
    done = execute(*PLUGWIRE, *rerun_in(tmp_path), cwd=tmp_path)
    assert done.returncode == 1 and "<GIVEN>" in done.stdout


def test_credentials_of_the_command_and_of_the_environment_are_hidden(tmp_path, telling):
    words = [
        "db://me:s3cr3t-1@here/a?role=b&token=s3cr3t-2",
        "--password",
        "s3cr3t-3",
        "--api-key=s3cr3t-4",
    ]
    code, _ = everything_shown(tmp_path, *FAILING, "--", *telling, *words, env={"CI_TOKEN": SECRET})
    shown = ["db://***@here/a?role=b&token=***", "--password", "***", "--api-key=***"]
    assert (code, rerun_in(tmp_path)[-4:]) == (1, shown)


def test_a_setting_is_hidden_after_a_pass_too(tmp_path):
    words = ["test", "codehydra", "-k", "ack-id-zero", *REPORTS, "--vscode", EXTENSION]
    assert everything_shown(tmp_path, *words, "--setting", f"my.key={SECRET}")[0] == 0
    env = {"PLUGWIRE_SETTING_MY_KEY": SECRET}
    assert everything_shown(tmp_path, *rerun_in(tmp_path), env=env)[0] == 0


def test_the_url_of_a_running_host_is_shown_without_its_credentials(tmp_path):
    words = ["test", "hivesync", "--role", "host", "-k", "greets-and-answers-pings", *REPORTS]
    with Host(SERVER_PROGRAM, "hivesync", "--port", 0) as host:
        url = f"ws://me:s3cr3t@localhost:{host.port}/bridge?token=s3cr3t"
        assert everything_shown(tmp_path, *words, "--connect", url)[0] == 0
        assert everything_shown(tmp_path, *rerun_in(tmp_path))[0] == 0
        assert everything_shown(tmp_path, *words, "--connect", url.replace("ws", "wss"))[0] == 2
        get = ["curl", "-s", "http://127.0.0.1:{port}/bridge?client=a&access_token=s3cr3t&wait=0"]
        recorder = ["record", "hivesync", "--connect", host.port, "-o", "s.jsonl"]
        assert "access_token=***&wait=0" in everything_shown(tmp_path, *recorder, "--", *get)[1]


def test_fuzzing_and_pairing_hide_them_too(tmp_path, telling):
    mutate(
        [telling[-1]],
        "            text = link.receive()",
        "            text = link.receive(); assert len(text) < 150",
    )
    given = ["--env", f"GIVEN={SECRET}", "--json", "r.json"]
    fuzzing = ["fuzz", "codehydra", "--seed", 1, "--shrink-seconds", 0.1, *given, "--", *telling]
    code, shown = everything_shown(tmp_path, *fuzzing)
    assert code == 1 and "<GIVEN>" in shown
    builds = ["--host", "sh -c 'echo $GIVEN >&2' --token s3cr3t", "--plugin", "true"]
    code, shown = everything_shown(tmp_path, "versions", "hivesync", *given, *builds)
    assert code == 3 and "<GIVEN>" in shown


@pytest.fixture
def no_secrets_yet(monkeypatch):
    for name, empty in {"_labels": {}, "_any_secret": None, "_perhaps_ordinary": set()}.items():
        monkeypatch.setattr(hiding, name, empty)


def test_our_sentences_keep_our_own_words_and_no_others(no_secrets_yet):
    given = {"ROLE": "plugin", "KIND": "connection", "PW": "swordfish", "PASSWORD": "runner"}
    hiding.keep_values([*given.items(), ("OP", "notes/zap")])
    hiding.keep_public(["notes/zap"])
    text = "needs a plugin with connections and `notes/zap`"
    assert Broken("X", text, f"{text}, swordfish, runner").finding == Finding(
        "X", text, f"{text}, <PW>, <PASSWORD>"
    )
    assert hiding.hidden(text) == "needs a <ROLE> with <KIND>s and `<OP>`"


def test_a_reason_keeps_them_too(tmp_path):
    words = ["test", "codehydra", "-k", "void-command", "--env", "WHO=driver", "--", *RAW_PLUGIN]
    assert "needs a driver" in everything_shown(tmp_path, *words)[1]


def test_ordinary_text_is_left_alone(no_secrets_yet):
    hiding.keep_values([("DEBUG", "1"), ("FAST", "true"), ("MODE", "test"), ("API_TOKEN", "x")])
    text = 'GET /?EIO=4&sid=abc {"success":true,"id":1,"text":"latest","to":"me@here"}'
    assert hiding.hidden(f"{text} test x") == f"{text} <MODE> <API_TOKEN>"

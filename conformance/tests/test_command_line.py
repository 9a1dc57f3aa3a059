import json
import shlex
import shutil
import sys
from xml.etree import ElementTree

import pytest
from support import CLIENT, CODEHYDRA, COMPILER, PEERS, PLUGWIRE, RAW_PLUGIN, execute, judge

NOISE = "\x1b[2J\x00]]></failure>[bold]\udcff"


def changed_plugin(folder, old, new):
    plugin = folder / "plugin.py"
    noise = f"import os; os.write(2, {NOISE.encode(errors='surrogateescape')!r})\n"
    plugin.write_text(noise + (PEERS / "raw_plugin.py").read_text().replace(old, new))
    return [sys.executable, str(plugin)]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("test codehidra -- x", "did you mean codehydra?"),
        ("test codehydra@9 -- x", "there is no profile"),
        ("test agent --port-env P -- x", "has no port"),
        ("test hivesync --transport smoke -- x", "has websocket and http"),
        ("test codehydra --shard 3/2 -- x", "I from 1 to N"),
        ("test codehydra", "after `--`, or give --vscode DIR"),
        ("test agent", "put its command after `--`\n"),
        ("test codehydra --vscode . -- x", "not both"),
        ("test codehydra --role host --vscode .", "not a host"),
        ("test codehydra --setting a=b -- x", "need --vscode"),
        ("test codehydra --port-from x -- x", "needs --role host"),
        ("test codehydra --role host --port-from ( -- x", "not a regular expression"),
        ("test codehydra --env A -- x", "NAME=VALUE"),
        ("test codehydra --jobs 0 -- x", "above 0"),
        ("test codehydra --time-scale nan -- x", "above 0"),
        ("test codehydra -k opens-a-sesion -- x", "did you mean opens-a-session?"),
        ("test codehydra --quick -k back-off -- x", "leaves out every case"),
        ("test codehydra --json /dev/null/report -- x", "cannot write"),
        ("explain CH-AKC", "did you mean CH-ACK?"),
        ("list nothing", "there is no profile"),
    ],
)
def test_wrong_usage_exits_2_and_says_why(words, complaint):
    done = execute(*PLUGWIRE, *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr and "Traceback" not in done.stderr


def test_list_and_explain_lead_to_each_other():
    assert "codehydra" in execute(*PLUGWIRE, "list").stdout
    case, requirement, *_ = execute(
        *PLUGWIRE, "list", "codehydra@1", "--role", "host"
    ).stdout.split()
    assert f"{requirement}: MUST, binds the host" in execute(*PLUGWIRE, "explain", case).stdout
    assert case in execute(*PLUGWIRE, "explain", requirement.lower()).stdout
    assert "Waived for the host" in execute(*PLUGWIRE, "explain", "CH-EDITOR-ANYWAY").stdout


def test_a_failure_is_a_whole_bug_report_in_every_format(tmp_path):
    plugin = changed_plugin(tmp_path, '"success": True', '"ok": True')
    junit = tmp_path / "out" / "junit.xml"
    verdict = judge(tmp_path, "-k", "burst", "-k", "auth-names", "--junit", junit, "--", *plugin)
    assert verdict.code == 1
    for part in (
        "FAIL codehydra/plugin/burst-of-commands-is-acked\n"
        "  rule      CH-ACK-SHAPE (spec/codehydra.md): ",
        "\n  expected  a valid `command.reply`\n  received  [{",
        ' ms   runner -> testee  421["command",',
        "\n  stderr    \\x1b[2J\\x00]]></failure>[bold]\ufffd",
        "\n  rerun     plugwire test codehydra -k burst-",
        "requirements checked",
    ):
        assert part in verdict.output

    passed, failed = verdict.report["cases"]
    assert verdict.report["format"] == 1
    assert (passed["outcome"], passed["requirements"], passed["message"]) == (
        "passed",
        ["CH-AUTH-WORKSPACE", "CH-NO-FOLDER"],
        "",
    )
    assert (failed["outcome"], failed["requirements"]) == ("failed", ["CH-ACK-SHAPE"])
    assert execute(*PLUGWIRE, *shlex.split(failed["rerun"])[1:]).returncode == 1

    (suite,) = ElementTree.parse(junit).getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "]]></failure>" in suite.find("testcase/failure").text


def test_a_broken_should_fails_only_under_strict(tmp_path):
    options = ["-k", "symbolic-link", "--", *changed_plugin(tmp_path, "normpath", "realpath")]
    lenient, strict = judge(tmp_path, *options), judge(tmp_path, "--strict", *options)
    assert (lenient.code, *lenient.outcomes.values()) == (0, "warned")
    assert (strict.code, *strict.outcomes.values()) == (1, "failed")


def test_skipped_is_never_passed(tmp_path):
    skipped, judged = ["-k", "void-command"], ["-k", "auth-names"]
    assert judge(tmp_path, *skipped, "--", *RAW_PLUGIN).code == 3
    assert judge(tmp_path, *skipped, *judged, "--", *RAW_PLUGIN).code == 0
    assert judge(tmp_path, *skipped, *judged, "--no-skips", "--", *RAW_PLUGIN).code == 3


def test_quick_leaves_out_the_slow_cases_and_says_so(tmp_path):
    verdict = judge(
        tmp_path, "--quick", "--no-skips", "-k", "back-off", "-k", "auth-names", "--", *CLIENT
    )
    assert (verdict.code, list(verdict.outcomes)) == (0, ["auth-names-the-workspace"])
    assert "left out by --quick\n      CH-RETRY-FOREVER, CH-BACKOFF" in verdict.output


def test_a_folder_brings_its_own_schemas_and_needs_fresh_vectors(tmp_path):
    folder = shutil.copytree(CODEHYDRA, tmp_path / "my protocol")
    options = ["-k", "every-valid", "-k", "auth-names", "--", *CLIENT]
    auth = folder / "auth.json"
    auth.write_bytes(auth.read_text().replace("\n", "\r\n").encode("utf-16"))
    without_compiler = {"PATH": str(tmp_path)}
    assert (
        list(judge(tmp_path, *options, profile=folder, env=without_compiler).outcomes.values())
        == ["passed"] * 2
    )

    auth.write_text(json.dumps({"type": "object"}))
    stale = judge(tmp_path, *options, profile=folder, env=without_compiler)
    assert stale.outcomes["every-valid-command-is-acked"] == "skipped"
    assert "plugwirec samples" in stale.output
    renewed = judge(tmp_path, *options, profile=folder, env={"PATH": str(COMPILER.parent)})
    assert renewed.outcomes["every-valid-command-is-acked"] == "passed"

    auth.write_text(json.dumps({"required": ["token"]}))
    assert judge(tmp_path, *options, profile=folder).broken == {"CH-AUTH"}
    auth.write_text('{\n  "type": "object",\n}')
    damaged = judge(tmp_path, *options, profile=folder)
    assert damaged.code == 2 and "JSON has no trailing commas" in damaged.output

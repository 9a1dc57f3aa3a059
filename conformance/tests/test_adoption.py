"""What a team needs to put the suite in CI: settings, known failures, shards and reports."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from mutants import mutate
from support import PEERS, PLUGWIRE, RAW_PLUGIN, ROOT, execute, judge

FAILS, PASSES = "heartbeat-is-answered", "ping-frame-gets-a-pong-frame"
PICK = ["-k", FAILS, "-k", PASSES]
HOSTILE = "</pre><script>alert(1)</script>\n\n::error::forged \x1b[31m"


@pytest.fixture
def faulty(tmp_path):
    """A plugin that answers a ping with a ping, and prints what must stay text."""
    copy = tmp_path / "plugin.py"
    copy.write_text(f"print({HOSTILE!r}, flush=True)\n" + (PEERS / "raw_plugin.py").read_text())
    mutate([copy], 'link.send("3")', 'link.send("2")')
    return ["--", *RAW_PLUGIN[:-1], copy]


def test_known_failures_are_written_and_then_held_to(tmp_path, faulty):
    path = tmp_path / "known.txt"
    options = [*PICK, "--known-failures", path]
    assert judge(tmp_path, *options, *faulty).code == 2
    assert judge(tmp_path, *options, "--update-known-failures", *faulty).code == 0
    header, entry = path.read_text().splitlines()
    assert entry.startswith(f"codehydra/plugin/{FAILS}  ") and "SIO-NO-PING" in entry
    others = "codehydra/host/another\nhivesync/plugin/another\n"
    path.write_text(f"{header}\n{entry}  # ours\n{others}", "utf-16", newline="\r\n")
    verdict = judge(tmp_path, *options, "--junit", tmp_path / "r.xml", *faulty)
    assert (verdict.code, verdict.outcomes) == (0, {FAILS: "known", PASSES: "passed"})
    assert len(ElementTree.parse(tmp_path / "r.xml").findall(".//skipped")) == 1

    mended = judge(tmp_path, *options, "--", *RAW_PLUGIN)
    assert mended.code == 1 and f"it passed, but {path}:2 lists it" in mended.output
    assert judge(tmp_path, *options, "--update-known-failures", "--", *RAW_PLUGIN).code == 0
    assert path.read_text() == f"{header}\n{others}"


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (FAILS, 0, "known"),
        (f"{FAILS} CH-ACK", 1, "SIO-NO-PING"),
        (f"{FAILS}\n{PASSES}s", 1, f"no such case; did you mean codehydra/plugin/{PASSES}?"),
        (f"{FAILS}\ncodehidra/plugin/{PASSES}", 1, "no such case"),
        (f"{FAILS} because", 2, "known.txt:1: because is not a requirement"),
        (f"{FAILS}\n{FAILS}", 2, "also on line 1"),
        ("# plugwire known failures, format 2", 2, "format 2"),
    ],
)
def test_an_entry_excuses_only_what_it_names(tmp_path, faulty, text, code, message):
    (tmp_path / "known.txt").write_text(text)
    verdict = judge(tmp_path, "-k", FAILS, "--known-failures", tmp_path / "known.txt", *faulty)
    assert verdict.code == code and message in verdict.output, verdict.output


def test_shards_merge_into_the_whole_run(tmp_path, faulty):
    pick = [*PICK, "-k", "opens-a-session"]
    whole = judge(tmp_path, *pick, *faulty).report
    shards = [tmp_path / f"{index}.json" for index in (1, 2, 3)]
    for index, path in enumerate(shards, 1):
        assert len(judge(tmp_path, *pick, "--shard", f"{index}/3", *faulty).outcomes) == 1
        (tmp_path / "report.json").rename(path)

    def merge(*reports):
        return execute(*PLUGWIRE, "merge", *reports, "--json", tmp_path / "merged.json")

    done = merge(*shards)
    merged = json.loads((tmp_path / "merged.json").read_text())
    assert done.returncode == whole["exit_code"] == 1 and f"-k {FAILS} --" in done.stdout
    assert merged["requirements"] == whole["requirements"]
    outcomes = [{each["id"]: each["outcome"] for each in run["cases"]} for run in (merged, whole)]
    assert outcomes[0] == outcomes[1]

    passing = [path for path in shards if json.loads(path.read_text())["exit_code"] == 0]
    assert merge(*passing).returncode == 3
    (tmp_path / "copy.json").write_text(shards[0].read_text())
    (tmp_path / "whole.json").write_text(json.dumps(whole))
    (tmp_path / "odd.json").write_text(json.dumps(whole | {"cases": [7]}))
    for name, cause in {
        "copy": "same shard",
        "whole": "not shards of",
        "odd": "not a report",
    }.items():
        done = merge(shards[0], tmp_path / f"{name}.json")
        assert done.returncode == 2 and cause in done.stderr


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_testees_text_stays_text_in_every_report(tmp_path, faulty):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "step.md")}
    verdict = judge(tmp_path, "-k", FAILS, "--html", tmp_path / "page.html", *faulty, env=env)
    page, step = (Page((tmp_path / name).read_text()) for name in ("page.html", "step.md"))
    for each in (page, step):
        assert "does not conform" in each.text and "SIO-NO-PING" in each.text
        assert "script" not in dict(each.tags) and "\x1b" not in each.text
    assert "\n\n" not in (tmp_path / "step.md").read_text().strip()
    assert ("div", {"class": "line received"}) in page.tags
    targets = {f"#{found['id']}" for _, found in page.tags if "id" in found}
    assert {found["href"] for _, found in page.tags if "href" in found} <= targets

    token = re.match(r"::stop-commands::(\w+)\n", verdict.output)[1]
    shown, obeyed = verdict.output.split(f"::{token}::\n")
    assert "\x1b" not in shown
    assert re.fullmatch(rf"::error title=codehydra/plugin/{FAILS}::[^\n]+\n", obeyed)


def test_settings_come_from_the_file_and_the_command_line_wins(tmp_path):
    checking = ["sh", "-c", 'test "$A $B $C" = "1 true 3" && exec "$@"', "sh"]
    (tmp_path / "plugwire.toml").write_text(
        f'profile = "codehydra"\nk = ["{FAILS}"]\njson = "a.json"\nenv = {{ A = 1 }}\n'
        f"[plugin]\ncommand = {json.dumps(checking + RAW_PLUGIN)}\n"
        f"env = {{ B = true }}\nstrict = true\n"
        '[host]\ncommand = ["false"]\n'
    )
    assert execute(*PLUGWIRE, "test", "-k", PASSES, "--env", "C=3", cwd=tmp_path).returncode == 0
    (case,) = json.loads((tmp_path / "a.json").read_text())["cases"]
    assert (
        case["id"].endswith(PASSES)
        and "--strict --values-from plugwire.toml --env C " in case["rerun"]
    )
    assert execute(*PLUGWIRE, "test", "--", "false", cwd=tmp_path).returncode == 3
    assert "give a PROFILE" in execute(*PLUGWIRE, "test", "--no-config", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[host]\nstrikt = true", "no setting strikt; did you mean strict?"),
        ('strict = "yes"', "strict: true or false"),
        ("jobs = 0", "jobs: '0' is not a whole number"),
        ('command = "node x.js"', "a list of words"),
        ("format = 2", "format 2"),
        ("strict", "line 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "plugwire.toml").write_text(text + "\n")
    done = execute(*PLUGWIRE, "test", "codehydra", "--", "false", cwd=tmp_path)
    assert done.returncode == 2 and "plugwire.toml: " in done.stderr and message in done.stderr


def test_the_manuals_settings_are_read(tmp_path):
    text = re.search(r"```toml\n(.*?)```", (ROOT / "docs/guides/ci.md").read_text(), re.DOTALL)[1]
    (tmp_path / "plugwire.toml").write_text(text)
    (tmp_path / "extension").symlink_to(ROOT / "examples/codehydra/vscode-extension")
    done = execute(*PLUGWIRE, "test", "-k", PASSES, "--update-known-failures", cwd=tmp_path)
    assert done.returncode == 0 and (tmp_path / "known-failures.txt").exists(), done.stderr

"""The reference host's commands."""

import json
import os
import random
import stat
import subprocess
import zipfile

import pytest
from support import CLIENT_PROGRAM, ROOT, execute

EXAMPLES = ROOT / "examples" / "roo"


def listed(desk):
    return json.loads(desk.run("--list", "--json").stdout)


def test_a_package_installs_and_runs(desk):
    assert desk.run("--pack", EXAMPLES / "regex-linter").stdout == "regex-linter-1.0.0.zip\n"
    desk.run("--install", "regex-linter-1.0.0.zip")
    desk.run("--install", EXAMPLES / "python-detector")
    (desk.workspace / "a.py").write_text("# 🔌 TODO\r\nx = ('🔌', $)\r\n", "utf-16")
    assert desk.run("--analyze", "a.py", code=1).stdout == (
        "a.py:1:6: info: unfinished work [regex-linter/TODO]\n"
        "a.py:2:12: error: invalid syntax [python-syntax/SYNTAX_ERROR]\n"
    )
    desk.run("--disable", "python-syntax")
    (desk.home / "settings.json").write_text('{"configuration": {"regex-linter": {"rules": []}}}')
    assert desk.run("--analyze", "a.py").stdout == ""


def test_model_output_is_checked(desk):
    (desk.workspace / "answer").write_text("Here:\n```js\n// ... rest of the code\n")
    words = ["--extensions", EXAMPLES, "--type", "llm_output", "--analyze", "answer", "--json"]
    findings = json.loads(desk.run(*words, code=1).stdout)["findings"]
    assert [each["error"]["errorCode"] for each in findings] == ["OPEN_CODE_BLOCK", "ABRIDGED_CODE"]


def test_exit_codes_tell_findings_from_no_verdict(desk):
    for name, text in {"good.json": "[]", "bad.json": "[1,]", "other.txt": "["}.items():
        (desk.workspace / name).write_text(text)
    words = ["--plugin", CLIENT_PROGRAM, "--analyze"]
    desk.run(*words, "good.json")
    assert desk.run(*words, "bad.json", code=1).stdout.startswith(
        "bad.json:1:3: error: JSON has no"
    )
    assert "no detector" in desk.run(*words, "other.txt", code=3).stderr
    assert "cannot read absent" in desk.run(*words, "absent", "good.json", code=2).stderr
    assert "outside the workspace" in desk.run(*words, ROOT / "README.md", code=2).stderr


def test_an_extension_cannot_steer_the_terminal(desk):
    desk.install("a", r"console.log('\x1b[2J'); return found('a\x1b[2J\nb');")
    (desk.workspace / "a.txt").touch()
    done = desk.run("--analyze", "a.txt", code=1)
    assert done.stdout == "a.txt:1:1: info: a?[2J b [a/E]\n"
    assert "\x1b" not in done.stderr


def test_a_terminal_is_asked_about_each_permission(desk):
    words = [*desk.command, "--install", desk.write("a", permissions=["network", "secrets"])]
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb", 0) as typed, os.fdopen(terminal) as stdin:
        typed.write(b"\ny\n")
        subprocess.run(words, stdin=stdin, check=True, capture_output=True, timeout=20)
    assert listed(desk)["granted"] == ["secrets"]


def test_an_update_needs_consent_for_what_it_adds(desk):
    desk.install("a", permissions=["secrets", "workspace:read"])
    desk.run("--disable", "a")
    update = desk.write("a", version="1.1.0", permissions=["secrets", "network"])
    assert "--grant a network" in desk.run("--install", update).stderr
    assert (
        listed(desk).items()
        >= {"version": "1.1.0", "enabled": False, "granted": ["secrets"]}.items()
    )
    assert "does not ask" in desk.run("--grant", "a", "workspace:read", code=2).stderr
    desk.run("--grant", "a", "network")
    desk.run("--revoke", "a", "secrets")
    desk.run("--enable", "a")
    assert (
        desk.run("--list").stdout == "a 1.1.0 by tests: enabled; network, secrets (not granted)\n"
    )


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"engines": {"rooCode": "^2"}}, "package.json:6:16: /engines/rooCode: the range excludes"),
        ({"main": "../x.js"}, "/main: expected a path inside"),
        ({"main": "out/x.js"}, "is not built"),
        ({"permissions": ["root"]}, "/permissions/0"),
        ({"publisher": "another"}, "uninstall that first"),
    ],
)
def test_a_refused_update_changes_nothing(desk, members, message):
    desk.install("a")
    before = desk.stored(), listed(desk)
    update = desk.write("a", version="2.0.0", **members)
    assert message in desk.run("--install", update, code=2).stderr
    assert (desk.stored(), listed(desk)) == before


@pytest.mark.parametrize("entry", ["../../../out", "a/../../out", "..\\out", "ABSOLUTE", "link"])
def test_an_entry_that_leaves_the_folder_is_refused(desk, entry):
    package = desk.folder / "package.zip"
    with zipfile.ZipFile(package, "w") as archive:
        for each in desk.write("a").iterdir():
            archive.write(each, each.name)
        info = zipfile.ZipInfo(entry.replace("ABSOLUTE", str(desk.folder / "out")))
        info.external_attr = (stat.S_IFLNK if entry == "link" else stat.S_IFREG) << 16
        archive.writestr(info, "..")
    assert "the entry" in desk.run("--install", package, code=2).stderr
    assert desk.stored() == []
    assert list(desk.folder.rglob("out")) == []


def test_a_name_cannot_lead_out_of_the_home(desk):
    desk.install("a")
    for name in ("..", "../extensions", ""):
        desk.run("--uninstall", name, code=2)
    assert listed(desk)["name"] == "a"


def test_the_validator_chooses_an_action(desk):
    fix = {"actionId": "fix", "description": "Fix", "command": "go"}
    folder = desk.write("a", f"return found('x', {{ suggestedActions: [{json.dumps(fix)}] }});")
    with desk.serve("--extensions", folder) as host:
        (found,) = host.act("analyze", target={"targetType": "code_diff", "content": ""})[
            "findings"
        ]
        assert not host.act("resolve", finding=found["number"], actionId="other")["ok"]
        host.act("resolve", finding=found["number"], actionId="fix")
        assert host.expect(event="approved", by="validator")["suggestion"] == fix
        assert host.act("list_queue")["findings"] == []
        assert host.act("list_problems")["findings"] == [found]


def test_the_users_own_files_in_the_home_stay(desk):
    (desk.home / "draft").mkdir(parents=True)
    (desk.home / "draft/essay").touch()
    desk.install("a")
    desk.run("--disable", "a")
    desk.run("--uninstall", "a")
    assert desk.stored() == ["draft/essay"]
    assert not list(desk.home.glob(".*"))


def test_packing_replaces_only_a_package_and_leaves_credentials_out(desk):
    folder = desk.write("a")
    for name in (".env.local", ".npmrc", "a-0.9.0.zip"):
        (folder / name).write_text("mine")
    told = desk.run("--pack", folder, "--output", folder / ".npmrc", code=2).stderr
    assert "did not write" in told
    assert (folder / ".npmrc").read_text() == "mine"
    for _ in range(2):
        desk.run("--pack", folder)
    with zipfile.ZipFile(desk.workspace / "a-1.0.0.zip") as archive:
        assert archive.namelist() == ["extension.js", "package.json"]


@pytest.mark.parametrize("command", ["--pack", "--install"])
def test_what_usually_holds_secrets_is_left_out_and_named(desk, command):
    folder = desk.write("a")
    (folder / "lib").mkdir()
    secret = [".env", ".envrc", "id_rsa", "lib/.netrc"]
    for name in secret:
        (folder / name).write_text("mine")
    (folder / "settings").symlink_to(".env")
    (folder / "lib/.env").symlink_to(desk.workspace)
    told = desk.run(command, folder).stderr
    named = [line.rpartition("holds secrets: ")[2] for line in told.splitlines()]
    assert sorted(named) == sorted([*secret, "settings", "lib/.env"])
    if command == "--pack":
        desk.run("--install", "a-1.0.0.zip")
    code = desk.home / "extensions/a/code"
    assert sorted(each.name for each in code.rglob("*")) == ["extension.js", "package.json"]


def test_a_package_is_written_through_its_link_and_only_when_complete(desk):
    folder = desk.write("a")
    desk.run("--pack", folder, "--output", "real.zip")
    (desk.workspace / "link.zip").symlink_to("real.zip")
    (folder / "more.js").touch()
    desk.run("--pack", folder, "--output", "link.zip")
    os.mkfifo(folder / "pipe")
    desk.run("--pack", folder, "--output", "link.zip", code=2)
    with zipfile.ZipFile(desk.workspace / "real.zip") as archive:
        assert "more.js" in archive.namelist()
    assert sorted(each.name for each in desk.workspace.iterdir()) == ["link.zip", "real.zip"]


def test_uninstalling_removes_nothing_of_the_users(desk):
    mine = ["data/a/photo", "data/b/photo", "extensions/b/package.json"]
    for name in mine:
        (desk.home / name).parent.mkdir(parents=True)
        (desk.home / name).touch()
    desk.install("a")
    desk.run("--uninstall", "a")
    desk.run("--uninstall", "b", "--keep-data", code=2)
    assert desk.stored() == mine


def test_a_detector_that_is_not_registered_is_no_verdict(desk):
    declared = {"errorDetectors": [{"id": "main"}, {"id": "absent"}]}
    desk.install("a", "return null;", contributes=declared)
    (desk.workspace / "a.txt").touch()
    told = desk.run("--analyze", "a.txt", code=3).stderr
    assert "a/absent gave no result: the detector is not registered" in told


@pytest.mark.parametrize("words", [["--install"], ["--output", "../home/a.zip", "--pack"]])
def test_a_full_disk_is_the_machines_fault(desk, words):
    folder = desk.write("a")
    (folder / "large").write_bytes(random.Random(1).randbytes(1 << 20))
    desk.home.mkdir()
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", desk.home]
    done = execute(*small, *desk.command, *words, folder, cwd=desk.workspace)
    assert done.returncode == 3 and "No space left" in done.stderr, done.stderr

"""Our references and examples pass the suite, pair with each other, and check their versions."""

import json
import shlex

import pytest
from plugwire import profiles
from support import CLIENT_PROGRAM, PLUGWIRE, ROOT, SERVER_PROGRAM, assert_passes, execute, judge

EXAMPLES = ROOT / "examples" / "agent"
ADAPTER = [CLIENT_PROGRAM, "agent"]
HOST = [SERVER_PROGRAM, "agent"]
NODE_ADAPTER = ["node", str(EXAMPLES / "node-adapter" / "main.js")]
NODE_HOST = ["node", str(EXAMPLES / "node-host" / "main.js")]

each_scale = pytest.mark.parametrize("scale", ["4", pytest.param("1", marks=pytest.mark.full)])


def strictly(folder, role, scale, command, *more):
    options = ["--strict", "--time-scale", scale, "--jobs", "16", "--role", role, *more]
    return judge(folder, *options, "--", *command, profile="agent")


@each_scale
@pytest.mark.parametrize(
    ("role", "command"), [("plugin", ADAPTER), pytest.param("host", HOST, marks=pytest.mark.full)]
)
def test_the_references_pass_everything(tmp_path, role, command, scale):
    assert_passes(strictly(tmp_path, role, scale, command, "--no-skips"))


@pytest.mark.full
@pytest.mark.parametrize("scale", ["4", "1"])
@pytest.mark.parametrize(("role", "command"), [("plugin", NODE_ADAPTER), ("host", NODE_HOST)])
def test_the_examples_pass_all_that_applies_to_them(tmp_path, role, command, scale):
    verdict = strictly(tmp_path, role, scale, command)
    assert verdict.code == 0, verdict.output
    assert verdict.outcomes == {
        case.name: "skipped"
        if case.name.startswith("opencode-") or "version_agreed" in case.needs
        else "passed"
        for case in profiles.find("agent").cases([role])
    }, verdict.output


def versions(folder, *arguments, profile="agent"):
    report = folder / "versions.json"
    done = execute(
        *PLUGWIRE, "versions", profile, "--time-scale", "4", "--json", report, *arguments
    )
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done, json.loads(report.read_text())


def test_each_host_works_with_each_adapter(tmp_path):
    builds = [("--host", HOST), ("--host", NODE_HOST)]
    builds += [("--plugin", ADAPTER), ("--plugin", NODE_ADAPTER)]
    done, _ = versions(tmp_path, *(f"{flag}={shlex.join(words)}" for flag, words in builds))
    assert done.returncode == 0, done.stdout
    assert "refused" not in done.stdout and "works" in done.stdout


@pytest.mark.full
@pytest.mark.parametrize(
    ("role", "command"), [("plugin", ADAPTER), pytest.param("host", HOST, marks=pytest.mark.full)]
)
def test_versions_needs_only_a_protocol_folder(tmp_path, role, command):
    folder = tmp_path / "other"
    folder.mkdir()
    for schema in (ROOT / "schemas/agent/v1").iterdir():
        text = schema.read_text().replace('"name": "agent"', '"name": "other"')
        (folder / schema.name).write_text(text)
    samples = execute(ROOT / "build/bin/plugwirec", "samples", folder).stdout
    (folder / "vectors.jsonl").write_text(samples)
    done, _ = versions(tmp_path, "--role", role, "--", *command, profile=folder)
    assert done.returncode == 0, done.stdout

import shutil

import pytest
from support import (
    CLIENT_PROGRAM,
    PLUGWIRE,
    ROOT,
    SERVER_PROGRAM,
    Program,
    assert_passes,
    execute,
    judge,
)

EXAMPLES = ROOT / "examples" / "roo"
full = pytest.mark.full


@pytest.mark.parametrize("scale", ["2", pytest.param("1", marks=full)])
@pytest.mark.parametrize("role", [pytest.param("plugin", marks=full), "host"])
def test_the_references_pass_strictly(tmp_path, role, scale):
    program = SERVER_PROGRAM if role == "host" else CLIENT_PROGRAM
    options = ["--strict", "--no-skips", "--role", role, "--time-scale", scale]
    assert_passes(judge(tmp_path, *options, "--", program, "roo", profile="roo"))


@pytest.mark.parametrize(
    ("example", "cases"),
    [
        ("regex-linter", "findings-are-valid"),
        pytest.param("regex-linter", "", marks=full),
        ("output-checker", "findings-are-valid"),
        pytest.param("output-checker", "", marks=full),
        pytest.param("python-detector", "", marks=full),
    ],
)
def test_the_examples_pass_strictly(tmp_path, example, cases):
    options = ["--strict", "-k", cases or "roo/", "--extension", EXAMPLES / example]
    verdict = judge(tmp_path, *options, profile="roo")
    assert verdict.code == 0, verdict.output
    # Only a driver shows which minor is used.
    assert {name for name, each in verdict.outcomes.items() if each != "passed"} <= {
        "lower-minor-is-used"
    }


@full
def test_the_example_host_passes_strictly(tmp_path):
    host = ["--role", "host", "--", "node", EXAMPLES / "node-host" / "main.js"]
    assert_passes(judge(tmp_path, "--strict", "--time-scale", 2, *host, profile="roo"))


@full
def test_the_example_host_runs_an_example_extension(tmp_path):
    shutil.copytree(EXAMPLES / "regex-linter", tmp_path / "regex-linter")
    env = {"PLUGWIRE_EXTENSIONS": str(tmp_path)}
    target = {"targetType": "file_content", "content": "// TODO\n", "languageId": "javascript"}
    with Program("node", EXAMPLES / "node-host" / "main.js", env=env) as host:
        answer = host.act("analyze", target=target)
    assert [each["extension"] for each in answer["findings"]] == ["regex-linter"], answer


@full
@pytest.mark.parametrize(("wanted", "code"), [(">=0.5 <2", 0), ("^2.0.0", 1)])
def test_versions_checks_the_engine_range(desk, wanted, code):
    folder = desk.write("a", engines={"rooCode": wanted})
    done = execute(*PLUGWIRE, "versions", "roo", "--extension", folder)
    assert done.returncode == code, done.stdout + done.stderr
    assert "ROO-ENGINE" in done.stdout


@full
def test_the_references_can_be_paired(tmp_path):
    builds = ["--host", f"{SERVER_PROGRAM} roo", "--plugin", f"{CLIENT_PROGRAM} roo"]
    done = execute(*PLUGWIRE, "versions", "roo", *builds, env={"XDG_DATA_HOME": str(tmp_path)})
    assert done.returncode == 0, done.stdout + done.stderr

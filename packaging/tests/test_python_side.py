"""The two wheels, the GitHub action and the pre-commit hook. These download from the index."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
import yaml
from support import EXTENSION, ROOT, execute

pytestmark = pytest.mark.full

NO_COMPILER = {"CC": "false", "CXX": "false", "PIP_ONLY_BINARY": "jsonschema-rs,psutil,tomli"}
VENV = '"$PYTHON" -m venv tools; tools/bin/pip install -q'
OWN = '"$PYTHON" -m venv own; own/bin/pip install -q'
GIT_URL = '"git+file://$SOURCE"'
INSTALLERS = {
    "wheel": f'{VENV} build; tools/bin/python -m build "$SOURCE" >log; {OWN} "$SOURCE"/dist/*.whl',
    "pip": f"{OWN} {GIT_URL}",
    "pipx": f"{VENV} pipx; PIPX_HOME=$PWD/pipx PIPX_BIN_DIR=$PWD/own/bin "
    f"tools/bin/pipx install {GIT_URL}",
    "uv": f"{VENV} uv; UV_TOOL_DIR=$PWD/uv UV_TOOL_BIN_DIR=$PWD/own/bin "
    f'tools/bin/uv tool install --python "$PYTHON" {GIT_URL}',
}
BREAK = """sed -i 's/"required": \\["title"\\]/"required": ["title", "folder"]/' notes/load.json"""


@pytest.fixture
def examples(tmp_path):
    shutil.copytree(EXTENSION, tmp_path / "extension")
    shutil.copytree(ROOT / "examples/roo/regex-linter", tmp_path / "linter")
    shutil.copytree(ROOT / "conformance/tests/own/peers", tmp_path / "peers")
    unused = shutil.ignore_patterns("typescript", "prettier", "*eslint*", "@types", ".bin")
    shutil.copytree(ROOT / "node_modules", tmp_path / "node_modules", symlinks=True, ignore=unused)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_the_runner_installs_without_a_compiler(tmp_path, repository, outside, examples, installer):
    source = shutil.copytree(repository, tmp_path / "source")
    outside(f"{INSTALLERS[installer]}; rm -rf source", SOURCE=source, **NO_COMPILER)
    picked = "--quick" if installer == "wheel" else "-k every-valid"
    outside(f"own/bin/plugwire test codehydra --strict --no-skips {picked} --vscode extension")
    outside("own/bin/plugwire test roo --strict -k RPC-READY --extension linter")
    assert "no vectors yet" in outside("own/bin/plugwire init notes")


@pytest.fixture(scope="session")
def compiler_wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = f"git+file://{repository}#subdirectory=packaging/plugwirec"
    done = execute(ROOT / ".venv/bin/pip", "wheel", "-w", folder, source, timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return next(folder.glob("*.whl"))


def test_the_compilers_wheel_holds_the_licences_of_what_it_links(compiler_wheel):
    with zipfile.ZipFile(compiler_wheel) as wheel:
        texts = [wheel.read(each).decode() for each in wheel.namelist() if "/licenses/" in each]
    assert (ROOT / "LICENSE").read_text() in texts
    for title in ("UNICODE, INC. LICENSE", "GNU LESSER GENERAL PUBLIC", "GNU GENERAL PUBLIC"):
        assert any(title in text[:200] for text in texts), title


def test_two_wheels_give_the_gate_and_the_suite_of_an_own_protocol(
    repository, compiler_wheel, outside, examples
):
    outside(f"{VENV} {compiler_wheel} {repository}", **NO_COMPILER)
    assert not re.search("icu|gmp|yaml", outside("ldd tools/bin/plugwirec"))
    outside("tools/bin/plugwire init notes; cp -r notes old; rm notes/vectors.jsonl")
    outside(
        "tools/bin/plugwire test ./notes --no-skips --role host -- node peers/websocket.js host"
    )
    assert "folder" in outside(f"{BREAK}; tools/bin/plugwirec diff old notes", code=1)


def start_project(outside):
    commit = "git init -qb main; git add notes; git commit -qm Notes"
    outside(f"{commit}; git update-ref refs/remotes/origin/main main")


def test_the_actions_steps_run_the_suite_and_the_gate(tmp_path, repository, outside, examples):
    execute(
        ROOT / ".venv/bin/plugwire",
        "init",
        tmp_path / "notes",
        env={"PATH": str(ROOT / "build/bin")},
    )
    start_project(outside)
    (tmp_path / "temp").mkdir()
    job = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": repository,
        "GITHUB_STEP_SUMMARY": tmp_path / "summary.md",
        "RUNNER_TEMP": tmp_path / "temp",
    }
    inputs = {
        "test": "./notes --role host --json 'a b.json' -- "
        "node peers/websocket.js host '$(touch ran)'",
        "gate": "notes",
        "against": "origin/main",
    }

    def run(step, code=0):
        env = {
            name: inputs[re.search(r"inputs\.(\w+)", each)[1]] for name, each in step["env"].items()
        }
        return outside(step["run"], code, **job, **env)

    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    for step in steps:
        run(step)
    assert json.loads((tmp_path / "a b.json").read_text())["exit_code"] == 0
    assert not (tmp_path / "ran").exists()
    for profile in ("mcp", "lsp"):
        outside(f"temp/plugwire/bin/plugwire list {profile}")
    outside(BREAK)
    assert "::error" in run(steps[-1], code=1)
    assert "folder" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize("hook", ["plugwire-gate", "plugwire-gate-system"])
def test_the_hook_stops_the_commit_of_a_break(tmp_path, repository, compiler_wheel, outside, hook):
    execute(ROOT / ".venv/bin/plugwire", "init", tmp_path / "notes")
    start_project(outside)
    config = {"repos": [{"repo": str(repository), "rev": "main", "hooks": [{"id": hook}]}]}
    (tmp_path / ".pre-commit-config.yaml").write_text(json.dumps(config))
    (tmp_path / ".gitignore").write_text("tools\ncache\n")
    outside(f"{VENV} pre-commit {compiler_wheel if 'system' in hook else ''}")
    outside("tools/bin/pre-commit install")
    commit = "export PATH=$PWD/tools/bin:$PATH PRE_COMMIT_HOME=$PWD/cache; git add .; git commit -m"
    assert "Passed" in outside(f"{commit} Hook")
    assert "folder" in outside(f"{BREAK}; {commit} Break", code=1)


def test_actionlint_accepts_the_workflows(tmp_path, repository):
    actionlint = Path(shutil.which("actionlint") or ROOT / "build/actionlint/bin/actionlint")
    if not actionlint.exists():
        pytest.skip("needs actionlint, which scripts/test --full installs with micromamba")
    project = shutil.copytree(repository, tmp_path / "project")
    shutil.copy(project / ".clusterfuzzlite/pull-requests.yml", project / ".github/workflows")
    for page in ROOT.glob("docs/**/*.md"):
        for at, text in enumerate(
            re.findall(r"```yaml\n(name: .*?)```", page.read_text(), re.DOTALL)
        ):
            local = text.replace("OWNER/plugwire@main", "./")
            (project / f".github/workflows/{page.stem}-{at}.yml").write_text(local)
    done = execute(actionlint, cwd=project)
    assert (done.returncode, done.stdout) == (0, "")

"""What can be tried of the repository's workflows without GitHub."""

import re
import shlex
import sys

import pytest
import yaml
from plugwire import profiles
from support import PLUGWIRE, ROOT, execute, succeed


def steps_of(path, job):
    return yaml.safe_load((ROOT / path).read_text())["jobs"][job]["steps"]


SUITES_ELSEWHERE = [
    shlex.split(step["run"])[1:]
    for step in steps_of(".github/workflows/test.yml", "runner")
    if step.get("run", "").startswith("plugwire test")
]


def test_macos_and_windows_run_a_profile_of_each_binding():
    tried = {profiles.find(words[1]).protocol.binding for words in SUITES_ELSEWHERE}
    assert tried == {each.protocol.binding for each in profiles.every()}


@pytest.mark.full
@pytest.mark.parametrize("words", SUITES_ELSEWHERE, ids=lambda words: words[-1])
def test_the_suites_for_those_systems_pass_here(words):
    succeed(*PLUGWIRE, *words, cwd=ROOT, timeout=600)


def test_clusterfuzzlite_can_read_which_system_the_image_has():
    folder = ROOT / ".clusterfuzzlite"
    system = yaml.safe_load((folder / "project.yaml").read_text())["base_os_version"]
    assert f"base-builder:{system}\n" in (folder / "Dockerfile").read_text()
    assert steps_of(folder / "pull-requests.yml", "fuzz")[0]["uses"].startswith("actions/checkout@")


def test_all_public_data_that_a_test_reads_is_fetched():
    sources = succeed("git", "grep", "-h", "-A1", "public_data(", "--", "*/tests/*.py", cwd=ROOT)
    read = set(re.findall(r'public_data\(\s*f?"([\w-]+)', sources))
    fetched = re.findall(r"(?m)^fetch (\S+)", (ROOT / "scripts/fetch-data").read_text())
    assert read - set(fetched) == {"captures"}


@pytest.mark.parametrize(("data", "code"), [("captures/a.jsonl", 0), ("mcp", 1)])
def test_the_full_run_fails_on_a_skip(tmp_path, data, code):
    tests = f"def test_runs(): pass\ndef test_skips(): support.public_data({data!r}, 'afar')"
    (tmp_path / "test_a.py").write_text(f"import support\n{tests}")
    env = {"PYTHONPATH": str(ROOT / "conformance/tests"), "PLUGWIRE_TEST_DATA": str(tmp_path)}
    succeed(sys.executable, "-m", "pytest", "--junitxml", "a.xml", cwd=tmp_path, env=env)
    done = execute(sys.executable, ROOT / "scripts/refuse_skips.py", tmp_path / "a.xml")
    assert (done.returncode, "test_skips" in done.stdout) == (code, bool(code)), done.stdout

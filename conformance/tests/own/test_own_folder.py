"""`plugwire init`, its tutorial, and what an author writes beside protocol.json."""

import os
import re
import sys
from pathlib import Path

import pytest
from support import COMPILER, PLUGWIRE, ROOT, execute, judge

PAGE = (ROOT / "docs" / "own-protocol.md").read_text()


def test_the_tutorial_leads_to_a_job_that_passes_and_then_stops_a_break(tmp_path):
    path = os.pathsep.join(
        (str(COMPILER.parent), str(Path(sys.executable).parent), os.environ["PATH"])
    )
    who = {
        f"GIT_{role}_{part}": "tester"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }
    env = {"PATH": path, "GITHUB_BASE_REF": "main", "GIT_CONFIG_GLOBAL": os.devnull, **who}

    def shell(command):
        return execute("sh", "-c", f"exec 2>&1; {command}", cwd=tmp_path, env=env)

    for name, text in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(text)
    sessions = re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL)
    steps = [step for each in sessions for step in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", each)]
    assert len(steps) >= 8
    for command, output in steps:
        printed = shell(command).stdout
        assert re.fullmatch(".*".join(map(re.escape, output.split("..."))), printed, re.DOTALL), (
            printed
        )

    (tmp_path / "notes/cases.py").write_text(
        re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[-1]
    )
    suite, gate = re.findall(r"run: (plugwire.*)", PAGE)
    shell("git update-ref refs/remotes/origin/main main")
    done = shell(f"{suite} -k note-outlives && {gate}")
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout
    assert shell(f"{steps[-3][0]} && {gate}").returncode == 1


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "spec.md").write_text("mine")
    done = execute(*PLUGWIRE, "init", tmp_path, "--name", "mine")
    assert (done.returncode, "spec.md" in done.stderr) == (2, True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


IMPORTS = "from plugwire.cases import case\n"


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("cases.py", "\ndef (", "cases.py:2: SyntaxError"),
        ("cases.py", "SAMPLES = {'lod': {}}", "did you mean load?"),
        ("cases.py", "SAMPLES = {'load': {}}", "an invalid load"),
        ("cases.py", IMPORTS + "@case(role='host')\ndef one(host): ...", "must be an `async def`"),
        (
            "cases.py",
            IMPORTS + "@case(role='host', covers=['NOTE-KEPT'])\nasync def one(host): ...",
            "did you mean NOTE-IS-KEPT?",
        ),
        ("spec.md", "**[NOTE-IS-KEPT]** MUST be.", "a requirement has the form"),
    ],
)
def test_a_mistake_in_the_folder_is_told(notes, name, text, words):
    folder = notes("websocket")
    (folder / name).write_text(text)
    done = execute(*PLUGWIRE, "list", folder)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


WRITTEN = """
@case(role="plugin")
async def own_is_answered_by_hand(plugin):
    plugin.hold("save")
    await plugin.reconnect()
    request = await plugin.expect("save")
    plugin.answer(request, {"type": "saved", "request_id": ""})

@case(role="plugin")
async def own_is_wrong(plugin):
    assert (await plugin.expect("save"))["payload"]["text"] == "tea"

@case(role="plugin")
async def own_has_a_bug(plugin):
    (await plugin.expect("save"))["paylod"]
"""


def test_a_written_case_fails_for_its_assertion_but_not_for_its_own_bug(tmp_path, notes, peer):
    folder = notes("websocket")
    (folder / "cases.py").write_text(IMPORTS + WRITTEN)
    verdict = judge(tmp_path, "-k", "own-", "--", *peer("websocket", "plugin"), profile=folder)
    outcomes = [each for name, each in verdict.outcomes.items() if name.startswith("own-")]
    assert (outcomes, verdict.broken) == (["passed", "failed", "error"], {"OWN-IS-WRONG"})
    assert '== "tea" (cases.py:12)' in verdict.output and "cases.py:16: KeyError" in verdict.output

"""`plugwire init`, its tutorial, and what an author writes beside protocol.json."""

import manual
import pytest
import yaml
from support import PLUGWIRE, execute, judge

PAGE = manual.page("guides/own-protocol.md")


def test_the_tutorial_leads_to_a_job_that_passes_and_then_stops_a_break(tmp_path):
    manual.follow(PAGE, tmp_path)
    (tmp_path / "notes/cases.py").write_text(manual.blocks(PAGE, "python")[-1])
    job = yaml.safe_load(*manual.blocks(PAGE, "yaml"))["jobs"]["protocol"]["steps"][-1]["with"]
    gate = f"plugwirec diff --against main {job['gate']}"
    done = manual.shell(f"plugwire test {job['test']} -k note-outlives && {gate}", tmp_path)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout
    assert manual.shell(f"{manual.steps(PAGE)[-3][0]} && {gate}", tmp_path).returncode == 1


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

"""A protocol of one's own gets all the cases of its binding: under another name, a shipped one's
folder still catches the mutants that break the binding's rules."""

import json
import shutil

import pytest
from mutants import catalogue, planting
from plugwire import bindings, profiles, spec
from support import COMPILER, ROOT, WITH_COMPILER, judge, succeed

SAMPLES = {
    "agent": {},
    "codehydra": {"auth": {"workspacePath": "/absent"}, "command": ["command", {"command": "a.b"}]},
    "hivesync": {"ping": {"type": "ping"}},
    "wormhole": {},
}
SEEN_BY_A_DRIVER = {"codehydra/vscode-extension/SIO-FRAGMENTS"}
"""It damages a command's arguments, which no answer repeats."""


def _is_the_bindings(mutant):
    program = mutant.program
    if program.command != "test" or program.profile not in SAMPLES or program.builds:
        return False
    protocol = profiles.find(program.profile).protocol
    binding = bindings.of(protocol)
    rules = {
        each.id
        for page in (*binding.pages, *protocol.envelope.pages)
        for each in spec.read_page(page)
    }
    case = catalogue.cases_of(program.profile, program.role)[mutant.cases[0]]
    # No protocol.json says how a message gets into the mailbox of a host that answers no request,
    # or that a plugin has to connect again. Without a request there is no round trip either.
    module = case.body.__module__
    is_general = not any(each in module for each in (".profiles.", "mailbox", "stall_cases"))
    conditions = [case.only, case.round_trips and binding.peers[program.role].has_round_trip]
    fits = all(holds(protocol, program.role) for holds in conditions if holds)
    return mutant.breaks in rules and is_general and fits and mutant.id not in SEEN_BY_A_DRIVER


@pytest.mark.full
@pytest.mark.parametrize(
    "mutant", [*filter(_is_the_bindings, catalogue.every())], ids=lambda each: each.id
)
def test_it_is_caught(tmp_path, mutant):
    program = mutant.program
    folder = shutil.copytree(profiles.find(program.profile).protocol.folder, tmp_path / "mine")
    manifest = json.loads((folder / "protocol.json").read_text()) | {"name": "mine"}
    for message in manifest["messages"].values():
        message.pop("rules", None)
    (folder / "protocol.json").write_text(json.dumps(manifest))
    (folder / "vectors.jsonl").write_text(succeed(COMPILER, "samples", folder))
    (folder / "cases.py").write_text(f"SAMPLES = {SAMPLES[program.profile]}")
    options = ["--role", program.role, "--time-scale", program.time_scale, "-k", mutant.cases[0]]
    testee = planting.plant(program, mutant.edits, tmp_path)
    end = testee.index("--") if "--" in testee else len(testee)
    arguments = [*options, *testee[:end], *mutant.options, *testee[end:]]
    verdict = judge(tmp_path, *arguments, profile=folder, cwd=ROOT, env=WITH_COMPILER)
    assert mutant.breaks in verdict.broken, verdict.output

"""A profile is covered: ids and cases are tied both ways, and references and examples pass."""

import re

import pytest
from plugwire import profiles, spec, vectors
from support import (
    CLIENT,
    EXTENSION,
    NODE_HOST,
    RAW_PLUGIN,
    ROOT,
    SERVER,
    assert_passes,
    judge,
    outcomes_without_a_driver,
)

PROFILES = profiles.every()
each_profile = pytest.mark.parametrize("profile", PROFILES, ids=lambda each: each.name)


@each_profile
@pytest.mark.parametrize("role", spec.ROLES)
def test_requirements_and_cases_are_tied_both_ways(profile, role):
    binding = [each for each in profile.requirements.values() if role in each.roles]
    covered = {name for case in profile.cases([role]) for name in case.covers}
    assert covered == {each.id for each in binding if role not in each.waivers}


@each_profile
def test_ids_are_unique_and_cases_are_described(profile):
    ids = [each.id for page in profile.pages for each in spec.read_page(page)]
    ids += [case.id for case in profile.cases()]
    assert len(ids) == len(set(ids))
    assert all(case.summary and case.covers for case in profile.cases())


@each_profile
def test_a_requirement_speaks_at_its_own_level(profile):
    for each in profile.requirements.values():
        assert set(re.findall(r"MUST|SHOULD", each.text)) == {each.level}, each.id


def test_the_runner_blames_only_requirements_that_exist():
    known = {name for profile in PROFILES for name in profile.requirements}
    known |= {each.id for page in ROOT.glob("spec/*.md") for each in spec.read_page(page.name)}
    prefixes = "|".join({name.partition("-")[0] for name in known})
    sources = "".join(path.read_text() for path in (ROOT / "conformance/plugwire").rglob("*.py"))
    named = set(re.findall(rf'"((?:{prefixes})-[A-Z-]+)"', sources))
    assert named and named <= known


@each_profile
def test_the_spec_states_the_constants(profile):
    own = (name for name in profile.pages if name.startswith(profile.protocol.name))
    page = "".join((ROOT / "spec" / name).read_text() for name in own)
    for name, value in profile.protocol.constants.items():
        stated = f"| `{name}` | {value / 1000:g} s |" if name.endswith("_ms") else f"`{value}`"
        assert stated in page


@each_profile
def test_the_stored_vectors_are_fresh(profile):
    assert vectors.stored(profile.protocol.folder)


TESTEES = {
    "reference-plugin": ["--no-skips", "--", *CLIENT],
    "reference-host": ["--no-skips", "--role", "host", "--", *SERVER],
    "example-extension": ["--no-skips", "--vscode", EXTENSION],
    "example-host": ["--no-skips", "--role", "host", "--", "node", NODE_HOST / "main.js"],
}


@pytest.mark.full
@pytest.mark.parametrize("scale", ["5", "1"])
@pytest.mark.parametrize("testee", TESTEES)
def test_our_own_programs_pass_strictly(tmp_path, testee, scale):
    assert_passes(judge(tmp_path, "--strict", "--time-scale", scale, *TESTEES[testee]))


def test_a_black_box_passes_what_the_wire_shows_and_skips_the_rest(tmp_path):
    verdict = judge(tmp_path, "--strict", "--time-scale", "5", "--", *RAW_PLUGIN)
    assert verdict.code == 0, verdict.output
    assert verdict.outcomes == outcomes_without_a_driver("codehydra")
    assert "CH-RUN" in verdict.report["requirements"]["unchecked"]
    assert re.search(r"\d+ not checked, needs a driver", verdict.output)

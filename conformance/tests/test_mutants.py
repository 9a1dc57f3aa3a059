"""Every requirement can be broken, and then its case says which it was."""

import zlib

import pytest
from mutants import catalogue, planting
from support import OWN_NETWORK, ROOT, WITH_COMPILER, judge

MUTANTS = catalogue.every()
ONE_IN = 80


def is_in_sample(mutant):
    """By its name alone, so that a new mutant changes nothing for the others."""
    return zlib.crc32(mutant.id.encode()) % ONE_IN == 0


@pytest.mark.parametrize(
    "mutant",
    [
        pytest.param(each, id=each.id, marks=[] if is_in_sample(each) else pytest.mark.full)
        for each in MUTANTS
    ],
)
def test_it_is_caught(tmp_path, mutant):
    program = mutant.program
    testee = planting.plant(program, mutant.edits, tmp_path)
    end = testee.index("--") if "--" in testee else len(testee)
    options = ["--role", program.role, "--time-scale", program.time_scale]
    options += ["--transport", program.transport] if program.transport else []
    options += [f"-k{name}" for name in mutant.cases if program.command == "test"]
    verdict = judge(
        tmp_path,
        *(*options, *testee[:end], *mutant.options, *testee[end:]),
        command=program.command,
        profile=program.profile,
        under=OWN_NETWORK if mutant.isolated else (),
        cwd=ROOT,
        env=WITH_COMPILER,
    )

    assert verdict.broken == {mutant.breaks, *mutant.also}, verdict.output
    fails = any(verdict.report["rules"][each]["level"] == "MUST" for each in verdict.broken)
    found = {name: each for name, each in verdict.outcomes.items() if each != "passed"}
    assert found == dict.fromkeys(mutant.cases, "failed" if fails else "warned"), verdict.output
    assert verdict.code == (1 if fails else 0)


@pytest.mark.parametrize("source", sorted({each.source for each in MUTANTS}), ids=catalogue.name_of)
def test_each_still_applies(source):
    for mutant in (each for each in MUTANTS if each.source == source):
        program = mutant.program
        if program.command == "test":
            assert set(mutant.cases) <= set(catalogue.cases_of(program.suite, program.role))
        for old, new in mutant.edits:
            assert planting.holder(program.paths(), old) and old != new


@pytest.mark.parametrize(("profile", "role"), catalogue.SUITES)
def test_each_requirement_with_a_case_has_one(profile, role):
    assert catalogue.gaps(profile, role) == []

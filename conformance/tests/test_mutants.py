"""Every requirement can be broken, and then its case says which it was."""

import random

import pytest
from mutants import catalogue, planting
from plugwire import profiles
from support import judge

MUTANTS = catalogue.every()
OWN_NETWORK = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")
SAMPLE = random.Random(1).sample(MUTANTS, 16)


@pytest.mark.parametrize(
    "mutant",
    [
        pytest.param(each, id=each.id, marks=[] if each in SAMPLE else pytest.mark.full)
        for each in MUTANTS
    ],
)
def test_it_is_caught(tmp_path, mutant):
    program = mutant.program
    testee = planting.plant(program, mutant.edits, tmp_path)
    end = testee.index("--") if "--" in testee else len(testee)
    options = ["--role", program.role, "--time-scale", program.time_scale, "-k", mutant.case]
    arguments = [*options, *testee[:end], *mutant.options, *testee[end:]]
    under = OWN_NETWORK if mutant.isolated else ()
    verdict = judge(tmp_path, *arguments, profile=program.profile, under=under)

    assert verdict.broken == {mutant.breaks, *mutant.also}, verdict.output
    requirements = profiles.find(program.profile).requirements
    fails = any(requirements[each].level == "MUST" for each in verdict.broken)
    assert verdict.outcomes == {mutant.case: "failed" if fails else "warned"}
    assert verdict.code == (1 if fails else 0)


@pytest.mark.parametrize("source", sorted({each.source for each in MUTANTS}), ids=catalogue.name_of)
def test_each_still_applies(source):
    for mutant in (each for each in MUTANTS if each.source == source):
        program = mutant.program
        assert mutant.case in catalogue.cases_of(program.profile, program.role), mutant.id
        for old, new in mutant.edits:
            assert planting.holder(program.paths(), old) and old != new

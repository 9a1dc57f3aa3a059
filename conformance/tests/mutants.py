"""One small change to a copy of a conforming program, and the check that the suite catches it."""

import random
import shutil

import pytest
from plugwire import profiles
from support import ROOT, judge


def mutate(files, old, new):
    """Exactly one of the files must hold `old`, and only once."""
    (target,) = [path for path in files if old in path.read_text()]
    text = target.read_text()
    assert text.count(old) == 1, old
    target.write_text(text.replace(old, new))


def mutant_of(example, folder, old, new):
    (folder / "node_modules").symlink_to(ROOT / "node_modules")
    copy = shutil.copytree(example, folder / "mutant", ignore=shutil.ignore_patterns("__pycache__"))
    mutate([path for path in copy.rglob("*") if path.is_file()], old, new)
    return copy


def assert_caught(folder, requirement, pattern, *testee, profile="codehydra", scale=5):
    """`requirement` lists all that must be reported; the last decides the outcome."""
    verdict = judge(folder, "--time-scale", scale, "-k", pattern, *testee, profile=profile)
    assert verdict.broken == set(requirement.split()), verdict.output
    is_must = profiles.find(profile).requirements[requirement.split()[-1]].level == "MUST"
    assert verdict.code == (1 if is_must else 0)
    assert ("failed" if is_must else "warned") in verdict.outcomes.values()


def each_of(faults, sample=2):
    """Rows of (requirement, pattern, old, new). All but a seeded sample run only with --full."""
    chosen = random.Random(1).sample(range(len(faults)), min(sample, len(faults)))
    rows = [
        pytest.param(*row, id=f"{row[0]}-{row[1]}", marks=[] if at in chosen else pytest.mark.full)
        for at, row in enumerate(faults)
    ]
    return pytest.mark.parametrize(("requirement", "pattern", "old", "new"), rows)

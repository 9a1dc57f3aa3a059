"""Changes to the examples that break no requirement."""

import shlex

import pytest
from mutants import catalogue, planting
from support import BUILD, PLUGWIRE, execute, judge


def example_mutant(folder, name, old, new):
    return planting.plant(catalogue.program_of(f"agent/{name}"), [(old, new)], folder)[1:]


def test_a_host_may_count_more_than_is_asked(tmp_path):
    host = example_mutant(tmp_path, "node-host", "{ idle, busy },", "{ idle, busy, none: 0 },")
    testee = ("--role", "host", "--", *host)
    verdict = judge(tmp_path, "-k", "statuses-are-counted", *testee, profile="agent")
    assert verdict.outcomes == {"statuses-are-counted": "passed"}, verdict.output


@pytest.mark.full
def test_an_adapter_without_its_agent_is_skipped_and_not_passed(tmp_path):
    mutant = example_mutant(tmp_path, "node-adapter", "[process.execPath, path", '["/absent", path')
    verdict = judge(tmp_path, "-k", "AG-CRASH", "--", *mutant, profile="agent")
    assert (verdict.code, set(verdict.outcomes.values())) == (3, {"skipped"}), verdict.output


@pytest.mark.full
def test_a_pair_across_majors_is_refused_cleanly(tmp_path):
    adapter = example_mutant(tmp_path, "node-adapter", 'VERSION = "1.0"', 'VERSION = "2.0"')
    host = (BUILD / "bin/plugwire-server", "agent")
    builds = [shlex.join(map(str, words)) for words in (host, adapter)]
    done = execute(*PLUGWIRE, "versions", "agent", "--host", builds[0], "--plugin", builds[1])
    assert done.returncode == 0 and "refused cleanly" in done.stdout, done.stdout

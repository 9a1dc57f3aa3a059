"""Plugwire's own targets, as the sanitize preset builds them: without libFuzzer."""

import re
import shlex

import pytest
from campaign.targets import own_names
from support import BUILD, ROOT, execute

FUZZERS = BUILD / "fuzzers"
MUTANTS = {"gate": 40, "schema": 100, "patch": 100}


def run(program, target, *, mutants, artifact, env=None):
    inputs = sorted((FUZZERS / f"{target}_seeds").iterdir())
    inputs += sorted((ROOT / "fuzz" / "regressions" / target).glob("*"))
    flags = [f"-runs={mutants}", "-seed=1", f"-exact_artifact_path={artifact}"]
    return execute(program, *flags, *inputs, env=env), len(inputs)


@pytest.mark.parametrize("target", own_names())
def test_seeds_findings_and_mutants_keep_the_invariants(target, tmp_path):
    mutants = MUTANTS.get(target, 300)
    last = tmp_path / "input"
    done, count = run(FUZZERS / target, target, mutants=mutants, artifact=last)
    assert done.returncode == 0, f"{done.stderr}\nreplay: {FUZZERS / target} {last}"
    assert count > 0
    assert done.stdout == f"{count} files and {mutants} mutants\n"


def test_every_profile_has_a_target():
    for manifest in (ROOT / "schemas").glob("*/*/protocol.json"):
        name, major = manifest.parts[-3:-1]
        if (ROOT / "reference-server" / name).is_dir():
            assert (name if major == "v1" else f"{name}_{major}") in own_names()


def test_every_folder_of_findings_is_replayed():
    assert {path.name for path in (ROOT / "fuzz" / "regressions").iterdir()} <= set(own_names())


PLANTED = {
    "hivesync": {
        "responds-twice": "an output fits the state of its link",
        "sends-nonsense": "a machine sends only valid messages",
        "loses-answers": "every action is answered in the end",
        "spins": "after a call, nothing is due at once",
    },
    "codec": {"skips-rules": "refuses what the validator refuses"},
    "patch": {"drops-a-change": "every file is as the model says"},
    "pattern": {"forgets-a-state": "the automaton agrees with its pattern"},
    "gate": {"misses-breaks": "no value breaks a compatible change"},
    "json": {
        "writes-wrongly": "a decode and an encode keep the value",
        "paths-differ": "every processor's path gives the same outcome",
    },
}


def link_with_faults(target, program):
    """Repeats the build's own command, with faults.c between the target and the library."""
    listing = execute("ninja", "-C", BUILD, "-t", "commands", "-s", f"fuzzers/{target}").stdout
    words = [word for word in shlex.split(listing) if word not in (":", "&&")]
    words[words.index("-o") + 1] = program
    source = ROOT / "fuzz" / "tests" / "faults.c"
    section = source.read_text().split(f"(FAULTS_OF_{target})")[1].split("#elif")[0]
    folders = ("codec/include", "codec/compiler", "codec/files", "protocol/include")
    words[1:1] = [
        source,
        f"-DFAULTS_OF_{target}",
        *(f"-I{ROOT / each}" for each in folders),
        *(f"-Wl,--wrap={name}" for name in re.findall(r"__real_(\w+)", section)),
    ]
    done = execute(*words, cwd=BUILD)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("target", PLANTED)
def test_planted_faults_are_found(target, tmp_path):
    link_with_faults(target, tmp_path / target)
    for fault, invariant in PLANTED[target].items():
        last = tmp_path / "input"
        # A target that aborts leaves its scratch folder behind.
        env = {"FAULT": fault, "PLUGWIRE_FUZZ_SCRATCH": str(tmp_path)}
        done, _ = run(tmp_path / target, target, mutants=3000, artifact=last, env=env)
        assert "broken invariant" in done.stderr and invariant in done.stderr, (fault, done.stderr)

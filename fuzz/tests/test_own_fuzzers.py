"""`plugwirec generate --fuzzer`, the installed harness, and campaigns of a user's fuzzer."""

import fcntl
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import manual
import pytest
from campaign.findings import kind_of
from campaign.targets import own_names
from fuzzers import FUZZ, build, install, summary_of
from support import CODEHYDRA, COMPILER, ROOT, TIMEOUT, execute, succeed

VALID = 'command ["command",{"command":"a","args":[%s]}]'


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    testee = Path(__file__).with_name("planted_plugin.c")
    counting = ("-fprofile-instr-generate=/dev/null", "-fcoverage-mapping")
    return build(tmp_path_factory.mktemp("planted"), CODEHYDRA, testee, *counting)


def test_the_judge_holds_a_testee_to_the_musts_alone(planted, tmp_path):
    cases = [
        ("accept", VALID % "1", None),
        ("accept", 'command ["command",{}]', "CODEC-REFUSES: .* \\(required\\)"),
        ("accept", VALID % "01", "CODEC-REFUSES"),
        ("accept", 'plugin-message ["command",{"command":"a"}]', "CODEC-REFUSES"),
        ("accept", 'host-message ["unknown"]', None),
        ("accept", VALID % '{"a":1,"a":2}', None),
        ("refuse", VALID % "1", "CODEC-ACCEPTS"),
        ("refuse", "command []", None),
        ("refuse", VALID % '"\\\\ud800"', "CODEC-ACCEPTS"),
        ("refuse", VALID % '"\\ud800"', None),
        ("refuse", VALID % "9007199254740993", None),
        ("refuse", VALID % ("[" * 130 + "]" * 130), None),
        ("lose", VALID % "1", "CODEC-KEEPS"),
        ("echo", 'command []\ncommand [{"success":true}]', None),
        ("echo", 'command []\ncommand [{"success":1}]', "the testee sends only valid messages"),
    ]
    for act, text, invariant in cases:
        (tmp_path / "input").write_text(text)
        env = {"ACT": act, "UBSAN_OPTIONS": "symbolize=0"}
        done = execute(planted, tmp_path / "input", env=env)
        assert bool(done.returncode) == bool(invariant), (act, text, done.stderr)
        assert not invariant or re.search(f"broken invariant: {invariant}", done.stderr), text


def test_most_mutants_are_well_formed(planted, tmp_path):
    flags = ("-runs=3000", "-seed=1", f"-dict={planted}.dict")
    counts = succeed(planted, *flags, tmp_path, f"{planted}_seeds", env={"ACT": "measure"})
    well_formed, calls = map(int, counts.split())
    assert 0.6 * calls < well_formed < calls


def test_a_campaign_groups_keeps_replays_and_resumes(planted, tmp_path):
    corpus = tmp_path / "a corpus"
    (corpus / planted.name).mkdir(parents=True)
    texts = ['"crash here"', '"crash here, too"', '"crash there"', "1", "2"]
    for number, text in enumerate(texts):
        (corpus / planted.name / f"own-{number}").write_text(f"auth {text}")
    command = (FUZZ, planted, "--corpus", corpus, "--jobs", "1", "--seed", "7", "--minutes")

    done = execute(*command, "0", env={"ACT": "crash"})
    assert done.returncode == 1, done.stdout + done.stderr
    first = summary_of(corpus)
    findings = {each["stack"][0]: each for each in first["targets"][0]["findings"]}
    assert {name: each["count"] for name, each in findings.items()} == {
        "crash_here": 2,
        "crash_there": 1,
    }
    assert Path(findings["crash_here"]["file"]).read_text() == 'auth "crash here"'
    assert {each.name for each in (corpus / planted.name).glob("own-*")} == {"own-3", "own-4"}
    kept = set((corpus / "findings" / planted.name).iterdir())
    assert len([each for each in kept if each.name.startswith("own-")]) == 3
    lines = first["lines"][str(Path(__file__).parent)]
    assert 0 < lines["reached"] < lines["total"]

    replay = shlex.split(findings["crash_there"]["replay"])
    assert execute(*replay, cwd=ROOT, env={"ACT": "crash"}).returncode == 1
    assert execute(*replay, cwd=ROOT).returncode == 0

    assert execute(*command, "0", env={"ACT": "crash"}).returncode == 1
    assert set((corpus / "findings" / planted.name).iterdir()) == kept
    assert execute(*command, "0.01").returncode == 0
    last = summary_of(corpus)
    assert last["totals"][planted.name]["executions"] > last["targets"][0]["executions"] > 0


def test_an_interrupted_campaign_gives_no_verdict(planted, tmp_path):
    command = [FUZZ, planted, "--corpus", tmp_path, "--jobs", "1", "--minutes", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as running:
        assert running.stdout.readline().startswith("seed ")
        running.send_signal(signal.SIGTERM)
        running.communicate(timeout=TIMEOUT)
    assert running.returncode == summary_of(tmp_path)["exit_code"] == 3


def test_wrong_use_is_named(planted, tmp_path):
    with (tmp_path / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for arguments, message in [
            (["absent"], "neither a program nor one of the targets: addresses"),
            (["/bin/true"], "not linked with libFuzzer"),
            ([planted, "--replay", tmp_path / "absent"], "is not a file"),
            ([planted, "--minutes", "nan"], "--minutes takes a number"),
            ([planted, "--corpus", tmp_path], "another campaign is using"),
        ]:
            done = execute(FUZZ, *arguments)
            assert done.returncode == 2 and message in done.stderr


def test_values_in_a_report_do_not_split_a_finding():
    def report(value, address):
        return (
            f"a.c:3:5: runtime error: signed integer overflow: {value} + 1 cannot be represented\n"
            f"    #0 0x{address} in add /a.c:3:5\n    #1 0x{address} in main /a.c:9:1\n"
        )

    assert kind_of(report(7, "55aa"), 1) == kind_of(report(-80, "7fbb"), 1)
    assert kind_of(report(7, "55aa"), 1).stack == ("add", "main")


def test_an_invariant_is_reported_as_broken():
    kind = kind_of("plugwire: broken invariant: it holds\n", 1)
    assert (kind.cause, kind.headline) == ("it holds", "broken invariant: it holds")


def test_a_campaign_needs_only_the_standard_library():
    env = {"PYTHONPATH": os.pathsep.join([str(ROOT / "fuzz"), str(ROOT / "conformance")])}
    assert "--minutes" in succeed(sys.executable, "-S", "-m", "campaign", "--help", env=env)


def manuals_commands(word):
    return next(
        each for each in manual.blocks(manual.page("guides/fuzzing.md"), "sh") if word in each
    )


@pytest.mark.full
def test_the_manuals_commands_fuzz_a_new_protocol(tmp_path):
    commands = manuals_commands("--standalone").replace("-max_total_time=30", "-runs=300 -seed=1")
    done = manual.shell(f"set -e; plugwire init notes; {commands}", tmp_path)
    assert (done.returncode, "Done 300 runs" in done.stdout) == (0, True), done.stdout


def test_the_manuals_commands_find_that_cjson_disagrees(tmp_path):
    commands, _ = manuals_commands("cjson").split("scripts/fuzz ")
    for name in ("schemas", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    env = install(tmp_path / "installed")
    env["PATH"] = f"{tmp_path / 'installed' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    succeed("sh", "-ec", commands, cwd=tmp_path, env=env)

    program = tmp_path / "gen" / "codehydra_v1_fuzzer"
    flags = ("-runs=200000", "-seed=1", f"-dict={program}.dict", f"{program}_seeds")
    done = execute(program, *flags, cwd=tmp_path)
    assert re.search("broken invariant: CODEC-(REFUSES|KEEPS)", done.stderr), done.stderr
    for text, invariant in [(VALID % '"a\\u0000b"', "KEEPS"), (VALID % "01", "REFUSES")]:
        (tmp_path / "input").write_text(text)
        env = {"ASAN_OPTIONS": "symbolize=0"}
        assert f"CODEC-{invariant}" in execute(program, tmp_path / "input", env=env).stderr


@pytest.mark.full
def test_a_standalone_fuzzer_finds_a_fault_in_its_codec(tmp_path):
    schema = tmp_path / "odd.json"
    schema.write_text(
        '{"$defs": {"a b": {"type": "integer", "maximum": 77}, "\\"\\u0000": {"enum": ["\\n?"]}}}'
    )
    folder = tmp_path / "gen"
    succeed(COMPILER, "generate", schema, "-o", folder, "--standalone", "--fuzzer")

    def fuzz():
        flags = ("-fsanitize=fuzzer,address,undefined", "-Wall", "-Wextra", "-Werror")
        succeed("clang", *flags, *folder.glob("*.c"), "-o", folder / "odd_fuzzer")
        options = ("-runs=20000", "-seed=1", "-dict=odd_fuzzer.dict", "odd_fuzzer_seeds")
        # Whole builds run beside it.
        return execute("./odd_fuzzer", *options, cwd=folder, timeout=3000)

    done = fuzz()
    assert done.returncode == 0, done.stderr
    (folder / "odd.c").write_text((folder / "odd.c").read_text().replace("77", "78"))
    assert "the codec refuses what the validator refuses" in fuzz().stderr


@pytest.mark.full
def test_every_target_runs_under_libfuzzer(tmp_path):
    places = ("--corpus", tmp_path / "corpus")
    succeed(FUZZ, "--minutes", "0", "--seed", "1", *places, timeout=3000)
    summary = summary_of(tmp_path / "corpus")
    assert [each["name"] for each in summary["targets"] if each["edges"]] == own_names()
    assert {"codec/runtime", "protocol"} <= set(summary["lines"])


@pytest.mark.full
def test_the_oss_fuzz_contract(tmp_path):
    flags = "-O0 -fno-omit-frame-pointer -gline-tables-only -fsanitize=address"
    flags += " -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -fsanitize=fuzzer-no-link"
    contract = {
        "CC": "clang",
        "CXX": "clang++",
        "CFLAGS": flags,
        "CXXFLAGS": flags,
        "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer",
        "SRC": str(ROOT.parent),
        "WORK": str(tmp_path / "work"),
        "OUT": str(tmp_path / "out"),
    }
    script = ROOT / ".clusterfuzzlite" / "build.sh"
    succeed("bash", "-eu", script, cwd=ROOT, env=contract, timeout=3000)
    # ClusterFuzz runs them somewhere else, without the build.
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    (tmp_path / "work").rename(tmp_path / "gone")
    for name in own_names():
        succeed("python3", "-m", "zipfile", "-e", f"{name}_seed_corpus.zip", name + "_", cwd=moved)
        succeed(f"./{name}", "-runs=300", "-seed=1", f"-dict={name}.dict", name + "_", cwd=moved)
    libraries = re.findall(r"(lib(?:icu|gmp|yaml)\S+) => (\S+)", succeed("ldd", moved / "gate"))
    assert libraries and all(Path(path).parent == moved / "lib" for _, path in libraries)

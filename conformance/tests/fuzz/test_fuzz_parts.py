"""The parts of the fuzzer that need no testee, and its command line."""

import asyncio
import json
import sys

import pytest
from fuzz_support import fuzz
from plugwire import cli, profiles, strict_json
from plugwire.fuzz import corpus, steps, texts
from plugwire.fuzz.rounds import WireRounds
from plugwire.fuzz.shrinking import shrink
from plugwire.fuzz.steps import SEND, Step
from plugwire.strict_json import parsed


def rounds_of(seed):
    profile = profiles.find("hivesync")
    return WireRounds(
        profile.protocol, "host", profiles.fuzz_hints(profile), seed, [], strict=False
    )


def test_a_seed_decides_each_round_and_most_inputs_are_json():
    first, second = rounds_of(1), rounds_of(1)
    made = [first.round(number) for number in range(12)]
    assert made[::-1] == [second.round(number) for number in reversed(range(12))]
    assert made[1] != rounds_of(2).round(1)
    sent = [step.text for each in made[1::2] for step in each]
    assert 0.6 < sum(parsed(text) is not None for text in sent) / len(sent) < 1


@pytest.mark.parametrize(
    ("text", "is_plain"),
    [
        ('[1.0,1e2,-0,0.5,"\\ud83d\\udd0c","\\\\ud800",true]', True),
        ("9007199254740993", False),
        ("1e400", False),
        ("1e-400", False),
        ("0.10000000000000000001", False),
        ('"\\ud800"', False),
        ('"\\udc00\\ud800"', False),
        ("[" * 129 + "]" * 129, False),
    ],
    ids=lambda each: str(each)[:20],
)
def test_only_what_every_receiver_must_read_alike_is_judged(text, is_plain):
    assert texts.is_plain(text, strict_json.loads(text)) == is_plain


def test_shrinking_leaves_the_steps_and_members_that_matter():
    noise = [Step(SEND, json.dumps({"n": number}), hurries=True) for number in range(40)]
    first = Step(SEND, '{"a":[1,2,{"needed":"é\\n"}],"b":"long"}')
    smallest = []

    async def still_breaks(sequence):
        text = "".join(each.text for each in sequence)
        if breaks := 0 <= text.find("needed") < text.find("x"):
            smallest[:] = sequence
        return breaks

    sequence = [*noise[:9], first, *noise[9:], Step(SEND, json.dumps(["x" * 70_000, 1]))]
    asyncio.run(shrink(sequence, still_breaks))
    assert smallest == [Step(SEND, '{"a":[{"needed":"a"}]}'), Step(SEND, '["x"]')]


def test_each_kind_of_corpus_file_is_read(tmp_path):
    contents = [
        b'ping {"type":"ping"}\r\nhost-message \xff\n',
        b'host\nwait 5\ntext1 42["a"]\nrequest POST /bridge {"b":1}\nact {"action":"x"}\n',
        b'plugin\ntext {"for":"a plugin"}\n',
        b'\xef\xbb\xbf{\n "whole": 1\n}',
        b"[1]\n[2]\n",
        b"",
    ]
    for number, content in enumerate(contents):
        (tmp_path / str(number)).write_bytes(content)
    assert corpus.read(tmp_path, "host") == [
        [("ping", '{"type":"ping"}'), ("host-message", "\ufffd")],
        [("", '["a"]'), ("", '{"b":1}')],
        [("", '{\n "whole": 1\n}')],
        [("", "[1]"), ("", "[2]")],
    ]


def test_a_sequence_survives_its_file(tmp_path):
    sequence = [Step(steps.UNGREETED), Step(SEND, '\0\n"é', echoes=True, hurries=True)]
    (tmp_path / "a").write_text(steps.as_file("p", "host", sequence))
    assert steps.read(tmp_path / "a", "p", "host") == sequence


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--corpus", "none"], "--corpus none is not a folder"),
        (["--replay", "a.json", "--seed", "1"], "--replay cannot be combined with"),
        (["--replay", "a.json"], "is for a host of hivesync, not for a plugin"),
        (["--replay", "a.json", "--role", "host"], "/steps/0 is not for a host"),
        (["--replay", "later.json"], "is not a saved fuzzing sequence of format 1: at /format"),
    ],
)
def test_wrong_usage_exits_2(tmp_path, monkeypatch, capsys, options, complaint):
    monkeypatch.chdir(tmp_path)
    text = steps.as_file("hivesync", "host", [Step(steps.LINE, "1")])
    (tmp_path / "a.json").write_text(text)
    (tmp_path / "later.json").write_text(text.replace('"format": 1', '"format": 2'))
    assert cli.main(["fuzz", "hivesync", *options, "--", "true"]) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.parametrize("role", ["plugin", "codec"])
def test_a_testee_that_never_works_gets_no_verdict(tmp_path, role):
    fuzzed = fuzz(tmp_path, "hivesync", "--role", role, "--", sys.executable, "-S", "-c", "exit(4)")
    assert (fuzzed.code, fuzzed.report["finding"]) == (3, None), fuzzed.output

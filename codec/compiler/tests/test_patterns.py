"""Patterns are ECMAScript's, so Node.js is the judge."""

import json
import random
import re

import pytest
from support import COMPILER, execute, json_lines

ATOMS = re.split(
    " +",
    r"a b é 🔌 . \d \D \w \W \s \S \n \. \x61 \u00e9 \u{1F50C} \ud83d\udd0c \cJ (?:\0) "
    r"[a-b] [^a] [\d\-_] [^\s\w] [] [^] [a-] [\b]",
)
QUANTIFIERS = ["", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,}"]
CHARACTERS = "aab1_- .\n\r\0\bé٣🔌\u2028\ufeff"

JUDGE = """
const [patterns, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(patterns.map((p) => texts.map((t) => new RegExp(p, "u").test(t)))));
"""


def random_pattern(chance, depth=2):
    def term():
        if chance.random() < 0.2:
            return chance.choice("^$")
        grouped = depth and chance.random() < 0.25
        atom = (
            f"({chance.choice(['', '?:'])}{random_pattern(chance, depth - 1)})"
            if grouped
            else chance.choice(ATOMS)
        )
        return atom + chance.choice(QUANTIFIERS)

    return "|".join(
        "".join(term() for _ in range(chance.randrange(4))) for _ in range(chance.randint(1, 2))
    )


def validate(folder, schema, values):
    (folder / "schema.json").write_text(json.dumps(schema))
    lines = "\n".join(map(json.dumps, values))
    return execute(
        COMPILER, "validate", folder / "schema.json", "--format", "json", "-", input=lines
    )


def test_random_patterns_match_as_in_node(tmp_path):
    chance = random.Random(1)
    patterns = [
        chance.choice(["{}", "^(?:{})$"]).format(random_pattern(chance)) for _ in range(400)
    ]
    texts = ["".join(chance.choices(CHARACTERS, k=chance.randrange(5))) for _ in range(100)]
    expected = json.loads(execute("node", "-e", JUDGE, input=json.dumps([patterns, texts])).stdout)

    schema = {"prefixItems": [{"pattern": pattern} for pattern in patterns]}
    done = validate(tmp_path, schema, [[text] * len(patterns) for text in texts])
    assert done.returncode == 1, done.stderr
    mismatches = {(int(each["pointer"][1:]), each["line"] - 1) for each in json_lines(done.stdout)}
    for row, pattern in enumerate(patterns):
        for column, text in enumerate(texts):
            assert ((row, column) not in mismatches) == expected[row][column], (pattern, text)


def test_nothing_backtracks(tmp_path):
    assert validate(tmp_path, {"pattern": "^(a+)+$"}, ["a" * 100_000 + "b"]).returncode == 1


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"(a)\1", "back-references"),
        ("(?=a)", "look-around"),
        (r"\p{Letter}", "Unicode properties"),
        (r"\ba", "word boundaries"),
        (r"a\Z", "no such escape"),
        ("(?i)a", "no such group"),
        (r"[a-\d]", "no such escape"),
        ("(a", "never closed"),
        ("[a", "never closed"),
        ("a)", "closes nothing"),
        ("a**", "nothing to repeat"),
        ("[b-a]", "backwards"),
        ("a{2,1}", "backwards"),
        ("a\\", "ends too early"),
        ("(" * 500, "nested too deeply"),
        ("a[ab]{30}$", "too large"),
        ("(((){9999}){9999}){9999}", "too large"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_honoured_is_refused_with_its_cause(tmp_path, pattern, cause):
    done = validate(tmp_path, {"pattern": pattern}, ["a"])
    assert done.returncode == 2 and cause in done.stderr and "(at /pattern)" in done.stderr

"""Patterns are ECMAScript's, so Node.js is the judge."""

import json
import random
import re

import pytest
from support import COMPILER, execute, json_lines

ATOMS = re.split(
    " +",
    r"a b é 🔌 . \d \D \w \W \s \S \n \. \x61 \u00e9 \u{1F50C} \ud83d\udd0c \cJ (?:\0) "
    r"[a-b] [^a] [\d\-_] [^\s\w] [] [^] [a-] [\b] \p{L} \P{Ll} [\p{Nd}_] \p{sc=Latin} \p{Emoji}",
)
QUANTIFIERS = ["", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,3}", "{1,}"]
CHARACTERS = "aab1_- .\n\r\0\bé٣🔌\u2028\ufeff"

# Left to itself, V8 also tries to match between the halves of a surrogate pair.
JUDGE = """
const [patterns, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
const compiled = patterns.map((pattern) => new RegExp(`^[^]*?(?:${pattern})`, "u"));
console.log(JSON.stringify(compiled.map((each) => texts.map((text) => each.test(text)))));
"""


def random_pattern(chance, depth=2):
    def term():
        if chance.random() < 0.2:
            return chance.choice(["^", "$", "^", "$", r"\b", r"\B"])
        if depth and chance.random() < 0.2:
            return (
                f"({chance.choice(['?=', '?!', '?<=', '?<!'])}{random_pattern(chance, depth - 1)})"
            )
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


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 8))]
)
def test_random_patterns_match_as_in_node(tmp_path, seed):
    chance = random.Random(seed)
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


@pytest.mark.parametrize(
    ("pattern", "valid", "invalid"),
    [
        (r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*\W).{8,64}$", "Passw0rd!", "Password!"),
        (r"^(?=.{1,253}$)((?!-)[a-z0-9-]{1,63}(?<!-)\.)+[a-z]{2,63}$", "a-b.org", "a-.org"),
        (r"^.{1,64}@.{1,255}$", "@@@", "a" * 65 + "@b"),
        (r"^[\s\S]{0,20000}$", "a" * 20000, "a" * 20001),
        (r"^[\w-.]+[a-\d]$", "a.b-", "a,b-"),
        (r"(?i)^[^a-c]é\W$", "DÉ-", "BÉ-"),
        (r"^a(?i:b(?-i:c))d$", "aBcd", "aBcD"),
        (r"\A(?P<year>\d{4})\Z", "2024", "2024\n"),
        (r"(?ms)^a.b$", "x\na\nb\ny", "xa\nb"),
        ("(?x) ^ a {2} [ ] \\# $ # A comment.", "aa #", "a a #"),
        ("^[[:a]+$", "[:a", "b"),
    ],
    ids=lambda text: text[:12],
)
def test_patterns_as_people_write_them(tmp_path, pattern, valid, invalid):
    done = validate(tmp_path, {"pattern": pattern}, [valid, invalid])
    assert [each["line"] for each in json_lines(done.stdout)] == [2], done.stderr


def test_nothing_backtracks(tmp_path):
    assert validate(tmp_path, {"pattern": "^(a+)+$"}, ["a" * 100_000 + "b"]).returncode == 1


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (r"(a)\1", "back-references"),
        (r"(?<n>a)\k<n>", "back-references"),
        (r"\p{Lettuce}", "no such Unicode property"),
        (r"\p{RGI_Emoji}", "no such Unicode property"),
        (r"a\h", "no such escape"),
        ("(?L)a", "no such group or flag"),
        ("(?P<n>a)(?P=n)", "back-references"),
        ("^[[:alpha:]]+$", "no POSIX class such as [:alpha:]"),
        ("(?>a)", "no such group"),
        ("(a", "never closed"),
        ("[a", "never closed"),
        ("a)", "closes nothing"),
        ("a**", "nothing to repeat"),
        ("[b-a]", "backwards"),
        ("a{2,1}", "backwards"),
        ("a\\", "ends too early"),
        ("(" * 500, "nested too deeply"),
        ("a[ab]{30}$", "too large"),
        (r"\p{L}" * 1000, "too many Unicode properties"),
        ("(((){9999}){9999}){9999}", "too large"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_honoured_is_refused_with_its_cause(tmp_path, pattern, cause):
    done = validate(tmp_path, {"pattern": pattern}, ["a"])
    assert done.returncode == 2 and cause in done.stderr and "(at /pattern)" in done.stderr


@pytest.mark.parametrize("repeats", [14, 30])
def test_patterns_have_a_limit_together(tmp_path, repeats):
    schema = {"anyOf": [{"pattern": f"a[ab]{{{repeats}}}{i}$"} for i in range(200)]}
    done = validate(tmp_path, schema, ["a"])
    assert done.returncode == 2 and "all patterns together are too large" in done.stderr
    assert done.stderr.count("error") < 10

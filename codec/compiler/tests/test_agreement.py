"""Generated code, the validator, the samples and the oracle agree."""

import random
from decimal import Decimal

import pytest
from codec_harness import Codec, exact
from plugwire import strict_json
from support import execute

NAMES = [
    "a",
    "b",
    "kind",
    "a-b",
    "a_b",
    "class",
    "class_",
    "$ref",
    "é",
    "",
    "extra",
    "has_a",
    "NULL",
    "1",
    '"\n',
]
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    -1,
    3,
    Decimal("1.0"),
    Decimal("2.5"),
    "",
    "a",
    "ab",
    "A",
    "b1",
    "🔌",
]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]


def random_value(chance, depth=2):
    kind = chance.randrange(4 if depth else 2)
    if kind == 2:
        return [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    if kind == 3:
        return {
            name: random_value(chance, depth - 1)
            for name in chance.sample(NAMES[:4], chance.randrange(4))
        }
    return chance.choice(SCALARS)


def random_keywords(chance, kind, depth):
    def inner():
        return {"$ref": "#"} if chance.random() < 0.1 else random_schema(chance, depth - 1)

    def counts(suffix):
        return {f"min{suffix}": chance.randrange(3), f"max{suffix}": chance.randrange(4)}

    if kind in ("integer", "number"):
        return {
            name: chance.choice([-1, 0, 1, 3, Decimal("2.5")]) for name in chance.sample(BOUNDS, 2)
        }
    if kind == "string":
        return counts("Length") | {"pattern": chance.choice(["^a", r"\d$", "^[a-b]*$", "^.$"])}
    if kind == "array" and depth:
        return counts("Items") | {
            "items": inner(),
            "prefixItems": [inner() for _ in range(chance.randint(1, 2))],
        }
    if kind == "object" and depth:
        names = chance.sample(NAMES, 4)
        rare = (
            counts("Properties") | {"additionalProperties": inner()}
            if chance.random() < 0.5
            else {}
        )
        return rare | {
            "properties": {name: inner() for name in names[:3]},
            "required": names[2:][: chance.randrange(3)],
        }
    return {}


def random_schema(chance, depth=2):
    form = chance.randrange(12)
    if form == 0:
        return chance.choice([True, False, {}])
    if form == 1:
        values = chance.choice([["a", "A", "a-b", "a_b", ""], SCALARS, [[1], {"a": None}, 1]])
        return chance.choice(
            [{"const": chance.choice(values)}, {"enum": values}, {"enum": values, "type": "string"}]
        )
    if form == 2 and depth:
        siblings = chance.choice([{}, {}, {"type": chance.choice(TYPES)}])
        return siblings | {
            chance.choice(["anyOf", "oneOf"]): [random_schema(chance, depth - 1) for _ in range(2)]
        }
    if form == 3 and depth:
        branches = [
            chance.choice(
                [{}, {"type": "object"}, {"type": "object"}, {"type": ["object", "null"]}]
            )
            | {
                "properties": {"a": random_schema(chance, depth - 1), "kind": {"const": tag}},
                "required": ["kind"],
            }
            for tag in chance.sample(["a", "ab", 1, True, None], 3)
        ]
        return chance.choice([{}, {"type": "object"}]) | {"oneOf": branches}
    kinds = chance.sample(TYPES + ["object", "array"] * 2, 1) + chance.sample(TYPES, form == 4)
    keywords = {
        name: value
        for kind in kinds
        for name, value in random_keywords(chance, kind, depth).items()
        if chance.random() < 0.7
    }
    return keywords if form == 5 else keywords | {"type": list(dict.fromkeys(kinds))}


@pytest.mark.parametrize(
    "seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(3, 23))]
)
def test_on_random_schemas(tmp_path, seed):
    chance = random.Random(seed)
    codec = Codec(tmp_path, [random_schema(chance) for _ in range(120)])
    samples = codec.samples()
    assert [each for each in samples if codec.oracle_takes(*each[:2]) != each[2]] == []
    assert min(sum(valid == label for *_, valid in samples) for label in (True, False)) > 500

    texts = [(index, exact(random_value(chance))) for index in range(120) for _ in range(30)]
    texts += [
        (index, strict_json.respelt(strict_json.loads(text)).translate({10: " ", 13: " "}))
        for index, text, valid in samples
        if valid
    ]
    codec.assert_verdicts(samples + [(*each, codec.oracle_takes(*each)) for each in texts])


@pytest.mark.full
def test_doubles_round_trip_where_the_decimal_point_is_a_comma(tmp_path):
    made = execute("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    if made.returncode != 0:
        pytest.skip("needs the locale sources of Debian's package `locales`")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert execute("locale", "decimal_point", env=german).stdout == ",\n"
    assert Codec(tmp_path, [{"type": "number"}]).round_trips([(0, "-19.99")], german) == [
        (0, "-19.99")
    ]

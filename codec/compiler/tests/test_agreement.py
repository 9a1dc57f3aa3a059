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
STEPS = [2, 3, Decimal("0.5")]
SCHEMAS = 100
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


def some(chance, share, keywords):
    """Each is made only if it is picked."""
    return {name: make() for name, make in keywords.items() if chance.random() < share}


def random_keywords(chance, kind, depth):
    def inner():
        target = chance.choice(["#", "#/$defs/shared"])
        return {"$ref": target} if chance.random() < 0.15 else random_schema(chance, depth - 1)

    def counts(suffix):
        return {
            f"min{suffix}": lambda: chance.randrange(3),
            f"max{suffix}": lambda: chance.randrange(1, 4),
        }

    def pattern():
        return chance.choice(["^a", r"\d$", "^[a-b]*$", "^.$", "^(?!b)"])

    if kind in ("integer", "number"):
        bounds = {name: lambda: chance.choice([-1, 0, 1, 3, Decimal("2.5")]) for name in BOUNDS}
        return some(chance, 0.3, bounds | {"multipleOf": lambda: chance.choice(STEPS)})
    if kind == "string":
        return some(chance, 0.5, counts("Length") | {"pattern": pattern})
    if kind == "array" and depth:
        usual = {"items": inner, "prefixItems": lambda: [inner(), inner()][chance.randrange(2) :]}
        rare = {"contains": inner, "uniqueItems": lambda: True, "unevaluatedItems": inner}
        return some(chance, 0.6, usual) | some(
            chance, 0.2, rare | counts("Items") | counts("Contains")
        )
    if kind == "object" and depth:
        names = chance.sample(NAMES[: chance.choice([4, len(NAMES)])], 4)
        usual = {
            "properties": lambda: {name: inner() for name in names[: chance.randint(1, 3)]},
            "required": lambda: chance.sample(names, chance.randrange(3)),
        }
        rare = counts("Properties") | {
            "additionalProperties": lambda: chance.choice([False, inner()]),
            "unevaluatedProperties": lambda: chance.choice([False, inner()]),
            "patternProperties": lambda: {pattern(): inner()},
            "propertyNames": lambda: {"pattern": pattern()},
            "dependentRequired": lambda: {names[0]: [names[1]]},
            "dependentSchemas": lambda: {names[1]: random_schema(chance, depth - 1, "object")},
        }
        return some(chance, 0.8, usual) | some(chance, 0.12, rare)
    return {}


def tagged_branches(chance, depth):
    tags = chance.sample(["a", "ab", "A", 1, True, None], 4)
    pins = [{"const": tags[0]}, {"enum": tags[1:2]}, {"enum": tags[chance.choice([1, 2, 2]) :]}]
    required = chance.choice([["kind"], ["kind"], []])
    return [
        chance.choice([{}, {"type": "object"}, {"type": "object"}, {"type": ["object", "null"]}])
        | {"properties": {"a": random_schema(chance, depth - 1), "kind": pin}, "required": required}
        for pin in pins
    ]


def random_schema(chance, depth=2, likely=None):
    """Schemas that apply to one value are mostly of one type, or few would take any value."""
    form = chance.randrange(14)
    if form == 0:
        return chance.choice([True, False, {}])
    if form == 1:
        values = chance.choice(
            [["a", "A", "a-b", "a_b", ""], SCALARS, [[1], {"a": None}, 1], [1, 3]]
        )
        return chance.choice(
            [{"const": chance.choice(values)}, {"enum": values}, {"enum": values, "type": "string"}]
        )
    kind = likely if likely and form > 4 else chance.choice(TYPES + ["object", "array"] * 2)
    kinds = list(dict.fromkeys([kind, *chance.sample(TYPES, form == 2)]))
    schema = {} if form in (3, 5) else {"type": kinds}
    for each in kinds:
        schema |= random_keywords(chance, each, depth)

    def beside():
        return random_schema(chance, max(1, depth - 1) if likely is None else depth - 1, kind)

    def branches():
        tagged = kind == "object" and chance.random() < 0.5
        return tagged_branches(chance, depth) if tagged else [beside(), beside()]

    if depth:
        schema |= some(chance, 0.15, {"anyOf": branches, "oneOf": branches})
        schema |= some(chance, 0.15, {"allOf": lambda: [beside(), beside()]})
        schema |= some(chance, 0.06, {"not": beside})
        if chance.random() < 0.1:
            schema |= {"if": beside()} | some(chance, 0.7, {"then": beside, "else": beside})
    return schema


def random_document(chance):
    root = random_schema(chance)
    shared = {"$defs": {"shared": random_schema(chance, 1)}}
    if not isinstance(root, dict):
        return root
    return root | shared | some(chance, 0.1, {"$ref": lambda: "#/$defs/shared"})


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 12))]
)
def test_on_random_schemas(tmp_path, seed):
    chance = random.Random(seed)
    codec = Codec(tmp_path, [random_document(chance) for _ in range(SCHEMAS)])
    samples = codec.samples()
    wrong = [each for each in samples if codec.oracle_takes(*each[:2]) != each[2]]
    assert [(exact(codec.schemas[index]), *rest) for index, *rest in wrong[:3]] == []
    assert (
        min(sum(valid == label for *_, valid in samples) for label in (True, False)) > 2 * SCHEMAS
    )

    texts = [(index, exact(random_value(chance))) for index in range(SCHEMAS) for _ in range(30)]
    texts += [
        (index, strict_json.respelt(strict_json.loads(text)).translate({10: " ", 13: " "}))
        for index, text, valid in samples[::3]
        if valid
    ]
    labelled = [(*each, codec.oracle_takes(*each)) for each in texts]
    codec.assert_verdicts(samples + labelled)

    satisfiable = {index for index, _, valid in labelled if valid}
    missed = satisfiable - {index for index, _, valid in samples if valid}
    assert len(missed) <= len(satisfiable) // 20, [exact(codec.schemas[each]) for each in missed]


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

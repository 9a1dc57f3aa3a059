"""The oracle confirms every witness, and no sample contradicts a "compatible"."""

import random
from collections import Counter

import pytest
from codec_harness import exact
from plugwire.oracle import Schema

from .harness import assert_witness, compare_many, verdict_on
from .random_schemas import Maker, nearby_value, random_value, subschemas

PAIRS = 120
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 6))]


class Side:
    """A second reading of which members a schema declares, one value at a time."""

    def __init__(self, root):
        self.root = root
        self.oracle = Schema(root)
        self._oracles = {}

    def takes(self, value, schema=None):
        if schema is None or isinstance(schema, bool):
            return self.oracle.fault(value) is None if schema is None else schema
        if id(schema) not in self._oracles:
            self._oracles[id(schema)] = Schema(schema | {"$defs": self.root["$defs"]})
        return self._oracles[id(schema)].fault(value) is None

    def applying(self, schemas, value):
        for schema in schemas:
            if not isinstance(schema, dict) or not self.takes(value, schema):
                continue
            inner = [each for word in ("allOf", "anyOf", "oneOf") for each in schema.get(word, [])]
            if "$ref" in schema:
                inner.append(self.root["$defs"][schema["$ref"][-1]])
            if "if" in schema:
                branch = "then" if self.takes(value, schema["if"]) else "else"
                inner += [schema["if"], schema.get(branch)]
            if isinstance(value, dict):
                inner += [
                    s for name, s in schema.get("dependentSchemas", {}).items() if name in value
                ]
            yield schema
            yield from self.applying(inner, value)

    def inside(self, applying, key):
        for schema in applying:
            if isinstance(key, int):
                yield [*schema.get("prefixItems", [])[key:], schema.get("items")][0]
                continue
            own = [s for name, s in schema.get("properties", {}).items() if name == key]
            for pattern, each in schema.get("patternProperties", {}).items():
                own += [each] * (Schema({"pattern": pattern}).fault(key) is None)
            yield from own or [schema.get("additionalProperties")]

    def members(self, value, schemas=None, path=()):
        """Each member's path, with the schemas that apply to its object."""
        applying = list(self.applying([self.root] if schemas is None else schemas, value))
        keys = (
            value if isinstance(value, dict) else range(len(value)) if type(value) is list else []
        )
        for key in keys:
            if isinstance(key, str):
                yield (*path, key), applying
            yield from self.members(value[key], list(self.inside(applying, key)), (*path, key))

    def declared(self, value):
        return {
            path: any(
                path[-1] in [*s.get("properties", []), *s.get("required", [])] for s in applying
            )
            for path, applying in self.members(value)
        }


def knows_nothing_of(side, value, path):
    """Whether the member is surely undeclared: no keyword is in sight that could stand for it."""
    unclear = {"const", "enum", "contains", "unevaluatedItems", "unevaluatedProperties"}
    nearby = {"not", "if", "propertyNames", "additionalProperties", "patternProperties"}
    nearby |= {"dependentRequired", "dependentSchemas"}
    applying = dict(side.members(value))[path]
    return not (
        side.declared(value)[path]
        or any(nearby & set(each) for each in applying)
        or any(
            unclear & set(each) and exact(each).count("{") + exact(each).count("[") > 1
            for each in subschemas(side.root)
        )
    )


def samples_of(chance, side, known):
    """Valid values, found at random and by small steps from valid ones."""
    found = [each for each in known + [random_value(chance) for _ in range(60)] if side.takes(each)]
    for _ in range(120 if found else 0):
        value = nearby_value(chance, chance.choice(found))
        found += [value] * side.takes(value)
    return found


def check_pair(chance, pair, findings, strict):
    old, new = map(Side, pair)
    for finding in findings:
        if "witness" in finding:
            assert_witness(finding, old.oracle, new.oracle)
        if finding["kind"] == "lost":
            declared = [side.declared(finding["witness"]).items() for side in (old, new)]
            kept = {"".join(f"/{key}" for key in path) for path, is_so in declared[1] if is_so}
            assert finding["pointer"] not in kept, finding
    known = [each["witness"] for each in findings if "witness" in each]
    for direction, sender, receiver in (("backward", old, new), ("forward", new, old)):
        verdict = verdict_on(findings, direction)
        for value in samples_of(chance, sender, known) if verdict == "compatible" else []:
            declared = {} if strict else sender.declared(value)
            if all(declared.values()):
                assert receiver.takes(value), (direction, exact(value))
                for path in declared if sender is old else []:
                    assert not knows_nothing_of(receiver, value, path), (path, exact(value))
        yield verdict


def run_campaign(folder, seed, strict):
    chance = random.Random(seed)
    maker = Maker(chance)
    roots = [maker.root(chance.choice([1, 2, 2, 3])) for _ in range(PAIRS)]
    pairs = [
        (root, maker.mutant(maker.respelt(root) if i % 4 == 0 else root))
        for i, root in enumerate(roots)
    ]
    verdicts = Counter()
    for pair, findings in zip(
        pairs, compare_many(folder, pairs, *["--strict"] * strict), strict=True
    ):
        try:
            verdicts.update(check_pair(chance, pair, findings, strict))
        except AssertionError as error:
            raise AssertionError(f"{error}\nold: {exact(pair[0])}\nnew: {exact(pair[1])}") from None
    return verdicts


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts_on_mutants_hold(tmp_path, seed, strict):
    verdicts = run_campaign(tmp_path, seed, strict)
    assert verdicts["undecided"] <= 2, verdicts
    assert min(verdicts["breaking"], verdicts["compatible"]) > PAIRS / 10, verdicts


@pytest.mark.parametrize("seed", SEEDS)
def test_other_words_for_the_same_values_are_proved_the_same(tmp_path, seed):
    maker = Maker(random.Random(seed))
    roots = [maker.root(3) for _ in range(PAIRS)]
    found = compare_many(tmp_path, [(root, maker.respelt(root)) for root in roots], "--strict")
    assert [each for each in found if each] == []

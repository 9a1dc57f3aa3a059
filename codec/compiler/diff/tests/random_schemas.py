"""Random schemas and changes to them, over so few names and values that samples hit the edges."""

import copy
from decimal import Decimal

NAMES = ["a", "b", "c", "ab"]
NUMBERS = [0, 1, 2, 3, -1, 6, Decimal("0.5"), Decimal("1.5")]
SCALARS = [None, True, False, *NUMBERS, "", "a", "b", "ab", "ba", "aaa", "1"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^.$", "^[ab]*$", "a", r"\d", "^(..)*$", "^(?!ab)"]
ONE_SCHEMA = ["items", "contains", "additionalProperties", "propertyNames", "not", "if", "then"]
ONE_SCHEMA += ["else", "unevaluatedItems", "unevaluatedProperties"]
LISTS = ["prefixItems", "allOf", "anyOf", "oneOf"]
MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs"]
ABOUT = {
    "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
    "string": "minLength maxLength pattern",
    "array": "minItems maxItems items items prefixItems contains minContains maxContains "
    "uniqueItems unevaluatedItems",
    "object": "properties properties properties required required additionalProperties "
    "patternProperties propertyNames minProperties maxProperties dependentRequired "
    "dependentSchemas unevaluatedProperties",
}
ANYWHERE = "type enum const allOf anyOf anyOf oneOf oneOf not if $ref"


def random_value(chance, depth=2):
    kind = chance.randrange(5 if depth else 1)
    if kind in (1, 2):
        return [random_value(chance, chance.randrange(depth)) for _ in range(chance.randrange(4))]
    if kind > 2:
        names = chance.sample([*NAMES, "x"], chance.randrange(4))
        return {name: random_value(chance, chance.randrange(depth)) for name in names}
    return chance.choice(SCALARS)


def nearby_value(chance, value):
    if not isinstance(value, list | dict) or chance.random() < 0.1:
        return random_value(chance, 1)
    value = copy.copy(value)
    keys = list(value if isinstance(value, dict) else range(len(value)))
    action = chance.randrange(3) if keys else 0
    if action == 0 and isinstance(value, dict):
        value[chance.choice(NAMES)] = random_value(chance, 1)
    elif action == 0:
        value.append(chance.choice([*value, random_value(chance, 1)]))
    elif action == 1:
        del value[chance.choice(keys)]
    else:
        key = chance.choice(keys)
        value[key] = nearby_value(chance, value[key])
    return value


class Maker:
    """A reference stands only inside a container, so that no cycle stays in place."""

    def __init__(self, chance):
        self.chance = chance

    def keyword(self, word, depth, kind, may_refer):
        chance = self.chance

        def here():
            return self.schema(depth - 1, kind, may_refer)

        def inside():
            return self.schema(depth - 1, None, True)

        def some(choices, most=2):
            return chance.sample(choices, chance.randint(1, most))

        if word == "if":
            return {each: here() for each in ["if", *some(["then", "else"])]}
        if word == "$ref":
            return {word: f"#/$defs/{chance.choice('xy')}"} if may_refer else {}
        makers = {
            "type": lambda: some(TYPES, 4),
            "enum": lambda: [*some(SCALARS, 4), [chance.choice(SCALARS)]][: chance.randint(2, 5)],
            "const": lambda: random_value(chance),
            "multipleOf": lambda: chance.choice([1, 2, 3, Decimal("0.5"), Decimal("1.5")]),
            "pattern": lambda: chance.choice(PATTERNS),
            "uniqueItems": lambda: True,
            "required": lambda: some(NAMES),
            "prefixItems": lambda: [inside() for _ in some(NAMES)],
            "properties": lambda: {name: inside() for name in some(NAMES, 3)},
            "patternProperties": lambda: {each: inside() for each in some(PATTERNS)},
            "propertyNames": lambda: self.schema(1, "string", False),
            "dependentRequired": lambda: {chance.choice(NAMES): some(NAMES)},
            "dependentSchemas": lambda: {chance.choice(NAMES): here()},
            "not": here,
        }
        if word in makers:
            return {word: makers[word]()}
        if word in LISTS:
            return {word: [here() for _ in range(chance.randint(2, 3))]}
        if word in ONE_SCHEMA:
            return {word: False if chance.random() < 0.3 else inside()}
        return {word: chance.choice(NUMBERS) if word.endswith("imum") else chance.randrange(4)}

    def schema(self, depth, kind=None, may_refer=False):
        chance = self.chance
        if depth <= 0:
            leaves = [True, {"type": chance.choice(TYPES)}, {"const": chance.choice(SCALARS)}]
            leaves += [{"type": "boolean"}, self.keyword("$ref", 0, kind, may_refer)]
            leaves += [{"required": [chance.choice(NAMES)]}] * 3 * (kind == "object")
            return chance.choice(leaves)
        kind = kind or chance.choice([*ABOUT, "object", "array"])
        made = {"type": kind} if chance.random() < 0.6 else {}
        for _ in range(chance.randint(1, 3)):
            words = ABOUT[kind] if chance.random() < 0.7 else ANYWHERE
            made |= self.keyword(chance.choice(words.split()), depth, kind, may_refer)
        return made

    def root(self, depth):
        definitions = {name: self.schema(2) for name in "xy"}
        return self.schema(depth, None, True) | {"$defs": definitions}

    def mutant(self, root):
        chance = self.chance
        root = copy.deepcopy(root)
        used = list(subschemas(root | {"$defs": {}}))[1:]
        target = chance.choice([root, *used, *(subschemas(root) if "$ref" in str(used) else [])])
        words = [word for word in target if word != "$defs"]
        kinds = [kind for kind, about in ABOUT.items() if set(words) & set(about.split())]
        kind = chance.choice(kinds or list(ABOUT))
        word = chance.choice(words) if words else None
        action = chance.randrange(5) if word else 0
        if action == 0:
            target |= self.keyword(chance.choice(ABOUT[kind].split()), 2, kind, False)
        elif action == 1:
            del target[word]
        elif action == 2 and word in MAPS and target[word]:
            del target[word][chance.choice(list(target[word]))]
        elif action == 2 and word in ("anyOf", "oneOf"):
            target["oneOf" if word == "anyOf" else "anyOf"] = target.pop(word)
        elif action == 3 and "properties" in target:
            target["properties"][chance.choice(NAMES)] = self.schema(1)
        else:
            target |= self.keyword(word if word not in ("then", "else") else "if", 1, kind, False)
        return root

    def respelt(self, root):
        """The same values, in other words."""
        root = copy.deepcopy(root)
        for target in list(subschemas(root)):
            if "not" in target and self.chance.random() < 0.5:
                target.setdefault("allOf", []).append({"oneOf": [target.pop("not"), True]})
            if "anyOf" in target:
                target["anyOf"].reverse()
            for word in ("required", "type", "minimum", "pattern", "maxItems"):
                if word in target and self.chance.random() < 0.5:
                    moved = {word: target.pop(word)}
                    target.setdefault("allOf", []).append({"if": {"not": moved}, "then": moved})
            if isinstance(target.get("items"), dict) and "prefixItems" not in target:
                target["prefixItems"] = [copy.deepcopy(target["items"])]
        return root


def subschemas(schema):
    if not isinstance(schema, dict):
        return
    yield schema
    for word, value in schema.items():
        inner = value.values() if word in MAPS else value if word in LISTS else []
        for each in [value] if word in ONE_SCHEMA else inner:
            yield from subschemas(each)

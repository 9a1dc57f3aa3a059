"""Changes to a message. Most leave it well-formed, so that it gets past the testee's parser."""

import json
from collections.abc import Sequence
from random import Random

from plugwire.fuzz import tree
from plugwire.fuzz.tree import Node

_TEXTS = (
    *("", " ", "0", "-1", "1.0", "true", "null", "undefined", "NaN", ".", "a.b", "a/b", "a\\b"),
    *("__proto__", "constructor", "toString", "length", "__class__", "%s%s%n", "{0}", "${x}", "%"),
    *("%zz", "a\0b", "\n", "\r\n", "\t", "\x1b[0m", "\x1e", "\x7f", '"', "'", "\\", "(", "[", "*"),
    *(
        "\u00e9",
        "e\u0301",
        "\u0130",
        "\u0663",
        "\u00b2",
        "\u2028",
        "\ufeff",
        "\uffff",
        "\U0001f50c",
    ),
)
_STRINGS = (
    *(json.dumps(each, ensure_ascii=ascii) for each in _TEXTS for ascii in (True, False)),
    *('"\\ud800"', '"\\udc00\\ud800"'),
)
_WIDTHS = (16, 31, 32, 53, 63, 64)
_NUMBERS = (
    *("0", "-0", "1", "-1", "2", "0.5", "-0.5", "1.0", "1e2", "1E+2", "0e0", "127", "255", "256"),
    *(f"{sign}{2**bits + by}" for bits in _WIDTHS for sign in ("", "-") for by in (-1, 0, 1)),
    *("1e21", "1e308", "1e400", "-1e400", "5e-324", "1e-400", "0.1", "9" * 400),
)  # fmt: skip
_OTHERS = ("null", "true", "false", "[]", "{}", "[null]", "[[]]", "[{}]", '{"":null}')
_TOKENS = (
    *'{}[],:"\\ \t\0-+.eE0',
    "\\u",
    "\\ud800",
    "null",
    "NaN",
    "Infinity",
    "//",
    "\ufeff",
    "'",
)
_LENGTHS = (2, 2, 3, 17, 17, 130, 130, 300, 300, 1100, 5000, 70_000)
LONGEST = 300_000
"""Well below the size that any binding lets a receiver refuse."""


class Mutator:
    def __init__(self, seeds: Sequence[str], *, goes_deep: bool) -> None:
        """`seeds` lend their names and values. `goes_deep` allows more than 128 levels."""
        parts = [node for root in filter(None, map(tree.parse, seeds)) for node in root.walk()]
        self._names = sorted({each.name for each in parts if each.name}) or ['"a"']
        self._parts = sorted({str(each) for each in parts}) or ["0"]
        self._depths = (3, 30, *((90, 129, 1000, 20_000) if goes_deep else ()))

    def _any_value(self, chance: Random) -> str:
        return chance.choice(chance.choice((_STRINGS, _NUMBERS, _OTHERS, _OTHERS, self._parts)))

    def _vary_string(self, node: Node, chance: Random) -> None:
        inside, other = node.text[1:-1], chance.choice(_STRINGS)[1:-1]
        times = max(1, chance.choice(_LENGTHS) // len(inside or "a"))
        options = (other, other, inside + other, other + inside, (inside or "a") * times)
        node.text = f'"{chance.choice(options)}"'

    def _vary_container(self, node: Node, chance: Random) -> None:
        children, way = node.children, chance.randrange(6)
        child = chance.choice(children) if children else None
        if child is None or way < 2:
            name = chance.choice(self._names if way else _STRINGS)
            children.append(Node(self._any_value(chance), name=name))
        elif way == 2:
            children.remove(child)
        elif way == 3:
            chance.shuffle(children)
        elif node.text == "[":
            times = min(chance.choice(_LENGTHS[:-1]), LONGEST // len(str(child)) // 4)
            children.append(Node(",".join([str(child)] * (times + 1))))
        elif way == 4:
            children.append(Node(self._any_value(chance), name=child.name))
        else:
            child.name = f'"{chance.choice((child.name[1:-1] + "_", "_" + child.name[1:-1]))}"'

    def _vary(self, node: Node, chance: Random) -> None:
        way = chance.random()
        if way < 0.25:
            node.text, node.children = self._any_value(chance), []
        elif way < 0.3:
            depth = chance.choice(self._depths)
            before, after = chance.choice((("[", "]"), ('{"a":', "}")))
            node.text, node.children = f"{before * depth}{node}{after * depth}", []
        elif node.is_container:
            self._vary_container(node, chance)
        elif node.text.startswith('"') and node.text.endswith('"'):
            self._vary_string(node, chance)
        else:
            is_word = node.text[0] in "tfn"
            node.text = chance.choice(_OTHERS if is_word else _NUMBERS)

    def mutate(self, text: str, chance: Random, spared: str = "") -> str:
        """The value that is spelt `spared`, such as the message's name, is seldom touched."""
        root = tree.parse(text)
        if root is None:
            return self.damage(text, chance)
        for _ in range(chance.choice((1, 1, 1, 2, 3))):
            nodes = list(root.walk())
            node = chance.choice(nodes)
            for _ in range(2):
                node = chance.choice(nodes) if node.text in (spared, '"2.0"') else node
            self._vary(node, chance)
            if len(str(root)) > LONGEST:
                return text
        return str(root)

    @staticmethod
    def damage(text: str, chance: Random) -> str:
        """Seldom JSON."""
        start = chance.randrange(len(text) + 1)
        end = min(len(text), start + chance.choice((0, 1, 1, 5)))
        token = chance.choice(_TOKENS)
        return chance.choice(
            (
                text[:start],
                text[:start] + text[end:],
                text[:start] + token + text[end:],
                text[:start] + token + text[end:],
                text + chance.choice((token, text[:1000])),
            )
        )

"""JSON that keeps what a mutation needs: the spelling of numbers, and names given twice."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Node:
    text: str
    """A scalar as it is spelt, or the opening bracket of a container."""
    children: list["Node"] = field(default_factory=list)
    name: str = ""
    """As it is spelt, if it is a member."""

    @property
    def is_container(self) -> bool:
        return self.text in ("{", "[")

    def __str__(self) -> str:
        if self.text == "{":
            return "{" + ",".join(f"{each.name}:{each}" for each in self.children) + "}"
        return f"[{','.join(map(str, self.children))}]" if self.text == "[" else self.text

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


_DEEPEST = 60


def _node(value: object, depth: int) -> Node:
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, Node):
        return value
    if isinstance(value, list):
        return Node("[", [_node(each, depth + 1) for each in value])
    if not isinstance(value, tuple):
        return Node(json.dumps(value))
    made = Node("{")
    for name, member in value:
        made.children.append(_node(member, depth + 1))
        made.children[-1].name = json.dumps(name)
    return made


def parse(text: str) -> Node | None:
    """None if it is not JSON, or is too deep to work on."""
    try:
        return _node(json.loads(text, parse_int=Node, parse_float=Node, object_pairs_hook=tuple), 0)
    except (ValueError, RecursionError):
        return None

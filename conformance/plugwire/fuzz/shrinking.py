"""Makes a sequence that breaks a testee as small as it can."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from plugwire.fuzz import tree
from plugwire.fuzz.steps import Step

Item = TypeVar("Item")
Check = Callable[[list[Step]], Awaitable[bool]]

_MOST_CUTS = 16
"""Of a text that is not JSON. Each costs a start of the testee."""


def _without_parts(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    for start in range(0, len(items), size):
        yield [*items[:start], *items[start + size :]]


def _sizes(count: int, most_parts: int) -> Iterator[int]:
    """Halves, then quarters, and so on."""
    size = count
    while size > 1 and count / (size := (size + 1) // 2) <= most_parts:
        yield size


def _smaller_texts(text: str) -> Iterator[str]:
    root = tree.parse(text)
    if root is None:
        for size in _sizes(len(text), _MOST_CUTS):
            yield from map("".join, _without_parts(text, size))
        return
    for node in list(root.walk()):
        children, spelling = node.children, node.text
        for size in [1] if len(children) < 8 else _sizes(len(children), _MOST_CUTS):
            for node.children in _without_parts(children, size):
                yield str(root)
        node.children = children
        if spelling.startswith('"') and len(spelling) > 40:
            for node.text in (spelling[:2] + '"', spelling[: len(spelling) // 2] + '"'):
                if tree.parse(node.text):
                    yield str(root)
            node.text = spelling


def _fewer(steps: list[Step]) -> Iterator[list[Step]]:
    # Most faults are the last step's doing.
    if len(steps) > 2:
        yield steps[-1:]
    for size in _sizes(len(steps), len(steps)):
        yield from _without_parts(steps, size)


def _simpler(steps: list[Step]) -> Iterator[list[Step]]:
    calm = [replace(each, hurries=False, echoes=False) for each in steps]
    if calm != steps:
        yield calm
    for at, step in enumerate(steps):
        for text in _smaller_texts(step.text):
            yield [*steps[:at], replace(step, text=text), *steps[at + 1 :]]


async def shrink(steps: list[Step], still_breaks: Check) -> None:
    """`still_breaks` keeps the last that did, so that this can be cancelled at any time."""
    tried: set[tuple[Step, ...]] = set()
    for smaller in (_fewer, _simpler):
        has_shrunk = True
        while has_shrunk:
            has_shrunk = False
            for candidate in smaller(steps):
                if tuple(candidate) not in tried and await still_breaks(candidate):
                    steps, has_shrunk = candidate, True
                    break
                tried.add(tuple(candidate))

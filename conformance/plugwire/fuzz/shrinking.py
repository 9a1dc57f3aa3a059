"""Makes a sequence that breaks a testee as small as it can."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace

from plugwire.engine import shrinking
from plugwire.engine.shrinking import sizes, without_parts
from plugwire.fuzz import tree
from plugwire.fuzz.steps import Step

Check = Callable[[list[Step]], Awaitable[bool]]

_MOST_CUTS = 16
"""Of a text that is not JSON. Each costs a start of the testee."""


def _smaller_texts(text: str) -> Iterator[str]:
    root = tree.parse(text)
    if root is None:
        for size in sizes(len(text), _MOST_CUTS):
            yield from map("".join, without_parts(text, size))
        return
    for node in list(root.walk()):
        children, spelling = node.children, node.text
        for size in [1] if len(children) < 8 else sizes(len(children), _MOST_CUTS):
            for node.children in without_parts(children, size):
                yield str(root)
        node.children = children
        # An odd character that stays in a finding should be one that matters.
        if spelling.startswith('"') and ("\\" in spelling or not spelling.isascii()):
            node.text = '"a"'
            yield str(root)
            node.text = spelling
        if spelling.startswith('"') and len(spelling) > 40:
            for node.text in (spelling[:2] + '"', spelling[: len(spelling) // 2] + '"'):
                if tree.parse(node.text):
                    yield str(root)
            node.text = spelling


def _simpler(steps: list[Step]) -> Iterator[list[Step]]:
    calm = [replace(each, hurries=False, echoes=False) for each in steps]
    if calm != steps:
        yield calm
    for at, step in enumerate(steps):
        for text in _smaller_texts(step.text):
            yield [*steps[:at], replace(step, text=text), *steps[at + 1 :]]


async def shrink(steps: list[Step], still_breaks: Check) -> None:
    await shrinking.shrink(steps, still_breaks, shrinking.fewer, _simpler)

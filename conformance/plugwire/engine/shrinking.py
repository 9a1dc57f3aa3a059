"""Makes a sequence that breaks a testee shorter."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def without_parts(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    for start in range(0, len(items), size):
        yield [*items[:start], *items[start + size :]]


def sizes(count: int, most_parts: int) -> Iterator[int]:
    """Halves, then quarters, and so on."""
    size = count
    while size > 1 and count / (size := (size + 1) // 2) <= most_parts:
        yield size


def fewer(steps: list[Item]) -> Iterator[list[Item]]:
    # Most faults are the last step's doing.
    if len(steps) > 2:
        yield steps[-1:]
    for size in sizes(len(steps), len(steps)):
        yield from without_parts(steps, size)


async def needed(
    steps: list[Item], still_breaks: Callable[[list[Item]], Awaitable[bool]]
) -> list[Item]:
    """Those without which nothing breaks, if they are enough, and else all. It tries the removal of
    each at once, for faults that take a time-out to show."""
    if len(steps) < 2:
        return steps
    can_go = await asyncio.gather(*map(still_breaks, without_parts(steps, 1)))
    kept = [step for step, is_spare in zip(steps, can_go, strict=True) if not is_spare]
    return kept if 0 < len(kept) < len(steps) and await still_breaks(kept) else steps


async def shrink(
    steps: list[Item],
    still_breaks: Callable[[list[Item]], Awaitable[bool]],
    *ways: Callable[[list[Item]], Iterable[list[Item]]],
) -> None:
    """`still_breaks` keeps the last that did, so that this can be cancelled at any time."""
    tried: set[tuple[Item, ...]] = set()
    for smaller in ways:
        has_shrunk = True
        while has_shrunk:
            has_shrunk = False
            for candidate in smaller(steps):
                if tuple(candidate) not in tried and await still_breaks(candidate):
                    steps, has_shrunk = candidate, True
                    break
                tried.add(tuple(candidate))

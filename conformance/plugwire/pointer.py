"""JSON Pointers (RFC 6901)."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any


def steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def escaped(step: str) -> str:
    return step.replace("~", "~0").replace("/", "~1")


def last_step(pointer: str) -> str:
    return steps(pointer)[-1]


def _is_number(step: str) -> bool:
    return step.isascii() and step.isdigit() and (step == "0" or step[0] != "0")


def _is_index(step: str, value: Any) -> bool:
    return isinstance(value, list) and _is_number(step) and int(step) < len(value)


@lru_cache(1024)
def getter(pointer: str) -> Callable[[Any], Any]:
    """For a place that is looked at in many values."""
    way = [(step, int(step) if _is_number(step) else None) for step in steps(pointer)]

    def get_from(value: Any) -> Any:
        for name, index in way:
            if isinstance(value, dict):
                value = value.get(name)
            elif index is not None and isinstance(value, list) and index < len(value):
                value = value[index]
            else:
                return None
        return value

    if len(way) == 1 and way[0][1] is None:
        member = way[0][0]
        return lambda value: value.get(member) if isinstance(value, dict) else None
    return get_from


def get(value: Any, pointer: str) -> Any:
    """None if there is nothing at that place."""
    return getter(pointer)(value)


def has(value: Any, pointer: str) -> bool:
    """Whether anything is at that place, even null."""
    if not pointer:
        return True
    around, step = get(value, pointer.rpartition("/")[0]), last_step(pointer)
    return _is_index(step, around) or (isinstance(around, dict) and step in around)


def without(value: Any, pointer: str) -> Any:
    """A copy with nothing at that place. An array ends there, since no item may move up."""
    if not has(value, pointer):
        return value
    parent, step = pointer.rpartition("/")[0], last_step(pointer)
    around = get(value, parent)
    if isinstance(around, list):
        return put(value, parent, around[: int(step)])
    return put(value, parent, {name: each for name, each in around.items() if name != step})


def _put(value: Any, way: list[str], new: Any) -> Any:
    if not way:
        return new
    step, *rest = way
    if _is_index(step, value):
        return [_put(each, rest, new) if at == int(step) else each for at, each in enumerate(value)]
    members = value if isinstance(value, dict) else {}
    return {**members, step: _put(members.get(step), rest, new)}


def put(value: Any, pointer: str, new: Any) -> Any:
    """A copy with `new` at that place. Objects on the way are made as needed."""
    return _put(value, steps(pointer), new)

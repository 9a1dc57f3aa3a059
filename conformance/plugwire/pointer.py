"""JSON Pointers (RFC 6901)."""

from typing import Any


def steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def escaped(step: str) -> str:
    return step.replace("~", "~0").replace("/", "~1")


def last_step(pointer: str) -> str:
    return steps(pointer)[-1]


def _is_index(step: str, value: Any) -> bool:
    is_number = step.isascii() and step.isdigit() and (step == "0" or step[0] != "0")
    return isinstance(value, list) and is_number and int(step) < len(value)


def get(value: Any, pointer: str) -> Any:
    """None if there is nothing at that place."""
    for step in steps(pointer):
        if _is_index(step, value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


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

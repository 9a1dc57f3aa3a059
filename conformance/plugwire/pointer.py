"""JSON Pointers (RFC 6901)."""

from typing import Any


def _steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def _is_index(step: str, value: Any) -> bool:
    return isinstance(value, list) and step.isascii() and step.isdigit() and int(step) < len(value)


def get(value: Any, pointer: str) -> Any:
    """None if there is nothing at that place."""
    for step in _steps(pointer):
        if _is_index(step, value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _put(value: Any, steps: list[str], new: Any) -> Any:
    if not steps:
        return new
    step, *rest = steps
    if _is_index(step, value):
        return [_put(each, rest, new) if at == int(step) else each for at, each in enumerate(value)]
    members = value if isinstance(value, dict) else {}
    return {**members, step: _put(members.get(step), rest, new)}


def put(value: Any, pointer: str, new: Any) -> Any:
    """A copy with `new` at that place. Objects on the way are made as needed."""
    return _put(value, _steps(pointer), new)

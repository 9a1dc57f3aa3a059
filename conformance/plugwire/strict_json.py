"""JSON as spec/json.md has it. The standard parser alone takes NaN and repeated names."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn

import jiter

MAX_DEPTH = 200
"""Above the protocols' 128 levels and a driver line's wrapping, below Python's recursion limit."""

_SURROGATE = re.compile("[\ud800-\udfff]")


class NotJson(ValueError):
    def __init__(self, reason: str, line: int = 0, column: int = 0) -> None:
        super().__init__(reason)
        self.line = line
        self.column = column


class PastLimit(NotJson):
    """Perhaps well-formed, but more than we read."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for spelling, value in pairs:
        name = _SURROGATE.sub("\ufffd", spelling)
        if name in members:
            raise NotJson(f"the name {json.dumps(name)} is given twice")
        members[name] = value
    return members


def _constant(name: str) -> NoReturn:
    raise NotJson(f"{name} is not JSON")


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) < 1000 else Decimal(text)


def _tidy(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list | dict) and depth >= MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list):
        return [_tidy(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {name: _tidy(member, depth + 1) for name, member in value.items()}
    return value


def _reason(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if rest.startswith(("//", "/*")):
        return "JSON has no comments"
    after_comma = error.doc[: error.pos].rstrip().endswith(",") and rest.startswith(("}", "]"))
    return "JSON has no trailing commas" if after_comma else error.msg


def loads(text: str) -> Any:
    """Fractions become Decimal, and lone surrogates U+FFFD."""
    try:
        return jiter.from_json(
            text.encode(),
            allow_inf_nan=False,
            cache_mode="keys",
            catch_duplicate_keys=True,
            float_mode="decimal",
        )
    except (ValueError, ArithmeticError):
        return _loads_with_care(text)


def _loads_with_care(text: str) -> Any:
    """jiter also refuses lone surrogates and very long numbers, and its errors say too little."""
    try:
        value = json.loads(
            text,
            object_pairs_hook=_object,
            parse_constant=_constant,
            parse_float=Decimal,
            parse_int=_integer,
        )
        return _tidy(value, 0)
    except json.JSONDecodeError as error:
        raise NotJson(_reason(error), error.lineno, error.colno) from None
    except RecursionError:
        raise PastLimit(f"it is nested more than {MAX_DEPTH} deep") from None
    except InvalidOperation:
        raise PastLimit("a number's exponent is too large") from None


def parsed(text: str) -> Any:
    """None for a text that is not JSON."""
    try:
        return loads(text)
    except NotJson:
        return None


def dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=float)


def same(left: Any, right: Any) -> bool:
    """JSON equality. Python's own takes `true` for 1."""
    if type(left) is type(right) and type(left) in (str, int):
        return bool(left == right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[name], right[name]) for name in left)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def respelt(value: Any) -> str:
    """The same value with members reversed, white space everywhere and every character escaped."""
    if isinstance(value, str):
        units = value.encode("utf-16-be").hex()
        return '"' + "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4)) + '"'
    if isinstance(value, list):
        return "[ " + " ,\n".join(map(respelt, value)) + "\t]"
    if isinstance(value, dict):
        members = (f"{respelt(name)} : {respelt(value[name])}" for name in reversed(value))
        return "{\r\n " + " , ".join(members) + " }"
    return dumps(value)


def nested(depth: int) -> str:
    return "[" * depth + "]" * depth

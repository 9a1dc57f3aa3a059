"""The same JSON value, written as no usual encoder would."""

import json

LONGEST = 20_000
"""A longer text passes as it is, since escapes could take it over a limit."""
UNKNOWN = {"oddUnknown": [None, {"type": "é🔌"}]}


class Number(str):
    """Keeps its digits."""


def read(data):
    """None for what is to pass as it is."""
    if len(data) > LONGEST:
        return None
    try:
        return json.loads(data.decode(), parse_int=Number, parse_float=Number)
    except (ValueError, RecursionError):
        return None


def widen(*values):
    """Adds a member that no schema declares to each that is an object."""
    for value in values:
        if isinstance(value, dict):
            value.update(UNKNOWN)


def _character(each, dice):
    if dice.random() < 0.3 or "\ud800" <= each <= "\udfff":
        units = each.encode("utf-16-be", "surrogatepass").hex(":", 2).split(":")
        return "".join(f"\\u{dice.choice((unit, unit.upper()))}" for unit in units)
    return "\\/" if each == "/" else json.dumps(each, ensure_ascii=False)[1:-1]


def _text(value, dice, blanks):
    if isinstance(value, Number):
        return value
    if isinstance(value, str):
        return '"' + "".join(_character(each, dice) for each in value) + '"'
    if isinstance(value, list):
        brackets, parts = "[]", [_text(each, dice, blanks) for each in value]
    elif isinstance(value, dict):
        brackets, parts = "{}", []
        for name in dice.sample(list(value), len(value)):
            member = _text(value[name], dice, blanks)
            parts.append(f"{_text(name, dice, blanks)}{dice.choice(blanks)}:{member}")
    else:
        return json.dumps(value)
    inside = ",".join(dice.choice(blanks) + each + dice.choice(blanks) for each in parts)
    return brackets[0] + (inside or dice.choice(blanks)) + brackets[1]


def write(value, dice, blanks=("", "", " ", "\t", "\n", "\r\n")):
    return _text(value, dice, blanks).encode()

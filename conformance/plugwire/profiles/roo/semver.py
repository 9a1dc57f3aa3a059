"""npm's version ranges, for a version without a prerelease."""

import operator
import re
from typing import NamedTuple

_PART = r"(?:0|[1-9][0-9]{0,14}|[xX*])"
_LABEL = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_PARTIAL = rf"v?({_PART}(?:\.{_PART}(?:\.{_PART}(-{_LABEL})?(?:\+{_LABEL})?)?)?)"
_COMPARATOR = re.compile(rf"(?:(~>?|\^)=?|([<>]?=?))\s*{_PARTIAL}(?:\s+|\Z)")
_HYPHEN = re.compile(rf"({_PARTIAL})\s+-\s+({_PARTIAL})")
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class _Bound(NamedTuple):
    parts: tuple[int, ...]
    """Those before the first wildcard."""
    is_prerelease: bool


def _bound(text: str, prerelease: str | None) -> _Bound:
    numbers = re.match(r"([0-9]+(\.[0-9]+){0,2})?", text)
    assert numbers
    parts = tuple(int(each) for each in numbers[0].split(".") if each)
    return _Bound(parts, bool(prerelease) and len(parts) == 3)


def _meets(version: tuple[int, ...], sign: str, bound: _Bound) -> bool:
    ours, theirs = (version[: len(bound.parts)], bound.is_prerelease), (bound.parts, False)
    if sign[:1] not in ("~", "^"):
        return bool(_SIGNS.get(sign, operator.eq)(ours, theirs))
    significant = next((at + 1 for at, part in enumerate(bound.parts) if part), 3)
    fixed = bound.parts[: significant if sign == "^" else 2]
    return ours >= theirs and version[: len(fixed)] == fixed


def _meets_all(version: tuple[int, ...], text: str) -> bool:
    if hyphen := _HYPHEN.fullmatch(text):
        text = f">={hyphen[1]} <={hyphen[4]}"
    is_met, at = True, 0
    while at < len(text):
        if not (found := _COMPARATOR.match(text, at)):
            raise ValueError(f"{text[at:]!r} is not a comparator")
        is_met &= _meets(version, found[1] or found[2], _bound(found[3], found[4]))
        at = found.end()
    return is_met


def includes(wanted: str, version: str) -> bool:
    """Raises ValueError if `wanted` is not a range."""
    own = tuple(map(int, version.split(".")))
    verdicts = [_meets_all(own, each.strip()) for each in wanted.split("||")]
    return any(verdicts)

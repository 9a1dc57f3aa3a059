"""What spec/lsp.md asks of the ranges, edits and tokens in one valid message of a server."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from plugwire import pointer
from plugwire.profiles.lsp.text import Point, Span, Text, is_range, point, span, tokens
from plugwire.strict_json import dumps

_FREE_FORM = ("data", "arguments", "experimental", "registerOptions")
_INNER = {"selectionRange": "range", "targetSelectionRange": "targetRange"}


class Fault(NamedTuple):
    rule: str
    expected: str
    value: Any


Faults = Iterator[Fault]
Lookup = Callable[[Any], Text | None]
"""From a URI to the text that the server must have had, where that is certain."""


def objects(value: Any, uri: Any = None) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each one that the protocol gives a meaning to, with the URI of the document that it is in."""
    waiting = [(value, uri)]
    while waiting:
        value, uri = waiting.pop()
        if isinstance(value, list):
            waiting += ((each, uri) for each in reversed(value) if isinstance(each, dict | list))
        elif isinstance(value, dict):
            named = (
                value.get("uri"),
                value.get("targetUri"),
                pointer.get(value, "/textDocument/uri"),
            )
            uri = next((each for each in named if isinstance(each, str)), uri)
            yield value, uri
            for name, part in value.items():
                if name in ("changes", "relatedDocuments") and isinstance(part, dict):
                    waiting += ((each, key) for key, each in part.items())
                elif name not in _FREE_FORM and not is_range(part):
                    # These are in another document than the object that has them.
                    waiting.append((part, None if name == "fromRanges" else uri))


def _held(text: Text | None, range: Any) -> Span:
    start, end = span(range)
    return (text.clamped(start), text.clamped(end)) if text else (start, end)


def _contains(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def check_ranges(value: Any, uri: Any, lookup: Lookup) -> Faults:
    for owner, own_uri in objects(value, uri):
        text = lookup(own_uri)
        for name, range in ((name, each) for name, each in owner.items() if is_range(each)):
            start, end = span(range)
            if name in _FREE_FORM:
                continue
            if start > end:
                yield Fault("LSP-RANGE-ORDER", "ranges that do not end before they start", range)
            elif text and start[0] > len(text.lines) and name != "originSelectionRange":
                yield Fault("LSP-IN-DOCUMENT", f"ranges within its {len(text.lines)} lines", range)
            outer = owner.get(_INNER.get(name, ""))
            if name == "range" and isinstance(owner.get("parent"), dict):
                outer = owner["parent"].get("range")
            if is_range(outer) and not _contains(_held(text, outer), _held(text, range)):
                expected = f"each `{name}` within the range around it"
                yield Fault("LSP-CONTAINS", expected, f"{dumps(range)} in {dumps(outer)}")


def _is_edit(value: Any) -> bool:
    return isinstance(value, dict) and "newText" in value and is_range(value.get("range"))


def check_edits(value: Any, uri: Any, lookup: Lookup) -> Faults:
    groups = [(value, uri)]
    for owner, own_uri in objects(value, uri):
        groups += [(owner.get(name), own_uri) for name in ("edits", "textEdits")]
        if isinstance(changes := owner.get("changes"), dict):
            groups += [(each, key) for key, each in changes.items()]
        if isinstance(further := owner.get("additionalTextEdits"), list):
            groups.append(([*further, owner.get("textEdit")], own_uri))
    for edits, own_uri in (each for each in groups if isinstance(each[0], list)):
        text = lookup(own_uri)
        spans = sorted(_held(text, each["range"]) for each in edits if _is_edit(each))
        for first, second in pairwise(spans):
            if second[0] < first[1]:
                yield Fault("LSP-EDITS", "edits that do not overlap", f"{first} and {second}")


def check_completions(result: Any, asked: Point, text: Text | None) -> Faults:
    items = result.get("items") if isinstance(result, dict) else result
    edits = [pointer.get(result, "/itemDefaults/editRange")]
    edits += [each.get("textEdit") for each in items or ()]
    for edit in filter(None, edits):
        parts = (edit, *map(edit.get, ("range", "insert", "replace")))
        for range in filter(is_range, parts):
            (start, end), at = _held(text, range), text.clamped(asked) if text else asked
            if start[0] != end[0] or not start <= at <= end:
                expected = "edits on one line, around the position that was asked for"
                yield Fault("LSP-COMPLETION-EDIT", expected, f"{dumps(range)} for {asked}")


def check_selections(result: Any, positions: list[Any], text: Text | None) -> Faults:
    for asked, found in zip(map(point, positions), result or (), strict=False):
        at = text.clamped(asked) if text else asked
        if not _contains(_held(text, found["range"]), (at, at)):
            expected = "each position within its selection range"
            yield Fault("LSP-CONTAINS", expected, f"{dumps(found['range'])} for {asked}")


def check_folds(result: Any, text: Text | None) -> Faults:
    for each in result or ():
        if text and max(each["startLine"], each["endLine"]) >= len(text.lines):
            yield Fault("LSP-FOLDING", f"folds within its {len(text.lines)} lines", each)
        elif each["startLine"] > each["endLine"]:
            yield Fault("LSP-RANGE-ORDER", "folds that do not end before they start", each)


def check_symbols(result: Any) -> Faults:
    for each, _ in objects(result):
        if "selectionRange" in each and not str(each.get("name")).strip():
            yield Fault("LSP-SYMBOL-NAME", "a name for each symbol", each)


def check_tokens(data: list[int], legend: Any, text: Text | None, may_overlap: bool) -> Faults:
    if len(data) % 5:
        yield Fault("LSP-TOKENS", "five numbers for each token", f"{len(data)} numbers")
    types, modifiers = (pointer.get(legend, f"/token{each}") for each in ("Types", "Modifiers"))
    free: Point = (0, 0)
    for line, start, length, kind, bits in tokens(data):
        token = f"the token at {line}:{start}"
        if isinstance(types, list) and kind >= len(types):
            expected = f"token types among the {len(types)} of its legend"
            yield Fault("LSP-TOKENS", expected, f"{token} has the type {kind}")
        if isinstance(modifiers, list) and bits >> len(modifiers):
            expected = f"modifiers among the {len(modifiers)} of its legend"
            yield Fault("LSP-TOKENS", expected, f"{token} has the bits {bits:b}")
        if text and line > len(text.lines):
            yield Fault("LSP-IN-DOCUMENT", f"tokens within its {len(text.lines)} lines", token)
        if (line, start) < free and not may_overlap:
            expected = "no tokens that overlap, without `overlappingTokenSupport`"
            yield Fault("LSP-CAPABILITIES", expected, token)
        free = line, start + length

"""Cases that need no knowledge of the language: they compare the answers for related texts."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from plugwire import pointer
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.verdict import Absent, Skip
from plugwire.profiles.lsp import capabilities, features
from plugwire.profiles.lsp.content import objects
from plugwire.profiles.lsp.server import INCREMENTAL, Server
from plugwire.profiles.lsp.text import (
    ENCODINGS,
    Point,
    Span,
    Text,
    as_range,
    is_range,
    position,
    span,
    tokens,
    units,
)
from plugwire.profiles.lsp.workspace import Sample

_TOKENS, _PUSHED = "textDocument/semanticTokens/full", "textDocument/publishDiagnostics"
_OF_DOCUMENTS = [f"textDocument/{e}" for e in ("documentSymbol", "diagnostic", "documentColor")]
_AT_WORDS = [f"textDocument/{each}" for each in ("documentHighlight", "definition", "hover")]
"""The first that a server has is asked."""
_TRIES = 6
_EMOJI = "😀😀"
_MOST_MARKED = 4
_NOTHING = "needs a sample file (--file) for which the server returns some range"

View = dict[str, list[Span]]
"""Where a server sees things in one text, by what was asked. A refused request is left out."""


def _spans(method: str, result: Any, file: Sample) -> list[Span]:
    if method == _TOKENS:
        decoded = tokens(result["data"] if result else [])
        return [((line, start), (line, start + length)) for line, start, length, _, _ in decoded]
    own = (each for each, uri in objects(result, file.uri) if uri == file.uri)
    found = (
        span(part) for each in own for key, part in each.items() if key != "data" and is_range(part)
    )
    return sorted(found)


async def _look(server: Server, file: Sample, points: list[Point]) -> View:
    asked = {each: (each, dict[str, Any]()) for each in (*_OF_DOCUMENTS, _TOKENS)}
    for method in [*filter(server.offers, _AT_WORDS)][:1]:
        for number, at in enumerate(points, 1):
            asked[f"{method} at word {number}"] = method, {"position": position(at)}
    view = {}
    for key, (method, params) in asked.items():
        if server.offers(method):
            answer = await server.fetch(method, {"textDocument": {"uri": file.uri}, **params})
            if not answer.is_failure:
                view[key] = _spans(method, server.result_of(answer), file)
    return view


async def _view(server: Server, file: Sample, points: list[Point]) -> View:
    """What it says twice in a row. A server may answer before it has caught up."""
    now = await _look(server, file, points)
    for _ in range(_TRIES):
        await server.linger(SETTLE / 4)
        before, now = now, await _look(server, file, points)
        if before == now:
            break
    return {key: each for key, each in now.items() if before.get(key) == each}


def _unlike(first: View, second: View) -> list[str]:
    return [key for key in first if key in second and first[key] != second[key]]


def _difference(key: str, first: View, second: View) -> str:
    def told(spans: list[Span]) -> str:
        return next((f"{a[0]}:{a[1]}-{b[0]}:{b[1]}" for a, b in spans), "nothing")

    wanted, found = (
        [e for e in a[key] if e not in b[key]] for a, b in ((first, second), (second, first))
    )
    return f"for {key}, {told(found)} in the place of {told(wanted)}"


async def _compare(
    server: Server,
    file: Sample,
    points: list[Point],
    plainly: Callable[[], object],
    oddly: Callable[[], object],
    tidy: Callable[[View], View] = lambda each: each,
) -> str | None:
    """A difference counts only if it lasts, and comes again when both ways are gone once more."""

    async def view_after(step: Callable[[], object], rests: bool) -> View:
        step()
        if rests:
            await server.comes_to_rest()
        return tidy(await _view(server, file, points))

    plain, odd = await view_after(plainly, False), await view_after(oddly, False)
    for _ in range(2):
        if not _unlike(plain, odd):
            if not any(each for key, each in plain.items() if key in odd):
                raise Skip(_NOTHING)
            return None
        earlier = plain, odd
        plain, odd = await view_after(plainly, True), await view_after(oddly, True)
    lasting = (k for k in _unlike(plain, odd) if [e.get(k) for e in earlier] == [plain[k], odd[k]])
    if (key := next(lasting, None)) is None and _unlike(plain, odd):
        raise Skip("needs a server that gives the same answers for the same text")
    return key and _difference(key, plain, odd)


def _edit(start: Point, end: Point, text: str = "") -> dict[str, Any]:
    return {"range": as_range(start, end), "text": text}


def _type_in(server: Server, file: Sample, goal: Text) -> None:
    """Opens a spoilt text, and mends it. The changes of one message build on each other."""
    lines, middle = goal.lines, len(goal.lines) // 2
    line, character = features.words(goal)[-1]
    server.open(file, "\n".join(["one", "two", "three" + lines[0], *lines[1:middle], ""]))
    server.change(file, _edit((0, 0), (1, 1)), _edit((0, 0), (1, len("three"))))
    end, rest = server.texts[file.uri].end, "\n".join(lines[middle:])
    server.change(file, _edit(end, end, rest[: len(rest) // 2]))
    end = server.texts[file.uri].end
    server.change(file, _edit(end, end, rest[len(rest) // 2 :]))
    at = line, character
    server.change(file, _edit(at, at, " x\ny "), _edit(at, (line + 1, 2)))
    assert server.texts[file.uri].content == goal.content


async def _check_delta(server: Server, file: Sample) -> None:
    about = {"textDocument": {"uri": file.uri}}

    async def tokens_now() -> Any:
        return server.result_of(await server.fetch(_TOKENS, about)) or {}

    faults = []
    server.cannot_check("LSP-DELTA", "needs a server that gives a valid delta of semantic tokens")
    for _ in range(2):
        if "resultId" not in (before := await tokens_now()):
            return
        server.change(file, _edit((0, 0), (0, 0), "\n"))
        await server.comes_to_rest()
        params = about | {"previousResultId": before["resultId"]}
        if not (delta := server.result_of(await server.fetch(f"{_TOKENS}/delta", params))):
            return
        server.scene.unmet.pop("LSP-DELTA", None)
        data = list(delta.get("data", before["data"]))
        for each in sorted(delta.get("edits", ()), key=lambda each: -each["start"]):
            start = int(each["start"])
            data[start : start + int(each["deleteCount"])] = each.get("data", ())
        if data == (await tokens_now()).get("data", data):
            return
        faults.append(f"edits that give other tokens: {delta}")
    server.note("LSP-DELTA", "edits that lead to the tokens of a full request", faults[0])


@case(covers=["LSP-SYNC", "LSP-DELTA"])
async def edits_give_the_same_as_opening(server: Server) -> None:
    """A text that differs from the file on disk is opened whole, and then reached by edits. The
    server's ranges for the two are compared. Semantic tokens are also asked for as a delta."""
    file = await server.meet_with_files(edits=True)
    if not server.sync_kind:
        raise Absent("changes to documents")
    stored, goal = (
        Text(file.content, server.encoding),
        Text(f"\n\n{file.content}\n", server.encoding),
    )
    points, on_disk = features.words(goal), await _view(server, file, [])
    difference = await _compare(
        server,
        file,
        points,
        lambda: server.open(file, goal.content),
        lambda: _type_in(server, file, goal),
    )
    if difference:
        server.note("LSP-SYNC", "the same ranges after edits as after opening", difference)
    # What starts at the top of the file may stay there.
    moving = [key for key, spans in on_disk.items() if any(start[0] for start, _ in spans)]
    for _ in range(2):
        now = await _view(server, file, [])
        if not moving or any(now.get(key) != on_disk[key] for key in moving):
            break
        await server.comes_to_rest()
    else:
        received = f"for {moving[0]}, those of the file's {len(stored.lines)} lines"
        server.note("LSP-SYNC", "ranges that move down with two more lines at the top", received)
    if server.offers(f"{_TOKENS}/delta"):
        await _check_delta(server, file)
    else:
        server.lacks("LSP-DELTA", "deltas of semantic tokens")


@case(covers=["LSP-LINE-ENDS"])
async def line_ends_move_nothing(server: Server) -> None:
    """The first sample file is opened with line feeds, and then with CRLF. The server's positions
    for the two are compared."""
    file = await server.meet_with_files(edits=True)
    text = Text(file.content, server.encoding)
    if len(text.lines) < 3:
        raise Skip("needs a sample file (--file) of several lines")

    def starts(view: View) -> View:
        """A token or a range may well take in the line's end, or be nothing but that."""
        inside = {
            k: {a for a, _ in spans if text.clamped((a[0], a[1] + 1)) > a}
            for k, spans in view.items()
        }
        return {
            key: [(each, each) for each in sorted(found)]
            for key, found in inside.items()
            if "diagnostic" not in key
        }

    crlf = file.content.replace("\n", "\r\n")
    opens = [lambda each=each: server.open(file, each) for each in (file.content, crlf)]
    if difference := await _compare(server, file, features.words(text), opens[0], opens[1], starts):
        server.note("LSP-LINE-ENDS", "the same positions with CRLF as with line feeds", difference)


# Position encodings

Marks = dict[int, tuple[int, str]]
"""By line: where a text goes in, and that text, with {} for the filling."""


def _ways_to_mark(text: Text, view: View) -> Iterator[Marks]:
    """In a string, as a comment, and as a statement. One of them suits most languages."""
    ranges = [each for spans in view.values() for each in spans if each[0][0] < len(text.lines)]
    seen = [*dict.fromkeys(start[0] for start, _ in ranges)]
    seen = [each for each in (*seen, *range(len(text.lines))) if text.lines[each].strip()]
    lines = [each for each in dict.fromkeys(seen) if text.lines[each].isascii()]
    quoted = ((each, re.search(r'"[^"\\]*".*\w', text.lines[each])) for each in lines)
    yield dict([(at, (found.start() + 1, "{}")) for at, found in quoted if found][:_MOST_MARKED])
    indents = {at: len(text.lines[at]) - len(text.lines[at].lstrip()) for at in lines}
    yield {at: (indents[at], "/*{}*/ ") for at in lines[:_MOST_MARKED]}
    simple = [at for at in lines if re.match(r"\s*\w.*[^:{(\[,\s]\s*$", text.lines[at])]
    yield {at: (indents[at], '"{}"; ') for at in simple[:_MOST_MARKED]}


def _marked(text: Text, marks: Marks, filling: str) -> str:
    lines = list(text.lines)
    for at, (index, form) in marks.items():
        lines[at] = lines[at][:index] + form.format(filling) + lines[at][index:]
    return "\n".join(lines)


async def _view_of(server: Server, file: Sample, content: str, points: list[Point]) -> View:
    """With any diagnostics that it sends of its own accord."""
    link, start = server.link, len(server.link.log)
    server.open(file, content)

    def pushed() -> list[Span]:
        sent = (
            e.value["params"]
            for e in link.log[start:]
            if e.name == _PUSHED and e not in server.invalid
        )
        return [[], *(_spans(_PUSHED, each, file) for each in sent if each["uri"] == file.uri)][-1]

    view = await _view(server, file, points)
    if not any(view.values()):
        await link.until(5 * SETTLE, pushed)
        view[_PUSHED] = pushed()
    return view


def _columns(view: View, marks: Marks) -> dict[tuple[str, int], list[int]]:
    """Those behind the beginning of a filling, by what was asked and the line."""
    found: dict[tuple[str, int], list[int]] = {}
    for key, spans in view.items():
        for line, character in sorted(each for both in spans for each in both):
            if line in marks and character > marks[line][0] + marks[line][1].index("{"):
                found.setdefault((key, line), []).append(character)
    return found


async def _miscount(server: Server, file: Sample, marks: Marks) -> tuple[bool, str | None]:
    """Whether the answers tell anything, and any that counts the emoji in another encoding."""
    text, width = Text(file.content), units(_EMOJI, server.encoding)
    narrow, wide = (_marked(text, marks, each) for each in ("x" * width, _EMOJI))
    # Words elsewhere lead to their uses on the marked lines, and their own positions are certain.
    points = [at for at in features.words(Text(narrow, server.encoding)) if at[0] not in marks]
    for line, (index, form) in marks.items():
        word = re.search(
            r"(?<=\W)[^\W\d]\w{4,}", Text(narrow).lines[line][index + len(form) + width - 3 :]
        )
        points += [(line, index + len(form) + width - 3 + word.start() + 2)] if word else []
    views = [await _view_of(server, file, each, points) for each in (narrow, wide)]
    wanted, found = (_columns(each, marks) for each in views)
    tells = False
    for (key, line), columns in wanted.items():
        others = found.get((key, line), [])
        tells |= others == columns
        for name in ENCODINGS.keys() - {server.encoding}:
            if others == [each + units(_EMOJI, name) - width for each in columns]:
                seen = f"column {others[0]} in the place of {columns[0]}, as in {name}"
                return True, f"for {key}, on line {line} with two emoji, {seen}"
    return tells, None


async def _check_edit_behind(server: Server, file: Sample, marks: Marks) -> None:
    """Lines are broken and joined again behind the emoji, which leaves them as they were."""
    goal = Text(_marked(Text(file.content), marks, _EMOJI), server.encoding)
    line, (index, form) = next(iter(marks.items()))
    split = index + len(form.format(_EMOJI))
    lines = list(goal.lines)
    lines[line] = f"{lines[line][:split]}abcdefgh\n{lines[line][split:]}"

    def by_an_edit() -> None:
        server.open(file, "\n".join(lines))
        server.change(file, _edit(goal.at(line, split), (line + 1, 0)))

    def as_ascii() -> None:
        server.open(file, "\n".join(lines))
        server.change(file, _edit((line, 0), (line + 2, 0), f"{goal.lines[line]}\n"))

    if line + 1 < len(goal.lines) and (
        difference := await _compare(server, file, features.words(goal), as_ascii, by_an_edit)
    ):
        expected = f"an edit behind two emoji is placed in units of {server.encoding}"
        server.note("LSP-ENCODING", expected, difference)


async def _counts_in(server: Server, encoding: str) -> None:
    if encoding != "utf-16":
        server.offered = capabilities.RICH | {
            "general": {"positionEncodings": [encoding, "utf-16"]}
        }

        async def check_choice(_: object) -> None:
            if pointer.get(server.capabilities, "/positionEncoding") != encoding:
                raise Absent(f"the position encoding {encoding}")

        server.prepare = check_choice
    file = await server.meet_with_files(edits=True)
    text = server.texts[file.uri]
    plain = await _view_of(server, file, file.content, features.words(text))
    for marks in filter(None, _ways_to_mark(text, plain)):
        tells, fault = await _miscount(server, file, marks)
        if fault:
            await server.comes_to_rest()
            if (await _miscount(server, file, marks))[1] == fault:
                server.note("LSP-ENCODING", f"columns in units of {server.encoding}", fault)
                return
        elif tells:
            if server.sync_kind == INCREMENTAL and any(plain.get(e) for e in plain if e != _PUSHED):
                await _check_edit_behind(server, file, marks)
            return
    raise Skip('needs a sample file (--file) with a line in which a name follows a "string"')


@case(covers=["LSP-ENCODING"])
async def columns_count_utf_16(server: Server) -> None:
    """Two emoji are put early in some lines of the first sample file. What follows them has to be
    in the same columns as after four letters, since they are four code units of UTF-16."""
    await _counts_in(server, "utf-16")


@case(covers=["LSP-ENCODING", "LSP-ENCODING-CHOICE"])
async def columns_count_utf_8(server: Server) -> None:
    """The client prefers UTF-8 for positions, and puts two emoji early in some lines. If the server
    agrees, what follows them has to be in the same columns as after eight letters."""
    await _counts_in(server, "utf-8")


@case(covers=["LSP-ENCODING", "LSP-ENCODING-CHOICE"])
async def columns_count_utf_32(server: Server) -> None:
    """The client prefers UTF-32 for positions, and puts two emoji early in some lines. If the
    server agrees, what follows them has to be in the same columns as after two letters."""
    await _counts_in(server, "utf-32")

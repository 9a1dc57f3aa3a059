"""Asks a server for everything that it has declared. The monitor's watcher judges the answers."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from plugwire import pointer
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.verdict import Absent, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.profiles.lsp import capabilities
from plugwire.profiles.lsp.server import Server
from plugwire.profiles.lsp.text import Point, Text, as_range, position
from plugwire.profiles.lsp.workspace import Sample

AT_POSITIONS = [
    f"textDocument/{each}"
    for each in (
        *("hover", "definition", "declaration", "typeDefinition", "implementation", "references"),
        *("documentHighlight", "completion", "signatureHelp", "prepareRename", "rename"),
        *("prepareCallHierarchy", "prepareTypeHierarchy", "linkedEditingRange", "moniker"),
    )
]
_OPTIONS = {"options": {"tabSize": 4, "insertSpaces": True}}
MORE: dict[str, dict[str, Any]] = {
    "textDocument/references": {"context": {"includeDeclaration": True}},
    "textDocument/rename": {"newName": "plugwireName"},
    "textDocument/formatting": _OPTIONS,
    "textDocument/rangeFormatting": _OPTIONS,
    "textDocument/willSaveWaitUntil": {"reason": 1},
}
_OF_DOCUMENTS = [
    f"textDocument/{each}"
    for each in (
        *("documentSymbol", "foldingRange", "codeLens", "documentLink", "documentColor"),
        *("formatting", "semanticTokens/full", "diagnostic", "willSaveWaitUntil"),
    )
]
_OF_RANGES = [
    f"textDocument/{each}" for each in ("rangeFormatting", "semanticTokens/range", "inlayHint")
]
_FOLLOWERS = {
    "textDocument/completion": ["completionItem/resolve"],
    "textDocument/codeAction": ["codeAction/resolve"],
    "textDocument/codeLens": ["codeLens/resolve"],
    "textDocument/documentLink": ["documentLink/resolve"],
    "textDocument/inlayHint": ["inlayHint/resolve"],
    "workspace/symbol": ["workspaceSymbol/resolve"],
    "textDocument/documentColor": ["textDocument/colorPresentation"],
    "textDocument/prepareCallHierarchy": [
        f"callHierarchy/{e}Calls" for e in ("incoming", "outgoing")
    ],
    "textDocument/prepareTypeHierarchy": [f"typeHierarchy/{e}types" for e in ("super", "sub")],
}
_WITH_PARTS = ("textDocument/references", "textDocument/documentSymbol", "workspace/symbol")
_ASKED_FOR = ("semanticTokens", "diagnostic", "willSaveWaitUntil", "prepareRename")
"""A client that has not declared these does not ask for them."""
_ONLY_ABOUT = {
    "LSP-TOKENS": ("semantic tokens", "semanticTokens/full", "semanticTokens/range"),
    "LSP-FOLDING": ("folding ranges", "foldingRange"),
    "LSP-SYMBOL-NAME": ("document symbols", "documentSymbol"),
    "LSP-COMPLETION-EDIT": ("completion", "completion"),
}
"""Requirements that only one feature can break, with its name and its requests."""
_MAY_REFUSE = re.compile(r"[Rr]ename|ormatting|Hierarchy|resolve")
_WORD = re.compile(r"[^\W\d]\w+")
_MOST_WORDS = 8
_MOST_DIAGNOSTICS = 3


def words(text: Text, most: int = _MOST_WORDS) -> list[Point]:
    """Inside words all over it. One that is called, or is there twice, is likely to be a name."""
    found = [(at, each) for at, line in enumerate(text.lines) for each in _WORD.finditer(line)]
    counts = Counter(each[0] for _, each in found)
    last = {each[0]: (at, each) for at, each in found}
    names = [
        e for word, e in last.items() if counts[word] > 1 or e[1].string.startswith("(", e[1].end())
    ]
    picked = names if len(names) >= most // 2 else [*last.values()]
    step = max(len(picked) / most, 1)
    chosen = (picked[int(at * step)] for at in range(min(most, len(picked))))
    return sorted(text.at(line, each.start() + 1) for line, each in chosen) or [(0, 0)]


def _after(text: Text, characters: Any) -> list[tuple[Point, str]]:
    """The positions behind the last of each."""
    wanted = [each for each in characters if isinstance(each, str) and len(each) == 1]
    last = {
        each: text.at(at, line.rindex(each) + 1)
        for at, line in enumerate(text.lines)
        for each in wanted[:3]
        if each in line
    }
    return [(at, each) for each, at in last.items()]


def _diagnostics(server: Server, file: Sample) -> list[Any]:
    found: list[Any] = []
    for each in (each for each in server.link.log if each not in server.invalid):
        asked = each.request.value if each.request else None
        if (
            each.name == "textDocument/publishDiagnostics"
            and each.value["params"]["uri"] == file.uri
        ):
            found = each.value["params"]["diagnostics"]
        elif pointer.get(asked, "/method") == "textDocument/diagnostic":
            is_own = pointer.get(asked, "/params/textDocument/uri") == file.uri
            found = (is_own and pointer.get(each.value, "/result/items")) or found
    return found[:_MOST_DIAGNOSTICS]


def _every_request(server: Server, file: Sample) -> Iterator[tuple[str, dict[str, Any]]]:
    text = server.texts[file.uri]
    points, whole = words(text), as_range((0, 0), text.end)
    yield from ((each, {}) for each in _OF_DOCUMENTS)
    yield from ((each, {"range": whole}) for each in _OF_RANGES)
    yield from ((each, {"position": position(at)}) for each in AT_POSITIONS for at in points)
    yield "textDocument/selectionRange", {"positions": [*map(position, points)]}
    context = {"frameId": 0, "stoppedLocation": as_range(points[-1], points[-1])}
    yield "textDocument/inlineValue", {"range": whole, "context": context}
    for name in ("completion", "signatureHelp"):
        triggers = pointer.get(server.capabilities, f"/{name}Provider/triggerCharacters")
        for at, _ in _after(text, triggers if isinstance(triggers, list) else ()):
            yield f"textDocument/{name}", {"position": position(at)}
    place = "/documentOnTypeFormattingProvider/firstTriggerCharacter"
    for at, typed in _after(text, [pointer.get(server.capabilities, place)]):
        yield "textDocument/onTypeFormatting", {"position": position(at), "ch": typed, **_OPTIONS}
    for at in points[:2]:
        yield "textDocument/codeAction", {"range": as_range(at, at), "context": {"diagnostics": []}}
    for each in _diagnostics(server, file):
        yield (
            "textDocument/codeAction",
            {"range": each["range"], "context": {"diagnostics": [each]}},
        )


def requests(server: Server, file: Sample) -> Iterator[tuple[str, dict[str, Any]]]:
    """Those that the server has declared. Later ones follow from the answers to earlier ones."""
    is_rich = server.offered is not capabilities.MINIMAL
    for method, params in _every_request(server, file):
        if server.offers(method) and (is_rich or not any(each in method for each in _ASKED_FOR)):
            yield method, {"textDocument": {"uri": file.uri}, **params, **MORE.get(method, {})}
    if server.offers("workspace/symbol"):
        line, character = words(text := server.texts[file.uri], 1)[0]
        yield "workspace/symbol", {"query": text.lines[line][max(character - 1, 0) :][:2]}


def _followers(server: Server, answer: Message) -> Iterator[tuple[str, Any]]:
    """The requests about the first item of a result."""
    assert answer.request
    result = server.result_of(answer)
    items = result.get("items") if isinstance(result, dict) else result
    for method in filter(server.offers, _FOLLOWERS.get(answer.request.name or "", ())):
        for item in (items or [])[:1]:
            if method == "textDocument/colorPresentation":
                yield (
                    method,
                    {"textDocument": answer.request.value["params"]["textDocument"], **item},
                )
            elif not (method == "codeAction/resolve" and isinstance(item.get("command"), str)):
                # A client puts a list's defaults into the item.
                data = pointer.get(result, "/itemDefaults/data")
                item = item if data is None else {"data": data} | item
                yield method, item if method.endswith("/resolve") else {"item": item}


async def _ask_for_everything(server: Server) -> None:
    await server.meet_with_files()
    answers: dict[str, list[Message]] = {}

    async def ask(method: str, params: Any) -> None:
        if server.offered is capabilities.RICH and not method.endswith("/resolve"):
            tokens = ["workDoneToken", *["partialResultToken"] * (method in _WITH_PARTS)]
            params = params | {each: f"plugwire-{next(server.numbers)}" for each in tokens}
        answers.setdefault(method, []).append(answer := await server.fetch(method, params))
        for each in _followers(server, answer):
            await ask(*each)

    for file in server.files:
        for method, params in requests(server, file):
            await ask(method, params)
    await server.linger(SETTLE)
    await server.goes_on()
    for rule, (feature, *methods) in _ONLY_ABOUT.items():
        if not any(server.offers(f"textDocument/{each}") for each in methods):
            server.lacks(rule, feature)
    for method, own in answers.items():
        codes = {error_code(each.value) for each in own}
        if codes == {-32601}:
            server.note("LSP-OFFERS", f"it knows `{method}`, which it has declared", own[0])
        elif codes <= {-32602, -32603} and not _MAY_REFUSE.search(method):
            server.note("LSP-WORKS", f"a result for some valid `{method}`", own[0])
    if not answers and not server.link.latest(server.role, "textDocument/publishDiagnostics"):
        raise Absent("any request about a document, or diagnostics")
    if answers and all(each.is_failure for own in answers.values() for each in own):
        raise Skip("the server refused every request; it may need other files, or --init-options")


@case(
    covers=[
        "LSP-VALID",
        "LSP-ANSWERS",
        "LSP-OFFERS",
        "LSP-WORKS",
        "LSP-RANGE-ORDER",
        "LSP-IN-DOCUMENT",
        "LSP-CONTAINS",
        "LSP-EDITS",
        "LSP-COMPLETION-EDIT",
        "LSP-FOLDING",
        "LSP-SYMBOL-NAME",
        "LSP-TOKENS",
        "LSP-PROGRESS",
        "LSP-PROGRESS-TOKEN",
        "LSP-PARTIAL",
        "LSP-CAPABILITIES",
    ]
)
async def features_work(server: Server) -> None:
    """A client with many capabilities opens the sample files. It asks for each feature that the
    server has declared, at several words, and offers tokens for progress and partial results."""
    await _ask_for_everything(server)


@case(
    covers=[
        "LSP-CAPABILITIES",
        "LSP-ALLOWED",
        "LSP-ENCODING-CHOICE",
        "LSP-VALID",
        "LSP-WORKS",
        "LSP-RANGE-ORDER",
        "LSP-IN-DOCUMENT",
        "LSP-EDITS",
        "LSP-COMPLETION-EDIT",
        "LSP-PROGRESS-TOKEN",
    ]
)
async def keeps_to_a_minimal_client(server: Server) -> None:
    """A client that declares each feature without any of its options, and takes only plain text,
    opens the sample files. It asks for each feature that the server has declared."""
    server.offered = capabilities.MINIMAL
    await _ask_for_everything(server)

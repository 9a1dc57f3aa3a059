"""The runner's two clients, and what a server may send only to a client that has asked for it."""

from collections.abc import Iterator
from typing import Any

from plugwire import pointer
from plugwire.profiles.lsp.content import Fault, Faults, objects

_FIRST_KINDS = 18
"""Of symbols, and of completions, in the first version of the protocol."""
_PLAIN, _MARKED = ["plaintext"], ["markdown", "plaintext"]
_SYMBOL_KINDS = {"symbolKind": {"valueSet": [*range(1, 27)]}}
_JUMPS = ("declaration", "definition", "typeDefinition", "implementation")
_TOKEN_TYPES = """namespace type class enum interface struct typeParameter parameter variable
property enumMember event function method macro keyword modifier comment string number regexp
operator decorator"""
_TOKEN_MODIFIERS = """declaration definition readonly static deprecated abstract async modification
documentation defaultLibrary"""
_ACTION_KINDS = "quickfix refactor refactor.extract refactor.inline refactor.rewrite source"

_WITHOUT_OPTIONS = (
    *("references", "documentHighlight", "codeLens", "documentLink", "colorProvider", "moniker"),
    *("formatting", "rangeFormatting", "onTypeFormatting", "foldingRange", "selectionRange"),
    *("linkedEditingRange", "callHierarchy", "typeHierarchy", "inlineValue", "inlayHint"),
)

MINIMAL = {
    "workspace": {"symbol": {}},
    "textDocument": {
        **{each: {} for each in (*_JUMPS, *_WITHOUT_OPTIONS)},
        **{each: {} for each in ("documentSymbol", "codeAction", "rename")},
        "hover": {"contentFormat": _PLAIN},
        "completion": {"completionItem": {"documentationFormat": _PLAIN}},
        "signatureHelp": {"signatureInformation": {"documentationFormat": _PLAIN}},
        "publishDiagnostics": {},
    },
}
RICH = {
    "workspace": {
        "applyEdit": True,
        "configuration": True,
        "workspaceFolders": True,
        "workspaceEdit": {
            "documentChanges": True,
            "resourceOperations": ["create", "rename", "delete"],
            "changeAnnotationSupport": {},
        },
        "symbol": _SYMBOL_KINDS,
        "didChangeConfiguration": {"dynamicRegistration": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        **{
            each: {"refreshSupport": True}
            for each in ("semanticTokens", "codeLens", "inlayHint", "inlineValue", "diagnostics")
        },
    },
    "window": {"workDoneProgress": True, "showDocument": {"support": True}, "showMessage": {}},
    "textDocument": {
        **{each: {"linkSupport": True} for each in _JUMPS},
        **{each: {} for each in _WITHOUT_OPTIONS},
        "diagnostic": {},
        "synchronization": {"willSaveWaitUntil": True, "didSave": True},
        "hover": {"contentFormat": _MARKED},
        "completion": {
            "completionItem": {
                "documentationFormat": _MARKED,
                "snippetSupport": True,
                "insertReplaceSupport": True,
                "labelDetailsSupport": True,
                "tagSupport": {"valueSet": [1]},
            },
            "completionItemKind": {"valueSet": [*range(1, 26)]},
            "completionList": {"itemDefaults": ["editRange", "insertTextFormat", "data"]},
        },
        "signatureHelp": {
            "signatureInformation": {
                "documentationFormat": _MARKED,
                "parameterInformation": {"labelOffsetSupport": True},
                "activeParameterSupport": True,
            }
        },
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True, **_SYMBOL_KINDS},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": _ACTION_KINDS.split()}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
        "rename": {"prepareSupport": True, "prepareSupportDefaultBehavior": 1},
        "publishDiagnostics": {
            "relatedInformation": True,
            "versionSupport": True,
            "tagSupport": {"valueSet": [1, 2]},
        },
        "semanticTokens": {
            "requests": {"range": True, "full": {"delta": True}},
            "tokenTypes": _TOKEN_TYPES.split(),
            "tokenModifiers": _TOKEN_MODIFIERS.split(),
            "formats": ["relative"],
        },
    },
}

_FORMATS = {
    "textDocument/hover": "hover/contentFormat",
    "textDocument/completion": "completion/completionItem/documentationFormat",
    "completionItem/resolve": "completion/completionItem/documentationFormat",
    "textDocument/signatureHelp": "signatureHelp/signatureInformation/documentationFormat",
}
_KIND_SETS = {
    "textDocument/documentSymbol": "textDocument/documentSymbol/symbolKind/valueSet",
    "workspace/symbol": "workspace/symbol/symbolKind/valueSet",
    "textDocument/completion": "textDocument/completion/completionItemKind/valueSet",
}
_REGISTERED_UNDER = {
    **dict.fromkeys(
        ("didOpen", "didChange", "didClose", "didSave", "willSave", "willSaveWaitUntil"),
        "synchronization",
    ),
    **{
        f"{when}{verb}Files": "fileOperations"
        for when in ("will", "did")
        for verb in ("Create", "Rename", "Delete")
    },
    "documentColor": "colorProvider",
    "prepareCallHierarchy": "callHierarchy",
    "prepareTypeHierarchy": "typeHierarchy",
}


def _needs(method: str, each: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What one object in a message is, and the capability that it takes."""
    own, edit = f"textDocument/{method.partition('/')[2]}", "workspace/workspaceEdit"
    if each.get("documentChanges") and not each.get("changes"):
        yield "`documentChanges`", f"{edit}/documentChanges"
    if each.get("kind") in ("create", "rename", "delete") and each.keys() & {"uri", "oldUri"}:
        yield "an operation on a file", f"{edit}/resourceOperations"
    if "annotationId" in each:
        yield "an annotated edit", f"{edit}/changeAnnotationSupport"
    if "targetUri" in each:
        yield "a `LocationLink`", f"{own}/linkSupport"
    if method == "textDocument/documentSymbol" and "selectionRange" in each:
        yield "a `DocumentSymbol`", f"{own}/hierarchicalDocumentSymbolSupport"
    if method.startswith(("textDocument/completion", "completionItem/")):
        item = "textDocument/completion/completionItem"
        if each.get("insertTextFormat") == 2:
            yield "a snippet", f"{item}/snippetSupport"
        if "insert" in each and "newText" in each:
            yield "an `InsertReplaceEdit`", f"{item}/insertReplaceSupport"
        if each.get("itemDefaults"):
            yield "`itemDefaults`", "textDocument/completion/completionList/itemDefaults"
    if method == "textDocument/signatureHelp" and isinstance(each.get("label"), list):
        place = f"{own}/signatureInformation/parameterInformation/labelOffsetSupport"
        yield "a label as offsets", place
    if method == "textDocument/prepareRename" and "defaultBehavior" in each:
        yield "`defaultBehavior`", "textDocument/rename/prepareSupportDefaultBehavior"


def check(method: str, value: Any, offered: Any) -> Faults:
    """`value` is the result of that method, or the params of a server's own message."""

    def has(place: str) -> bool:
        return pointer.get(offered, f"/{place}") not in (None, False)

    def lacking(what: str, place: str, each: Any) -> Fault:
        return Fault(
            "LSP-CAPABILITIES", f"{what} only with the capability {place.replace('/', '.')}", each
        )

    formats = method in _FORMATS and pointer.get(offered, f"/textDocument/{_FORMATS[method]}")
    for each, _ in objects(value):
        for what, place in _needs(method, each):
            # A client that takes operations on files takes the member that holds them.
            if not (has(place) or has(place.replace("documentChanges", "resourceOperations"))):
                yield lacking(what, place, each)
        kind = each.get("kind")
        if kind == "markdown" and formats and isinstance(formats, list) and kind not in formats:
            yield lacking("Markdown", f"textDocument/{_FORMATS[method]}", each)
        is_later = method in _KIND_SETS and isinstance(kind, int) and kind > _FIRST_KINDS
        if is_later and not has(_KIND_SETS[method]):
            yield lacking(f"a kind above {_FIRST_KINDS}", _KIND_SETS[method], each)
    literals = "textDocument/codeAction/codeActionLiteralSupport"
    for each in value or () if method == "textDocument/codeAction" and not has(literals) else ():
        if not isinstance(each.get("command"), str):
            yield lacking("a `CodeAction`", literals, each)
    for each in value["registrations"] if method == "client/registerCapability" else ():
        area, _, name = each["method"].partition("/")
        place = f"{area}/{_REGISTERED_UNDER.get(name, name.partition('/')[0])}/dynamicRegistration"
        is_known = area in ("textDocument", "workspace") and name != "didChangeWorkspaceFolders"
        if is_known and not has(place):
            yield lacking(f"a registration of `{each['method']}`", place, each)

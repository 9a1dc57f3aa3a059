"""Makes the protocol folder from the classes in the package lsprotocol."""

import collections.abc
import enum
import re
import typing
from typing import Any

from plugwire.protocol.derived import DIALECT

SERVER_OFFERS = {
    **{
        f"textDocument/{name}": f"{name}Provider"
        for name in (
            *("hover", "completion", "signatureHelp", "declaration", "definition"),
            *("typeDefinition", "implementation", "references", "documentHighlight"),
            *("documentSymbol", "codeAction", "codeLens", "documentLink", "rename"),
            *("foldingRange", "selectionRange", "linkedEditingRange", "moniker"),
            *("inlineValue", "inlayHint", "diagnostic"),
        )
    },
    "textDocument/documentColor": "colorProvider",
    "textDocument/colorPresentation": "colorProvider",
    "textDocument/formatting": "documentFormattingProvider",
    "textDocument/rangeFormatting": "documentRangeFormattingProvider",
    "textDocument/onTypeFormatting": "documentOnTypeFormattingProvider",
    "textDocument/prepareRename": "renameProvider/prepareProvider",
    "textDocument/prepareCallHierarchy": "callHierarchyProvider",
    "callHierarchy/incomingCalls": "callHierarchyProvider",
    "callHierarchy/outgoingCalls": "callHierarchyProvider",
    "textDocument/prepareTypeHierarchy": "typeHierarchyProvider",
    "typeHierarchy/supertypes": "typeHierarchyProvider",
    "typeHierarchy/subtypes": "typeHierarchyProvider",
    "textDocument/semanticTokens/full": "semanticTokensProvider/full",
    "textDocument/semanticTokens/full/delta": "semanticTokensProvider/full/delta",
    "textDocument/semanticTokens/range": "semanticTokensProvider/range",
    "textDocument/willSaveWaitUntil": "textDocumentSync/willSaveWaitUntil",
    "completionItem/resolve": "completionProvider/resolveProvider",
    **{
        f"{name}/resolve": f"{name}Provider/resolveProvider"
        for name in ("codeAction", "codeLens", "documentLink", "inlayHint", "workspaceSymbol")
    },
    "workspace/symbol": "workspaceSymbolProvider",
    "workspace/diagnostic": "diagnosticProvider/workspaceDiagnostics",
    "workspace/executeCommand": "executeCommandProvider",
    **{
        f"workspace/will{verb}Files": f"workspace/fileOperations/will{verb}"
        for verb in ("Create", "Rename", "Delete")
    },
}
"""The capability behind each request, as a pointer without its first slash."""
_CLIENT_OFFERS = {
    "workspace/applyEdit": "workspace/applyEdit",
    "workspace/configuration": "workspace/configuration",
    "workspace/workspaceFolders": "workspace/workspaceFolders",
    "workspace/diagnostic/refresh": "workspace/diagnostics/refreshSupport",
    **{
        f"workspace/{name}/refresh": f"workspace/{name}/refreshSupport"
        for name in ("semanticTokens", "codeLens", "inlayHint", "inlineValue")
    },
    "window/showDocument": "window/showDocument/support",
    "window/workDoneProgress/create": "window/workDoneProgress",
}

# The package has what is proposed for 3.18 too, which these take out.
_LATER_METHODS = (
    *("workspace/textDocumentContent", "workspace/textDocumentContent/refresh"),
    *("workspace/foldingRange/refresh", "textDocument/inlineCompletion"),
    "textDocument/rangesFormatting",
)
_LATER_CHOICES = ("SnippetTextEdit",)
_NEVER_NULL = ("SignatureHelp.activeParameter", "SignatureInformation.activeParameter")
_MAY_BE_LEFT_OUT = ("InitializeParams.rootPath", "InitializeParams.workspaceFolders", *_NEVER_NULL)
"""The package writes them even as null, which else marks a member that is required."""
_UNSIGNED = (
    *("SemanticTokens.data", "SemanticTokensEdit.data", "ParameterInformation.label"),
    *_NEVER_NULL,
)

_MOST = 2**31 - 1
_NULL = {"type": "null"}
_PLAIN: dict[Any, Any] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    float: {"type": "number"},
    type(None): _NULL,
}
_SENDERS = {"clientToServer": "host", "serverToClient": "plugin", "both": "both"}
_EARLY = ("window/showMessage", "window/logMessage", "window/showMessageRequest", "telemetry/event")


def _any_of(choices: list[Any]) -> Any:
    return True if True in choices else choices[0] if len(choices) == 1 else {"anyOf": choices}


class _Models:
    def __init__(self) -> None:
        self.schemas: dict[str, Any] = {}

    def _member(self, owner: type, field: Any, hint: Any) -> tuple[str, Any, bool]:
        """Its name, its schema, and whether it is required."""
        import attrs
        from lsprotocol import types

        name = re.sub("_(.)", lambda letter: letter[1].upper(), field.name.rstrip("_"))
        place, checker = f"{owner.__name__}.{name}", field.validator
        is_special = types.is_special_property(owner, field.name)
        is_required = field.default is attrs.NOTHING or is_special
        if isinstance(field.default, str):
            return name, {"const": field.default}, True
        is_unsigned = place in _UNSIGNED or "uinteger_validator" in repr(checker)
        may_be_null = is_required and place not in _NEVER_NULL
        schema = self.schema(hint, is_unsigned=is_unsigned, may_be_null=may_be_null)
        if name.lower().endswith("uri") and schema == _PLAIN[str]:
            schema = schema | {"format": "uri"}
        return name, schema, is_required and place not in _MAY_BE_LEFT_OUT

    def _define(self, model: Any) -> Any:
        import attrs

        if issubclass(model, enum.Enum):
            return {"enum": [each.value for each in model]}
        if not attrs.has(model):
            return {"type": "object"}
        hints = typing.get_type_hints(model)
        members = [self._member(model, each, hints[each.name]) for each in attrs.fields(model)]
        return {
            "type": "object",
            "properties": {name: schema for name, schema, _ in members},
            "required": [name for name, _, is_required in members if is_required],
        }

    def schema(self, hint: Any, *, is_unsigned: bool = False, may_be_null: bool = True) -> Any:
        origin, parts = typing.get_origin(hint), typing.get_args(hint)
        parts = tuple(each for each in parts if getattr(each, "__name__", "") not in _LATER_CHOICES)
        inner = [self.schema(each, is_unsigned=is_unsigned) for each in parts]
        # The package takes any number for a kind of completion, and anything for an empty object.
        if any(getattr(each, "__name__", "") == "CompletionItemKind" for each in parts[:1]):
            inner = inner[:1]
        inner = [{"type": "object"} if e is True and bool in parts else e for e in inner]
        if origin is typing.Union:
            return _any_of([each for each in inner if may_be_null or each != _NULL])
        if origin is collections.abc.Sequence:
            return {"type": "array", "items": inner[0]}
        if origin is collections.abc.Mapping:
            return {"type": "object", "additionalProperties": inner[1]}
        if origin is tuple:
            return {"type": "array", "prefixItems": inner, "minItems": len(inner), "items": False}
        if hint is int:
            return {
                "type": "integer",
                "minimum": 0 if is_unsigned else -_MOST - 1,
                "maximum": _MOST,
            }
        if hint is Any or hint in _PLAIN:
            return _PLAIN.get(hint, True)
        if hint.__name__ not in self.schemas:
            self.schemas[hint.__name__] = True
            self.schemas[hint.__name__] = self._define(hint)
        return {"$ref": f"#/$defs/{hint.__name__}"}

    def part(self, name: str, hint: Any) -> str:
        self.schemas[key := re.sub(r"\W", ".", name)] = self.schema(hint)
        return f"types.json#/$defs/{key}"


def _states() -> dict[str, Any]:
    def state(name: str, host: dict[str, str], *allowed: str, **moves: str) -> dict[str, Any]:
        plugin = dict.fromkeys((*_EARLY, "$/progress", *allowed), name)
        plugin |= {f"initialize.{outcome}": target for outcome, target in moves.items()}
        rules = {"host": "LSP-CLIENT-ORDER", "plugin": "LSP-QUIET-START"}
        return {"host": {"exit": "aborted", **host}, "plugin": plugin, "rules": rules}

    before = {"otherwise": {"error": -32002, "rule": "LSP-UNINITIALIZED"}}
    after = {"otherwise": {"error": -32600, "rule": "LSP-AFTER-SHUTDOWN"}}
    working = {"*": "ready", "$/progress": "ready", "shutdown": "closing"}
    return {
        "new": state("new", {"initialize": "opening"}) | before,
        "opening": state("opening", {}, reply="answered", error="new"),
        "answered": state("answered", {"initialized": "ready"}, "*"),
        "ready": state("ready", working, "*"),
        "closing": state("closing", {"exit": "ended"}, "*") | after,
        # The first code is the right one. LSP-EXIT is only a SHOULD, so the other is not a crash.
        "ended": state("ended", {}, "*") | {"host": {}, "exit_codes": [0, 1]},
        "aborted": state("aborted", {}, "*") | {"host": {}, "exit_codes": [1, 0]},
    }


def files() -> dict[str, Any]:
    from lsprotocol import types

    models, messages = _Models(), dict[str, Any]()
    for name, (call, response, params, _) in sorted(types.METHOD_TO_TYPES.items()):
        if name in _LATER_METHODS:
            continue
        own: dict[str, Any] = {"from": _SENDERS[types.message_direction(name)], "payload": True}
        if params:
            own["payload"] = models.part(f"{name}.params", typing.get_type_hints(call)["params"])
        if response:
            own["result"] = models.part(f"{name}.result", typing.get_type_hints(response)["result"])
        if name in SERVER_OFFERS:
            own["needs"] = f"initialize.reply#/result/capabilities/{SERVER_OFFERS[name]}"
        if name in _CLIENT_OFFERS:
            own["needs"] = f"initialize#/params/capabilities/{_CLIENT_OFFERS[name]}"
        messages[name] = own
    messages["exit"]["ends"] = True
    messages["window/workDoneProgress/create"]["rules"] = {"needs": "LSP-ALLOWED"}
    for name in ("workspace/executeCommand", "workspace/applyEdit", "window/showDocument"):
        messages[name]["harmful"] = True
    # These wait for a person, or until something changes.
    for name in ("window/showMessageRequest", "workspace/diagnostic", "workspace/executeCommand"):
        messages[name]["answer_within_ms"] = None
    manifest = {
        "format": 2,
        "name": "lsp",
        "version": "3.17",
        "description": "The Language Server Protocol",
        "roles": {"host": "client", "plugin": "server"},
        "binding": "stdio",
        "cancel": {"message": "$/cancelRequest", "id": "/params/id"},
        "probe": {"host": [], "plugin": []},
        "rules": {"valid": "LSP-VALID", "answered": "LSP-ANSWERS", "needs": "LSP-CAPABILITIES"},
        "states": _states(),
        "messages": messages,
    }
    return {"protocol.json": manifest, "types.json": {"$schema": DIALECT, "$defs": models.schemas}}

"""The messages that cannot be made up from their schemas alone. `plugwire mock` sends them."""

from typing import Any

from plugwire.envelopes.jsonrpc import sample_reply, sample_request

_WITHOUT_OPTIONS = """hover declaration definition typeDefinition implementation references
documentHighlight documentSymbol codeAction workspaceSymbol color documentFormatting
documentRangeFormatting rename foldingRange selectionRange linkedEditingRange callHierarchy
typeHierarchy moniker inlineValue inlayHint"""
_WITH_OPTIONS = ("completion", "signatureHelp", "codeLens", "documentLink")

_CAPABILITIES = {
    "textDocumentSync": {"openClose": True, "change": 2},
    **{f"{each}Provider": True for each in _WITHOUT_OPTIONS.split()},
    **{f"{each}Provider": dict[str, Any]() for each in _WITH_OPTIONS},
    "diagnosticProvider": {"interFileDependencies": False, "workspaceDiagnostics": False},
    "semanticTokensProvider": {
        "legend": {"tokenTypes": ["keyword"], "tokenModifiers": []},
        "full": True,
    },
}
# Made-up results of these would break a MUST, by not fitting the document or the request.
_RESULTS: dict[str, Any] = {
    "initialize": {"capabilities": _CAPABILITIES, "serverInfo": {"name": "plugwire"}},
    "textDocument/completion": [{"label": "plugwire"}],
    "textDocument/foldingRange": [],
    "textDocument/selectionRange": None,
    "textDocument/semanticTokens/full": {"data": [0, 0, 1, 0, 0]},
}

GIVEN = {
    "initialize": sample_request("initialize", processId=None, rootUri=None, capabilities={}),
    **{f"{name}.reply": sample_reply(each) for name, each in _RESULTS.items()},
}

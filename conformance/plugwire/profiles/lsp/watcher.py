"""The rules of spec/lsp.md that span several messages. They hold in cases and in transcripts."""

from dataclasses import dataclass
from typing import Any

from plugwire import pointer
from plugwire.engine.transcript import shorten
from plugwire.envelopes import Message
from plugwire.profiles.lsp import capabilities, content
from plugwire.profiles.lsp.content import Fault, Faults
from plugwire.profiles.lsp.definitions import SERVER_OFFERS
from plugwire.profiles.lsp.text import ENCODINGS, USUAL_ENCODING, Text, point
from plugwire.session.monitor import Breach, Monitor, Watcher
from plugwire.strict_json import dumps

_WITH_RANGES = ("textDocument/publishDiagnostics", "workspace/applyEdit")
_TOKENS = "textDocument/semanticTokens"


@dataclass
class _Document:
    text: Text
    version: Any
    since: int
    """The index of the message that gave it this text."""
    is_first: bool
    """No other text has had its URI."""


@dataclass
class _Progress:
    request: Message | None
    """None if the server has made the token."""
    is_partial: bool = False
    last: str = ""


def _family(method: str) -> str:
    return SERVER_OFFERS.get(method, method).partition("/")[0]


def _is_empty(result: Any) -> bool:
    lists = result.values() if isinstance(result, dict) else [result]
    return not any(each for each in lists if isinstance(each, list))


class LspWatcher(Watcher):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self._documents: dict[str, _Document] = {}
        self._opened: set[str] = set()
        self._progress: dict[str, _Progress] = {}
        self._registered: dict[str, Any] = {}
        """The options of each capability that the server has added."""

    @property
    def _offered(self) -> Any:
        return self.monitor.value_at("initialize#/params/capabilities")

    def _stated(self, place: str) -> Any:
        return self.monitor.value_at(f"initialize.reply#/result/capabilities/{place}")

    def judge(self, message: Message, found: list[Breach]) -> list[Breach]:
        name, request = message.name, message.request
        is_valid = all(each.kind not in ("valid", "reply") for each in found)
        if not is_valid:
            self.monitor.heed_greeting(message)
        faults: Faults = iter(())
        if message.sender == "host":
            if name and _family(name) in self._registered:
                found = [each for each in found if each.kind != "needs"]
                message.holds_reply = is_valid
            self._follow(message, is_valid)
        elif name and name in self.monitor.protocol.messages and is_valid:
            faults = self._check_call(name, message.value.get("params"))
        elif request and request.name in self.monitor.protocol.messages:
            # A null for an absent member is the commonest fault, and would hide all others.
            value = message.value if is_valid else without_nulls(message.value)
            is_held = (request.is_sound or request.holds_reply) and "result" in value
            schema = self.monitor.protocol.schemas.get(f"{request.name}.reply")
            if is_held and schema and (is_valid or schema.fault(value) is None):
                faults = self._check_result(request, value["result"])
        subject = f"`{name}`" if name else f"the result of `{request and request.name}`"
        distinct = {(each.rule, each.expected): each.value for each in reversed([*faults])}
        for (rule, expected), value in distinct.items():
            seen = f"in {subject}, {shorten(value if isinstance(value, str) else dumps(value))}"
            found.append(Breach(message.sender, "watched", rule, expected, seen, message))
        return found

    # What the client says

    def _follow(self, message: Message, is_valid: bool) -> None:
        params = message.value.get("params")
        uri, version = (pointer.get(params, f"/textDocument/{each}") for each in ("uri", "version"))
        for member in ("workDoneToken", "partialResultToken") if message.id is not None else ():
            if (token := pointer.get(params, f"/{member}")) is not None:
                self._progress[dumps(token)] = _Progress(message, member != "workDoneToken")
        if not isinstance(uri, str) or not str(message.name).startswith("textDocument/did"):
            return
        known = self._documents.pop(uri, None)
        encoding = str(self._stated("positionEncoding") or USUAL_ENCODING)
        if not is_valid or encoding not in ENCODINGS:
            return
        if message.name == "textDocument/didOpen":
            text, is_first = Text(params["textDocument"]["text"], encoding), uri not in self._opened
            self._documents[uri] = _Document(text, version, message.index, is_first)
            self._opened.add(uri)
        elif known and message.name == "textDocument/didChange":
            for change in params["contentChanges"]:
                known.text = known.text.changed(change)
            self._documents[uri] = _Document(known.text, version, message.index, False)
        elif known and message.name == "textDocument/didSave":
            self._documents[uri] = known

    # What the server says

    def _check_content(self, method: str, value: Any, uri: Any, lookup: content.Lookup) -> Faults:
        yield from content.check_ranges(value, uri, lookup)
        yield from content.check_edits(value, uri, lookup)
        yield from capabilities.check(method, value, self._offered)

    def _check_call(self, name: str, params: Any) -> Faults:
        def lookup(uri: Any) -> Text | None:
            """It may speak of any earlier text, unless it names a version."""
            known = self._documents.get(uri)
            is_named = known and uri == params.get("uri") and known.version == params.get("version")
            return known.text if known and (known.is_first or is_named) else None

        if name in _WITH_RANGES:
            yield from self._check_content(name, params, None, lookup)
        elif name == "client/registerCapability":
            yield from capabilities.check(name, params, self._offered)
            for each in params["registrations"]:
                method = f"{_TOKENS}/full" if each["method"] == _TOKENS else each["method"]
                self._registered[_family(method)] = each.get("registerOptions")
        elif name == "window/workDoneProgress/create":
            self._progress[dumps(params["token"])] = _Progress(None)
        elif name == "$/progress":
            yield from self._check_progress(params)

    def _check_progress(self, params: Any) -> Faults:
        own, value = self._progress.get(dumps(params["token"])), params["value"]
        kind = pointer.get(value, "/kind")
        if own is None and self.monitor.state in ("new", "opening"):
            yield Fault("LSP-QUIET-START", "no progress but that of `initialize`", params)
        elif own is None or (own.request and own.request.answer):
            expected = "the token of an open request, or one that it has created"
            yield Fault("LSP-PROGRESS-TOKEN", expected, params)
        elif own.is_partial:
            own.last = "partial"
        # An `end` alone reports no work, so the specification's "must" does not reach it.
        elif own.last == "end" or kind == ("begin" if own.last else "end"):
            yield Fault("LSP-PROGRESS-TOKEN", "one `begin` and then one `end` for a token", params)
        else:
            has_title = isinstance(pointer.get(value, "/title"), str)
            if not (kind in ("report", "end") if own.last else kind == "begin" and has_title):
                yield Fault("LSP-PROGRESS", "`begin` with a title, then `report` or `end`", params)
            own.last = "end" if kind == "end" else "begin"

    def _check_result(self, request: Message, result: Any) -> Faults:
        def lookup(uri: Any) -> Text | None:
            known = self._documents.get(uri)
            is_own = known and (uri == own_uri or known.is_first)
            return known.text if known and is_own and known.since < request.index else None

        name, params = request.name or "", request.value.get("params")
        own_uri = pointer.get(params, "/textDocument/uri")
        if name == "initialize":
            yield from self._check_encoding(result)
            return
        if name == "workspace/executeCommand":
            return
        yield from self._check_content(name, result, own_uri, lookup)
        text = lookup(own_uri)
        partial = self._progress.get(dumps(pointer.get(params, "/partialResultToken")))
        if partial and partial.last and not _is_empty(result) and "iagnostic" not in name:
            yield Fault("LSP-PARTIAL", "an empty result after partial ones", result)
        if name == "textDocument/completion":
            yield from content.check_completions(result, point(params["position"]), text)
        elif name == "textDocument/selectionRange":
            yield from content.check_selections(result, params["positions"], text)
        elif name == "textDocument/foldingRange":
            yield from content.check_folds(result, text)
        elif name == "textDocument/documentSymbol":
            yield from content.check_symbols(result)
        elif name.startswith(_TOKENS) and isinstance(data := pointer.get(result, "/data"), list):
            options = self._stated("semanticTokensProvider")
            legend = pointer.get(
                options or self._registered.get("semanticTokensProvider"), "/legend"
            )
            may_overlap = pointer.get(self._offered, f"/{_TOKENS}/overlappingTokenSupport")
            if all(type(each) is int for each in data):
                yield from content.check_tokens(data, legend, text, bool(may_overlap))

    def _check_encoding(self, result: Any) -> Faults:
        offered = pointer.get(self._offered, "/general/positionEncodings")
        chosen = result["capabilities"].get("positionEncoding", USUAL_ENCODING)
        if chosen != USUAL_ENCODING and not (isinstance(offered, list) and chosen in offered):
            expected = "a `positionEncoding` that the client has offered"
            yield Fault("LSP-ENCODING-CHOICE", expected, chosen)


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        # A document's version is the one member that is required and may be null.
        kept = (item for item in value.items() if item[1] is not None or item[0] == "version")
        return {name: without_nulls(each) for name, each in kept}
    return [*map(without_nulls, value)] if isinstance(value, list) else value

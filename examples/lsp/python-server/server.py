"""A language server for plain text, on the standard library alone."""

import contextlib
import json
import sys
from typing import Any

import features
from document import CODECS, Document, Json

CAPABILITIES = {
    "textDocumentSync": {"openClose": True, "change": 2},
    "completionProvider": {},
    "referencesProvider": {"workDoneProgress": True},
    "documentHighlightProvider": True,
    "documentSymbolProvider": True,
    "foldingRangeProvider": True,
    "renameProvider": True,
    "semanticTokensProvider": {"legend": features.LEGEND, "full": {"delta": True}},
}
MISTAKES = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


class Refusal(Exception):
    """With a code and a message."""


def send(**members: Any) -> None:
    body = json.dumps({"jsonrpc": "2.0", **members}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def read_frame() -> bytes | None:
    length = 0
    while line := sys.stdin.buffer.readline().strip():
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length":
            length = int(value)
    return sys.stdin.buffer.read(length) if length else None


def report(params: Json, token: str, value: Any) -> bool:
    """False if the request has no such token."""
    if token in params:
        send(method="$/progress", params={"token": params[token], "value": value})
    return token in params


class Server:
    def __init__(self) -> None:
        self.state = "new"
        self.encoding = "utf-16"
        self.takes_trees = False
        self.documents: dict[str, Document] = {}
        self.sent_tokens: list[list[int]] = []

    def _initialize(self, params: Json) -> Json:
        client = params["capabilities"]
        offered = client.get("general", {}).get("positionEncodings", [])
        self.encoding = next((each for each in offered if each in CODECS), "utf-16")
        symbols = client.get("textDocument", {}).get("documentSymbol", {})
        self.takes_trees = symbols.get("hierarchicalDocumentSymbolSupport", False)
        self.state = "ready"
        return {"capabilities": CAPABILITIES | {"positionEncoding": self.encoding}}

    def _references(self, document: Document, params: Json) -> list[Json]:
        uri = params["textDocument"]["uri"]
        found = [{"uri": uri, "range": each} for each in document.uses(params["position"])]
        report(params, "workDoneToken", {"kind": "begin", "title": "Searching"})
        is_sent = report(params, "partialResultToken", found)
        report(params, "workDoneToken", {"kind": "end"})
        return [] if is_sent else found

    def _tokens(self, document: Document, previous: str | None) -> Json:
        self.sent_tokens.append(data := features.tokens(document))
        named = {"resultId": str(len(self.sent_tokens) - 1)}
        if previous is None:
            return {"data": data, **named}
        edit = {"start": 0, "deleteCount": len(self.sent_tokens[int(previous)]), "data": data}
        return {"edits": [edit], **named}

    def _about_a_document(self, name: str, params: Json) -> Any:
        uri = params["textDocument"]["uri"]
        document = self.documents.get(uri) or Document("", self.encoding)
        match name:
            case "completion":
                return features.completions(document, params["position"])
            case "references":
                return self._references(document, params)
            case "documentHighlight":
                return [{"range": each} for each in document.uses(params["position"])]
            case "documentSymbol":
                return features.symbols(document, uri, self.takes_trees)
            case "foldingRange":
                return features.folds(document)
            case "rename":
                return features.renaming(document, params)
            case "semanticTokens/full" | "semanticTokens/full/delta":
                return self._tokens(document, params.get("previousResultId"))
        raise Refusal(-32601, "that feature is not offered")

    def _answer(self, method: str, params: Any) -> Any:
        if self.state == "new" and method == "initialize":
            return self._initialize(params)
        if self.state == "new":
            raise Refusal(-32002, "initialize comes first")
        if self.state == "closing":
            raise Refusal(-32600, "the server is shut down")
        if method == "shutdown":
            self.state = "closing"
            return None
        if method.startswith("textDocument/"):
            return self._about_a_document(method.removeprefix("textDocument/"), params)
        raise Refusal(-32601, "there is no such method")

    def _note(self, method: str, params: Any) -> None:
        if method == "exit":
            sys.exit(0 if self.state == "closing" else 1)
        about = params["textDocument"]
        if method == "textDocument/didOpen":
            self.documents[about["uri"]] = Document(str(about["text"]), self.encoding)
        elif method == "textDocument/didChange":
            for change in params["contentChanges"]:
                self.documents[about["uri"]].change(change)
        elif method == "textDocument/didClose":
            del self.documents[about["uri"]]

    def take(self, body: bytes) -> None:
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            send(id=None, error={"code": -32700, "message": "that is not JSON"})
            return
        is_sound = isinstance(message, dict) and type(message.get("id", 0)) in (int, str)
        if not is_sound or not isinstance(method := message.get("method", ""), str):
            send(id=None, error={"code": -32600, "message": "that is not a message"})
        elif method and "id" in message:
            try:
                send(id=message["id"], result=self._answer(method, message.get("params")))
            except Refusal as refusal:
                send(id=message["id"], error={"code": refusal.args[0], "message": refusal.args[1]})
            except MISTAKES:
                send(id=message["id"], error={"code": -32602, "message": "the params are invalid"})
        elif method:
            with contextlib.suppress(*MISTAKES):
                self._note(method, message.get("params"))


server = Server()
while (frame := read_frame()) is not None:
    server.take(frame)

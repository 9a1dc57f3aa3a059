"""A language server under test, whose editor the runner plays."""

import itertools
import time
from functools import cached_property
from pathlib import Path
from typing import Any

from plugwire import pointer
from plugwire.bindings.stdio import as_host
from plugwire.engine import system
from plugwire.engine.scene import SETTLE, Scene
from plugwire.engine.verdict import Absent, NoVerdict
from plugwire.envelopes import Message
from plugwire.profiles.lsp import capabilities, workspace
from plugwire.profiles.lsp.definitions import SERVER_OFFERS
from plugwire.profiles.lsp.text import ENCODINGS, USUAL_ENCODING, Text
from plugwire.profiles.lsp.watcher import without_nulls
from plugwire.profiles.lsp.workspace import Sample
from plugwire.session.link import Link
from plugwire.session.monitor import Breach, shown
from plugwire.strict_json import parsed
from plugwire.suites.published import Conversant

INCREMENTAL = 2

_LONGEST_WARMING = 20


class Server(Conversant, as_host.Plugin):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.offered: dict[str, Any] = capabilities.RICH
        """The runner's capabilities."""
        self.capabilities: dict[str, Any] = {}
        self.texts: dict[str, Text] = {}
        """Of the open documents."""
        self._versions = itertools.count(1)
        if scene.case.name == "fuzz":
            self.prepare = lambda _: self._open_all()

    @cached_property
    def files(self) -> list[Sample]:
        return workspace.fill(self.scene)

    def probe(self) -> Any:
        """No request is one that every server has."""
        return None

    def hears(self, breach: Breach) -> bool:
        """The cases ask much the same, so each reports only what it is about."""
        return breach.rule in self.scene.case.covers

    # The opening

    @property
    def _folders(self) -> list[dict[str, str]]:
        return [{"uri": Path(self.workspace).as_uri(), "name": "workspace"}]

    def greeting(self, name: str) -> Any:
        if name != "initialize":
            return self.message(name, {})
        _ = self.files
        params: dict[str, Any] = {
            # A server in a container could not see the runner's process, and would exit.
            "processId": None,
            "clientInfo": {"name": "plugwire"},
            "rootUri": self._folders[0]["uri"],
            "capabilities": self.offered,
        }
        if pointer.get(self.offered, "/workspace/workspaceFolders"):
            params |= {"workspaceFolders": self._folders, "workDoneToken": "plugwire-start"}
        if options := self.scene.stage.settings.own.get("init_options"):
            params["initializationOptions"] = parsed(options)
        return self.message(name, params)

    async def first_answer(self) -> Message:
        link = self.link
        request = link.latest(self.own_role, "initialize") or link.ask(self.greeting("initialize"))
        return await self.answer_to(request)

    async def greet(self, link: Link) -> None:
        if (answer := await self.first_answer()).is_failure:
            raise NoVerdict(f"the server refused `initialize` with {shown(answer)}")
        stated = pointer.get(answer.value, "/result/capabilities")
        self.capabilities = stated if isinstance(stated, dict) else {}
        self.tell("initialized", {})
        if self.prepare:
            await self.prepare(self)

    def serve(self, link: Link, request: Message) -> None:
        items = pointer.get(request.value, "/params/items")
        results = {
            "workspace/configuration": [None] * len(items) if isinstance(items, list) else [],
            "workspace/workspaceFolders": self._folders,
            "workspace/applyEdit": {"applied": False},
            "window/showDocument": {"success": False},
        }
        if request.id is not None and self.protocol.has_reply(request.name):
            link.answer(request, {"result": results.get(request.name or "")})
        else:
            link.decline(request)

    def offers(self, method: str) -> bool:
        return pointer.get(self.capabilities, f"/{SERVER_OFFERS[method]}") not in (None, False)

    def expect_refusal(self, request: Message, code: int, rule: str, cause: str) -> None:
        """For a request that has had its time. Silence does not end the case."""
        if request.answer:
            self.expect_error(request.answer, code, rule, cause)
        else:
            self.note(rule, f"the error {code} for {cause}", self.link.ended or "no answer")

    def result_of(self, answer: Message | None) -> Any:
        """A null for an absent member spoils no result."""
        if answer is None or answer.request is None or answer not in self.invalid:
            return super().result_of(answer)
        value, schema = without_nulls(answer.value), f"{answer.request.name}.reply"
        return None if self.protocol.schemas[schema].fault(value) else value["result"]

    # Documents

    @property
    def encoding(self) -> str:
        stated = self.capabilities.get("positionEncoding")
        return stated if isinstance(stated, str) and stated in ENCODINGS else USUAL_ENCODING

    @property
    def sync_kind(self) -> Any:
        stated = self.capabilities.get("textDocumentSync")
        return stated.get("change") if isinstance(stated, dict) else stated

    @property
    def takes_documents(self) -> bool:
        stated = self.capabilities.get("textDocumentSync")
        return bool(stated.get("openClose") if isinstance(stated, dict) else stated)

    def open(self, file: Sample, content: str) -> Text:
        """In place of any earlier text."""
        if self.takes_documents:
            if file.uri in self.texts:
                self.tell("textDocument/didClose", {"textDocument": {"uri": file.uri}})
            about = {"uri": file.uri, "languageId": file.language, "version": next(self._versions)}
            self.tell("textDocument/didOpen", {"textDocument": about | {"text": content}})
        self.texts[file.uri] = Text(content, self.encoding)
        return self.texts[file.uri]

    def change(self, file: Sample, *changes: dict[str, Any]) -> None:
        """Each applies to what the one before has made."""
        for each in changes:
            self.texts[file.uri] = self.texts[file.uri].changed(each)
        whole = [{"text": self.texts[file.uri].content}]
        about = {"uri": file.uri, "version": next(self._versions)}
        sent = list(changes) if self.sync_kind == INCREMENTAL else whole
        self.tell("textDocument/didChange", {"textDocument": about, "contentChanges": sent})

    async def _open_all(self) -> None:
        for file in self.files:
            self.open(file, file.content)

    async def meet_with_files(self, *, edits: bool = False) -> Sample:
        """Opens them, lets the server get ready, and gives the first."""
        if not self.files:
            raise NoVerdict("give a sample in the server's language with --file FILE")
        await self.meet()
        if edits and not self.takes_documents:
            raise Absent("the synchronization of documents")
        await self._open_all()
        await self.comes_to_rest()
        return self.files[0]

    def _is_at_work(self) -> bool:
        reports = (each.value for each in self.link.log if each.name == "$/progress")
        last = {str(pointer.get(each, "/params/token")): each for each in reports}
        return any(
            pointer.get(e, "/params/value/kind") in ("begin", "report") for e in last.values()
        )

    async def comes_to_rest(self) -> None:
        """No message says that a server is ready. It is, once it has stopped working."""
        end, before, idle = time.monotonic() + _LONGEST_WARMING, -1.0, 0
        while time.monotonic() < end and idle < (8 if self._is_at_work() else 1):
            if await self.link.messages.ends_within(SETTLE):
                return
            used = system.processor_seconds(self.testee.family())
            idle, before = idle + 1 if used - before < 0.015 else 0, used

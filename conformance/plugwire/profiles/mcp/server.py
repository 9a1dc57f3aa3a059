"""A server under test, whose client the runner plays."""

import zlib
from pathlib import Path
from typing import Any

from plugwire import pointer
from plugwire.bindings import lines
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Absent, Broken, NoVerdict, Skip
from plugwire.envelopes import Message
from plugwire.profiles.mcp import tools
from plugwire.profiles.mcp.definitions import (
    CAPABILITIES_KEY,
    CLIENT_OFFERS,
    SERVER_OFFERS,
    VERSION_KEY,
)
from plugwire.profiles.mcp.samples import ABOUT, TEXT
from plugwire.profiles.mcp.survey import Surveyed
from plugwire.session.link import Link
from plugwire.session.monitor import shown
from plugwire.strict_json import dumps, parsed

RICH = {"roots": {"listChanged": True}, "sampling": {}, "elicitation": {}}
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_MOST_PAGES = 50
_MOST_ROUNDS = 3
_AT_ONCE = 8


class Server(Surveyed):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.offered: dict[str, Any] = {}
        """The runner's capabilities."""
        self.offered_revision = self.revision
        self.capabilities: dict[str, Any] = {}
        self.tools: list[tools.Tool] = []
        """Once they have been listed."""
        if scene.case.name == "fuzz":
            self.prepare = lambda _: self._find_tools_to_fuzz()

    # Messages

    def message(self, method: str, params: Any = None) -> dict[str, Any]:
        if self.protocol.is_stateless and not method.startswith("notifications/"):
            params = params or {}
            meta = {
                VERSION_KEY: self.offered_revision,
                CAPABILITIES_KEY: self.offered,
                "io.modelcontextprotocol/clientInfo": ABOUT,
            }
            params = params | {"_meta": meta | params.get("_meta", {})}
        return super().message(method, params)

    def probe(self) -> Any:
        return self.message("server/discover" if self.protocol.is_stateless else "ping")

    def greeting(self, name: str) -> Any:
        params = {
            "protocolVersion": self.offered_revision,
            "capabilities": self.offered,
            "clientInfo": ABOUT,
        }
        return self.message(name, params if name == "initialize" else None)

    def _input_for(self, method: Any) -> Any:
        """None for what the runner has not offered."""
        results = {
            "roots/list": {"roots": [{"uri": Path(self.workspace).as_uri()}]},
            "sampling/createMessage": {"role": "assistant", "content": TEXT, "model": "plugwire"},
            "elicitation/create": {"action": "decline"},
        }
        return results.get(method) if CLIENT_OFFERS.get(str(method)) in self.offered else None

    def serve(self, link: Link, request: Message) -> None:
        result = {} if request.name == "ping" else self._input_for(request.name)
        if request.id is not None and result is not None:
            link.answer(request, {"result": result})
        else:
            link.decline(request)

    # The opening

    async def first_answer(self) -> Message:
        """To the request that begins a conversation, which may be on its way already."""
        name = "server/discover" if self.protocol.is_stateless else "initialize"
        request = self.link.latest(self.own_role, name) or self.link.ask(self.greeting(name))
        return await self.answer_to(request)

    async def greet(self, link: Link) -> None:
        answer = await self.first_answer()
        if answer.is_failure and self.protocol.is_stateless:
            raise Broken("MCP-DISCOVER", "a result for `server/discover`", shown(answer))
        if answer.is_failure:
            raise Broken("MCP-INITIALIZE", "a result for `initialize`", shown(answer))
        stated = pointer.get(answer.value, "/result/capabilities")
        self.capabilities = stated if isinstance(stated, dict) else {}
        if not self.protocol.is_stateless:
            agreed = pointer.get(answer.value, "/result/protocolVersion")
            if isinstance(agreed, str) and agreed != self.revision and self.scene.case.covers:
                lacking = f"revision {self.revision}"
                if self.survey.is_pinned:
                    raise NoVerdict(f"the testee does not speak {lacking}, but {agreed}")
                raise Absent(lacking)
            self.tell("notifications/initialized")
        link.on_open()
        if self.prepare:
            await self.prepare(self)

    def offers(self, method: str) -> bool:
        capabilities = self.capabilities or self.survey.capabilities.get(self.revision)
        return pointer.get(capabilities, f"/{SERVER_OFFERS[method]}") not in (None, False)

    async def meet_with(self, *methods: str) -> None:
        """For a case that needs one of those. The survey spares a start without any."""
        is_known = self.revision in self.survey.capabilities
        if not is_known or any(map(self.offers, methods)):
            await self.meet()
        if not any(map(self.offers, methods)):
            names = dict.fromkeys(SERVER_OFFERS[each].rpartition("/")[2] for each in methods)
            raise Absent(f"the capability {' or '.join(names)}")

    # Lists

    async def pages(self, method: str) -> list[Message]:
        """The answers, up to the last page, a failure, or a cursor that has come before."""
        found: list[Message] = []
        cursors: list[str] = []
        while len(found) < _MOST_PAGES:
            found.append(await self.fetch(method, {"cursor": cursors[-1]} if cursors else None))
            cursor = pointer.get(found[-1].value, "/result/nextCursor")
            # Only the stateless revision says that an empty cursor is one.
            is_more = isinstance(cursor, str) and (cursor or self.protocol.is_stateless)
            if not is_more or cursor in cursors:
                break
            cursors.append(cursor)
        return found

    def _is_usable(self, method: str, item: Any) -> bool:
        page = {LISTS[method]: [item], "resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
        whole = {"jsonrpc": "2.0", "id": 0, "result": page}
        return self.protocol.schemas[f"{method}.reply"].fault(whole) is None

    async def listed(self, method: str) -> list[dict[str, Any]]:
        """One invalid item, or a null for an absent member, hides no other fault."""
        pages = await self.pages(method) if self.offers(method) else []
        lists = (pointer.get(each.value, f"/result/{LISTS[method]}") for each in pages)
        items = [
            {name: value for name, value in item.items() if value is not None}
            for each in lists
            if isinstance(each, list)
            for item in each
            if isinstance(item, dict)
        ]
        return [each for each in items if self._is_usable(method, each)]

    async def list_tools(self) -> list[tools.Tool]:
        self.tools = tools.read(self.scene, self.revision, await self.listed("tools/list"))
        return self.tools

    async def known_tools(self) -> list[tools.Tool]:
        """Those that the survey has seen, which spares a start."""
        if self.revision not in self.survey.tools:
            await self.meet_with("tools/list")
            self.survey.tools[self.revision] = await self.listed("tools/list")
        if not (listed := self.survey.tools[self.revision]):
            raise Absent("any tool")
        return tools.read(self.scene, self.revision, listed)

    async def meet_with_tools(self) -> list[tools.Tool]:
        """Gives those that may be called."""
        # It may have more for a client that offers more.
        if self.offered or any(each.obstacle is None for each in await self.known_tools()):
            await self.meet_with("tools/list")
            await self.list_tools()
        if not (found := [each for each in self.tools if each.obstacle is None]):
            await self.known_tools()
            raise Skip("needs a tool that it may call; see --call")
        return found

    # Work

    def _next_round(self, request: Message) -> Message | None:
        """The same request with the input that its interim result asks for."""
        result = self.result_of(request.answer)
        if not self.protocol.is_stateless or pointer.get(result, "/resultType") != "input_required":
            return None
        asked = result.get("inputRequests", {})
        inputs = {key: self._input_for(each["method"]) for key, each in asked.items()}
        if None in inputs.values():
            return None
        old = ("inputResponses", "requestState")
        params = {key: each for key, each in request.value["params"].items() if key not in old}
        params |= {"inputResponses": inputs} if inputs else {}
        params |= {key: result[key] for key in old[1:] if key in result}
        return self.ask(request.name or "", params)

    def with_progress(self, params: dict[str, Any]) -> dict[str, Any]:
        number = next(self.numbers)
        token = number if number % 2 else f"progress-{number}"
        return params | {"_meta": params.get("_meta", {}) | {"progressToken": token}}

    async def _finish(self, requests: list[Message]) -> list[Message]:
        for _ in range(_MOST_ROUNDS):
            await self.await_answers(requests)
            if not any(later := [*map(self._next_round, requests)]):
                return requests
            requests = [new or old for new, old in zip(later, requests, strict=True)]
        await self.await_answers(requests)
        return requests

    async def work(self, method: str, each_params: list[dict[str, Any]]) -> list[Message]:
        """Requests that may take long. Gives the last round of each that has been answered."""
        done = []
        for start in range(0, len(each_params), _AT_ONCE):
            group = each_params[start : start + _AT_ONCE]
            requests = [self.ask(method, self.with_progress(each)) for each in group]
            requests = await self._finish(requests)
            done += [each for each in requests if each.answer]
            if late := next((each for each in requests if not each.answer), None):
                expected = f"an answer to {shown(late)}"
                if self.link.ended:
                    raise self.link.absence("MCP-ANSWERS", expected, self.link.ended)
                raise Broken("MCP-TIMELY", expected, f"none, and no work for {self.patience:g} s")
        return done

    async def call_tools(self, wanted: list[tools.Tool], **more: Any) -> list[Message]:
        calls = [
            {"name": tool.name, "arguments": arguments, **more}
            for tool in wanted
            for arguments in tool.valid_arguments
        ]
        return await self.work("tools/call", calls)

    # For the fuzzer

    async def _find_tools_to_fuzz(self) -> None:
        tools.check_names(self.scene, await self.list_tools())

    def defused(self, text: str) -> str | None:
        """The call goes to a tool that is allowed, with made-up values in its own arguments."""
        value, allowed = parsed(text), [each for each in self.tools if each.obstacle is None]
        if not allowed or self.protocol.name_of(value) != "tools/call":
            return None
        choice = zlib.crc32(text.encode(errors="replace"))
        tool, made_up = allowed[choice % len(allowed)], pointer.get(value, "/params/arguments")
        arguments = made_up
        if choice & 0x300 and (arguments := tool.valid_arguments[-1]):
            values = [*made_up.values()] if isinstance(made_up, dict) else [made_up]
            values += [pointer.get(value, "/params/name")]
            name = list(arguments)[(choice >> 10) % len(arguments)]
            odd = parsed(self.scene.confine(dumps({name: values[(choice >> 16) % len(values)]})))
            arguments = arguments | (odd if isinstance(odd, dict) and name in odd else {})
        call = self.message("tools/call", {"name": tool.name, "arguments": arguments})
        return dumps({"jsonrpc": "2.0", "id": next(self.numbers)} | call)

    async def leave(self) -> None:
        """The case is over."""


class OnStdio(Server, lines.Plugin):
    pass

"""The rules of spec/mcp.md that span several messages. They hold in cases and in transcripts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from plugwire import pointer
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.profiles.mcp.definitions import (
    CAPABILITIES_KEY,
    CLIENT_OFFERS,
    VERSION_KEY,
    negotiation_rule,
)
from plugwire.profiles.mcp.schemas import ToolSchema
from plugwire.session.monitor import Breach, Monitor, Watcher, shown
from plugwire.strict_json import dumps, same

if TYPE_CHECKING:
    from plugwire.profiles.mcp.revisions import Revision

LOG_LEVEL_KEY = "io.modelcontextprotocol/logLevel"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
FILTERS = {
    "notifications/tools/list_changed": "toolsListChanged",
    "notifications/prompts/list_changed": "promptsListChanged",
    "notifications/resources/list_changed": "resourcesListChanged",
    "notifications/resources/updated": "resourceSubscriptions",
}
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"

_MAY_ASK_BACK = ("tools/call", "prompts/get", "resources/read")
_FORBIDDEN_CODES = (-32002, *range(-32099, -32022))
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_MOST_COMPLETIONS = 100

Found = Iterator[tuple[str, str]]
"""Each broken rule, with what was expected."""


def meta_of(message: Message, key: str) -> Any:
    meta = pointer.get(message.value, "/params/_meta")
    return meta.get(key) if isinstance(meta, dict) else None


def _binary_parts(result: Any) -> Iterator[Any]:
    blocks = [*_items(result, "content"), *(e.get("content") for e in _items(result, "messages"))]
    for block in (each for each in blocks if isinstance(each, dict)):
        if block.get("type") in ("image", "audio"):
            yield block.get("data")
        elif block.get("type") == "resource":
            yield pointer.get(block, "/resource/blob")
    yield from (each.get("blob") for each in _items(result, "contents"))


def _items(value: Any, member: str) -> list[dict[str, Any]]:
    items = pointer.get(value, f"/{member}")
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []


class McpWatcher(Watcher):
    def __init__(self, monitor: Monitor, newest: Callable[[], "Revision"]) -> None:
        super().__init__(monitor)
        self._protocol: Revision = monitor.protocol  # type: ignore[assignment]
        self._newest = newest
        self._is_in_order = self._protocol.binding == self._protocol.bindings[0]
        """On HTTP, messages of different streams can overtake each other."""
        self._requests: dict[tuple[str, str], Message] = {}
        """By sender and id."""
        self._tokens: dict[tuple[str, str], tuple[Message, Any]] = {}
        """By sender and progress token: the request, and how far it has come."""
        self._outputs: dict[str, Any] = {}
        self._acknowledged: set[Message] = set()
        self._has_logged = self._wants_logs = False

    def judge(self, message: Message, found: list[Breach]) -> list[Breach]:
        # The package has no models of tasks, so what stands for a result in one is not judged.
        is_task = message.request and pointer.has(message.request.value, "/params/task")
        if is_task and pointer.has(message.value, "/result/task"):
            return [each for each in found if each.kind != "reply"]
        is_valid = all(each.kind not in ("valid", "reply") for each in found)
        if not is_valid:
            self.monitor.heed_greeting(message)
        found = [self._relabelled(each, message) for each in found]
        request, broken = message.request, [*self._check_id(message)]
        if message.name and is_valid:
            broken += self._check_call(message)
        elif request and "error" in message.value:
            broken += self._check_error(message)
        elif request and is_valid and (request.is_sound or request.holds_reply):
            broken += self._check_result(request, message.value["result"])
            found += self._check_output(request, message)
        return found + [
            Breach(message.sender, "watched", rule, expected, shown(message), message)
            for rule, expected in broken
            if self._protocol.has(rule)
        ]

    def _relabelled(self, breach: Breach, message: Message) -> Breach:
        """What a later revision allows is not a plain mistake, but a departure from this one."""
        protocol = self._protocol
        is_request = breach.kind == "valid" and message.sender == "host" and message.id is not None
        stated = (meta_of(message, each) for each in (VERSION_KEY, CAPABILITIES_KEY))
        if protocol.is_stateless and is_request and None in stated:
            return replace(breach, rule="MCP-SENDS-META")
        if breach.kind not in ("valid", "reply") or protocol.revision >= self._newest().revision:
            return breach
        name = message.name or f"{message.request and message.request.name}.reply"
        if name not in protocol.schemas or self._newest().schemas[name].fault(message.value):
            return breach
        if (fault := next(protocol.schemas[name].violations(message.value), None)) is None:
            return breach
        received = f"at {fault.pointer}, {dumps(pointer.get(message.value, fault.pointer))}"
        rule, expected = negotiation_rule(protocol.revision), f"a `{name}` of {protocol.revision}"
        return replace(breach, rule=rule, expected=expected, received=received)

    # Requests and notifications

    def _check_id(self, message: Message) -> Found:
        if message.name and message.id is not None:
            key, token = (message.sender, dumps(message.id)), meta_of(message, "progressToken")
            if key in self._requests:
                yield "MCP-FRESH-ID", "an id that its sender has not used before"
            self._requests[key] = message
            self._wants_logs |= meta_of(message, LOG_LEVEL_KEY) is not None
            if token is not None:
                self._tokens[message.sender, dumps(token)] = message, None

    def _check_call(self, message: Message) -> Found:
        protocol, name, params = self._protocol, message.name, message.value.get("params")
        if message.sender == "plugin" and message.id is not None:
            yield "MCP-NO-REQUESTS", "no request from a server"
        if name not in protocol.messages:
            if name in self._newest().messages and not protocol.is_stateless:
                yield negotiation_rule(protocol.revision), f"only messages of {protocol.revision}"
        elif name == "notifications/progress":
            yield from self._check_progress(message, params)
        elif name == "notifications/cancelled" and "requestId" in params:
            sender = "host" if protocol.is_stateless else message.sender
            target = self._requests.get((sender, dumps(params["requestId"])))
            if target.name == "initialize" if target else self._is_in_order:
                yield "MCP-CANCEL-TARGET", "the id of an earlier request, other than `initialize`"
        elif name == "notifications/message":
            self._has_logged = True
            yield from self._check_logging()
            if not self._wants_logs:
                yield "MCP-LOG-ASKED", "no log message unless a request has a log level"
        elif protocol.is_stateless and (name in FILTERS or name == ACKNOWLEDGED):
            yield from self._check_subscribed(message)

    def _check_logging(self) -> Found:
        """A server may log before it has stated its capabilities."""
        name = "server/discover" if self._protocol.is_stateless else "initialize"
        stated = self.monitor.value_at(f"{name}.reply#/result/capabilities")
        if self._has_logged and isinstance(stated, dict) and "logging" not in stated:
            yield "MCP-DECLARES", "the capability `logging`, from a server that sends log messages"

    def _check_progress(self, message: Message, params: Any) -> Found:
        key = ("host" if message.sender == "plugin" else "plugin", dumps(params["progressToken"]))
        if key not in self._tokens:
            yield "MCP-PROGRESS", "the progress token of a request"
            return
        request, before = self._tokens[key]
        is_task = pointer.has(request.value, "/params/task")
        if request.answer and self._is_in_order and not is_task:
            yield "MCP-PROGRESS", f"no progress of `{request.name}` after its response"
        elif before is not None and params["progress"] <= before:
            yield "MCP-PROGRESS", f"progress of `{request.name}` that rises each time"
        self._tokens[key] = request, params["progress"]

    def _check_subscribed(self, message: Message) -> Found:
        request = self._requests.get(("host", dumps(meta_of(message, SUBSCRIPTION_KEY))))
        if request is None or request.name != "subscriptions/listen":
            yield "MCP-LISTEN", f"`{message.name}` with the id of a subscription"
        elif message.name == ACKNOWLEDGED:
            self._acknowledged.add(request)
        elif request not in self._acknowledged:
            yield "MCP-LISTEN", "the acknowledgement as a subscription's first message"
        elif not pointer.get(request.value, f"/params/notifications/{FILTERS[message.name or '']}"):
            yield "MCP-LISTEN", f"no `{message.name}`, which was not asked for"

    # Responses

    def _check_error(self, message: Message) -> Found:
        # A server of an earlier era may refuse the probe with any code.
        is_probe = message.request and message.request.name == "server/discover"
        if error_code(message.value) in _FORBIDDEN_CODES and not is_probe:
            yield "MCP-ERROR-RANGE", "no error code that is retired, or reserved and undefined"

    def _check_result(self, request: Message, result: Any) -> Found:
        name = request.name
        if name not in self._protocol.messages or not isinstance(result, dict):
            return
        if result.get("resultType", "complete") != "complete":
            yield from self._check_interim(request, result)
        elif name in ("initialize", "server/discover"):
            yield from self._check_logging()
        elif name == "ping" and result.keys() - {"_meta"}:
            yield "MCP-PING", "an empty result"
        elif name == "tools/list":
            self._outputs |= {each["name"]: each.get("outputSchema") for each in result["tools"]}
        elif name == "resources/list":
            if not all(_SCHEME.match(each["uri"]) for each in result["resources"]):
                yield "MCP-URI", "URIs that begin with a scheme"
        elif name == "roots/list":
            if not all(each["uri"].startswith("file://") for each in result["roots"]):
                yield "MCP-ROOTS", "roots that begin with file://"
        elif name == "completion/complete":
            if len(result["completion"]["values"]) > _MOST_COMPLETIONS:
                yield "MCP-COMPLETION-SIZE", f"at most {_MOST_COMPLETIONS} values"
        elif name in _MAY_ASK_BACK:
            texts = (each for each in _binary_parts(result) if isinstance(each, str))
            if not all(_BASE64.fullmatch("".join(each.split())) for each in texts):
                yield "MCP-BASE64", f"binary data in Base64, in the result of `{name}`"

    def _check_interim(self, request: Message, result: dict[str, Any]) -> Found:
        offered = meta_of(request, CAPABILITIES_KEY)
        if not self._protocol.is_stateless or not isinstance(offered, dict):
            return
        if not same(result["resultType"], "input_required") or request.name not in _MAY_ASK_BACK:
            if not offered.get("extensions"):
                yield "MCP-INPUT-REQUIRED", f"a `resultType` that `{request.name}` can have"
        elif not result.keys() & {"inputRequests", "requestState"}:
            yield "MCP-INPUT-REQUIRED", "`inputRequests` or `requestState`"
        elif isinstance(asked := result.get("inputRequests"), dict):
            for method in (str(pointer.get(each, "/method")) for each in asked.values()):
                if CLIENT_OFFERS.get(method) not in offered:
                    yield "MCP-INPUT-REQUIRED", f"no `{method}` without the client's capability"

    def _check_output(self, request: Message, answer: Message) -> Iterator[Breach]:
        result, tool = answer.value["result"], pointer.get(request.value, "/params/name")
        if request.name != "tools/call" or not isinstance(tool, str) or answer.is_failure:
            return
        is_final = result.get("resultType", "complete") == "complete"
        if not (is_final and self._outputs.get(tool) and self._protocol.has("MCP-TOOL-OUTPUT")):
            return
        if not isinstance(schema := self._outputs[tool], ToolSchema):
            schema = self._outputs[tool] = ToolSchema(schema, self._protocol.revision)
        has_it = "structuredContent" in result
        if fault := schema.fault(result["structuredContent"]) if has_it else "there is none":
            expected = f"`structuredContent` that the `outputSchema` of {tool} allows"
            received = f"{shown(answer)}: {fault}"
            yield Breach(answer.sender, "reply", "MCP-TOOL-OUTPUT", expected, received, answer)

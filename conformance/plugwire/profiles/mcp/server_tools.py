"""What spec/mcp.md asks of a server's tools."""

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
from plugwire.profiles.mcp import arguments, headers, tools
from plugwire.profiles.mcp.schemas import ToolSchema
from plugwire.profiles.mcp.server import RICH, Server
from plugwire.strict_json import dumps, parsed, same

NO_SUCH_NAME = "plugwire-no-such-name"

_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_MIRRORED_TYPES = {"integer", "string", "boolean"}


def _marks(value: Any, *, is_map: bool = False) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from [value] * (headers.MARK in value and not is_map)
        for key, each in value.items():
            if is_map or key not in ("const", "enum", "default", "examples"):
                yield from _marks(each, is_map=not is_map and key in ("properties", "$defs"))
    elif isinstance(value, list):
        for each in value:
            yield from _marks(each)


def _fault_of_marks(schema: Any) -> str | None:
    reachable = [each for _, each in headers.marked(schema)]
    names = [each[headers.MARK] for each in reachable]
    if len([*_marks(schema)]) > len(reachable):
        return "one that `properties` alone do not lead to"
    if not all(map(headers.is_token, names)) or len({e.lower() for e in names}) < len(names):
        return f"the names {dumps(names)}"
    for stated in (each.get("type", []) for each in reachable):
        if {*([stated] if isinstance(stated, str) else stated)} - _MIRRORED_TYPES - {"null"}:
            return f"one on the type {dumps(stated)}"
    return None


@case(covers=["MCP-TOOL-SCHEMA", "MCP-TOOL-NAME", "MCP-TOOL-HEADERS", "MCP-TOOL-ORDER"])
async def tools_are_well_described(server: Server) -> None:
    """The server's tools are listed, and the name and schemas of each are checked. None is
    called."""
    await server.meet_with("tools/list")
    if not (listed := await server.list_tools()):
        raise Absent("any tool")
    for tool in listed:
        output = ToolSchema(tool.definition.get("outputSchema", {}), server.revision)
        has_output = server.protocol.has("MCP-TOOL-OUTPUT")
        for member, fault in (
            ("inputSchema", tool.schema.own_fault),
            ("outputSchema", has_output and output.own_fault),
        ):
            if fault:
                server.note("MCP-TOOL-SCHEMA", f"a valid `{member}` of {tool.name}", fault)
        if not tool.schema.own_fault and (fault := _fault_of_marks(tool.schema.schema)):
            server.note("MCP-TOOL-HEADERS", f"sound marks `{headers.MARK}` in {tool.name}", fault)
    names = [each.name for each in listed]
    if odd := [each for each in names if not _NAME.fullmatch(each)]:
        server.note("MCP-TOOL-NAME", "names of 1 to 128 letters, digits, _, - and .", dumps(odd))
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        server.note("MCP-TOOL-NAME", "each name once", dumps(twice))
    for _ in range(3 * server.protocol.has("MCP-TOOL-ORDER")):
        again = [each.name for each in await server.list_tools()]
        if again != names and sorted(again) == sorted(names):
            server.note("MCP-TOOL-ORDER", f"the order {dumps(names)} again", dumps(again))


def _check_text(server: Server, call: Message) -> None:
    result = server.result_of(call.answer)
    if call.answer and result and "structuredContent" in result and not call.answer.is_failure:
        texts = (each["text"] for each in result.get("content", ()) if each["type"] == "text")
        if not any(same(parsed(each), result["structuredContent"]) for each in texts):
            expected = "a text block with the JSON of each result's `structuredContent`"
            server.note("MCP-TOOL-TEXT", expected, f"none from {call.value['params']['name']}")


def _note_missing_output(server: Server, calls: list[Message]) -> None:
    results = {
        each.value["params"]["name"]: each.answer.value.get("result")
        for each in calls
        if each.answer and not each.answer.is_failure
    }
    typed = {each.name for each in server.tools if "outputSchema" in each.definition}
    if not typed:
        server.lacks("MCP-TOOL-OUTPUT", "a tool with an `outputSchema`")
    elif not typed & results.keys():
        reason = "needs a successful call of a tool with an `outputSchema`; see --call"
        server.cannot_check("MCP-TOOL-OUTPUT", reason)
    if not any(pointer.has(each, "/structuredContent") for each in results.values()):
        server.lacks("MCP-TOOL-TEXT", "a result with `structuredContent`")


async def _use_tools(server: Server) -> None:
    calls = await server.call_tools(await server.meet_with_tools())
    for each in calls if server.protocol.has("MCP-TOOL-TEXT") else ():
        _check_text(server, each)
    _note_missing_output(server, calls)
    await server.linger(SETTLE)
    await server.goes_on()
    if all(each.answer and each.answer.is_failure for each in calls):
        raise Skip("every tool refused its made-up arguments; give some as --call 'NAME={...}'")


@case(
    covers=[
        "MCP-VALID",
        "MCP-TOOL-OUTPUT",
        "MCP-TOOL-TEXT",
        "MCP-PROGRESS",
        "MCP-BASE64",
        "MCP-TIMELY",
        "MCP-NEGOTIATED",
        "MCP-NEGOTIATED-EARLY",
        "MCP-DECLARES",
        "MCP-INPUT-REQUIRED",
        "MCP-LOG-ASKED",
    ]
)
async def tools_work(server: Server) -> None:
    """A client without capabilities calls each tool that is marked read-only and closed-world, or
    allowed with --call. It sends a progress token, and once only the required arguments and once
    all."""
    await _use_tools(server)


@case(covers=["MCP-VALID", "MCP-FRESH-ID", "MCP-INPUT-REQUIRED", "MCP-NO-REQUESTS"])
async def tools_work_with_a_rich_client(server: Server) -> None:
    """A client that offers roots, sampling and elicitation, and serves the server's requests for
    them, calls each tool that is marked read-only and closed-world, or allowed with --call."""
    server.offered = RICH
    await _use_tools(server)


@case(covers=["MCP-VALID", "MCP-TOOL-OUTPUT", "MCP-TOOL-INPUT"])
async def no_tool_is_left_out(server: Server) -> None:
    """Passes if the runner may call every tool of the server. Otherwise it is skipped, with the
    names of the tools that no case calls and the reason for each."""
    tools.check_names(server.scene, listed := await server.known_tools())
    left: dict[str, list[str]] = {}
    for each in listed:
        if each.obstacle:
            left.setdefault(each.obstacle, []).append(each.name)
    if left:
        raise Skip("; ".join(f"tools {why}: {', '.join(names)}" for why, names in left.items()))
    for rule in server.scene.case.covers:
        server.cannot_check(rule, "")


@case(covers=["MCP-TOOL-INPUT", "MCP-TOOL-INPUT-RESULT"])
async def invalid_arguments_are_refused(server: Server) -> None:
    """Each tool that the runner may call gets arguments that lack a required member, that have a
    wrong type, and that are outside an `enum`."""
    wanted = {each.name: each for each in await server.meet_with_tools()}
    calls = [
        {"name": tool.name, "arguments": each}
        for tool in wanted.values()
        for each in arguments.invalid(tool.schema, tool.valid_arguments[0])
    ]
    if not calls:
        raise Absent("a tool that may be called and whose arguments can be invalid")
    for call in await server.work("tools/call", calls):
        answer, params = call.answer, call.value["params"]
        assert answer
        is_final = pointer.get(answer.value, "/result/resultType") in (None, "complete")
        if not answer.is_failure and is_final:
            fault = wanted[params["name"]].schema.fault(params["arguments"])
            received = f"a success for {dumps(params['arguments'])}, although {fault}"
            server.note("MCP-TOOL-INPUT", f"{params['name']} refuses invalid arguments", received)
        elif error_code(answer.value) == -32602:
            expected = "a result with `isError` for invalid arguments, which a model can read"
            server.note("MCP-TOOL-INPUT-RESULT", expected, answer)

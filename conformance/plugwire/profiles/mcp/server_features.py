"""What spec/mcp.md asks of a server's lists, resources, prompts, completion and logging."""

from typing import Any

from plugwire import pointer
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.verdict import Absent, Broken, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.profiles.mcp.server import LISTS, Server
from plugwire.profiles.mcp.server_tools import NO_SUCH_NAME
from plugwire.profiles.mcp.watcher import (
    ACKNOWLEDGED,
    FILTERS,
    LOG_LEVEL_KEY,
    SUBSCRIPTION_KEY,
    meta_of,
)
from plugwire.strict_json import dumps, same

_MOST_USED = 24
"""Of a server's resources, and of its prompts."""
_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
_NOT_FOUND, _INVALID = -32601, -32602


def _expect_known(server: Server, answer: Message) -> bool:
    if is_unknown := error_code(answer.value) == _NOT_FOUND:
        name = answer.request and answer.request.name
        server.note("MCP-OFFERS", f"it knows `{name}`, whose capability it has declared", answer)
    return not is_unknown


def _check_pages(server: Server, method: str, pages: list[Message]) -> None:
    cursors = [pointer.get(each.value, "/result/nextCursor") for each in pages]
    if len(pages) > 1 and pages[-1].is_failure:
        server.note("MCP-PAGES", f"a page of `{method}` for its own cursor", pages[-1])
    elif cursors[-1] is not None and cursors[-1] in cursors[:-1]:
        server.note("MCP-PAGES", f"a last page of `{method}`", f"{dumps(cursors[-1])} again")
    scopes = {str(pointer.get(server.result_of(each), "/cacheScope")) for each in pages} - {"None"}
    if len(scopes) > 1:
        server.note("MCP-CACHE-SCOPE", f"one `cacheScope` on all pages of `{method}`", "both")


@case(covers=["MCP-PAGES", "MCP-CURSOR", "MCP-OFFERS", "MCP-LISTS", "MCP-CACHE-SCOPE"])
async def lists_are_paged(server: Server) -> None:
    """The lists of tools, prompts and resources are read to their last page. Each is then asked for
    with a cursor that the server never gave."""
    await server.meet_with(*LISTS)
    for method in filter(server.offers, LISTS):
        first, *_ = pages = await server.pages(method)
        # A server with resources need have no templates.
        if first.is_failure and method != "resources/templates/list":
            if server.protocol.is_stateless:
                server.note("MCP-LISTS", f"a result for `{method}`", first)
            else:
                _expect_known(server, first)
        if not first.is_failure:
            _check_pages(server, method, pages)
            answer = await server.fetch(method, {"cursor": "plugwire: not a cursor"})
            server.expect_error(answer, _INVALID, "MCP-CURSOR", "a cursor that it never gave")


@case(covers=["MCP-DECLARES"])
async def features_are_declared(server: Server) -> None:
    """The client asks for tools, prompts and resources although the server has not declared them,
    to see whether it has some."""
    link = await server.meet()
    for method in (each for each in list(LISTS)[:3] if not server.offers(each)):
        server.scene.allow_any_end()
        await server.reaction(request := server.ask(method))
        if request.answer and pointer.get(request.answer.value, f"/result/{LISTS[method]}"):
            expected = f"the capability `{LISTS[method]}`, from a server that has some"
            server.note("MCP-DECLARES", expected, request.answer)
        if link.ended:
            return


@case(covers=["MCP-INVALID-PARAMS", "MCP-ANSWERS", "MCP-UNKNOWN-TOOL", "MCP-ERROR-RANGE"])
async def bad_requests_get_errors(server: Server) -> None:
    """The client calls a tool that is not listed. Its other requests lack a required member, or
    have an object in the place of a string."""
    await server.meet_with(*LISTS)
    if server.offers("tools/call"):
        answer = await server.fetch("tools/call", {"name": NO_SUCH_NAME, "arguments": {}})
        if "error" not in answer.value:
            server.note("MCP-UNKNOWN-TOOL", "an error of JSON-RPC for an unknown tool", answer)
    server.scene.allow_exit("MCP-ANSWERS", codes=())
    wrong: dict[str, Any] = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
    for method in filter(server.offers, wrong):
        for params in ({}, {wrong[method]: {"plugwire": 1}}):
            answer = await server.fetch(method, params)
            # On HTTP, the header that mirrors such a member is missing too.
            if error_code(answer.value) != -32020:
                server.expect_error(answer, _INVALID, "MCP-INVALID-PARAMS", "invalid params")


async def use_resources(server: Server) -> list[dict[str, Any]]:
    listed = await server.listed("resources/list")
    # Such a one is for the client to fetch.
    own = [each for each in listed if not each["uri"].lower().startswith(("http:", "https:"))]
    own = own[:: len(own) // _MOST_USED + 1]
    await server.work("resources/read", [{"uri": each["uri"]} for each in own])
    return own


async def _missing_uri(server: Server, listed: list[dict[str, Any]]) -> str:
    """Like one of its own, unless a template may match that."""
    templates = await server.listed("resources/templates/list")
    heads = tuple(each["uriTemplate"].partition("{")[0] for each in templates)
    alike = (f"{each['uri']}-{NO_SUCH_NAME}" for each in listed if not {*"?#"} & {*each["uri"]})
    own = (each for each in alike if not each.startswith(heads))
    return next(own, f"plugwire://{NO_SUCH_NAME}/at-all")


@case(
    covers=[
        "MCP-VALID",
        "MCP-BASE64",
        "MCP-NO-RESOURCE",
        "MCP-NO-RESOURCE-EARLY",
        "MCP-OFFERS",
        "MCP-ERROR-RANGE",
    ]
)
async def resources_are_read(server: Server) -> None:
    """The client reads listed resources, and one that does not exist. It subscribes to one if the
    server offers that."""
    await server.meet_with("resources/list")
    listed = await use_resources(server)
    answer = await server.fetch("resources/read", {"uri": await _missing_uri(server, listed)})
    if _expect_known(server, answer):
        for rule, code in (("MCP-NO-RESOURCE", _INVALID), ("MCP-NO-RESOURCE-EARLY", -32002)):
            server.expect_error(answer, code, rule, "a resource that does not exist")
    if listed and server.offers("resources/subscribe") and not server.protocol.is_stateless:
        for method in ("resources/subscribe", "resources/unsubscribe"):
            _expect_known(server, await server.fetch(method, {"uri": listed[0]["uri"]}))
            await server.linger(SETTLE)


def _required(prompt: dict[str, Any]) -> list[str]:
    return [each["name"] for each in prompt.get("arguments", ()) if each.get("required")]


async def use_prompts(server: Server) -> list[dict[str, Any]]:
    listed = (await server.listed("prompts/list"))[:_MOST_USED]
    calls = [{"name": e["name"], "arguments": dict.fromkeys(_required(e), "1")} for e in listed]
    await server.work("prompts/get", calls)
    return listed


@case(covers=["MCP-VALID", "MCP-PROMPT-ERRORS", "MCP-BASE64", "MCP-OFFERS"])
async def prompts_are_given(server: Server) -> None:
    """The client gets listed prompts, with their required arguments and without. It also asks for a
    prompt that does not exist."""
    await server.meet_with("prompts/list")
    needy = [each for each in await use_prompts(server) if _required(each)]
    answer = await server.fetch("prompts/get", {"name": NO_SUCH_NAME})
    if _expect_known(server, answer):
        server.expect_error(answer, _INVALID, "MCP-PROMPT-ERRORS", "an unknown prompt")
    for call in await server.work("prompts/get", [{"name": each["name"]} for each in needy]):
        if call.answer and pointer.get(call.answer.value, "/result/resultType") != "input_required":
            server.expect_error(call.answer, _INVALID, "MCP-PROMPT-ERRORS", "a missing argument")


@case(covers=["MCP-COMPLETION-SIZE", "MCP-COMPLETION-ERRORS", "MCP-VALID", "MCP-OFFERS"])
async def arguments_are_completed(server: Server) -> None:
    """Completions are asked for the arguments of prompts and of resource templates, and for those
    of a prompt that does not exist."""
    await server.meet_with("completion/complete")

    def asking(reference: dict[str, str], name: str) -> dict[str, Any]:
        return {"ref": reference, "argument": {"name": name, "value": ""}}

    calls = [
        asking({"type": "ref/prompt", "name": prompt["name"]}, argument["name"])
        for prompt in await server.listed("prompts/list")
        for argument in prompt.get("arguments", ())
    ]
    for template in (e["uriTemplate"] for e in await server.listed("resources/templates/list")):
        name = template.partition("{")[2].partition("}")[0].partition(",")[0].strip("+#./;?&*")
        calls += [asking({"type": "ref/resource", "uri": template}, name)] * bool(name)
    await server.work("completion/complete", calls[:_MOST_USED])
    unknown = asking({"type": "ref/prompt", "name": NO_SUCH_NAME}, "plugwire")
    answer = await server.fetch("completion/complete", unknown)
    if _expect_known(server, answer) and server.offers("prompts/list"):
        server.expect_error(answer, _INVALID, "MCP-COMPLETION-ERRORS", "an unknown prompt")


@case(covers=["MCP-LOG-LEVEL", "MCP-LOG-FILTER", "MCP-OFFERS"])
async def log_level_is_set(server: Server) -> None:
    """The client asks for a log level that does not exist, and for the highest one. It then calls
    tools, and watches for log messages of a lower level."""
    await server.meet_with("logging/setLevel")
    link, is_stateless, highest = server.link, server.protocol.is_stateless, _LEVELS[-1]
    wanted = [each for each in await server.list_tools() if not each.obstacle]
    if is_stateless:
        answer = await server.fetch("server/discover", {"_meta": {LOG_LEVEL_KEY: "loud"}})
    elif _expect_known(server, await server.fetch("logging/setLevel", {"level": highest})):
        answer = await server.fetch("logging/setLevel", {"level": "loud"})
        await server.fetch("logging/setLevel", {"level": highest})
    else:
        return
    server.expect_error(answer, _INVALID, "MCP-LOG-LEVEL", "an unknown level")
    await server.linger(SETTLE)
    start = len(link.log)
    await server.call_tools(wanted, _meta={LOG_LEVEL_KEY: highest} if is_stateless else {})
    for each in (each for each in link.log[start:] if each.name == "notifications/message"):
        if pointer.get(each.value, "/params/level") in _LEVELS[:-1]:
            server.note("MCP-LOG-FILTER", f"no log message below the level {highest}", each)


@case(covers=["MCP-CANCEL-RACE", "MCP-CANCEL-INVALID"])
async def cancellation_is_survived(server: Server) -> None:
    """The client cancels some requests at once, and one after its response. It then cancels an id
    that it never used, and sends a malformed cancellation."""
    link = await server.meet()
    if server.is_listened_to and server.protocol.is_stateless:
        raise Absent("cancellation by a message, on HTTP in the stateless revision")
    done = await server.answer_to(link.ask(server.probe()))
    wanted = [each for each in await server.list_tools() if not each.obstacle][:_MOST_USED]
    server.scene.allow_exit("MCP-CANCEL-RACE", codes=())
    link.stray_rule = "MCP-CANCEL-RACE"
    calls = ({"name": each.name, "arguments": each.valid_arguments[0]} for each in wanted)
    for method, params in ((server.probe()["method"], None), *(("tools/call", e) for e in calls)):
        request = server.ask(method, params)
        server.tell("notifications/cancelled", {"requestId": request.id, "reason": "a test"})
    server.tell("notifications/cancelled", {"requestId": done.id})
    for _ in range(2):
        await server.goes_on("MCP-CANCEL-RACE")
        await server.linger(SETTLE)
    server.scene.allow_exit("MCP-CANCEL-INVALID", codes=())
    link.stray_rule = "MCP-CANCEL-INVALID"
    server.tell("notifications/cancelled", {"requestId": "plugwire"})
    # HTTP has its own way to refuse one, which is lawful.
    if not server.is_listened_to:
        server.tell("notifications/cancelled", {"requestId": [1]})
    await server.goes_on("MCP-CANCEL-INVALID")
    await server.linger(SETTLE)


@case(covers=["MCP-LISTEN"])
async def subscription_is_acknowledged(server: Server) -> None:
    """The client sends `subscriptions/listen` for one kind of change, and calls tools while it
    listens."""
    await server.meet_with(*FILTERS)
    link, kind = server.link, FILTERS[next(filter(server.offers, FILTERS))]
    uris = [each["uri"] for each in await server.listed("resources/list")][:1]
    asked = {kind: uris if kind == "resourceSubscriptions" else True}
    request = server.ask("subscriptions/listen", {"notifications": asked})

    def acknowledgement() -> Message | None:
        own = (each for each in link.log if same(meta_of(each, SUBSCRIPTION_KEY), request.id))
        return next((each for each in own if each.name == ACKNOWLEDGED), None)

    await link.until(server.patience, lambda: acknowledgement() or request.answer)
    if (found := acknowledgement()) is None:
        if request.answer and error_code(request.answer.value) not in (None, _NOT_FOUND):
            raise Skip("needs a server that accepts a subscription")
        received = request.answer.text if request.answer else link.messages.silence(server.patience)
        raise Broken("MCP-LISTEN", f"`{ACKNOWLEDGED}` with the request's id", received)
    granted = pointer.get(found.value, "/params/notifications")
    if any(name != kind and pointer.get(granted, f"/{name}") for name in FILTERS.values()):
        server.note("MCP-LISTEN", f"an acknowledgement of no more than `{kind}`", found)
    await server.call_tools([each for each in await server.list_tools() if not each.obstacle])
    await server.linger(SETTLE)

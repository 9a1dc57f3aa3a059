"""How a server opens a conversation, and which revisions it has."""

from dataclasses import replace
from typing import Any

from plugwire import pointer
from plugwire.bindings.stdio.plugin_cases import EXIT_SECONDS
from plugwire.engine.case import Case, case
from plugwire.engine.scene import SETTLE
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Absent, Broken
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.profiles.mcp.definitions import (
    CAPABILITIES_KEY,
    HANDSHAKE,
    SERVER_INFO_KEY,
    STATELESS,
    VERSION_KEY,
    negotiation_rule,
)
from plugwire.profiles.mcp.server import LISTS, RICH, Server
from plugwire.profiles.mcp.server_features import use_prompts, use_resources
from plugwire.profiles.mcp.server_http import OnHttp
from plugwire.session.monitor import shown
from plugwire.strict_json import dumps

_UNKNOWN_REVISION = "1999-01-01"
_UNSUPPORTED = -32022
_OF_ANY_MESSAGE = ["MCP-VALID", "RPC-ENVELOPE", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"]


async def _list_all(server: Server) -> None:
    for method in LISTS:
        await server.listed(method)


async def _survey_stateless(server: Server) -> bool:
    """An older server may ignore the probe, so a request follows that it has to answer."""
    server.learn(None)
    server.first_words = server.message("tools/list")
    link = await server.arrive()
    server.scene.allow_any_end()
    listing = link.latest(server.own_role, "tools/list") or server.ask("tools/list")
    probe = server.ask("server/discover")
    await server.await_answers([listing])
    await link.until(2, lambda: probe.answer)
    results = [each.answer and each.answer.value.get("result") for each in (probe, listing)]
    stated = pointer.get(results[0], "/supportedVersions")
    if isinstance(stated, list):
        return STATELESS in stated
    return any(pointer.has(each, "/resultType") for each in results)


@case(covers=[])
async def survey(server: Server) -> None:
    if server.protocol.is_stateless:
        if not await _survey_stateless(server):
            return
        server.learn(STATELESS)
    else:
        await server.arrive()
        answer = await server.first_answer()
        stated = pointer.get(answer.value, "/result/protocolVersion")
        server.learn(stated if isinstance(stated, str) else None)
    await server.greet(server.link)
    spoken = server.survey.spoken[server.protocol.is_stateless] or ""
    server.survey.capabilities[spoken] = server.capabilities
    await _list_all(server)
    server.survey.tools[spoken] = await server.listed("tools/list")
    await server.linger(SETTLE)


@case(
    covers=[
        "MCP-INITIALIZE",
        "MCP-SERVER-WAITS",
        "MCP-PING",
        "MCP-NEGOTIATED",
        "MCP-NEGOTIATED-EARLY",
        "MCP-FRESH-ID",
        "MCP-CANCEL-TARGET",
        "MCP-DECLARES",
        "MCP-URI",
        "LINE-FRAMES",
        "SH-RESPONSE",
        "SH-ACCEPTED",
        "SH-GET",
        *_OF_ANY_MESSAGE,
    ]
)
async def opens_with_a_handshake(server: Server) -> None:
    """A client without capabilities sends `initialize`, and waits a moment before it sends
    `notifications/initialized`. It then pings the server, and lists its tools, prompts and
    resources."""
    await server.arrive()
    await server.first_answer()
    await server.linger(2 * SETTLE)
    await server.greet(server.link)
    if (answer := await server.fetch("ping", rule="MCP-PING")).is_failure:
        server.note("MCP-PING", "an empty result", answer)
    await _list_all(server)
    await server.linger(2 * SETTLE)


@case(
    covers=[
        "MCP-DISCOVER",
        "MCP-STATELESS",
        "MCP-SERVER-INFO",
        "MCP-NO-REQUESTS",
        "MCP-DECLARES",
        "MCP-URI",
        "LINE-FRAMES",
        "SH-RESPONSE",
        *_OF_ANY_MESSAGE,
    ]
)
async def opens_with_any_request(server: Server) -> None:
    """The client's first request is for a list, without a `server/discover` before it. It then
    sends that, and lists the server's tools, prompts and resources."""
    method = next(filter(server.offers, LISTS), "server/discover")
    server.first_words = server.message(method)
    link = await server.arrive()
    early = await server.answer_to(link.latest(server.own_role, method) or server.ask(method))
    await server.greet(link)
    later = await server.fetch(method)
    if early.is_failure and not later.is_failure:
        server.note("MCP-STATELESS", f"a result for `{method}` as the first request", early)
    for answer in (await server.fetch("server/discover"), later):
        meta = pointer.get(answer.value, "/result/_meta")
        if not answer.is_failure and not (isinstance(meta, dict) and SERVER_INFO_KEY in meta):
            server.note("MCP-SERVER-INFO", f"`{SERVER_INFO_KEY}` in each result's `_meta`", answer)
    await _list_all(server)
    await server.linger(2 * SETTLE)


async def _answer_to_offer(server: Server, revision: str) -> Message:
    server.offered_revision = revision
    await server.leave()
    await (server.rejoin(0, greets=False) if server.is_listened_to else server.arrive())
    return await server.first_answer()


@case(covers=["MCP-VERSION", "MCP-LATEST"])
async def unknown_revision_is_negotiated(server: Server) -> None:
    """The client's `initialize` asks for a revision that does not exist. A second conversation asks
    for the revision that the server offered in its place."""
    server.offered_revision = _UNKNOWN_REVISION
    await server.arrive()
    answer = await server.first_answer()
    # The specification's own example refuses in this way.
    if isinstance(pointer.get(answer.value, "/error/data/supported"), list):
        return
    stated = pointer.get(answer.value, "/result/protocolVersion")
    if not isinstance(stated, str) or stated == _UNKNOWN_REVISION:
        expected = f"a revision that it has, in answer to {_UNKNOWN_REVISION}"
        raise Broken("MCP-VERSION", expected, shown(answer))
    again = await _answer_to_offer(server, stated)
    if pointer.get(again.value, "/result/protocolVersion") != stated:
        raise Broken("MCP-VERSION", f"{stated} in answer to itself, as it has it", shown(again))
    if stated < server.revision:
        server.note("MCP-LATEST", f"{server.revision}, which it has too, or a later one", answer)


def _expect_refusal(server: Server, answer: Message, code: int, rule: str, cause: str) -> bool:
    if not server.expect_error(answer, code, rule, cause):
        return False
    status = isinstance(server, OnHttp) and answer.request and server.status_of(answer.request)
    if status and status != 400:
        server.note("MCP-STATUS", f"status 400 for {cause}", f"status {status}")
    return True


@case(covers=["MCP-UNSUPPORTED", "MCP-META", "MCP-STATUS"])
async def metadata_is_checked(server: Server) -> None:
    """The `_meta` of one request names a revision that does not exist, and that of another lacks
    the client's capabilities."""
    link = await server.meet()
    method = next(filter(server.offers, LISTS), "server/discover")
    answer = await server.fetch(method, {"_meta": {VERSION_KEY: _UNKNOWN_REVISION}})
    if _expect_refusal(server, answer, _UNSUPPORTED, "MCP-UNSUPPORTED", "an unknown revision"):
        supported = pointer.get(answer.value, "/error/data/supported")
        is_named = pointer.get(answer.value, "/error/data/requested") == _UNKNOWN_REVISION
        if not (is_named and isinstance(supported, list) and STATELESS in supported):
            server.note("MCP-UNSUPPORTED", "`requested` and `supported` in its data", answer)
    bare = server.message(method)
    del bare["params"]["_meta"][CAPABILITIES_KEY]
    answer = await server.answer_to(link.ask(bare), "MCP-META")
    _expect_refusal(server, answer, -32602, "MCP-META", f"a request without `{CAPABILITIES_KEY}`")


@case(covers=["MCP-BATCH"])
async def takes_a_batch_in_2025_03_26(server: Server) -> None:
    """The client agrees on revision 2025-03-26, and sends two pings and a notification in one
    array."""
    link = await server.meet()
    await server.goes_on()
    server.scene.allow_exit("MCP-BATCH", codes=())
    pings = [link.enter(link.compose(server.probe())) for _ in range(2)]
    link.stray_rule, link.refusals = None, []
    notice: Any = {"jsonrpc": "2.0", "method": "notifications/plugwire"}
    link.write_text(dumps([pings[0].value, notice, pings[1].value]))
    await server.reaction(*pings)
    if not all(each.answer and not error_code(each.answer.value) for each in pings):
        received = next(iter(link.refusals), link.ended or "none, although a later request got one")
        raise Broken("MCP-BATCH", "a result for each ping of a batch", received)


@case(covers=["MCP-EXIT"])
async def exits_with_its_input(server: Server) -> None:
    """The client closes the server's standard input, and waits for the server to exit."""
    link = await server.meet()
    testee = server.scene.testee
    assert testee
    server.scene.allow_any_end()
    link.close()
    if not await comes_true(lambda: testee.code is not None, EXIT_SECONDS):
        raise Broken("MCP-EXIT", "the server exits", f"it still runs after {EXIT_SECONDS:g} s")


async def _keeps_to(server: Server) -> None:
    """The client agrees on the older revision in this case's name. It then calls the tools that it
    may, gets prompts and reads resources, whose results have to fit that revision."""
    if server.revision == server.survey.spoken.get(False):
        raise Absent(f"a revision with a handshake after {server.revision}")
    server.offered = RICH
    await server.meet()
    await server.call_tools([each for each in await server.list_tools() if not each.obstacle])
    await use_prompts(server)
    await use_resources(server)


def older_revisions() -> list[Case]:
    made = case(covers=[])(_keeps_to)
    return [
        replace(made, name=f"keeps-to-{each}", covers=(negotiation_rule(each), "MCP-VALID"))
        for each in HANDSHAKE[:-1]
    ]

"""What spec/mcp.md asks of a client. It does what it likes, so the runner mostly listens."""

from typing import Any

from plugwire import pointer
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.verdict import Absent, Broken, Skip
from plugwire.envelopes import Message
from plugwire.envelopes.jsonrpc import error_code
from plugwire.profiles.mcp.client import Client, OnHttp
from plugwire.profiles.mcp.definitions import HANDSHAKE, STATELESS, VERSION_KEY
from plugwire.profiles.mcp.watcher import meta_of
from plugwire.session.monitor import shown
from plugwire.session.samples import UNKNOWN_NAME
from plugwire.strict_json import dumps
from plugwire.wire import events

_OPAQUE = ' {"page":2} é+/= '
_OF_ANY_MESSAGE = ["MCP-VALID", "RPC-ENVELOPE", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"]
_OF_THE_TRANSPORT = ["LINE-FRAMES", "SH-POST", "MCP-SENDS-HEADERS"]


@case(covers=[])
async def survey(client: Client) -> None:
    await client.arrive()
    if client.protocol.is_stateless:
        client.learn(None)
        await client.await_next(None, client.patience)
        if not any(meta_of(each, VERSION_KEY) == STATELESS for each in client.sent()[:1]):
            return
        client.learn(STATELESS)
    elif await client.await_next("initialize", client.patience / 2):
        stated = pointer.get(client.sent("initialize")[0].value, "/params/protocolVersion")
        client.learn(stated if stated in HANDSHAKE else HANDSHAKE[-1])
        # It may take an older revision than it has asked for.
        if client.survey.is_pinned and await client.await_next(
            "notifications/initialized", client.patience / 2
        ):
            client.learn(client.revision)
    else:
        client.learn(None)
        return
    await client.watch()


@case(
    covers=[
        "MCP-INITIALIZE-FIRST",
        "MCP-CLIENT-WAITS",
        "MCP-INITIALIZED",
        "MCP-FRESH-ID",
        "MCP-CANCEL-TARGET",
        "MCP-PROGRESS",
        "SH-SESSION",
        *_OF_THE_TRANSPORT,
        *_OF_ANY_MESSAGE,
    ]
)
async def opens_with_a_handshake(client: Client) -> None:
    """The runner's server waits a moment before it answers `initialize`, and then serves whatever
    the client asks."""
    client.held = {"initialize"}
    await client.meet()
    await client.linger(2 * SETTLE)
    link = client.link
    client.held, link.held = set(), set()
    for request in link.waiting_requests():
        client.serve(link, request)
    await client.greet(link)
    await client.watch()


@case(covers=["MCP-SENDS-META", "MCP-CANCEL-TARGET", *_OF_THE_TRANSPORT, *_OF_ANY_MESSAGE])
async def opens_with_any_request(client: Client) -> None:
    """The runner's server speaks the stateless revision, and serves whatever the client asks."""
    await client.meet()
    await client.watch()


async def _ask_while_it_stays(client: Client, *methods: str) -> list[Message]:
    """A client may leave once it has its answers, so those wait meanwhile."""
    client.held = set(client.protocol.messages) - {"initialize", "server/discover", "ping"}
    await client.meet()
    if isinstance(client, OnHttp):
        await client.link.need_stream()
    offered = client.link.monitor.value_at("initialize#/params/capabilities")
    wanted = [each for each in methods if each != "roots/list" or pointer.has(offered, "/roots")]
    if not wanted:
        raise Absent("the capability roots")
    requests = [client.ask(each) for each in wanted]
    await client.await_answers(requests)
    if (client.link.ended or client.has_left) and not all(each.answer for each in requests):
        raise Skip("needs a client that stays connected, or that waits for an answer")
    return requests


@case(covers=["MCP-PING", "MCP-ANSWERS", "MCP-UNKNOWN-METHOD"])
async def requests_get_their_answers(client: Client) -> None:
    """The server sends a ping, and a request with an unknown method."""
    ping, unknown = await _ask_while_it_stays(client, "ping", UNKNOWN_NAME)
    if ping.answer is None or ping.answer.is_failure:
        raise Broken("MCP-PING", "an empty result", shown(ping.answer) if ping.answer else "none")
    if unknown.answer is None:
        raise Broken("MCP-ANSWERS", f"an answer to {shown(unknown)}", "none")
    client.expect_error(unknown.answer, -32601, "MCP-UNKNOWN-METHOD", "an unknown method")


@case(covers=["MCP-ROOTS", "MCP-OFFERS"])
async def roots_are_listed(client: Client) -> None:
    """The server asks for the roots of a client that has declared some."""
    (request,) = await _ask_while_it_stays(client, "roots/list")
    if error_code((answer := await client.answer_to(request)).value) == -32601:
        client.note("MCP-OFFERS", "it knows `roots/list`, whose capability it has declared", answer)


async def _meets_a_bare_server(client: Client) -> None:
    client.results["initialize"] = client.results["initialize"] | {"capabilities": {}}
    await client.meet()
    await client.watch()


@case(covers=["MCP-NEGOTIATED"])
async def keeps_to_the_capabilities(client: Client) -> None:
    """The runner's server declares no capability, and watches whether the client asks for tools,
    prompts or resources all the same."""
    await _meets_a_bare_server(client)


@case(covers=["MCP-NEGOTIATED-EARLY"])
async def keeps_to_the_capabilities_of_early_revisions(client: Client) -> None:
    """In a revision up to 2025-03-26, the runner's server declares no capability, and watches
    whether the client asks for tools, prompts or resources all the same."""
    await _meets_a_bare_server(client)


@case(covers=["MCP-CLIENT-LEAVES"])
async def unknown_revision_ends_it(client: Client) -> None:
    """The runner's server answers `initialize` with a revision that does not exist, and watches
    whether the client goes on."""
    client.results["initialize"] = client.results["initialize"] | {"protocolVersion": "1999-01-01"}
    await client.arrive()
    if not await client.await_next("initialize", client.patience):
        raise Skip("needs a client that opens a conversation")
    link = client.link
    await link.messages.ends_within(5 * SETTLE)
    opening = (None, "initialize", "server/discover", "ping")
    if later := [
        each for each in link.log if each.sender == client.role and each.name not in opening
    ]:
        raise Broken("MCP-CLIENT-LEAVES", "it leaves a server of 1999-01-01", shown(later[0]))


@case(covers=["MCP-FALLBACK"])
async def falls_back_on_any_error(client: Client) -> None:
    """The runner's server has only revisions with a handshake. It refuses `server/discover` with
    other codes than -32601, and waits for `initialize`."""
    if not client.survey.spoken.get(True):
        raise Absent("a client of both eras")
    for client.probe_error in (-32602, -32000):
        await client.arrive()
        if not await client.await_next("initialize", client.patience):
            expected = f"`initialize` after the error {client.probe_error}, as after -32601"
            raise Broken("MCP-FALLBACK", expected, client.link.ended or "none")


@case(covers=["MCP-OPAQUE-CURSOR"])
async def cursor_is_returned_as_it_came(client: Client) -> None:
    """Each list of the runner's server has a second page, whose cursor invites being trimmed or
    parsed."""

    def paged(usual: Any) -> Any:
        def page(request: Message) -> Any:
            is_first = not pointer.has(request.value, "/params/cursor")
            empty: Any = {name: [] for name, each in usual.items() if isinstance(each, list)}
            return usual | ({"nextCursor": _OPAQUE} if is_first else empty)

        return page

    for name in [each for each in client.results if each.endswith("/list")]:
        client.results[name] = paged(client.results[name])
    await client.meet()
    await client.watch()
    cursors = [pointer.get(each.value, "/params/cursor") for each in client.sent()]
    if not any(each is not None for each in cursors):
        raise Skip("needs a client that asks for a second page")
    for each in (each for each in cursors if each not in (None, _OPAQUE)):
        raise Broken("MCP-OPAQUE-CURSOR", f"the cursor {dumps(_OPAQUE)}", dumps(each))


@case(covers=["MCP-RETRY"])
async def request_state_is_returned(client: Client) -> None:
    """The client's first request for a tool, prompt or resource gets a result with `input_required`
    and a `requestState`, which it has to return when it tries again."""
    asked: set[str] = set()

    def in_two_rounds(usual: Any) -> Any:
        def round(request: Message) -> Any:
            if request.name in asked:
                return usual
            asked.add(request.name or "")
            return {"resultType": "input_required", "requestState": _OPAQUE}

        return round

    for name in ("tools/call", "prompts/get", "resources/read"):
        client.results[name] = in_two_rounds(client.results[name])
    await client.meet()
    await client.watch()
    retries = [calls[:2] for name in sorted(asked) if len(calls := client.sent(name)) > 1]
    if not retries:
        raise Skip("needs a client that calls a tool, and tries again after an interim result")
    for first, second in retries:
        params = [each.value.get("params", {}) for each in (first, second)]
        is_same = all(params[0].get(k) == params[1].get(k) for k in ("name", "uri", "arguments"))
        if is_same and (params[1].get("requestState") != _OPAQUE or first.id == second.id):
            expected = f"a new id, and the `requestState` {dumps(_OPAQUE)}"
            raise Broken("MCP-RETRY", expected, shown(second))


@case(covers=["SH-EVENTS"])
async def answer_may_be_an_event(client: OnHttp) -> None:
    """The client is served with plain JSON, and in a second run with server-sent events. It has to
    get as far in both."""
    counts = []
    for client.spell in (None, lambda text: [b": a comment\n\n", events.event(text)]):
        await client.arrive()
        await client.await_next(None, client.patience)
        await client.watch()
        counts.append(len({each.name for each in client.sent()} - {"notifications/cancelled"}))
    if counts[0] < 2:
        raise Skip("needs a client that sends another message after its first request is answered")
    if counts[1] < counts[0]:
        expected = f"{counts[0]} kinds of message after events, as after plain JSON"
        raise Broken("SH-EVENTS", expected, str(counts[1]))

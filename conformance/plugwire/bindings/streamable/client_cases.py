"""What spec/streamable-http.md asks of a client."""

import asyncio
from collections.abc import Iterator

from plugwire.bindings.streamable.as_server import Client, Spell
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.wire import events


async def _messages_after_an_answer(client: Client) -> list[str]:
    """What a new client sends once its first request is answered, by name."""
    link = await client.meet()

    def later() -> list[str]:
        answered = next(
            (each.index for each in link.log if each.request and each.sender != link.role), None
        )
        sent = (
            each
            for each in link.log
            if answered and each.index > answered and each.sender == link.role
        )
        return [each.name for each in sent if each.name]

    await link.until(PATIENCE, later)
    return later()


async def _goes_on_with(client: Client, rule: str, what: str, spell: Spell | None) -> None:
    """A client shows that it has read an answer only by going on as it does after a plain one."""
    offers_stream, client.offers_stream = client.offers_stream, True
    if not (usual := await _messages_after_an_answer(client)):
        raise Skip("needs a client that sends another message after its first request is answered")
    client.spell, client.offers_stream = spell, offers_stream
    # A client that cannot read the answer may send a parse error.
    plainly = client.rule_for
    client.rule_for = lambda breach: rule if breach.kind == "stray" else plainly(breach)
    try:
        found = await _messages_after_an_answer(client)
    except Broken as broken:
        if not broken.follows_silence:
            raise
        found = []
    client.scene.allow_exit(rule)
    if not found:
        raise Broken(
            rule,
            f"`{usual[0]}` after {what}, as after plain JSON",
            client.link.messages.silence(PATIENCE),
        )


@case(covers=["SH-POST", "ENVELOPE", "JSON-WELL-FORMED", "RUN-ALIVE", "RUN-NO-FLOOD"])
async def messages_are_posted(client: Client) -> None:
    """The runner answers the client's handshake, and checks each HTTP request that the client sends
    by itself."""
    await client.meet()
    await asyncio.sleep(2 * SETTLE)


@case(covers=["SH-SESSION"], only=lambda each, _: "session_header" in each.discovery)
async def session_is_named(client: Client) -> None:
    """The runner names a session in a header of its first response, and expects that header in the
    client's later requests."""
    if not await _messages_after_an_answer(client):
        raise Skip("needs a client that sends another message after its first request is answered")


@case(covers=["SH-EVENTS"])
async def answer_may_be_an_event(client: Client) -> None:
    """The runner answers requests with server-sent events in place of plain JSON, and expects the
    client to continue."""
    await _goes_on_with(
        client, "SH-EVENTS", "an answer as an event", lambda text: [events.event(text)]
    )


def _oddly(text: str) -> Iterator[bytes]:
    head, comma, rest = text.partition(",")
    lines = ["\ufeff: a comment", "id: 1", "data:", "", f"data:{head}{comma}", f"data: {rest}", ""]
    stream = "".join(f"{line}\r\n" for line in lines).encode()
    return (stream[at : at + 7] for at in range(0, len(stream), 7))


@case(covers=["SH-EVENTS"])
async def events_are_read_in_any_spelling(client: Client) -> None:
    """The runner answers with an event stream that has a byte order mark, CRLF, a comment, an empty
    event and data on two lines, and sends it a few bytes at a time."""
    await _goes_on_with(client, "SH-EVENTS", "an answer in an oddly spelt event", _oddly)


@case(covers=["SH-NO-STREAM"])
async def server_may_have_no_stream(client: Client) -> None:
    """The runner answers the client's GET for an event stream with status 405, and expects the
    client to continue."""
    client.offers_stream = False
    await _goes_on_with(client, "SH-NO-STREAM", "a refused GET", None)
    await client.scene.let_testee_settle()

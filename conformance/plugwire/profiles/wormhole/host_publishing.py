"""What a host accepts, and what it passes on."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from plugwire import protocol, strict_json
from plugwire.bindings.longpoll.as_plugin import JSON_BODY
from plugwire.bindings.longpoll.responses import describe
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine.case import case
from plugwire.engine.verdict import Broken
from plugwire.profiles.wormhole.messages import CLOSE, ZEN, intent
from plugwire.profiles.wormhole.router import Router
from plugwire.strict_json import dumps, same
from plugwire.wire import http
from plugwire.wire.json_text import read_json

_HUGE = {"Content-Length": str(256 << 20)}


async def _passes_on(
    host: Router, rule: str, message: Any, body: str = "", headers: Mapping[str, str] = JSON_BODY
) -> Any:
    """Returns the message as it was delivered."""
    poller = host.poller()
    await host.holding(poller)
    await host.post(body or host.envelope(message), headers=headers, rule=rule)
    delivered = await poller.wakes(rule, message)
    host.leave_project()
    return delivered


def _with_params(host: Router, text: str) -> str:
    return host.envelope(intent("plugwire/note", value="?")).replace('"?"', text)


@case(covers=["WH-PUBLISH"])
@in_rounds
async def valid_publish_is_accepted(host: Router) -> None:
    """The runner posts each valid sample of `publish` while nobody polls, and expects status
    200."""
    for vector in host.scene.vectors("publish", valid=True):
        await host.post(vector.text)


@case(covers=["WH-ANY-TYPE"])
@in_rounds
async def content_type_is_not_checked(host: Router) -> None:
    """The runner publishes one message with the content type that `curl -d` sends, and one with
    none. It expects both to be delivered."""
    for headers in ({"Content-Type": "application/x-www-form-urlencoded"}, {}):
        await _passes_on(host, "WH-ANY-TYPE", host.message(1), headers=headers)


@case(covers=["WH-INTACT"])
@in_rounds
async def method_and_params_arrive(host: Router) -> None:
    """The runner publishes the known intents, and unknown ones whose params are an object, an array
    and 90 kB long. It expects each to be delivered unchanged."""
    values = [1, -2.5, "text", True, False, 0, [], {}, {"a": {"b": ["c"]}}]
    for message in (
        CLOSE,
        ZEN,
        intent("editor/openFile", path="/a/b.rs", line=42),
        intent("later/intent", values=values),
        intent("later/intent") | {"params": values},
        intent("later/intent", text="0123456789" * 9000),
    ):
        await _passes_on(host, "WH-INTACT", message)


@case(covers=["WH-AS-IT-CAME"])
@in_rounds
async def message_arrives_as_it_came(host: Router) -> None:
    """The runner publishes a message with members that no schema declares, one of them an integer
    too large for a double. It expects it to be delivered unchanged."""
    message = host.message(1) | {"trace": {"span": 2**53 + 1}, "sender": "a tool"}
    if not same(delivered := await _passes_on(host, "JSON-UNKNOWN-MEMBERS", message), message):
        raise Broken("WH-AS-IT-CAME", dumps(message), dumps(delivered))


async def _refuses(host: Router, rule: str, bodies: Sequence[str]) -> list[http.Head]:
    """None of them is delivered, and a valid one after them is."""
    poller = host.poller()
    await host.holding(poller)
    responses = []
    for body in bodies:
        responses.append(await host.try_post(body, rule=rule))
        if responses[-1].status != 400:
            raise Broken(rule, f"status 400 for {body or 'no body'}", describe(responses[-1]))
    await host.publish(1)
    await poller.wakes(rule, host.message(1))
    return responses


@case(covers=["WH-BAD-PUBLISH"])
@in_rounds
async def malformed_publish_is_refused(host: Router) -> None:
    """The runner posts bodies that are empty, are not JSON, or lack one required member. It expects
    status 400 for each."""
    valid = host.envelope(CLOSE)
    lacking = [
        dumps({"message": CLOSE}),
        dumps({"target": host.editor_role}),
        host.envelope({"jsonrpc": "2.0"}),
        host.envelope({"method": CLOSE["method"]}),
    ]
    lax = [_with_params(host, "NaN"), f'{valid[:-1]},"later":-Infinity}}', f"{valid[:-1]},}}"]
    await _refuses(host, "WH-BAD-PUBLISH", ["", "close", valid[:-1], f"{valid}}}", *lax, *lacking])


@case(covers=["WH-CHECK"])
@in_rounds
async def invalid_publish_is_refused(host: Router) -> None:
    """The runner posts each sample that breaks the schema `publish` other than by a missing member,
    and expects status 400."""
    left_to_others = ("syntax", "limit", "required")
    vectors = host.scene.vectors("publish", valid=False)
    await _refuses(
        host, "WH-CHECK", [each.text for each in vectors if each.rule not in left_to_others]
    )


@case(covers=["WH-REFUSAL"])
@in_rounds
async def refusal_points_at_the_fault(host: Router) -> None:
    """The runner posts a body without a target, one without a method, and one whose method is a
    number. It expects each refusal to point at the fault."""
    faults = {
        dumps({"message": CLOSE}): ("WH-BAD-PUBLISH", ""),
        host.envelope({"jsonrpc": "2.0"}): ("WH-BAD-PUBLISH", "/message"),
        host.envelope(CLOSE | {"method": 7}): ("WH-CHECK", "/message/method"),
    }
    for body, (rule, pointer) in faults.items():
        (response,) = await _refuses(host, rule, [body])
        expected = f"a `refusal` with /pointer = {dumps(pointer)}"
        refusal = read_json(response.body, "WH-REFUSAL", expected)
        fault = protocol.built_in("longpoll").schemas["refusal"].fault(refusal)
        if fault or refusal["pointer"] != pointer:
            raise Broken("WH-REFUSAL", expected, describe(response))
        host.leave_project()


@case(covers=["WH-TOO-LARGE", "WH-UNREAD-BODY"])
@in_rounds
async def unread_body_is_no_request(host: Router) -> None:
    """The runner sends POSTs with a length of 256 MiB, a length that is not a number, and a web
    page's `Origin`. Each body is the text of another POST, which it expects to have no effect."""
    poller = host.poller()
    await host.holding(poller)
    inner = host.client().compose("POST", host.path, JSON_BODY, host.envelope(host.message(0)))
    for headers in (
        _HUGE,
        {"Content-Length": "many"},
        {"Content-Length": str(len(inner)), "Origin": "https://page.example"},
    ):
        client = host.client()
        head = client.compose("POST", host.path, JSON_BODY | headers)
        label = f"POST {host.path} {http.label_of(headers)} with a POST as its body"
        await client.send_bytes("WH-UNREAD-BODY", head + inner, label)
        # A host without a limit waits for the rest.
        with contextlib.suppress(http.NoMessage):
            response = await client.try_response("WH-UNREAD-BODY", host.patience)
            if headers is _HUGE and response.status not in (400, 413):
                host.scene.report("WH-TOO-LARGE", "status 413", describe(response))
    await host.settle()
    await host.publish(1)
    await poller.wakes("WH-UNREAD-BODY", host.message(1))


@case(covers=["JSON-WELL-FORMED"])
@in_rounds
async def batch_is_always_json(host: Router) -> None:
    """The runner posts bodies that hold `NaN` and a number too large for a double, and expects the
    answers to polls to remain valid JSON."""
    for text in ("NaN", "1e999"):
        poller = host.poller()
        await host.holding(poller)
        response = await host.try_post(_with_params(host, text))
        if response.status not in (200, 400):
            raise Broken("WH-PUBLISH", f"status 200 or 400 for {text}", describe(response))
        await host.publish(1)
        await poller.woken("LP-WAKE", "a batch")
        host.leave_project()


@case(covers=["JSON-ANY-SPELLING"])
@in_rounds
async def any_spelling_is_read(host: Router) -> None:
    """The runner publishes a message with its members reversed, white space everywhere, and every
    character escaped."""
    body = strict_json.respelt({"target": host.editor_role, "message": host.message(1)})
    await _passes_on(host, "JSON-ANY-SPELLING", host.message(1), f"\n{body}\n")


@case(covers=["JSON-EXACT-NAMES"])
@in_rounds
async def only_the_exact_name_is_the_target(host: Router) -> None:
    """The runner publishes with extra members, such as `TARGET`, that name another role. It expects
    only `target` to decide who gets the message."""
    body = {"TARGET": "tool", "target\0x": "tool", "target": host.editor_role, "message": ZEN}
    body |= {"Target": "tool", "target\0y": "tool"}
    await _passes_on(host, "JSON-EXACT-NAMES", ZEN, dumps(body))


@case(covers=["JSON-UNKNOWN-MEMBERS"])
@in_rounds
async def unknown_members_are_accepted(host: Router) -> None:
    """The runner publishes with members that no schema declares, beside the message and inside it,
    and expects the message to be delivered."""
    body = {
        "later": {"target": "tool"},
        "target": host.editor_role,
        "message": ZEN | {"later": [1]},
    }
    await _passes_on(host, "JSON-UNKNOWN-MEMBERS", ZEN, dumps(body))


@case(covers=["JSON-WHOLE-STRINGS"])
@in_rounds
async def strings_keep_every_character(host: Router) -> None:
    """The runner publishes params that hold U+0000, quotes, line ends and a character beyond
    U+FFFF, and expects them to be delivered unchanged."""
    message = intent("later/intent", strings=["", "a\0b", "%20 %s $& {0}", 'é€🔌"\\/\n\t\u2028'])
    await _passes_on(host, "JSON-WHOLE-STRINGS", message)


@case(covers=["JSON-NULL"])
@in_rounds
async def nulls_are_kept(host: Router) -> None:
    """The runner publishes params that hold `null` in an object and in an array, and expects them
    to be delivered unchanged."""
    await _passes_on(host, "JSON-NULL", intent("later/intent", member=None, items=[None]))


@case(covers=["JSON-LONE-SURROGATE"])
@in_rounds
async def lone_surrogate_is_accepted(host: Router) -> None:
    """The runner publishes params that hold half of a surrogate pair, and expects the message to be
    delivered."""
    message = intent("plugwire/note", value="a\ufffdb")
    await _passes_on(host, "JSON-LONE-SURROGATE", message, _with_params(host, r'"a\ud83db"'))


@case(covers=["JSON-DEPTH"])
@in_rounds
async def deep_bodies_do_no_harm(host: Router) -> None:
    """The runner expects a message nested 128 levels deep to be delivered. After one nested 10,000
    deep, it expects the host to keep working."""
    deep = strict_json.nested(125)
    message = intent("plugwire/note", value=strict_json.loads(deep))
    await _passes_on(host, "JSON-DEPTH", message, _with_params(host, deep))
    client, body = host.client(), _with_params(host, strict_json.nested(10_000))
    await client.send("JSON-DEPTH", "POST", f"{host.path}-deep", JSON_BODY, body)
    with contextlib.suppress(http.NoMessage):
        await client.try_response("JSON-DEPTH")
    await host.still_delivers("JSON-DEPTH")

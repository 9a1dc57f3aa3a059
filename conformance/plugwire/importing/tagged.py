"""Drafts a protocol of messages whose schemas have their names at one place."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from plugwire import envelopes, pointer
from plugwire.importing import answers
from plugwire.importing.draft import Draft, Gap, Wishes, sender_of
from plugwire.importing.shapes import Branch, any_of, words
from plugwire.importing.tags import Found
from plugwire.spec import OTHER_ROLE, ROLES

_GREETINGS = {("hello",), ("init",), ("initialize",), ("handshake",), ("register",), ("connect",)}


def _apply_wishes(found: Mapping[str, Found], wishes: Wishes) -> None:
    for name, message in found.items():
        wished = {
            role for role in ROLES if any(fnmatchcase(name, each) for each in wishes.patterns(role))
        }
        if stated := wishes.senders.get(name):
            wished = {*ROLES} if stated == "both" else {stated}
        message.senders = wished or message.senders


def _note_unknown_senders(draft: Draft, found: Mapping[str, Found]) -> None:
    draft.lacks(
        "Who sends {}? For now both sides may, and no answer is due. Say it with --from-host "
        'and --from-plugin, or in "from" before you import again.',
        [name for name, each in found.items() if not each.senders],
        "from",
    )


def _note_greeting(draft: Draft, found: Mapping[str, Found]) -> None:
    if name := next((each for each in found if words(each) in _GREETINGS), None):
        text = 'Must {} come first? Then name it in "states", or with its version in "handshake".'
        draft.gaps.append(Gap(text, {name: ("states|handshake",)}))


def _note_two_forms(draft: Draft, found: Mapping[str, Found], answering: set[str]) -> None:
    """The runner could send a form that only the testee's side may, and blame the testee."""
    names = [
        name
        for name, each in found.items()
        if len(each.senders) == 2
        and 1 in Counter(map(repr, each.schemas)).values()
        and len(each.schemas) > 1
    ]
    for name in {*names} - answering:
        draft.messages[name]["harmful"] = True
    text = (
        "Each side has its own form of {}, but a message has one schema, so both forms pass. "
        "Give the one that the runner is to send in SAMPLES."
    )
    draft.lacks(text, names, "harmful")


def _result(draft: Draft, message: Found) -> Any:
    """By the name of its own schema or that of its parameters: `XRequest` has `XResult`."""
    shapes = draft.shapes
    labels = (*message.labels, *shapes.labels(shapes.member(message.schema, "params")))
    stems = [each.removesuffix("Params").removesuffix("Request") for each in labels]
    endings = ("ResultResponse", "Result", "Response")
    named = shapes.named(*(stem + each for stem in stems for each in endings))
    is_whole = named and {"id", "result"} <= {*shapes.members(named)}
    return shapes.member(named, "result") if is_whole else named


def add_calls(draft: Draft, found: Mapping[str, Found], wishes: Wishes) -> None:
    """For JSON-RPC."""
    shapes, unknown = draft.shapes, []
    _apply_wishes(found, wishes)
    for name, message in found.items():
        params = shapes.member(message.schema, "params")
        own = {"from": sender_of(message.senders), "payload": draft.part(params, f"{name} params")}
        if params is not None and not shapes.requires(message.schema, "params"):
            own["payload_optional"] = True
        if "id" in shapes.members(message.schema) or any(
            each.endswith("Request") for each in message.labels
        ):
            own["result"] = draft.part(result := _result(draft, message), f"{name} result")
            unknown += [name] * (result is None)
        draft.messages[name] = own | message.words
    _note_unknown_senders(draft, found)
    draft.lacks(
        'What is the result of {}? For now any will do. Say it in "result".', unknown, "result"
    )
    _note_greeting(draft, found)


def _failures(draft: Draft, found: Mapping[str, Found], replies: Sequence[Any]) -> list[Any]:
    names = dict.fromkeys(name for each in found.values() for name in each.answers)
    schemas = [*replies, *(found[each].schema for each in names)]
    flags = [
        {f"/{flag}": False}
        for flag in ("ok", "success")
        if any(draft.shapes.member(each, flag) is not None for each in schemas)
    ]
    statuses = (draft.shapes.texts(draft.shapes.member(each, "status")) for each in schemas)
    bad = dict.fromkeys(text for each in statuses for text in each if answers.is_failure(text))
    return [*filter(answers.is_failure, names), *flags, *({"/status": each} for each in bad)]


def add_messages(
    draft: Draft,
    found: Mapping[str, Found],
    untagged: Sequence[tuple[Branch, set[str]]],
    wishes: Wishes,
    tag: str,
    id: str = "",
) -> None:
    """`untagged` are the branches without a name, each with its senders. `id` is a stated one."""
    _apply_wishes(found, wishes)
    pairing = answers.Pairing(draft.shapes, found, [each.schema for each, _ in untagged])
    pairing.id = pairing.answer_id = id
    if not id:
        pairing.find_ids()
    guessed = pairing.pair()
    pairing.spread_senders()
    replies = [each for each in untagged if pairing.has(each[0].schema, pairing.answer_id)]
    answering = {name for each in found.values() for name in each.answers}
    unanswered, made = [], dict[str, str]()
    for name, message in found.items():
        own: dict[str, Any] = {"from": sender_of(message.senders)}
        own["schema"] = draft.reference(message.schema, f"{name} message")
        others = {OTHER_ROLE[each] for each in message.senders}
        fitting = any_of(each.schema for each, roles in replies if not roles or roles & others)
        is_request = pairing.asks(message) and name not in answering and message.senders
        has_success = not all(map(answers.is_failure, message.answers))
        if is_request and not has_success and fitting:
            made[repr(fitting)] = made.get(repr(fitting)) or draft.reference(fitting, "reply")
            own["reply"] = made[repr(fitting)]
        elif is_request and not has_success:
            unanswered.append(name)
        if message.answers and message.senders:
            own["answered_by"] = message.answers
        draft.messages[name] = own | message.words

    draft.members["tag"] = tag
    if pairing.id and envelopes.CARRIED[draft.members["binding"]][0] != "socketio":
        draft.members["id"] = pairing.id
        draft.members |= {"answer_id": pairing.answer_id} if pairing.answer_id != pairing.id else {}
    if failures := _failures(draft, found, [each.schema for each, _ in replies]):
        draft.members["failures"] = failures
    draft.guesses += (
        f"{name} is answered by {' or '.join(each)}"
        for name, each in guessed.items()
        if found[name].senders
    )
    _note_unknown_senders(draft, found)
    text = 'What answers {}? There is an id, but no answer is due for now. Say it in "answered_by".'
    draft.lacks(text, unanswered, "answered_by")
    _note_two_forms(draft, found, answering)
    _note_greeting(draft, found)
    if lost := [each for each in untagged if not (made and each in replies)]:
        labels = (next(iter(draft.shapes.labels(each.schema)), "") for each, _ in lost)
        named = ", ".join(dict.fromkeys(each or "one without a title" for each in labels))
        draft.gaps.append(Gap(f"These have no name at {tag}, and are left out: {named}."))
    else:
        draft.members["only_declared"] = True


def is_of_tuples(tag: str) -> bool:
    return pointer.steps(tag)[0] == "0"

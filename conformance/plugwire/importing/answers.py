"""Works out which tagged message answers which, and by what id. Names are all that there is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from plugwire import pointer
from plugwire.importing.shapes import Shapes, words
from plugwire.importing.tags import Found
from plugwire.spec import OTHER_ROLE

Words = tuple[str, ...]

_REQUEST = {"request", "req"}
_SUCCESS = {"response", "result", "reply", "ack", "resp", "res", "ok", "success"}
_FAILURE = {"error", "failed", "failure", "err", "rejected"}
_ASKING = {"get", "list", "fetch", "query"}
_WITHDRAWALS = {("cancel",), ("abort",)}
"""Their id is that of the request that they withdraw."""
_IDS = ("requestid", "reqid", "correlationid", "callid", "id", "messageid", "msgid", "seq", "ref")
"""Without their case and separators. The likeliest come first."""
_ANSWER_IDS = ("inreplyto", "replyto", "responseto", "requestseq", *_IDS[:4])


def _stem(name: str) -> Words:
    own = words(name)
    return own[:-1] if len(own) > 1 and own[-1] in _REQUEST else own


def _pasts(verb: str) -> Iterator[str]:
    yield from (f"{verb}d", f"{verb}ed", f"{verb}{verb[-1]}ed", f"{verb[:-1]}ied")


def _sure_names(stem: Words) -> Iterator[Words]:
    """Those that call themselves its answer."""
    yield from ((*stem, each) for each in sorted(_SUCCESS | _FAILURE))
    if stem[-1:] == ("ping",):
        yield (*stem[:-1], "pong")


def _likely_names(stem: Words) -> Iterator[Words]:
    """Those that could as well be events: `noteSaved` for `saveNote`, `notes` for `getNotes`."""
    for at, word in enumerate(stem):
        rest = (*stem[:at], *stem[at + 1 :])
        for past in _pasts(word):
            yield from ((*stem[:at], past, *stem[at + 1 :]), (*rest, past))
        if word in _ASKING and rest:
            yield from (rest, (*rest, "list"))


def is_failure(name: str) -> bool:
    return bool(_FAILURE & {*words(name)[-1:]})


def _spelt(shapes: Shapes, schema: Any, wanted: Sequence[str]) -> list[str]:
    own = {"".join(words(name)): name for name in shapes.members(schema)}
    return [f"/{pointer.escaped(own[each])}" for each in wanted if each in own]


class Pairing:
    def __init__(self, shapes: Shapes, found: Mapping[str, Found], untagged: Sequence[Any]) -> None:
        self._shapes, self._found, self._untagged = shapes, found, untagged
        self._by_words: dict[Words, list[Found]] = defaultdict(list)
        for each in found.values():
            self._by_words[words(each.name)].append(each)
        self.id = self.answer_id = ""

    def _named(self, request: Found, names: Iterator[Words]) -> list[Found]:
        def is_opposite(answer: Found) -> bool:
            is_one_way = len(request.senders) == 1 and request.senders == answer.senders
            return answer is not request and not is_one_way

        listed = (each for name in dict.fromkeys(names) for each in self._by_words.get(name, ()))
        return [*filter(is_opposite, listed)]

    def _general(self, request: Found) -> list[Found]:
        return self._named(request, ((each,) for each in sorted(_SUCCESS | _FAILURE)))

    def _candidates(self, request: Found) -> list[Found]:
        stem = _stem(request.name)
        stated = [self._found[each] for each in request.answers]
        return stated or self._named(request, iter((*_sure_names(stem), *_likely_names(stem))))

    def find_ids(self) -> None:
        """The members that the most requests and possible answers both have."""
        votes: Counter[tuple[str, str]] = Counter()
        for request in self._found.values():
            answers = [each.schema for each in self._candidates(request) or self._general(request)]
            own = _spelt(self._shapes, request.schema, _IDS)
            for answer in (*answers, *self._untagged) if own else ():
                back = _spelt(self._shapes, answer, _ANSWER_IDS)
                shared = [each for each in own if each in _spelt(self._shapes, answer, _IDS)]
                if back and back[0] not in own:
                    votes[own[0], back[0]] += 1
                elif shared:
                    votes[shared[0], shared[0]] += 1
        if votes:
            self.id, self.answer_id = votes.most_common(1)[0][0]

    def has(self, schema: Any, place: str) -> bool:
        return bool(place) and self._shapes.at(schema, pointer.steps(place)) is not None

    def asks(self, message: Found) -> bool:
        """Whether it always has an id, and is not an answer by its name."""
        is_answer = bool({*words(message.name)[-1:]} & (_SUCCESS | _FAILURE))
        return (
            self.id.count("/") == 1
            and self._shapes.requires(message.schema, pointer.last_step(self.id))
            and not is_answer
            and _stem(message.name) not in _WITHDRAWALS
        )

    def _guess(self, request: Found) -> list[Found]:
        stem = _stem(request.name)
        found = self._named(request, _sure_names(stem))
        if not self.has(request.schema, self.id):
            return found

        def repeating_the_id(answers: list[Found]) -> list[Found]:
            return [each for each in answers if self.has(each.schema, self.answer_id)]

        if all(is_failure(each.name) for each in found):
            found = [*repeating_the_id(self._named(request, _likely_names(stem))), *found]
        return found

    def pair(self) -> dict[str, list[str]]:
        """Fills in the answers that the source does not state, and gives those."""
        open = [each for each in self._found.values() if not each.answers]
        guessed = {each.name: self._guess(each) for each in open}
        taken = {each.name for answers in guessed.values() for each in answers}
        taken |= {name for each in self._found.values() for name in each.answers}
        for request in (each for each in open if each.name not in taken):
            own = guessed[request.name]
            general = [e for e in self._general(request) if self.has(e.schema, self.answer_id)]
            has_success = not all(is_failure(each.name) for each in own)
            if self.asks(request) or (has_success and self.has(request.schema, self.id)):
                own += (each for each in general if is_failure(each.name) or not has_success)
        for name, answers in guessed.items():
            self._found[name].answers = [each.name for each in answers]
        return {each.name: each.answers for each in open if each.answers}

    def spread_senders(self) -> None:
        """An answer comes from the other side."""
        pairs = [
            (each, self._found[name]) for each in self._found.values() for name in each.answers
        ]
        for pair in (*pairs, *pairs):
            for known, other in (pair, pair[::-1]):
                other.senders = other.senders or {OTHER_ROLE[each] for each in known.senders}

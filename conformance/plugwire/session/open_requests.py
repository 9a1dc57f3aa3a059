"""The requests of a conversation that may still get an answer, indexed so that none is scanned."""

from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from plugwire.envelopes import Message
from plugwire.spec import ROLES

_Queue = OrderedDict[Message, None]
"""A plain dict gets slow to begin once many have been removed from its front."""


_UNHASHABLE = frozenset((list, dict))
"""Ids of these types share one key."""


class OpenRequests:
    def __init__(self, *, has_tagged_answers: bool) -> None:
        self._all: dict[Message, None] = {}
        self._by_id: dict[str, dict[Hashable, list[Message]]] = {role: {} for role in ROLES}
        self._has_queues = has_tagged_answers
        self._queues: dict[tuple[str, str | None, bool], _Queue] = defaultdict(OrderedDict)
        """By sender, name, and whether they have an id."""

    def __iter__(self) -> Iterator[Message]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __contains__(self, message: object) -> bool:
        return message in self._all

    def add(self, request: Message) -> None:
        self._all[request] = None
        key = () if type(id := request.id) in _UNHASHABLE else id
        self._by_id[request.sender].setdefault(key, []).append(request)
        if self._has_queues:
            self._queues[request.sender, request.name, id is not None][request] = None

    def remove(self, request: Message) -> None:
        del self._all[request]
        key = () if type(id := request.id) in _UNHASHABLE else id
        by_id = self._by_id[request.sender]
        if len(by_id[key]) == 1:
            del by_id[key]
        else:
            by_id[key].remove(request)
        if self._has_queues:
            del self._queues[request.sender, request.name, id is not None][request]

    def like(self, sender: str, id: Any) -> Sequence[Message]:
        """All with this id, and perhaps a few others. The oldest is first, as in each queue."""
        return self._by_id[sender].get(() if type(id) in _UNHASHABLE else id, ())

    def queues(self, sender: str, names: Iterable[str] | None, id: Any) -> list[Iterable[Message]]:
        """Those that a tagged answer with this id, or with none, could be for."""
        kinds = (False, True) if id is None else (False,)
        every = (name for _, name, _ in self._queues) if names is None else names
        found: list[Iterable[Message]] = [] if id is None else [self.like(sender, id)]
        for name in every:
            for has_id in kinds:
                if queue := self._queues.get((sender, name, has_id)):
                    found.append(queue)
        return found

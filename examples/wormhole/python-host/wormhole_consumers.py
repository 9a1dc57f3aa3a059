"""Consumers and their queues, as spec/wormhole.md describes them. Each poll has its own thread."""

import itertools
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

TIME_SCALE = float(os.environ.get("PLUGWIRE_TIME_SCALE") or 1)
TTL = 5 / TIME_SCALE
MOST_QUEUED = 1000
LOOK_EVERY = 0.1
"""Seconds between two looks at whether a polling client is still there."""
CLOSING = min(0.25, TTL / 2)
"""Seconds for a client to close a connection that it made for one poll."""


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class Consumer:
    project: str
    role: str
    name: str
    queue: list[tuple[int, str]] = field(default_factory=list)
    """Each message with its number."""
    connection: object = None
    """That of its latest poll, until that closes."""
    idle_since: float | None = None
    """None while a poll is open."""
    writing: bool = False
    delivered: int = 0
    """The number of the last message that it was sent."""
    inherited: int = 0
    """The last one that its client may have had on an earlier connection."""
    apart: set[object] = field(default_factory=set)
    """Connections that have polled while its own did, and so are other clients'."""
    has_returned: bool = False

    def skip(self, number: int) -> None:
        self.queue = [each for each in self.queue if each[0] > number]


class Consumers:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._all: list[Consumer] = []
        self._numbers = itertools.count(1)

    def _living(self, project: str) -> list[Consumer]:
        now = time.monotonic()
        self._all = [each for each in self._all if now - (each.idle_since or now) < TTL]
        return [each for each in self._all if each.project == project]

    def has(self, project: str, role: str) -> bool:
        with self._changed:
            return any(each.role == role for each in self._living(project))

    def publish(self, project: str, target: str, message: str) -> int:
        with self._changed:
            targets = [each for each in self._living(project) if target in ("*", each.role)]
            # A full queue grows on while another has room, until its consumer expires.
            if targets and all(len(each.queue) >= MOST_QUEUED for each in targets):
                raise QueueFull("each target's queue is full")
            entry = (next(self._numbers), message)
            for each in targets:
                each.queue.append(entry)
            self._changed.notify_all()
            return len(targets)

    def note_close(self, connection: object) -> None:
        with self._changed:
            for each in self._all:
                each.apart.discard(connection)
                if each.connection is connection:
                    each.connection = None
            self._changed.notify_all()

    def _alike(self, project: str, role: str, name: str) -> list[Consumer]:
        return [each for each in self._living(project) if (each.role, each.name) == (role, name)]

    def _resume(self, project: str, role: str, name: str, connection: object) -> Consumer:
        # A client can have read its batch before the thread that wrote it has noted that.
        self._changed.wait_for(
            lambda: not any(each.writing for each in self._alike(project, role, name)), CLOSING
        )
        alike = self._alike(project, role, name)
        if own := [each for each in alike if name or each.connection is connection]:
            own[0].has_returned = True
            return own[0]
        # A new connection may be any idle client's, so it gets nothing that one of them has had.
        idle = [each for each in alike if each.idle_since and not each.writing]
        idle.sort(key=lambda each: (each.connection is not None, -(each.idle_since or 0)))
        had = max([0, *(each.delivered for each in idle), *(each.inherited for each in alike)])
        if idle and idle[0].connection is None:
            consumer = idle[0]
        else:
            consumer = Consumer(project, role, name, idle[0].queue[:] if idle else [])
            self._all.append(consumer)
        consumer.inherited, consumer.apart, consumer.has_returned = had, set(), False
        consumer.skip(had)
        return consumer

    def _catch_up(self, consumer: Consumer) -> None:
        """Skips what its client may have had on another connection, as Node's fetch uses two."""

        def alike() -> list[Consumer]:
            return self._alike(consumer.project, consumer.role, consumer.name)

        def ahead() -> list[Consumer]:
            return [
                each
                for each in alike()
                if each.idle_since and each.connection and each.connection not in consumer.apart
                if consumer.queue and each.delivered >= consumer.queue[0][0]
            ]

        for each in alike():
            if not each.idle_since:
                each.apart.add(consumer.connection)
                consumer.apart.add(each.connection)
        self._changed.wait_for(lambda: all(each.has_returned for each in ahead()), CLOSING)
        consumer.skip(max([0, *(each.delivered for each in ahead())]))

    def poll(
        self,
        identity: tuple[str, str, str],
        wait: float,
        connection: object,
        has_left: Callable[[], bool],
        send: Callable[[list[str]], bool],
    ) -> None:
        """Waits for messages, and takes them off the queue only if `send` could write them."""
        deadline = time.monotonic() + wait / TIME_SCALE
        with self._changed:
            consumer = self._resume(*identity, connection)
            consumer.connection, consumer.idle_since = connection, None
            self._changed.notify_all()
            self._catch_up(consumer)
            left = False
            while consumer.connection is connection and not (consumer.queue or left):
                if (remaining := deadline - time.monotonic()) <= 0:
                    break
                self._changed.wait(min(remaining, LOOK_EVERY))
                left = has_left()
            is_ours = consumer.connection is connection and not consumer.writing
            batch = consumer.queue[:] if is_ours and not left else []
            consumer.writing |= is_ours
            if consumer.connection is connection:
                # Before the write, or a client that stops reading would keep its consumer alive.
                consumer.idle_since = time.monotonic()
        is_sent = not left and send([message for _, message in batch])
        with self._changed:
            if is_sent and batch:
                consumer.delivered = batch[-1][0]
                del consumer.queue[: len(batch)]
            consumer.writing &= not is_ours
            self._changed.notify_all()

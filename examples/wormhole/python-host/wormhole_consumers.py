"""Consumers and their queues, as spec/wormhole.md describes them. Each poll has its own thread."""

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


class QueueFull(Exception):
    pass


@dataclass
class Consumer:
    project: str
    role: str
    name: str
    queue: list[str] = field(default_factory=list)
    connection: object = None
    """That of its latest poll."""
    idle_since: float | None = None
    """None while a poll is open."""
    writing: bool = False


class Consumers:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._all: list[Consumer] = []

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
            if any(len(each.queue) >= MOST_QUEUED for each in targets):
                raise QueueFull("a consumer's queue is full")
            for each in targets:
                each.queue.append(message)
            self._changed.notify_all()
            return len(targets)

    def _resume(self, project: str, role: str, name: str, connection: object) -> Consumer:
        def alike() -> list[Consumer]:
            return [
                each for each in self._living(project) if (each.role, each.name) == (role, name)
            ]

        # A client can have read its batch before the thread that wrote it has noted that.
        self._changed.wait_for(lambda: not any(each.writing for each in alike()), TTL)
        free = [each for each in alike() if name or each.idle_since]
        # The latest first: taking turns would give a client that is left alone each message twice.
        free.sort(key=lambda each: (each.connection is not connection, -(each.idle_since or 0)))
        if free:
            return free[0]
        self._all.append(Consumer(project, role, name))
        return self._all[-1]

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
            left = False
            while consumer.connection is connection and not (consumer.queue or left):
                if (remaining := deadline - time.monotonic()) <= 0:
                    break
                self._changed.wait(min(remaining, LOOK_EVERY))
                left = has_left()
            is_ours = consumer.connection is connection and not consumer.writing
            batch = consumer.queue[:] if is_ours and not left else []
            consumer.writing |= is_ours
        is_sent = not left and send(batch)
        with self._changed:
            if is_sent:
                del consumer.queue[: len(batch)]
            consumer.writing &= not is_ours
            if consumer.connection is connection:
                consumer.idle_since = time.monotonic()
            self._changed.notify_all()

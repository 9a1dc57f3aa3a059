"""The host under test."""

import time
from typing import Any

from plugwire.bindings.longpoll.as_plugin import Host
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken
from plugwire.profiles.wormhole.messages import Message, intent
from plugwire.protocol import Protocol
from plugwire.strict_json import dumps
from plugwire.wire.spellings import WORDS


class Router(Host):
    post_rule = "WH-PUBLISH"

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.editor_role: str = scene.protocol.constants["editor_role"]
        self.everyone: str = scene.protocol.constants["every_role"]
        self.parameters = {"role": self.editor_role}
        self.idle_seconds = scene.seconds("consumer_ttl_ms")
        self.real_ttl = scene.real_seconds("consumer_ttl_ms")
        self._projects_left = 0

    @property
    def project(self) -> str:
        return f"project-{self.round}-{self._projects_left}{self.scene.suffix}"

    def leave_project(self) -> None:
        """What follows has a new project, so it meets no consumer or queue of what went before."""
        self._projects_left += 1

    @property
    def path(self) -> str:
        return f"{self.scene.protocol.discovery['path']}{self.project}"

    @classmethod
    def has_round_trip(cls, protocol: Protocol, role: str) -> bool:
        return True

    def message(self, number: int) -> Message:
        return intent("plugwire/note", number=number, text=WORDS)

    def envelope(self, message: Any, target: str = "") -> str:
        return dumps({"target": target or self.editor_role, "message": message})

    def essence(self, delivered: Any) -> Any:
        if fault := self.scene.protocol.schemas["notification"].fault(delivered):
            raise Broken("WH-INTACT", "a valid `notification`", f"{dumps(delivered)}: {fault}")
        return {name: delivered[name] for name in ("method", "params") if name in delivered}

    async def publish(self, number: int, target: str = "", path: str = "", rule: str = "") -> None:
        await self.post(self.envelope(self.message(number), target), path, rule=rule)

    async def own_ttl(self) -> float:
        """By the host's clock, which is the real one if it does not honour the time scale."""
        if self.idle_seconds >= self.real_ttl:
            return self.idle_seconds
        poller = self.poller(f"{self.path}-clock")
        await poller.open(wait="1")
        await poller.times_out("LP-WAIT", 1)
        return self.real_ttl if time.monotonic() - poller.opened_at >= 0.99 else self.idle_seconds

    async def has_consumer(self, role: str = "", project: str = "") -> Any:
        asked = {"project": project or self.project, "role": role or self.editor_role}
        return (await self.scene.act("has_consumer", **asked)).get("has_consumer")

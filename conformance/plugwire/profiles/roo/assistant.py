"""A host under test, and the extensions that the runner plays for it."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from plugwire.bindings.stdio.as_plugin import Host, Relay
from plugwire.bindings.stdio.link import HostLink
from plugwire.engine import system
from plugwire.engine.scene import PATIENCE, Scene
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import Message, error_code
from plugwire.profiles.roo.constants import PERMISSIONS, constant
from plugwire.strict_json import dumps

TEXT = {"targetType": "generic_text", "content": "one\ntwo\n"}


class Played:
    """One extension. It answers `detect` with null, unless a case holds that method."""

    def __init__(self, host: "Assistant", name: str, manifest: Message) -> None:
        self.host = host
        self.name = name
        self.manifest = manifest
        self.folder = host.folder / name
        self.relay = Relay(host)
        self.link: HostLink
        self.initialize: Message = {}
        self.spell: Callable[[str], str] = str
        """Gives the file's text from the manifest's."""

    async def install(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        await self.relay.install(self.folder / "plugin")
        manifest = {"command": [f"./{Path(self.relay.path).name}"]} | self.manifest
        text = dumps({name: each for name, each in manifest.items() if each is not None})
        (self.folder / "package.json").write_text(self.spell(text), "utf-8")

    async def arrive(self, rule: str = "ROO-START") -> Message:
        """Answers `initialize`, and returns `activate`."""
        self.link = link = await self.relay.links.expect(
            rule, f"{self.name} is started", 2 * PATIENCE
        )
        link.held.add("activate")
        request = await link.request("initialize", "RPC-INITIALIZE")
        self.initialize = request["params"]
        await self.host.greet(link)
        return await link.request("activate", "ROO-START")

    async def activate(self, register: Sequence[str] | None = None, rule: str = "ROO-START") -> str:
        """Registers these detectors, or all. Returns the activation event."""
        request = await self.arrive(rule)
        declared = [
            each["id"] for each in (self.manifest["contributes"] or {}).get("errorDetectors", ())
        ]
        for id in declared if register is None else register:
            await self.link.call("registerDetector", {"detectorId": id}, "ROO-REGISTRY")
        self.link.respond(request, {})
        await self.link.still_answers("RPC-ANSWER")
        return str(request["params"]["event"])

    def expect_off(self, rule: str, why: str) -> None:
        if self.relay.links.items:
            raise Broken(rule, f"{self.name} is not started, since {why}", "it was started")

    async def expect_refusal(self, method: str, params: Message, name: str, rule: str) -> None:
        expected = f"the error {constant(self.host.scene, name)} ({name}) for {method}"
        response = await self.link.response(self.link.begin(method, params), rule, expected)
        if error_code(response) != constant(self.host.scene, name):
            raise Broken(rule, expected, dumps(response))

    def hold(self) -> None:
        self.link.held.add("detect")

    async def next_detect(self, rule: str = "ROO-CHOOSE") -> Message:
        return await self.link.request("detect", rule)

    def finding(self, code: str, **members: Any) -> Message:
        plain = {"description": f"{code} é🔌", "severity": "warning", "confidenceScore": 1}
        return {"extensionId": self.name, "errorCode": code} | plain | members


class Assistant(Host):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.folder = scene.folder / "extensions"
        self.allowed: Sequence[str] = PERMISSIONS
        self._played: list[Played] = []

    def declare(self, name: str, *detectors: Message, **members: Any) -> Played:
        """By default it starts with the host, and has the one detector `main`. None leaves a
        member out."""
        manifest = {
            "name": name,
            "version": "1.0.0",
            "publisher": "plugwire",
            "engines": {"rooCode": f"^{self.scene.protocol.constants['api_version']}"},
            "activationEvents": ["onStartup"],
            "contributes": {"errorDetectors": list(detectors or [{"id": "main"}])},
        }
        self._played.append(Played(self, name, manifest | members))
        return self._played[-1]

    async def install(self) -> dict[str, str]:
        if not self._played:
            self.declare("first")
        for each in self._played:
            await each.install()
        self.relay = self._played[0].relay
        return {
            "PLUGWIRE_EXTENSIONS": str(self.folder),
            "PLUGWIRE_ALLOW": ",".join(self.allowed),
            "PLUGWIRE_RUNTIME": str(Path(sys.base_prefix).resolve()),
            "XDG_DATA_HOME": str(self.scene.folder / "data"),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.scene.folder / 'no-bus'}",
        }

    async def meet_working(self) -> HostLink:
        link = await super().meet_working()
        # In a sandbox the relay knows itself by another number.
        for each in self.scene.testee.family()[1:] if self.scene.testee else ():
            if any(word.endswith("plugin.py") for word in system.command_of(each)):
                link.pid = each.pid
        return link

    async def open(self, *awake: Played) -> None:
        """Starts the host, and activates these extensions. The first declared starts with it."""
        await self.launch()
        for each in awake:
            await each.activate()

    def begin_analysis(self, target: Message = TEXT) -> int:
        return self.scene.driver.begin("analyze", target=target)

    async def analysis(self, action: int, rule: str, seconds: float = PATIENCE) -> Message:
        return await self.outcome(action, rule, "the analysis ends", seconds)

    async def expect_event(self, rule: str, seconds: float = PATIENCE, **members: Any) -> Message:
        return await self.scene.driver.events.expect(
            rule,
            f"the driver's event {dumps(members)}",
            seconds,
            lambda each: members.items() <= each.items(),
        )


def codes_in(answer: Message) -> list[str]:
    """Each finding of a driver's answer as EXTENSION/DETECTOR/CODE."""
    findings = answer.get("findings")
    return sorted(
        f"{each.get('extension')}/{each.get('detector')}/{each['error'].get('errorCode')}"
        if isinstance(each, dict) and isinstance(each.get("error"), dict)
        else dumps(each)
        for each in (findings if isinstance(findings, list) else [findings])
    )


def expect_codes(answer: Message, rule: str, *codes: str) -> None:
    if codes_in(answer) != sorted(codes):
        raise Broken(rule, f"the findings {dumps(sorted(codes))}", dumps(codes_in(answer)))

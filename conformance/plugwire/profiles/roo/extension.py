"""An extension under test, whose host the runner plays."""

import re
from pathlib import Path
from typing import Any

from plugwire import envelopes, files
from plugwire.adapters.roo import FOLDER_VARIABLE
from plugwire.bindings.stdio.as_host import Plugin
from plugwire.bindings.stdio.link import Link
from plugwire.engine.scene import SLACK, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Id, Message, sample_request
from plugwire.profiles.roo.constants import PERMISSIONS, constant
from plugwire.session.link import Link as AnyLink
from plugwire.strict_json import dumps

NEEDS_MANIFEST = "needs a manifest: --extension DIR, or one in the result of initialize"

_GIVEN_ID = "plugwire-testee"


def manifest_fault(scene: Scene, manifest: Any) -> str | None:
    if fault := scene.protocol.schemas["manifest"].fault(manifest):
        return fault
    if ("main" in manifest) == ("command" in manifest):
        return 'both "main" and "command", or neither'
    if re.search(r"^[/\\]|(^|[/\\])\.\.($|[/\\])", manifest.get("main", "")):
        return f"a main outside its folder: {manifest['main']}"
    ids = [each["id"] for each in detectors_of(manifest)]
    return None if len(ids) == len(set(ids)) else f"the detectors {dumps(ids)}"


def detectors_of(manifest: Message) -> list[Message]:
    found: list[Message] = manifest.get("contributes", {}).get("errorDetectors", [])
    return found


def events_of(manifest: Message) -> list[str]:
    owners = (manifest, *detectors_of(manifest))
    return [event for owner in owners for event in owner.get("activationEvents", ())]


class Extension(Plugin):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        given = scene.stage.settings.env.get(FOLDER_VARIABLE)
        self.folder = Path(given) if given else None
        self.registered: list[str] = []
        self.late: set[str] = set()
        """The detectors that came or went since this was last cleared."""
        self._from_folder = files.read_json(self.folder / "package.json") if self.folder else None
        self._secrets: dict[str, str] = {}
        self._first_id: str | None = None

    @property
    def stated(self) -> Any:
        """Its manifest, unchecked."""
        if self.folder or not hasattr(self, "link"):
            return self._from_folder
        return self.about.get("manifest")

    @property
    def manifest(self) -> Message | None:
        """Its manifest, if it has a valid one."""
        stated = self.stated
        return None if stated is None or manifest_fault(self.scene, stated) else stated

    @property
    def configuration(self) -> Message:
        declared = (self.manifest or {}).get("configuration", {})
        return {key: each["default"] for key, each in declared.items() if "default" in each}

    def seconds(self, name: str) -> float:
        """A time scale does not make a plugin's own work any faster."""
        return self.scene.real_seconds(name) + SLACK

    def _introduce(self) -> Message:
        manifest = self.manifest if self.folder else None
        name = self._from_folder.get("name") if isinstance(self._from_folder, dict) else None
        return {
            "extensionId": name if isinstance(name, str) else _GIVEN_ID,
            "extensionPath": str(self.folder or Path.cwd()),
            "permissions": list(manifest.get("permissions", []) if manifest else PERMISSIONS),
            "configuration": self.configuration,
        }

    def greeting(self, name: str) -> Any:
        if name != "initialize" or name in self.greetings:
            return super().greeting(name)
        return self.samples.with_version(name, sample_request(name, **self._introduce()))

    def _register(self, link: Link, request: Message) -> None:
        id, is_new = request["params"]["detectorId"], request["method"] == "registerDetector"
        manifest = self.manifest
        if manifest and all(each["id"] != id for each in detectors_of(manifest)):
            raise Broken("ROO-DECLARED", "a detector of the manifest", dumps(id))
        if (id in self.registered) == is_new:
            expected = f"a detector that is {'not ' * is_new}registered"
            raise Broken("ROO-DECLARED", expected, f"{request['method']} {dumps(id)}")
        (self.registered.append if is_new else self.registered.remove)(id)
        self.late.add(id)
        link.respond(request, {})

    def _use_secret(self, link: Link, request: Message) -> None:
        method, key = request["method"], request["params"]["key"]
        if "secrets" not in self._introduce()["permissions"]:
            link.refuse(request, constant(self.scene, "permission_denied"), "Not granted: secrets")
            return
        if method == "storeSecret":
            self._secrets[key] = request["params"]["value"]
        if method == "deleteSecret":
            self._secrets.pop(key, None)
        is_read = method == "getSecret" and key in self._secrets
        link.respond(request, {"value": self._secrets[key]} if is_read else {})

    def serve(self, link: AnyLink, call: envelopes.Message) -> None:
        assert isinstance(link, Link)
        request = call.value
        if not (call.is_sound and self.protocol.has_reply(call.name)):
            link.decline(call)
        elif request["method"].endswith("Detector"):
            self._register(link, request)
        elif request["method"].endswith("Secret"):
            self._use_secret(link, request)
        else:
            key, values = request["params"].get("section"), self.configuration
            found = {"value": values[key]} if key in values else {}
            link.respond(request, found if key else {"value": values})

    def check_id(self, id: str, where: str) -> None:
        """A plugin that was started without its folder may use the id that it was given."""
        manifest = self.manifest
        self._first_id = id if self._first_id is None else self._first_id
        own = manifest["name"] if manifest else self._first_id
        if id not in (own, self._introduce()["extensionId"]):
            raise Broken("ROO-OWN-ID", f"the extensionId {dumps(own)}", f"{dumps(id)} in {where}")

    def check_logs(self) -> None:
        for each in self.link.notifications.items:
            if each["method"] == "log":
                self.check_id(each["params"]["extensionId"], "a log line")

    async def start_with_manifest(self) -> Any:
        await self.meet()
        if self.stated is None:
            raise Skip(NEEDS_MANIFEST)
        return self.stated

    async def activate(self) -> Link:
        if not self.about:
            await self.meet()
        link, manifest = self.link, self.manifest or {}
        if not self.folder and self.configuration:
            link.notify("configurationChanged", {"configuration": self.configuration})
        params = {"event": next(iter(events_of(manifest)), "onStartup")}
        await link.call("activate", params, "ROO-ACTIVATE", self.seconds("start_timeout_ms"))
        self.check_logs()
        return link

    async def activate_detectors(self) -> list[Message]:
        """The registered ones, as the manifest declares them."""
        link = await self.activate()
        if not await link.until(SLACK, lambda: self.registered):
            raise Skip("needs an extension that registers a detector")
        declared = {each["id"]: each for each in detectors_of(self.manifest or {})}
        return [declared.get(id, {"id": id}) for id in self.registered]

    def begin_detect(self, detector: Message, target: Message, *, is_bare: bool = False) -> Id:
        """`is_bare` is the context of a host in which nothing has happened yet."""
        turns = (("user", "Please fix the build."), ("assistant", "Done: the tests pass."))
        history = [
            {"role": role, "content": text, "timestamp": "2025-01-31T09:30:00Z"}
            for role, text in turns
        ]
        context = {
            "taskId": "" if is_bare else "task-1",
            "userPrompt": "" if is_bare else turns[0][1],
            "currentMode": next(iter(detector.get("targetModes", ())), "code"),
            "workspaceRoot": self.scene.workspace,
            "activeFiles": [] if is_bare or "filePath" not in target else [target["filePath"]],
            "llmInteractionHistory": [] if is_bare else history,
            "rooCodeEnvironment": {
                "version": self.scene.protocol.constants["api_version"],
                "operatingSystem": "linux",
                "activeTerminals": [],
            },
        }
        params = {"detectorId": detector["id"], "taskContext": context, "analysisTarget": target}
        return self.link.begin("detect", params)

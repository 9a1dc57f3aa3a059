"""The adapter that the runner plays for a host."""

from dataclasses import dataclass, field

from plugwire import envelopes
from plugwire.bindings.stdio.as_plugin import Host
from plugwire.bindings.stdio.link import Link
from plugwire.envelopes.jsonrpc import Message
from plugwire.session.link import Link as AnyLink

_MOST_PORTS = 64


@dataclass
class PlayedAdapter:
    """Its servers are only numbers: ports that are reserved, and on which nothing listens."""

    link: Link
    ports: dict[str, int] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)
    statuses: dict[str, str] = field(default_factory=dict)

    def set_status(self, workspace: str, status: str) -> None:
        if status != self.statuses.get(workspace, "none"):
            self.statuses[workspace] = status
            self.link.notify("statusChanged", {"workspace": workspace, "status": status})

    def _start(self, workspace: str) -> Message:
        scene = self.link.scene
        if workspace not in self.ports:
            has_room = len(self.ports) < _MOST_PORTS
            self.ports[workspace] = scene.reserve_port() if has_room else scene.port
        address = {"port": self.ports[workspace]}
        if workspace not in self.running:
            self.running.add(workspace)
            self.link.notify("serverStarted", {"workspace": workspace, **address})
        return address

    def _stop(self, workspace: str, **why: Message) -> None:
        self.set_status(workspace, "none")
        if workspace in self.running:
            self.running.remove(workspace)
            self.link.notify("serverStopped", {"workspace": workspace, **why})

    def crash(self, workspace: str) -> None:
        """The next server gets another port."""
        self._stop(workspace, error={"code": "CONNECTION_FAILED", "message": "It crashed"})
        self.ports.pop(workspace, None)

    def carry_out(self, method: str, workspace: str) -> Message:
        if method in ("stopServer", "restartServer"):
            self._stop(workspace)
        if method in ("startServer", "restartServer"):
            return self._start(workspace)
        if method == "connect" and self.statuses.get(workspace, "none") == "none":
            self.set_status(workspace, "idle")
        if method == "disconnect":
            self.set_status(workspace, "none")
        results: dict[str, Message] = {
            "getSetupInfo": {
                "version": "1.0.0",
                "binaryPath": "scripted",
                "wrapperEntryPoint": str(self.link.scene.folder / "wrapper"),
            },
            "isRunning": {"running": workspace in self.running},
            "getStatus": {"status": self.statuses.get(workspace, "none")},
            "getStartupCommands": {"commands": []},
            "getEnvironmentVariables": {"variables": {}},
        }
        return results.get(method, {})


def played(link: Link) -> PlayedAdapter:
    if not isinstance(link.state, PlayedAdapter):
        link.state = PlayedAdapter(link)
    return link.state


def serve(link: Link, request: Message) -> None:
    workspace = str(request["params"].get("workspace"))
    link.respond(request, played(link).carry_out(request["method"], workspace))


class Desktop(Host):
    """The host under test."""

    def serve(self, link: AnyLink, request: envelopes.Message) -> None:
        assert isinstance(link, Link)
        if request.is_sound and self.protocol.has_reply(request.name):
            serve(link, request.value)
        else:
            link.decline(request)

"""A sample of each event that version 2 adds."""

from dataclasses import dataclass
from typing import Any

from plugwire.engine.scene import Scene
from plugwire.profiles.codehydra import messages
from plugwire.profiles.codehydra.messages import workspace_path
from plugwire.strict_json import same

LIFECYCLE = "api:workspace:agentLifecycle"
LOG = "api:log"

NO_AGENT = {"isDevelopment": False, "env": None, "agentType": None, "resetWorkspace": False}
NEW_WORKSPACE = {
    "isDevelopment": False,
    "env": {"PLUGWIRE_AGENT": "é 1", "PLUGWIRE_EMPTY": ""},
    "agentType": "opencode",
    "resetWorkspace": True,
}


def holds(given: Any, wanted: Any) -> bool:
    """Whether they are the same, but for further members in the objects of `given`."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        return all(name in given and holds(given[name], value) for name, value in wanted.items())
    if isinstance(wanted, list) and isinstance(given, list):
        return len(given) == len(wanted) and all(map(holds, given, wanted))
    return same(given, wanted)


@dataclass(frozen=True)
class Sample:
    name: str
    request: Any = None
    """None if the event has no argument."""
    data: Any = None
    """Of a successful ack. None if it has none."""

    @property
    def event(self) -> list[Any]:
        return [self.name] if self.request is None else [self.name, self.request]

    @property
    def result(self) -> dict[str, Any]:
        return {"success": True} | ({} if self.data is None else {"data": self.data})


NOTIFICATION = Sample(
    "ui:showNotification",
    {"severity": "warning", "message": "plugwire asks", "actions": ["Yes", "No é"]},
    {"action": "No é"},
)
STATUS_UPDATE = Sample(
    "ui:statusBarUpdate",
    {"id": "one", "text": "plugwire 1", "tooltip": "Tip", "command": "a.b", "color": "#ff0000"},
)
STATUS_DISPOSE = Sample("ui:statusBarDispose", {"id": "one"})
QUICK_PICK = Sample(
    "ui:showQuickPick",
    {
        "items": [
            {"label": "first"},
            {"label": "second", "description": "beside", "detail": "below"},
        ],
        "title": "plugwire picks",
        "placeholder": "Filter",
    },
    {"selected": "second"},
)
INPUT_BOX = Sample(
    "ui:showInputBox",
    {
        "title": "plugwire reads",
        "prompt": "Name?",
        "placeholder": "Hint",
        "value": "Start",
        "password": True,
    },
    {"value": "typed é"},
)
SHUTDOWN = Sample("shutdown")
UI_REQUESTS = (NOTIFICATION, STATUS_UPDATE, STATUS_DISPOSE, QUICK_PICK, INPUT_BOX)
REQUESTS = (*UI_REQUESTS, SHUTDOWN)

_AGENT = {"type": "claude", "prompt": "Begin", "model": {"providerID": "p", "modelID": "m"}}

GET_STATUS = Sample(
    "api:workspace:getStatus",
    {"refresh": True},
    {
        "isDirty": True,
        "unmergedCommits": 2,
        "agent": {"type": "mixed", "counts": {"idle": 1, "busy": 2, "total": 3}},
    },
)
GET_SESSION = Sample("api:workspace:getAgentSession", data={"port": 4096, "sessionId": "session"})
RESTART = Sample("api:workspace:restartAgentServer", data=4097)
GET_METADATA = Sample("api:workspace:getMetadata", data={"base": "main"})
SET_METADATA = Sample("api:workspace:setMetadata", {"key": "plugwire.note", "value": "é"})
EXECUTE = Sample(
    "api:workspace:executeCommand", {"command": "other.sample", "args": [1, None]}, [0]
)
OPEN_PATH = Sample("api:workspace:openSystemPath", {"app": "default", "path": workspace_path("a")})
DELETE = Sample("api:workspace:delete", {"keepBranch": False}, {"started": True})
CREATE = Sample(
    "api:workspace:create",
    {"name": "plugwire-new", "base": "main", "agent": _AGENT, "stealFocus": False},
    {
        "projectId": "project",
        "name": "plugwire-new",
        "branch": None,
        "metadata": {},
        "path": workspace_path("new"),
    },
)
RELAYED_CALLS = (GET_STATUS, GET_SESSION, RESTART, EXECUTE, OPEN_PATH, DELETE, CREATE)
CALLS = (*RELAYED_CALLS, GET_METADATA, SET_METADATA)


def samples(scene: Scene) -> dict[str, Any]:
    acks = {f"{each.name}.reply": [each.result] for each in (*REQUESTS, *CALLS)}
    events = {"config": ["config", NO_AGENT], GET_METADATA.name: GET_METADATA.event}
    return messages.samples(scene) | acks | events

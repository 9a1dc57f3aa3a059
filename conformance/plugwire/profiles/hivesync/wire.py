"""What the cases of both roles share."""

import re
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from plugwire import envelopes, strict_json
from plugwire.engine import system
from plugwire.engine.scene import SLACK, UNSCALED, Scene
from plugwire.engine.verdict import Broken, Skip
from plugwire.session.link import Link

WEBSOCKET = ("websocket",)
HTTP = ("http",)
BOTH = WEBSOCKET + HTTP

PROJECT = "proj-1"
JSON_TYPE = {"Content-Type": "application/json"}
ODD_TEXT = 'a\x00b é 中 🔌 "\\ \u2028 %20 %s $& {0}'

_LARGEST_LOG = 16 << 20

Message = dict[str, Any]
Found = TypeVar("Found")


def message(type: str, request_id: str | None = None, **payload: Any) -> Message:
    with_id = {} if request_id is None else {"request_id": request_id}
    return {"type": type, **with_id, "payload": payload}


def handshake(version: str = "1.0") -> Message:
    return message("handshake", protocol_version=version)


def holds(body: bytes, type: str) -> bool:
    """Whether that is a message of this type, however it is spelt."""
    try:
        found = strict_json.loads(body.decode())
    except ValueError:
        return False
    return isinstance(found, dict) and found.get("type") == type


def check_no_jwt(text: str, own: Iterable[str] = ()) -> None:
    """`own` is what the runner has sent."""
    words = re.split(r"[^\w.-]+", text, flags=re.ASCII) if "eyJ" in text else ()
    for parts in (word.split(".") for word in words):
        for first, second in pairwise(parts[:-1]):
            header = "".join(first.partition("eyJ")[1:])
            token = f"{header}.{second}."
            if len(header) >= 8 and len(second) >= 2 and not any(token in each for each in own):
                raise Broken("HS-NO-JWT", "no JSON Web Token", f"one that starts {header[:12]}")


def screen(link: Link, received: envelopes.Message) -> None:
    if "eyJ" in received.text:
        check_no_jwt(received.text, [each.text for each in link.log if each.sender != link.role])


async def after_timer(
    scene: Scene, constant: str, wait: Callable[[float], Awaitable[Found | None]]
) -> Found | None:
    """Waits out one of the protocol's timers. Skips if the testee plainly keeps real time."""
    began = time.monotonic()
    scaled = scene.seconds(constant)
    real = scene.real_seconds(constant)
    found = await wait(scaled + SLACK)
    late = not found and real > scaled and await wait(real - scaled)
    if late and time.monotonic() - began > real - SLACK:
        raise Skip(UNSCALED)
    return found


class Logs:
    """Finds a marker in the files that the testee has written."""

    def __init__(self, scene: Scene) -> None:
        self.marker = f"plugwire-private-{secrets.token_hex(8)}"
        self._scene = scene
        self._began = time.time()
        (scene.folder / "state").mkdir()
        self.env = system.temporary_variables(scene.folder / "state")
        self.env["XDG_STATE_HOME"] = str(scene.folder / "state")

    def _holds_marker(self, path: Path) -> bool:
        try:
            status = path.stat()
            if not path.is_file() or status.st_mtime < self._began - 2:
                return False
            with path.open("rb") as file:
                file.seek(max(0, status.st_size - _LARGEST_LOG))
                return self.marker.encode() in file.read(_LARGEST_LOG)
        except OSError:
            return False

    def check(self, rule: str) -> None:
        here = Path.cwd()
        for path in (*self._scene.folder.rglob("*"), *here.glob("*"), *here.glob("log*/*")):
            if self._holds_marker(path):
                raise Broken(rule, "no message's text in a file", f"some in {path}")

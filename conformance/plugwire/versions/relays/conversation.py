"""What a relay has seen, in terms that every binding shares."""

from collections.abc import Callable
from typing import Any

from plugwire.engine.tasks import comes_true
from plugwire.engine.transcript import Transcript
from plugwire.protocol import Protocol
from plugwire.spec import OTHER_ROLE
from plugwire.versions import samples


class Conversation:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.transcript = Transcript()
        self.connected = False
        self.stated: dict[str, str] = {}
        """Each role's version."""
        self.exchanged: str | None = None
        """The first request that got its answer."""
        self.refusal: str | None = None
        """How one side first ended it."""
        self.refuser: str | None = None
        self.explained = False
        """That was the plugin's own choice, or the host said something first."""
        self.host_has_reacted = False
        """It has sent a message since the plugin's handshake."""
        self.returned = False
        """The plugin came again after that."""
        self.open_requests: list[tuple[str, str, Any]] = []
        """The sender, name and id of each."""

    def record(self, sender: str, text: str) -> None:
        self.transcript.add(f"{sender} -> {OTHER_ROLE[sender]}", text)

    def note_message(self, sender: str, message: Any, id: Any) -> None:
        """A valid message with a name. It may be a request, or the answer to one."""
        name = str(self.protocol.name_of(message))
        self.host_has_reacted |= sender == "host" and "plugin" in self.stated
        if version := samples.stated_in(self.protocol, message):
            self.stated[sender] = version
            return
        is_bare = samples.is_heartbeat(self.protocol, message)
        for request in self.open_requests:
            answers = self.protocol.messages[request[1]].get("answered_by", ())
            # A message without an id may be a push, unless it can be nothing but an answer.
            is_its_own = request[2] == id or (id is None and len(answers) == 1 and is_bare)
            if request[0] != sender and name in answers and is_its_own:
                self.note_answer(request)
                break
        declared = self.protocol.messages.get(name, {})
        # Before both have stated their versions, an answer says nothing about whether they fit.
        is_agreed = not self.protocol.handshake or len(self.stated) == 2 or id == samples.PROBE_ID
        if is_agreed and (declared.get("answered_by") or "reply" in declared):
            self.open_requests.append((sender, name, id))

    def note_answer(self, request: tuple[str, str, Any]) -> None:
        self.open_requests.remove(request)
        self.exchanged = self.exchanged or request[1]

    def note_refusal(self, role: str, how: str, *, explained: bool) -> None:
        if self.refusal is None:
            self.refuser, self.refusal, self.explained = role, f"the {role} {how}", explained

    def note_arrival(self) -> None:
        self.returned |= self.refusal is not None

    async def until(self, seconds: float, holds: Callable[[], object]) -> bool:
        return await comes_true(holds, seconds)

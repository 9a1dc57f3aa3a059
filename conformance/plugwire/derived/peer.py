"""What a hand-written case is made of. plugwire.cases is its public name."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from plugwire import ledger
from plugwire.derived.conversation import Conversation
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken, NoVerdict
from plugwire.errors import suggestion


class Peer:
    """The testee, started and greeted. All that it sends is held to the schemas."""

    def __init__(self, talk: Conversation, rule: str) -> None:
        self._talk = talk
        self._rule = rule

    @property
    def workspace(self) -> str:
        """The testee's folder."""
        return self._talk.scene.workspace

    def _declared(self, name: str) -> str:
        if name not in (known := self._talk.protocol.schemas):
            raise NoVerdict(f"the protocol has no message or type {name}{suggestion(name, known)}")
        return name

    def sample(self, name: str) -> Any:
        """A valid value of a message or type, to change and send."""
        return self._talk.stock.sample(self._declared(name))

    def send(self, message: Any) -> None:
        """A string is sent as the message's text, so it may be malformed."""
        (self._talk.send_text if isinstance(message, str) else self._talk.send)(message)

    async def request(self, message: Any) -> Any:
        """Sends a valid request, with an id of its own, and returns its answer."""
        talk = self._talk
        if (name := talk.protocol.name_of(message)) is None:
            raise NoVerdict(f"request() needs a message with a name at {talk.protocol.tag}")
        self._declared(name)
        request = talk.send(message)
        if fault := talk.protocol.schemas[name].fault(request.value):
            raise NoVerdict(f"the case made an invalid request, {request}: {fault}")
        if not request.answer and request not in talk.ledger.open:
            raise NoVerdict(f"`{name}` is declared without an answer, so use send()")
        rule = "MSG-ANSWERS" if ledger.needs_answer(talk.protocol, name) else self._rule
        return (await talk.answer_to(request, rule)).value

    async def expect(self, name: str, seconds: float = PATIENCE) -> Any:
        """The oldest message of that name that has not been taken, and answers no request()."""
        talk = self._talk
        self._declared(name)
        await talk.until(seconds, lambda: any(each.name == name for each in talk.inbox.items))
        if found := await talk.inbox.take(0, lambda each: each.name == name):
            return found.value
        raise Broken(self._rule, f"the message `{name}`", talk.channel.ending.silence(seconds))

    def hold(self, name: str) -> None:
        """From now on the case answers these requests. The runner would send a sample."""
        self._talk.held.add(self._declared(name))

    def answer(self, request: Any, answer: Any) -> None:
        """`request` is what expect() gave. The answer gets its id."""
        found = next((each for each in self._talk.ledger.open if each.value is request), None)
        if found is None:
            raise NoVerdict("answer() needs an open request of expect(), whose name is on hold()")
        self._talk.answer(found, answer)

    async def reconnect(self) -> None:
        """Closes the connection, and opens or awaits the next."""
        seconds = self._talk.scene.stage.settings.start_timeout
        if not await self._talk.rejoin(seconds):
            raise Broken(self._rule, "a new connection", f"none for {seconds:g} s")

    async def act(self, action: str, **members: Any) -> dict[str, Any]:
        """Has the testee's driver do something, and returns its answer."""
        await self._talk.scene.need(action)
        return await self._talk.scene.act(action, **members)

    async def event(self, name: str, seconds: float = PATIENCE) -> dict[str, Any]:
        """The driver's next event of that name."""
        await self._talk.scene.need(name)
        return await self._talk.scene.driver.events.expect(
            self._rule, f"the event {name}", seconds, lambda each: each["event"] == name
        )


Body = Callable[[Peer], Awaitable[None]]


@dataclass(frozen=True)
class Written:
    body: Body
    role: str
    covers: tuple[str, ...]
    waits: float


def case(*, role: str, covers: Sequence[str] = (), waits: float = 0) -> Callable[[Body], Written]:
    """`role` is the testee's. A failed `assert` breaks the first of `covers`."""
    listed = (covers,) if isinstance(covers, str) else tuple(covers)
    return lambda body: Written(body, role, listed, waits)

"""A connection in JSON-RPC's own terms, for the cases that are about those."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from plugwire import envelopes
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import Id, Message, code_of, error_code, notification
from plugwire.session.link import Link
from plugwire.strict_json import dumps, same

if TYPE_CHECKING:
    from plugwire.session.peer import Peer


class RpcLink(Link):
    def __init__(self, peer: "Peer") -> None:
        super().__init__(peer)
        self.requests: Inbox[Message] = Inbox()
        """The testee's, if their method is in `held`."""
        self.notifications: Inbox[Message] = Inbox()
        self.responses: Inbox[Message] = Inbox()
        self.state: object = None
        """The profile's."""

    def receive(self, message: envelopes.Message) -> None:
        super().receive(message)
        if message.name is None:
            self.responses.put(message.value)
        elif message.id is None:
            self.notifications.put(message.value)
        elif message.name in self.held:
            self.requests.put(message.value)

    def end(self, how: str) -> None:
        for inbox in (self.messages, self.requests, self.notifications, self.responses):
            inbox.end(how)

    def notify(self, method: str, params: Any) -> None:
        self.send(notification(method, params))

    def prepare(self, method: str, params: Any, id: Id | None = None) -> Message:
        """A request that counts as open, for the case to send as it likes."""
        id = 100 + next(self.peer.numbers) if id is None else id
        value = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
        self.enter(envelopes.Message(self.peer.own_role, value, method, id, holds_reply=True))
        return value

    def begin(self, method: str, params: Any) -> Id:
        request = self.prepare(method, params)
        self.write_text(dumps(request))
        id: Id = request["id"]
        return id

    def conclude(self, request: Message, **members: Any) -> None:
        """Answers one of the testee's requests, unless that has been done."""
        for waiting in self.waiting_requests():
            if same(waiting.id, request["id"]):
                self.answer(waiting, members)

    def respond(self, request: Message, result: Any) -> None:
        self.conclude(request, result=result)

    def refuse(self, request: Message, code: int, message: str, data: Any = None) -> None:
        error = {"code": code, "message": message} | ({} if data is None else {"data": data})
        self.conclude(request, error=error)

    async def response(
        self, id: Id | None, rule: str, expected: str, seconds: float = PATIENCE
    ) -> Message:
        found = await self.responses.take(seconds, lambda each: same(each["id"], id))
        if found is None:
            raise self.absence(rule, expected, self.responses.silence(seconds))
        return found

    async def result(self, id: Id, rule: str, seconds: float = PATIENCE) -> Any:
        expected = f"a result for request {dumps(id)}"
        response = await self.response(id, rule, expected, seconds)
        if "error" in response:
            raise Broken(rule, expected, f"the error {dumps(response['error'])}")
        return response["result"]

    async def call(self, method: str, params: Any, rule: str, seconds: float = PATIENCE) -> Any:
        return await self.result(self.begin(method, params), rule, seconds)

    async def error(
        self, id: Id | None, name: str, rule: str, others: Sequence[int] = ()
    ) -> Message:
        expected = f"the error {code_of(name)} ({name}) with the id {dumps(id)}"
        response = await self.response(id, rule, expected)
        if error_code(response) not in (code_of(name), *others):
            raise Broken(rule, expected, dumps(response))
        return response

    async def request(self, method: str, rule: str, seconds: float = PATIENCE) -> Message:
        """The testee's next request of a method that is `held`."""
        found = await self.requests.take(seconds, lambda each: each["method"] == method)
        if found is None:
            raise self.absence(rule, f"the request {method}", self.requests.silence(seconds))
        return found

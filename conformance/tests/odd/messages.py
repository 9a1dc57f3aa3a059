"""What each binding lets a peer add to its messages, and send between them.

A dialect takes one message of the testee's, and returns those to send in its place. What it adds
comes before the message, so that a last word stays the last.
"""

import re

from spelling import read, widen, write

PACKET = re.compile(rb"(0|4[0-4]|4[56]\d+-)((?:/[^,]*,)?\d*)([\[{].*)", re.DOTALL)


class Dialect:
    """It is as it stands for `longpoll`, whose host only passes messages on."""

    def __init__(self, role, dice):
        self.role = role
        self.dice = dice
        self.count = 0

    def body(self, data):
        """For HTTP, where one message is all that fits."""
        value = read(data)
        return data if value is None else write(value, self.dice)

    def background(self, data):
        return []

    def messages(self, data):
        self.count += 1
        noise = self.background(data)
        return [*(noise if self.dice.random() < 0.5 else []), self.body(data)]


class SocketIo(Dialect):
    def body(self, data):
        return b"\x1e".join(map(self._packet, data.split(b"\x1e")))

    def _packet(self, data):
        match = PACKET.fullmatch(data)
        if match is None or (payload := read(match[3])) is None:
            return data
        widen(payload, *(payload[:2] if isinstance(payload, list) else ()))
        return match[1] + match[2] + write(payload, self.dice)

    def background(self, data):
        """An event or an ack shows that the main namespace is joined."""
        if not re.match(rb"4[23][\d\[]", data):
            return []
        own = b'["command",{"command":"workbench.odd"}]' if self.role == "host" else b'["odd:ask"]'
        return [b'42["odd:tell",{}]', b"42%d%s" % (1_000_000 + self.count, own)]


class Envelopes(Dialect):
    def body(self, data):
        if not isinstance(message := read(data), dict):
            return data
        widen(message, message.get("payload"))
        return write(message, self.dice)

    def background(self, data):
        return [b'{"type":"odd_news","payload":{}}'] if self.count > 1 else []


class JsonRpc(Dialect):
    may_speak = False

    def body(self, data):
        if not isinstance(message := read(data), dict):
            return data
        widen(message, *(message.get(name) for name in ("params", "result", "error")))
        return write(message, self.dice)

    def background(self, data):
        """Nothing may be said before `initialize` has its result."""
        message = read(data) or {}
        if self.role == "host":
            self.may_speak |= message.get("method") not in (None, "initialize", "$/cancelRequest")
        noise = [
            b'{"jsonrpc":"2.0","method":"odd/tell"}',
            b'{"jsonrpc":"2.0","method":"odd/ask","id":"odd-%d","params":[]}' % self.count,
        ] * self.may_speak
        self.may_speak |= "result" in message
        return noise


DIALECTS = {"socketio": SocketIo, "websocket": Envelopes, "longpoll": Dialect, "stdio": JsonRpc}

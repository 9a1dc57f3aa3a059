"""Server-sent events, as the HTML standard has them."""

import re

MEDIA_TYPE = "text/event-stream"

_LINE_END = re.compile(rb"\r\n|\r|\n")


def event(text: str) -> bytes:
    lines = _LINE_END.split(text.encode())
    return b"event: message\n" + b"".join(b"data: " + each + b"\n" for each in lines) + b"\n"


class EventReader:
    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._type = b""
        self._is_first = True
        self._follows_return = False

    def __len__(self) -> int:
        """The bytes of an event that has yet to end."""
        return len(self._line) + sum(map(len, self._data))

    def feed(self, data: bytes) -> list[bytes]:
        """The data of each event of the type `message` that has ended, and has any."""
        if data:
            skipped = self._follows_return and data.startswith(b"\n")
            data, self._follows_return = data[skipped:], data.endswith(b"\r")
        *ends, rest = _LINE_END.split(data)
        found = []
        for end in ends:
            line, self._line = bytes(self._line + end), bytearray()
            name, _, value = line.removeprefix(b"\xef\xbb\xbf" * self._is_first).partition(b":")
            self._is_first = False
            if name == b"data":
                self._data.append(value.removeprefix(b" "))
            elif name == b"event":
                self._type = value.removeprefix(b" ")
            elif not line:
                found += [b"\n".join(self._data)] * (self._type in (b"", b"message"))
                self._data, self._type = [], b""
        self._line += rest
        return [each for each in found if each]

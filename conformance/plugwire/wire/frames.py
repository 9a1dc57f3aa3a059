"""How messages are told apart on a stream of bytes: by a head with their length, or by lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from plugwire.engine.transcript import quoted
from plugwire.strict_json import parsed

_LONGEST_HEAD = 1 << 16
_HEADER = re.compile(rb"([!#$%&'*+.^_`|~0-9A-Za-z-]+):[ \t]*([\t -~]*?)[ \t]*\r\n")
_HEADER_START = re.compile(rb"\r?|[!#$%&'*+.^_`|~0-9A-Za-z-]+(:[\t -~]*\r?)?")
# A protocol that names the wrong one of the two bindings is as likely as a faulty testee.
_BARE_JSON = "JSON without a Content-Length header, as on the binding stdio-lines"
_STRAY_HEAD = "a Content-Length header, as on the binding stdio"


class BadFrame(Exception):
    """The text says what came."""


def frame(body: str | bytes, before: str = "", after: str = "") -> bytes:
    """`before` and `after` are further header lines."""
    data = body.encode() if isinstance(body, str) else body
    return f"{before}Content-Length: {len(data)}\r\n{after}\r\n".encode() + data


def line(text: str) -> bytes:
    """In JSON, a line feed can only be white space."""
    return text.replace("\n", " ").encode() + b"\n"


class FrameReader:
    resumes = False
    """Whether it can go on after a BadFrame."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None

    def feed(self, data: bytes) -> None:
        self._buffer += data

    @property
    def unfinished(self) -> str | None:
        """What is there of a frame that has begun."""
        if self._length is not None:
            return f"{len(self._buffer)} bytes of a body of {self._length}"
        return quoted(bytes(self._buffer)) if self._buffer else None

    def next(self) -> bytes | None:
        if self._length is None:
            self._length = self._read_head()
        if self._length is None or len(self._buffer) < self._length:
            return None
        body = bytes(self._buffer[: self._length])
        rest = bytes(self._buffer[self._length : self._length + 200])
        goes_on = rest and not (_HEADER.match(rest) or _HEADER_START.fullmatch(rest))
        if goes_on and parsed(body.decode(errors="replace")) is None:
            raise BadFrame(
                f"a body that goes on with {quoted(rest)} after its {self._length} bytes, "
                "as when Content-Length counts characters"
            )
        del self._buffer[: self._length]
        self._length = None
        return body

    def _read_head(self) -> int | None:
        head = bytes(self._buffer[:_LONGEST_HEAD])
        lengths = set()
        at = 0
        while match := _HEADER.match(head, at):
            at = match.end()
            if match[1].lower() == b"content-length":
                lengths.add(match[2])
        if not head.startswith(b"\r\n", at):
            if len(head) < _LONGEST_HEAD and _HEADER_START.fullmatch(head, at):
                return None
            is_json = head.startswith((b'{"', b'[{"'))
            what = _BARE_JSON if is_json else "text that is not a header"
            raise BadFrame(f"{what}: {quoted(head[at:])}")
        if len(lengths) != 1 or not re.fullmatch(rb"[0-9]{1,18}", length := lengths.pop()):
            raise BadFrame(
                f"a head without one Content-Length in decimal: {quoted(head[: at + 2])}"
            )
        del self._buffer[: at + 2]
        return int(length)


class LineReader(FrameReader):
    resumes = True
    _searched = 0

    def next(self) -> bytes | None:
        while (end := self._buffer.find(b"\n", self._searched)) >= 0:
            whole, self._searched = bytes(self._buffer[:end]), 0
            del self._buffer[: end + 1]
            if (text := whole.strip()).startswith((b"{", b"[")) and text.endswith((b"}", b"]")):
                return text
            if text:
                is_head = text.lower().startswith(b"content-length:")
                what = _STRAY_HEAD if is_head else "a line that is not a whole message"
                raise BadFrame(f"{what}: {quoted(text)}")
        self._searched = len(self._buffer)
        return None


@dataclass(frozen=True)
class Framing:
    reader: type[FrameReader]
    frame: Callable[[str], bytes]
    rule: str
    """What anything else on the stream breaks."""


HEADS = Framing(FrameReader, frame, "RPC-FRAMES")
LINES = Framing(LineReader, line, "LINE-FRAMES")

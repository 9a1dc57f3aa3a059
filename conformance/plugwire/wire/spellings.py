"""The legal ways to spell and cut what travels: in TCP segments, HTTP/1.1 and WebSocket frames."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from plugwire.engine.spelling import Frame, Spelling

WORDS = "é€🔌"
"""Characters of two, three and four bytes."""

FINAL, CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0x80, 0, 1, 2, 8, 9, 10
"""The parts of a frame's first byte."""

_MOST_CUTS = 12
_END_OF_HEAD = b"\r\n\r\n"


def _inside_characters(data: bytes) -> list[int]:
    inside = [each.start() for each in re.finditer(rb"[\x80-\xbf]", data)]
    return inside[: _MOST_CUTS // 2] + inside[_MOST_CUTS // 2 :][-_MOST_CUTS // 2 :]


def _cut(data: bytes, places: Iterable[int]) -> list[bytes]:
    return [data[start:end] for start, end in pairwise(sorted({0, *places, len(data)}))]


def _awkward_places(data: bytes) -> list[int]:
    head = data.find(_END_OF_HEAD)
    return [
        1,
        2,
        3,
        5,
        data.find(b"\n"),
        head + 2,
        head + 3,
        *_inside_characters(data),
        len(data) - 1,
    ]


IN_SEGMENTS = Spelling(
    "in pieces that end inside a head and inside characters", cuts=_awkward_places
)
TOGETHER = Spelling("several things in one write", gathers=True)

# HTTP/1.1


def _of_head(
    label: str, pattern: bytes, new: bytes | Callable[[re.Match[bytes]], bytes]
) -> Spelling:
    def respell(message: bytes) -> bytes:
        head, _, body = message.partition(_END_OF_HEAD)
        return re.sub(pattern, new, head) + _END_OF_HEAD + body

    return Spelling(label, http=respell)


def _of_body(label: str, frame: Callable[[bytes], tuple[bytes, bytes]]) -> Spelling:
    """`frame` gives the field that takes the place of Content-Length, and what follows the head."""

    def respell(message: bytes) -> bytes:
        head, _, body = message.partition(_END_OF_HEAD)
        if not body.endswith((b"}", b"]")):
            return message
        field, body = frame(body)
        return re.sub(rb"Content-Length: \d+", field, head) + _END_OF_HEAD + body

    return Spelling(label, http=respell)


def _all_of(label: str, *parts: Spelling) -> Spelling:
    """For a plugin's handshake, where each spelling costs a start."""

    def respell(message: bytes) -> bytes:
        for each in parts:
            message = each.http(message) if each.http else message
        return message

    cuts = next((each.cuts for each in parts if each.cuts), None)
    return Spelling(label, respell, cuts=cuts, gathers=any(each.gathers for each in parts))


def _padded(length: int, body: bytes) -> tuple[bytes, bytes]:
    body = _of_length(length, body)
    return b"Content-Length: %d" % len(body), body


def _of_length(length: int, text: bytes) -> bytes:
    """The white space is inside, so that a reader which stops short gets no whole value."""
    return text[:-1].ljust(length - 1) + text[-1:]


def _chunked(size: bytes, trailer: bytes, body: bytes) -> tuple[bytes, bytes]:
    parts = _cut(body, [1, 27, *_inside_characters(body)] if len(body) > 27 else [1])
    chunks = b"".join(size % len(each) + b"\r\n" + each + b"\r\n" for each in parts)
    return b"Transfer-Encoding: chunked", chunks + b"0\r\n" + trailer + b"\r\n"


_NAME = rb"(?<=\r\n)[^:]+"
_FIRST_LINE = rb"\A[^\r]+"

LETTER_CASES = (
    _of_head("the names of fields in lower case", _NAME, lambda name: name[0].lower()),
    _of_head("the names of fields in upper case", _NAME, lambda name: name[0].upper()),
)
NAMES = (
    *LETTER_CASES,
    _of_head(
        "further fields, one of them 2,000 bytes long",
        _FIRST_LINE,
        rb"\g<0>\r\nX-Content-Length: 1\r\nX-Empty:\r\nX-Long: " + b"a" * 2000,
    ),
)
CHUNKED = _of_body("a body in chunks that end inside characters", partial(_chunked, b"%X", b""))
BODIES = (
    _of_head(
        "a charset in Content-Type",
        rb"(?<=Content-Type: )application/json",
        rb"\g<0>; charset=utf-8",
    ),
    *(
        _of_body(f"a body of {length:,} bytes", partial(_padded, length))
        for length in (4096, 65_535, 65_536, 65_537)
    ),
)
USUAL_HTTP = (IN_SEGMENTS, *NAMES, *BODIES)

_RARE_FIELDS = (
    _of_head("fields without a space after the colon", rb"(\r\n[^:]+:) ", rb"\1"),
    _of_head("fields with blanks around their values", rb"(\r\n[^:]+:) ([^\r]*)", rb"\1   \2  "),
)
_RARE_BODIES = (
    _of_head("a Content-Length with leading zeros", rb"Content-Length: ", rb"\g<0>00"),
    _of_body("chunks with extensions, and a trailer", partial(_chunked, b"0%x;a=b", b"X-A: 1\r\n")),
)
RARE_UPGRADE_REQUESTS = _RARE_FIELDS
_NO_REASON = _of_head("a status without a reason", rb"\A(HTTP/1.1 \d+ )[^\r]*", rb"\1")
RARE_UPGRADE_RESPONSES = (
    _all_of("no reason after the status, and no space after colons", _NO_REASON, _RARE_FIELDS[0]),
    _RARE_FIELDS[1],
)
RARE_REQUESTS = (*_RARE_FIELDS, *_RARE_BODIES)
RARE_RESPONSES = (
    *_RARE_FIELDS,
    _NO_REASON,
    *_RARE_BODIES,
    _of_head("status 103 before the response", rb"\A", b"HTTP/1.1 103 Early Hints" + _END_OF_HEAD),
)

# The opening of a WebSocket

_TOKENS = _of_head(
    "`Upgrade: WebSocket` and `Connection: upgrade`",
    rb"(?<=: )(websocket|Upgrade)\b",
    lambda token: b"upgrade" if token[0] == b"Upgrade" else b"WebSocket",
)
UPGRADE_RESPONSES = (
    _all_of("names in lower case, and its response in pieces", NAMES[0], IN_SEGMENTS),
    _all_of(
        "further fields, `Upgrade: WebSocket`, and its first frame in the write of the response",
        *(NAMES[2], _TOKENS, TOGETHER),
    ),
)
UPGRADE_REQUESTS = (
    IN_SEGMENTS,
    *NAMES,
    _TOKENS,
    _of_head(
        "`Connection: keep-alive, Upgrade`", rb"(?<=Connection: )Upgrade", rb"keep-alive, \g<0>"
    ),
    _of_head(
        "`Connection: Upgrade,keep-alive`", rb"(?<=Connection: )Upgrade", rb"\g<0>,keep-alive"
    ),
    _of_head(
        "the offer of an extension that nobody has",
        _FIRST_LINE,
        rb"\g<0>\r\nSec-WebSocket-Extensions: x-plugwire; a=1",
    ),
    _of_head("127.0.0.1 as the Host", rb"(?<=Host: )localhost", b"127.0.0.1"),
)

# WebSocket frames


def _fragments(parts: list[bytes], *between: Frame) -> list[Frame]:
    frames: list[Frame] = []
    for number, part in enumerate(parts):
        kind = (CONTINUATION if number else TEXT) | FINAL * (number == len(parts) - 1)
        frames += [*(between if number else ()), (kind, part)]
    return frames


def _in_frame_of(length: int, text: bytes) -> list[Frame]:
    return _fragments(_cut(_of_length(length, text), [length]))


FRAGMENTED = (
    Spelling("fragments", frames=lambda text: _fragments(_cut(text, [1, 3]))),
    Spelling(
        "fragments that end inside characters",
        frames=lambda text: _fragments(_cut(text, _inside_characters(text) or [1])),
    ),
    Spelling(
        "fragments of which the first, the third and the last are empty",
        frames=lambda text: _fragments([b"", text[:1], b"", text[1:], b""]),
    ),
    Spelling(
        "a pong and a ping frame between fragments",
        frames=lambda text: _fragments(
            _cut(text, [1, 3]), (FINAL | PONG, b"unasked"), (FINAL | PING, b"between")
        ),
    ),
)
BEHIND_A_PONG = Spelling(
    "a message behind a pong frame, in one write",
    frames=lambda text: [(FINAL | PONG, b"unasked"), (FINAL | TEXT, text)],
)
FRAME_LENGTHS = tuple(
    Spelling(f"a frame of {length:,} bytes", frames=partial(_in_frame_of, length))
    for length in (125, 126, 127, 128, 255, 256, 32_767, 32_768, 65_535, 65_536, 65_537)
)
CUT_TWICE = replace(FRAGMENTED[1], label="fragments in small pieces", cuts=_awkward_places)

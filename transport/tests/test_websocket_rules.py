"""RFC 6455 on real sockets, for the reference host and the reference plugin. The numbers in the
ids are its sections."""

import base64
import contextlib
import hashlib
import itertools
import json
import re
import signal
import socket
import struct
import time

import pytest
from support import CLIENT_PROGRAM, SERVER_PROGRAM, TIMEOUT, Host, Program

MORE, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
FIN = 0x80
KEY = "dGhlIHNhbXBsZSBub25jZQ=="
OPENING = {
    "Host": "localhost",
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": KEY,
}


def accept_value(key):
    digest = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
    return base64.b64encode(digest).decode()


def head(line, fields):
    lines = [f"{name}: {value}" for name, value in fields.items() if value is not None]
    return "\r\n".join([line, *lines, "", ""]).encode()


class Wire:
    """One end of a connection. It checks the framing of all that it reads."""

    def __init__(self, link, masks):
        link.settimeout(TIMEOUT)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.link, self.masks, self.stream, self.keys = link, masks, link.makefile("rb"), []

    def close(self):
        self.stream.close()
        self.link.close()

    def read_head(self):
        return b"".join(itertools.takewhile(bytes.strip, self.stream)).decode()

    def frame(self, first, payload=b"", length=None, wrong_mask=False):
        size, key = len(payload), b"\x01\x82\x03\xf4" * (self.masks != wrong_mask)
        wide = struct.pack("!BH", 126, size) if size < 65536 else struct.pack("!BQ", 127, size)
        length = length or (bytes([size]) if size < 126 else wide)
        masked = bytes(a ^ b for a, b in zip(payload, itertools.cycle(key or b"\0"), strict=False))
        return bytes([first, length[0] | 0x80 * bool(key)]) + length[1:] + key + masked

    def read(self):
        first, second = self.stream.read(2)
        assert first & 0xF0 == FIN and bool(second & 0x80) != self.masks
        size = second & 0x7F
        if size > 125:
            width, least = (2, 126) if size == 126 else (8, 65536)
            size = int.from_bytes(self.stream.read(width), "big")
            assert size >= least
        self.keys.append(b"\0" if self.masks else self.stream.read(4))
        pairs = zip(self.stream.read(size), itertools.cycle(self.keys[-1]), strict=False)
        return first & 0x0F, bytes(a ^ b for a, b in pairs)

    def control(self):
        while (frame := self.read())[0] == TEXT:
            pass
        return frame

    def message(self, type):
        while (message := json.loads(self.read()[1]))["type"] != type:
            pass
        return message


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    with Host(SERVER_PROGRAM, "hivesync", "--port", 0, "--root", root) as host:
        yield host


@contextlib.contextmanager
def dialled(host, line="GET /bridge HTTP/1.1", **changes):
    link = socket.create_connection(("127.0.0.1", host.port))
    with contextlib.closing(Wire(link, masks=True)) as wire:
        link.sendall(head(line, OPENING | changes))
        yield wire, wire.read_head()


@contextlib.contextmanager
def called(changes=(), line="HTTP/1.1 101 Switching Protocols", early=b""):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT)
        env = {"HIVESYNC_DESKTOP_PORT": str(listener.getsockname()[1])}
        with (
            Program(CLIENT_PROGRAM, "hivesync", "--transport", "websocket", env=env) as plugin,
            contextlib.closing(Wire(listener.accept()[0], masks=False)) as wire,
        ):
            key = re.search(r"Sec-WebSocket-Key: (\S+)", wire.read_head())[1]
            assert len(base64.b64decode(key, validate=True)) == 16
            fields = {"Upgrade": "websocket", "Connection": "Upgrade"}
            fields["Sec-WebSocket-Accept"] = accept_value(key)
            wire.link.sendall(head(line, fields | dict(changes)) + early)
            yield wire, plugin


@pytest.fixture(params=["host", "plugin"])
def wire(request, host):
    with dialled(host) if request.param == "host" else called() as (wire, _):
        yield wire


HANDSHAKES = {
    "plain": ({}, 101),
    "lists": ({"Connection": "keep-alive,\tUPGRADE", "Upgrade": "h2c, WebSocket"}, 101),
    "offers": (
        {"Sec-WebSocket-Protocol": "a, b", "Sec-WebSocket-Extensions": 'a; b=1; c="\\d", e'},
        101,
    ),
    "1.0": ({"line": "GET /bridge HTTP/1.0"}, 400),
    "POST": ({"line": "POST /bridge HTTP/1.1"}, 400),
    "other path": ({"line": "GET /other HTTP/1.1"}, 404),
    "no Connection": ({"Connection": "keep-alive"}, 400),
    "no key": ({"Sec-WebSocket-Key": None}, 400),
    "key that is not base64": ({"Sec-WebSocket-Key": "!" * 22 + "=="}, 400),
    "key of 18 bytes": ({"Sec-WebSocket-Key": "A" * 24}, 400),
    "two keys": ({"sec-websocket-key": KEY}, 400),
    "two versions": ({"sec-websocket-version": "13"}, 400),
    "other version": ({"Sec-WebSocket-Version": "8"}, 426),
    "subprotocol that is not a token": ({"Sec-WebSocket-Protocol": "a b"}, 400),
    "empty subprotocol": ({"Sec-WebSocket-Protocol": ""}, 400),
    "extension without a name": ({"Sec-WebSocket-Extensions": "; a"}, 400),
    "extension whose value is not a token": ({"Sec-WebSocket-Extensions": 'a; b="c d"'}, 400),
}


@pytest.mark.parametrize("name", HANDSHAKES)
def test_the_host_judges_a_handshake(host, name):
    changes, status = HANDSHAKES[name]
    with dialled(host, **changes) as (_, answer):
        assert answer.startswith(f"HTTP/1.1 {status} ")
    assert (accept_value(KEY) in answer) == (status == 101)
    assert not re.search("Sec-WebSocket-(Protocol|Extensions)", answer, re.IGNORECASE)
    if status == 426:
        assert "Sec-WebSocket-Version: 13\r\n" in answer and "Upgrade: websocket\r\n" in answer


ANSWERS = {
    "no Upgrade": {"Upgrade": None},
    "other Upgrade": {"Upgrade": "websocket, h2c"},
    "no Connection": {"Connection": None},
    "other Connection": {"Connection": "upgraded"},
    "no accept": {"Sec-WebSocket-Accept": None},
    "wrong accept": {"Sec-WebSocket-Accept": accept_value(KEY)},
    "two accepts": {"sec-websocket-accept": "a"},
    "extension": {"Sec-WebSocket-Extensions": "permessage-deflate"},
    "subprotocol": {"Sec-WebSocket-Protocol": "plugwire"},
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_plugin_fails_a_wrong_answer(name):
    with called(ANSWERS[name]) as (wire, _):
        assert wire.stream.read(1) == b""


def test_the_plugin_takes_any_lawful_answer_and_masks_afresh():
    changes = {"Upgrade": "WebSocket", "Connection": "keep-alive, upgrade"}
    with called(changes, "HTTP/1.1 100 \r\n\r\nHTTP/1.1 101 ", b"\x89\x01a" * 5) as (wire, _):
        assert [wire.control() for _ in range(5)] == [(PONG, b"a")] * 5
    assert len(set(wire.keys)) == len(wire.keys)


def code(number, reason=b""):
    return struct.pack("!H", number) + reason


FAULTS = {
    "5.1 wrong mask on a later frame": ([(FIN | PONG,), (FIN | TEXT, b"{}", None, True)], 1002),
    **{f"5.2 reserved bit {bit}": ([(FIN | bit | TEXT, b"{}")], 1002) for bit in (16, 32, 64)},
    **{f"5.2 opcode {each}": ([(FIN | each,)], 1002) for each in (3, 7, 11, 15)},
    "5.2 16 bits for 125": ([(FIN | TEXT, b" " * 125, struct.pack("!BH", 126, 125))], 1002),
    "5.2 64 bits for 65535": ([(FIN | TEXT, b"", struct.pack("!BQ", 127, 65535))], 1002),
    "5.2 top bit of the length": ([(FIN | TEXT, b"", struct.pack("!BQ", 127, 2**63))], 1002),
    "10.4 vast length": ([(FIN | TEXT, b"", struct.pack("!BQ", 127, 2**63 - 1))], 1009),
    "5.4 nothing to continue": ([(FIN | MORE, b"a")], 1002),
    "5.4 message inside a message": ([(TEXT, b""), (FIN | TEXT, b"a")], 1002),
    "5.5 fragmented ping": ([(PING, b"a")], 1002),
    "5.5 long ping": ([(FIN | PING, b"a" * 126)], 1002),
    "5.5.1 close of one byte": ([(FIN | CLOSE, b"a")], 1002),
    "5.5.1 reason that is not UTF-8": ([(FIN | CLOSE, code(1000, b"\xff"))], 1007),
    **{
        f"7.4 code {each}": ([(FIN | CLOSE, code(each))], 1002)
        for each in (0, 999, 1004, 1005, 1006, 1015, 2999, 5000)
    },
    "8.1 surrogate": ([(FIN | TEXT, b"\xed\xa0\x80")], 1007),
    "8.1 cut character": ([(TEXT, b"\xe2"), (FIN | MORE, b"\x82")], 1007),
    "8.1 first fragment": ([(TEXT, b"\xc0\x80abcd")], 1007),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_the_connection_and_nothing_after_it_is_read(wire, name):
    frames, expected = FAULTS[name]
    wire.link.sendall(b"".join(wire.frame(*each) for each in [*frames, (FIN | PING,)]))
    assert wire.control() == (CLOSE, code(expected))
    assert wire.stream.read() == b""


@pytest.mark.parametrize("number", [None, 1000, 1003, 1007, 1012, 1014, 3000, 4999])
def test_a_close_is_echoed_and_ends_all(wire, number):
    sent = code(number, "é".encode()) if number else b""
    wire.link.sendall(wire.frame(FIN | CLOSE, sent) + wire.frame(FIN | PING))
    assert wire.control() == (CLOSE, sent[:2])
    if not wire.masks:
        # 7.1.1: the server closes first.
        wire.link.shutdown(socket.SHUT_WR)
    assert wire.stream.read() == b""


@pytest.mark.parametrize("step", [1, 7, 1 << 20])
def test_every_ping_is_answered_also_between_fragments(wire, step):
    pings = [b"", b"\xff" * 125, b"a", b"a"]
    frames = [(FIN | PONG, b"unasked"), (TEXT, b'"\xe2'), *((FIN | PING, each) for each in pings)]
    frames += [(MORE, b""), (MORE, b"\x82"), (FIN | MORE, b'\xac"'), (FIN | PING, b"last")]
    data = b"".join(wire.frame(*each) for each in frames)
    for start in range(0, len(data), step):
        wire.link.sendall(data[start : start + step])
        time.sleep(0.0005)
    assert [wire.control() for _ in range(5)] == [(PONG, each) for each in [*pings, b"last"]]


def test_lengths_on_both_sides_of_each_width(host):
    with dialled(host) as (wire, _):
        # A pong repeats the id, so it is as long as its ping, give or take its other members.
        for size in [*range(60, 110), *range(65460, 65520)]:
            ping = json.dumps({"type": "ping", "request_id": "a" * size}).encode()
            wire.link.sendall(wire.frame(FIN | TEXT, ping))
            assert len(wire.message("pong")["request_id"]) == size


def test_a_ping_is_answered_until_the_close_is_confirmed():
    with called() as (wire, plugin):
        wire.message("handshake")
        plugin.process.terminate()
        assert wire.control()[0] == CLOSE
        wire.link.sendall(wire.frame(FIN | PING, b"a"))
        assert wire.read() == (PONG, b"a")
        wire.close()
        assert plugin.wait() == 0


def test_what_came_before_a_reset_is_read(host):
    diff = {"type": "open_external_diff", "payload": {"file_path": "a", "diff_id": "last"}}
    with dialled(host) as (wire, _):
        wire.link.sendall(wire.frame(FIN | PING))
        wire.control()
        host.process.send_signal(signal.SIGSTOP)
        wire.link.sendall(
            wire.frame(FIN | PING) + wire.frame(FIN | TEXT, json.dumps(diff).encode())
        )
        wire.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    host.process.send_signal(signal.SIGCONT)
    host.expect(event="open_diff", diff_id="last")

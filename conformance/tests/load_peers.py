"""Peers on raw sockets. They can send any byte at any pace, and cost little for each message."""

import contextlib
import json
import socket
import struct

from support import TIMEOUT


class Closed(Exception):
    """The host has ended the connection, with `code` if it gave one."""

    def __init__(self, code=None):
        super().__init__(code)
        self.code = code


class Peer:
    def __init__(self, link):
        self.socket = link
        link.settimeout(TIMEOUT)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = link.makefile("rb")

    @classmethod
    def dial(cls, port):
        return cls(socket.create_connection(("127.0.0.1", port), TIMEOUT))

    def write(self, data):
        self.socket.sendall(data)

    def read(self, size):
        data = self.stream.read(size)
        if len(data) < size:
            raise Closed
        return data

    def read_head(self):
        """Its first line, and its Content-Length."""
        lines = []
        while (line := self.stream.readline()) != b"\r\n":
            if not line:
                raise Closed
            lines.append(line)
        lengths = (int(each[15:]) for each in lines if each.startswith(b"Content-Length:"))
        return lines[0], next(lengths, 0)

    def close(self, reset=False):
        if reset:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with contextlib.suppress(OSError):
            self.stream.close()
        self.socket.close()


class HttpPeer(Peer):
    @staticmethod
    def request(target, body=None, headers=""):
        if body is None:
            return f"GET {target} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode()
        head = f"POST {target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
        return f"{head}{headers}\r\n".encode() + body

    def receive(self):
        line, length = self.read_head()
        return int(line.split()[1]), self.read(length)

    def ask(self, *request):
        self.write(self.request(*request))
        return self.receive()


class SocketPeer(HttpPeer):
    UPGRADE = (
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
    )

    def upgrade(self, target):
        self.write(self.request(target, None, self.UPGRADE))
        status, _ = super().receive()
        if status != 101:
            raise Closed(status)

    @staticmethod
    def frame(text, masked=True):
        """Its mask is zeros, which leave the text as it is."""
        size, bit = len(text), 0x80 * masked
        if size < 126:
            length = bytes([bit | size])
        elif size < 65536:
            length = struct.pack("!BH", bit | 126, size)
        else:
            length = struct.pack("!BQ", bit | 127, size)
        return b"\x81" + length + bytes(4 * masked) + text

    def receive(self):
        kind, size = self.read(2)
        if size >= 126:
            size = int.from_bytes(self.read(2 if size == 126 else 8), "big")
        data = self.read(size)
        if kind == 0x88:
            raise Closed(int.from_bytes(data[:2], "big"))
        return data


class StdioPeer(Peer):
    """The far end of RELAY, which the host has started as its plugin."""

    RELAY = ("bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$0; cat <&3 & exec cat >&3")

    @staticmethod
    def frame(text):
        return b"Content-Length: %d\r\n\r\n%s" % (len(text), text)

    def send(self, **members):
        self.write(self.frame(json.dumps({"jsonrpc": "2.0", **members}).encode()))

    def receive(self):
        return json.loads(self.read(self.read_head()[1]))

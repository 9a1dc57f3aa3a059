"""A black-box codehydra plugin that writes every layer itself, so that tests can break any one."""

import base64
import json
import os
import re
import socket
import struct
import sys
import time

SCALE = float(os.environ.get("PLUGWIRE_TIME_SCALE", "1"))
PACKET = re.compile(r"4(\d)(?:(\d+)-)?(?:(/[^,]*),)?(\d*)(.*)", re.DOTALL)


class Dismissed(Exception):
    pass


class WebSocket:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=20)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(
            b"GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: localhost\r\n"
            b"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: " + base64.b64encode(os.urandom(16)) + b"\r\n\r\n"
        )
        if b" 101 " not in self.stream.readline():
            raise ConnectionError
        while self.stream.readline().strip():
            pass

    def read(self, size):
        data = self.stream.read(size)
        if len(data) < size:
            raise ConnectionError
        return data

    def send(self, data, opcode=1):
        data = data.encode() if isinstance(data, str) else data
        size = bytes([len(data)]) if len(data) < 126 else b"\x7e" + struct.pack("!H", len(data))
        mask = os.urandom(4)
        body = bytes(byte ^ mask[index % 4] for index, byte in enumerate(data))
        self.socket.sendall(bytes([0x80 | opcode, 0x80 | size[0]]) + size[1:] + mask + body)

    def receive(self):
        message, is_text, is_open = b"", True, False
        while True:
            head, size = self.read(2)
            if size >= 126:
                size = int.from_bytes(self.read(2 if size == 126 else 8), "big")
            data, opcode = self.read(size), head & 15
            if opcode == 8:
                self.send(data[:2], 8)
                raise ConnectionError
            is_misplaced = (opcode == 0) != is_open if opcode < 8 else size > 125
            if head & 0x70 or opcode & 7 > 2 or is_misplaced:
                raise ConnectionError
            if opcode == 9:
                self.send(data, 10)
            if opcode < 8:
                message, is_open = message + data, True
                is_text = is_text and opcode != 2
                if head & 0x80:
                    return message.decode() if is_text else message


def run(request):
    is_valid = isinstance(request, dict) and isinstance(request.get("command"), str)
    if not is_valid or not isinstance(request.get("args", []), list):
        return {"success": False, "error": "Invalid request"}
    return {"success": True, "data": len(request["command"])}


def take_packet(link, text):
    if not (match := PACKET.fullmatch(text)):
        return
    kind, attachments, namespace, id, payload = match.groups()
    for _ in range(int(attachments or 0)):
        link.receive()
    if namespace:
        return
    if kind in ("1", "4"):
        raise Dismissed
    if kind in ("2", "5"):
        try:
            event = json.loads(payload)
        except (ValueError, RecursionError):
            return
        if event[0] == "command" and id != "":
            link.send(f"43{id}{json.dumps([run(event[1])])}")


def converse(port, on_join):
    link = WebSocket(port)
    with link.socket, link.stream:
        opening = json.loads(link.receive()[1:])
        link.socket.settimeout((opening["pingInterval"] + opening["pingTimeout"]) / 1000)
        workspace = os.path.normpath(os.environ["PLUGWIRE_WORKSPACE"])
        link.send("40" + json.dumps({"workspacePath": workspace}))
        while True:
            text = link.receive()
            if text == "2":
                link.send("3")
            elif text.startswith("40"):
                on_join()
            elif text.startswith("4"):
                take_packet(link, text)


def main():
    text = os.environ.get("CODEHYDRA_PLUGIN_PORT", "")
    port = int(text) if text.isdigit() else 0
    if not 0 < port < 65536:
        sys.exit(0)
    pauses = []
    while True:
        try:
            converse(port, pauses.clear)
        except Dismissed:
            sys.exit(0)
        except (OSError, UnicodeDecodeError):
            pauses.append(min(2 ** len(pauses), 10))
            time.sleep(pauses[-1] / SCALE)


main()

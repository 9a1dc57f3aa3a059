"""Either role of a protocol that Plugwire does not ship. usage: ROLE VERSION"""

import json
import os
import re
import sys
import time

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.sync.server import serve

ROLE, OWN = sys.argv[1:]
MAJOR, MINOR = map(int, OWN.split("."))
SAVE = '{"op":"save","ref":"1","text":"milk"}'
HELLO = json.dumps({"op": "hello", "about": {"v": OWN, "name": ROLE}})


def fits(version):
    return int(version.split(".")[0]) == MAJOR


def read(text):
    try:
        message = json.loads(text)
    except ValueError:
        return {"op": "invalid"}
    if message["op"] == "hello" and not re.fullmatch(r"\d+\.\d+(\.\d+)?", message["about"]["v"]):
        return {"op": "invalid"}
    return message


def host(socket):
    for message in map(read, socket):
        if message["op"] == "invalid":
            socket.send('{"op":"oops"}')
        elif message["op"] == "save":
            socket.send(json.dumps({"op": "saved", "ref": message.get("ref", "")}))
        elif message["op"] == "hello" and not fits(version := message["about"]["v"]):
            socket.send('{"op":"oops"}')
            return
        elif message["op"] == "hello":
            socket.send(HELLO)
            if int(version.split(".")[1]) >= 3:
                socket.send('{"op":"tip"}')


def plugin():
    """Whether it is to try again."""
    with connect(f"ws://127.0.0.1:{os.environ['NOTES_PORT']}/ws", proxy=None) as link:
        link.send(HELLO)
        for message in map(read, link):
            is_hello = message["op"] == "hello"
            if message["op"] == "oops" or (is_hello and not fits(message["about"]["v"])):
                return False
            if is_hello:
                link.send(SAVE)
    return True


if ROLE == "host":
    serve(host, "127.0.0.1", int(os.environ["PLUGWIRE_PORT"])).serve_forever()
else:
    try:
        while plugin():
            time.sleep(0.3)
    except WebSocketException:
        pass

"""Either role of a protocol that Plugwire does not ship. usage: ROLE VERSION [FAULT]"""

import json
import os
import re
import sys
import time

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.sync.server import serve

ROLE, OWN, FAULT = [*sys.argv[1:], ""][:3]
MAJOR, MINOR = map(int, OWN.split("."))
SAVE = '{"op":"save","ref":"1","text":"milk"}'
HELLO = json.dumps({"op": "hello", "about": {"v": OWN, "name": ROLE}})


def fits(version):
    if FAULT == "exact" or (FAULT, ROLE) == ("hasty", "plugin"):
        return version == OWN
    return FAULT == "any-major" or int(version.split(".")[0]) == MAJOR


def read(text):
    try:
        message = json.loads(text)
    except ValueError:
        return {"op": "invalid"}
    if message["op"] == "hello" and not re.fullmatch(r"\d+\.\d+(\.\d+)?", message["about"]["v"]):
        return {"op": "invalid"}
    return message


def host(socket):
    greeted = False
    for message in map(read, socket):
        if message["op"] == "invalid":
            socket.send('{"op":"oops"}')
        elif message["op"] == "save" and FAULT != "mute" and (greeted or FAULT != "needs-hello"):
            wrong = {"size": 1} if FAULT == "invalid-reply" else {}
            socket.send(json.dumps({"op": "saved", "ref": message.get("ref", "")} | wrong))
        elif message["op"] == "hello" and not fits(version := message["about"]["v"]):
            if FAULT != "wordless":
                socket.send('{"op":"oops"}')
            return
        elif message["op"] == "hello":
            greeted = True
            socket.send(HELLO)
            if int(version.split(".")[1]) >= 3 or FAULT == "tips":
                socket.send('{"op":"tip"}')


def plugin():
    """True if it is to try again."""
    with connect(f"ws://127.0.0.1:{os.environ['NOTES_PORT']}/ws", proxy=None) as socket:
        for text in {"unstated": [SAVE], "hasty": [HELLO, SAVE]}.get(FAULT, [HELLO]):
            socket.send(text)
        for message in map(read, socket):
            if message["op"] == "oops" or (
                message["op"] == "hello" and not fits(message["about"]["v"])
            ):
                if FAULT == "leaks":
                    socket.send(SAVE)
                return FAULT == "retries"
            if message["op"] == "hello" and FAULT != "idle":
                socket.send(SAVE)
    return FAULT not in ("once", "idle")


if ROLE == "host":
    serve(host, "127.0.0.1", int(os.environ["PLUGWIRE_PORT"])).serve_forever()
else:
    try:
        while plugin():
            time.sleep(0.3)
    except WebSocketException:
        pass

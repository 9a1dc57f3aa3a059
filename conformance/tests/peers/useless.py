"""Speaks, so that it gets a verdict, and is then of no use on any binding.

usage: useless.py ROLE BINDING (listens | connects) PORT (crashes | refuses)
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time

ROLE, BINDING, SIDE, PORT, MANNER = sys.argv[1:]


def refuse_each_call(source, sink):
    while head := source.readline():
        if BINDING == "stdio":
            source.readline()
        call = json.loads(source.read(int(head.split(b":")[1])) if BINDING == "stdio" else head)
        error = {"code": -32600, "message": "No"}
        body = json.dumps({"jsonrpc": "2.0", "id": call.get("id"), "error": error}).encode()
        framed = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        sink.write(framed if BINDING == "stdio" else body + b"\n")
        sink.flush()
        crash_if_told()


def crash_if_told():
    if MANNER == "crashes":
        os._exit(7)


if BINDING.startswith("stdio") and ROLE == "plugin":
    refuse_each_call(sys.stdin.buffer, sys.stdout.buffer)
elif BINDING.startswith("stdio"):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    plugin = subprocess.Popen(os.environ["PLUGWIRE_PLUGIN"], **pipes)
    time.sleep(0.5)
    crash_if_told()
    plugin.stdin.close()
elif SIDE == "connects":
    socket.create_connection(("127.0.0.1", int(PORT))).close()
    crash_if_told()
else:
    listener = socket.create_server(("127.0.0.1", int(PORT)))
    while True:
        with contextlib.suppress(OSError), listener.accept()[0] as link:
            crash_if_told()
            link.recv(1 << 16)
            link.sendall(b"HTTP/1.1 400 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
time.sleep(600)

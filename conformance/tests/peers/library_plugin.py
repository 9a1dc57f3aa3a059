"""A plugin on python-socketio. With the argument `default` it starts on polling and upgrades."""

import os
import sys

import socketio

client = socketio.Client()


@client.on("command")
def run(request):
    if request["command"] == "bytes":
        return {"success": True, "data": b"\x01\x02\x03"}
    return {"success": True, "data": [client.transport(), *request.get("args", [])]}


client.connect(
    f"http://localhost:{os.environ['CODEHYDRA_PLUGIN_PORT']}",
    auth={"workspacePath": os.environ["PLUGWIRE_WORKSPACE"]},
    **({} if sys.argv[1] == "default" else {"transports": [sys.argv[1]]}),
)
client.wait()

"""Each case of an adapter begins with a program that has stopped, as DAP_LAUNCH says."""

import json
import os
from typing import Any

from plugwire.cases import Peer, Skip

# So that each line and column that the schema allows is a lawful one.
FROM_ZERO = {"linesStartAt1": False, "columnsStartAt1": False}


def request(command: str, **arguments: Any) -> dict[str, Any]:
    return {"seq": 1, "type": "request", "command": command, "arguments": arguments}


SAMPLES = {
    "initialize": request("initialize", adapterID="plugwire", pathFormat="path", **FROM_ZERO),
    "evaluate": request("evaluate", expression="1 + 1", context="watch"),
    **{each: request(each, threadId=1) for each in ("continue", "next", "stepIn")},
}


async def prepare(peer: Peer) -> None:
    if peer.role != "plugin":
        return
    if "DAP_LAUNCH" not in os.environ:
        raise Skip("needs the arguments of `launch` in DAP_LAUNCH")
    # An adapter may put its answer off until the configuration is done.
    peer.send(request("launch", **json.loads(os.environ["DAP_LAUNCH"])))
    await peer.expect("initialized", seconds=30)
    await peer.request(request("configurationDone"))
    await peer.expect("stopped", seconds=30)

"""For a role to which the profile's other side sends requests."""

from plugwire.bindings.stdio.rpc import error_data
from plugwire.bindings.stdio.shared_cases import Peer, invalid_messages
from plugwire.engine.case import case
from plugwire.engine.verdict import Skip
from plugwire.strict_json import dumps


def _points_at(given: object, pointer: str, keyword: str) -> bool:
    """Some validators name a missing or surplus member itself, and others its object."""
    if not isinstance(given, str):
        return False
    return (
        given == pointer
        or (keyword == "required" and given.rpartition("/")[0] == pointer)
        or (keyword in ("additionalProperties", "false") and given == pointer.rpartition("/")[0])
    )


@case(covers=["RPC-INVALID-PARAMS", "RPC-POINTER"])
async def invalid_params_are_refused(peer: Peer) -> None:
    """Each way to break the params of each request gets the error, which names the place."""
    link = await peer.start_working()
    invalid = list(invalid_messages(link, requests=True))
    if not invalid:
        raise Skip("needs a request whose params can be invalid")
    for message, pointer, keyword in invalid:
        id = link.begin(message["method"], message["params"])
        response = await link.error(id, "invalid_params", "RPC-INVALID-PARAMS")
        if not _points_at(error_data(response).get("pointer"), pointer, keyword):
            peer.scene.report("RPC-POINTER", f"the pointer {pointer}", dumps(response["error"]))
    await link.still_answers("RPC-INVALID-PARAMS")

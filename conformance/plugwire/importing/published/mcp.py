"""The schema.json of a revision of the Model Context Protocol."""

import re
from pathlib import Path

from plugwire.importing import tagged, unions
from plugwire.importing.draft import Draft, Gap, Wishes, usual_binding
from plugwire.importing.published import add_known
from plugwire.importing.shapes import Shapes, any_of, reference

_UNIONS = ("ClientRequest", "ClientNotification", "ServerRequest", "ServerNotification")
_UNKNOWN_METHOD_OR_NAME = [-32601, -32602]


def fits(shapes: Shapes) -> bool:
    return shapes.definitions.keys() >= {"ClientRequest", "CallToolRequest", "JSONRPCRequest"}


def read(shapes: Shapes, source: Path) -> Draft:
    draft = Draft("the schema of MCP", shapes)
    listed = {name: reference(name) for name in _UNIONS if name in shapes.definitions}
    found, _ = unions.gather(shapes, listed, "/method", Wishes(), usual_binding("jsonrpc"))
    tagged.add_calls(draft, found, Wishes())
    for name, own in ((name, each) for name, each in draft.messages.items() if "result" in each):
        if own["result"] is True:
            own["result"] = draft.part(shapes.named("EmptyResult", "Result"), "")
        if shapes.at(found[name].schema, ("params", "task")) and shapes.named("CreateTaskResult"):
            plain = reference(own["result"].rpartition("/")[2])
            either = any_of([plain, reference("CreateTaskResult")])
            own["result"] = draft.reference(either, f"{name} result or task")
        # A peer need not offer a feature, and a made-up name, cursor or id is unknown to it.
        own |= {} if name in ("initialize", "ping") else {"errors": _UNKNOWN_METHOD_OR_NAME}
    add_known(draft, "mcp")
    draft.gaps = [Gap('The file does not say which capability a message needs. Say it in "needs".')]
    revision = re.search(r"\d{4}-\d\d-\d\d(?=[^/]*(/[^/]*)?$)", source.resolve().as_posix())
    if "initialize" not in draft.messages:
        del draft.members["states"], draft.members["handshake"], draft.members["probe"]
        stated = shapes.at(
            reference("RequestMetaObject"), ["io.modelcontextprotocol/protocolVersion"]
        )
        if revision and isinstance(stated, dict):
            stated["examples"] = [revision[0]]
    elif revision:
        draft.members["handshake"]["scheme"] = [revision[0]]
    else:
        del draft.members["handshake"]
    if revision:
        draft.guesses.append(f"the revision is {revision[0]}")
    else:
        text = "Which revision is it? Have its date in the name of the file or of its folder."
        draft.gaps.append(Gap(text))
    return draft

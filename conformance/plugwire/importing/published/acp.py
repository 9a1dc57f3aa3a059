"""The schema.json of the Agent Client Protocol, whose types name their method and its receiver."""

import re
from typing import Any

from plugwire.importing.draft import Draft, Gap
from plugwire.importing.published import add_known
from plugwire.importing.shapes import Shapes, reference

_SENDERS = {"agent": "host", "client": "plugin"}
_HARMLESS = re.compile(r"^initialize$|/(list|update|cancel|cancel_request)$")
_NOT_OFFERED_OR_UNKNOWN = [-32601, -32602, -32000, -32002]


def _methods(shapes: Shapes) -> dict[str, dict[str, Any]]:
    every = shapes.definitions.items()
    return {name: each for name, each in every if isinstance(each, dict) and "x-method" in each}


def fits(shapes: Shapes) -> bool:
    return shapes.definitions.keys() >= {"AgentRequest", "ClientRequest"} and bool(_methods(shapes))


def read(shapes: Shapes) -> Draft:
    draft = Draft("the schema of ACP", shapes)
    for label, schema in _methods(shapes).items():
        name, side = str(schema["x-method"]), str(schema.get("x-side"))
        part = draft.reference(reference(label), label)
        own = draft.messages.setdefault(name, {"from": _SENDERS.get(side, "both")})
        if not label.endswith("Response"):
            own.setdefault("payload", part)
            # Most methods start a model or a program, or change files, sessions or logins.
            own |= {} if _HARMLESS.search(name) else {"harmful": True}
        else:
            own["result"] = part
            # A peer need not offer a feature, may want a login, and knows no made-up session.
            own |= {} if name == "initialize" else {"errors": _NOT_OFFERED_OR_UNKNOWN}
    add_known(draft, "acp")
    draft.gaps.append(
        Gap('The file does not say which capability a message needs. Say it in "needs".')
    )
    return draft

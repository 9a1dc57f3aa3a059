"""The debugAdapterProtocol.json of the Debug Adapter Protocol."""

import re
from typing import Any

from plugwire.envelopes.dap import Dap
from plugwire.importing.draft import Draft, Gap
from plugwire.importing.published import add_known
from plugwire.importing.shapes import Shapes, name_of, reference, subschemas

_CAPABILITY = re.compile(
    r"should only (?:call this request|be \w+) if the (?:corresponding )?(?:client )?capability "
    r"`(\w+)` (is true|returns one or more)"
)


def fits(shapes: Shapes) -> bool:
    return shapes.definitions.keys() >= {"ProtocolMessage", "Request", "Response", "Event"}


def _own_part(schema: Any) -> dict[str, Any]:
    """Each message is the `allOf` of its base and of this."""
    part = schema.get("allOf", [{}])[-1] if isinstance(schema, dict) else {}
    return part if isinstance(part, dict) else {}


def _carried(part: dict[str, Any], member: str) -> tuple[Any, bool]:
    return part.get("properties", {}).get(member), member in part.get("required", ())


def _answer(draft: Draft, name: str, response: Any) -> dict[str, Any]:
    body, is_needed = _carried(_own_part(response), "body")
    if body is None or is_needed:
        return {"result": draft.part(body, f"{name} response body")}
    # A `result` cannot be optional.
    named = name_of(body) or draft.shapes.define(f"{name} response body", body)
    whole = Dap().whole_reply(name, reference(named))
    whole["required"].remove("body")
    return {"reply": draft.reference(whole, f"{name} reply")}


def _needs(part: dict[str, Any], sender: str) -> dict[str, str]:
    if not (match := _CAPABILITY.search(part.get("description", ""))):
        return {}
    offer = "initialize.reply#/body" if sender == "host" else "initialize#/arguments"
    return {"needs": f"{offer}/{match[1]}{'' if match[2] == 'is true' else '/0'}"}


def read(shapes: Shapes) -> Draft:
    draft = Draft("the schema of DAP", shapes)
    for each in (each for whole in shapes.definitions.values() for each in subschemas(whole)):
        if "_enum" in each:
            each["examples"] = each.pop("_enum")
    is_reverse = False
    for label, schema in list(shapes.definitions.items()):
        part = _own_part(schema)
        # The file is in sections, and the first definition of each has its title.
        is_reverse = part["title"] == "Reverse Requests" if "title" in part else is_reverse
        commands, events = (shapes.texts(_carried(part, each)[0]) for each in ("command", "event"))
        if len(commands + events) != 1:
            continue
        name, sender = (commands + events)[0], "plugin" if events or is_reverse else "host"
        payload, is_needed = _carried(part, "body" if events else "arguments")
        own = {
            "from": sender,
            "payload": draft.part(payload, f"{label} {'body' if events else 'arguments'}"),
        }
        own |= {"payload_optional": True} if payload is not None and not is_needed else {}
        if commands:
            own |= _answer(
                draft, name, shapes.definitions.get(f"{label.removesuffix('Request')}Response")
            )
        draft.messages[name] = own | _needs(part, sender)
    add_known(draft, "dap")
    text = "When may each request be sent? For now at any time after `initialize`."
    draft.gaps.append(Gap(text, {"": ("states|messages",)}))
    return draft

"""The metaModel.json of the Language Server Protocol, which is not a JSON Schema."""

from typing import Any

from plugwire.errors import UsageError
from plugwire.importing.draft import Draft, Gap
from plugwire.importing.published import add_known
from plugwire.importing.shapes import Shapes, reference

_MOST = 2**31 - 1
_BASES: dict[str, dict[str, Any]] = {
    "URI": {"type": "string", "format": "uri"},
    "DocumentUri": {"type": "string", "format": "uri"},
    "RegExp": {"type": "string"},
    "integer": {"type": "integer", "minimum": -_MOST - 1, "maximum": _MOST},
    "uinteger": {"type": "integer", "minimum": 0, "maximum": _MOST},
    "decimal": {"type": "number"},
    **{name: {"type": name} for name in ("string", "boolean", "null")},
}
_SENDERS = {"clientToServer": "host", "serverToClient": "plugin", "both": "both"}
_UNKNOWN_METHOD_OR_DOCUMENT = [-32601, -32602]


def fits(model: Any) -> bool:
    return isinstance(model, dict) and model.keys() >= {"metaData", "requests", "structures"}


def _words(declared: dict[str, Any]) -> dict[str, Any]:
    own = {"description": declared["documentation"]} if "documentation" in declared else {}
    return own | ({"deprecated": True} if "deprecated" in declared else {})


def _object(properties: list[dict[str, Any]]) -> dict[str, Any]:
    """Of two properties with one name, the later one counts."""
    named = {each["name"]: each for each in properties}
    schemas = {name: _words(each) | _schema(each["type"]) for name, each in named.items()}
    required = [name for name, each in named.items() if not each.get("optional")]
    return {"type": "object", "properties": schemas} | ({"required": required} if required else {})


def _schema(type: dict[str, Any]) -> dict[str, Any]:
    match type["kind"]:
        case "base":
            return dict(_BASES[type["name"]])
        case "reference":
            return reference(type["name"])
        case "array":
            return {"type": "array", "items": _schema(type["element"])}
        case "map":
            return {"type": "object", "additionalProperties": _schema(type["value"])}
        case "and" | "or":
            return {"allOf" if type["kind"] == "and" else "anyOf": [*map(_schema, type["items"])]}
        case "tuple":
            items = [*map(_schema, type["items"])]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
        case "literal":
            return _object(type["value"]["properties"])
        case "stringLiteral" | "integerLiteral" | "booleanLiteral":
            return {"const": type["value"]}
    raise UsageError(f"the kind of type `{type['kind']}` is unknown")


def _definitions(model: dict[str, Any]) -> dict[str, Any]:
    structures = {each["name"]: each for each in model["structures"]}

    def properties(structure: dict[str, Any]) -> list[dict[str, Any]]:
        bases = (*structure.get("extends", ()), *structure.get("mixins", ()))
        inherited = (each for base in bases for each in properties(structures[base["name"]]))
        return [*inherited, *structure["properties"]]

    found = {name: _words(each) | _object(properties(each)) for name, each in structures.items()}
    for each in model["enumerations"]:
        values = [*dict.fromkeys(member["value"] for member in each["values"])]
        listed = {"examples" if each.get("supportsCustomValues") else "enum": values}
        found[each["name"]] = _words(each) | _schema(each["type"]) | listed
    return found | {
        each["name"]: _words(each) | _schema(each["type"]) for each in model["typeAliases"]
    }


def _params(declared: dict[str, Any]) -> dict[str, Any] | None:
    stated = declared.get("params")
    return stated and _schema(
        {"kind": "tuple", "items": stated} if isinstance(stated, list) else stated
    )


def _read(model: dict[str, Any]) -> Draft:
    draft = Draft("the meta model of LSP", Shapes({"$defs": _definitions(model)}))
    draft.members["version"] = model["metaData"]["version"]
    for declared in (*model["requests"], *model["notifications"]):
        name = declared["method"]
        own: dict[str, Any] = {"from": _SENDERS[declared["messageDirection"]]}
        own["payload"] = draft.part(_params(declared), f"{name} params")
        if "result" in declared:
            own["result"] = draft.reference(_schema(declared["result"]), f"{name} result")
            # A peer need not offer a feature, and a made-up document is unknown to it.
            is_optional = name not in ("initialize", "shutdown")
            own |= {"errors": _UNKNOWN_METHOD_OR_DOCUMENT} if is_optional else {}
        draft.messages[name] = own | ({"deprecated": True} if "deprecated" in declared else {})
    add_known(draft, "lsp")
    # A server may exit when the process that the client names is not there.
    process = draft.shapes.at(draft.shapes.named("InitializeParams"), ["processId"])
    (process or {})["examples"] = [None]
    # A message that one state names has to be named in each that allows it.
    states = draft.members["states"].values()
    early = [
        name for name in draft.members["states"]["opening"]["plugin"] if name in draft.messages
    ]
    for moves in (each["plugin"] for each in states if "*" in each["plugin"]):
        moves |= dict.fromkeys(early, moves["*"])
    draft.gaps.append(
        Gap('The file does not say which capability a message needs. Say it in "needs".')
    )
    return draft


def read(model: dict[str, Any]) -> Draft:
    try:
        return _read(model)
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"it is not a complete meta model of LSP: {type(error).__name__}: {error}"
        ) from None

"""JSON-RPC's messages, whatever connection they travel on."""

from typing import Any

from plugwire import protocol
from plugwire.bindings.json_text import read_json
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken
from plugwire.strict_json import dumps

Message = dict[str, Any]
Id = int | str
BINDING = protocol.built_in("stdio")
CANCEL = "$/cancelRequest"
UNKNOWN_METHOD = "plugwire/unknown"


def code_of(name: str) -> int:
    return int(BINDING.constants[name])


def error_code(response: Message) -> Any:
    return response.get("error", {}).get("code")


def error_data(response: Message) -> Message:
    data = response.get("error", {}).get("data")
    return data if isinstance(data, dict) else {}


def own_version_text(scene: Scene) -> str:
    return f"{scene.protocol.major}.{scene.protocol.minor}"


def notification(method: str, params: Any) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def read_body(body: bytes) -> Any:
    # A length that counts characters cuts the text short, so either may be the cause.
    expected = "a body that is JSON in UTF-8, and as long as Content-Length says"
    return read_json(body, expected=expected)


def check_envelope(message: Any) -> None:
    if not isinstance(message, dict):
        raise Broken("RPC-ENVELOPE", "an object", dumps(message))
    if "method" in message:
        kind = "request" if "id" in message else "notification"
    elif "error" in message and "result" in message:
        raise Broken("RPC-ENVELOPE", "a result or an error", "both")
    else:
        kind = "failure" if "error" in message else "success"
    if message.get("method") == CANCEL:
        kind = "cancellation"
    if fault := BINDING.schemas[kind].fault(message):
        raise Broken("RPC-ENVELOPE", f"a valid {kind}", fault)


def check_schema(declared: protocol.Protocol, name: str, message: Message) -> None:
    schema = declared.schemas.get(name)
    if fault := schema and schema.fault(message):
        raise Broken("RPC-SCHEMA", f"a valid {name}", fault)

"""JSON-RPC 2.0, whatever it travels on."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from plugwire import files, pointer, resources
from plugwire.envelopes import tagged
from plugwire.oracle import Schema
from plugwire.strict_json import dumps

Message = dict[str, Any]
Id = int | str
CANCEL = "$/cancelRequest"

_MANIFEST = resources.SCHEMAS / "stdio" / "v1" / "protocol.json"
_CALLING_INVALID = ("parse_error", "invalid_request", "method_not_found", "invalid_params")
_VERSION = {"jsonrpc": {"const": "2.0"}}


@cache
def code_of(name: str) -> int:
    return int(files.read_json(_MANIFEST)["constants"][name])


@cache
def _form(kind: str) -> Schema:
    return Schema.at(_MANIFEST, f"messages.json#/$defs/{kind}")


def error_code(response: Any) -> Any:
    return pointer.get(response, "/error/code")


def error_data(response: Any) -> Message:
    data = pointer.get(response, "/error/data")
    return data if isinstance(data, dict) else {}


def notification(method: str, params: Any) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def sample_request(method: str, **params: Any) -> Message:
    """It gets its real id as it is sent, as does the next."""
    return notification(method, params) | {"id": 0}


def sample_reply(result: Any) -> Message:
    return {"jsonrpc": "2.0", "id": 0, "result": result}


class JsonRpc(tagged.Envelope):
    usual_tag, usual_id = "/method", "/id"
    payload, result = "/params", "/result"
    pages = ("jsonrpc.md",)
    rule = "RPC-ENVELOPE"
    asks_by_id = answers_unknown = has_codes = has_forms = True
    echoed: Mapping[str, Any] = {"id": 0}

    def fault(self, value: Any) -> tuple[str, str] | None:
        if not isinstance(value, dict):
            return "an object", dumps(value)
        if "method" in value:
            kind = "request" if "id" in value else "notification"
        elif "error" in value and "result" in value:
            return "a result or an error", "both"
        else:
            kind = "failure" if "error" in value else "success"
        kind = "cancellation" if value.get("method") == CANCEL else kind
        fault = _form(kind).fault(value)
        return (f"a valid {kind}", fault) if fault else None

    def is_failure(self, value: Any) -> bool:
        return isinstance(value, dict) and "error" in value and "method" not in value

    def calls_invalid(self, value: Any) -> int | None:
        code = error_code(value) if self.is_failure(value) else None
        return code if code in [*map(code_of, _CALLING_INVALID)] else None

    def needs_no_declaration(self, name: str) -> bool:
        return name.startswith("$/")

    def can_be(self, value: Any, *, is_reply: bool) -> bool:
        if not isinstance(value, dict):
            return False
        return "result" in value if is_reply else isinstance(value.get("params", {}), dict | list)

    def wrap(self, value: Any, id: Any, number: int) -> Any:
        rest = {name: each for name, each in value.items() if name not in ("jsonrpc", "id")}
        return {"jsonrpc": "2.0", **({} if id is None else {"id": id}), **rest}

    def reply(self, request: tagged.Message, value: Any, number: int) -> Any:
        outcome = {name: value[name] for name in ("result", "error") if name in value}
        return {"jsonrpc": "2.0", "id": request.id, **outcome}

    def decline(self, request: tagged.Message, number: int) -> Any:
        refusal = self.refusal(code_of("method_not_found"), "Method not found")
        return None if request.id is None else self.reply(request, refusal, number)

    def refusal(self, code: int, reason: str) -> Any:
        return {"error": {"code": code, "message": reason}}

    def padded(self, value: Any, members: dict[str, Any]) -> Any:
        params = value.get("params", {})
        return value | {"params": params | members} if isinstance(params, dict) else value

    def whole(self, name: str, payload: Any, *, is_request: bool, is_optional: bool) -> Any:
        head = _VERSION | ({"id": tagged.ID} if is_request else {}) | {"method": {"const": name}}
        return self._holding(head, self.payload, payload, is_optional)

    def whole_reply(self, name: str, result: Any) -> Any:
        return tagged.record(_VERSION | {"id": tagged.ID, "result": result})

"""Makes format 2 of a protocol.json of format 1. Only here is anything guessed from a name."""

import re
from typing import Any

from plugwire.spec import ROLES

_WORDS = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FAILING = {"error", "fail", "failed", "failure"}
_DRASTIC = re.compile(
    "shut|exit|quit|stop|close|kill|restart|reset|delete|remove|log.?out|disconnect|bye",
    re.IGNORECASE,
)

Manifest = dict[str, Any]


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{each}`" for each in names)


def _sends(manifest: Manifest, role: str, name: str) -> bool:
    return manifest["messages"].get(name, {}).get("from") in (role, "both")


def _add_failures(manifest: Manifest) -> list[str]:
    messages = manifest["messages"]
    answers = {each for message in messages.values() for each in message.get("answered_by", ())}
    words = {name: {each.lower() for each in _WORDS.findall(name)} for name in messages}
    failures = [name for name in messages if name in answers and words[name] & _FAILING]
    if not failures:
        return []
    manifest["failures"] = failures
    return [f"the answers {_listed(failures)} say that a request has failed"]


def _add_probes(manifest: Manifest) -> list[str]:
    assumed = []
    for role in ROLES:
        requests = [
            name
            for name, message in manifest["messages"].items()
            if _sends(manifest, role, name) and ("reply" in message or message.get("answered_by"))
        ]
        named = manifest.get("constants", {}).get(f"{role}_probe")
        drastic = [name for name in requests if _DRASTIC.search(name)]
        if named in requests:
            manifest.setdefault("probe", {})[role] = [named]
        elif drastic:
            manifest.setdefault("probe", {})[role] = [
                each for each in requests if each not in drastic
            ]
            assumed += [f"the requests {_listed(drastic)} are too drastic to be a probe"]
    return assumed


def _add_life_cycle(manifest: Manifest) -> list[str]:
    """That of the Language Server Protocol, as far as the messages have its names."""
    messages, states, assumed = manifest["messages"], {}, []
    ready: Manifest = {"host": {"*": "ready"}, "plugin": {"*": "ready"}}
    if _sends(manifest, "host", "initialize") and "reply" in messages["initialize"]:
        rules = {"host": "RPC-INITIALIZE", "plugin": "RPC-READY"}
        is_confirmed = _sends(manifest, "host", "initialized")
        outcomes = {"initialize.reply": "answered" if is_confirmed else "ready"}
        states["new"] = {"host": {"initialize": "opening"}, "rules": rules}
        states["opening"] = {"plugin": outcomes | {"initialize.error": "new"}, "rules": rules}
        ready["rules"] = {"host": "RPC-INITIALIZE"}
        assumed += ["the host begins with `initialize`, and nothing else is sent until its result"]
        if is_confirmed:
            states["answered"] = {"host": {"initialized": "ready"}, "plugin": {"*": "answered"}}
            assumed += ["the host then sends `initialized`"]
    states["ready"] = ready
    if _sends(manifest, "host", "shutdown") and _sends(manifest, "host", "exit"):
        ready["host"] |= {"shutdown": "closing", "exit": "ended"}
        ready["exit_codes"] = [0, 1]
        states["closing"] = {"host": {"exit": "ended"}, "plugin": {"*": "closing"}}
        states["ended"] = {"plugin": {"*": "ended"}}
        for name in ("shutdown", "exit"):
            messages[name].setdefault("ends", True)
        assumed += ["`shutdown` and then `exit` end the conversation"]
    if assumed:
        manifest["states"] = states
    return assumed


def upgrade(manifest: Manifest, envelope: str) -> list[str]:
    """Changes `manifest`, and returns what it has assumed."""
    assumed = _add_failures(manifest) + _add_probes(manifest)
    if envelope == "jsonrpc":
        manifest["cancel"] = {"message": "$/cancelRequest", "id": "/params/id"}
        assumed += _add_life_cycle(manifest)
    if not isinstance(manifest.get("constants", {}).get("reply_timeout_ms", ""), str | bool):
        manifest["answer_within_ms"] = "reply_timeout_ms"
    first = {name: manifest.pop(name) for name in ("$schema",) if name in manifest} | {"format": 2}
    last = {name: manifest.pop(name) for name in ("messages", "types") if name in manifest}
    middle = {name: manifest.pop(name) for name in list(manifest)}
    manifest |= first | middle | first | last
    return assumed

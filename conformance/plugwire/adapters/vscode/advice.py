"""What an extension's manifest suggests, if the extension does not connect."""

import re
from collections.abc import Container, Iterator
from typing import Any

from plugwire.engine.system import shell_words

_PORT_NAME = re.compile(r"(?:(?<![a-z])port|Port|PORT)(?:_?[nN]umber)?$")
_URL_NAME = re.compile(r"(?:url|uri|endpoint|address)$", re.IGNORECASE)
_ADDRESS = re.compile(r"((?:\w+://)?(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d+)?(/\S*)?")
_CONNECTS = re.compile(r"(?<!dis)connect|(?<!re)start", re.IGNORECASE)
_MOST = 3


def _objects(value: Any) -> list[dict[str, Any]]:
    """A manifest may have one in place of a list."""
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is dict]


def _contributed(manifest: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    return [
        each for part in _objects(manifest.get("contributes")) for each in _objects(part.get(kind))
    ]


def _port_settings(manifest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with the value that leads to the runner."""
    for section in _contributed(manifest, "configuration"):
        for key, schema in (
            item for each in _objects(section.get("properties")) for item in each.items()
        ):
            default = schema.get("default") if isinstance(schema, dict) else None
            address = _ADDRESS.fullmatch(default) if isinstance(default, str) else None
            if _PORT_NAME.search(key) and not isinstance(default, bool):
                yield key, "{port}"
            elif address and (":" in address[0].removeprefix("[::1]") or _URL_NAME.search(key)):
                yield key, f"{address[1]}:{{port}}{address[2] or ''}"


def on_silence(manifest: dict[str, Any], given: Container[str], runs_commands: bool) -> str:
    """`given` are the keys of the settings that the user has thought of."""
    settings = [
        shell_words(["--setting", f"{key}={value}"])
        for key, value in _port_settings(manifest)
        if key not in given
    ]
    commands = [
        shell_words(["--vscode-run", id])
        for each in _contributed(manifest, "commands")
        if isinstance(id := each.get("command"), str) and _CONNECTS.search(id) and not runs_commands
    ]
    ways = {"takes its port from a setting": settings, "waits for a command": commands}
    return "".join(
        f"; if it {way}, try {' or '.join(options[:_MOST])}"
        for way, options in ways.items()
        if options
    )

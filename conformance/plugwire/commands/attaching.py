"""The options for a testee that is running already."""

import re
from argparse import Namespace
from pathlib import Path
from urllib.parse import urlsplit

from plugwire import bindings
from plugwire.engine.settings import Attachment
from plugwire.errors import UsageError
from plugwire.protocol import Protocol
from plugwire.spec import OTHER_ROLE

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def port_of(url: str, protocol: Protocol) -> int:
    try:
        parts = urlsplit(
            url if "//" in url else f"//localhost:{url}" if url.isdigit() else f"//{url}"
        )
        port = parts.port or protocol.discovery.get("default_port")
    except ValueError as error:
        raise UsageError(f"--connect {url}: {error}") from None
    path = protocol.discovery.get("path", "/")
    faults = {
        "the URL must begin with ws:// or http://, since TLS is not supported": parts.scheme
        not in ("", "ws", "http"),
        f"the host must be on this machine, at one of {', '.join(_LOOPBACK)}": parts.hostname
        not in _LOOPBACK,
        "it has no port": not port,
        f"the path of {protocol.name} is {path}": parts.path.rstrip("/")
        not in ("", path.rstrip("/")),
    }
    if fault := next((text for text, applies in faults.items() if applies), None):
        raise UsageError(f"--connect {url}: {fault}")
    return int(port or 0)


def _workspace(folder: Path | None) -> Path | None:
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        if folder and any(folder.iterdir()):
            raise UsageError(
                f"--workspace {folder}: it must be empty, since cases fill and clear it"
            )
    except OSError as error:
        raise UsageError(f"--workspace {folder}: {error.strerror}") from None
    return folder.resolve() if folder else None


def check_combination(arguments: Namespace, protocol: Protocol) -> None:
    option = "--attach" if arguments.attach else "--connect"
    binding = bindings.of(protocol)
    role = OTHER_ROLE[binding.listener] if arguments.attach else binding.listener
    starting = ["command", "vscode", "extension", "env", "setting", "port_from"]
    starting += ["vscode_shim", "vscode_run", "vscode_skip"]
    faults = {
        "give --attach or --connect, not both": arguments.attach and arguments.connect,
        f"{option} needs --role {role}": arguments.role != role,
        f"{protocol.name} has no port for {option}": binding.framing,
        f"{option} starts no testee, so it takes no command, --vscode, --env or the like": any(
            getattr(arguments, each) for each in starting
        ),
        "--port is for --attach; with --connect, put the port in the URL": arguments.connect
        and arguments.port,
    }
    if fault := next((text for text, applies in faults.items() if applies), None):
        raise UsageError(fault)


def check_url(arguments: Namespace, protocol: Protocol) -> None:
    """No message repeats the URL, which may hold a token."""
    try:
        parts = urlsplit(arguments.url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError as error:
        raise UsageError(f"--url: {error}") from None
    others = ("command", "vscode", "extension", "env", "port_from", "port_env", "attach", "connect")
    is_exposed = parts.scheme == "http" and parts.hostname not in _LOOPBACK
    faults = {
        "it must begin with http:// or https://, and name a host": not is_sound,
        "it must be in ASCII, without white space": not re.fullmatch("[!-~]+", arguments.url),
        "give credentials with --header, and not in the URL": parts.username is not None,
        "--header needs an https:// URL for another machine": arguments.header and is_exposed,
        f"it needs --transport {bindings.FOR_URLS}": protocol.binding != bindings.FOR_URLS,
        "it tests a server, so --role must name the server": arguments.role
        != bindings.of(protocol).listener,
        "it starts no testee, so it takes no command, --env or the like": any(
            getattr(arguments, each) for each in others
        ),
    }
    if fault := next((text for text, applies in faults.items() if applies), None):
        raise UsageError(f"--url: {fault}")


def attachment(arguments: Namespace, protocol: Protocol) -> Attachment | None:
    if not arguments.attach and not arguments.connect:
        return None
    port = port_of(arguments.connect, protocol) if arguments.connect else arguments.port
    if port and port == arguments.driver_port:
        raise UsageError(
            f"--driver-port {port} is the protocol's own port; give the driver another"
        )

    def announce(variables: dict[str, str]) -> None:
        who = "the editor" if arguments.attach else "a host that is yet to start"
        lines = (f"  {name}={value}" for name, value in variables.items())
        print(f"Set these for {who}:", "", *lines, "", sep="\n", flush=True)

    return Attachment(
        port, arguments.driver_port, _workspace(arguments.workspace), announce, arguments.attach
    )

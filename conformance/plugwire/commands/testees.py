"""The options about the testee, which several commands share."""

import asyncio
import contextlib
import os
from argparse import Namespace
from collections.abc import Callable

from plugwire import bindings, hiding, options, profiles, spec
from plugwire.adapters import roo, vscode
from plugwire.codec import cases as codec_cases
from plugwire.commands import attaching
from plugwire.engine import run, system
from plugwire.engine.case import Profile
from plugwire.engine.settings import Fill, Settings
from plugwire.engine.stage import Stage
from plugwire.errors import UsageError, suggestion
from plugwire.protocol import Protocol

_EDITOR_START = 300
"""Seconds for a person to start an editor."""
_AT_A_URL = 6
"""Cases at once, for a server that others may be using."""


def profile_of(arguments: Namespace) -> Profile:
    """Also reads --role, which may be the protocol's own name for one, and --transport."""
    is_codec = arguments.role == codec_cases.ROLE
    if getattr(arguments, "url", None) and not arguments.transport:
        arguments.transport = bindings.FOR_URLS
    profile = (
        codec_cases.find(arguments.profile)
        if is_codec
        else profiles.find(arguments.profile, arguments.transport)
    )
    protocol = profile.protocol
    hiding.keep_public([protocol.name, *protocol.schemas, *protocol.role_names.values()])
    for name in (each for each in options.OWN if each not in profile.options):
        if getattr(arguments, name, None):
            raise UsageError(f"{profile.name} takes no --{name.replace('_', '-')}")
    profile.check_options({name: getattr(arguments, name, ()) for name in profile.options})
    arguments.role = arguments.role and protocol.role_named(arguments.role)
    if arguments.role not in (None, *spec.ROLES) and (
        not is_codec or arguments.subcommand in ("versions", "mock")
    ):
        names = [*protocol.role_names.values()]
        hint = suggestion(arguments.role, [*names, *spec.ROLES])
        raise UsageError(
            f"--role {arguments.role}: {protocol.name} has {' and '.join(names)}{hint}"
        )
    transports = profile.transports or protocol.bindings
    if arguments.transport and arguments.transport not in transports:
        known = transports if len(transports) > 1 else [f"only one, {protocol.binding}"]
        raise UsageError(
            f"--transport {arguments.transport}: {profile.name} has {' and '.join(known)}"
        )
    return profile


def surveyed(profile: Profile, arguments: Namespace) -> Profile:
    """Of a profile that stands for several: the one that the testee speaks."""

    async def learn(given: Settings) -> str | None:
        async with Stage(profile, given).opened() as stage:
            await run.survey(stage)
            return stage.learned.get("profile")

    if profile.revision_in is None:
        return profile
    with contextlib.ExitStack() as tidy:
        name = asyncio.run(learn(settings(arguments, tidy)))
    return profiles.find(name, arguments.transport) if name else profile


def check_combination(arguments: Namespace, protocol: Protocol) -> None:
    if arguments.header and bindings.of(protocol).framing:
        raise UsageError("--header needs --url, or a transport with HTTP")
    if arguments.url:
        attaching.check_url(arguments, protocol)
        return
    if arguments.attach or arguments.connect:
        attaching.check_combination(arguments, protocol)
        return
    binding = bindings.of(protocol)
    uses_port = arguments.vscode or arguments.port_env or arguments.port_from
    takes_vscode = arguments.role == "plugin" and not binding.framing
    or_extension = ", or give --vscode DIR" if takes_vscode else ""
    faults = {
        f"{protocol.name} has no port for --vscode, --port-env or --port-from": uses_port
        and binding.framing,
        f"name the program to test: put its command after `--`{or_extension}": not arguments.command
        and not arguments.vscode
        and not arguments.extension,
        "--extension is for a plugin of the profile roo": arguments.extension
        and (protocol.name != "roo" or arguments.role != "plugin"),
        "give `-- COMMAND...` or --extension DIR, not both": arguments.command
        and arguments.extension,
        "give `-- COMMAND...` or --vscode DIR, not both": arguments.command and arguments.vscode,
        f"--vscode tests a plugin, not a {arguments.role}": arguments.vscode
        and arguments.role != "plugin",
        "--setting and --vscode-shim need --vscode": (arguments.setting or arguments.vscode_shim)
        and not arguments.vscode,
        "--vscode-run and --vscode-skip need --vscode": not arguments.vscode
        and (arguments.vscode_run or arguments.vscode_skip),
        "--port, --driver-port and --workspace need --attach or --connect": arguments.port
        or arguments.driver_port
        or arguments.workspace,
        f"--port-from needs --role {binding.listener}": arguments.port_from
        and arguments.role != binding.listener,
    }
    for fault, applies in faults.items():
        if applies:
            raise UsageError(fault)


def command_line(arguments: Namespace, *more: str) -> str:
    """To run it again. It has only the options that can change an outcome, and no secret."""
    withheld = [each for each in arguments.values_in_file if not hiding.is_placeholder(each[1])]

    def assignments(flag: str, given: list[tuple[str, str]]) -> list[tuple[str, str]]:
        return [
            (flag, f"{name}={value}" if not value or hiding.is_placeholder(value) else name)
            for name, value in dict(given).items()
            if (name, value) not in withheld
        ]

    valued = [
        ("--role", arguments.role if arguments.role != "plugin" else None),
        ("--vscode", arguments.vscode),
        ("--extension", arguments.extension),
        *(("--vscode-shim", each) for each in arguments.vscode_shim),
        *(("--vscode-run", each) for each in arguments.vscode_run),
        *(("--vscode-skip", each) for each in arguments.vscode_skip),
        ("--values-from", arguments.values_from if withheld else None),
        *assignments("--setting", arguments.setting),
        *assignments("--env", arguments.env),
        ("--connect", arguments.connect and hiding.command([arguments.connect])[0]),
        ("--url", arguments.url and hiding.command([arguments.url])[0]),
        *(("--header", name) for name in dict(arguments.header)),
        *(("--call", f"{name}={given}" if given else name) for name, given in arguments.call),
        *(("--file", each) for each in arguments.file),
        ("--language-id", arguments.language_id),
        ("--init-options", arguments.init_options),
        ("--port", arguments.port),
        ("--driver-port", arguments.driver_port),
        ("--workspace", arguments.workspace),
        ("--transport", arguments.transport),
        ("--port-env", arguments.port_env),
        ("--port-from", arguments.port_from and arguments.port_from.pattern),
        ("--start-timeout", arguments.start_timeout and f"{arguments.start_timeout:g}"),
        ("--time-scale", f"{arguments.time_scale:g}" if arguments.time_scale != 1 else None),
    ]
    # The file would fill in what the line leaves at its default, such as the role.
    has_file = arguments.subcommand == "test" and options.SETTINGS_FILE.exists()
    meets_settings = has_file and not withheld
    words = [
        "plugwire",
        arguments.subcommand,
        arguments.profile,
        *(["--no-config"] if meets_settings else []),
        *(["--strict"] if arguments.strict else []),
        *(["--attach"] if arguments.attach else []),
    ]
    for flag, value in valued:
        if value is not None:
            words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    command = ["--", *hiding.command(arguments.command)] if arguments.command else []
    return system.shell_words([*words, *more, *command])


def name(arguments: Namespace) -> str:
    """For the head of a report."""
    if folder := arguments.vscode or arguments.extension:
        return str(folder)
    words = hiding.command(arguments.command or [arguments.connect or ""])
    return "an editor that was running" if arguments.attach else system.shell_words(words)


def settings(arguments: Namespace, tidy: contextlib.ExitStack) -> Settings:
    hiding.keep_inherited(os.environ)
    hiding.keep_values(arguments.env + arguments.setting)
    hiding.command([*arguments.command, arguments.connect or "", arguments.url or ""])
    hiding.keep_headers(arguments.header)
    extension_command = roo.command(arguments.extension) if arguments.extension else []
    env = dict(arguments.env)
    if arguments.extension:
        env[roo.FOLDER_VARIABLE] = str(arguments.extension.resolve())

    def own_command(fill: Fill) -> list[str]:
        return extension_command or [fill(word) for word in arguments.command]

    command: Callable[[Fill], list[str]] = own_command
    advice = ""
    if arguments.vscode:
        command, advice = tidy.enter_context(vscode.prepare(arguments))
    templates = [*arguments.command, *(value for _, value in arguments.env + arguments.setting)]
    return Settings(
        role=arguments.role,
        command=command,
        env=env,
        advice=advice,
        port_in_template=any("{port}" in each for each in templates),
        port_env=arguments.port_env,
        port_from=arguments.port_from,
        start_timeout=arguments.start_timeout
        or (_EDITOR_START if arguments.attach else Settings.start_timeout),
        time_scale=arguments.time_scale,
        jobs=arguments.jobs or (_AT_A_URL if arguments.url else None),
        strict=arguments.strict,
        transport=arguments.transport,
        own={name: getattr(arguments, name) for name in options.OWN},
    )

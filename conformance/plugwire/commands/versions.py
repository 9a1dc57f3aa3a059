"""plugwire versions"""

import asyncio
import contextlib
import os
import re
import shlex
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from plugwire import hiding
from plugwire.commands import outputs, testees
from plugwire.engine import system
from plugwire.engine.case import Profile
from plugwire.engine.run import run_cases
from plugwire.errors import Exit, UsageError
from plugwire.reports import github, machine, versions
from plugwire.reports.summary import Run, Summary
from plugwire.reports.terminal import Terminal
from plugwire.suites.versions import pairs, rows
from plugwire.suites.versions.meeting import Meeting

_LABELLED = re.compile(r"(?P<label>[\w.@+:/-]+)=(?P<command>.*)", re.DOTALL)


def _counting_versions(profile: Profile) -> Profile:
    """No case of a folder's own suite covers them, but the rows do."""
    rules = {
        id: replace(each, waivers={})
        for id, each in profile.further_rules.items()
        if id.startswith("VER-")
    }
    return (
        profile
        if profile.is_shipped
        else replace(profile, further_rules={**profile.further_rules, **rules})
    )


def _check_rows(profile: Profile, arguments: Namespace) -> Exit:
    # A published specification has rules of its own in the place of spec/versioning.md.
    has_rows = profile.is_shipped or not profile.version_cases
    if has_rows and not profile.protocol.handshake:
        raise UsageError(
            f"{arguments.profile} has no handshake, so it has no versions to check; "
            "--host and --plugin pair real builds all the same"
        )
    arguments.role = arguments.role or "plugin"
    testees.check_combination(arguments, profile.protocol)
    meetings: dict[str, Meeting] = {}
    peers = rows.rows_of(profile.protocol, arguments.role) if has_rows else []
    cases = [
        replace(
            rows.case_of(row, arguments.role, meetings=meetings),
            role=arguments.role,
            profile=profile.name,
        )
        for row in peers
    ]
    if profile.version_cases:
        cases += [
            each for each in profile.cases([arguments.role]) if each.name in profile.version_cases
        ]
    if not cases:
        raise UsageError(
            f"{arguments.profile} has no version checks for that role; try the other --role"
        )
    terminal = Terminal()
    began = time.monotonic()
    with contextlib.ExitStack() as tidy:
        settings = testees.settings(arguments, tidy)
        outputs.check(arguments)
        results = asyncio.run(run_cases(profile, cases, settings, lambda _: None))
    about = Run.of(
        _counting_versions(profile) if has_rows else profile,
        arguments.role,
        arguments.time_scale,
        lambda _: testees.command_line(arguments),
    )
    scope = "VER-" if has_rows else ""
    summary = Summary(about, results, {}, time.monotonic() - began, no_skips=False, scope=scope)
    # A row that the wire cannot decide leaves the question open, unlike one that does not exist.
    summary = replace(summary, no_skips=any(each.reason == rows.UNDECIDED for each in results))
    with outputs.written(
        arguments,
        lambda: versions.rows_as_json(summary, peers, meetings),
        lambda: machine.as_junit(summary),
    ):
        versions.print_rows(summary, peers, meetings)
        terminal.conclude(summary, with_requirements=False)
    return summary.exit_code


def _builds(role: str, texts: Sequence[str], arguments: Namespace) -> list[pairs.Build]:
    builds: dict[str, pairs.Build] = {}
    for text in texts:
        match = _LABELLED.fullmatch(text)
        label, command = (match["label"], match["command"]) if match else (text, text)
        try:
            # A backslash is part of a path on Windows.
            words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise UsageError(f"--{role} {text}: {error}") from None
        if (shown := hiding.command(words)) != words and not match:
            label = system.shell_words(shown)
        if not words or label in builds:
            raise UsageError(
                f"--{role} {text}: {'it is given twice' if words else 'it has no command'}"
            )
        own = {"role": role, "command": words, "port_env": None}
        own |= {} if role == "host" else {"port_from": None, "port_env": arguments.port_env}
        settings = testees.settings(Namespace(**vars(arguments) | own), contextlib.ExitStack())
        builds[label] = pairs.Build(label, settings)
    return list(builds.values())


def _check_pairs(profile: Profile, arguments: Namespace) -> Exit:
    if not arguments.hosts or not arguments.plugins:
        raise UsageError("pairing needs both --host and --plugin")
    testee = arguments.command or arguments.vscode or arguments.extension
    if testee or arguments.role or arguments.setting:
        raise UsageError(
            "--host and --plugin cannot be combined with --role, --setting or any other testee"
        )
    hosts = _builds("host", arguments.hosts, arguments)
    plugins = _builds("plugin", arguments.plugins, arguments)
    outputs.check(arguments)
    found = asyncio.run(pairs.try_pairs(profile, hosts, plugins, arguments.jobs))
    with outputs.written(
        arguments,
        lambda: versions.pairs_as_json(profile.protocol, found),
        lambda: versions.pairs_as_junit(profile.protocol, found),
    ):
        versions.print_pairs(found)
    return versions.exit_code(found)


def run(arguments: Namespace) -> Exit:
    profile = testees.profile_of(arguments)
    is_pairing = arguments.hosts or arguments.plugins
    with github.no_commands():
        return (_check_pairs if is_pairing else _check_rows)(profile, arguments)

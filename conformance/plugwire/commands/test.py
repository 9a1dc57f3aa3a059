"""plugwire test"""

import asyncio
import contextlib
import fnmatch
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from plugwire import profiles
from plugwire.adapters import vscode
from plugwire.engine import system
from plugwire.engine.case import QUICK_SECONDS, Case
from plugwire.engine.run import run_cases
from plugwire.engine.settings import Fill, Settings
from plugwire.errors import Exit, UsageError, suggestion
from plugwire.reports import machine
from plugwire.reports.summary import NOT_PICKED, Run, Summary
from plugwire.reports.terminal import Terminal


def _check_combination(arguments: Namespace) -> None:
    faults = {
        "give the testee as `-- COMMAND...` or as --vscode DIR": not arguments.command
        and not arguments.vscode,
        "give `-- COMMAND...` or --vscode DIR, not both": arguments.command and arguments.vscode,
        "--vscode tests a plugin, not a host": arguments.vscode and arguments.role == "host",
        "--setting and --vscode-shim need --vscode": (arguments.setting or arguments.vscode_shim)
        and not arguments.vscode,
        "--port-from needs --role host": arguments.port_from and arguments.role != "host",
    }
    for fault, applies in faults.items():
        if applies:
            raise UsageError(fault)


def _matching(cases: Sequence[Case], pattern: str) -> list[Case]:
    """A whole id or name picks that case alone, even if it is part of a longer one."""
    exact = [case for case in cases if pattern in (case.id, case.name, *case.covers)]
    found = exact or [case for case in cases if fnmatch.fnmatch(case.id, f"*{pattern.lower()}*")]
    if not found:
        raise UsageError(
            f"-k {pattern} matches no case{suggestion(pattern, (case.name for case in cases))}"
        )
    return found


def _left_out(cases: Sequence[Case], arguments: Namespace) -> dict[Case, str]:
    wanted = {case for pattern in arguments.patterns for case in _matching(cases, pattern)} or set(
        cases
    )
    left_out = {case: NOT_PICKED for case in cases if case not in wanted}
    if arguments.quick:
        left_out |= {case: "left out by --quick" for case in wanted if case.waits > QUICK_SECONDS}
    if len(left_out) == len(cases):
        raise UsageError("--quick leaves out every case that -k picks")
    return left_out


def _rerun(arguments: Namespace) -> Callable[[Case], str]:
    """Only the options that can change an outcome."""
    valued = [
        ("--role", arguments.role if arguments.role != "plugin" else None),
        ("--vscode", arguments.vscode),
        *(("--vscode-shim", each) for each in arguments.vscode_shim),
        *(("--setting", "=".join(each)) for each in arguments.setting),
        *(("--env", "=".join(each)) for each in arguments.env),
        ("--port-env", arguments.port_env),
        ("--port-from", arguments.port_from and arguments.port_from.pattern),
        ("--start-timeout", arguments.start_timeout and f"{arguments.start_timeout:g}"),
        ("--time-scale", f"{arguments.time_scale:g}" if arguments.time_scale != 1 else None),
    ]
    words = ["plugwire", "test", arguments.profile, *(["--strict"] if arguments.strict else [])]
    for flag, value in valued:
        if value is not None:
            words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    command = ["--", *arguments.command] if arguments.command else []
    return lambda case: system.shell_words([*words, "-k", case.name, *command])


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _settings(arguments: Namespace, tidy: contextlib.ExitStack) -> Settings:
    def own_command(fill: Fill) -> list[str]:
        return [fill(word) for word in arguments.command]

    command: Callable[[Fill], list[str]] = own_command
    if arguments.vscode:
        command = tidy.enter_context(
            vscode.prepare(arguments.vscode, dict(arguments.setting), arguments.vscode_shim)
        )
    templates = [*arguments.command, *(value for _, value in arguments.env + arguments.setting)]
    return Settings(
        role=arguments.role,
        command=command,
        env=dict(arguments.env),
        port_in_template=any("{port}" in each for each in templates),
        port_env=arguments.port_env,
        port_from=arguments.port_from,
        start_timeout=arguments.start_timeout or Settings.start_timeout,
        time_scale=arguments.time_scale,
        jobs=arguments.jobs,
        strict=arguments.strict,
    )


def run(arguments: Namespace) -> Exit:
    profile = profiles.find(arguments.profile)
    _check_combination(arguments)
    every_case = profile.cases([arguments.role])
    left_out = _left_out(every_case, arguments)
    cases = [case for case in every_case if case not in left_out]
    reports = [
        (path, render)
        for path, render in ((arguments.json, machine.as_json), (arguments.junit, machine.as_junit))
        if path
    ]

    terminal = Terminal()
    began = time.monotonic()
    with contextlib.ExitStack() as tidy:
        settings = _settings(arguments, tidy)
        # Now, so that a bad path costs no run, and an old report cannot pass for this one's.
        for path, _ in reports:
            _write(path, "")
        show = tidy.enter_context(terminal.progress(len(cases)))
        results = asyncio.run(run_cases(profile, cases, settings, show))

    about = Run(profile, arguments.role, arguments.time_scale, _rerun(arguments))
    summary = Summary(about, results, left_out, time.monotonic() - began, arguments.no_skips)
    for path, render in reports:
        _write(path, render(summary))
    terminal.conclude(summary)
    return summary.exit_code

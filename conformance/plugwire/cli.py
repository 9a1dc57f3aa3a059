"""The command line. Each subcommand's code is imported only when it runs."""

import argparse
import importlib
import io
import math
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from plugwire.errors import Exit, UsageError
from plugwire.reports.text import harmless

_EXIT_CODES = "exit codes: 0 fine, 1 findings, 2 wrong usage or unreadable input, 3 no verdict"
_PROFILE_HELP = "a name such as codehydra, or a protocol folder"
_REPORTS = {"json": "JSON", "junit": "JUnit XML", "html": "a web page"}
_TEST_EPILOG = f"""\
{{port}} and {{workspace}} are replaced in COMMAND, --env and --setting.

examples:
  plugwire test codehydra --vscode ./my-extension
  plugwire test roo --extension ./my-detector
  plugwire test codehydra --quick -- python my_plugin.py
  plugwire test codehydra --role host --junit report.xml -- ./my-host --port {{port}}
  plugwire test ./my-protocol --role codec -- ./my-codec

{_EXIT_CODES}"""
_VERSIONS_EPILOG = f"""\
A CMD is split into words as a shell would, but no shell runs it.

examples:
  plugwire versions hivesync --role host -- ./my-host
  plugwire versions hivesync --host ./my-host --plugin 'v1=node v1.js' --plugin 'v2=node v2.js'

{_EXIT_CODES}"""


def _positive(convert: Callable[[str], float]) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            value = convert(text)
        except ValueError:
            value = math.nan
        if not 0 < value <= 1e6:
            kind = "a whole number" if convert is int else "a number"
            raise argparse.ArgumentTypeError(f"{text!r} is not {kind} above 0 and up to a million")
        return value

    return read


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def _variable(text: str) -> str:
    if not text or "=" in text:
        raise argparse.ArgumentTypeError(f"{text!r} is not the name of a variable")
    return text


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print("plugwire", importlib.import_module("importlib.metadata").version("plugwire"))
        parser.exit()


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _add_report_arguments(parser: argparse.ArgumentParser, kinds: Sequence[str]) -> None:
    add = parser.add_argument_group("reports").add_argument
    for kind in kinds:
        add(f"--{kind}", metavar="FILE", type=Path, help=f"write one as {_REPORTS[kind]}")


def _add_testee_arguments(parser: argparse.ArgumentParser, roles: Sequence[str]) -> None:
    add = parser.add_argument_group("the testee").add_argument
    add("--role", choices=roles, help="what it is (default: plugin)")
    add("--vscode", metavar="DIR", type=Path, help="a VS Code extension: its folder, or a .vsix")
    add("--extension", metavar="DIR", type=Path, help="a roo extension's folder")
    add(
        "--vscode-shim",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a module that adds members to `vscode`",
    )
    add(
        "--setting",
        metavar="KEY=VALUE",
        type=_assignment,
        action="append",
        default=[],
        help="an editor setting, for --vscode",
    )
    add(
        "--env",
        metavar="NAME=VALUE",
        type=_assignment,
        action="append",
        default=[],
        help="a variable to set for it",
    )
    add(
        "--port-env",
        metavar="NAME",
        type=_variable,
        help="another name for the variable with the port",
    )
    add(
        "--port-from",
        metavar="REGEX",
        type=_pattern,
        help="finds the port in a line that a host prints",
    )
    add(
        "--start-timeout",
        metavar="S",
        type=_positive(float),
        help="seconds until it must speak (default: 20)",
    )

    add(
        "--jobs",
        metavar="N",
        type=_positive(int),
        help="testees alive at once (default: by free memory)",
    )
    add(
        "--time-scale",
        metavar="X",
        type=_positive(float),
        default=1,
        help="divide the protocol's timers by X",
    )
    add("--strict", action="store_true", help="a broken SHOULD fails too")


def _add_test_arguments(test: argparse.ArgumentParser) -> None:
    test.usage = (
        "plugwire test PROFILE [OPTION...] (-- COMMAND... | --vscode DIR | --extension DIR)"
    )
    test.add_argument("profile", metavar="PROFILE", nargs="?", help=_PROFILE_HELP)
    test.add_argument(
        "--config", metavar="FILE", type=Path, help="settings (default: plugwire.toml)"
    )
    test.add_argument("--no-config", action="store_true", help="read no settings")
    _add_testee_arguments(test, ["plugin", "host", "codec"])
    test.set_defaults(role="plugin")
    add = test.add_argument_group("the cases").add_argument
    add(
        "-k",
        metavar="PATTERN",
        dest="patterns",
        action="append",
        default=[],
        help="part of a case's id, a glob, or a requirement",
    )
    add("--quick", action="store_true", help="leave out those that wait on timers for over 3 s")
    add("--transport", metavar="NAME", help="the only one that it speaks, such as websocket")
    add("--no-skips", action="store_true", help="a skipped case gives exit code 3")
    add("--shard", metavar="I/N", type=_shard, help="run only the Ith of N parts")
    add("--known-failures", metavar="FILE", type=Path, help="the cases that are expected to fail")
    add("--update-known-failures", action="store_true", help="write this run's into that file")
    _add_report_arguments(test, list(_REPORTS))


def _add_versions_arguments(versions: argparse.ArgumentParser) -> None:
    versions.usage = (
        "plugwire versions PROFILE [OPTION...] (-- COMMAND... | --vscode DIR)\n"
        "       plugwire versions PROFILE [OPTION...] --host [LABEL=]CMD --plugin [LABEL=]CMD"
    )
    versions.add_argument("profile", metavar="PROFILE", help=_PROFILE_HELP)
    _add_testee_arguments(versions, ["plugin", "host"])
    _add_report_arguments(versions, ["json", "junit"])
    versions.set_defaults(transport=None)
    add = versions.add_argument_group("pairing real builds").add_argument
    for role in ("host", "plugin"):
        add(
            f"--{role}",
            metavar="[LABEL=]CMD",
            dest=f"{role}s",
            action="append",
            default=[],
            help=f"a build of the {role}; repeatable",
        )


def _parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }
    parser = argparse.ArgumentParser(
        prog="plugwire",
        description="Tests a plugin or host, in any language, against its protocol's spec.",
        epilog=f"example: plugwire test codehydra --vscode ./my-extension\n\n{_EXIT_CODES}",
        **style,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    add = parser.add_subparsers(dest="subcommand", required=True).add_parser
    _add_test_arguments(add("test", help="run a profile's cases", epilog=_TEST_EPILOG, **style))
    _add_versions_arguments(
        add("versions", help="check version handshakes", epilog=_VERSIONS_EPILOG, **style)
    )

    merge = add(
        "merge",
        help="join the JSON reports of shards",
        epilog=f"example: plugwire merge shard-*.json --html report.html\n\n{_EXIT_CODES}",
        **style,
    )
    merge.add_argument("reports", metavar="REPORT", type=Path, nargs="+")
    _add_report_arguments(merge, list(_REPORTS))

    listing = add(
        "list",
        help="list the profiles, or one's cases",
        epilog="example: plugwire list codehydra",
        **style,
    )
    listing.add_argument("profile", metavar="PROFILE", nargs="?")
    listing.add_argument("--role", choices=["plugin", "host"])

    explain = add(
        "explain",
        help="describe a case or a requirement",
        epilog="example: plugwire explain CH-ACK",
        **style,
    )
    explain.add_argument("subject", metavar="CASE_OR_REQUIREMENT")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    split = words.index("--") if "--" in words else len(words)
    arguments = _parser().parse_args(words[:split])
    arguments.command = words[split + 1 :]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments.subcommand == "test":
            config = importlib.import_module("plugwire.config")
            arguments = config.apply(arguments, words[1:split], _add_test_arguments)
        code: Exit = importlib.import_module(f"plugwire.commands.{arguments.subcommand}").run(
            arguments
        )
        sys.stdout.flush()
    except UsageError as error:
        print(f"plugwire: {harmless(str(error))}", file=sys.stderr)
        return Exit.USAGE
    except KeyboardInterrupt:
        return Exit.NO_VERDICT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.NO_VERDICT
    return code

"""The options that several commands, plugwire.toml and the pytest plugin share."""

import argparse
import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from plugwire import strict_json

PROFILE_HELP = "a built-in protocol (see `plugwire list`), or a protocol folder"
NO_PROFILE = "give a PROFILE, on the command line or in plugwire.toml"
SETTINGS_FILE = Path("plugwire.toml")
REPORTS = {"json": "JSON", "junit": "JUnit XML", "html": "a web page"}


def positive(convert: Callable[[str], float]) -> Callable[[str], float]:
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


def _assignment(variable_of: Callable[[str], str]) -> Callable[[str], tuple[str, str]]:
    """A name alone gets its value from a variable. A command that a report shows has only names."""

    def read(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not name:
            raise argparse.ArgumentTypeError("it must be of the form NAME=VALUE")
        if not equals and variable_of(name) not in os.environ:
            raise argparse.ArgumentTypeError(
                f"{name} has no value: give it as NAME=VALUE, or set the variable "
                f"{variable_of(name)} (a rerun command leaves values out, as they may be secret)"
            )
        return name, value if equals else os.environ[variable_of(name)]

    return read


def _variable_of_setting(key: str) -> str:
    return f"PLUGWIRE_SETTING_{re.sub('[^A-Za-z0-9]', '_', key).upper()}"


def variable(text: str) -> str:
    if not text or "=" in text:
        raise argparse.ArgumentTypeError(f"{text!r} is not the name of a variable")
    return text


def pointer(text: str) -> str:
    if not re.fullmatch("(/([^/~]|~[01])*)+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a JSON Pointer, such as /type")
    return text


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None


def port(text: str) -> int:
    if not (re.fullmatch("[0-9]{1,5}", text) and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 1 to 65535")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _json_object(text: str) -> str:
    if not isinstance(strict_json.parsed(text), dict):
        raise argparse.ArgumentTypeError(f"{text!r} is not a JSON object")
    return text


def _call(text: str) -> tuple[str, str]:
    name, equals, arguments = text.partition("=")
    return name, _json_object(arguments) if equals else ""


def variable_of_header(name: str) -> str:
    return f"PLUGWIRE_HEADER_{re.sub('[^A-Za-z0-9]', '_', name).upper()}"


def _header(text: str) -> tuple[str, str]:
    """The message does not repeat the text, which is likely to hold a token."""
    if not re.fullmatch(r"[A-Za-z0-9_-]+(=.*)?", text, re.DOTALL):
        raise argparse.ArgumentTypeError("it must be of the form NAME=VALUE")
    name, value = _assignment(variable_of_header)(text)
    if not re.fullmatch("[ -~]*", value := value.strip()):
        raise argparse.ArgumentTypeError(f"the value of {name} must be printable ASCII")
    return name, value


def _sample(text: str) -> Path:
    if not (path := Path(text)).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    if path.stat().st_size > 1 << 20:
        raise argparse.ArgumentTypeError(f"{text} has more than 1 MiB")
    return path


OWN = ("call", "url", "header", "file", "language_id", "init_options")
"""The options that only some profiles take."""


def _add_own_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for mcp").add_argument
    add(
        "--call",
        metavar="TOOL[=JSON]",
        type=_call,
        action="append",
        default=[],
        help="also call this tool (or glob), even if it has side effects",
    )
    add("--url", metavar="URL", help="test the Streamable HTTP server at this URL")
    add(
        "--header",
        metavar="NAME[=VALUE]",
        type=_header,
        action="append",
        default=[],
        help="add this header to each HTTP request",
    )
    add = parser.add_argument_group("for lsp").add_argument
    add(
        "--file",
        metavar="FILE",
        type=_sample,
        action="append",
        default=[],
        help="a source file for the server to open, or another of its project",
    )
    add("--language-id", metavar="ID", help="the first file's language (default: by its extension)")
    add(
        "--init-options",
        metavar="JSON",
        type=_json_object,
        help="the server's `initializationOptions`",
    )


def add_report_arguments(parser: argparse.ArgumentParser, kinds: Sequence[str]) -> None:
    add = parser.add_argument_group("reports").add_argument
    for kind in kinds:
        add(f"--{kind}", metavar="FILE", type=Path, help=f"write a report as {REPORTS[kind]}")


def add_profile_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", nargs="?", help=PROFILE_HELP)
    add_config_arguments(parser)


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--config",
        metavar="FILE",
        type=Path,
        help="read options from FILE (default: plugwire.toml)",
    )
    add("--no-config", action="store_true", help="ignore plugwire.toml")
    parser.set_defaults(own_profile=None)


def add_transport_argument(add: Callable[..., object]) -> None:
    add("--transport", metavar="NAME", help="the transport to use, if the protocol has several")


def add_time_scale_argument(add: Callable[..., object]) -> None:
    add(
        "--time-scale",
        metavar="X",
        type=positive(float),
        default=1,
        help="divide the protocol's timers by X, as the program must do too",
    )


def add_testee_arguments(parser: argparse.ArgumentParser, roles: Sequence[str]) -> None:
    add = parser.add_argument_group("the program under test").add_argument
    add(
        "--role",
        metavar="ROLE",
        help=f"its role: {', '.join(roles)}, or an alias like server (default: plugin)",
    )
    add_transport_argument(add)
    add(
        "--vscode",
        metavar="DIR",
        type=Path,
        help="test the built VS Code extension in this folder or .vsix",
    )
    add("--extension", metavar="DIR", type=Path, help="test the roo extension in this folder")
    add(
        "--vscode-shim",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a JavaScript module that replaces parts of the `vscode` API",
    )
    add(
        "--vscode-run",
        metavar="ID",
        action="append",
        default=[],
        help="run this command of the extension to make it connect",
    )
    add(
        "--vscode-skip",
        metavar="GLOB",
        action="append",
        default=[],
        help="do not run the extension's commands that match GLOB",
    )
    add(
        "--setting",
        metavar="KEY[=VALUE]",
        type=_assignment(_variable_of_setting),
        action="append",
        default=[],
        help="give the VS Code extension this setting",
    )
    add(
        "--env",
        metavar="NAME[=VALUE]",
        type=_assignment(str),
        action="append",
        default=[],
        help="give the program this environment variable",
    )
    add(
        "--values-from",
        metavar="FILE",
        type=Path,
        help="take only --env and --setting from this plugwire.toml",
    )
    add(
        "--port-env",
        metavar="NAME",
        type=variable,
        help="pass the port in this environment variable",
    )
    add(
        "--port-from",
        metavar="REGEX",
        type=_pattern,
        help="find a host's port in its output with REGEX",
    )
    add(
        "--start-timeout",
        metavar="S",
        type=positive(float),
        help="wait S seconds for the program to start (default: 20)",
    )

    add(
        "--jobs",
        metavar="N",
        type=positive(int),
        help="run N copies of the program at once (default: as memory allows)",
    )
    add_time_scale_argument(add)
    add("--strict", action="store_true", help="fail on a broken SHOULD, as on a MUST")
    parser.set_defaults(attach=False, connect=None, port=None, driver_port=None, workspace=None)
    parser.set_defaults(values_in_file=[])
    _add_own_arguments(parser)


def add_test_arguments(test: argparse.ArgumentParser) -> None:
    test.usage = (
        "plugwire test PROFILE [OPTION...] (-- COMMAND... | --vscode DIR | --extension DIR)\n"
        "       plugwire test PROFILE [OPTION...] (--attach | --role host --connect URL)"
    )
    add_profile_argument(test)
    add_testee_arguments(test, ["plugin", "host", "codec"])
    test.set_defaults(role="plugin")
    add = test.add_argument_group("a program that is already running").add_argument
    add(
        "--attach",
        action="store_true",
        help="wait for a plugin to connect, and run all cases on it",
    )
    add("--connect", metavar="URL", help="run all cases on the host at URL")
    add(
        "--port",
        metavar="N",
        type=port,
        help="the port on which --attach listens (default: a free one)",
    )
    add(
        "--driver-port",
        metavar="N",
        type=port,
        help="the port for the program's driver (default: a free one)",
    )
    add("--workspace", metavar="DIR", type=Path, help="the empty folder in which the program works")
    add = test.add_argument_group("the cases").add_argument
    add(
        "-k",
        metavar="PATTERN",
        dest="patterns",
        action="append",
        default=[],
        help="run the cases with this name or requirement, or else those whose id has this "
        "text or glob; repeatable",
    )
    add("--quick", action="store_true", help="leave out the cases that wait on timers for over 3 s")
    add(
        "--fake-clock",
        action="store_true",
        help="speed up the program's clock in slow cases (Linux only)",
    )
    add(
        "--seed",
        metavar="N",
        type=int,
        default=0,
        help="the seed of the walks, which mix steps at random (default: 0)",
    )
    add(
        "--step",
        metavar="NAME",
        dest="steps",
        action="append",
        default=[],
        help="run only these steps in the walk that -k selects; repeatable",
    )
    add("--no-skips", action="store_true", help="exit with code 3 if a case is skipped")
    add("--shard", metavar="I/N", type=_shard, help="split the cases into N parts, and run part I")
    add("--known-failures", metavar="FILE", type=Path, help="accept the failures that FILE lists")
    add(
        "--update-known-failures",
        action="store_true",
        help="write this run's failures to the --known-failures file",
    )
    add_report_arguments(test, list(REPORTS))

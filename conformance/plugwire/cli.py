"""The command line. Each subcommand's code is imported only when it runs."""

import argparse
import contextlib
import importlib
import io
import keyword
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from plugwire import bindings, hiding, options
from plugwire.errors import Exit, UsageError, unexpected
from plugwire.parser import Parser
from plugwire.reports.text import harmless

_EXIT_CODES = "exit codes: 0 success, 1 findings, 2 wrong usage or unreadable input, 3 no verdict"
_TEST_EPILOG = f"""\
In COMMAND, --env and --setting, {{port}} and {{workspace}} become each case's port and folder.

examples:
  plugwire test mcp -- npx -y some-server
  plugwire test codehydra --vscode ./my-extension
  plugwire test codehydra --quick -- python my_plugin.py
  plugwire test codehydra --role host --junit report.xml -- ./my-host --port {{port}}
  plugwire test hivesync --attach --port 4455
  plugwire test ./my-protocol --role codec -- ./my-codec

{_EXIT_CODES}"""
_VERSIONS_EPILOG = f"""\
A CMD is split into words as a shell would, but no shell runs it.

examples:
  plugwire versions hivesync --role host -- ./my-host
  plugwire versions hivesync --host ./my-host --plugin 'v1=node v1.js' --plugin 'v2=node v2.js'

{_EXIT_CODES}"""

_RECORD_EPILOG = """\
COMMAND starts the plugin, and the recording ends when that exits.
Without COMMAND, start the plugin with the variable that is printed, and stop with Ctrl-C.

examples:
  plugwire record hivesync --connect ws://localhost:4455 -o session.jsonl
  plugwire record agent -o session.jsonl -- ./my-adapter      # have the host start this line"""


_FUZZ_EPILOG = f"""\
examples:
  plugwire fuzz codehydra --vscode ./my-extension
  plugwire fuzz hivesync --role host --seconds 300 --seed 1 -- ./my-host
  plugwire fuzz ./my-protocol --role codec --corpus corpus -- ./my-codec

{_EXIT_CODES}"""

_MOCK_EPILOG = f"""\
COMMAND starts the other side, and the mock ends when that exits. Otherwise stop it with Ctrl-C.

examples:
  plugwire mock hivesync --port 4455
  plugwire mock ./my-protocol --role plugin --connect ws://localhost:4455
  plugwire mock agent -- ./my-adapter
  plugwire mock agent                         # have the host start this line

{_EXIT_CODES}"""

_IMPORT_EPILOG = f"""\
SOURCE is a JSON Schema with unions of messages, a module of zod, TypeBox or pydantic, an OpenRPC
or AsyncAPI document, or the published file of MCP, LSP or DAP. A module is executed.

examples:
  plugwire import messages.py -o protocol --binding stdio-lines
  plugwire import asyncapi.yaml -o protocol --check

{_EXIT_CODES}"""


def _add_versions_arguments(versions: argparse.ArgumentParser) -> None:
    versions.usage = (
        "plugwire versions PROFILE [OPTION...] (-- COMMAND... | --vscode DIR)\n"
        "       plugwire versions PROFILE [OPTION...] --host [LABEL=]CMD --plugin [LABEL=]CMD"
    )
    options.add_profile_argument(versions)
    options.add_testee_arguments(versions, ["plugin", "host"])
    options.add_report_arguments(versions, ["json", "junit"])
    add = versions.add_argument_group("pairing real builds").add_argument
    for role in ("host", "plugin"):
        add(
            f"--{role}",
            metavar="[LABEL=]CMD",
            dest=f"{role}s",
            action="append",
            default=[],
            help=f"the command of one build of the {role}; repeatable",
        )


def _add_fuzz_arguments(fuzz: argparse.ArgumentParser) -> None:
    fuzz.usage = (
        "plugwire fuzz PROFILE [OPTION...] (-- COMMAND... | --vscode DIR | --extension DIR)"
    )
    options.add_profile_argument(fuzz)
    options.add_testee_arguments(fuzz, ["plugin", "host", "codec"])
    fuzz.set_defaults(role="plugin")
    add, seconds = fuzz.add_argument_group("the campaign").add_argument, options.positive(float)
    add("--seconds", metavar="N", type=seconds, help="search for N seconds (default: 30)")
    add(
        "--rounds",
        metavar="N",
        type=options.positive(int),
        help="stop after N sequences of messages",
    )
    add("--seed", metavar="N", type=int, help="the seed for all inputs (default: a random one)")
    add("--corpus", metavar="DIR", type=Path, help="also send and mutate this libFuzzer corpus")
    add(
        "--keep-going",
        action="store_true",
        help="continue after a finding, and report each distinct one",
    )
    add(
        "--shrink-seconds",
        metavar="N",
        type=seconds,
        default=60,
        help="shrink a finding for up to N seconds (default: 60)",
    )
    add(
        "--save",
        metavar="DIR",
        type=Path,
        default=Path(),
        help="save findings in DIR (default: the current folder)",
    )
    add("--replay", metavar="FILE", type=Path, help="only replay this saved finding")
    options.add_report_arguments(fuzz, ["json"])


def _add_record_arguments(record: argparse.ArgumentParser) -> None:
    record.usage = "plugwire record PROFILE -o FILE [OPTION...] [-- COMMAND...]"
    options.add_profile_argument(record)
    add = record.add_argument
    add(
        "-o",
        "--output",
        metavar="FILE",
        help="write the recording here; {pid} becomes the process id",
    )
    add("--connect", metavar="URL", help="the real host's URL (default: the protocol's usual port)")
    add(
        "--port",
        metavar="N",
        type=options.port,
        help="the port for the plugin (default: a free one)",
    )
    add(
        "--port-env",
        metavar="NAME",
        type=options.variable,
        help="give the plugin its port in this variable",
    )
    add("--seconds", metavar="N", type=options.positive(float), help="stop after N seconds")
    options.add_transport_argument(add)
    add("--allow-other-users", action="store_true", help="also accept other local users' programs")


def _add_mock_arguments(mock: argparse.ArgumentParser) -> None:
    mock.usage = "plugwire mock PROFILE [OPTION...] [-- COMMAND...]"
    options.add_profile_argument(mock)
    add = mock.add_argument
    add(
        "--role",
        metavar="ROLE",
        help="the role to play (default: the one that listens; with COMMAND, host)",
    )
    add("--port", metavar="N", type=options.port, help="the port to listen on, or to connect to")
    add("--connect", metavar="URL", help="connect to the server at URL")
    options.add_transport_argument(add)
    add("--seed", metavar="N", type=int, default=1, help="the seed for made-up values (default: 1)")
    add("--seconds", metavar="N", type=options.positive(float), help="stop after N seconds")
    options.add_time_scale_argument(add)


def _add_check_arguments(check: argparse.ArgumentParser) -> None:
    check.usage = "plugwire check PROFILE TRANSCRIPT [OPTION...]"
    options.add_profile_argument(check)
    add = check.add_argument
    add("transcript", metavar="TRANSCRIPT", type=Path, help="a recording from `plugwire record`")
    add(
        "--reply-timeout",
        metavar="S",
        type=options.positive(float),
        help="allow S seconds for each answer (default: the protocol's limit, or 10)",
    )
    add("--strict", action="store_true", help="fail on a broken SHOULD, as on a MUST")
    options.add_report_arguments(check, ["json"])


def _add_init_arguments(init: argparse.ArgumentParser) -> None:
    init.usage = "plugwire init DIR [OPTION...]"
    add = init.add_argument
    add("folder", metavar="DIR", type=Path, help="the folder to create")
    add("--name", help="the protocol's name (default: the folder's name)")
    names = list(bindings.REGISTRY)
    add(
        "--binding",
        choices=names,
        default=names[0],
        help=f"how messages travel (default: {names[0]})",
    )


def _add_import_arguments(importing: argparse.ArgumentParser) -> None:
    importing.usage = "plugwire import SOURCE -o DIR [OPTION...]"
    add = importing.add_argument
    add("source", metavar="SOURCE", type=Path, nargs="?", help="a schema, a document or a module")
    add("-o", "--output", metavar="DIR", type=Path, help="the protocol folder to write or update")
    options.add_config_arguments(importing)
    add("--check", action="store_true", help="write nothing, and exit with 1 if DIR is out of date")
    add(
        "--draft",
        choices=["4", "6", "7", "2019-09", "2020-12"],
        help="the JSON Schema draft of a file without $schema",
    )
    add(
        "--ref-root",
        metavar="URL=DIR",
        action="append",
        default=[],
        help="read references to URL from DIR",
    )
    add = importing.add_argument_group(
        "what SOURCE may not show (DIR remembers these)"
    ).add_argument
    add("--name", help="the protocol's name (default: the folder's name)")
    add("--binding", choices=list(bindings.REGISTRY), help="how messages travel")
    add(
        "--tag",
        metavar="POINTER",
        type=options.pointer,
        help="the JSON Pointer to a message's name, such as /type",
    )
    for role in ("host", "plugin"):
        add(
            f"--from-{role}",
            metavar="NAME",
            action="append",
            default=[],
            help=f"a union, or a glob of messages, that the {role} sends",
        )
    add(
        "--describes",
        choices=["host", "plugin"],
        help="the role whose operations an API document describes",
    )
    add("--channel", metavar="ADDRESS", help="import only this AsyncAPI channel")


def _add_upgrade_arguments(upgrade: argparse.ArgumentParser) -> None:
    upgrade.usage = "plugwire upgrade DIR [OPTION...]"
    upgrade.add_argument("folder", metavar="DIR", type=Path, nargs="?", help="a protocol folder")
    options.add_config_arguments(upgrade)


def _add_merge_arguments(merge: argparse.ArgumentParser) -> None:
    merge.usage = "plugwire merge REPORT... [OPTION...]"
    merge.add_argument(
        "reports", metavar="REPORT", type=Path, nargs="+", help="a report written by --json"
    )
    options.add_config_arguments(merge)
    options.add_report_arguments(merge, list(options.REPORTS))


def _add_list_arguments(listing: argparse.ArgumentParser) -> None:
    listing.usage = "plugwire list [PROFILE] [OPTION...]"
    options.add_profile_argument(listing)
    listing.add_argument("--role", metavar="ROLE", help="list only this role's cases")
    listing.add_argument(
        "--folder", action="store_true", help="print only the path of PROFILE's protocol folder"
    )
    options.add_transport_argument(listing.add_argument)


def _add_explain_arguments(explain: argparse.ArgumentParser) -> None:
    explain.usage = "plugwire explain NAME [OPTION...]"
    explain.add_argument(
        "subject", metavar="NAME", help="a case or a requirement, as a report names it"
    )
    explain.add_argument(
        "--profile", help="look only in this protocol; needed for a protocol folder"
    )
    options.add_config_arguments(explain)


def _example(words: str) -> str:
    return f"example: plugwire {words}\n\n{_EXIT_CODES}"


_COMMANDS = {
    "test": ("test a program against its protocol", options.add_test_arguments, _TEST_EPILOG),
    "versions": (
        "check which versions a program accepts, or pair real builds",
        _add_versions_arguments,
        _VERSIONS_EPILOG,
    ),
    "fuzz": (
        "send mutated messages to find crashes, hangs and invalid replies",
        _add_fuzz_arguments,
        _FUZZ_EPILOG,
    ),
    "mock": (
        "play one side of a protocol while you write the other",
        _add_mock_arguments,
        _MOCK_EPILOG,
    ),
    "record": (
        "record the messages between a real plugin and host",
        _add_record_arguments,
        _RECORD_EPILOG,
    ),
    "check": (
        "check a recording against its protocol",
        _add_check_arguments,
        _example("check hivesync session.jsonl"),
    ),
    "init": (
        "write an example protocol folder for you to change",
        _add_init_arguments,
        _example("init notes --binding stdio"),
    ),
    "import": ("make a protocol folder from your schemas", _add_import_arguments, _IMPORT_EPILOG),
    "upgrade": (
        "rewrite a protocol.json in the current format",
        _add_upgrade_arguments,
        _example("upgrade ./notes"),
    ),
    "merge": (
        "join the JSON reports of shards, or convert one",
        _add_merge_arguments,
        _example("merge shard-*.json --html report.html"),
    ),
    "list": (
        "list the built-in protocols, or the cases of one",
        _add_list_arguments,
        _example("list codehydra"),
    ),
    "explain": (
        "describe a case or a requirement",
        _add_explain_arguments,
        _example("explain CH-ACK"),
    ),
}


def _parser() -> Parser:
    parser = Parser(
        prog="plugwire",
        description="Tests whether a program, in any language, speaks its protocol correctly.\n"
        "A desktop tool is called the host, and the program that talks to it the plugin.",
        epilog=_example("test mcp -- npx -y some-server"),
    )
    commands = parser.add_subparsers(
        title="commands", dest="subcommand", metavar="SUBCOMMAND", required=True
    )
    for name, (summary, add_arguments, epilog) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        add_arguments(
            commands.add_parser(name, help=summary, description=description, epilog=epilog)
        )
    return parser


def _run(words: list[str]) -> int:
    if not words:
        _parser().print_help(sys.stderr)
        return Exit.USAGE
    split = words.index("--") if "--" in words else len(words)
    arguments = _parser().parse_args(words[:split])
    arguments.command = words[split + 1 :]
    if (
        getattr(arguments, "config", None)
        or getattr(arguments, "values_from", None)
        or options.SETTINGS_FILE.exists()
    ):
        commands = {name: each[1] for name, each in _COMMANDS.items()}
        config = importlib.import_module("plugwire.config")
        arguments = config.apply(arguments, words[1:split], commands)
    if getattr(arguments, "profile", "") is None and arguments.subcommand not in (
        "list",
        "explain",
    ):
        raise UsageError(options.NO_PROFILE)
    module = arguments.subcommand + "_" * keyword.iskeyword(arguments.subcommand)
    command = importlib.import_module(f"plugwire.commands.{module}")
    return int(command.run(arguments))


def _complain(text: str) -> None:
    with contextlib.suppress(OSError):
        print(f"plugwire: {harmless(hiding.hidden(text, is_ours=True))}", file=sys.stderr)


def _drop_unwritable_output() -> None:
    """Python would try it once more as it exits, and then exit with 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _run(list(sys.argv[1:] if argv is None else argv))
        print(end="", flush=True)
    except UsageError as error:
        _complain(str(error))
        code = Exit.USAGE
    except (KeyboardInterrupt, BrokenPipeError):
        code = Exit.NO_VERDICT
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _complain(unexpected(error))
        code = Exit.NO_VERDICT
    _drop_unwritable_output()
    return code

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

_EXIT_CODES = "exit codes: 0 fine, 1 findings, 2 wrong usage or unreadable input, 3 no verdict"
_TEST_EPILOG = f"""\
{{port}} and {{workspace}} are replaced in COMMAND, --env and --setting.

examples:
  plugwire test codehydra --vscode ./my-extension
  plugwire test roo --extension ./my-detector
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
With COMMAND it starts the plugin, and ends with it.
Without, it prints what to set, and ends at Ctrl-C.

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
With COMMAND it starts the other side, and ends with it. Without, it ends at Ctrl-C.

examples:
  plugwire mock hivesync --port 4455
  plugwire mock ./my-protocol --role plugin --connect ws://localhost:4455
  plugwire mock agent -- ./my-adapter
  plugwire mock agent                         # have the host start this line

{_EXIT_CODES}"""

_IMPORT_EPILOG = f"""\
SOURCE is a JSON Schema with unions of messages, a module of zod, TypeBox or pydantic, an OpenRPC
or AsyncAPI document, or the published file of MCP, LSP or DAP. A module is run.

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
            help=f"a build of the {role}; repeatable",
        )


def _add_fuzz_arguments(fuzz: argparse.ArgumentParser) -> None:
    fuzz.usage = (
        "plugwire fuzz PROFILE [OPTION...] (-- COMMAND... | --vscode DIR | --extension DIR)"
    )
    options.add_profile_argument(fuzz)
    options.add_testee_arguments(fuzz, ["plugin", "host", "codec"])
    fuzz.set_defaults(role="plugin")
    add, seconds = fuzz.add_argument_group("the campaign").add_argument, options.positive(float)
    add("--seconds", metavar="N", type=seconds, help="how long to search (default: 30)")
    add("--rounds", metavar="N", type=options.positive(int), help="end after this many sequences")
    add("--seed", metavar="N", type=int, help="decides all inputs (default: a random one)")
    add("--corpus", metavar="DIR", type=Path, help="a libFuzzer corpus, to send and to mutate")
    add("--keep-going", action="store_true", help="go past a finding, and report each distinct one")
    add("--shrink-seconds", metavar="N", type=seconds, default=60, help="at most (default: 60)")
    add("--save", metavar="DIR", type=Path, default=Path(), help="for a finding (default: here)")
    add("--replay", metavar="FILE", type=Path, help="play a saved finding, and nothing else")
    options.add_report_arguments(fuzz, ["json"])


def _add_record_arguments(record: argparse.ArgumentParser) -> None:
    record.usage = "plugwire record PROFILE -o FILE [OPTION...] [-- COMMAND...]"
    options.add_profile_argument(record)
    add = record.add_argument
    add("-o", "--output", metavar="FILE", help="the transcript; may hold {pid}")
    add("--connect", metavar="URL", help="the real host (default: the protocol's usual port)")
    add("--port", metavar="N", type=options.port, help="where to listen (default: a free one)")
    add("--port-env", metavar="NAME", type=options.variable, help="the variable with that port")
    add("--seconds", metavar="N", type=options.positive(float), help="end after this long")
    options.add_transport_argument(add)
    add("--allow-other-users", action="store_true", help="admit the programs of any local user")


def _add_mock_arguments(mock: argparse.ArgumentParser) -> None:
    mock.usage = "plugwire mock PROFILE [OPTION...] [-- COMMAND...]"
    options.add_profile_argument(mock)
    add = mock.add_argument
    add("--role", metavar="ROLE", help="the one to play (default: the server; with COMMAND, host)")
    add("--port", metavar="N", type=options.port, help="where to listen, or to connect")
    add("--connect", metavar="URL", help="the server to connect to")
    options.add_transport_argument(add)
    add("--seed", metavar="N", type=int, default=1, help="decides the made-up values (default: 1)")
    add("--seconds", metavar="N", type=options.positive(float), help="end after this long")
    options.add_time_scale_argument(add)


def _add_check_arguments(check: argparse.ArgumentParser) -> None:
    options.add_profile_argument(check)
    add = check.add_argument
    add("transcript", metavar="TRANSCRIPT", type=Path, help="a file of `plugwire record`")
    add(
        "--reply-timeout",
        metavar="S",
        type=options.positive(float),
        help="seconds after which an answer is missing (default: the protocol's, or 10)",
    )
    add("--strict", action="store_true", help="a broken SHOULD fails too")
    options.add_report_arguments(check, ["json"])


def _add_init_arguments(init: argparse.ArgumentParser) -> None:
    add = init.add_argument
    add("folder", metavar="DIR", type=Path)
    add("--name", help="the protocol's (default: the folder's)")
    names = list(bindings.REGISTRY)
    add("--binding", choices=names, default=names[0], help=f"(default: {names[0]})")


def _add_import_arguments(importing: argparse.ArgumentParser) -> None:
    importing.usage = "plugwire import SOURCE -o DIR [OPTION...]"
    add = importing.add_argument
    add("source", metavar="SOURCE", type=Path, nargs="?", help="a schema, a document or a module")
    add("-o", "--output", metavar="DIR", type=Path, help="the protocol folder")
    options.add_config_arguments(importing)
    add("--check", action="store_true", help="write nothing, and exit 1 if it is out of date")
    add("--draft", choices=["4", "6", "7", "2019-09", "2020-12"], help="of a file without $schema")
    add(
        "--ref-root",
        metavar="URL=DIR",
        action="append",
        default=[],
        help="read references to URL from DIR",
    )
    add = importing.add_argument_group(
        "what the source may not show; the folder keeps these"
    ).add_argument
    add("--name", help="the protocol's (default: the folder's)")
    add("--binding", choices=list(bindings.REGISTRY), help="how messages travel")
    add("--tag", metavar="POINTER", type=options.pointer, help="where a message has its name")
    for role in ("host", "plugin"):
        add(
            f"--from-{role}",
            metavar="NAME",
            action="append",
            default=[],
            help=f"a union, or a glob of messages, that the {role} sends",
        )
    add("--describes", choices=["host", "plugin"], help="whose operations a document has")
    add("--channel", metavar="ADDRESS", help="the only one to take from AsyncAPI")


def _add_upgrade_arguments(upgrade: argparse.ArgumentParser) -> None:
    upgrade.add_argument("folder", metavar="DIR", type=Path, nargs="?", help="a protocol folder")
    options.add_config_arguments(upgrade)


def _add_merge_arguments(merge: argparse.ArgumentParser) -> None:
    merge.add_argument("reports", metavar="REPORT", type=Path, nargs="+", help="a file of --json")
    options.add_config_arguments(merge)
    options.add_report_arguments(merge, list(options.REPORTS))


def _add_list_arguments(listing: argparse.ArgumentParser) -> None:
    options.add_profile_argument(listing)
    listing.add_argument("--role", metavar="ROLE", help="only that one's cases")
    listing.add_argument(
        "--folder", action="store_true", help="print only its protocol folder, for plugwirec"
    )
    options.add_transport_argument(listing.add_argument)


def _add_explain_arguments(explain: argparse.ArgumentParser) -> None:
    explain.add_argument("subject", metavar="CASE_OR_REQUIREMENT")
    explain.add_argument("--profile", help="look only there, as is needed for a protocol folder")
    options.add_config_arguments(explain)


def _example(words: str) -> str:
    return f"example: plugwire {words}\n\n{_EXIT_CODES}"


_COMMANDS = {
    "test": ("run a profile's cases", options.add_test_arguments, _TEST_EPILOG),
    "versions": ("check version handshakes", _add_versions_arguments, _VERSIONS_EPILOG),
    "fuzz": ("look for crashes, hangs and invalid replies", _add_fuzz_arguments, _FUZZ_EPILOG),
    "mock": ("play one side, to develop the other", _add_mock_arguments, _MOCK_EPILOG),
    "record": ("record a real plugin and host", _add_record_arguments, _RECORD_EPILOG),
    "check": ("judge a recording", _add_check_arguments, _example("check hivesync session.jsonl")),
    "init": (
        "start a protocol folder",
        _add_init_arguments,
        _example("init notes --binding stdio"),
    ),
    "import": ("make a protocol folder from your schemas", _add_import_arguments, _IMPORT_EPILOG),
    "upgrade": (
        "rewrite a protocol.json in today's format",
        _add_upgrade_arguments,
        _example("upgrade ./notes"),
    ),
    "merge": (
        "join the JSON reports of shards",
        _add_merge_arguments,
        _example("merge shard-*.json --html report.html"),
    ),
    "list": ("list the profiles, or one's cases", _add_list_arguments, _example("list codehydra")),
    "explain": (
        "describe a case or a requirement",
        _add_explain_arguments,
        _example("explain CH-ACK"),
    ),
}


def _parser() -> Parser:
    parser = Parser(
        prog="plugwire",
        description="Tests a plugin or host, in any language, against its protocol's spec.",
        epilog=_example("test codehydra --vscode ./my-extension"),
    )
    commands = parser.add_subparsers(dest="subcommand", required=True)
    for name, (summary, add_arguments, epilog) in _COMMANDS.items():
        add_arguments(commands.add_parser(name, help=summary, epilog=epilog))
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

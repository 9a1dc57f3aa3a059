"""The command line. Each subcommand's code is imported only when it runs."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plugwire import options
from plugwire.errors import Exit, UsageError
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


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print("plugwire", importlib.import_module("importlib.metadata").version("plugwire"))
        parser.exit()


def _add_versions_arguments(versions: argparse.ArgumentParser) -> None:
    versions.usage = (
        "plugwire versions PROFILE [OPTION...] (-- COMMAND... | --vscode DIR)\n"
        "       plugwire versions PROFILE [OPTION...] --host [LABEL=]CMD --plugin [LABEL=]CMD"
    )
    versions.add_argument("profile", metavar="PROFILE", help=options.PROFILE_HELP)
    options.add_testee_arguments(versions, ["plugin", "host"])
    options.add_report_arguments(versions, ["json", "junit"])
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


def _add_fuzz_arguments(fuzz: argparse.ArgumentParser) -> None:
    fuzz.usage = (
        "plugwire fuzz PROFILE [OPTION...] (-- COMMAND... | --vscode DIR | --extension DIR)"
    )
    fuzz.add_argument("profile", metavar="PROFILE", help=options.PROFILE_HELP)
    options.add_testee_arguments(fuzz, ["plugin", "host", "codec"])
    fuzz.set_defaults(role="plugin", transport=None)
    add, seconds = fuzz.add_argument_group("the campaign").add_argument, options.positive(float)
    add("--seconds", metavar="N", type=seconds, help="how long to search (default: 30)")
    add("--rounds", metavar="N", type=options.positive(int), help="end after this many sequences")
    add("--seed", metavar="N", type=int, help="decides all inputs (default: a random one)")
    add("--corpus", metavar="DIR", type=Path, help="a libFuzzer corpus, to send and to mutate")
    add("--shrink-seconds", metavar="N", type=seconds, default=60, help="at most (default: 60)")
    add("--save", metavar="DIR", type=Path, default=Path(), help="for a finding (default: here)")
    add("--replay", metavar="FILE", type=Path, help="play a saved finding, and nothing else")
    options.add_report_arguments(fuzz, ["json"])


def _add_record_arguments(record: argparse.ArgumentParser) -> None:
    record.usage = "plugwire record PROFILE -o FILE [OPTION...] [-- COMMAND...]"
    add = record.add_argument
    add("profile", metavar="PROFILE", help=options.PROFILE_HELP)
    add("-o", "--output", metavar="FILE", required=True, help="the transcript; may hold {pid}")
    add("--connect", metavar="URL", help="the real host (default: the protocol's usual port)")
    add("--port", metavar="N", type=options.port, help="where to listen (default: a free one)")
    add("--port-env", metavar="NAME", type=options.variable, help="the variable with that port")
    add("--seconds", metavar="N", type=options.positive(float), help="end after this long")


def _add_check_arguments(check: argparse.ArgumentParser) -> None:
    add = check.add_argument
    add("profile", metavar="PROFILE", help=options.PROFILE_HELP)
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
    bindings = ["websocket", "socketio", "longpoll", "stdio"]
    add("--binding", choices=bindings, default=bindings[0], help="(default: websocket)")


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
    options.add_test_arguments(
        add("test", help="run a profile's cases", epilog=_TEST_EPILOG, **style)
    )
    _add_versions_arguments(
        add("versions", help="check version handshakes", epilog=_VERSIONS_EPILOG, **style)
    )
    _add_fuzz_arguments(
        add(
            "fuzz", help="look for crashes, hangs and invalid replies", epilog=_FUZZ_EPILOG, **style
        )
    )
    _add_record_arguments(
        add("record", help="record a real plugin and host", epilog=_RECORD_EPILOG, **style)
    )
    example = f"example: plugwire check hivesync session.jsonl\n\n{_EXIT_CODES}"
    _add_check_arguments(add("check", help="judge a recording", epilog=example, **style))
    example = "example: plugwire init my-protocol --binding stdio"
    _add_init_arguments(add("init", help="start a protocol folder", epilog=example, **style))

    merge = add(
        "merge",
        help="join the JSON reports of shards",
        epilog=f"example: plugwire merge shard-*.json --html report.html\n\n{_EXIT_CODES}",
        **style,
    )
    merge.add_argument("reports", metavar="REPORT", type=Path, nargs="+")
    options.add_report_arguments(merge, list(options.REPORTS))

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
    explain.add_argument("--profile", help="look only there, as is needed for a protocol folder")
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
            arguments = config.apply(arguments, words[1:split])
        code: int = importlib.import_module(f"plugwire.commands.{arguments.subcommand}").run(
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

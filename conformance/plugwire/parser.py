"""argparse, with the nearest name for a mistyped one, and --version on every command."""

import argparse
import importlib
import re
from collections.abc import Iterable
from typing import Any, NoReturn

from plugwire.errors import suggestion
from plugwire.hiding import hidden
from plugwire.reports.text import harmless

_BAD_CHOICE = re.compile(r"argument (\S+): invalid choice: '(.*)' \(choose from (.*)\)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print("plugwire", importlib.import_module("importlib.metadata").version("plugwire"))
        parser.exit()


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        style = argparse.RawDescriptionHelpFormatter
        super().__init__(formatter_class=style, allow_abbrev=False, **options)
        self.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        """A subcommand refuses an unknown word itself, since only it knows what was meant."""
        words = None if args is None else list(args)
        found, rest = super().parse_known_args(words, namespace)
        if rest and getattr(found, "profile", "") is None and not self._subparsers:
            # argparse leaves PROFILE empty when an option stands between it and the next word.
            plain = argparse.ArgumentParser(parents=[self], add_help=False)
            found, rest = plain.parse_known_intermixed_args(words, namespace)
        if rest and not rest[0].startswith("-") and "-- COMMAND" in (self.usage or ""):
            self.error(f"{rest[0]} is one word too many; a program's command goes after `--`")
        if flag := next((each.partition("=")[0] for each in rest if each.startswith("-")), None):
            self.error(f"there is no option {flag}{suggestion(flag, self._option_string_actions)}")
        return found, rest

    def error(self, message: str) -> NoReturn:
        if match := _BAD_CHOICE.fullmatch(message):
            message += suggestion(match[2], re.findall(r"[\w-]+", match[3]))
        super().error(harmless(hidden(message)))

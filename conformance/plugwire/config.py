"""plugwire.toml: the options of `plugwire test`, so that CI and a desk run the same."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import tomli

from plugwire import files, options
from plugwire.errors import UsageError, suggestion

FORMAT = 1

_ROLES = ("plugin", "host", "codec")
_TESTEE = ("command", "vscode", "extension", "attach", "connect", "url")
_OF_VSCODE = ("setting", "vscode-shim", "vscode-run", "vscode-skip")
_NOT_IN_A_FILE = ("help", "config", "no-config", "values-from", "update-known-failures")


class _Parser(argparse.ArgumentParser):
    path = options.SETTINGS_FILE

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.path}: {message.removeprefix('argument --')}")

    def options(self) -> dict[str, argparse.Action]:
        named = {flag.lstrip("-"): each for each in self._actions for flag in each.option_strings}
        return {name: each for name, each in named.items() if name not in ("h", *_NOT_IN_A_FILE)}


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = tomli.loads(files.read_text(path))
    except tomli.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    if (found := settings.pop("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path}: it has format {found!r}, and this version reads {FORMAT}")
    return settings


def _text(parser: _Parser, name: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        parser.error(f"{name}: a string or number is expected, not {value!r}")
    return str(value)


def _words(parser: _Parser, name: str, value: Any) -> list[str]:
    option = parser.options().get(name)
    if option is None:
        known = [*parser.options(), "profile", "command", *_ROLES]
        parser.error(f"there is no setting {name}{suggestion(name, known)}")
    flag = option.option_strings[-1]
    if option.nargs == 0:
        if not isinstance(value, bool):
            parser.error(f"{name}: true or false is expected, not {value!r}")
        return [flag] if value else []
    is_repeatable = isinstance(option.default, list)
    if is_repeatable and isinstance(value, dict):
        value = [f"{key}={_text(parser, f'{name}.{key}', each)}" for key, each in value.items()]
    values = value if is_repeatable and isinstance(value, list) else [value]
    return [f"{flag}={_text(parser, name, each)}" for each in values]


def _parse(parser: _Parser, settings: dict[str, Any], own: Sequence[str]) -> argparse.Namespace:
    """The command line's `own` words come last, and so win."""
    profile, command = settings.pop("profile", None), settings.pop("command", [])
    if not isinstance(command, list):
        parser.error('command: a list of words is expected, such as ["node", "plugin.js"]')
    words = [word for name, value in settings.items() for word in _words(parser, name, value)]
    arguments = parser.parse_args([*words, *own])
    arguments.command = [_text(parser, "command", word) for word in command]
    if arguments.profile is None and profile is not None:
        arguments.profile = _text(parser, "profile", profile)
    return arguments


def _parser(path: Path) -> _Parser:
    parser = _Parser(allow_abbrev=False)
    parser.path = path
    options.add_test_arguments(parser)
    return parser


def apply(given: argparse.Namespace, own: Sequence[str]) -> argparse.Namespace:
    """`given` is what the command line's `own` words say alone."""
    if given.values_from:
        whole = _with_file(given, own, given.values_from)
        names = ("env", "values_in_file", *["setting"] * bool(given.vscode))
        return argparse.Namespace(**vars(given) | {name: getattr(whole, name) for name in names})
    if given.no_config or not (given.config or options.SETTINGS_FILE.exists()):
        return given
    return _with_file(given, own, given.config or options.SETTINGS_FILE)


def _with_file(given: argparse.Namespace, own: Sequence[str], path: Path) -> argparse.Namespace:
    parser = _parser(path)
    shared = _read(parser.path)
    tables = {role: shared.pop(role, {}) for role in _ROLES}
    for role, table in tables.items():
        if not isinstance(table, dict) or "role" in table:
            parser.error(f"{role}: a table of settings is expected, without `role`")
        _parse(parser, dict(table), ())

    table = tables.get(
        given.role if given.values_from else _parse(parser, dict(shared), own).role, {}
    )
    if any(name in table for name in _TESTEE):
        shared = {name: value for name, value in shared.items() if name not in _TESTEE}
    settings = shared | {
        name: shared[name] | value
        if isinstance(value, dict) and isinstance(shared.get(name), dict)
        else value
        for name, value in table.items()
    }
    replaced = [*(["k"] if given.patterns else [])]
    if any(getattr(given, name, None) for name in _TESTEE):
        replaced += [*_TESTEE, *([] if given.vscode else _OF_VSCODE)]
    arguments = _parse(
        parser, {name: settings[name] for name in settings if name not in replaced}, own
    )
    arguments.command = given.command or arguments.command
    arguments.subcommand = given.subcommand
    in_words = given.env + given.setting
    in_file = [each for each in arguments.env + arguments.setting if each not in in_words]
    arguments.values_in_file, arguments.values_from = in_file, path
    return arguments


def of_each_testee(path: Path, own: Sequence[str]) -> list[argparse.Namespace]:
    """The options for each role that the file has a testee for, or for the role in `own`."""

    def of(words: Sequence[str]) -> argparse.Namespace:
        given = _parser(path).parse_args(words, argparse.Namespace(command=[], subcommand="test"))
        given.config = path
        return apply(given, words)

    def has_testee(table: Any) -> bool:
        return isinstance(table, dict) and any(name in table for name in _TESTEE)

    settings, usual = _read(path), of(own)
    roles = [role for role in _ROLES if has_testee(settings.get(role))]
    if not roles or any(word.partition("=")[0] == "--role" for word in own):
        return [usual]
    roles += [usual.role] if has_testee(settings) and usual.role not in roles else []
    return [of([*own, f"--role={role}"]) for role in roles]

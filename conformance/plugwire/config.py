"""plugwire.toml: the options of every command, so that CI and a desk run the same."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import tomli

from plugwire import files, options
from plugwire.errors import UsageError, suggestion

FORMAT = 1

_ROLES = ("plugin", "host", "codec")
_TESTEE = ("command", "vscode", "extension", "attach", "connect", "url")
_OF_VSCODE = ("setting", "vscode-shim", "vscode-run", "vscode-skip")
_SHARED = {
    "mock": ("transport", "time-scale"),
    "record": ("transport", "port-env"),
    "check": ("strict",),
    "import": (),
    "merge": (),
}
"""What these take of the top level, besides `profile`."""
_WITH_TESTEES = ("test", "versions", "fuzz")
_POSITIONAL = ("profile", "source")
_NOT_IN_A_FILE = ("help", "config", "no-config", "values-from", "update-known-failures")

Commands = Mapping[str, Callable[[argparse.ArgumentParser], None]]
"""By name, what adds each one's arguments."""
_TEST_ALONE: Commands = {"test": options.add_test_arguments}


class _Parser(argparse.ArgumentParser):
    path = options.SETTINGS_FILE

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.path}: {message.removeprefix('argument --')}")

    def positionals(self) -> list[str]:
        """Those that a file can give."""
        own = [each.dest for each in self._actions if each.dest in _POSITIONAL]
        return [*own, *["command"] * ("COMMAND" in (self.usage or ""))]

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
        known = [*parser.options(), *parser.positionals(), *_ROLES, *_WITH_TESTEES, *_SHARED]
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


def _file_words(parser: _Parser, settings: Mapping[str, Any]) -> list[str]:
    if not isinstance(settings.get("command", []), list):
        parser.error('command: a list of words is expected, such as ["node", "plugin.js"]')
    named = (each for each in settings.items() if each[0] not in parser.positionals())
    return [word for name, value in named for word in _words(parser, name, value)]


def _parse(parser: _Parser, settings: Mapping[str, Any], own: Sequence[str]) -> argparse.Namespace:
    """The command line's `own` words come last, and so win."""
    arguments = parser.parse_args([*_file_words(parser, settings), *own])
    arguments.command = [_text(parser, "command", word) for word in settings.get("command", [])]
    for name in (each for each in _POSITIONAL if each in settings):
        if getattr(arguments, name) is None:
            text = _text(parser, name, settings[name])
            setattr(arguments, name, Path(text) if name == "source" else text)
    return arguments


def _parser(path: Path, add_arguments: Callable[[argparse.ArgumentParser], None]) -> _Parser:
    parser = _Parser(allow_abbrev=False)
    parser.path = path
    add_arguments(parser)
    return parser


def _over(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """A table adds to a table, and a testee replaces another."""
    has_testee = any(name in upper for name in _TESTEE)
    found = {name: each for name, each in lower.items() if not (has_testee and name in _TESTEE)}
    for name, value in upper.items():
        adds = isinstance(value, dict) and isinstance(found.get(name), dict)
        found[name] = found[name] | value if adds else value
    return found


class _File:
    def __init__(self, path: Path, commands: Commands) -> None:
        """Checks each table of `commands`, whichever of them is run."""
        self.path, self.top = path, _read(path)
        self.tables = {name: self.top.pop(name, {}) for name in (*_ROLES, *_WITH_TESTEES, *_SHARED)}
        test = _parser(path, options.add_test_arguments)
        for name, table in self.tables.items():
            if not isinstance(table, dict) or (name in _ROLES and "role" in table):
                test.error(
                    f"{name}: a table of settings is expected"
                    + ", without `role`" * (name in _ROLES)
                )
            if name in _ROLES:
                _parse(test, table, ())
            elif table and name in commands:
                _file_words(_parser(path, commands[name]), table)
        _parse(test, self.top, ())

    def shared(self, subcommand: str, parser: _Parser, table: Mapping[str, Any]) -> dict[str, Any]:
        """Only `test` takes the reports and the choice of cases from the top level."""
        if subcommand == "test":
            return dict(table)
        wanted = _SHARED.get(subcommand)
        if wanted is None:
            testee = _parser(self.path, lambda each: options.add_testee_arguments(each, ()))
            wanted = (*testee.options(), "command")
        names = {"profile", *wanted} & {*parser.options(), *parser.positionals()}
        return {name: value for name, value in table.items() if name in names}


def _with_file(
    given: argparse.Namespace, own: Sequence[str], path: Path, commands: Commands
) -> argparse.Namespace:
    subcommand, file = given.subcommand, _File(path, commands)
    parser, table = _parser(path, commands[subcommand]), file.tables[subcommand]
    settings = file.shared(subcommand, parser, file.top)
    if subcommand == "import" and "profile" in file.top:
        settings["output"] = file.top["profile"]
    if subcommand == "versions" and (given.hosts or given.plugins or table.keys() & {*_ROLES}):
        settings = {name: settings[name] for name in settings.keys() & {"profile"}}
    elif subcommand in _WITH_TESTEES:
        usual = given if given.values_from else _parse(parser, _over(settings, table), own)
        of_role = file.tables[usual.role or "plugin"] if usual.role in (None, *_ROLES) else {}
        settings = _over(settings, file.shared(subcommand, parser, of_role))
    settings = _over(settings, table)

    replaced = ["k"] * bool(getattr(given, "patterns", None))
    if subcommand in _WITH_TESTEES and any(getattr(given, name, None) for name in _TESTEE):
        replaced += [*_TESTEE, *([] if given.vscode else _OF_VSCODE)]
    arguments = _parse(
        parser, {name: settings[name] for name in settings if name not in replaced}, own
    )
    arguments.command = given.command or arguments.command
    arguments.subcommand = subcommand
    if subcommand in _WITH_TESTEES:
        in_words = given.env + given.setting
        in_file = [each for each in arguments.env + arguments.setting if each not in in_words]
        arguments.values_in_file, arguments.values_from = in_file, path
    return arguments


def _path(given: argparse.Namespace) -> Path | None:
    """A line that names its protocol may be about any, so only `test` fills that in."""
    named = given.output if given.subcommand == "import" else getattr(given, "profile", None)
    is_whole = given.subcommand != "test" and (named or getattr(given, "folder", None))
    usual = options.SETTINGS_FILE if options.SETTINGS_FILE.exists() and not is_whole else None
    return None if given.no_config else given.config or usual


def apply(
    given: argparse.Namespace, own: Sequence[str], commands: Commands = _TEST_ALONE
) -> argparse.Namespace:
    """`given` is what the command line's `own` words say alone."""
    if getattr(given, "values_from", None):
        whole = _with_file(given, own, given.values_from, commands)
        names = ("env", "values_in_file", *["setting"] * bool(given.vscode))
        return argparse.Namespace(**vars(given) | {name: getattr(whole, name) for name in names})
    if "config" not in given or (path := _path(given)) is None:
        return given
    if given.subcommand in (*_WITH_TESTEES, *_SHARED):
        return _with_file(given, own, path, commands)
    profile = _File(path, commands).top.get("profile")
    return argparse.Namespace(**vars(given) | {"own_profile": profile and str(profile)})


def of_each_testee(path: Path, own: Sequence[str]) -> list[argparse.Namespace]:
    """The options for each role that the file has a testee for, or for the role in `own`."""

    def of(words: Sequence[str]) -> argparse.Namespace:
        given = _parser(path, options.add_test_arguments).parse_args(
            words, argparse.Namespace(command=[], subcommand="test")
        )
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

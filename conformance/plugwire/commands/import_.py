"""plugwire import"""

import re
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from plugwire import importing, saving, vectors
from plugwire.commands.init import as_argument, check_name
from plugwire.errors import Exit, MachineError, UsageError
from plugwire.importing.draft import Draft, Wishes
from plugwire.importing.folder import Folder, Update
from plugwire.protocol import Protocol
from plugwire.reports.text import harmless
from plugwire.spec import ROLES

_WISHES = ("binding", "tag", "from_host", "from_plugin", "describes", "channel")
_WRAPPER = textwrap.TextWrapper(100, "  ", "    ", break_long_words=False, break_on_hyphens=False)


def _flags(arguments: Namespace) -> list[str]:
    draft = [f"--draft={arguments.draft}"] if arguments.draft else []
    return [*draft, *(f"--ref-root={each}" for each in arguments.ref_root)]


def _usual_name(folder: Path) -> str:
    return re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9._-]", "", folder.resolve().name) or "protocol"


def _section(title: str, lines: Iterable[str]) -> None:
    if filled := [_WRAPPER.fill(harmless(each)) for each in lines]:
        print(f"\n{title}\n", *filled, sep="\n")


def _describe(source: Path, draft: Draft, update: Update, protocol: Protocol, is_new: bool) -> None:
    senders = [each["from"] for each in protocol.messages.values()]
    names = {role: f"the {protocol.role_names[role]}" for role in reversed(ROLES)} | {
        "both": "both"
    }
    counts = ", ".join(
        f"{senders.count(role)} from {name}" for role, name in names.items() if role in senders
    )
    print(harmless(f"{source} is {draft.kind}."))
    print(harmless(f"The messages in {protocol.folder} travel on {protocol.binding}: {counts}."))
    if not is_new:
        _section("Since the last import:", update.changes or ["nothing has changed"])
    _section("The source has changed these too, and your own values stay:", update.clashes)
    if is_new or update.changes:
        _section("This is guessed, so check it in protocol.json:", draft.guesses)
    _section("The source does not show this:", update.gaps)


def run(arguments: Namespace) -> Exit:
    if arguments.source is None or arguments.output is None:
        raise UsageError("give a SOURCE and -o DIR, on the command line or in plugwire.toml")
    if (compiler := vectors.compiler()) is None:
        raise MachineError("an import needs plugwirec on the PATH; see docs/guides/install.md")
    source, path = arguments.source, arguments.output
    folder = Folder(path)
    given = {name: value for name in ("name", *_WISHES) if (value := getattr(arguments, name))}
    options: dict[str, Any] = folder.options() | given
    wishes = Wishes(**{name: options[name] for name in (*_WISHES, "senders") if name in options})
    draft = importing.read(compiler, source, wishes, _flags(arguments))
    options.setdefault("name", draft.members.get("name") or _usual_name(path))
    check_name(options["name"])
    draft.members["name"] = options["name"]
    draft.members |= {"binding": options["binding"]} if "binding" in options else {}
    update = folder.plan(
        draft, options, {name: given[name] for name in ("name", "binding") if name in given}
    )

    stored = path / "vectors.jsonl"
    if arguments.check:
        if not update.changes and stored.exists() and vectors.stored(path) is None:
            update.changes.append(f"{stored.name} was made from other schemas")
        if update.changes:
            print(harmless(f"{path} is out of date; import {source} again."))
            print(*(f"  {harmless(each)}" for each in update.changes), sep="\n")
            return Exit.FINDINGS
        print(harmless(f"{path} is up to date with {source}."))
        return Exit.FINE

    folder.write(update)
    if vectors.stored(path) is None:
        saving.save(stored, vectors.make(compiler, path), saving.ANY)
    _describe(source, draft, update, protocol := Protocol(path), folder.is_new)
    if folder.is_new:
        shown = as_argument(path)
        steps = (
            f"plugwire mock {shown}",
            *(
                f"plugwire test {shown} --role {protocol.role_names[role]} -- COMMAND"
                for role in reversed(ROLES)
            ),
            f"plugwirec diff --against main {shown}",
        )
        _section("Next, you can mock a side, test a program, and stop breaking changes:", steps)
    return Exit.FINE

"""The manual's page of commands: what `--help` prints, with shared options stated once."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

INTRODUCTION = """\
# Commands

```sh
plugwire test codehydra --quick -- python my_plugin.py
plugwirec diff --against origin/main my-protocol
```

This page collects what each command prints for `--help`. Options that several commands share are
listed once, ahead of those commands. Every command also takes `--version`.

`PROFILE` is the name of a built-in protocol, such as `codehydra`. For `plugwire` it can also be a
protocol folder. `plugwire` and `plugwirec` exit with 0 for success, 1 for findings, 2 for wrong
usage or unreadable input, and 3 for no verdict.
"""
IN_INTRODUCTION = re.compile(r" *(-h,|--version |PROFILE  |[Ee]xit codes:)")


@dataclass(frozen=True)
class Entry:
    """An option under its heading, or a paragraph. Equal ones may be laid out differently."""

    heading: str
    words: tuple[str, ...]
    text: str = field(compare=False)


def help_of(*command: str | Path) -> str:
    env = os.environ | {"COLUMNS": "100", "NO_COLOR": "1"}
    return subprocess.check_output([*command, "--help"], env=env, encoding="utf-8")


def entries_of(help_text: str) -> list[Entry]:
    entries = []
    for paragraph in help_text.strip().split("\n\n"):
        heading, _, options = paragraph.partition("\n")
        if re.fullmatch(r"\w.*:", heading):
            texts = re.split(r"\n(?=  [-A-Z])", options)
            entries += [Entry(heading, tuple(text.split()), text) for text in texts]
        else:
            entries.append(Entry("", tuple(paragraph.split()), paragraph))
    return [each for each in entries if not IN_INTRODUCTION.match(each.text)]


def section(title: str, entries: list[Entry]) -> str:
    paragraphs = []
    for heading, group in groupby(entries, lambda each: each.heading):
        texts = [each.text for each in group]
        paragraphs += ["\n".join([heading, *texts])] if heading else texts
    text = "\n\n".join(paragraphs)
    return f"\n## {title}\n\n```text\n{text}\n```\n"


def listed(names: list[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def shared_title(takers: list[str], family: list[str]) -> str:
    others = [name for name in family if name not in takers]
    if len(takers) <= len(others) + 2:
        return f"Options of {listed(takers)}"
    every = f"Options of every `{takers[0].split()[0]}` command"
    return f"{every} but {listed(others)}" if others else every


def sections(helps: dict[str, str]) -> str:
    """Those of a family of commands. A lone shared option stays with each, where it is sought."""
    commands = {name: entries_of(text) for name, text in helps.items()}
    by_takers = defaultdict(list)
    for entry in dict.fromkeys(each for entries in commands.values() for each in entries):
        by_takers[tuple(name for name in commands if entry in commands[name])].append(entry)
    groups = {takers: each for takers, each in by_takers.items() if min(len(takers), len(each)) > 1}
    shared = {entry for group in groups.values() for entry in group}
    return "".join(
        section(shared_title(list(takers), list(commands)), group)
        for takers, group in groups.items()
    ) + "".join(
        section(f"`{name}`", [each for each in entries if each not in shared])
        for name, entries in commands.items()
    )


def help_with_profiles(program: Path) -> str:
    text = help_of(program)
    for profile in re.findall(r"[\w-]+@\d+", text):
        own = re.search(r"\nfor \S+:\n.*?\n(?=\npeers:)", help_of(program, profile), re.DOTALL)
        text += own[0] if own else ""
    return text


def command_reference(programs: Path) -> str:
    runner = (sys.executable, "-m", "plugwire")
    names = re.findall(r"^    (\w+) ", help_of(*runner), re.MULTILINE)
    compiler = programs / "plugwirec"
    compiler_names = re.findall(r"^  (\w+) ", help_of(compiler), re.MULTILINE)
    references = ("plugwire-server", "plugwire-client")
    return (
        INTRODUCTION
        + sections({f"plugwire {name}": help_of(*runner, name) for name in names})
        + sections({f"plugwirec {name}": help_of(compiler, name) for name in compiler_names})
        + sections({name: help_with_profiles(programs / name) for name in references})
    )

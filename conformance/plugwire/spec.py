"""The requirements, read from the specification's Markdown so that they are written once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plugwire import files, resources
from plugwire.errors import UsageError

ROLES = ("plugin", "host")
OTHER_ROLE = {"host": "plugin", "plugin": "host"}

_REQUIREMENT = re.compile(
    r"\*\*\[(?P<id>[A-Z0-9-]+)\]\*\* "
    r"\*\((?P<level>MUST|SHOULD), (?P<role>[a-z-]+)"
    r"(, (?P<origin>published|observed|ours))?\)\* (?P<text>.+)"
)
_SECTION = re.compile(r"\[§\]\((\S+)\)$")
_WAIVER = re.compile(r"\*Waived for the (?P<role>host|plugin):\* (?P<reason>.+)")
_PROFILE_WAIVER = re.compile(
    r"\*(?P<id>[A-Z0-9-]+) is waived for the (?P<role>[a-z-]+):\* (?P<reason>.+)"
)


@dataclass(frozen=True)
class Requirement:
    id: str
    level: str
    roles: tuple[str, ...]
    origin: str
    text: str
    page: str
    waivers: dict[str, str] = field(default_factory=dict)
    """By role: why no case can show it."""


def _paragraphs(path: Path) -> list[str]:
    return [" ".join(each.split()) for each in re.split(r"\n\s*\n", files.read_text(path))]


def read_file(path: Path, page: str) -> list[Requirement]:
    """`page` is how reports name it."""
    found: list[Requirement] = []
    for line in _paragraphs(path):
        if match := _REQUIREMENT.fullmatch(line):
            roles = ROLES if match["role"] == "both" else (match["role"],)
            found.append(
                Requirement(
                    match["id"],
                    match["level"],
                    roles,
                    match["origin"] or "ours",
                    _SECTION.sub(r"See \1", match["text"]),
                    page,
                )
            )
        elif found and (match := _WAIVER.fullmatch(line)):
            found[-1].waivers[match["role"]] = match["reason"]
        elif line.startswith(("**[", "*Waived")):
            form = "**[ID]** *(MUST or SHOULD, host or plugin or both)* Its text."
            raise UsageError(
                f"{page}: a requirement has the form {form} This paragraph does not: {line[:80]}"
            )
    return found


def read_page(name: str) -> list[Requirement]:
    return read_file(resources.SPEC / name, f"spec/{name}")


def read_waivers(path: Path) -> list[tuple[str, str, str]]:
    """The id, the role and the reason of each requirement of another page that this one waives."""
    matches = filter(None, map(_PROFILE_WAIVER.fullmatch, _paragraphs(path)))
    return [(each["id"], each["role"], each["reason"]) for each in matches]


def read_pages(names: Sequence[str]) -> dict[str, Requirement]:
    """A profile's pages. One may waive a requirement of another, for that profile alone."""
    found = {each.id: each for name in names for each in read_page(name)}
    for name in names:
        for id, role, reason in read_waivers(resources.SPEC / name):
            found[id].waivers[role] = reason
    return found

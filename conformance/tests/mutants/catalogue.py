"""Reads the mutants from the TOML files in this folder, and tells which requirement each shows."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tomli
from plugwire import profiles, spec

FOLDER = Path(__file__).parent
ROOT = FOLDER.parents[2]
SUITES = [
    (f"{each.protocol.name}@{each.protocol.major}", role)
    for each in profiles.every()
    for role in spec.ROLES
]
SUITES += [
    (f"{each.name} on {each.protocol.binding}", role)
    for each in profiles.installed()
    for role in spec.ROLES
    if each.cases([role])
]


@dataclass(frozen=True)
class Program:
    """One that conforms."""

    profile: str
    role: str
    files: list[str]
    """Globs from the repository's root. These are copied, and a mutant's text is in one of them."""
    testee: list[str]
    """The arguments that make the runner start the copy."""
    time_scale: float
    builds: str = ""
    """The C program that the files are part of."""
    command: str = "test"
    """Or `versions`, for which `profile` is a protocol folder."""
    transport: str = ""
    """Of a published profile."""

    @property
    def suite(self):
        return f"{self.profile} on {self.transport}" if self.transport else self.profile

    def paths(self):
        found = (path for pattern in self.files for path in sorted(ROOT.glob(pattern)))
        return [path for path in found if path.is_file()]


@dataclass(frozen=True)
class Mutant:
    id: str
    source: Path
    program: Program
    breaks: str
    case: str | list[str]
    """That catches it."""
    old: str | list[str]
    new: str | list[str]
    also: tuple[str, ...] = ()
    """What else it breaks on the way."""
    options: tuple[str, ...] = ()
    """For the runner. They outrank the program's."""
    isolated: bool = False
    """It listens beyond loopback, so it runs in a network that has nothing else."""

    @property
    def cases(self):
        return [self.case] if isinstance(self.case, str) else self.case

    @property
    def edits(self):
        if isinstance(self.old, str):
            return [(self.old, self.new)]
        return list(zip(self.old, self.new, strict=True))


def name_of(source):
    return source.relative_to(FOLDER).with_suffix("").as_posix()


def _read(source):
    content = tomli.loads(source.read_text("utf-8"))
    programs = [Program(**each) for each in content["program"]]
    for program in programs:
        name = name_of(source)
        name += f"-{program.profile}-{program.role}" if len(programs) > 1 else ""
        seen = []
        for each in content["mutant"]:
            seen.append(each["breaks"])
            count = seen.count(each["breaks"])
            id = f"{name}/{each['breaks']}" + (f"-{count}" if count > 1 else "")
            yield Mutant(id, source, program, **each)


@cache
def every():
    lacking = {*profiles.PUBLISHED} - {each.name for each in profiles.installed()}
    sources = (each for each in sorted(FOLDER.glob("*/*.toml")) if each.parent.name not in lacking)
    return [mutant for source in sources for mutant in _read(source)]


def program_of(name):
    """The first of the file with that name."""
    return next(each.program for each in every() if name_of(each.source) == name)


def _find(suite):
    return profiles.find(*suite.split(" on "))


@cache
def cases_of(profile, role):
    return {case.name: case for case in _find(profile).cases([role])}


def _code_of(case):
    return getattr(case.body, "__code__", case.body)


def _shows(mutant, profile, role, requirement):
    """Another profile's mutant counts too, if that is on the same binding and the very code that
    catches it there is a case here."""
    program = mutant.program
    if (mutant.breaks, program.role, program.command) != (requirement.id, role, "test"):
        return False
    catching = cases_of(program.suite, role).get(mutant.cases[0])
    if catching is None or requirement.id not in catching.covers:
        return False
    other = _find(program.suite)
    if other.name == profile.name and not profile.is_shipped:
        return catching.name in {each.name for each in profile.cases([role])}
    return other is profile or (
        other.protocol.binding == profile.protocol.binding
        and _code_of(catching) in map(_code_of, profile.cases([role]))
    )


def proofs(name, role):
    """Each requirement that has a case, with its cases and the mutants that one of them catches."""
    profile = _find(name)
    cases = profile.cases([role])
    for requirement in profile.requirements.values():
        if covering := [case for case in cases if requirement.id in case.covers]:
            shown = [each for each in every() if _shows(each, profile, role, requirement)]
            own = [each for each in shown if _find(each.program.suite) is profile]
            yield requirement, covering, own or shown


def gaps(name, role):
    return [requirement.id for requirement, _, shown in proofs(name, role) if not shown]

"""The cases that a team expects to fail, so that it can gate on all the others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from plugwire import files, profiles, saving, spec
from plugwire.engine.case import Case
from plugwire.engine.verdict import Outcome, Result
from plugwire.errors import UsageError, suggestion

FORMAT = 1

_HEADER = re.compile(r"#\s*plugwire known failures, format (\d+)", re.IGNORECASE)
_REQUIREMENT = re.compile(r"[A-Z0-9]+(-[A-Z0-9]+)+")
_ID = re.compile(r"[\w.@-]+/(plugin|host|codec)/[^.]+")
_FAILING = (Outcome.FAILED, Outcome.WARNED)


@dataclass(frozen=True)
class _Entry:
    line: int
    requirements: frozenset[str]
    """Those that the case may break; empty for any."""
    comment: str


def _broken(result: Result) -> set[str]:
    return {finding.requirement for finding in result.findings}


class KnownFailures:
    def __init__(self, path: Path | None, cases: Sequence[Case], updating: bool) -> None:
        """`cases` are all of the profile and role, picked or not."""
        if updating and path is None:
            raise UsageError("--update-known-failures needs --known-failures FILE")
        self._path = path
        self._cases = {case.id: case for case in cases}
        self._model = cases[0]
        self._updating = updating
        self._entries: dict[str, _Entry] = {}
        self._kind = saving.Kind("list of known failures", self._is_list)
        if path and updating:
            saving.check(path, self._kind)
        if path is None or (updating and not path.exists()):
            self._lines = [f"# plugwire known failures, format {FORMAT}"]
        else:
            self._lines = files.read_text(path).splitlines()
        for number, line in enumerate(self._lines, 1):
            self._read(number, line.strip())

    def _is_list(self, text: str) -> bool:
        """One that was written by hand may lack the first line, but then it names some case."""
        lines = [line.strip() for line in text.splitlines()]
        names = [line.split()[0] for line in lines if line and not line.startswith("#")]
        is_own = (replace(self._model, name=each).id in self._cases for each in names)
        has_id = any(_ID.fullmatch(each) for each in names)
        return any(map(_HEADER.fullmatch, lines)) or not names or has_id or any(is_own)

    def _read(self, number: int, line: str) -> None:
        place = f"{self._path}:{number}"
        if (header := _HEADER.fullmatch(line)) and int(header[1]) != FORMAT:
            raise UsageError(f"{place}: it has format {header[1]}, and this version reads {FORMAT}")
        text, mark, comment = line.partition("#")
        if not text.strip():
            return
        name, *requirements = text.split()
        own = replace(self._model, name=name).id
        id = name if "/" in name and own not in self._cases else own
        # A hand-written case may be a requirement of its own name, whatever that looks like.
        others = (each for each in requirements if each != id.rpartition("/")[2].upper())
        if odd := next((each for each in others if not _REQUIREMENT.fullmatch(each)), None):
            raise UsageError(f"{place}: {odd} is not a requirement's id; a comment starts with #")
        if id in self._entries:
            raise UsageError(f"{place}: {id} is also on line {self._entries[id].line}")
        self._entries[id] = _Entry(number, frozenset(requirements), mark + comment)

    def judge(self, result: Result) -> Result:
        entry = self._entries.get(result.case.id)
        if result.outcome in _FAILING and result.findings:
            is_listed = entry and _broken(result) <= (entry.requirements or _broken(result))
            if self._updating or is_listed:
                return replace(result, outcome=Outcome.KNOWN)
        elif entry and result.outcome is Outcome.PASSED and not self._updating:
            reason = f"it passed, but {self._path}:{entry.line} lists it as a known failure"
            return replace(result, outcome=Outcome.FAILED, reason=reason)
        return result

    def _is_stale(self, id: str) -> bool:
        """One file may serve several roles and profiles. Their entries are for their own runs."""
        profile, role, *_ = [*id.split("/"), ""]
        if (profile, role) == (self._model.profile, self._model.role):
            return id not in self._cases
        is_misspelt = (
            profile != self._model.profile
            and not profiles.exists(profile)
            and suggestion(profile, [self._model.profile])
        )
        # It may be another protocol's all the same, so an update does not drop it.
        return role not in (*spec.ROLES, "codec") or bool(is_misspelt and not self._updating)

    def stale(self) -> list[Result]:
        """A failure for each entry whose case does not exist."""
        return [
            Result(
                replace(self._model, name=id.rpartition("/")[2], covers=()),
                Outcome.FAILED,
                f"{self._path}:{entry.line} lists {id}, and there is no such case"
                + suggestion(id, self._cases),
            )
            for id, entry in self._entries.items()
            if self._is_stale(id) and not self._updating
        ]

    def save(self, results: Sequence[Result]) -> None:
        """Comments stay, and so do the entries of cases that got no verdict."""
        if not self._updating or self._path is None:
            return
        lines: dict[int | str, str | None] = dict(enumerate(self._lines, 1))
        lines |= {entry.line: None for id, entry in self._entries.items() if self._is_stale(id)}
        for result in results:
            entry = self._entries.get(result.case.id)
            if result.outcome in _FAILING:
                words = (
                    result.case.id,
                    " ".join(sorted(_broken(result))),
                    entry.comment if entry else "",
                )
                lines[entry.line if entry else result.case.id] = "  ".join(filter(None, words))
            elif entry and result.outcome is Outcome.PASSED:
                lines[entry.line] = None
        text = "".join(f"{line}\n" for line in lines.values() if line is not None)
        saving.save(self._path, text, self._kind)

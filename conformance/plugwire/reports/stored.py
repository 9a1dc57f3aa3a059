"""Reads back what --json wrote."""

from pathlib import Path
from typing import Any

from plugwire import files
from plugwire.engine.case import Case, no_body
from plugwire.engine.tally import Tally
from plugwire.engine.transcript import Line, Transcript
from plugwire.engine.verdict import Finding, Outcome, Result
from plugwire.errors import UsageError
from plugwire.reports.machine import FORMAT
from plugwire.reports.summary import Run, Summary
from plugwire.spec import Requirement


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not a string")
    return value


def _case(stored: Any) -> Case:
    profile, role, name = _string(stored["id"]).split("/", 2)
    return Case(name, no_body, tuple(map(_string, stored["covers"])), (), 0, role, profile)


def _line(stored: Any) -> Line:
    connection = stored["connection"] and int(stored["connection"])
    direction, text = _string(stored["direction"]), _string(stored["text"])
    return Line(int(stored["ms"]), direction, text, connection, _string(stored.get("breaks", "")))


def _transcript(stored: Any, findings: list[Finding]) -> Transcript:
    made = Transcript.of([_line(each) for each in stored])
    # The first release marked no line.
    for finding in findings if all("breaks" not in each for each in stored) else ():
        made.mark(finding.requirement, finding.expected, finding.received)
    return made


def _result(stored: Any, rules: dict[str, Requirement]) -> Result:
    findings = [
        Finding(rules[each["requirement"]].id, _string(each["expected"]), _string(each["received"]))
        for each in stored["findings"]
    ]
    return Result(
        _case(stored),
        Outcome(stored["outcome"]),
        "" if findings else _string(stored["message"]),
        findings,
        stored["completed"] is True,
        float(stored["seconds"]),
        _transcript(stored["transcript"], findings),
        _string(stored["stderr"]),
        tally=Tally(
            {
                (_string(a), _string(b), _string(c)): int(n)
                for a, b, c, n in stored.get("messages", ())
            }
        ),
        doubted=[*map(_string, stored["doubted"])],
        unsupported=[*map(_string, stored.get("unsupported", ()))],
        clock_speed=int(stored.get("clock_speed", 1)),
        why_real_time=_string(stored.get("why_real_time", "")),
        unmet={id: _string(why) for id, why in stored.get("unmet", {}).items()},
    )


def _rule(id: str, stored: Any) -> Requirement:
    level, origin, text, page = (
        _string(stored[name]) for name in ("level", "origin", "text", "page")
    )
    return Requirement(
        id, level, tuple(stored["roles"]), origin, text, page, dict(stored["waivers"])
    )


def _summary(stored: Any) -> Summary:
    rules = {id: _rule(id, rule) for id, rule in stored["rules"].items()}
    reruns = {each["id"]: _string(each["rerun"]) for each in stored["cases"]}
    results = [_result(each, rules) for each in stored["cases"]]
    index, count = map(int, stored["shard"] or (1, 1))
    run = Run(
        results[0].case.profile,
        _string(stored["profile"]),
        rules,
        _string(stored["role"]),
        float(stored["time_scale"]),
        lambda case: reruns.get(case.id, ""),
        (index, count),
        {_string(each["name"]): _string(each["from"]) for each in stored.get("messages", ())},
        None if stored.get("greetings") is None else [*map(_string, stored["greetings"])],
        testee=_string(stored.get("testee", "")),
        date=_string(stored.get("date", "")),
        role_names={role: _string(each) for role, each in stored.get("role_names", {}).items()},
    )
    left_out = {_case(each): _string(each["reason"]) for each in stored["left_out"]}
    return Summary(run, results, left_out, float(stored["seconds"]), stored["no_skips"] is True)


def read(path: Path) -> Summary:
    if not files.read_text(path).strip():
        raise UsageError(f"{path} is empty, so the run that was to write it did not finish")
    stored = files.read_json(path)
    found = stored.get("format") if isinstance(stored, dict) else None
    if found is not None and found != FORMAT:
        raise UsageError(f"{path} has format {found!r}, and this version reads {FORMAT}")
    try:
        return _summary(stored)
    except KeyError as error:
        raise UsageError(f"{path} is not a report of `plugwire test`: it lacks {error}") from None
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise UsageError(f"{path} is not a report of `plugwire test`: {error}") from None

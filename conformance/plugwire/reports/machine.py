"""The reports that programs read: --json and --junit."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any
from xml.etree import ElementTree

from plugwire.engine.verdict import Outcome, Result
from plugwire.reports.details import details
from plugwire.reports.summary import Summary
from plugwire.reports.text import harmless

FORMAT = 1

_JUNIT_ELEMENTS = {
    Outcome.FAILED: "failure",
    Outcome.ERROR: "error",
    Outcome.SKIPPED: "skipped",
    Outcome.KNOWN: "skipped",
}


def _case(summary: Summary, result: Result) -> dict[str, Any]:
    requirements = summary.run.requirements
    broken = [finding.requirement for finding in result.findings]
    return {
        "id": result.case.id,
        "outcome": result.outcome.value,
        "requirements": list(dict.fromkeys(broken or result.case.covers)),
        "message": result.message,
        "covers": list(result.case.covers),
        "completed": result.completed,
        "unmet": result.unmet,
        "findings": [
            asdict(each) | {"level": requirements[each.requirement].level}
            for each in result.findings
        ],
        "seconds": round(result.seconds, 3),
        "transcript": [vars(line) for line in result.transcript.lines()],
        "messages": [[*key, count] for key, count in result.tally.items()],
        "doubted": result.doubted,
        "unsupported": result.unsupported,
        "clock_speed": result.clock_speed,
        "why_real_time": result.why_real_time,
        "stderr": result.stderr,
        "rerun": summary.run.rerun(result.case),
    }


def as_json(summary: Summary, **more: Any) -> str:
    report = {
        "format": FORMAT,
        "profile": summary.run.key,
        "role": summary.run.role,
        "role_names": summary.run.role_names,
        "testee": summary.run.testee,
        "date": summary.run.date,
        "exit_code": int(summary.exit_code),
        "seconds": round(summary.seconds, 3),
        "requirements": {
            "checked": summary.checked,
            "unchecked": [each for each in summary.applicable if each not in summary.checked],
            "partly": summary.partly_checked,
        },
        "messages": [
            {"name": name, "from": summary.run.messages[name], **each}
            for name, each in summary.messages.items()
        ],
        "greetings": summary.run.greetings,
        "time_scale": summary.run.time_scale,
        "no_skips": summary.no_skips,
        "shard": summary.run.shard,
        "rules": {
            id: {name: value for name, value in asdict(rule).items() if name != "id"}
            for id, rule in summary.run.requirements.items()
        },
        "left_out": [
            {"id": case.id, "covers": case.covers, "reason": reason}
            for case, reason in summary.left_out.items()
        ],
        "cases": [_case(summary, result) for result in summary.results],
    }
    return json.dumps(report | more, indent=1) + "\n"


@dataclass(frozen=True)
class Entry:
    name: str
    outcome: Outcome
    message: str
    story: Sequence[str]
    seconds: float
    is_doubted: bool


def junit(name: str, entries: Sequence[Entry], seconds: float) -> str:
    counts = Counter(entry.outcome for entry in entries)
    totals = {
        "tests": str(len(entries)),
        "failures": str(counts[Outcome.FAILED]),
        "errors": str(counts[Outcome.ERROR]),
        "skipped": str(counts[Outcome.SKIPPED] + counts[Outcome.KNOWN]),
        "time": f"{seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", {"name": name, **totals})
    for entry in entries:
        case = ElementTree.SubElement(
            suite, "testcase", classname=name, name=entry.name, time=f"{entry.seconds:.3f}"
        )
        story = "\n".join(entry.story)
        if entry.outcome is Outcome.WARNED:
            ElementTree.SubElement(case, "system-out").text = f"WARN\n{story}"
        elif element := _JUNIT_ELEMENTS.get(entry.outcome):
            ElementTree.SubElement(case, element, message=harmless(entry.message)).text = story
        elif entry.is_doubted:
            ElementTree.SubElement(case, "system-out").text = f"DOUBT\n{story}"
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def as_junit(summary: Summary) -> str:
    entries = [
        Entry(
            each.case.id,
            each.outcome,
            each.message,
            details(summary.run, each),
            each.seconds,
            bool(each.doubted),
        )
        for each in summary.results
    ]
    return junit(f"{summary.run.name}.{summary.run.role}", entries, summary.seconds)

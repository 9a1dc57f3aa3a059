"""What a campaign says at its end."""

import json
from collections.abc import Mapping
from typing import Any

from plugwire.engine.transcript import shorten
from plugwire.errors import Exit
from plugwire.fuzz.campaign import Tally
from plugwire.fuzz.findings import Found
from plugwire.fuzz.steps import Step
from plugwire.reports import details
from plugwire.reports.text import one_line
from plugwire.spec import Requirement

FORMAT = 1
_MOST_STEPS = 12


def exit_code(tally: Tally) -> Exit:
    if tally.found:
        return Exit.FINDINGS
    is_mostly_doubt = 2 * tally.doubts.total() > tally.lives
    return Exit.NO_VERDICT if tally.problem or is_mostly_doubt or not tally.steps else Exit.FINE


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _step(step: Step) -> str:
    return one_line(" ".join(filter(None, (step.action, step.type, shorten(step.text, 200)))))


def _finding_lines(found: Found, title: str, rules: Mapping[str, Requirement]) -> list[str]:
    fault, steps = found.fault, found.steps
    said = [f"FAIL {title}: {fault.kind} after {_count(len(steps), 'step')}"]
    said += details.finding_lines(rules[fault.finding.requirement], fault.finding)
    shown = ["..."] * (len(steps) > _MOST_STEPS) + [*map(_step, steps[-_MOST_STEPS:])]
    said += details.field("steps", "\n".join(shown) or "none: ordinary valid messages were enough")
    said += details.transcript_lines(fault.transcript)
    said += details.output("stderr", fault.stderr)
    if not found.repeats:
        said += details.field("note", "it did not happen again, so the steps are not shrunk")
    return [*said, *details.field("replay", one_line(found.replay)), ""]


def lines(tally: Tally, title: str, rules: Mapping[str, Requirement], seconds: float) -> list[str]:
    said = [line for each in tally.found for line in _finding_lines(each, title, rules)]
    for reason, times in tally.doubts.most_common(5):
        said.append(f"no verdict on {_count(times, 'sequence')}: {one_line(reason)}")
    if tally.given_left and not tally.found:
        left = _count(tally.given_left, "round")
        advice = "give more --seconds or --rounds"
        said.append(f"not reached: {left} of the vectors or the corpus; {advice}")
    if tally.stderr:
        said += ["The testee failed before any fuzzing.", *details.output("stderr", tally.stderr)]
    faults = "a fault was" if len(tally.found) == 1 else f"{len(tally.found)} faults were"
    verdict = {Exit.FINE: "nothing found", Exit.FINDINGS: f"{faults} found"}.get(
        exit_code(tally), f"no verdict: {one_line(tally.problem or 'too little was judged')}"
    )
    effort = f"{_count(tally.steps, 'step')}, {_count(tally.lives, 'start')}, {seconds:.1f} s"
    return [*said, f"{title}: {verdict} ({effort})"]


def _members(found: Found) -> dict[str, Any]:
    return {
        "kind": found.fault.kind,
        **vars(found.fault.finding),
        "steps": [each.members() for each in found.steps],
        "steps_before_shrinking": found.length,
        "repeats": found.repeats,
        "stderr": found.fault.stderr,
        "replay": found.replay,
    }


def as_json(tally: Tally, about: Mapping[str, Any]) -> str:
    findings = [*map(_members, tally.found)]
    report = {
        "format": FORMAT,
        **about,
        "exit_code": int(exit_code(tally)),
        "steps": tally.steps,
        "starts": tally.lives,
        "rounds": tally.rounds,
        "doubts": dict(tally.doubts),
        "problem": tally.problem or None,
        "finding": next(iter(findings), None),
        "findings": findings,
    }
    return json.dumps(report, indent=2) + "\n"

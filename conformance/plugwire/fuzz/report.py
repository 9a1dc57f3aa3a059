"""What a campaign says at its end."""

import json
from collections.abc import Mapping
from typing import Any

from plugwire.engine.transcript import shorten
from plugwire.errors import Exit
from plugwire.fuzz.campaign import Tally
from plugwire.fuzz.steps import Step
from plugwire.reports import details
from plugwire.reports.text import one_line
from plugwire.spec import Requirement

FORMAT = 1
_MOST_STEPS = 12


def exit_code(tally: Tally) -> Exit:
    if tally.fault:
        return Exit.FINDINGS
    is_mostly_doubt = 2 * tally.doubts.total() > tally.lives
    return Exit.NO_VERDICT if tally.problem or is_mostly_doubt or not tally.steps else Exit.FINE


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _step(step: Step) -> str:
    return one_line(" ".join(filter(None, (step.action, step.type, shorten(step.text, 200)))))


def lines(
    tally: Tally, title: str, rules: Mapping[str, Requirement], seconds: float, replay: str
) -> list[str]:
    said = []
    if fault := tally.fault:
        rule, steps = rules[fault.finding.requirement], tally.sequence
        said.append(f"FAIL {title}: {fault.kind} after {_count(len(steps), 'step')}")
        said += details.finding_lines(rule, fault.finding)
        shown = ["..."] * (len(steps) > _MOST_STEPS) + [*map(_step, steps[-_MOST_STEPS:])]
        said += details.field(
            "steps", "\n".join(shown) or "none: ordinary valid messages were enough"
        )
        said += details.transcript_lines(fault.transcript)
        said += details.output("stderr", fault.stderr)
        if not tally.repeats:
            said += details.field("note", "it did not happen again, so the steps are not shrunk")
        said += [*details.field("replay", one_line(replay)), ""]
    for reason, times in tally.doubts.most_common(5):
        said.append(f"no verdict on {_count(times, 'sequence')}: {one_line(reason)}")
    if tally.given_left and not tally.fault:
        left = _count(tally.given_left, "round")
        advice = "give more --seconds or --rounds"
        said.append(f"not reached: {left} of the vectors or the corpus; {advice}")
    verdict = {Exit.FINE: "nothing found", Exit.FINDINGS: "a fault was found"}.get(
        exit_code(tally), f"no verdict: {one_line(tally.problem or 'too little was judged')}"
    )
    effort = f"{_count(tally.steps, 'step')}, {_count(tally.lives, 'start')}, {seconds:.1f} s"
    return [*said, f"{title}: {verdict} ({effort})"]


def as_json(tally: Tally, about: Mapping[str, Any], replay: str) -> str:
    fault = tally.fault
    finding = fault and {
        "kind": fault.kind,
        **vars(fault.finding),
        "steps": [each.members() for each in tally.sequence],
        "steps_before_shrinking": tally.found_after,
        "repeats": tally.repeats,
        "stderr": fault.stderr,
        "replay": replay,
    }
    report = {
        "format": FORMAT,
        **about,
        "exit_code": int(exit_code(tally)),
        "steps": tally.steps,
        "starts": tally.lives,
        "rounds": tally.rounds,
        "doubts": dict(tally.doubts),
        "problem": tally.problem or None,
        "finding": finding,
    }
    return json.dumps(report, indent=2) + "\n"

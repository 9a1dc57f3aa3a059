"""plugwire check"""

import gc
import itertools
import json
import re
from argparse import Namespace
from collections.abc import Mapping
from functools import partial

from plugwire import bindings, profiles
from plugwire.commands import outputs
from plugwire.errors import Exit
from plugwire.reports import github
from plugwire.reports.details import field, finding_lines
from plugwire.reports.text import one_line
from plugwire.session import recording
from plugwire.session.audit import Audit, Fault
from plugwire.spec import Requirement
from plugwire.strict_json import parsed
from plugwire.suites import assembly

_MOST_LINES_LISTED = 5


def _print_faults(path: str, audit: Audit, rules: Mapping[str, Requirement]) -> None:
    """Faults that differ only in their numbers are told once."""
    groups: dict[tuple[str, str], list[Fault]] = {}
    for fault in audit.faults:
        likeness = re.sub(r"\d+", "", f"{fault.finding.expected}{fault.finding.received}")
        groups.setdefault((fault.role, likeness), []).append(fault)
    for first, *others in groups.values():
        rule = rules[first.finding.requirement]
        lines = [f"{path}:{first.line}: the {first.role} breaks {rule.id}"]
        lines += finding_lines(rule, first.finding)
        if others:
            listed = ", ".join(str(each.line) for each in others[:_MOST_LINES_LISTED])
            lines += field("likewise", f"{len(others)} more, from line {listed}")
        print("\n".join(lines), end="\n\n")


def _print_summary(path: str, audit: Audit) -> None:
    protocol = audit.protocol
    for line, reason in audit.unjudged:
        print(f"{path}:{line}: no verdict: {one_line(reason)}")
    names = {name for _, name in audit.seen}
    if unknown := sorted(names - protocol.schemas.keys() - {f"{each}.reply" for each in names}):
        print(f"Not declared: {one_line(', '.join(unknown))}")
    if unseen := [each for each in protocol.messages if each not in names]:
        print(f"Not seen, or not valid: {one_line(', '.join(unseen))}")
    if audit.still_open:
        print(
            f"Requests whose answer was not yet due when their connection ended: {audit.still_open}"
        )


def _as_json(audit: Audit, rules: Mapping[str, Requirement], code: Exit) -> str:
    findings = [
        {"line": each.line, "role": each.role, "level": rules[each.finding.requirement].level}
        | vars(each.finding)
        for each in audit.faults
    ]
    seen = [{"from": role, "name": name, "count": n} for (role, name), n in audit.seen.items()]
    report = {"format": 1, "exit_code": code, "findings": findings, "messages": seen}
    return json.dumps(report | {"still_open": audit.still_open}, indent=1) + "\n"


def run(arguments: Namespace) -> Exit:
    profile = profiles.find(arguments.profile, with_cases=False)
    protocol, entries = recording.read(arguments.transcript, profile.protocol)
    if protocol.binding != profile.protocol.binding:
        profile = profiles.find(arguments.profile, protocol.binding, with_cases=False)
    if profile.revision_in:
        entries, first = itertools.tee(entries)
        bodies = (each.body for each in first if isinstance(each.body, str))
        if name := profile.revision_in(map(parsed, bodies)):
            profile = profiles.find(name, protocol.binding, with_cases=False)
        protocol = profile.protocol
        del first, bodies
    rules = profile.requirements
    outputs.check(arguments)
    audit = Audit(
        bindings.of(protocol).reader(protocol),
        partial(assembly.general_rule, profile),
        arguments.reply_timeout,
    )
    # An audit leaves next to no cycles, so the collector would search open requests in vain.
    gc.disable()
    try:
        for entry in entries:
            audit.take(entry)
    finally:
        gc.enable()
    audit.finish()
    audit.faults = [
        each for each in audit.faults if not profile.excuses(each.finding.requirement, each.role)
    ]
    levels = {rules[each.finding.requirement].level for each in audit.faults}
    judged = sum(count for (_, name), count in audit.seen.items() if name in protocol.schemas)
    if "MUST" in levels or (levels and arguments.strict):
        code, verdict = Exit.FINDINGS, "does not conform"
    elif audit.unjudged or not judged:
        code, verdict = Exit.NO_VERDICT, "no verdict"
    else:
        code, verdict = Exit.FINE, "no MUST is broken"
    path = one_line(str(arguments.transcript))
    with outputs.written(arguments, lambda: _as_json(audit, rules, code)), github.no_commands():
        _print_faults(path, audit, rules)
        _print_summary(path, audit)
    print(f"{path}: {verdict} ({judged} valid messages, {len(audit.faults)} findings)")
    return code

"""plugwire explain"""

import textwrap
from argparse import Namespace

from plugwire import profiles, spec
from plugwire.engine.case import Case, Profile
from plugwire.errors import Exit, UsageError, suggestion
from plugwire.spec import Requirement

_PREFIXES = tuple(f"{each.upper()}-" for each in profiles.PUBLISHED)


def _wrapped(text: str, indent: int) -> str:
    margin = " " * indent
    return textwrap.fill(
        text,
        100,
        initial_indent=margin,
        subsequent_indent=margin,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _rule(rule: Requirement, indent: int) -> list[str]:
    roles = " and the ".join(rule.roles)
    heading = f"{rule.id}: {rule.level}, binds the {roles}, {rule.origin} ({rule.page})"
    waivers = (f"Waived for the {role}: {reason}" for role, reason in rule.waivers.items())
    return [" " * indent + heading, *(_wrapped(each, indent + 2) for each in (rule.text, *waivers))]


def _case(profile: Profile, case: Case) -> list[str]:
    lines = [case.id, _wrapped(case.summary, 2)]
    if case.needs:
        lines.append(f"  It needs a driver with: {', '.join(case.needs)} (spec/driver.md)")
    if case.waits:
        lines.append(f"  It waits on the protocol's timers for about {case.waits:g} s.")
    for requirement in case.covers:
        lines += ["", *_rule(profile.requirements[requirement], 2)]
    return lines


def _searched(subject: str) -> list[Profile]:
    """The published ones take longer to load."""
    shipped = profiles.every()
    is_rule = any(subject.upper() in each.requirements for each in shipped)
    ids = (f"/{case.id}" for each in shipped for case in each.cases())
    is_found = is_rule or any(each.endswith(f"/{subject}") for each in ids)
    return shipped if is_found else [*shipped, *reversed(profiles.installed())]


def run(arguments: Namespace) -> Exit:
    subject: str = arguments.subject
    searched = [profiles.find(arguments.profile)] if arguments.profile else _searched(subject)
    if (own := arguments.own_profile) and not arguments.profile and not profiles.exists(own):
        searched.append(profiles.find(own))
    cases = list({case.id: (each, case) for each in searched for case in each.cases()}.values())
    rules = spec.read_pages(["codec.md", "messages.md"])
    rules |= {name: rule for profile in searched for name, rule in profile.requirements.items()}
    # A published profile is there once for each transport, and a rule may hold on only one.
    bound = (
        rule for each in searched if not each.is_shipped for rule in each.requirements.values()
    )
    rules |= {rule.id: rule for rule in bound if not rule.waivers and rule.id.startswith(_PREFIXES)}
    if rule := rules.get(subject.upper()):
        covering = [f"  {case.id}" for _, case in cases if rule.id in case.covers]
        print("\n".join(_rule(rule, 0) + (["", "Cases:", *covering] if covering else [])))
        return Exit.FINE
    found = [(profile, case) for profile, case in cases if f"/{case.id}".endswith(f"/{subject}")]
    if not found:
        hint = suggestion(subject.upper(), rules) or suggestion(
            subject.rpartition("/")[2], (case.name for _, case in cases)
        )
        own = "" if arguments.profile else " (for a protocol of your own, give --profile DIR)"
        raise UsageError(f"there is no case or requirement {subject}{own}{hint}")
    print("\n\n".join("\n".join(_case(*each)) for each in found))
    return Exit.FINE

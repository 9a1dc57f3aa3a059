"""Makes a profile of a protocol folder."""

from dataclasses import replace

from plugwire import spec
from plugwire.derived import cases, written
from plugwire.derived.conversation import Conversation
from plugwire.engine.case import Case, Profile, Suite
from plugwire.errors import UsageError
from plugwire.protocol import Protocol

_NOT_DERIVED = "no case for it can be derived from protocol.json"


def general_rules(protocol: Protocol) -> dict[str, spec.Requirement]:
    """All that a conversation in this protocol may be blamed for."""
    pages = ("messages.md", "websocket.md", f"{protocol.binding}.md", "json.md", "driver.md")
    return {each.id: each for page in pages for each in spec.read_page(page)}


def _waived(rule: spec.Requirement, suites: dict[str, Suite]) -> spec.Requirement:
    """So that a summary counts only what is there to check."""
    uncovered = (
        role
        for role, suite in suites.items()
        if all(rule.id not in each.covers for each in suite.extra)
    )
    return replace(rule, waivers=dict.fromkeys(uncovered, _NOT_DERIVED))


def _extended(profile: Profile, derived: dict[str, list[Case]]) -> Profile:
    general = general_rules(profile.protocol)
    folder = written.load(profile.protocol, general | profile.requirements)
    suites = {}
    for role, suite in profile.suites.items():
        added = [*derived[role], *folder.cases[role]]
        names = [each.name for each in (*suite.declared(), *added)]
        if twice := next((each for each in names if names.count(each) > 1), None):
            raise UsageError(f"{profile.protocol.folder}: two {role} cases are named {twice}")
        own = (replace(each, counterpart=folder.conversation) for each in added)
        suites[role] = replace(suite, extra=(*suite.extra, *own))
    rules = {
        name: _waived(rule, suites)
        for name, rule in general.items()
        if name not in profile.requirements
    }
    return replace(
        profile,
        suites=suites,
        further_rules=rules | folder.requirements,
        conversation=folder.conversation,
    )


def of(protocol: Protocol) -> Profile:
    bare = Profile(protocol.name, protocol, (), dict.fromkeys(spec.ROLES, Suite(Conversation, ())))
    return _extended(bare, {role: cases.every(protocol, role) for role in spec.ROLES})


def variant(shipped: Profile, protocol: Protocol) -> Profile:
    """A shipped profile's cases on a changed copy of its folder, and cases for what that adds."""
    added = [name for name in protocol.messages if name not in shipped.protocol.messages]
    derived = {role: cases.of_messages(protocol, role, added) for role in spec.ROLES}
    return _extended(replace(shipped, protocol=protocol), derived)

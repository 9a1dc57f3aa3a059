"""Puts a profile together: its own cases, its binding's, and those that its protocol.json gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from plugwire import bindings, spec
from plugwire.engine.case import Case, Profile, Suite
from plugwire.errors import UsageError, suggestion
from plugwire.protocol import Protocol, manifest
from plugwire.session.monitor import Breach
from plugwire.session.peer import Peer
from plugwire.suites import behaviour, jsonrpc, messages, spelling, walks, written

_NOT_DERIVED = "no case for it can be derived from protocol.json"


def _general_rules(protocol: Protocol) -> dict[str, spec.Requirement]:
    """All that a conversation in this protocol may be blamed for."""
    binding = bindings.of(protocol)
    pages = ["messages.md", *binding.pages, *protocol.envelope.pages, "json.md", "driver.md"]
    pages += ["versioning.md"] * bool(protocol.handshake)
    roles = {"server": binding.listener, "client": spec.OTHER_ROLE[binding.listener]}
    found = {each.id: each for page in pages for each in spec.read_page(page)}
    return {
        id: replace(rule, roles=tuple(roles.get(each, each) for each in rule.roles))
        for id, rule in found.items()
    }


def bare(protocol: Protocol) -> Profile:
    """Of a protocol folder, without any case. It runs nothing of the folder's."""
    peers = bindings.of(protocol).peers
    return with_rules(
        Profile(protocol.name, protocol, (), {role: Suite(peers[role]) for role in spec.ROLES})
    )


def with_rules(profile: Profile) -> Profile:
    protocol, shipped = profile.protocol, spec.read_pages(profile.pages)
    general = {id: rule for id, rule in _general_rules(protocol).items() if id not in shipped}
    own, waived = written.read_page(protocol, general | shipped)
    known = general | shipped | own
    for place, id in protocol.named_rules():
        if id not in known:
            where = manifest.located(protocol.path, place)
            raise UsageError(f"{where}: {written.SPEC} does not state {id}{suggestion(id, known)}")
    return replace(profile, further_rules=general | own, waived=waived)


def general_rule(profile: Profile, breach: Breach) -> str:
    """`check` and `fuzz` name the rules of spec/messages.md, unless those ask for more."""
    own = profile.requirements[breach.rule]
    return breach.general_rule if profile.is_shipped and own.level == "MUST" else breach.rule


def _fitted(profile: Profile, role: str, cases: Iterable[Case]) -> list[Case]:
    """Those that are for this protocol, each with just the requirements that bind it."""
    protocol, binding = profile.protocol, bindings.of(profile.protocol)
    framing, peer = binding.framing, cast(type[Peer], profile.suites[role].peer)
    meant = {"MSG-VALID": protocol.rule("valid"), "MSG-ANSWERS": protocol.rule("answered")}
    meant |= {"ENVELOPE": protocol.envelope.rule, "FRAMES": framing.rule if framing else ""}
    meant |= binding.aliases.get(role, {})

    def binds(id: str) -> bool:
        rule = profile.requirements.get(id)
        return bool(
            rule
            and role in rule.roles
            and role not in rule.waivers
            and not profile.excuses(id, role)
        )

    found = []
    for each in cases:
        covers = [meant.get(id, id) for id in each.covers]
        conditions = filter(None, (each.only, peer.has_round_trip if each.round_trips else None))
        if binds(covers[0]) and all(holds(protocol, role) for holds in conditions):
            found.append(replace(each, covers=tuple(dict.fromkeys(filter(binds, covers)))))
    return found


def _binding_cases(profile: Profile, role: str) -> list[Case]:
    """A case of the profile's takes the place of one of the same name, as the binding's does of a
    general one."""
    protocol, suite = profile.protocol, profile.suites[role]
    modules = [
        *bindings.of(protocol).cases[role],
        *[jsonrpc] * protocol.envelope.has_codes,
        spelling,
    ]
    named = {each.name: each for each in reversed(Suite(suite.peer, modules).declared())}
    taken = {each.name for each in suite.declared()}
    fitted = _fitted(
        profile, role, (each for name, each in reversed(named.items()) if name not in taken)
    )
    return [replace(each, over=tuple(profile.transports[:1])) for each in fitted]


def _with_cases(profile: Profile, more: Callable[[str], Sequence[Case]]) -> Profile:
    suites = {
        role: replace(suite, extra=(*suite.extra, *more(role)))
        for role, suite in profile.suites.items()
    }
    for role in suites:
        names = [each.name for each in replace(profile, suites=suites).cases([role])]
        if twice := next((each for each in names if names.count(each) > 1), None):
            raise UsageError(f"{profile.protocol.folder}: two {role} cases are named {twice}")
    return replace(profile, suites=suites)


def _waiving_the_rest(profile: Profile) -> Profile:
    """So that a summary counts only what there is to check."""
    covered = {
        role: {id for each in suite.declared() for id in each.covers}
        for role, suite in profile.suites.items()
    }
    own_page = str(profile.protocol.folder)
    rules = {
        id: replace(
            rule,
            waivers={
                role: profile.waived.get((id, role), _NOT_DERIVED)
                for role in spec.ROLES
                if profile.excuses(id, role)
                or (id not in covered[role] and not rule.page.startswith(own_page))
            },
        )
        for id, rule in profile.further_rules.items()
    }
    return replace(profile, further_rules=rules)


def shipped(profile: Profile) -> Profile:
    """A profile of ours is held to its own pages, so only those decide which cases it gets."""
    profile = replace(profile, is_shipped=True)
    profile = _with_cases(profile, partial(_binding_cases, profile))
    return _waiving_the_rest(with_rules(_with_cases(profile, partial(walks.every, profile))))


def _with_folder(profile: Profile, derived: Callable[[str], Sequence[Case]]) -> Profile:
    folder = written.load(profile.protocol, profile.requirements)
    shipped_samples = profile.samples
    profile = replace(
        profile,
        further_rules={**profile.further_rules, **folder.requirements},
        samples=lambda scene: {**shipped_samples(scene), **folder.samples},
        prepare=folder.prepare,
    )

    def more(role: str) -> list[Case]:
        own = {each.name for each in folder.cases[role]}
        made = (
            each
            for each in derived(role)
            if each.name not in own or each.name.startswith(("takes-", "survives-"))
        )
        return [
            *(replace(each, needs_success=not profile.is_shipped) for each in made),
            *folder.cases[role],
        ]

    return _waiving_the_rest(_with_cases(profile, more))


def of(protocol: Protocol) -> Profile:
    profile = bare(protocol)

    def derived(role: str) -> list[Case]:
        made = [*messages.every(protocol, role), *behaviour.every(protocol, role)]
        general = [*_fitted(profile, role, made), *_binding_cases(profile, role)]
        return [*general, *walks.every(profile, role)]

    return _with_folder(profile, derived)


def variant(ours: Profile, protocol: Protocol) -> Profile:
    """A shipped profile's cases on a changed copy of its folder, and cases for what that adds."""
    added = [name for name in protocol.messages if name not in ours.protocol.messages]
    profile = with_rules(replace(ours, protocol=protocol))
    return _with_folder(profile, lambda role: messages.of_messages(protocol, role, added))

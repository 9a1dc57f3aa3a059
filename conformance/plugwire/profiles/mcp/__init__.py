"""spec/mcp.md"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from plugwire import pointer
from plugwire.engine.case import Case, Profile, Suite
from plugwire.engine.verdict import Broken, Skip
from plugwire.errors import UsageError
from plugwire.profiles.mcp import (
    client,
    client_cases,
    revisions,
    samples,
    server,
    server_features,
    server_http,
    server_http_cases,
    server_opening,
    server_tools,
)
from plugwire.profiles.mcp.definitions import (
    HANDSHAKE,
    HTTP,
    REVISIONS,
    STATELESS,
    STDIO,
    VERSION_KEY,
)
from plugwire.profiles.mcp.survey import IN_ONE_ERA, STATELESS_SUFFIX
from plugwire.suites import published, published_rpc

_OF_VERSIONS = ("unknown-revision-", "metadata-is-checked", "keeps-to-2", "falls-back-")


def _leaving(case: Case) -> Case:
    @functools.wraps(case.body)
    async def body(peer: Any) -> None:
        try:
            await case.body(peer)
        except (Broken, Skip):
            await peer.leave()
            raise
        await peer.leave()

    return replace(case, body=body)


def _holds(rule: str, within: Sequence[str], binding: str) -> bool:
    """Also of the binding's own requirements."""
    if rule.startswith(("SH-", "LINE-")):
        is_of_sessions = rule in ("SH-ACCEPTED", "SH-GET", "SH-SESSION")
        return rule.startswith("SH-") == (binding == HTTP) and not (
            is_of_sessions and STATELESS in within
        )
    return any(revisions.holds(rule, each, binding) for each in within)


def _for_eras(cases: Iterable[Case], pinned: str | None, binding: str) -> Iterator[Case]:
    """A case is played in each era in which its first requirement holds."""
    eras = {"": (pinned,)} if pinned else {"": HANDSHAKE, STATELESS_SUFFIX: (STATELESS,)}
    for case in map(_leaving, cases):
        for suffix, era in eras.items():
            within = [each for each in era if case.name.endswith(each)] or era
            is_for_another = case.name.endswith(REVISIONS) and not case.name.endswith(tuple(era))
            covers = tuple(each for each in case.covers if _holds(each, within, binding))
            is_for_another |= bool(suffix) and case.name.startswith(IN_ONE_ERA)
            if covers[:1] == case.covers[:1] and not is_for_another:
                yield replace(case, name=case.name + suffix, covers=covers)


def _declared(*modules: ModuleType) -> list[Case]:
    return [each for each in Suite(print, modules).declared() if each.covers]


def _revision_in(values: Iterable[Any]) -> str | None:
    """A client of both eras may probe with the stateless one, and then fall back."""
    found = None
    for each in values:
        if (agreed := pointer.get(each, "/result/protocolVersion")) in HANDSHAKE:
            return f"mcp@{agreed}"
        meta, method = pointer.get(each, "/params/_meta"), pointer.get(each, "/method")
        if isinstance(meta, dict) and VERSION_KEY in meta:
            found = f"mcp@{STATELESS}"
            if method != "server/discover":
                break
    return found


def profile(pinned: str | None, binding: str | None) -> Profile:
    if pinned not in (None, *REVISIONS):
        raise UsageError(f"mcp has no revision {pinned}; there are: {', '.join(REVISIONS)}")
    binding = HTTP if binding == HTTP else STDIO
    revision = pinned or HANDSHAKE[-1]
    # Making a folder takes a while, for which the running cases would stand still.
    for each in () if pinned else REVISIONS:
        revisions.protocol(each, binding)
    for_servers = [
        *_declared(server_opening, server_tools, server_features, server_http_cases),
        *published_rpc.cases("MCP"),
        *([] if pinned else server_opening.older_revisions()),
    ]

    def suite(peer: Any, cases: Iterable[Case], survey: Case) -> Suite:
        own, surveys = ([*_for_eras(each, pinned, binding)] for each in (cases, [survey]))
        return Suite(peer, extra=own, surveys=surveys)

    is_http = binding == HTTP
    suites = {
        "plugin": suite(
            server_http.OnHttp if is_http else server.OnStdio, for_servers, server_opening.survey
        ),
        "host": suite(
            client.OnHttp if is_http else client.OnStdio,
            _declared(client_cases),
            client_cases.survey,
        ),
    }
    names = (each.name for own in suites.values() for each in own.extra)
    return published.assembled(
        Profile(
            name="mcp",
            protocol=revisions.protocol(revision, binding),
            pages=(revisions.PAGE,),
            suites=suites,
            samples=lambda _: samples.given(revision),
            version_cases=[each for each in names if each.startswith(_OF_VERSIONS)],
            options=("call", "url", "header"),
            revision_in=None if pinned else _revision_in,
        )
    )

"""Who gets a message."""

from collections.abc import Sequence

from plugwire.bindings.longpoll.as_plugin import Poller
from plugwire.bindings.longpoll.rounds import in_rounds
from plugwire.engine.case import case
from plugwire.profiles.wormhole.router import Router


async def _each_gets_its_own(
    host: Router, rule: str, routes: Sequence[tuple[Poller, str, str]]
) -> None:
    """Each route is a poller, and the target and path of its message.

    All polls are open first, so a message that goes astray is the first that its receiver gets.
    """
    await host.holding(*(poller for poller, _, _ in routes))
    for number, (poller, target, path) in enumerate(routes):
        await host.publish(number, target, path, rule)
        await poller.wakes(rule, host.message(number))


@case(covers=["WH-ROUTE"])
@in_rounds
async def message_goes_to_its_role(host: Router) -> None:
    """Four clients with similar role names poll one project. The runner expects each to get only
    the message for its role."""
    roles = ("editor", "editor2", "edit", "Editor")
    routes = [(host.poller(role=role), role, host.path) for role in roles]
    await _each_gets_its_own(host, "WH-ROUTE", routes)


@case(covers=["WH-ROUTE"])
@in_rounds
async def message_stays_in_its_project(host: Router) -> None:
    """Editors poll three projects with similar names. The runner expects each to get only its own
    project's message."""
    paths = [host.path + ending for ending in ("-a", "-ab", "")]
    await _each_gets_its_own(host, "WH-ROUTE", [(host.poller(path), "", path) for path in paths])


@case(covers=["WH-BROADCAST"])
@in_rounds
async def broadcast_reaches_every_role_of_the_project(host: Router) -> None:
    """The runner publishes to the target `*` while an editor and a tool poll that project. It
    expects both to get the message, and another project's editor not to."""
    editor, tool = host.poller(), host.poller(role="tool")
    stranger = host.poller(f"{host.path}-other")
    await host.holding(editor, tool, stranger)
    await host.publish(1, host.everyone, rule="WH-BROADCAST")
    await editor.wakes("WH-BROADCAST", host.message(1))
    await tool.wakes("WH-BROADCAST", host.message(1))
    await host.publish(2, path=stranger.path)
    await stranger.wakes("WH-BROADCAST", host.message(2))


@case(covers=["WH-DEFAULT-ROLE"])
@in_rounds
async def role_defaults_to_editor(host: Router) -> None:
    """One poll has the role `cli:build`, and one has no role. The runner expects the second to get
    the message for `editor`."""
    routes = [
        (host.poller(role="cli:build"), "cli:build", host.path),
        (Poller(host, host.path, {}), host.editor_role, host.path),
    ]
    await _each_gets_its_own(host, "WH-DEFAULT-ROLE", routes)


@case(covers=["WH-NAME"])
@in_rounds
async def name_is_the_whole_rest_of_the_path(host: Router) -> None:
    """The runner polls projects whose names have `:` and `/`, some of which a file system would
    treat as equal. It expects each to get only its own message."""
    names = (":a/b", ":a/c", ":a//b", ":a/b/", ":A/b", ":a/c/../b", ":a/./b", ":a")
    paths = [host.path + name for name in names]
    await _each_gets_its_own(host, "WH-NAME", [(host.poller(path), "", path) for path in paths])


@case(covers=["WH-DECODE"])
@in_rounds
async def encoded_and_raw_names_meet(host: Router) -> None:
    """The poller and the publisher percent-encode a project name or a role differently, or only one
    of them does. The runner expects the message to arrive."""
    pairs = (
        ("%3Afeat%2Fx", ":feat/x"),
        (":fix/y", "%3Afix%2Fy"),
        ("-%C3%9F", "-%c3%9f"),
        ("-a%3Fb%23", "-%61%3fb%23"),
    )
    routes = [(host.poller(host.path + polled), "", host.path + sent) for polled, sent in pairs]
    routes.append((host.poller(role="cli%3Abuild"), "cli:build", host.path))
    await _each_gets_its_own(host, "WH-DECODE", routes)


@case(covers=["WH-DECODE"])
@in_rounds
async def name_is_decoded_once(host: Router) -> None:
    """The runner checks that the project `a+b` equals `a%2Bb` and differs from `a%20b`, and that
    `%2541` differs from `A`."""
    pairs = (("-a+b", "-a%2Bb"), ("-a%20b", "-a%20b"), ("-%2541", "-%2541"), ("-A", "-A"))
    routes = [(host.poller(host.path + polled), "", host.path + sent) for polled, sent in pairs]
    await _each_gets_its_own(host, "WH-DECODE", routes)


@case(covers=["WH-STRAY-PERCENT"])
@in_rounds
async def stray_percent_is_itself(host: Router) -> None:
    """The runner polls and publishes to project names such as `100%` without encoding them, and
    expects the messages to arrive."""
    paths = [host.path + name for name in ("-100%", "-100%x")]
    routes = [(host.poller(path), "", path) for path in paths]
    await _each_gets_its_own(host, "WH-STRAY-PERCENT", routes)


async def _own_messages_arrive(host: Router, rule: str, polled: str, published: str) -> None:
    pollers = {
        role: host.poller(host.path + polled, role=role) for role in (host.editor_role, "tool")
    }
    await host.holding(*pollers.values())
    for number, (role, poller) in enumerate(pollers.items()):
        project, message = host.project + published, host.message(number)
        await host.scene.act("publish", project=project, target=role, message=message)
        await poller.wakes(rule, message)


@case(covers=["WH-ROUTE"], needs=["publish"])
@in_rounds
async def own_message_is_routed_alike(host: Router) -> None:
    """The runner has the host itself publish to each of two roles, and expects each role to get
    only its own message."""
    await _own_messages_arrive(host, "WH-ROUTE", "", "")


@case(covers=["WH-DECODE"], needs=["publish"])
@in_rounds
async def own_message_reaches_an_encoded_name(host: Router) -> None:
    """The runner has the host itself publish to a project whose name is percent-encoded in polls,
    and expects the message to arrive."""
    await _own_messages_arrive(host, "WH-DECODE", "%3Aa%2Fb%20%C3%9F", ":a/b ß")

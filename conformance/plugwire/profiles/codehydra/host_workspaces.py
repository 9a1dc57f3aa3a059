"""Whom a host admits, and as which workspace."""

import asyncio
import os
from pathlib import Path

from plugwire.bindings.socketio.as_plugin import HostLink
from plugwire.bindings.socketio.packets import Kind, compose
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.host import WORKSPACE, CommandHost, is_ours, success
from plugwire.profiles.codehydra.messages import auth, workspace_path
from plugwire.strict_json import dumps

_PARENT = str(Path(WORKSPACE).parent)
_SPELLINGS = [
    WORKSPACE + os.sep,
    f"{_PARENT}//one",
    f"{_PARENT}/./one/.",
    f"{_PARENT}/other/../one",
    f"{_PARENT}/../../plugwire-absent/one",
]


async def _all_stay(links: list[HostLink], rule: str) -> None:
    await links[0].stays(rule)
    for link in links[1:]:
        await link.stays(rule, 0)


async def _turns_away(host: CommandHost, payloads: list[str], rule: str = "CH-BAD-AUTH") -> None:
    for payload in payloads:
        link = await host.open(rule)
        link.send(compose(Kind.CONNECT, payload))
        await link.is_turned_away(
            rule, f"the auth {payload}" if payload else "a CONNECT without auth"
        )


async def _displaces(host: CommandHost, older: HostLink, path: str, rule: str) -> HostLink:
    await older.settled()
    newer = await host.join_as(path, rule)
    if not await older.leaves_within(PATIENCE):
        expected = f"connection {older.socket.wire.number} is disconnected when {path} joins"
        raise Broken(rule, expected, older.packets.silence(PATIENCE))
    return newer


@case(covers=["CH-ADMIT"])
async def absolute_paths_are_admitted(host: CommandHost) -> None:
    """Plugins join for a folder that exists, for one that does not, and for one whose name has
    spaces and non-ASCII characters."""
    await host.launch()
    paths = (host.scene.workspace, WORKSPACE, workspace_path("My Wörk 100% 🔌"))
    await _all_stay([await host.join_as(path) for path in paths], "CH-ADMIT")


@case(covers=["CH-BAD-AUTH"], upsets=True)
async def invalid_auth_is_turned_away(host: CommandHost) -> None:
    """Plugins send CONNECT without a payload, and with each invalid sample of `auth`. The runner
    expects the host to refuse them, and to keep serving another plugin."""
    vectors = [
        each.text for each in host.scene.vectors("auth", valid=False) if each.rule != "syntax"
    ]
    bystander = await host.start()
    await _turns_away(host, ["", *vectors])
    await host.join(rule="CH-BAD-AUTH")
    await bystander.stays("CH-BAD-AUTH")


@case(covers=["CH-BAD-AUTH"])
async def relative_path_is_turned_away(host: CommandHost) -> None:
    """Plugins try to join with relative workspace paths. The runner expects the host to refuse
    them."""
    await host.start()
    await _turns_away(
        host, [dumps(auth(path)) for path in ("project", "./project", "../a/b", "~/project")]
    )
    await host.join(rule="CH-BAD-AUTH")


@case(covers=["CH-MANY"])
async def many_workspaces_stay_connected(host: CommandHost) -> None:
    """Twenty plugins join at once, each for its own workspace. The runner expects all to stay
    connected."""
    await host.start()
    await _all_stay(
        await asyncio.gather(*(host.join(rule="CH-MANY") for _ in range(20))), "CH-MANY"
    )


@case(covers=["CH-MANY", "CH-ACK-MATCH"], needs=["send_command"])
async def each_workspace_gets_its_own_commands(host: CommandHost) -> None:
    """Ten plugins each get a command, perhaps with the same ack id, and ack them in reverse order.
    The runner expects no command or result to be mixed up."""
    await host.start_working()
    links = {path: await host.join_as(path) for path in map(workspace_path, "abcdefghij")}
    calls = {
        path: await host.call(link, path, "CH-MANY", args=[path]) for path, link in links.items()
    }
    for path, call in reversed(calls.items()):
        strays = [call.event] if call.event.payload[1].get("args") != [path] else []
        if strays := strays + list(filter(is_ours, call.link.packets.items)):
            raise Broken("CH-MANY", f"only the command for {path}", str(strays[0]))
        call.ack(success(path))
    for path, call in calls.items():
        await host.expect_result(call.action, "CH-ACK-MATCH", success(path))


@case(covers=["CH-NEWEST"], upsets=True)
async def newest_plugin_wins(host: CommandHost) -> None:
    """Three plugins join one workspace in turn. The runner expects each to displace the one before,
    and to stay connected when that one's connection closes."""
    await host.launch()
    link = await host.join_as(WORKSPACE)
    for _ in range(2):
        older, link = link, await _displaces(host, link, WORKSPACE, "CH-NEWEST")
        older.socket.close()
        await link.stays("CH-NEWEST")


@case(covers=["CH-DISMISS"])
async def displaced_plugin_is_dismissed(host: CommandHost) -> None:
    """A second plugin joins a workspace. The runner expects the older one to get DISCONNECT before
    its connection closes."""
    await host.launch()
    older = await host.join_as(WORKSPACE)
    await older.settled()
    await host.join_as(WORKSPACE, "CH-NEWEST")
    if not await older.packets.take(PATIENCE, lambda each: each.kind is Kind.DISCONNECT):
        rule = "CH-DISMISS" if older.packets.ended else "CH-NEWEST"
        raise Broken(rule, "DISCONNECT for the older plugin", older.packets.silence(PATIENCE))


@case(covers=["CH-NEWEST"], needs=["send_command"])
async def commands_go_to_the_newest(host: CommandHost) -> None:
    """A newer plugin takes over a workspace, and then the older one's connection closes. The runner
    expects commands to reach the newer plugin."""
    older = await host.start_working()
    newer = await _displaces(host, older, WORKSPACE, "CH-NEWEST")
    older.socket.wire.cut()
    await newer.stays("CH-NEWEST")
    await host.commands_reach(newer, WORKSPACE, "CH-NEWEST")


@case(covers=["CH-PATH-SAME"])
async def other_spelling_is_the_same_workspace(host: CommandHost) -> None:
    """Plugins join with one path spelt with a trailing or repeated separator, `.` and `..`. The
    runner expects each to displace the one before."""
    await host.launch()
    link = await _displaces(host, await host.join_as(WORKSPACE), WORKSPACE, "CH-NEWEST")
    for spelling in _SPELLINGS:
        link = await _displaces(host, link, spelling, "CH-PATH-SAME")


@case(covers=["CH-PATH-SAME"], needs=["send_command"])
async def commands_find_any_spelling(host: CommandHost) -> None:
    """The runner asks the host to send commands to other spellings of a workspace's path, and
    expects them to reach that workspace's plugin."""
    link = await host.start_working()
    for spelling in _SPELLINGS:
        await host.commands_reach(link, spelling, "CH-PATH-SAME")


@case(covers=["CH-PATH-DISTINCT"])
async def similar_paths_are_other_workspaces(host: CommandHost) -> None:
    """Plugins join with paths that differ by a suffix, a level, a dot or, outside Windows, by case.
    The runner expects all to stay connected."""
    await host.start()
    names = [
        "one",
        "one2",
        "one/inner",
        "one..",
        ".one",
        "..one",
        *([] if system.WINDOWS else ["ONE"]),
    ]
    paths = [_PARENT, *(f"{_PARENT}/{name}" for name in names)]
    await _all_stay(
        [await host.join_as(path, "CH-PATH-DISTINCT") for path in paths], "CH-PATH-DISTINCT"
    )


@case(covers=["CH-PATH-DISTINCT"])
async def symbolic_link_is_another_workspace(host: CommandHost) -> None:
    """One plugin joins for a folder, and another for a symbolic link to it. The runner expects both
    to stay connected."""
    link = host.scene.folder / "link"
    system.link_folder(link, Path(host.scene.workspace))
    await host.start()
    paths = (host.scene.workspace, str(link))
    await _all_stay(
        [await host.join_as(path, "CH-PATH-DISTINCT") for path in paths], "CH-PATH-DISTINCT"
    )


@case(covers=["CH-PATH-WINDOWS"], needs=["set_path_style"], fresh=True)
async def windows_paths_are_folded(host: CommandHost) -> None:
    """With the host set to Windows paths, plugins join with drives and shares spelt with either
    separator and in upper and lower case."""
    await host.launch()
    await host.scene.act("set_path_style", style="windows")
    survivors = []
    for first, *others in (
        (r"C:\Users\Ä\app", "c:/users/ä/APP/", r"C:\\Users\other\..\Ä\.\app", r"c:\..\Users\Ä\app"),
        (r"D:\Users\Ä\app", "d:/Users/Ä/app"),
        (r"\\server\share\app", "//SERVER/Share/app/", r"\\server\share\..\app"),
    ):
        link = await host.join_as(first, "CH-PATH-WINDOWS")
        for spelling in others:
            link = await _displaces(host, link, spelling, "CH-PATH-WINDOWS")
        survivors.append(link)
    await _turns_away(
        host, [dumps(auth(path)) for path in ("C:app", r"Users\app")], "CH-PATH-WINDOWS"
    )
    await _all_stay(survivors, "CH-PATH-WINDOWS")


async def _becomes(host: CommandHost, path: str, connected: bool) -> None:
    """The driver and the wire are separate sockets, so the host may need a moment."""
    for _ in range(int(PATIENCE * 10)):
        answer = await host.scene.act("is_connected", workspace=path)
        if answer.get("connected") is connected:
            return
        await asyncio.sleep(0.1)
    raise Broken("CH-PRESENCE", f"connected = {dumps(connected)} for {path}", dumps(answer))


@case(covers=["CH-PRESENCE"], needs=["is_connected"])
async def presence_follows_the_plugin(host: CommandHost) -> None:
    """A plugin joins and leaves three times: by DISCONNECT, by a close frame and by a cut
    connection. Each time the runner asks the host whether the workspace is connected."""
    await host.launch()
    await _becomes(host, WORKSPACE, False)
    for leave in ("disconnect", "close", "cut"):
        link = await host.join_as(WORKSPACE)
        await _becomes(host, WORKSPACE, True)
        await _becomes(host, workspace_path("other"), False)
        if leave == "disconnect":
            link.send(Kind.DISCONNECT.value)
        elif leave == "close":
            link.socket.close()
        else:
            link.socket.wire.cut()
        await _becomes(host, WORKSPACE, False)


@case(covers=["JSON-EXACT-NAMES"])
async def similar_names_are_other_names(host: CommandHost) -> None:
    """Plugins send CONNECT with the member names in upper case, or followed by U+0000 and more
    text. The runner expects a refusal, since the real members are missing."""
    await host.start()
    for rename in (str.upper, lambda name: f"{name}\0x"):
        renamed = {rename(name): value for name, value in host.new_auth().items()}
        link = await host.open()
        link.send(compose(Kind.CONNECT, renamed))
        await link.is_turned_away("JSON-EXACT-NAMES", dumps(renamed))

"""A host keeps one extension's faults from the others, and from the user's computer."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.inbox import Inbox
from plugwire.engine.scene import PATIENCE, SLACK, UNSCALED
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Message, notification
from plugwire.profiles.roo.assistant import Assistant, Played, codes_in, expect_codes
from plugwire.profiles.roo.constants import constant
from plugwire.strict_json import dumps
from plugwire.wire.frames import frame

_NEEDS = ["analyze", "extension_stopped"]


async def _begin(host: Assistant, *names: str) -> tuple[int, list[Played]]:
    """The extension `good` has a finding for each target. The others have yet to answer."""
    good = host.declare("good")
    others = [host.declare(name) for name in names]
    await host.open(good, *others)
    host.scene.forbid_exit("ROO-CONTAIN")

    async def answer() -> None:
        while request := await good.link.requests.take(20 * PATIENCE):
            good.link.respond(request, [good.finding("A")])

    for each in (good, *others):
        each.hold()
    host.scene.spawn(answer())
    return host.begin_analysis(), others


async def _expect_stop(played: Played) -> None:
    await played.host.expect_event("ROO-CONTAIN", event="extension_stopped", extension=played.name)
    # The relay passes on the end of its input, and also ends if it is killed.
    if not await played.link.responses.ends_within(PATIENCE):
        raise Broken("ROO-CONTAIN", f"{played.name} is ended", "it is still connected")


async def _expect_contained(host: Assistant, answer: Message, stopped: Sequence[Played]) -> None:
    expect_codes(answer, "ROO-CONTAIN", "good/main/A")
    for each in stopped:
        await _expect_stop(each)
    again = await host.analysis(host.begin_analysis(), "ROO-CONTAIN")
    expect_codes(again, "ROO-CONTAIN", "good/main/A")
    for event in host.scene.driver.events.items:
        if event["event"] == "extension_stopped":
            raise Broken("ROO-CONTAIN", "one report for each faulty extension", dumps(event))


@case(covers=["ROO-CONTAIN", "ROO-START"], needs=_NEEDS)
async def crash_is_contained(host: Assistant) -> None:
    """One of two extensions exits during `detect`. The runner expects the host to report that, and
    to deliver the other's findings. If the user can enable it again, it has to start anew."""
    action, (bad,) = await _begin(host, "bad")
    await bad.next_detect()
    bad.link.close()
    await _expect_contained(host, await host.analysis(action, "ROO-CONTAIN"), [bad])
    if await host.scene.offers("set_enabled"):
        host.scene.driver.begin("set_enabled", extension="bad", enabled=True)
        await bad.activate()


@case(covers=["ROO-CONTAIN"], needs=_NEEDS, waits=10)
async def hang_is_contained(host: Assistant) -> None:
    """One of two extensions never answers `detect`. The runner expects the host to stop it, and to
    deliver the other's findings."""
    action, (bad,) = await _begin(host, "bad")
    await bad.next_detect()
    timeout, scale = host.scene.seconds("detect_timeout_ms"), host.scene.stage.settings.time_scale
    try:
        answer = await host.analysis(action, "ROO-CONTAIN", timeout + SLACK)
    except Broken:
        if scale > 1 and await host.scene.driver.answer(action, timeout * (scale - 1)):
            raise Skip(UNSCALED) from None
        raise
    await _expect_contained(host, answer, [bad])


@case(covers=["ROO-CONTAIN"], needs=_NEEDS)
async def flood_is_contained(host: Assistant) -> None:
    """One of two extensions answers `detect`, and then sends log lines far beyond the rate limit.
    The runner expects the host to stop it."""
    action, (bad,) = await _begin(host, "bad")
    bad.link.respond(await bad.next_detect(), None)
    answer = await host.analysis(action, "ROO-CONTAIN")
    line = notification("log", {"level": "info", "message": "again", "extensionId": "bad"})
    count = 4 * constant(host.scene, "flood_calls")
    bad.link.write(frame(dumps(line)) * count, f"{count} times {dumps(line)}")
    await _expect_contained(host, answer, [bad])


@case(covers=["ROO-CHECKS", "ROO-CONTAIN"], needs=_NEEDS)
async def invalid_findings_are_contained(host: Assistant) -> None:
    """Extensions report findings with an unknown severity, a confidence above 1, another
    extension's id, or a reversed range. The runner expects none to be passed on."""
    backwards = {"startLine": 2, "startCharacter": 3, "endLine": 2, "endCharacter": 1}
    faults: dict[str, Message] = {
        "severity": {"severity": "fatal"},
        "confidence": {"confidenceScore": 2},
        "impostor": {"extensionId": "good"},
        "backwards": {"range": backwards},
        "upwards": {"range": backwards | {"endLine": 1, "endCharacter": 9}},
    }
    action, bad = await _begin(host, *faults)

    async def answer(played: Played) -> None:
        request = await played.next_detect()
        invalid = played.finding("INVALID", **faults[played.name])
        played.link.respond(request, [played.finding("SOUND"), invalid])

    await asyncio.gather(*map(answer, bad))
    merged = await host.analysis(action, "ROO-CONTAIN")
    if passed := [each for each in codes_in(merged) if each.endswith("/INVALID")]:
        raise Broken("ROO-CHECKS", "no invalid finding", dumps(passed))
    # Whether the sound findings beside an invalid one are kept is the host's choice.
    kept = [each for each in merged["findings"] if each["error"].get("errorCode") != "SOUND"]
    await _expect_contained(host, merged | {"findings": kept}, bad)


@case(covers=["ROO-CONTAIN", "ROO-MERGE"], needs=_NEEDS)
async def findings_have_a_limit(host: Assistant) -> None:
    """An extension reports 10,000 findings, and then one more than that. The runner expects the
    host to pass on the first result, and to stop the extension for the second."""
    played, most = host.declare("a"), constant(host.scene, "most_findings")
    # So short that the frame stays below 1 MiB.
    finding = played.finding("", description="", severity="info")
    await host.open(played)
    played.hold()

    async def report(count: int) -> int:
        action = host.begin_analysis()
        played.link.respond(await played.next_detect(), [finding] * count)
        return len(codes_in(await host.analysis(action, "ROO-MERGE", 2 * PATIENCE)))

    if (count := await report(most)) != most:
        raise Broken("ROO-MERGE", f"{most} findings", str(count))
    await report(most + 1)
    await _expect_stop(played)


@case(covers=["ROO-CONTAIN"], needs=_NEEDS)
async def failed_start_is_contained(host: Assistant) -> None:
    """One of two extensions registers its detector, and then fails `activate`. The runner expects
    the host to stop it, and to deliver the other's findings."""
    good, bad = host.declare("good"), host.declare("bad")
    await host.open(good)
    activate = await bad.arrive()
    await bad.link.call("registerDetector", {"detectorId": "main"}, "ROO-REGISTRY")
    bad.link.refuse(activate, constant(host.scene, "extension_error"), "It has failed")
    await _expect_stop(bad)
    good.hold()
    action = host.begin_analysis()
    good.link.respond(await good.next_detect("ROO-CONTAIN"), [good.finding("A")])
    expect_codes(await host.analysis(action, "ROO-CONTAIN"), "ROO-CONTAIN", "good/main/A")


async def _plant_snoop(host: Assistant, name: str, permissions: list[str], port: int) -> Inbox[str]:
    scene, folder = host.scene, host.folder / name
    reports: Inbox[str] = Inbox()

    async def listen(reader: asyncio.StreamReader, _: asyncio.StreamWriter) -> None:
        reports.put((await reader.readline()).decode().strip())

    folder.mkdir(parents=True)
    server = await system.listen_at_path(folder / "report.socket", scene.acceptor(listen))
    if server is None:
        raise Skip(
            "needs Unix domain sockets, through which a sandboxed extension reports to the runner"
        )
    scene.on_close(server.close)
    source = Path(__file__).with_name("snoop.py")
    system.install_script(source, folder / "snoop", scene.workspace, str(port))
    host.declare(name, permissions=permissions, command=["./snoop"])
    return reports


@case(covers=["ROO-SANDBOX"])
async def sandbox_follows_the_permissions(host: Assistant) -> None:
    """Extensions with each permission, and with none, try to read and write a workspace file and to
    connect to a loopback port. The runner expects only what is permitted to succeed."""

    async def accept(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.close()

    first = host.declare("first")
    port = host.scene.reserve_port()
    await host.scene.listen(port, accept)
    Path(host.scene.workspace, "private.txt").write_text("private", "utf-8")
    wanted = {
        "": "",
        "workspace:read": "read",
        "workspace:write": "read write",
        "network": "connect",
    }
    reports = {
        permission: await _plant_snoop(host, f"x{at}", permission.split(), port)
        for at, permission in enumerate(wanted)
    }
    await host.open(first)
    for permission, attempts in wanted.items():
        worked = await reports[permission].take(2 * PATIENCE)
        subject = f"an extension with {permission or 'no permission'}"
        if worked is None:
            raise Broken("ROO-START", f"{subject} is started", "it never reported")
        if worked != attempts:
            raise Broken(
                "ROO-SANDBOX",
                f"{subject} can {attempts or 'do nothing'}",
                f"it can {worked or 'do nothing'}",
            )

"""When a host starts and ends extensions, and what it lets them register."""

import asyncio

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.roo.assistant import TEXT, Assistant, Played
from plugwire.strict_json import dumps


async def _expect_cause(played: Played, event: str) -> None:
    cause = await played.activate()
    if cause != event or played.initialize["extensionId"] != played.name:
        received = f"{dumps(played.initialize['extensionId'])} and {dumps(cause)}"
        raise Broken("ROO-START", f"the id {played.name} and the event {event}", received)


@case(covers=["ROO-START"])
async def only_its_events_start_an_extension(host: Assistant) -> None:
    """One extension is activated by `onStartup`, one by a command that is never run, and one by
    nothing. The runner expects only the first to be started."""
    first = host.declare("first")
    others = [
        host.declare("waiting", activationEvents=["onCommand:plugwire.never"]),
        host.declare("deaf", activationEvents=[]),
    ]
    await host.open()
    await _expect_cause(first, "onStartup")
    await asyncio.sleep(2 * SETTLE)
    for each in others:
        each.expect_off("ROO-START", "none of its events has happened")


@case(
    covers=["ROO-START"], needs=["run_command", "change_mode", "start_task", "open_file", "analyze"]
)
async def each_event_starts_its_extension(host: Assistant) -> None:
    """The runner causes each kind of activation event, after similar events that do not match, and
    expects the right extension to start. Half of them declare the event on a detector."""
    target = {"targetType": "llm_output", "content": "a"}
    steps: list[tuple[str, str, Message]] = [
        ("onCommand:a.b", "run_command", {"command": "a.b"}),
        ("onModeChange:debug", "change_mode", {"mode": "debug"}),
        ("onLanguage:c", "open_file", {"path": "a.c", "languageId": "c"}),
        ("onLanguage:go", "analyze", {"target": TEXT | {"languageId": "go"}}),
        ("onAnalysisTarget:llm_output", "analyze", {"target": target}),
        ("onTaskStart", "start_task", {"taskId": "1", "userPrompt": "Go"}),
    ]
    first = host.declare("first")
    waiting = [
        host.declare(f"x{at}", {"id": "main", "activationEvents": [event]}, activationEvents=[])
        if at % 2
        else host.declare(f"x{at}", activationEvents=[event])
        for at, (event, _, _) in enumerate(steps)
    ]
    await host.open(first)
    await host.scene.act("run_command", command="a.bc")
    await host.scene.act("change_mode", mode="a.b")
    await host.scene.act("open_file", path="a.cpp", languageId="cpp")
    await asyncio.sleep(SETTLE)
    for event, action, members in steps:
        for each in waiting:
            each.expect_off("ROO-START", "none of its events has happened")
        begun = host.scene.driver.begin(action, **members)
        await _expect_cause(waiting.pop(0), event)
        await host.outcome(begun, "ROO-START", f"the end of {action}")


@case(covers=["ROO-UNFIT"])
async def unfit_extensions_stay_off(host: Assistant) -> None:
    """The runner installs extensions whose manifests are invalid or need another API version, and
    two with unusual ranges that fit. It expects only those two to be started."""
    first = host.declare("first", engines={"rooCode": ">=0.9 <900"})
    fit = host.declare("zealous", engines={"rooCode": "0.1.x || 0.5 - 900"})
    unfit = {
        host.declare("future", engines={"rooCode": "^900.0.0"}): "it needs a later API",
        host.declare("ancient", engines={"rooCode": "<0.1.0"}): "it needs an earlier API",
        host.declare("vague", engines={"rooCode": "soon"}): "its range is none",
        host.declare("greedy", permissions=["everything"]): "there is no such permission",
        host.declare("twins", {"id": "a"}, {"id": "a"}): "two detectors have one id",
        host.declare("torn", main="a.js"): "it has both a main and a command",
    }
    await host.open(first)
    await fit.activate(rule="ROO-UNFIT")
    await asyncio.sleep(2 * SETTLE)
    for each, why in unfit.items():
        each.expect_off("ROO-UNFIT", why)


@case(covers=["ROO-REGISTRY"])
async def only_declared_detectors_register(host: Assistant) -> None:
    """An extension registers a detector twice, an undeclared one and another extension's, which the
    runner expects to be refused. It then unregisters and registers its own again."""
    first = host.declare("first")
    host.declare("other", {"id": "theirs"}, activationEvents=[])
    await host.open(first)
    for id in ("main", "undeclared", "theirs"):
        await first.expect_refusal(
            "registerDetector", {"detectorId": id}, "refused", "ROO-REGISTRY"
        )
    own = {"detectorId": "main"}
    await first.link.call("unregisterDetector", own, "ROO-REGISTRY")
    await first.expect_refusal("unregisterDetector", own, "refused", "ROO-REGISTRY")
    await first.link.call("registerDetector", own, "ROO-REGISTRY")


async def _expect_end(played: Played, seconds: float) -> None:
    if not await played.link.responses.ends_within(seconds):
        raise Broken("ROO-DISABLE", "the plugin's input ends", f"nothing for {seconds:g} s")


@case(covers=["ROO-DISABLE", "ROO-START"], needs=["set_enabled", "run_command"])
async def disabling_deactivates(host: Assistant) -> None:
    """The runner disables an extension, causes one of its activation events, and enables it again.
    It expects the extension to be deactivated, and to stay off until it is enabled."""
    first = host.declare("first", activationEvents=["onStartup", "onCommand:go"])
    await host.open(first)
    first.link.held.add("deactivate")
    host.scene.driver.begin("set_enabled", extension="first", enabled=False)
    first.link.respond(await first.link.request("deactivate", "ROO-DISABLE"), {})
    await _expect_end(first, PATIENCE)
    first.link.close()
    await host.scene.act("run_command", command="go")
    await asyncio.sleep(2 * SETTLE)
    first.expect_off("ROO-DISABLE", "it is disabled")
    host.scene.driver.begin("set_enabled", extension="first", enabled=True)
    await _expect_cause(first, "onStartup")


@case(covers=["ROO-DISABLE", "ROO-START"], needs=["configure", "run_command"])
async def settings_disable_an_extension(host: Assistant) -> None:
    """The runner causes an extension's activation event while it runs, and again once the settings
    have disabled it. It expects no new process either time."""
    first = host.declare("first", activationEvents=["onStartup", "onCommand:go"])
    await host.open(first)
    await host.scene.act("run_command", command="go")
    await asyncio.sleep(2 * SETTLE)
    first.expect_off("ROO-START", "it runs already")
    first.link.held.add("deactivate")
    host.scene.driver.begin("configure", settings={"disabled": ["first"]})
    first.link.respond(await first.link.request("deactivate", "ROO-DISABLE"), {})
    await _expect_end(first, PATIENCE)
    first.link.close()
    await host.scene.act("run_command", command="go")
    await asyncio.sleep(2 * SETTLE)
    first.expect_off("ROO-DISABLE", "it is disabled")


@case(covers=["ROO-DISABLE"], needs=["shutdown"], waits=3)
async def shutdown_deactivates(host: Assistant) -> None:
    """The host is told to shut down, and its extension never answers `deactivate`. The runner
    expects the host to close the extension's input anyway."""
    first = host.declare("first")
    await host.open(first)
    first.link.held.add("deactivate")
    host.scene.allow_exit()
    host.scene.driver.begin("shutdown")
    await first.link.request("deactivate", "ROO-DISABLE")
    await _expect_end(first, host.scene.real_seconds("deactivate_timeout_ms") + PATIENCE)

"""When a host starts and ends extensions, and what it lets them register."""

import asyncio
import shutil
from typing import Any

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.roo.assistant import TEXT, Assistant, Played
from plugwire.strict_json import dumps, same

_MODULE = "lib/a..b.js"
_LOGGER = """const { roo } = require("roo-code-extension-api");
exports.activate = () => roo.extensions.log("info", "it runs");
"""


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
    nameless = host.declare(
        "nameless",
        activationEvents=[f"onLanguage:{each}" for each in ("undefined", "null", "None")],
    )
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
    nameless.expect_off("ROO-START", "a target without a language is not an event for a language")


@case(covers=["ROO-UNFIT"])
async def unfit_extensions_stay_off(host: Assistant) -> None:
    """The runner installs extensions whose manifests are invalid or need another API version, and
    two that fit but have unusual ranges and no detectors. It expects only those two to be
    started."""
    first = host.declare("first", engines={"rooCode": ">=0.9 <900"}, contributes={})
    fit = host.declare("zealous", engines={"rooCode": "0.1.x || 0.5 - 900"}, contributes=None)
    cut, listed = host.declare("cut"), host.declare("listed")
    cut.spell, listed.spell = lambda text: text[:-1], lambda text: f"[{text}]"
    (host.folder / "empty").mkdir(parents=True)
    unfit = {
        cut: "its manifest is not JSON",
        listed: "its manifest is an array",
        host.declare("anonymous", publisher=None): "it has no publisher",
        host.declare("timeless", engines=None): "it has no engines",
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


@case(covers=["ROO-START", "ROO-UNFIT"], needs=["log"])
async def main_runs_only_from_its_folder(host: Assistant) -> None:
    """The runner installs JavaScript extensions that log a line when they are activated. It expects
    the host to run the one whose `main` is a plain path, and none whose `main` is absolute or has a
    `..` part."""
    if not shutil.which("node"):
        raise Skip("needs Node.js, in which the host can run an extension that has a `main`")
    first = host.declare("first")
    mains = {
        "absolute": str(host.folder / "absolute" / _MODULE),
        "outward": f"../outward/{_MODULE}",
        "roundabout": f"lib/../{_MODULE}",
        "usual": f"./{_MODULE}",
    }
    for name, main in mains.items():
        module = host.declare(name, main=main, command=None).folder / _MODULE
        module.parent.mkdir(parents=True)
        module.write_text(_LOGGER, "utf-8")
    await host.open(first)
    said = {"event": "log", "message": "it runs"}
    await host.expect_event("ROO-START", 2 * PATIENCE, extension="usual", **said)
    if event := await host.scene.driver.events.take(
        2 * SETTLE, lambda each: said.items() <= each.items()
    ):
        raise Broken("ROO-UNFIT", "no extension with such a main is started", dumps(event))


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


async def _expect_disabling(played: Played, action: str, **members: Any) -> None:
    """Also causes the event `onCommand:go` afterwards."""
    host, link = played.host, played.link
    link.held.add("deactivate")
    begun = host.scene.driver.begin(action, **members)
    link.respond(await link.request("deactivate", "ROO-DISABLE"), {})
    await _expect_end(played, PATIENCE)
    link.close()
    await host.outcome(begun, "ROO-DISABLE", f"the end of {action}")
    await host.scene.act("run_command", command="go")
    await asyncio.sleep(2 * SETTLE)
    played.expect_off("ROO-DISABLE", "it is disabled")


@case(covers=["ROO-DISABLE", "ROO-START"], needs=["set_enabled", "run_command"])
async def disabling_deactivates(host: Assistant) -> None:
    """The runner disables an active extension and one that has not started, causes an activation
    event of both, and enables the first again. It expects that one to be deactivated, and both to
    stay off until they are enabled."""
    first = host.declare("first", activationEvents=["onStartup", "onCommand:go"])
    idle = host.declare("idle", activationEvents=["onCommand:go"])
    await host.open(first)
    await host.scene.act("set_enabled", extension="idle", enabled=False)
    await _expect_disabling(first, "set_enabled", extension="first", enabled=False)
    idle.expect_off("ROO-DISABLE", "it is disabled")
    host.scene.driver.begin("set_enabled", extension="first", enabled=True)
    await _expect_cause(first, "onStartup")


@case(covers=["ROO-DISABLE", "ROO-START", "ROO-SETTINGS"], needs=["configure", "run_command"])
async def settings_disable_an_extension(host: Assistant) -> None:
    """The runner causes an extension's activation event while it runs, and again once the settings
    have disabled it. It expects no new process until other settings allow one, which gets their
    values."""
    events = ["onStartup", "onCommand:go"]
    first = host.declare("first", activationEvents=events, configuration={"width": {"default": 80}})
    await host.open(first)
    await host.scene.act("run_command", command="go")
    await asyncio.sleep(2 * SETTLE)
    first.expect_off("ROO-START", "it runs already")
    await _expect_disabling(first, "configure", settings={"disabled": ["first"]})
    values = {"width": 0}
    begun = host.scene.driver.begin("configure", settings={"configuration": {"first": values}})
    # A host may take this for the event onStartup, and answer only once that is over.
    await host.scene.driver.answer(begun, 2 * SETTLE)
    host.scene.driver.begin("run_command", command="go")
    await first.activate()
    if not same(given := first.initialize["configuration"], values):
        raise Broken("ROO-SETTINGS", f"{dumps(values)} in initialize", dumps(given))


@case(covers=["ROO-DISABLE"], needs=["shutdown"], waits=3)
async def shutdown_deactivates(host: Assistant) -> None:
    """The host is told to shut down while one extension has not started, and the other never
    answers `deactivate`. The runner expects the host to close that one's input anyway."""
    first = host.declare("first")
    host.declare("idle", activationEvents=[])
    await host.open(first)
    first.link.held.add("deactivate")
    host.scene.allow_exit()
    host.scene.driver.begin("shutdown")
    await first.link.request("deactivate", "ROO-DISABLE")
    await _expect_end(first, host.scene.real_seconds("deactivate_timeout_ms") + PATIENCE)

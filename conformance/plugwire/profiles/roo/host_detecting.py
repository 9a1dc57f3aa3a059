"""How a host chooses and calls detectors, and what it does with their findings."""

import asyncio
import os
from decimal import Decimal
from pathlib import Path

from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.envelopes.jsonrpc import Message
from plugwire.profiles.roo.assistant import TEXT, Assistant, Played, codes_in, expect_codes
from plugwire.strict_json import dumps, same


def _calls(played: Played) -> list[Message]:
    return [each["params"] for each in played.link.history if each.get("method") == "detect"]


async def _expect_chosen(played: Played, target: Message, ids: str) -> None:
    before = len(_calls(played))
    await played.host.analysis(played.host.begin_analysis(target), "ROO-CHOOSE")
    called = sorted(each["detectorId"] for each in _calls(played)[before:])
    if called != sorted(ids.split()):
        raise Broken("ROO-CHOOSE", f"calls of {ids} for {dumps(target)}", dumps(called))


async def _report(played: Played, target: Message, findings: list[Message]) -> Message:
    played.hold()
    action = played.host.begin_analysis(target)
    played.link.respond(await played.next_detect(), findings)
    return await played.host.analysis(action, "ROO-MERGE")


def _file(name: str, language: str = "json") -> Message:
    return {"targetType": "file_content", "content": "{", "filePath": name, "languageId": language}


@case(covers=["ROO-CHOOSE"], needs=["analyze", "change_mode", "configure"])
async def detectors_are_chosen(host: Assistant) -> None:
    """The runner has several targets analysed, and checks which detectors the host calls, by target
    type, language, mode, registration and the user's settings."""
    first = host.declare(
        "first",
        {"id": "any"},
        {"id": "files", "targetTypes": ["file_content"]},
        {"id": "json", "targetLanguageIds": ["c", "json"]},
        {"id": "debug", "targetModes": ["debug"]},
        {"id": "never", "targetTypes": []},
        {"id": "absent"},
    )
    await host.open()
    await first.activate(["any", "files", "json", "debug", "never"])
    await _expect_chosen(first, _file("a.json"), "any files json")
    await _expect_chosen(first, _file("a.jsonc", "jsonc"), "any files")
    await _expect_chosen(first, TEXT, "any json")
    await host.scene.act("change_mode", mode="debug")
    await _expect_chosen(first, TEXT, "any json debug")
    await first.link.call("unregisterDetector", {"detectorId": "json"}, "ROO-REGISTRY")
    await host.scene.act("configure", settings={"disabled": ["first/any"]})
    await _expect_chosen(first, TEXT, "debug")


@case(covers=["ROO-CHOOSE"], needs=["analyze"])
async def target_waits_for_its_extension(host: Assistant) -> None:
    """An analysis starts an extension, which is slow to register its detector. The runner expects
    the host to wait for it."""
    first = host.declare("first")
    late = host.declare("late", activationEvents=["onLanguage:json"])
    await host.open(first)
    action = host.begin_analysis(_file("a.json"))
    activate = await late.arrive()
    late.hold()
    await asyncio.sleep(SETTLE)
    await late.link.call("registerDetector", {"detectorId": "main"}, "ROO-REGISTRY")
    late.link.respond(activate, {})
    late.link.respond(await late.next_detect(), [late.finding("A")])
    expect_codes(await host.analysis(action, "ROO-CHOOSE"), "ROO-CHOOSE", "late/main/A")


def _is_inside(path: str, root: str) -> bool:
    return Path(root) in Path(os.path.normpath(path)).parents


def _expect_last_call(played: Played, wanted: Message) -> None:
    """`wanted` has members of the target and of the context."""
    if not _calls(played):
        raise Broken("ROO-CHOOSE", "the request detect", "none")
    given = _calls(played)[-1]["analysisTarget"] | _calls(played)[-1]["taskContext"]
    for name, value in wanted.items():
        if not same(given.get(name), value):
            raise Broken("ROO-CONTEXT", f"the {name} {dumps(value)}", dumps(given.get(name)))


@case(covers=["ROO-CONTEXT"], needs=["analyze", "change_mode", "start_task", "open_file"])
async def context_is_current_and_confined(host: Assistant) -> None:
    """The runner sets a task, a mode and an open file, and tries to open files outside the
    workspace. It expects `detect` to have an empty context before that, and afterwards the current
    one without those files."""
    first = host.declare("first")
    scene, root = host.scene, host.scene.workspace
    history = [{"role": "user", "content": "Hi", "timestamp": "2025-01-31T09:30:00Z"}]
    await host.open(first)
    await host.analysis(host.begin_analysis(), "ROO-CONTEXT")
    bare = {"taskId": "", "userPrompt": "", "llmInteractionHistory": [], "activeFiles": []}
    _expect_last_call(first, bare | {"currentMode": "code"})
    await scene.act("start_task", taskId="t1", userPrompt="Fix é", history=history)
    await scene.act("change_mode", mode="debug")
    await scene.act("open_file", path="a.json", languageId="json")
    for path in ("../outside.json", f"{root}-beside/a.json", f"{root}/../outside.json"):
        scene.driver.begin("open_file", path=path, languageId="json")
        last = scene.driver.begin("analyze", target=_file(path))
    await scene.driver.answers.take(PATIENCE, lambda each: same(each["id"], last))
    target = _file(str(Path(root, "a.json"))) | {"content": "a\0\r\n🔌 ", "metadata": {"a": [1]}}
    await host.analysis(host.begin_analysis(target), "ROO-CONTEXT")
    for call in _calls(first):
        paths = [call["analysisTarget"].get("filePath"), *call["taskContext"]["activeFiles"]]
        if outside := [each for each in paths if each and not _is_inside(each, root)]:
            raise Broken("ROO-CONTEXT", f"only paths inside {root}", dumps(outside))
    wanted = target | {"taskId": "t1", "userPrompt": "Fix é", "currentMode": "debug"}
    wanted |= {"workspaceRoot": root, "llmInteractionHistory": history}
    _expect_last_call(first, wanted | {"activeFiles": [target["filePath"]]})


@case(covers=["ROO-PARALLEL"], needs=["analyze"])
async def detectors_run_side_by_side(host: Assistant) -> None:
    """The runner answers no `detect` request, and expects the host to call all three detectors
    anyway."""
    both = [host.declare("first", {"id": "a"}, {"id": "b"}), host.declare("second")]
    await host.open(*both)
    for each in both:
        each.hold()
    action = host.begin_analysis()
    # Less than the time-out, after which a host that takes turns would call the next.
    seconds = min(PATIENCE, 0.8 * host.scene.seconds("detect_timeout_ms"))
    if not await both[0].link.until(PATIENCE, lambda: _calls(both[0]) or _calls(both[1])):
        raise Broken("ROO-CHOOSE", "the request detect", "none")
    if not await both[0].link.until(seconds, lambda: len(_calls(both[0]) + _calls(both[1])) == 3):
        raise Broken(
            "ROO-PARALLEL", "three open calls", str(len(_calls(both[0]) + _calls(both[1])))
        )
    for each in both:
        for request in each.link.requests.items:
            each.link.respond(request, [])
    await host.analysis(action, "ROO-MERGE")


@case(covers=["ROO-MERGE"], needs=["analyze"])
async def findings_are_merged(host: Assistant) -> None:
    """Detectors answer with findings, null, `[]` and an error. The runner expects the host to
    collect all findings, and to call the failed detector again next time."""
    first = host.declare("first", *({"id": id} for id in ("some", "null", "empty", "error")))
    second = host.declare("second")
    await host.open(first, second)
    span = {"startLine": 2, "startCharacter": 0, "endLine": 2, "endCharacter": 0}
    fix = {"actionId": "fix", "description": "Fix", "command": "a.fix", "arguments": [1, None]}
    rich = first.finding("A", range=span, suggestedActions=[fix], metadata={"a": [None]})
    wrapped = first.finding("B", range=span | {"startLine": 1, "startCharacter": 2})
    results = {"some": [rich, wrapped], "null": None, "empty": []}
    results |= {"main": [second.finding("A")]}

    async def answer(played: Played) -> None:
        played.hold()
        while request := await played.link.requests.take(10 * PATIENCE):
            if (id := request["params"]["detectorId"]) in results:
                played.link.respond(request, results[id])
            else:
                played.link.refuse(request, -32000, "The detector has failed")

    for each in (first, second):
        host.scene.spawn(answer(each))
    await asyncio.sleep(0)
    codes = ("first/some/A", "first/some/B", "second/main/A")
    merged = await host.analysis(host.begin_analysis(), "ROO-MERGE")
    expect_codes(merged, "ROO-MERGE", *codes)
    errors = [each["error"] for each in merged["findings"]]
    if not any(all(same(each.get(name), rich[name]) for name in rich) for each in errors):
        raise Broken("ROO-MERGE", f"the whole finding {dumps(rich)}", dumps(errors))
    results["error"] = [first.finding("C")]
    merged = await host.analysis(host.begin_analysis(), "ROO-MERGE")
    expect_codes(merged, "ROO-MERGE", *codes, "first/error/C")


@case(covers=["ROO-SINKS"], needs=["analyze", "list_problems", "list_queue"])
async def problems_follow_the_latest_analysis(host: Assistant) -> None:
    """The runner has two files analysed, and one of them again. It expects the host to list only
    the latest findings for each file."""
    first = host.declare("first")
    await host.open(first)
    fix = {"actionId": "fix", "description": "Fix", "command": "a.fix"}
    for name, code in (("a.json", "OLD"), ("b.json", "OTHER"), ("a.json", "NEW")):
        await _report(first, _file(name), [first.finding(code, suggestedActions=[fix])])
    for action in ("list_problems", "list_queue"):
        listed = await host.scene.act(action)
        expect_codes(listed, "ROO-SINKS", "first/main/NEW", "first/main/OTHER")
    if not same(listed["findings"][0]["error"].get("suggestedActions"), [fix]):
        raise Broken("ROO-SINKS", "the suggested actions on the queue", dumps(listed["findings"]))


@case(covers=["ROO-SINKS"], needs=["analyze", "configure", "list_queue"])
async def disabled_detector_leaves_the_queue(host: Assistant) -> None:
    """Two extensions have findings, and the user disables one's detector and then the other
    extension. The runner expects their findings to leave the validator's queue."""
    both = [host.declare("first"), host.declare("second")]
    await host.open(*both)
    for each in both:
        each.hold()
    action = host.begin_analysis()
    for each in both:
        each.link.respond(await each.next_detect(), [each.finding("A")])
    await host.analysis(action, "ROO-MERGE")
    for disabled, left in (("first/main", "second"), ("second", "first")):
        await host.scene.act("configure", settings={"disabled": [disabled]})
        queued = codes_in(await host.scene.act("list_queue"))
        if any(not each.startswith(left) for each in queued) or not (queued or left == "first"):
            raise Broken("ROO-SINKS", f"a queue with only the finding of {left}", dumps(queued))


@case(covers=["ROO-APPROVAL"], needs=["analyze", "configure", "list_queue", "approved"])
async def approval_follows_the_policy(host: Assistant) -> None:
    """Under several approval policies, the runner reports findings that meet the policy and others
    that just miss it. It expects only the former to be approved, if the policy is enabled."""
    first = host.declare("first")
    await host.open(first)

    def finding(code: str, severity: str, confidence: str, *commands: str) -> Message:
        actions = [
            {"actionId": f"{code} {each}", "description": "", "command": each} for each in commands
        ]
        score = Decimal(confidence)
        return first.finding(
            code, severity=severity, confidenceScore=score, suggestedActions=actions
        )

    async def expect_approved(policy: Message | None, findings: list[Message], *ids: str) -> None:
        events = host.scene.driver.events.items
        if policy is not None:
            await _report(first, TEXT, [])
            await host.scene.act("configure", settings={"autoApproval": policy})
        events.clear()

        def approved() -> list[str]:
            told = (each for each in events if each["event"] == "approved")
            return sorted(str(each.get("suggestion", {}).get("actionId")) for each in told)

        await _report(first, TEXT, findings)
        await first.link.until(PATIENCE, lambda: len(approved()) >= len(ids))
        await asyncio.sleep(SETTLE / 2)
        if approved() != sorted(ids):
            raise Broken("ROO-APPROVAL", f"the approvals {dumps(sorted(ids))}", dumps(approved()))

    sure = [finding("SURE", "info", "1", "safe")]
    await expect_approved(None, sure)
    await expect_approved({"enabled": True}, sure)
    await expect_approved({"allowedCommands": ["safe"]}, sure)
    severities = ("info", "warning", "error", "critical")
    graded = [finding(each, each, "0.9", "safe", "fine") for each in severities]
    graded.append(finding("UNSURE", "info", "0.89", "safe"))
    for count, severity in enumerate(severities, 1):
        limit = {"maxSeverity": severity} if count > 1 else {}
        allowing = {"enabled": True, "allowedCommands": ["fine", "safe"]}
        await expect_approved(
            allowing | limit, graded, *(f"{each} safe" for each in severities[:count])
        )
    policy = {
        "minConfidence": Decimal("0.75"),
        "maxSeverity": "warning",
        "allowedCommands": ["safe"],
    }
    await expect_approved(policy | {"enabled": False}, sure)
    findings = [
        finding("FIT", "warning", "0.75", "risky", "safe"),
        finding("GRAVE", "error", "1", "safe"),
        finding("UNSURE", "info", "0.74", "safe"),
        finding("RISKY", "info", "1", "safer"),
    ]
    await expect_approved(policy | {"enabled": True}, findings, "FIT safe")
    queued = (f"first/main/{code}" for code in ("GRAVE", "UNSURE", "RISKY"))
    expect_codes(await host.scene.act("list_queue"), "ROO-SINKS", *queued)

"""What an extension's detectors make of targets."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from plugwire.engine.case import case
from plugwire.engine.verdict import Broken, Skip
from plugwire.envelopes.jsonrpc import Id, Message, error_code
from plugwire.profiles.roo import targets
from plugwire.profiles.roo.constants import constant
from plugwire.profiles.roo.extension import Extension, detectors_of
from plugwire.strict_json import dumps

_RULES = ["ROO-DETECT", "ROO-COPES", "ROO-FINDING", "ROO-OWN-ID", "ROO-RANGE"]
_MOST_CALLS = 240
"""In one case, so that a large extension stays below RUN-NO-FLOOD."""
_MOST_SECONDS = 25
"""After which no further call is begun, so that a slow detector stays within a case's time."""


def _describe(detector: Message, target: Message) -> str:
    kind = " ".join(target[name] for name in ("languageId", "targetType") if name in target)
    return f"{detector['id']} on the {kind} {dumps(target['content'][:40])}"


def _check_range(extension: Extension, finding: Message, target: Message, subject: str) -> None:
    span = finding["range"]
    start, end = ((span[f"{side}Line"], span[f"{side}Character"]) for side in ("start", "end"))
    if end < start:
        raise Broken(
            "ROO-FINDING", f"a range that ends after its start from {subject}", dumps(span)
        )
    is_elsewhere = finding.get("filePath", target.get("filePath")) != target.get("filePath")
    if is_elsewhere or target["targetType"] == "code_diff":
        return
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)", target["content"] + "\n")
    widths = [len(line.encode("utf-16-le")) // 2 for line in lines]
    for line, character in (start, end):
        is_past_last_line = (line, character) == (len(widths) + 1, 0) == end
        if not is_past_last_line and (line > len(widths) or character > widths[int(line) - 1]):
            extension.scene.report("ROO-RANGE", f"a range in the text from {subject}", dumps(span))


async def _judge(extension: Extension, id: Id, detector: Message, target: Message) -> None:
    subject = _describe(detector, target)
    seconds = extension.seconds("detect_timeout_ms")
    response = await extension.link.response(id, "ROO-DETECT", f"a response of {subject}", seconds)
    if "error" in response and detector["id"] in extension.registered:
        extension.scene.report("ROO-COPES", f"a result of {subject}", dumps(response["error"]))
    findings = response.get("result") or []
    if len(findings) > (most := constant(extension.scene, "most_findings")):
        raise Broken("ROO-FINDING", f"at most {most} findings from {subject}", str(len(findings)))
    for finding in findings:
        extension.check_id(finding["extensionId"], f"a finding of {subject}")
        if "range" in finding:
            _check_range(extension, finding, target, subject)
    extension.check_logs()


def _write(target: Message) -> None:
    """For an extension that reads the file itself."""
    if target["targetType"] == "file_content":
        Path(target["filePath"]).write_bytes(target["content"].encode())


async def _try_each(
    extension: Extension, derive: Callable[[Message, str], list[Message]], *, is_bare: bool
) -> None:
    detectors = await extension.activate_detectors()
    share = max(_MOST_CALLS // len(detectors), 1)
    derived = [derive(each, extension.scene.workspace) for each in detectors]
    work = [
        (detector, own[turn])
        for turn in range(share)
        for detector, own in zip(detectors, derived, strict=True)
        if turn < len(own)
    ]
    deadline = time.monotonic() + _MOST_SECONDS
    if not work:
        raise Skip(
            "needs a detector whose manifest entry matches one of the runner's sample targets"
        )
    for detector, target in work:
        _write(target)
        id = extension.begin_detect(detector, target, is_bare=is_bare)
        await _judge(extension, id, detector, target)
        if time.monotonic() > deadline:
            extension.link.note("the further targets are left out, for lack of time")
            break


@case(covers=_RULES)
async def findings_are_valid(extension: Extension) -> None:
    """The runner sends each detector correct and faulty texts of the types and languages in its
    manifest, and checks the findings."""
    await _try_each(extension, targets.ordinary, is_bare=False)


@case(covers=_RULES)
async def awkward_targets_are_handled(extension: Extension) -> None:
    """Before any task has begun, the runner sends each detector texts that are empty, are long, or
    hold CRLF, U+0000 and emoji."""
    await _try_each(extension, targets.awkward, is_bare=True)


@case(covers=["ROO-DETECT"])
async def calls_may_overlap(extension: Extension) -> None:
    """The runner sends three `detect` requests at once to each of up to four detectors, and expects
    an answer to each."""
    work = []
    for detector in (await extension.activate_detectors())[:4]:
        work += [
            (detector, each) for each in targets.ordinary(detector, extension.scene.workspace)[:1]
        ]
    if not work:
        raise Skip(
            "needs a detector whose manifest entry matches one of the runner's sample targets"
        )
    for _, target in work:
        _write(target)
    calls = [(extension.begin_detect(*each), each) for each in work * 3]
    for id, (detector, target) in calls:
        await _judge(extension, id, detector, target)


@case(covers=["ROO-NO-DETECTOR"])
async def unknown_detector_is_refused(extension: Extension) -> None:
    """The runner sends `detect` for a declared detector before `activate`, and afterwards for ids
    that are unknown or only resemble a registered one. It expects the error `refused`."""
    await extension.meet()
    link = extension.link
    refused = constant(extension.scene, "refused")

    async def expect_refusal(name: str) -> None:
        id = extension.begin_detect({"id": name}, {"targetType": "generic_text", "content": "a"})
        response = await link.response(id, "ROO-NO-DETECTOR", f"the error {refused}")
        if error_code(response) != refused and name not in extension.late:
            raise Broken(
                "ROO-NO-DETECTOR", f"the error {refused} for {dumps(name)}", dumps(response)
            )

    for declared in detectors_of(extension.manifest or {})[:1]:
        await expect_refusal(declared["id"])
    await extension.activate()
    alike = [each for id in extension.registered[:1] for each in (id[:-1], f"{id}2", id.swapcase())]
    for name in sorted({"plugwire-unknown", "constructor", *alike} - set(extension.registered)):
        await expect_refusal(name)
    await link.still_answers("ROO-NO-DETECTOR")

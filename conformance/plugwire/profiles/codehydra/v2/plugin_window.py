"""How a plugin serves the `ui:` requests."""

from dataclasses import replace
from functools import partial
from typing import Any

from plugwire.bindings.socketio.as_host import PluginLink
from plugwire.bindings.socketio.packets import is_ack
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken
from plugwire.profiles.codehydra.messages import wrong_arguments
from plugwire.profiles.codehydra.plugin_commands import expect_failure_acks
from plugwire.profiles.codehydra.v2.messages import (
    INPUT_BOX,
    NOTIFICATION,
    QUICK_PICK,
    STATUS_DISPOSE,
    STATUS_UPDATE,
    UI_REQUESTS,
    Sample,
    holds,
)
from plugwire.profiles.codehydra.v2.plugin import CallingPlugin, Line
from plugwire.strict_json import dumps

_PROMPTS = ["prompt", "answer_prompt"]
_PLAIN_MESSAGE = replace(NOTIFICATION, request={"severity": "info", "message": "plugwire says"})


async def _start_holding(plugin: CallingPlugin) -> PluginLink:
    link = await plugin.start_working()
    if "hold_prompts" in (plugin.scene.stage.offers or ()):
        await plugin.scene.act("hold_prompts")
    return link


async def _expect_prompt(plugin: CallingPlugin, rule: str, shown: Line) -> Any:
    """Returns its number. The plugin may show others of its own accord."""
    prompt = await plugin.editor_event("prompt", PATIENCE, lambda each: holds(each, shown))
    if prompt is None:
        others = [each for each in plugin.scene.driver.events.items if each["event"] == "prompt"]
        raise Broken(rule, f"a prompt with {dumps(shown)}", dumps(others[-1]) if others else "none")
    return prompt.get("prompt")


async def _expect_data(link: PluginLink, id: int, rule: str, data: Line) -> None:
    ack = await link.ack(id, rule, PATIENCE)
    if not (ack.payload[0]["success"] and holds(ack.payload[0]["data"], data)):
        raise Broken(rule, f"a success with /0/data = {dumps(data)}", str(ack))


async def _ask(
    plugin: CallingPlugin,
    link: PluginLink,
    rule: str,
    sample: Sample,
    shown: Line,
    answer: str | None,
) -> None:
    id = link.emit(sample.event)
    prompt = await _expect_prompt(plugin, rule, shown)
    if early := await link.packets.take(SETTLE / 4, partial(is_ack, id=id)):
        raise Broken(rule, "no ack before the user has answered", str(early))
    given = {} if answer is None else {"answer": answer}
    await plugin.scene.act("answer_prompt", prompt=prompt, **given)
    await _expect_data(link, id, rule, dict.fromkeys(sample.data, answer))


@case(covers=["CH-REPLY"])
async def requests_that_need_no_user_are_acked(plugin: CallingPlugin) -> None:
    """The runner sends a notification without buttons, and each valid sample of the two status bar
    requests. It expects a valid ack for each."""
    vectors = [
        vector
        for sample in (STATUS_UPDATE, STATUS_DISPOSE)
        for vector in plugin.scene.vectors(sample.name, valid=True)
    ]
    link = await plugin.start_working()
    await link.ack(link.emit(_PLAIN_MESSAGE.event), "CH-REPLY")
    for id in [link.emit(vector.text, message=vector.type) for vector in vectors]:
        await link.ack(id, "CH-REPLY")


@case(covers=["CH-NOTIFY"], needs=_PROMPTS)
async def notification_gives_the_pressed_button(plugin: CallingPlugin) -> None:
    """The runner sends a notification of each severity, with two buttons. The user presses the
    first, then the second, then neither, and the runner checks each ack."""
    link = await _start_holding(plugin)
    labels = NOTIFICATION.request["actions"]
    for severity, answer in zip(("info", "warning", "error"), (*labels, None), strict=True):
        sample = replace(NOTIFICATION, request=NOTIFICATION.request | {"severity": severity})
        shown = {
            "kind": severity,
            "text": sample.request["message"],
            "choices": [{"label": each} for each in labels],
        }
        await _ask(plugin, link, "CH-NOTIFY", sample, shown, answer)


@case(covers=["CH-NOTIFY"], needs=["prompt"])
async def notification_without_buttons_waits_for_nobody(plugin: CallingPlugin) -> None:
    """The runner sends notifications whose `actions` is absent or empty, and expects each to be
    acked while it is still shown."""
    link = await _start_holding(plugin)
    request = _PLAIN_MESSAGE.request
    for each in (request, request | {"actions": []}):
        id = link.emit([NOTIFICATION.name, each])
        await _expect_prompt(plugin, "CH-NOTIFY", {"kind": "info", "text": request["message"]})
        await _expect_data(link, id, "CH-NOTIFY", {"action": None})


@case(covers=["CH-PICK"], needs=_PROMPTS)
async def quick_pick_gives_the_label(plugin: CallingPlugin) -> None:
    """The runner sends `ui:showQuickPick` several times. The user picks each item and then
    dismisses the list, and the runner checks each ack."""
    link = await _start_holding(plugin)
    request = QUICK_PICK.request
    shown = {
        "kind": "pick",
        "choices": request["items"],
        "title": request["title"],
        "placeholder": request["placeholder"],
    }
    for answer in (*(item["label"] for item in request["items"]), None):
        await _ask(plugin, link, "CH-PICK", QUICK_PICK, shown, answer)


def _input_box() -> Line:
    request = dict(INPUT_BOX.request)
    return {"kind": "input", "text": request.pop("prompt"), **request}


@case(covers=["CH-INPUT"], needs=_PROMPTS)
async def input_box_gives_the_text(plugin: CallingPlugin) -> None:
    """The runner sends `ui:showInputBox` three times. The user types a password, enters nothing,
    and dismisses the box, and the runner checks each ack."""
    link = await _start_holding(plugin)
    for answer in (INPUT_BOX.data["value"], "", None):
        await _ask(plugin, link, "CH-INPUT", INPUT_BOX, _input_box(), answer)


@case(covers=["CH-PROMPT-ASIDE"], needs=["prompt"])
async def open_prompt_holds_up_no_command(plugin: CallingPlugin) -> None:
    """The runner sends a command while an input box waits for the user, and expects an ack."""
    link = await _start_holding(plugin)
    link.emit(INPUT_BOX.event)
    await _expect_prompt(plugin, "CH-INPUT", {"kind": "input"})
    await link.still_answers("CH-PROMPT-ASIDE")


class _StatusBar:
    """The items that a case asked for, as the editor shows them."""

    def __init__(self, plugin: CallingPlugin, rule: str) -> None:
        self._plugin = plugin
        self._rule = rule
        self._items: dict[str, Line] = {}

    def _shown(self) -> list[Line]:
        ours = (
            each for each in self._items.values() if str(each.get("text")).startswith("plugwire")
        )
        return sorted((each for each in ours if each.get("shown")), key=lambda each: each["text"])

    async def change(self, link: PluginLink, event: list[Any], *requests: Line) -> None:
        """Afterwards it must show the items of `requests`, given in the order of their texts."""
        ack = await link.ack(link.emit(event), "CH-REPLY")
        if not ack.payload[0]["success"]:
            raise Broken(self._rule, f"a success for {dumps(event)}", str(ack))
        wanted = [
            {name: value for name, value in each.items() if name != "id"} for each in requests
        ]
        while line := await self._plugin.editor_event(
            "status_bar", 0 if holds(self._shown(), wanted) else PATIENCE
        ):
            self._items[str(line.get("item"))] = line
        if not holds(self._shown(), wanted):
            raise Broken(self._rule, f"the items {dumps(wanted)}", dumps(self._shown()))


_FIRST = STATUS_UPDATE.request
_SECOND = {"id": "two", "text": "plugwire 2"}


@case(covers=["CH-STATUS"], needs=["status_bar"])
async def status_bar_follows_its_requests(plugin: CallingPlugin) -> None:
    """The runner adds two status bar items. It then changes one, removes it twice and adds it
    again, and checks the status bar after each step."""
    link = await plugin.start_working()
    bar = _StatusBar(plugin, "CH-STATUS")
    changed = _FIRST | {"text": "plugwire 1 changed", "tooltip": "Other tip"}
    await bar.change(link, STATUS_UPDATE.event, _FIRST)
    await bar.change(link, [STATUS_UPDATE.name, _SECOND], _FIRST, _SECOND)
    await bar.change(link, [STATUS_UPDATE.name, changed], changed, _SECOND)
    for _ in range(2):
        await bar.change(link, STATUS_DISPOSE.event, _SECOND)
    await bar.change(link, STATUS_UPDATE.event, _FIRST, _SECOND)


@case(covers=["CH-STATUS-KEEP"], needs=["status_bar"], waits=2)
async def status_bar_outlives_the_connection(plugin: CallingPlugin) -> None:
    """The runner adds a status bar item and cuts the connection. After the plugin reconnects, it
    expects the item to be there under the same id."""
    link = await plugin.start_working()
    bar = _StatusBar(plugin, "CH-STATUS-KEEP")
    await bar.change(link, STATUS_UPDATE.event, _FIRST)
    link.socket.wire.cut()
    link = await plugin.comes_back("CH-RECONNECT")
    await bar.change(link, [STATUS_UPDATE.name, _SECOND], _FIRST, _SECOND)
    await bar.change(link, STATUS_DISPOSE.event, _SECOND)


async def _refuses(plugin: CallingPlugin, texts: list[str]) -> None:
    link = await plugin.start_working()
    ordinary = await link.ack(link.emit(STATUS_UPDATE.event), "CH-REPLY")
    if not ordinary.payload[0]["success"]:
        raise Broken("CH-STATUS", f"a success for {dumps(STATUS_UPDATE.event)}", str(ordinary))
    await expect_failure_acks(link, texts, "CH-REQUEST-CHECK")


@case(covers=["CH-REQUEST-CHECK"])
async def invalid_ui_request_gets_a_failure(plugin: CallingPlugin) -> None:
    """The runner sends each invalid sample of each `ui:` request, and expects each to be acked with
    a failure."""
    await _refuses(
        plugin, [text for each in UI_REQUESTS for text in wrong_arguments(plugin.scene, each.name)]
    )


@case(covers=["CH-REQUEST-CHECK"])
async def ui_request_without_argument_gets_a_failure(plugin: CallingPlugin) -> None:
    """The runner sends each `ui:` request without its argument, so that a Socket.IO library passes
    the ack callback in its place. It expects a failure ack."""
    await _refuses(plugin, [dumps([each.name]) for each in UI_REQUESTS])

"""How a plugin calls its host for the extensions that use its exported functions."""

from dataclasses import replace
from functools import partial
from typing import Any

from plugwire.bindings.socketio.packets import Kind, Packet, compose
from plugwire.engine.case import case
from plugwire.engine.scene import PATIENCE, SETTLE
from plugwire.engine.verdict import Broken, Skip
from plugwire.profiles.codehydra.host import failure, success
from plugwire.profiles.codehydra.messages import PLAIN_VALUES
from plugwire.profiles.codehydra.stopwatch import Stopwatch
from plugwire.profiles.codehydra.v2.messages import (
    CALLS,
    CREATE,
    DELETE,
    EXECUTE,
    GET_STATUS,
    LOG,
    SET_METADATA,
    Sample,
)
from plugwire.profiles.codehydra.v2.plugin import CallingPlugin, Line
from plugwire.strict_json import dumps, same

_API = ["call_api"]
_SPARSE_CALLS = (
    replace(SET_METADATA, request=SET_METADATA.request | {"value": None}),
    replace(SET_METADATA, request=SET_METADATA.request | {"value": ""}),
    replace(CREATE, request={"name": "plugwire-bare", "base": "main"}),
)


def _function(sample: Sample) -> str:
    return f"codehydra.workspace.{sample.name.rpartition(':')[2]}"


def _arguments(sample: Sample) -> list[Any]:
    """Those that make the sample's request."""
    request = dict(sample.request or {})
    if sample.name == CREATE.name:
        return [request.pop("name"), request.pop("base"), *([request] if request else [])]
    return [request] if sample in (GET_STATUS, DELETE) else list(request.values())


def _begin(plugin: CallingPlugin, function: str, *args: Any) -> int:
    return plugin.scene.driver.begin("call_api", function=function, args=list(args))


async def _result(plugin: CallingPlugin, action: int, rule: str, seconds: float = PATIENCE) -> Any:
    """None if the plugin exports no such function."""
    answer = await plugin.scene.driver.answer(action, seconds)
    if answer is None:
        raise Broken(rule, "the function ends", f"it is still waiting after {seconds:.3g} s")
    return answer.get("result")


async def _invoke(plugin: CallingPlugin, function: str, *args: Any) -> Any:
    return await _result(plugin, _begin(plugin, function, *args), "CH-API-RESULT")


def _lacks(*functions: str) -> Skip:
    return Skip(f"needs a plugin that exports {' or '.join(functions)}")


async def _expect_command(plugin: CallingPlugin, command: str) -> Packet:
    """One without arguments, for which `args` is absent or empty."""
    spellings: list[Line] = [{}, {"args": []}]
    events = [[EXECUTE.name, {"command": command, **args}] for args in spellings]
    return await plugin.expect_call(
        "CH-API", events[0], lambda sent: any(same(each, sent) for each in events)
    )


def _expect_data(result: Line, data: Any, function: str) -> None:
    if not (result.get("success") is True and same(result.get("data"), data)):
        raise Broken("CH-API-RESULT", f"{function} returns {dumps(data)}", dumps(result))


async def _execute(plugin: CallingPlugin, command: str = "other.sample") -> Any:
    result = await _invoke(plugin, _function(EXECUTE), command)
    if result is None:
        raise _lacks(_function(EXECUTE))
    await _expect_command(plugin, command)
    return result


@case(covers=["CH-API", "CH-CALL", "CH-API-RESULT"], needs=_API)
async def exported_functions_make_their_calls(plugin: CallingPlugin) -> None:
    """The runner calls each function that the plugin exports, with all its arguments and then with
    only the required ones, and expects the matching `api:` event."""
    await plugin.start_working()
    exports_any = False
    for sample in (*CALLS, *_SPARSE_CALLS):
        result = await _invoke(plugin, _function(sample), *_arguments(sample))
        if result is not None:
            exports_any = True
            await plugin.expect_call("CH-API", sample.event, partial(same, sample.event))
            _expect_data(result, sample.data, _function(sample))
    if not exports_any:
        raise _lacks("a function in codehydra.workspace")


@case(covers=["CH-CALL"], needs=_API)
async def absent_options_keep_their_place(plugin: CallingPlugin) -> None:
    """The runner calls the exported `getStatus` and `delete` without options, and then with `{}`.
    It expects each event to have an argument."""
    await plugin.start_working()
    exports_any = False
    spellings: list[list[Line]] = [[], [{}]]
    for sample in (GET_STATUS, DELETE):
        for args in spellings:
            result = await _invoke(plugin, _function(sample), *args)
            if result is not None:
                exports_any = True
                await plugin.expect_call("CH-API", [sample.name, None], lambda _: True)
                _expect_data(result, sample.data, _function(sample))
    if not exports_any:
        raise _lacks(_function(GET_STATUS), _function(DELETE))


@case(covers=["CH-API-RESULT"], needs=_API)
async def results_reach_the_calling_extension(plugin: CallingPlugin) -> None:
    """The runner acks an exported function's call with data of each type, including `false` and
    `0`, and then with a failure. It checks what the function returns."""
    await plugin.start_working()
    for value in PLAIN_VALUES:
        plugin.acks[EXECUTE.name] = [success(value)]
        _expect_data(await _execute(plugin), value, _function(EXECUTE))
    plugin.acks[EXECUTE.name] = [failure("the disk is on fire")]
    result = await _execute(plugin)
    if result.get("success") or "the disk is on fire" not in str(result.get("error")):
        expected = 'an error that holds "the disk is on fire"'
        raise Broken("CH-API-RESULT", expected, dumps(result))


async def _leave_open(plugin: CallingPlugin, command: str) -> tuple[int, Packet]:
    plugin.acks[EXECUTE.name] = None
    action = _begin(plugin, _function(EXECUTE), command)
    return action, await _expect_command(plugin, command)


@case(covers=["CH-API-RESULT"], needs=_API)
async def calls_are_matched_by_id(plugin: CallingPlugin) -> None:
    """The runner acks three open calls of the plugin out of order, among acks that match no call.
    It expects each call to get its own result."""
    link = await plugin.start_working()
    await _execute(plugin)
    names = ["other.first", "other.second", "other.third"]
    calls = {name: await _leave_open(plugin, name) for name in names}
    link.send(compose(Kind.ACK, [success("stray")], id=900_000), compose(Kind.ACK, [], id=900_001))
    for name in (names[1], names[1], names[2], names[0]):
        link.send(compose(Kind.ACK, [success(name)], id=calls[name][1].id))
    for name, (action, _) in calls.items():
        _expect_data(await _result(plugin, action, "CH-API-RESULT"), name, _function(EXECUTE))
    await link.still_answers("CH-API-RESULT")


async def _expect_error(plugin: CallingPlugin, action: int, rule: str, seconds: float) -> None:
    result = await _result(plugin, action, rule, seconds) or {}
    if result.get("success") is not False:
        raise Broken(rule, "the function throws", dumps(result))


@case(covers=["CH-API-TIMEOUT"], needs=_API, waits=10)
async def silent_call_times_out(plugin: CallingPlugin) -> None:
    """The runner never acks a call of the plugin. It expects the exported function to fail after 10
    s, and the plugin to keep answering."""
    link = await plugin.start_working()
    await _execute(plugin)
    stopwatch = Stopwatch.of(plugin.scene, "call_timeout_ms")
    action, _ = await _leave_open(plugin, "other.silent")
    await _expect_error(plugin, action, "CH-API-TIMEOUT", stopwatch.longest)
    stopwatch.expect_time_up("CH-API-TIMEOUT")
    await link.still_answers("CH-API-TIMEOUT")


@case(covers=["CH-API-BAD-ACK"], needs=_API, waits=10)
async def empty_ack_fails_its_call(plugin: CallingPlugin) -> None:
    """The runner acks the plugin's calls with no arguments, with null, and with an object that is
    not a result. It expects each exported function to fail."""
    link = await plugin.start_working()
    await _execute(plugin)
    payloads: list[list[Any]] = [[], [None], [{"data": 1}]]
    actions = []
    for number, payload in enumerate(payloads):
        action, call = await _leave_open(plugin, f"other.bad{number}")
        link.send(compose(Kind.ACK, payload, id=call.id))
        actions.append(action)
    for action in actions:
        await _expect_error(
            plugin,
            action,
            "CH-API-BAD-ACK",
            Stopwatch.of(plugin.scene, "call_timeout_ms").longest + SETTLE,
        )
    await link.still_answers("CH-API-BAD-ACK")


@case(covers=["CH-LOG", "CH-API"], needs=_API)
async def log_functions_send_their_lines(plugin: CallingPlugin) -> None:
    """The runner calls the exported log function of each level, with and without a context, and
    expects the matching `api:log` event."""
    await plugin.start_working()
    exports_any = False
    context = {"text": "é", "number": 1.5, "flag": False, "nothing": None}
    for level in ("silly", "debug", "info", "warn", "error"):
        for line in (
            {"message": "plugwire full", "context": context},
            {"message": "plugwire bare"},
        ):
            if await _invoke(plugin, f"codehydra.log.{level}", *line.values()) is not None:
                exports_any = True
                expected = [LOG, {"level": level, **line}]
                await plugin.expect_call("CH-API", expected, partial(_is_line, level, line))
    if not exports_any:
        raise _lacks("a function in codehydra.log")


def _is_line(level: str, line: Line, event: list[Any]) -> bool:
    """A plugin may add a context of its own. An invalid line is for CH-LOG to report."""
    sent = event[1] if len(event) > 1 and isinstance(event[1], dict) else {}
    context = sent["context"] if isinstance(sent.get("context"), dict) else {}
    has_context = all(
        name in context and same(context[name], value)
        for name, value in line.get("context", {}).items()
    )
    return (sent.get("level"), sent.get("message")) == (level, line["message"]) and has_context

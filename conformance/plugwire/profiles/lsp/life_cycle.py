"""How a language server starts and ends, and what it does with requests of any kind."""

from plugwire import pointer
from plugwire.bindings.stdio.plugin_cases import EXIT_SECONDS
from plugwire.engine.case import case
from plugwire.engine.scene import SETTLE
from plugwire.engine.tasks import comes_true
from plugwire.engine.verdict import Absent, Broken
from plugwire.profiles.lsp import capabilities, features
from plugwire.profiles.lsp.server import Server
from plugwire.session.monitor import shown
from plugwire.wire.frames import frame

_CONTENT_TYPE = "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n"


async def _expect_exit(server: Server, code: int, when: str) -> None:
    server.tell("exit")
    server.scene.allow_any_end()
    testee = server.testee
    if not await comes_true(lambda: testee.code is not None, EXIT_SECONDS):
        server.note("LSP-EXIT", f"it exits {when}", f"it still runs after {EXIT_SECONDS:g} s")
    elif testee.code != code:
        server.note("LSP-EXIT", f"the exit code {code} {when}", f"the code {testee.code}")


def _plain_request(server: Server) -> tuple[str, object]:
    """One that it has, if that is known, so that it has no other reason to refuse it."""
    uri = (
        server.files[0].uri
        if server.files
        else f"{server.greeting('initialize')['params']['rootUri']}/a"
    )
    params = {"textDocument": {"uri": uri}, "position": {"line": 0, "character": 0}}
    own = (each for each in features.AT_POSITIONS if server.offers(each) and "rename" not in each)
    method = next(own, "textDocument/hover")
    return method, params | features.MORE.get(method, {})


@case(
    covers=[
        "LSP-SHUTDOWN",
        "LSP-AFTER-SHUTDOWN",
        "LSP-EXIT",
        "LSP-QUIET-START",
        "LSP-VALID",
        "RPC-FRAMES",
        "RPC-ENVELOPE",
        "JSON-WELL-FORMED",
        "RUN-ALIVE",
        "RUN-NO-FLOOD",
    ]
)
async def starts_and_shuts_down(server: Server) -> None:
    """The server is initialized and shut down. It gets one more request, and then `exit`."""
    link = await server.meet()
    await server.linger(2 * SETTLE)
    await server.goes_on()
    server.scene.allow_exit("LSP-SHUTDOWN", codes=())
    await server.fetch("shutdown")
    if await link.messages.ends_within(SETTLE):
        raise Broken("LSP-SHUTDOWN", "it stays until `exit`", str(link.ended))
    server.scene.allow_exit("LSP-AFTER-SHUTDOWN", codes=())
    late = server.ask(*_plain_request(server))
    await server.await_answers([late])
    server.expect_refusal(late, -32600, "LSP-AFTER-SHUTDOWN", "a request after `shutdown`")
    if not link.ended:
        await _expect_exit(server, 0, "after `shutdown` and `exit`")


@case(covers=["LSP-EXIT"])
async def exit_without_shutdown_is_a_failure(server: Server) -> None:
    """The server gets `exit` without a `shutdown` before it, and has to end with exit code 1."""
    await server.meet()
    await server.goes_on()
    await _expect_exit(server, 1, "after `exit` without `shutdown`")


@case(covers=["LSP-UNINITIALIZED"])
async def early_request_is_refused(server: Server) -> None:
    """The client sends a request about a document before it has sent `initialize`."""
    rule, expected = "LSP-UNINITIALIZED", "the error -32002 for a request before `initialize`"
    method, params = _plain_request(server)

    def speak(link: object) -> object:
        early = server.ask(method, params)
        # A server that drops the request must be heard from all the same.
        server.scene.spawn(follow_up())
        return early

    async def follow_up() -> None:
        link = server.link
        if not await link.until(server.patience / 4, lambda: link.log[0].answer):
            link.ask(server.greeting("initialize"))

    try:
        await server.launch_with(speak, may_exit=True)
    except Broken as broken:
        raise Broken(rule, expected, broken.finding.received) from None
    link, early = server.link, server.link.log[0]
    server.scene.allow_exit(rule, codes=())
    await link.until(server.patience, lambda: early.answer or link.latest("host", "initialize"))
    if not early.answer and not link.ended:
        await server.first_answer()
        await link.until(2 * SETTLE, lambda: early.answer)
    if not early.answer or pointer.get(early.answer.value, "/error/code") != -32002:
        server.note(rule, expected, early.answer or link.ended or "no answer")


@case(covers=["LSP-UNKNOWN-CAPABILITIES"])
async def unknown_capabilities_are_ignored(server: Server) -> None:
    """The client acts as one of a later version: its `initialize` has capabilities, and values in
    their lists, that the server cannot know."""
    later = {"plugwire": {"support": True}}
    offered = pointer.put(capabilities.RICH, "/textDocument/plugwire", later) | later
    kinds = "/textDocument/codeAction/codeActionLiteralSupport/codeActionKind/valueSet"
    offered = pointer.put(offered, kinds, [*pointer.get(offered, kinds), "plugwire"])
    server.offered = offered | {"general": {"positionEncodings": ["utf-16"], **later}}
    await server.arrive()
    server.scene.allow_exit("LSP-UNKNOWN-CAPABILITIES", codes=())
    if (answer := await server.first_answer()).is_failure:
        server.offered = capabilities.RICH
        await server.meet()
        raise Broken("LSP-UNKNOWN-CAPABILITIES", "a result, as without those", shown(answer))
    await server.greet(server.link)
    await server.goes_on("LSP-UNKNOWN-CAPABILITIES")


@case(covers=["LSP-DOLLAR", "LSP-INVALID-PARAMS", "LSP-HEADERS"])
async def odd_requests_are_answered(server: Server) -> None:
    """One request has the header `Content-Type`, one has an unknown method that begins with `$/`,
    and one has empty `params`."""
    await server.meet()
    link = server.link
    await server.goes_on()
    server.scene.allow_exit("LSP-HEADERS", codes=())
    probe = link.enter(link.compose(server.plain_request(), asks=True))
    link.write(frame(probe.text, after=_CONTENT_TYPE))
    await server.answer_to(probe, "LSP-HEADERS")
    server.scene.allow_exit("LSP-DOLLAR", codes=())
    server.tell("$/plugwire", {})
    await server.reaction(request := server.ask("$/plugwire", {}))
    server.expect_refusal(request, -32601, "LSP-DOLLAR", "an unknown request that begins with `$/`")
    method = _plain_request(server)[0]
    if not server.offers(method):
        server.lacks("LSP-INVALID-PARAMS", "any request about a position")
    elif not link.ended:
        server.scene.allow_exit("LSP-INVALID-PARAMS", codes=())
        await server.await_answers([request := server.ask(method, {})])
        server.expect_refusal(request, -32602, "LSP-INVALID-PARAMS", "a request with empty params")


@case(covers=["LSP-CANCEL"])
async def cancelled_requests_are_answered(server: Server) -> None:
    """A request for each declared feature is cancelled at once, and again after its response. Then
    the client cancels an id that it never used."""
    file = await server.meet_with_files()
    link, kinds = server.link, dict(features.requests(server, file))
    if not kinds:
        raise Absent("any request about a document")
    link.stray_rule = "LSP-CANCEL"
    server.scene.allow_exit("LSP-CANCEL", codes=())
    for method, params in kinds.items():
        request = server.ask(method, params)
        server.tell("$/cancelRequest", {"id": request.id})
        await server.await_answers([request])
        if not request.answer:
            # One that is never answered anyway is another case's to report.
            await server.fetch(method, params)
            server.give_up(request, "LSP-CANCEL")
        server.tell("$/cancelRequest", {"id": request.id})
    server.tell("$/cancelRequest", {"id": 987654321})
    await server.goes_on("LSP-CANCEL")
    await server.linger(SETTLE)

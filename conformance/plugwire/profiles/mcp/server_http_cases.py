"""What spec/mcp.md asks of a server on Streamable HTTP."""

import re

from plugwire import pointer
from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.verdict import Absent, Broken, Skip
from plugwire.profiles.mcp import headers
from plugwire.profiles.mcp.server_http import OnHttp
from plugwire.profiles.mcp.server_tools import NO_SUCH_NAME
from plugwire.session.samples import UNKNOWN_NAME
from plugwire.strict_json import parsed
from plugwire.suites.loopback import check_addresses
from plugwire.wire import http, spellings

_FOREIGN = "http://plugwire.invalid"
_MISMATCH = -32020


def _seen(head: http.Head) -> str:
    return f"status {head.status} {head.body.decode(errors='replace')}".rstrip()


async def _meet_working(server: OnHttp, rule: str) -> None:
    await server.meet()
    await server.goes_on()
    if (head := await server.raw(rule, {})).status != 200:
        raise Skip(f"needs a server that answers a plain probe with status 200, not {head.status}")


@case(covers=["MCP-HTTP-READS"])
async def request_is_read_however_it_comes(server: OnHttp) -> None:
    """One request arrives in small pieces. Two more have the names of their headers in lower case
    and in upper case."""
    await _meet_working(server, "MCP-HTTP-READS")
    for spelling in (spellings.IN_SEGMENTS, *spellings.LETTER_CASES):
        with server.scene.speaking(spelling, "MCP-HTTP-READS"):
            if (head := await server.raw("MCP-HTTP-READS", {})).status != 200:
                raise Broken("MCP-HTTP-READS", "status 200", _seen(head))


@case(covers=["MCP-ORIGIN"])
async def foreign_origin_is_refused(server: OnHttp) -> None:
    """A request has the `Origin` of a web page that has nothing to do with the server."""
    await _meet_working(server, "MCP-ORIGIN")
    if server.address != "localhost" and not _is_loopback(server.address):
        raise Absent("a loopback address, and only there is every foreign origin an invalid one")
    head = await server.raw("MCP-ORIGIN", {"Origin": _FOREIGN})
    is_exact = server.revision >= "2025-11-25"
    if head.status != 403 and (is_exact or head.status < 400):
        wanted = "status 403" if is_exact else "a refusal"
        server.note("MCP-ORIGIN", f"{wanted} for the origin {_FOREIGN}", _seen(head))


def _is_loopback(address: str) -> bool:
    return bool(re.fullmatch(r"[\d.]+|.*:.*", address)) and system.is_loopback(address)


@case(covers=["MCP-LOCALHOST"])
async def listens_on_loopback_only(server: OnHttp) -> None:
    """The runner asks the operating system on which addresses the server's processes listen."""
    if server.url:
        raise Skip("needs a server that the runner starts, so give its command in place of --url")
    await server.meet()
    check_addresses(server.scene, "MCP-LOCALHOST")


@case(covers=["MCP-SESSION-ID", "MCP-SESSION-MISSING", "MCP-SESSION-ENDED"])
async def session_is_kept_and_ended(server: OnHttp) -> None:
    """A request lacks the header `Mcp-Session-Id`. The client then ends its session with DELETE,
    and uses the session's id again."""
    await _meet_working(server, "MCP-SESSION-ID")
    if not server.link.session:
        raise Absent("sessions")
    ((name, id),) = server.link.session.items()
    if not re.fullmatch("[!-~]+", id):
        server.note("MCP-SESSION-ID", "an id of visible ASCII characters", "one with others")
    head = await server.raw("MCP-SESSION-MISSING", {name: None})
    if head.status not in (200, 400):
        server.note("MCP-SESSION-MISSING", "status 400 without the session's id", _seen(head))
    server.link.close()
    if (await server.raw("MCP-SESSION-ENDED", {}, method="DELETE")).status >= 300:
        raise Skip("needs a server that lets a client end its session")
    if (head := await server.raw("MCP-SESSION-ENDED", {})).status != 404:
        server.note("MCP-SESSION-ENDED", "status 404 for a session that has ended", _seen(head))


@case(covers=["MCP-VERSION-HEADER"])
async def unknown_version_header_is_refused(server: OnHttp) -> None:
    """The header `MCP-Protocol-Version` of a request names a revision that does not exist."""
    await _meet_working(server, "MCP-VERSION-HEADER")
    head = await server.raw("MCP-VERSION-HEADER", {headers.VERSION: "1999-01-01"})
    if head.status != 400:
        server.note("MCP-VERSION-HEADER", "status 400 for an unknown revision", _seen(head))


@case(covers=["MCP-HEADERS", "MCP-STATUS"])
async def headers_are_held_to_the_body(server: OnHttp) -> None:
    """The headers `Mcp-Method`, `Mcp-Name` and `MCP-Protocol-Version` are missing from requests, or
    differ from their bodies. One more request has an unknown method."""
    await _meet_working(server, "MCP-HEADERS")
    trials: list[tuple[dict[str, str | None], object]] = [
        ({"Mcp-Method": None}, None),
        ({"Mcp-Method": "tools/list"}, None),
        ({headers.VERSION: "2999-01-01"}, None),
    ]
    for method in filter(server.offers, ("tools/call", "prompts/get")):
        unknown = server.message(method, {"name": NO_SUCH_NAME})
        trials += [({"Mcp-Name": None}, unknown), ({"Mcp-Name": f"{NO_SUCH_NAME}-2"}, unknown)]
    for changes, value in trials:
        head = await server.raw("MCP-HEADERS", changes, value)
        code = pointer.get(parsed(head.body.decode(errors="replace")), "/error/code")
        ((name, given),) = changes.items()
        # That request's revision is unknown too, and the order of the two checks is open.
        lawful = (_MISMATCH, -32022) if name == headers.VERSION else (_MISMATCH,)
        if head.status != 400 or code not in lawful:
            cause = f"a {name} that {'differs from the body' if given else 'is missing'}"
            server.note("MCP-HEADERS", f"status 400 and {_MISMATCH} for {cause}", _seen(head))
    if (head := await server.raw("MCP-STATUS", {}, server.message(UNKNOWN_NAME))).status != 404:
        server.note("MCP-STATUS", "status 404 for an unknown method", _seen(head))

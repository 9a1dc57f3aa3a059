"""What spec/loopback.md asks of a host."""

from collections.abc import Mapping
from typing import Protocol

from plugwire.engine import system
from plugwire.engine.case import case
from plugwire.engine.scene import Scene
from plugwire.engine.verdict import Broken, Skip


class Host(Protocol):
    """What these cases need of a binding. Each check raises Broken(rule, ...)."""

    scene: Scene

    async def start(self) -> object: ...

    async def admits(
        self, rule: str, headers: Mapping[str, str] | None = None, address: str = ""
    ) -> None: ...

    async def refuses(self, rule: str, what: str, headers: Mapping[str, str]) -> None: ...


def check_addresses(scene: Scene, rule: str) -> None:
    assert scene.testee
    addresses = scene.testee.listening_addresses(scene.port)
    if not addresses:
        raise Skip("needs a host whose listening socket belongs to COMMAND or a child of it")
    if others := [each for each in addresses if not system.is_loopback(each)]:
        raise Broken(rule, "only loopback addresses", f"a listener on {', '.join(others)}")


@case(covers=["NET-LOOPBACK-ONLY"])
async def listens_on_loopback_only(host: Host) -> None:
    """The runner asks the operating system at which addresses the host listens, and expects only
    loopback. It sends nothing to those addresses."""
    await host.start()
    check_addresses(host.scene, "NET-LOOPBACK-ONLY")


@case(covers=["NET-BOTH-FAMILIES"])
async def listens_on_every_loopback(host: Host) -> None:
    """The runner connects to the host at 127.0.0.1 and, where the machine has it, at ::1."""
    await host.start()
    for address in system.loopback_addresses():
        await host.admits("NET-BOTH-FAMILIES", address=address)


@case(covers=["NET-ORIGIN"])
async def foreign_origin_is_refused(host: Host) -> None:
    """The runner sends requests with the `Origin` of other web pages, which it expects to be
    refused, and with the host's own origin, which it expects to be accepted."""
    await host.start()
    for origin in (
        "https://page.example",
        "null",
        "http://localhost.page.example",
        "http://127.0.0.1.page.example",
        f"http://localhost:{host.scene.port ^ 1}",
        "http://127.0.0.1",
    ):
        await host.refuses("NET-ORIGIN", f"Origin: {origin}", {"Origin": origin})
    for name in ("localhost", "127.0.0.1"):
        await host.admits("NET-ORIGIN", {"Origin": f"http://{name}:{host.scene.port}"})


@case(covers=["NET-FETCH-SITE"])
async def request_of_an_image_is_refused(host: Host) -> None:
    """The runner sends requests with the headers of a web page's `<img>`, which it expects to be
    refused, and one like Node's `fetch`, which it expects to be accepted."""
    await host.start()
    for site in ("cross-site", "same-site"):
        headers = {"Sec-Fetch-Site": site, "Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "image"}
        await host.refuses("NET-FETCH-SITE", f"Sec-Fetch-Site: {site}", headers)
    await host.admits("NET-FETCH-SITE", {"Sec-Fetch-Mode": "cors"})


@case(covers=["NET-HOST"])
async def foreign_host_is_refused(host: Host) -> None:
    """The runner sends requests whose `Host` header names a web site, as after DNS rebinding, and
    expects them to be refused."""
    await host.start()
    port = host.scene.port
    for name in (
        "page.example",
        "localhost.page.example",
        "127.0.0.1.page.example",
        "notlocalhost",
        "127.page.example",
        "127.a.b.c",
        "127.0.0.1page.example",
        "page127.0.0.1",
    ):
        await host.refuses("NET-HOST", f"Host: {name}", {"Host": f"{name}:{port}"})
    assert host.scene.testee
    has_six = "::1" in host.scene.testee.listening_addresses(port)
    for name in ("localhost", "127.0.0.1", *["[::1]"] * has_six):
        await host.admits("NET-HOST", {"Host": f"{name}:{port}"})


@case(covers=["NET-HEAD-LIMIT"])
async def huge_head_is_refused(host: Host) -> None:
    """The runner sends a request with a header of 65 KiB. It expects a refusal, and a plugin to be
    served afterwards."""
    await host.start()
    await host.refuses("NET-HEAD-LIMIT", "a head of 65 KiB", {"X-Padding": "x" * (65 << 10)})
    await host.admits("NET-HEAD-LIMIT")

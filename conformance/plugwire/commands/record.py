"""plugwire record"""

import asyncio
import contextlib
import functools
import os
import sys
from argparse import Namespace
from pathlib import Path

from plugwire import bindings, profiles
from plugwire.commands import attaching
from plugwire.engine import system
from plugwire.engine.ports import Listener, Ports
from plugwire.engine.scene import SETTLE
from plugwire.engine.tasks import comes_true
from plugwire.errors import Exit, UsageError
from plugwire.protocol import Protocol
from plugwire.session.proxy import PortProxy, stand_in
from plugwire.session.recording import SPEECH, Writer
from plugwire.session.tap import StreamTap


def _say(text: str) -> None:
    print(f"plugwire: {text}", file=sys.stderr, flush=True)


async def _run_plugin(command: list[str], variable: str, port: int) -> None:
    words = [each.replace("{port}", str(port)) for each in command]
    try:
        plugin = await asyncio.create_subprocess_exec(
            system.locate(words[0], os.environ),
            *words[1:],
            env={**os.environ, variable: str(port)},
            **system.own_group(),
        )
    except OSError as error:
        raise UsageError(f"cannot start {words[0]}: {error.strerror}") from None
    process = system.find_process(plugin.pid)
    try:
        await plugin.wait()
    finally:
        if plugin.returncode is None:
            system.kill_tree(plugin.pid, process)
            await plugin.wait()


async def _listen(
    arguments: Namespace, proxy: PortProxy, port: int, tidy: contextlib.ExitStack
) -> None:
    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # The host would take the connection for one of our own user's.
        if not arguments.allow_other_users and system.is_of_another_user(writer.transport):
            _say("another user's program was turned away; --allow-other-users admits it")
            writer.close()
        else:
            serving.add(task := asyncio.create_task(proxy.serve(reader, writer)))
            task.add_done_callback(serving.discard)

    serving: set[asyncio.Task[None]] = set()
    tidy.callback((listener := Listener(port, accept)).close)
    try:
        await listener.go_up()
    except OSError as error:
        raise UsageError(f"--port {port}: cannot listen there: {error.strerror}") from None


async def _stand_between(
    arguments: Namespace, protocol: Protocol, writer: Writer, host: int
) -> None:
    proxy = PortProxy(writer.add, protocol, bindings.of(protocol).listener, host)
    proxy.on_absence = functools.cache(
        lambda: _say(f"no host listens on port {host}, so the plugin is turned away")
    )
    variable = arguments.port_env or protocol.discovery.get("port_env", "PLUGWIRE_PORT")
    with contextlib.ExitStack() as tidy:
        port = arguments.port or Ports().reserve(tidy)
        await _listen(arguments, proxy, port, tidy)
        waiting = asyncio.ensure_future(
            _run_plugin(arguments.command, variable, port)
            if arguments.command
            else asyncio.Event().wait()
        )
        with system.on_interrupt(waiting.cancel):
            if not arguments.command:
                print(
                    f"Recording until Ctrl-C. Start the plugin with:\n\n  {variable}={port}\n",
                    flush=True,
                )
            await asyncio.wait([waiting], timeout=arguments.seconds)
            waiting.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await waiting
            await comes_true(lambda: not proxy.junctions, SETTLE if arguments.command else 0)


def _host_port(arguments: Namespace, protocol: Protocol) -> int:
    """0 for a binding that has no port."""
    if bindings.of(protocol).framing:
        options = (arguments.connect, arguments.port, arguments.port_env, arguments.seconds)
        if any(options) or not arguments.command:
            raise UsageError(
                f"{protocol.name} has no port, so have the host start this as its plugin: "
                f"plugwire record {arguments.profile} -o FILE -- PLUGIN..."
            )
        return 0
    port = protocol.discovery.get("default_port")
    if arguments.connect:
        port = attaching.port_of(arguments.connect, protocol)
    if port is None:
        raise UsageError(f"{protocol.name} has no default port, so give the host as --connect URL")
    if port == arguments.port:
        raise UsageError(
            f"--port {port} is the host's own port; give another for the recorder to listen on"
        )
    return int(port)


def run(arguments: Namespace) -> int:
    if arguments.output is None:
        raise UsageError("give the transcript as -o FILE, on the command line or in plugwire.toml")
    protocol = profiles.protocol_of(arguments.profile, arguments.transport)
    host = _host_port(arguments, protocol)
    path = Path(arguments.output.replace("{pid}", str(os.getpid())))
    code: int = Exit.FINE
    with contextlib.closing(Writer(path, protocol)) as writer:
        if framing := bindings.of(protocol).framing:
            code = stand_in(StreamTap(writer.add, framing), arguments.command)
        else:
            asyncio.run(_stand_between(arguments, protocol, writer, host))
    if writer.earlier:
        _say(f"this recording is not whole, so the earlier one is kept as {writer.earlier}")
    if writer.failure:
        raise writer.failure
    if host:
        count = sum(writer.counts[each] for each in SPEECH)
        _say(
            f"{path} has {count} requests, responses and messages" if count else "nothing was said"
        )
        code = Exit.FINE if count else Exit.NO_VERDICT
    return code

"""plugwire mock"""

import asyncio
import os
import sys
from argparse import ArgumentTypeError, Namespace
from functools import partial

from plugwire import bindings, hiding, options, vectors
from plugwire.commands import attaching, testees
from plugwire.engine import tasks
from plugwire.engine.case import Profile
from plugwire.engine.settings import Settings
from plugwire.engine.stage import Stage
from plugwire.engine.verdict import NoVerdict
from plugwire.errors import Exit, UsageError
from plugwire.mock.console import Console
from plugwire.mock.keyboard import Keyboard
from plugwire.mock.player import play, player
from plugwire.mock.scene import OpenScene
from plugwire.protocol import Protocol
from plugwire.spec import OTHER_ROLE


def _port(arguments: Namespace, stage: Stage) -> int | None:
    """None for a free one."""
    protocol = stage.profile.protocol
    if arguments.connect:
        return attaching.port_of(arguments.connect, protocol)
    if arguments.port or arguments.command:
        return arguments.port or None
    for name in (protocol.discovery.get("port_env", ""), "PLUGWIRE_PORT"):
        if os.environ.get(name):
            try:
                return options.port(os.environ[name])
            except ArgumentTypeError as error:
                raise UsageError(f"{name}: {error}") from None
    usual: int | None = protocol.discovery.get("default_port")
    return usual


def _check(arguments: Namespace, protocol: Protocol) -> None:
    binding, names = bindings.of(protocol), protocol.role_names
    must_start = binding.framing and arguments.role == "host"
    faults = {
        f"{protocol.name} has no port on {protocol.binding}": binding.framing
        and (arguments.port or arguments.connect),
        f"give the {names['plugin']} to start as `-- COMMAND...`": must_start
        and not arguments.command,
        f"a {names[binding.listener]} listens, so give --port and not --connect": arguments.connect
        and arguments.role == binding.listener,
        vectors.advice(protocol.folder).replace("needs", "a mock needs", 1): vectors.load(
            protocol.folder
        )
        is None,
    }
    if fault := next((text for text, applies in faults.items() if applies), None):
        raise UsageError(fault)


def _announce(scene: OpenScene, role: str, is_typed_to: bool) -> None:
    protocol, binding = scene.protocol, bindings.of(scene.protocol)
    if binding.framing:
        where = "on standard streams"
    elif role == binding.listener:
        path = protocol.discovery.get("path", "")
        where = f"at localhost:{scene.port}{path} ({scene.port_variable}={scene.port})"
    else:
        where = f"for the {protocol.role_names[binding.listener]} at localhost:{scene.port}"
    scene.console.say(f"Playing the {protocol.role_names[role]} of {protocol.name} {where}.")
    if is_typed_to:
        scene.console.say(
            "To send a message, type its name, a name and members, or its JSON; ? lists the names."
        )


async def _play(
    arguments: Namespace, profile: Profile, console: Console, is_the_wire: bool
) -> int | None:
    """Gives the exit code, where the protocol has one for it."""
    settings = Settings(
        role=OTHER_ROLE[arguments.role],
        command=lambda fill: [*map(fill, arguments.command)],
        time_scale=arguments.time_scale,
    )
    async with Stage(profile, settings).opened() as stage:
        binding, port = bindings.of(profile.protocol), _port(arguments, stage)
        if not (binding.framing or port or arguments.command or arguments.role == binding.listener):
            raise UsageError(f"{profile.name} has no default port, so give one with --port")
        scene = OpenScene(stage, console, port, bool(arguments.command))
        try:
            await scene.open()
            peer = player(scene, arguments.seed)
            scene.on_launch = partial(_announce, scene, arguments.role, not is_the_wire)
            if not is_the_wire:
                scene.spawn(Keyboard(peer).run())

            async def play_on() -> None:
                try:
                    await play(peer)
                except NoVerdict as cause:
                    raise UsageError(str(cause)) from None
                # A program that we have started gets the time to exit by itself.
                await scene.over.ends_within(1 if arguments.command else 0)
                scene.over.end("the conversation is over")

            async def wait() -> None:
                await scene.over.ends_within(arguments.seconds or float("inf"))

            scene.spawn(play_on())
            await tasks.until_interrupted(wait())
            # Else the other side would take the mock's end for a lost connection.
            for link in () if binding.framing else [*peer.conversations]:
                link.close()
        finally:
            await scene.close()
    for error in scene.over.items:
        raise error
    return peer.exit_codes[0] if is_the_wire and hasattr(peer, "link") else None


def run(arguments: Namespace) -> int:
    profile = testees.profile_of(arguments)
    binding = bindings.of(profile.protocol)
    server = "plugin" if binding.framing else binding.listener
    client = OTHER_ROLE[binding.listener]
    arguments.role = arguments.role or (
        client if arguments.connect else "host" if arguments.command else server
    )
    _check(arguments, profile.protocol)
    hiding.keep_inherited(os.environ)
    is_the_wire = bool(binding.framing) and not arguments.command
    console = Console(profile, arguments.role, sys.stderr if is_the_wire else sys.stdout)
    code = asyncio.run(_play(arguments, profile, console, is_the_wire))
    console.conclude()
    return code if code is not None else Exit.FINDINGS if console.has_broken_must else Exit.FINE

"""Runs the plugin with a driver (spec/driver.md), whose lines stand in for an editor. Without
PLUGWIRE_DRIVER_PORT they are on standard input and output, which must be pipes or a terminal."""

import asyncio
import json
import os
import signal
import sys
from typing import Any

from hivesync_plugin import Plugin

ACTIONS = ["request_preview", "apply_refactor", "open_external_diff"]
EVENTS = [
    "status",
    "version_agreed",
    "show_preview",
    "reload_file",
    "show_refactor_failure",
    "open_suggestion",
    "show_error",
    "show_upgrade_notice",
]


async def main() -> None:
    writer = None
    if port := os.environ.get("PLUGWIRE_DRIVER_PORT"):
        reader, writer = await asyncio.open_connection("127.0.0.1", int(port), limit=1 << 26)
    else:
        reader = asyncio.StreamReader(limit=1 << 26)
        protocol = asyncio.StreamReaderProtocol(reader)
        await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)

    def say(**line: Any) -> None:
        if writer:
            writer.write(json.dumps(line).encode() + b"\n")
        else:
            print(json.dumps(line), flush=True)

    async def answer(action: dict[str, Any]) -> None:
        say(id=action["id"], ok=True, **await plugin.ask(action["action"], action["payload"]))

    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    say(hello={"format": 1, "actions": ACTIONS, "events": EVENTS})
    plugin = Plugin(
        int(os.environ.get("HIVESYNC_DESKTOP_PORT") or 4455),
        float(os.environ.get("PLUGWIRE_TIME_SCALE") or 1),
        lambda event, **members: say(event=event, **members),
    )
    tasks = {asyncio.create_task(plugin.run())}
    async for line in reader:
        task = asyncio.create_task(answer(json.loads(line)))
        tasks.add(task)
        task.add_done_callback(tasks.discard)


if __name__ == "__main__":
    asyncio.run(main())

"""The two ways to the desktop. Each raises OSError once it is lost."""

import asyncio
import secrets
import time
from collections.abc import Coroutine
from typing import Any

import h11
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

LARGEST_MESSAGE = 16 << 20


class SocketLink:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    async def send(self, text: str, *, urgent: bool = False) -> None:
        try:
            await self._socket.send(text)
        except WebSocketException as error:
            raise ConnectionError from error

    async def receive(self) -> str | bytes:
        try:
            return await self._socket.recv()
        except WebSocketException as error:
            raise ConnectionError from error

    async def close(self) -> None:
        await self._socket.close()


class HttpLink:
    def __init__(self, port: int, least_poll: float) -> None:
        self._port = port
        self._least_poll = least_poll
        self._target = f"/bridge?client={secrets.token_hex(8)}"
        self._inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._in_order = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._polling = False

    async def _request(self, method: str, query: str, body: bytes) -> bool:
        """True if it brought a message."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        parser = h11.Connection(h11.CLIENT)
        headers = [("Host", "127.0.0.1"), ("Content-Type", "application/json")]
        headers.append(("Content-Length", str(len(body))))
        request = h11.Request(method=method, target=self._target + query, headers=headers)
        reply, has_failed = b"", False
        try:
            writer.write((parser.send(request) or b"") + body)
            while not isinstance(event := parser.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    parser.receive_data(await reader.read(1 << 16))
                elif isinstance(event, h11.Data):
                    reply += event.data
                elif isinstance(event, h11.Response):
                    has_failed = event.status_code >= 300
        finally:
            writer.close()
        # The body of a failure may be an `error`.
        if reply:
            self._inbox.put_nowait(reply)
        if has_failed:
            raise ConnectionError
        return bool(reply)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        def on_end(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and task.exception():
                self._inbox.put_nowait(None)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(on_end)

    async def _poll(self) -> None:
        while True:
            began = time.monotonic()
            if not await self._request("GET", "&wait=25", b""):
                await asyncio.sleep(began + self._least_poll - time.monotonic())

    async def _post(self, text: str, urgent: bool) -> None:
        async with asyncio.Lock() if urgent else self._in_order:
            await self._request("POST", "", text.encode())
        if not self._polling:
            self._polling = True
            self._spawn(self._poll())

    async def send(self, text: str, *, urgent: bool = False) -> None:
        self._spawn(self._post(text, urgent))

    async def receive(self) -> str | bytes:
        if (message := await self._inbox.get()) is None:
            raise ConnectionError
        return message

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()


Link = SocketLink | HttpLink


async def open_link(port: int, least_poll: float) -> Link:
    try:
        socket = await connect(
            f"ws://127.0.0.1:{port}/bridge",
            proxy=None,
            ping_interval=None,
            open_timeout=10,
            close_timeout=0.5,
            max_size=LARGEST_MESSAGE,
        )
    except InvalidStatus:
        return HttpLink(port, least_poll)
    except (WebSocketException, EOFError, asyncio.TimeoutError) as error:
        raise ConnectionError from error
    return SocketLink(socket)

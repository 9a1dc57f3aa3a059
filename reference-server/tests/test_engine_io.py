"""What Engine.IO asks of a server, beyond spec/socketio.md."""

import json

import pytest
from support import SERVER, TIMEOUT, Host
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect


def test_a_second_websocket_of_a_session_is_opened_and_closed():
    with Host(*SERVER, "--port", "0") as host:
        url = f"ws://127.0.0.1:{host.port}/socket.io/?EIO=4&transport=websocket"
        with connect(url, proxy=None) as first:
            sid = json.loads(first.recv(TIMEOUT)[1:])["sid"]
            with (
                connect(f"{url}&sid={sid}", proxy=None) as second,
                pytest.raises(ConnectionClosedError, match="1002"),
            ):
                second.recv(TIMEOUT)
            first.send('40{"workspacePath":"/a"}')
            assert first.recv(TIMEOUT).startswith("40{")

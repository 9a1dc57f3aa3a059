"""The two ways to a server. Each sends a message, and gives the next that has come."""

import http.client
import json
import subprocess
from typing import Any
from urllib.parse import urlsplit


class Stdio:
    def __init__(self, command: str) -> None:
        self._server = subprocess.Popen([command], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, message: Any, headers: dict[str, str]) -> None:
        assert self._server.stdin
        self._server.stdin.write(json.dumps(message).encode() + b"\n")
        self._server.stdin.flush()

    def receive(self) -> Any:
        assert self._server.stdout
        return json.loads(self._server.stdout.readline())


class Http:
    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._headers = {"Content-Type": "application/json"}
        self._headers["Accept"] = "application/json, text/event-stream"
        self._received: list[Any] = []

    def send(self, message: Any, headers: dict[str, str]) -> None:
        connection = http.client.HTTPConnection(self._url.netloc)
        connection.request("POST", self._url.path, json.dumps(message), self._headers | headers)
        response = connection.getresponse()
        body = response.read().decode()
        connection.close()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        if response.getheader("Content-Type", "").startswith("text/event-stream"):
            lines = (each for each in body.split("\n") if each.startswith("data:"))
            self._received += [json.loads(each[5:]) for each in lines if each[5:].strip()]
        elif body:
            self._received.append(json.loads(body))

    def receive(self) -> Any:
        return self._received.pop(0)

"""What the tests of the wormhole profile share."""

import json
import socket
import sys

from support import CLIENT_PROGRAM, ROOT, SERVER_PROGRAM, TIMEOUT

SERVER = [SERVER_PROGRAM, "wormhole", "--port", "0"]
CLIENT = [CLIENT_PROGRAM, "wormhole"]
EXAMPLES = ROOT / "examples" / "wormhole"
EXTENSION = EXAMPLES / "vscode-extension"
PYTHON_HOST = EXAMPLES / "python-host"
VIM_PLUGIN = EXAMPLES / "vim-plugin"
VIM = ["vim", "-u", "NONE", "-i", "NONE", "-n", "-es"]
PATH = "/project/messages/"


def python_host(folder=PYTHON_HOST):
    return [sys.executable, "-B", "-S", folder / "wormhole_host.py"]


def vim_plugin(folder=VIM_PLUGIN):
    return [*VIM, "-S", folder / "plugwire" / "driver.vim"]


def note(method, **params):
    return {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})


def get(rest):
    return f"GET {PATH}{rest} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def post(project, message, target="editor"):
    body = json.dumps({"target": target, "message": message})
    head = f"POST {PATH}{project} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


class Link:
    """A connection to a host whose responses all have a length."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT)
        self._stream = self.socket.makefile("rb")

    def response(self):
        status, length = int(self._stream.readline().split()[1]), 0
        while line := self._stream.readline().strip():
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        return status, json.loads(self._stream.read(length) or "null")

    def ask(self, request):
        self.socket.sendall(request)
        return self.response()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        self.socket.close()

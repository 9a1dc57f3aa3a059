"""The reference host and adapter drive three real OpenCode servers, whose model is a stub.

usage: real_opencode.py OPENCODE FOLDER

OpenCode tries to download things when it starts, so this runs only where there is no network but
loopback. test_real_opencode.py arranges that.
"""

import json
import socket
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import support
from support import CLIENT_PROGRAM, SERVER_PROGRAM, Program

support.TIMEOUT = 120
PASSWORD = "pass word"
may_answer = threading.Event()


class Stub(BaseHTTPRequestHandler):
    """A model, and an MCP server that only notes that it was called."""

    mcp_was_called = threading.Event()

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/mcp":
            self.mcp_was_called.set()
            self.send_error(404)
            return
        last = body["messages"][-1]
        delta, reason = {"role": "assistant", "content": "done"}, "stop"
        if body.get("tools") and last["role"] == "user" and "use a tool" in str(last["content"]):
            arguments = json.dumps({"command": "echo hello", "description": "Greets"})
            call = {"name": "bash", "arguments": arguments}
            delta = {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": call}]}
            reason = "tool_calls"
        elif body.get("tools"):
            may_answer.wait()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": delta}, {"delta": {}, "finish_reason": reason}):
            chunk = {"id": "1", "choices": [{"index": 0, **choice}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")


def api(port, path, body=None):
    passwords = urllib.request.HTTPPasswordMgrWithPriorAuth()
    url = f"http://127.0.0.1:{port}{path}"
    passwords.add_password(None, url, "opencode", PASSWORD, is_authenticated=True)
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPBasicAuthHandler(passwords)
    )
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with opener.open(request, timeout=support.TIMEOUT) as response:
        return json.loads(response.read() or "null")


def settings(folder, port):
    model = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"http://127.0.0.1:{port}/v1", "apiKey": "none"},
        "models": {"model": {"tool_call": True}},
    }
    config = {"model": "stub/model", "provider": {"stub": model}, "permission": {"bash": "ask"}}
    homes = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
    return {name: str(folder / name.lower()) for name in homes} | {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }


class Desktop(Program):
    def call(self, method, **params):
        answer = self.act("call", method=method, params=params)
        assert "result" in answer, answer
        return answer["result"]

    def becomes(self, workspace, status):
        """Each change is claimed in its turn, so one too many shows as a wrong status later."""
        changed = {"workspace": workspace, "agent": "opencode", "status": status}
        self.expect(event="status", changed=changed)
        assert self.call("getStatus", workspace=workspace) == {"status": status}

    def has(self, status, idle, busy):
        overview = self.act("get_status")
        assert (overview["status"], overview["counts"]) == (status, {"idle": idle, "busy": busy})

    def session(self, workspace):
        session = self.call("getSession", workspace=workspace)["session"]
        return session["port"], session["sessionId"]

    def prompt(self, workspace, text):
        port, session = self.session(workspace)
        api(port, f"/session/{session}/prompt_async", {"parts": [{"type": "text", "text": text}]})

    def asks_permission(self, workspace):
        self.prompt(workspace, "use a tool")
        changed = {"workspace": workspace, "agent": "opencode", "status": "busy"}
        self.expect(event="status", changed=changed)
        self.becomes(workspace, "idle")
        return api(self.session(workspace)[0], "/permission")[-1]["id"]

    def server_of(self, workspace):
        family = psutil.Process(self.process.pid).children(recursive=True)
        return next(
            each for each in family if "serve" in each.cmdline() and each.cwd() == workspace
        )


def open_all(host, folder, stub_port):
    config = str(folder / "opencode.json")
    host.call("generateConfigFile", path=config, variables={"MCP_PORT": str(stub_port)})
    workspaces = [str(folder / name) for name in ("one", "two é", "three")]
    actions = []
    for at, workspace in enumerate(workspaces):
        Path(workspace).mkdir()
        # Each has its own data, since first starts that share theirs race to create it.
        environment = settings(folder / f"home{at}", stub_port) | {"OPENCODE_CONFIG": config}
        actions.append(host.begin("open_workspace", workspace=workspace, environment=environment))
    answers = [host.expect(id=action) for action in actions]
    assert len({answer.get("result", {}).get("port") for answer in answers} - {None}) == 3, answers
    for workspace in workspaces:
        host.becomes(workspace, "idle")
    host.has("idle", 3, 0)
    return workspaces


def work_and_ask(host, one, two, three):
    for workspace in (one, three):
        host.prompt(workspace, "think")
        host.becomes(workspace, "busy")
    request = host.asks_permission(two)
    host.has("mixed", 1, 2)
    api(host.session(two)[0], f"/permission/{request}/reply", {"reply": "once"})
    host.becomes(two, "busy")
    host.has("busy", 0, 3)
    may_answer.set()
    for workspace in (one, two, three):
        host.becomes(workspace, "idle")
    may_answer.clear()
    assert Stub.mcp_was_called.is_set()


def abort_and_work(host, workspace):
    host.asks_permission(workspace)
    port, session = host.session(workspace)
    api(port, f"/session/{session}/abort", {})
    while api(port, "/session/status"):
        time.sleep(0.1)
    host.prompt(workspace, "think")
    host.becomes(workspace, "busy")


def restart_and_crash(host, busy, idle):
    before, old = host.session(busy), host.server_of(busy)
    assert host.act("restart_workspace", workspace=busy)["result"] == {"port": before[0]}
    assert "error" not in host.expect(event="server_stopped", workspace=busy)
    host.becomes(busy, "idle")
    assert host.session(busy) == before and not old.is_running()
    host.prompt(busy, "think")
    host.becomes(busy, "busy")

    host.server_of(idle).kill()
    error = host.expect(event="server_stopped", workspace=idle)["error"]
    assert error["message"] == "the server was ended by signal 9"
    host.becomes(idle, "none")
    host.has("mixed", 1, 1)
    assert "result" in host.act("restart_workspace", workspace=idle)
    host.becomes(idle, "idle")


def main(binary, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs a network of its own"
    stub = ThreadingHTTPServer(("127.0.0.1", 0), Stub)
    threading.Thread(target=stub.serve_forever, daemon=True).start()
    agents = {"opencode": {"command": [CLIENT_PROGRAM, "agent"], "binary": binary}}
    (folder / "agents.json").write_text(json.dumps({"agents": agents}))
    env = {"OPENCODE_SERVER_PASSWORD": PASSWORD, "PLUGWIRE_TIME_SCALE": "0.25"}
    with Desktop(SERVER_PROGRAM, "agent", "--config", folder / "agents.json", env=env) as host:
        one, two, three = workspaces = open_all(host, folder, stub.server_port)
        work_and_ask(host, one, two, three)
        abort_and_work(host, two)
        restart_and_crash(host, two, three)
        servers = [host.server_of(workspace) for workspace in workspaces]
        servers[0].parent().kill()
        host.expect(event="adapter_gone")
        host.has("none", 0, 0)
        assert not psutil.wait_procs(servers, timeout=10)[1]
    print("all went well")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())

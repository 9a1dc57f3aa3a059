"""The reference host and adapter drive three real OpenCode servers, whose model is a stub.

usage: real_opencode.py OPENCODE MAJOR FOLDER

OpenCode tries to download things when it starts, so this runs only where there is no network but
loopback. test_real_opencode.py arranges that.
"""

import fcntl
import json
import os
import select
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
import urllib.error
import urllib.request
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
import support
from support import CLIENT_PROGRAM, SERVER_PROGRAM, Program

support.TIMEOUT = 120
BINARY, IS_2, FOLDER = sys.argv[1], sys.argv[2] == "2", Path(sys.argv[3]).resolve()
SESSIONS = "/api/session" if IS_2 else "/session"
OPTIONS = [{"label": name, "description": name} for name in ("this", "that")]
TOOL_CALLS = {
    "run a command": ("shell" if IS_2 else "bash", {"command": "echo hi", "description": "Greets"}),
    "ask a question": (
        "question",
        {"questions": [{"question": "Which?", "header": "Choice", "options": OPTIONS}]},
    ),
    "call a helper": (
        "subagent" if IS_2 else "task",
        {"description": "Help", "prompt": "run a command"}
        | {"agent" if IS_2 else "subagent_type": "general"},
    ),
}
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
        wanted = [call for text, call in TOOL_CALLS.items() if text in str(last["content"])]
        if body.get("tools") and last["role"] == "user" and wanted:
            call = {"name": wanted[-1][0], "arguments": json.dumps(wanted[-1][1])}
            named = {"index": 0, "id": f"c{time.time_ns()}", "type": "function", "function": call}
            delta = {"tool_calls": [named]}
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


class Agent:
    """A workspace's server and session, as its terminal knows them."""

    def __init__(self, variables):
        self.variables = variables
        self.port, self.session = int(variables["OPENCODE_PORT"]), variables["OPENCODE_SESSION_ID"]
        self.password = variables["OPENCODE_PASSWORD" if IS_2 else "OPENCODE_SERVER_PASSWORD"]
        self.path = f"{SESSIONS}/{self.session}"

    def api(self, path, body=None, method=None):
        pair = b64encode(f"opencode:{self.password}".encode()).decode()
        headers = {"Content-Type": "application/json", "Authorization": f"Basic {pair}"}
        data = None if body is None else json.dumps(body).encode()
        url = f"http://127.0.0.1:{self.port}{path}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(url, data, headers, method=method)
        with opener.open(request, timeout=support.TIMEOUT) as response:
            answer = json.loads(response.read() or "{}")
        return answer.get("data") if path.startswith("/api/") else answer

    def prompt(self, text):
        if IS_2:
            self.api(f"{self.path}/prompt", {"text": text})
        else:
            self.api(f"{self.path}/prompt_async", {"parts": [{"type": "text", "text": text}]})

    def permit(self):
        request = self.api("/api/permission/request" if IS_2 else "/permission")[-1]
        if IS_2:
            path = f"{SESSIONS}/{request['sessionID']}/permission/{request['id']}/reply"
            self.api(path, {"decision": "once"})
        else:
            self.api(f"/permission/{request['id']}/reply", {"reply": "once"})

    def answer(self):
        id = self.api("/api/form" if IS_2 else "/question")[-1]["id"]
        if IS_2:
            self.api(f"{self.path}/form/{id}/reply", {"answer": {"q0": "this"}})
        else:
            self.api(f"/question/{id}/reply", {"answers": [["this"]]})

    def abort(self):
        self.api(f"{self.path}/{'interrupt' if IS_2 else 'abort'}", {})
        support.until(lambda: not self.api(f"{SESSIONS}/{'active' if IS_2 else 'status'}"))

    def archive(self, session):
        change = {"archived": True} if IS_2 else {"time": {"archived": 1}}
        self.api(f"{SESSIONS}/{session}", change, "PATCH")


def settings(port):
    """One new home for all servers, as a user has it on the first day."""
    model = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"http://127.0.0.1:{port}/v1", "apiKey": "none"},
        "models": {"model": {"tool_call": True}},
    }
    config = {"model": "stub/model", "provider": {"stub": model}, "permission": {"bash": "ask"}}
    homes = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
    return {name: str(FOLDER / name.lower()) for name in homes} | {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }


class Desktop(Program):
    def call(self, method, **params):
        answer = self.act("call", method=method, params=params)
        assert "result" in answer, answer
        return answer["result"]

    def change(self, workspace, status):
        return {"workspace": workspace, "agent": "opencode", "status": status}

    def becomes(self, workspace, status):
        """Each change is claimed in its turn, so one too many shows as a wrong status later."""
        self.expect(event="status", changed=self.change(workspace, status))
        assert self.call("getStatus", workspace=workspace) == {"status": status}

    def has(self, status, idle, busy):
        overview = self.act("get_status")
        assert (overview["status"], overview["counts"]) == (status, {"idle": idle, "busy": busy})

    def agent(self, workspace):
        return Agent(self.call("getEnvironmentVariables", workspace=workspace)["variables"])

    def waits_after(self, workspace, text):
        self.agent(workspace).prompt(text)
        self.expect(event="status", changed=self.change(workspace, "busy"))
        self.becomes(workspace, "idle")

    def seen_afresh(self, workspace):
        """The status and session for a provider that has no memory of the workspace."""
        other = f"/{time.time_ns()}"
        self.call("connect", workspace=other, port=self.agent(workspace).port)
        seen = self.call("getStatus", workspace=other)["status"], self.agent(other).session
        self.call("disconnect", workspace=other)
        return seen

    def server_of(self, workspace):
        family = psutil.Process(self.process.pid).children(recursive=True)
        return next(
            each for each in family if "serve" in each.cmdline() and each.cwd() == workspace
        )


def open_all(host, stub_port):
    config = str(FOLDER / "opencode.json")
    host.call("generateConfigFile", path=config, variables={"MCP_PORT": str(stub_port)})
    workspaces = [str(FOLDER / name) for name in ("one", "two é&+", "three")]
    actions = []
    for workspace in workspaces:
        Path(workspace).mkdir()
        environment = {"OPENCODE_CONFIG": config}
        actions.append(host.begin("open_workspace", workspace=workspace, environment=environment))
    answers = [host.expect(id=action) for action in actions]
    assert len({answer.get("result", {}).get("port") for answer in answers} - {None}) == 3, answers
    for workspace in workspaces:
        host.becomes(workspace, "idle")
    host.has("idle", 3, 0)
    return workspaces


def keep_strangers_out(host, one, two):
    stranger = host.agent(one)
    for stranger.password in ("", host.agent(two).password):
        with pytest.raises(urllib.error.HTTPError, match="401"):
            stranger.api(SESSIONS)


def work_and_ask(host, one, two, three):
    for workspace in (one, three):
        host.agent(workspace).prompt("think of quinces")
        host.becomes(workspace, "busy")
    for text, reply in (
        ("run a command", Agent.permit),
        ("ask a question", Agent.answer),
        ("call a helper", Agent.permit),
    ):
        host.waits_after(two, text)
        assert host.seen_afresh(two) == ("idle", host.agent(two).session)
        host.has("mixed", 1, 2)
        reply(host.agent(two))
        host.becomes(two, "busy")
        host.has("busy", 0, 3)
        host.agent(two).abort()
        host.becomes(two, "idle")
    may_answer.set()
    for workspace in (one, three):
        host.becomes(workspace, "idle")
    may_answer.clear()
    assert Stub.mcp_was_called.is_set()


def attach_a_terminal(host, workspace):
    """OpenCode's own interface shows the session's prompt."""
    wrapper = host.call("getSetupInfo")["wrapperEntryPoint"]
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    env = os.environ | host.agent(workspace).variables | {"TERM": "xterm-256color"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(wrapper, env=env, cwd=workspace, **streams) as program:
        try:
            shown, deadline = b"", time.monotonic() + support.TIMEOUT
            while b"quinces" not in shown:
                assert program.poll() is None and time.monotonic() < deadline, shown[-2000:]
                if select.select([screen], [], [], 1)[0]:
                    shown += os.read(screen, 1 << 16)
        finally:
            program.kill()


def bury_the_session(host, workspace):
    agent = host.agent(workspace)
    for _ in range(101):
        agent.api(SESSIONS, {"parentID": agent.session})
        agent.archive(agent.api(SESSIONS, {})["id"])
    assert host.seen_afresh(workspace) == ("idle", agent.session)
    for _ in range(101):
        agent.api(SESSIONS, {})
    host.call("disconnect", workspace=workspace)
    host.becomes(workspace, "none")
    host.call("connect", workspace=workspace, port=agent.port)
    host.becomes(workspace, "idle")
    assert host.agent(workspace).session == agent.session


def abort_and_work(host, workspace):
    agent = host.agent(workspace)
    for text in ("run a command", "ask a question"):
        host.waits_after(workspace, text)
        agent.abort()
        # Version 2 cancels the question a moment before the turn ends.
        if IS_2 and "question" in text:
            host.expect(event="status", changed=host.change(workspace, "busy"))
            host.becomes(workspace, "idle")
    agent.prompt("think")
    host.becomes(workspace, "busy")
    assert host.seen_afresh(workspace) == ("busy", agent.session)


def restart_and_crash(host, busy, idle):
    before, old = host.agent(busy), host.server_of(busy)
    assert host.act("restart_workspace", workspace=busy)["result"] == {"port": before.port}
    assert "error" not in host.expect(event="server_stopped", workspace=busy)
    host.becomes(busy, "idle")
    assert host.agent(busy).variables == before.variables and not old.is_running()
    before.prompt("think")
    host.becomes(busy, "busy")

    host.server_of(idle).kill()
    error = host.expect(event="server_stopped", workspace=idle)["error"]
    assert error["message"] == "the server was ended by signal 9"
    host.becomes(idle, "none")
    host.has("mixed", 1, 1)
    assert "result" in host.act("restart_workspace", workspace=idle)
    host.becomes(idle, "idle")


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs a network of its own"
    stub = ThreadingHTTPServer(("127.0.0.1", 0), Stub)
    threading.Thread(target=stub.serve_forever, daemon=True).start()
    agents = {"opencode": {"command": [CLIENT_PROGRAM, "agent"], "binary": BINARY}}
    (FOLDER / "agents.json").write_text(json.dumps({"agents": agents}))
    for name in [each for each in os.environ if each.startswith("OPENCODE_")]:
        del os.environ[name]
    os.environ.update(settings(stub.server_port))
    # Other tests keep the machine busy, so the time-outs are longer.
    env = {"PLUGWIRE_TIME_SCALE": "0.25"}
    with Desktop(SERVER_PROGRAM, "agent", "--config", FOLDER / "agents.json", env=env) as host:
        one, two, three = workspaces = open_all(host, stub.server_port)
        keep_strangers_out(host, one, two)
        work_and_ask(host, one, two, three)
        attach_a_terminal(host, one)
        bury_the_session(host, two)
        abort_and_work(host, two)
        restart_and_crash(host, two, three)
        servers = [host.server_of(workspace) for workspace in workspaces]
        servers[0].parent().kill()
        host.expect(event="adapter_gone")
        host.has("none", 0, 0)
        assert not psutil.wait_procs(servers, timeout=10)[1]
    print("all went well")


if __name__ == "__main__":
    main()

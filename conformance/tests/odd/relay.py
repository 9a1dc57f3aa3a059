"""Makes a conforming program into an odd one that still conforms.

usage: relay.py SEED BINDING ROLE PORT_VARIABLE COMMAND...

All that COMMAND sends is respelt, cut up, joined and delayed, and all that it is sent passes as it
is. This process becomes COMMAND, so that signals and the exit code are its own, and a child relays.
"""

import contextlib
import json
import os
import queue
import random
import shlex
import socket
import struct
import sys
import threading
import time

import framing
from messages import DIALECTS

SEED, BINDING, ROLE, PORT_VARIABLE, *COMMAND = sys.argv[1:]
AS_PLUGIN = "--as-plugin"
"""Before COMMAND: this is what a host on stdio has started, and it is the input that changes."""
LONGEST_DELAY = 0.04

# Each case has its own folder, and so its own dice.
dice = random.Random(SEED + os.environ.get("PLUGWIRE_WORKSPACE", ""))
testee = os.getpid()


def spawn(work, *arguments, daemon=False):
    threading.Thread(target=work, args=arguments, daemon=daemon).start()


def deliver(units, write, finish):
    """What comes during a delay is joined, and the whole is then cut at random places."""
    waiting = queue.SimpleQueue()

    def collect():
        try:
            with contextlib.suppress(EOFError, OSError):
                for unit in units:
                    waiting.put(unit)
        finally:
            waiting.put(None)

    spawn(collect, daemon=True)
    joined = [b""]
    with contextlib.suppress(OSError):
        while joined[-1] is not None:
            joined = [waiting.get()]
            time.sleep(dice.choice((0, dice.uniform(0, LONGEST_DELAY))))
            while not waiting.empty():
                joined.append(waiting.get())
            for at, piece in enumerate(framing.pieces(b"".join(filter(None, joined)), dice)):
                time.sleep(0.001 if at else 0)
                write(piece)
    finish()


def join(inner, outer, units, forward=lambda source: iter(source.read1, b"")):
    """`inner` leads to the testee, and `outer` to the runner."""

    def pass_in():
        with contextlib.suppress(OSError), open(outer.fileno(), "rb", closefd=False) as source:
            for data in forward(source):
                # What the testee has sent before it left must still arrive.
                with contextlib.suppress(OSError):
                    inner.sendall(data)
        with contextlib.suppress(OSError):
            inner.shutdown(socket.SHUT_WR)
        has_ended.set()

    def finish():
        is_reset = dice.random() < 0.5
        with contextlib.suppress(OSError):
            outer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", is_reset, 0))
            outer.shutdown(socket.SHUT_RD if is_reset else socket.SHUT_WR)
        has_ended.wait(1)
        outer.close()
        inner.close()

    has_ended = threading.Event()
    for each in (inner, outer):
        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    spawn(pass_in, daemon=True)
    deliver(units(inner.makefile("rb")), outer.sendall, finish)


def reframe(source):
    return framing.http(source, DIALECTS[BINDING](ROLE, dice))


def serve(listener, port, link):
    def take(accepted):
        try:
            other = socket.create_connection(("127.0.0.1", port))
        except OSError:
            accepted.close()
        else:
            link(accepted, other)

    while True:
        spawn(take, listener.accept()[0])


def as_plugin(words):
    return [sys.executable, "-S", *sys.argv[:5], AS_PLUGIN, *words]


def adapt_actions(source):
    """The programs that a host starts must reach the runner as the relay's, too."""
    for line in source:
        if b'"start_editor"' in line or b'"add_agent"' in line:
            action = json.loads(line)
            outer = ["env", f"{PORT_VARIABLE}={os.environ.get('PLUGWIRE_PORT')}"]
            words = action["command"]
            action["command"] = as_plugin(words) if BINDING == "stdio" else [*outer, *words]
            line = json.dumps(action).encode() + b"\n"
        yield line


def open_for_the_host(line):
    if line.get("event") != "listening":
        return
    inner, line["port"] = int(line["port"]), int(os.environ["PLUGWIRE_PORT"])
    for address, family in (("::1", socket.AF_INET6), ("127.0.0.1", socket.AF_INET)):
        with contextlib.suppress(OSError):
            listener = socket.create_server((address, line["port"]), family=family, backlog=512)
            spawn(serve, listener, inner, lambda near, far: join(far, near, reframe), daemon=True)


def stand_in_for(variable, env, link):
    """The work of taking the testee's connections to the port in that variable, if it is one."""
    text = env.get(variable, "")
    if not text.isdigit() or not 0 < int(text) < 65536:
        return []
    listener = socket.create_server(("127.0.0.1", 0))
    env[variable] = str(listener.getsockname()[1])
    return [lambda: spawn(serve, listener, int(text), link, daemon=True)]


def link_driver(inner, outer):
    units = lambda source: framing.driver_lines(source, dice, open_for_the_host)  # noqa: E731
    join(inner, outer, units, adapt_actions)


def interpose(stream):
    """Puts a pipe in the place of standard input or output. Returns the work of passing it on."""
    reading, writing = os.pipe()
    real = os.dup(stream)
    source, sink, own = (reading, real, writing) if stream else (real, writing, reading)
    os.dup2(own, stream)
    os.close(own)

    def write(data):
        while data:
            data = data[os.write(sink, data) :]

    def work():
        units = framing.content_length(os.fdopen(source, "rb"), DIALECTS[BINDING](ROLE, dice))
        spawn(deliver, units, write, lambda: os.close(sink))

    return [work]


def prepare(env):
    """Changes what the testee is given, and returns the relay's work."""
    if COMMAND[0] == AS_PLUGIN:
        del COMMAND[0]
        return interpose(0)
    works = stand_in_for("PLUGWIRE_DRIVER_PORT", env, link_driver)
    if (BINDING, ROLE) == ("stdio", "host"):
        script = f"{env['PLUGWIRE_PLUGIN']}-odd"
        with os.fdopen(os.open(script, os.O_WRONLY | os.O_CREAT, 0o700), "w") as file:
            file.write(f'#!/bin/sh\nexec {shlex.join(as_plugin([env["PLUGWIRE_PLUGIN"]]))} "$@"\n')
        env["PLUGWIRE_PLUGIN"] = script
    elif BINDING == "stdio":
        works += interpose(1)
    elif ROLE == "host":
        env["PLUGWIRE_PORT"] = "0"
    else:
        works += stand_in_for(PORT_VARIABLE, env, lambda near, far: join(near, far, reframe))
    return works


def main():
    env = dict(os.environ)
    works = prepare(env)
    if os.fork():
        os.execvpe(COMMAND[0], COMMAND, env)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for work in works:
        work()
    while os.getppid() == testee:
        time.sleep(0.05)
    time.sleep(4 * LONGEST_DELAY)
    os._exit(0)


main()

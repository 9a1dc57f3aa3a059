"""No credential reaches a log, and a fault of the machine is exit code 3 with its cause."""

import socket
import subprocess
from pathlib import Path

import pytest
from support import CLIENT_PROGRAM, ROOT, SERVER_PROGRAM, TIMEOUT, Host, execute, free_port, until

OPTIMISED = ROOT / "build" / "bin"
"""The sanitizers need descriptors of their own."""


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:s3cret@localhost/a", "http://***@localhost/a"),
        ("http://me:s3@cret@localhost", "http://***@localhost"),
        ("ws://localhost:1/a?b=1&token=s3cret", "ws://localhost:1/a?***"),
        ("https://localhost#token=s3cret", "https://localhost#***"),
        ("http://me:" + "s3cret" * 2000 + "@localhost", "http://***"),
    ],
    ids=["password", "at sign", "query", "fragment", "cut off"],
)
def test_a_url_in_a_complaint_has_no_credentials(url, shown):
    for arguments in ([url], ["--port", url], ["--port", 0, "--", url], ["--project", f"a={url}"]):
        done = execute(SERVER_PROGRAM, "hivesync", *arguments)
        assert done.returncode == 2 and "cret" not in done.stderr
    assert shown in execute(CLIENT_PROGRAM, "wormhole", url).stderr


@pytest.mark.parametrize("profile", ["codehydra", "hivesync", "wormhole"])
def test_a_requests_url_reaches_no_log(profile, tmp_path):
    with Host(SERVER_PROGRAM, profile, "--port", 0, "--root", tmp_path) as host:
        for path in ("/bridge", "/socket.io/", "/project/messages/p", "/\xff"):
            for start in ("", "http://me:s3cret@localhost"):
                with socket.create_connection(("127.0.0.1", host.port), TIMEOUT) as link:
                    target = f"{start}{path}?token=s3cret&client=s3cret&sid=s3cret&wait=0"
                    link.sendall(f"GET {target} HTTP/1.0\r\n\r\n".encode())
                    assert link.recv(4) == b"HTTP"
    assert host.log and "s3cret" not in "".join(host.log)


def test_too_few_descriptors_are_no_wrong_usage(tmp_path):
    host = [OPTIMISED / "plugwire-server", "hivesync", "--port", 0, "--", "sh", "-c", "kill $PPID"]
    for most in range(4, 30):
        done = execute("prlimit", f"--nofile={most}", *host, cwd=tmp_path)
        if done.returncode == 0:
            break
        assert done.returncode == 3 and "too many open files" in done.stderr.lower(), most
    assert 4 < most < 29
    env = {"WORMHOLE_PORT": str(free_port())}
    done = execute("prlimit", "--nofile=6", OPTIMISED / "plugwire-client", "wormhole", env=env)
    assert done.returncode == 3 and "too many open files" in done.stderr.lower()


def test_output_that_cannot_be_written_is_no_success():
    port = free_port()
    with Path("/dev/full").open("w") as full:
        streams = {"stdin": subprocess.DEVNULL, "stdout": full, "stderr": subprocess.PIPE}
        done = subprocess.run([SERVER_PROGRAM, "--help"], **streams)
        assert done.returncode == 3 and b"no space left" in done.stderr.lower()
        with subprocess.Popen([SERVER_PROGRAM, "wormhole", "--port", str(port)], **streams) as host:

            def listens():
                with socket.socket() as trial:
                    return trial.connect_ex(("127.0.0.1", port)) == 0

            until(listens)
            host.terminate()
            assert b"no space left" in host.stderr.read().lower() and host.wait() == 3

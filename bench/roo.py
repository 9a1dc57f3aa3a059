"""What the roo host adds to a warm call on a 100 KB file, through a sandboxed Node extension."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.building import PROGRAMS

SERVER = PROGRAMS / "plugwire-server"
WARM_UP, CALLS = 100, 500

MANIFEST = {
    "name": "bench",
    "version": "1.0.0",
    "publisher": "plugwire",
    "engines": {"rooCode": "^1.0.0"},
    "main": "extension.js",
    "activationEvents": ["onStartup"],
    "contributes": {"errorDetectors": [{"id": "parse"}]},
}
EXTENSION = """
exports.activate = ({ roo }) => roo.extensions.registerErrorDetector("parse", {
  detect(_, { content }) {
    const began = performance.now();
    JSON.parse(content);
    return [{ extensionId: "bench", errorCode: "TIME", description: "", severity: "info",
      confidenceScore: 1, metadata: { ms: performance.now() - began } }];
  },
});
"""


def sample_file() -> str:
    """With the quotes, line ends and non-ASCII letters that make a text costly to carry."""
    rows: list[dict[str, object]] = []
    while len(text := json.dumps(rows, indent=2, ensure_ascii=False)) < 100_000:
        rows += [{"id": len(rows) + at, "name": "café", "tags": ["a", "b"]} for at in range(10)]
    return text


def measure(folder: Path) -> list[tuple[float, float]]:
    """Each call's whole time, and the detector's own, in milliseconds."""
    target = {"targetType": "file_content", "filePath": "a.json", "content": sample_file()}
    action = {"id": 1, "action": "analyze", "target": target}
    line = json.dumps(action, ensure_ascii=False).encode() + b"\n"
    words = [f"--{flag}={folder / flag}" for flag in ("home", "extensions")]
    times = []
    with subprocess.Popen(
        [str(SERVER), "roo", f"--root={folder}", *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as host:
        assert host.stdin and host.stdout
        try:
            for _ in range(WARM_UP + CALLS):
                began = time.perf_counter()
                host.stdin.write(line)
                host.stdin.flush()
                while "id" not in (answer := json.loads(host.stdout.readline())):
                    pass
                whole = 1000 * (time.perf_counter() - began)
                times.append((whole, answer["findings"][0]["error"]["metadata"]["ms"]))
        finally:
            host.terminate()
    return times[WARM_UP:]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        extension = Path(scratch, "extensions")
        extension.mkdir()
        (extension / "package.json").write_text(json.dumps(MANIFEST), "utf-8")
        (extension / "extension.js").write_text(EXTENSION, "utf-8")
        times = measure(Path(scratch))
    added = [whole - own for whole, own in times]
    own = statistics.median(own for _, own in times)
    print(f"the detector's own time, JSON.parse: median {own:.2f} ms of {CALLS} calls")
    print(
        f"added by host, pipes and extension host: median {statistics.median(added):.2f} ms "
        f"({statistics.median(added) / own:.1f} times that), least {min(added):.2f} ms, "
        f"90th percentile {statistics.quantiles(added, n=10)[-1]:.2f} ms"
    )

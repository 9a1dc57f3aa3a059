"""Tells from libFuzzer's output what went wrong, and keeps one input for each kind."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from plugwire import saving

FRAMES_COMPARED = 3
FRAME = re.compile(r"^\s+#(\d+) 0x\w+ +(?:in (\S+)|\(.*?(\+0x\w+)\))", re.MULTILINE)
# The sanitizers, the engine and the C library, which are on top of every stack.
MACHINERY = re.compile(
    r"_|fuzzer::|plw_fuzz_fail$|disagree$|(g?signal|raise|abort|malloc|calloc|realloc|free"
    r"|pthread_kill|mem[a-z]+|str[a-z]+|printf_common|operator)$"
)
CAUSES = (
    r"plugwire: broken invariant: (.+)",
    r"runtime error: (.+)",
    r"ERROR: \w+Sanitizer: (detected memory leaks|[\w-]+)",
    r"ERROR: libFuzzer: (timeout|out-of-memory|[a-z ]+)",
)


@dataclass(frozen=True)
class Kind:
    cause: str
    stack: tuple[str, ...]
    is_invariant: bool = False

    @property
    def headline(self) -> str:
        """An invariant says what should hold, so alone it would read as the opposite of a fault."""
        return f"broken invariant: {self.cause}" if self.is_invariant else self.cause

    @property
    def file_name(self) -> str:
        words = re.findall(r"[a-z0-9]+", self.cause.lower())
        digest = hashlib.sha256(repr((self.cause, self.stack)).encode()).hexdigest()
        return f"{'-'.join(words)[:60].rstrip('-')}-{digest[:8]}"


def first_stack(output: str) -> list[str]:
    names: list[str] = []
    for frame in FRAME.finditer(output):
        if names and frame[1] == "0":
            break
        names.append(frame[2] or frame[3])
    # Without a symbol in any frame, offsets are all that there is to compare.
    return [name for name in names if not name.startswith("+")] or names


def kind_of(output: str, exit_code: int) -> Kind:
    found = next(filter(None, (re.search(pattern, output) for pattern in CAUSES)), None)
    if not found:
        return Kind(f"the program ended with status {exit_code}", ())
    cause = found[1].strip()
    if found.re.pattern == CAUSES[1]:
        # UBSan quotes the values, which differ from one input to the next.
        cause = re.sub(r"-?\b(0x[0-9a-f]+|[0-9][0-9.e+]*)\b", "N", cause)
    if cause in ("timeout", "out-of-memory"):
        # Where the program happened to be says nothing.
        return Kind(cause, ())
    stack = [name for name in first_stack(output[found.start() :]) if not MACHINERY.match(name)]
    return Kind(cause, tuple(stack[:FRAMES_COMPARED]), found.re.pattern == CAUSES[0])


@dataclass
class Finding:
    kind: Kind
    file: Path
    report: Path
    count: int = 1


class Findings:
    """Those of one target. A kind's file holds the shortest input that has shown it."""

    def __init__(self, folder: Path, reports: Path) -> None:
        self.folder = folder
        self.reports = reports
        self.by_kind: dict[Kind, Finding] = {}

    def stored(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*") if path.is_file())

    def add(self, kind: Kind, content: bytes, output: str, stored: Path | None = None) -> bool:
        """Returns whether the kind is new. `stored` is the input's file, if it has one."""
        known = self.by_kind.get(kind)
        if known:
            known.count += 1
            is_ours = known.file.name.startswith(kind.file_name)
            if stored or not is_ours or len(content) >= known.file.stat().st_size:
                return False
        file = known.file if known else stored or self.unused(kind.file_name)
        report = self.reports / f"{file.name}.txt"
        for folder in (self.folder, self.reports):
            folder.mkdir(parents=True, exist_ok=True)
        if not stored:
            saving.save(file, content, saving.ANY if known else None)
        report.write_text(output, "utf-8")
        self.by_kind.setdefault(kind, Finding(kind, file, report))
        return not known

    def unused(self, name: str) -> Path:
        """A file of that name may be the regression input of a fault that has been mended."""
        path, number = self.folder / name, 1
        while path.exists():
            number += 1
            path = self.folder / f"{name}-{number}"
        return path

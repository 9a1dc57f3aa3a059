"""What the machine has left for a run. A testee is not to blame for what it lacks."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
_MEMORY_FILES = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
"""Of versions 2 and 1: the controller, the limit, the use, and the part of that which is cache."""
_WANTED_DESCRIPTORS = 4096
_LEAST_FREE_BYTES = 24 << 20
_LEAST_FREE_FILES = 500


def _groups(controller: str) -> Iterator[Path]:
    """Our own control group and those above it. In a container only the top one is visible."""
    with contextlib.suppress(OSError):
        for line in _OWN_CGROUPS.read_text("utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                yield from (_CGROUPS / controller / each for each in (own, *own.parents))


def _counters(file: Path) -> dict[str, int]:
    with contextlib.suppress(OSError, ValueError):
        lines = file.read_text("utf-8").splitlines()
        return {name: int(count) for name, count in map(str.split, lines)}
    return {}


def free_memory() -> int:
    """In bytes. psutil alone would tell that of the machine around a container."""
    free = [psutil.virtual_memory().available]
    for controller, limit, used, cache in _MEMORY_FILES:
        for group in _groups(controller):
            with contextlib.suppress(OSError, ValueError):
                left = int((group / limit).read_bytes()) - int((group / used).read_bytes())
                free.append(left + _counters(group / "memory.stat").get(cache, 0))
    return min(free)


def refusals() -> dict[str, int]:
    """How often the system has enforced each limit so far, by what that means."""

    def count(controller: str, file: str, name: str) -> int:
        # A group further up would also count what happens to other people's programs.
        found = filter(None, (_counters(group / file) for group in _groups(controller)))
        return next(found, {}).get(name, 0)

    return {
        "the system ran out of memory, and killed a process": count("", "memory.events", "oom_kill")
        + count("memory", "memory.oom_control", "oom_kill"),
        "the system refused to start more processes or threads": count("", "pids.events", "max")
        + count("pids", "pids.events", "max"),
    }


def descriptor_limit() -> int:
    """Raises it first, as far as is allowed and of use. macOS starts with 256."""
    if sys.platform == "win32":
        return _WANTED_DESCRIPTORS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_DESCRIPTORS if hard < 0 else min(_WANTED_DESCRIPTORS, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return max(soft, wanted)


def shortage() -> str | None:
    """What is nearly used up now. It may be wholly so between two looks, so there is a margin."""
    if sys.platform == "win32":
        return None
    folder, limit = tempfile.gettempdir(), descriptor_limit()
    disk = os.statvfs(folder)
    if disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES:
        return f"the temporary folder {folder} is full, or nearly so; set TMPDIR to another"
    if disk.f_files and disk.f_favail < _LEAST_FREE_FILES:
        return f"the temporary folder {folder} is out of inodes; set TMPDIR to another"
    with contextlib.suppress(OSError):
        if psutil.Process().num_fds() < 0.9 * limit:
            return None
    return f"the runner may open only {limit} files; raise `ulimit -n`"


def memory_of(processes: list[psutil.Process]) -> int:
    """In bytes, without the pages of files, which copies of a program share."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            used = process.memory_info()
            total += used.rss - getattr(used, "shared", 0)
    return total

"""One run of a libFuzzer program."""

import os
import re
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# By processor time, one input may take this long. libFuzzer can only watch the wall clock.
SLOWEST_INPUT_SECONDS = 25
INTERRUPTED = 72
KEPT_LINES = 400
STATUS = re.compile(r"#(\d+)\s+\w+(?:\s+cov: (\d+))?")
EXECUTED = re.compile(r"stat::number_of_executed_units: (\d+)")
COUNTERS = re.compile(r"INFO: Loaded \d+ modules +\((\d+) inline 8-bit counters\)")


@dataclass
class Run:
    exit_code: int = 0
    output: str = ""
    cpu_seconds: float = 0
    executions: int = 0
    edges: int = 0
    all_edges: int = 0
    has_started: bool = False


class Engine:
    """Runs programs from any thread, and ends those that are running when it is interrupted."""

    def __init__(self, scratch: Path) -> None:
        self.interrupted = False
        self.running: set[int] = set()
        self.lock = threading.RLock()
        self.environment = {
            "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1",
            **os.environ,
            # A target that crashes cannot remove its own folder.
            "PLUGWIRE_FUZZ_SCRATCH": str(scratch),
            "LLVM_PROFILE_FILE": os.devnull,
        }

    def interrupt(self) -> None:
        with self.lock:
            self.interrupted = True
            for process in self.running:
                os.kill(process, signal.SIGUSR1)

    def run(
        self,
        program: str | Path,
        *arguments: str | Path,
        folder: Path | None = None,
        profile: Path | None = None,
        on_progress: Callable[[Run], None] = lambda run: None,
    ) -> Run:
        result = Run()
        lines: deque[str] = deque(maxlen=KEPT_LINES)
        with self.lock:
            process = subprocess.Popen(
                [program, "-print_final_stats=1", *arguments],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=self.environment | ({"LLVM_PROFILE_FILE": str(profile)} if profile else {}),
            )
            self.running.add(process.pid)
        assert process.stderr
        with process.stderr:
            for raw in process.stderr:
                line = raw.decode(errors="replace")
                if status := STATUS.match(line):
                    result.executions = int(status[1])
                    result.edges = int(status[2] or result.edges)
                    on_progress(result)
                    continue
                lines.append(line[:2000])
                result.has_started |= line.startswith("INFO: Seed:")
                if executed := EXECUTED.match(line):
                    result.executions = int(executed[1])
                elif counters := COUNTERS.match(line):
                    result.all_edges = int(counters[1])
        with self.lock:
            self.running.remove(process.pid)
        _, status_word, usage = os.wait4(process.pid, 0)
        process.returncode = result.exit_code = os.waitstatus_to_exitcode(status_word)
        # A Ctrl-C may reach the program before it reaches us.
        self.interrupted |= result.exit_code in (-signal.SIGINT, INTERRUPTED)
        result.cpu_seconds = usage.ru_utime + usage.ru_stime
        result.output = "".join(lines)
        return result

    def replay(self, program: Path, *files: Path) -> Run:
        """On a busy machine an input can be late without being slow, so it gets more time."""
        limit = SLOWEST_INPUT_SECONDS
        while True:
            run = self.run(program, f"-timeout={limit}", *files)
            is_late = "libFuzzer: timeout" in run.output and run.cpu_seconds < SLOWEST_INPUT_SECONDS
            # One that uses no processor time at all is waiting for something that never comes.
            if not is_late or self.interrupted or limit > 16 * SLOWEST_INPUT_SECONDS:
                return run
            limit *= 4

"""One target's part in a campaign: old findings, fuzzing, and minimising its corpus."""

import contextlib
import hashlib
import math
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from campaign.engine import SLOWEST_INPUT_SECONDS, Engine, Run
from campaign.findings import Finding, Findings, kind_of
from campaign.targets import WORK, Target

LONGEST_INPUT = 4096
# A target that has a finding at once would otherwise spend its time starting.
LEAST_RUN_SECONDS = 0.5


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def is_libfuzzers(path: Path) -> bool:
    return path.name == hashlib.sha1(path.read_bytes()).hexdigest()


class Worker:
    def __init__(
        self,
        target: Target,
        engine: Engine,
        folder: Path,
        findings: Findings,
        on_finding: Callable[["Worker", Finding], None],
    ) -> None:
        self.target = target
        self.engine = engine
        self.corpus = folder / target.name
        self.work = folder / WORK / target.name
        self.findings = findings
        self.on_finding = on_finding
        self.lock = threading.Lock()
        self.program = self.work / target.name
        self.seconds = self.cpu_seconds = 0.0
        self.executions = self.edges = self.all_edges = 0
        self.live: dict[int, int] = {}
        self.failure: str | None = None

    def prepare(self) -> None:
        """Plugwire's own programs are copied, so that a build does not disturb a campaign."""
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir(parents=True)
        self.corpus.mkdir(exist_ok=True)
        if self.target.is_own:
            shutil.copy2(self.target.program, self.program)
        else:
            self.program = self.target.program
        if self.target.dictionary.is_file():
            shutil.copy(self.target.dictionary, self.work / ".dict")
        for seed in files_in(self.target.seeds) + self.findings.stored():
            content = seed.read_bytes()
            # As libFuzzer names its own.
            (self.corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)

    def record(self, run: Run, content: bytes, stored: Path | None = None) -> None:
        kind = kind_of(run.output, run.exit_code)
        with self.lock:
            if self.findings.add(kind, content, run.output, stored):
                self.on_finding(self, self.findings.by_kind[kind])
            # A corpus that holds it would end every later run at its start.
            for path in files_in(self.corpus):
                # Another job of this target may be replacing it.
                with contextlib.suppress(FileNotFoundError):
                    if path.read_bytes()[:LONGEST_INPUT] == content[:LONGEST_INPUT]:
                        self.take_out(path)

    def take_out(self, path: Path) -> None:
        """Somebody's own file joins the findings. Only what libFuzzer wrote is deleted."""
        if is_libfuzzers(path):
            path.unlink()
        else:
            self.findings.folder.mkdir(parents=True, exist_ok=True)
            shutil.move(path, self.findings.unused(path.name))

    def replay_findings(self) -> None:
        stored = self.findings.stored()
        if not stored or self.engine.replay(self.program, *stored).exit_code == 0:
            return
        for path in stored:
            run = self.engine.replay(self.program, path)
            if run.exit_code and run.has_started and not self.engine.interrupted:
                self.record(run, path.read_bytes(), path)

    def fuzz_once(self, job: int, seconds: float, seed: int) -> bool:
        """Returns whether it ran to its end. With no time it only runs the corpus."""

        def note(run: Run) -> None:
            self.live[job] = run.executions
            self.edges = max(self.edges, run.edges)

        artifact = self.work / f"artifact-{job}"
        artifact.unlink(missing_ok=True)
        corpus_size = len(files_in(self.corpus))
        run = self.engine.run(
            self.program,
            f"-max_total_time={math.ceil(seconds)}" if seconds > 0 else "-runs=0",
            f"-seed={seed}",
            f"-max_len={LONGEST_INPUT}",
            f"-timeout={SLOWEST_INPUT_SECONDS}",
            "-report_slow_units=86400",
            "-entropic_scale_per_exec_time=1",
            # Otherwise nearly all features count as rare, and weighing them takes most of the time.
            "-entropic_feature_frequency_threshold=0",
            f"-exact_artifact_path={artifact}",
            *([f"-dict={self.work / '.dict'}"] if (self.work / ".dict").exists() else []),
            self.corpus,
            on_progress=note,
        )
        with self.lock:
            self.live.pop(job, None)
            self.executions += run.executions
            self.cpu_seconds += run.cpu_seconds
            self.all_edges = run.all_edges or self.all_edges
        if artifact.exists():
            if "libFuzzer: timeout" in run.output:
                run = self.engine.replay(self.program, artifact)
            if run.exit_code:
                self.record(run, artifact.read_bytes())
        elif run.exit_code and not self.engine.interrupted:
            last_lines = "".join(run.output.splitlines(keepends=True)[-15:])
            self.failure = f"it ended with status {run.exit_code}, and left no input:\n{last_lines}"
        if seconds <= 0 and len(files_in(self.corpus)) >= corpus_size:
            return True
        # Every run tries the empty input first, so none would get any further.
        return not artifact.exists() or not artifact.stat().st_size

    def fuzz(self, job: int, seconds: float, seed: int) -> None:
        """Each run ends at its first finding, and the next has another seed."""
        began = time.monotonic()
        while not self.failure and not self.engine.interrupted:
            start = time.monotonic()
            # To libFuzzer, 0 means a seed of its own choice.
            is_over = self.fuzz_once(job, began + seconds - start, seed % (2**31 - 1) or 1)
            if is_over or (seconds and time.monotonic() >= began + seconds):
                break
            time.sleep(max(0.0, start + LEAST_RUN_SECONDS - time.monotonic()))
            seed += 1000
        with self.lock:
            self.seconds += time.monotonic() - began

    def minimise(self) -> None:
        """Nothing is removed until the inputs that stay are in place."""
        kept = self.work / ".kept"
        kept.mkdir()
        # libFuzzer starts itself through a shell to merge, and quotes nothing.
        (self.work / ".program").symlink_to(self.program)
        (self.work / ".corpus").symlink_to(self.corpus)
        run = self.engine.run(
            "./.program",
            "-merge=1",
            f"-timeout={16 * SLOWEST_INPUT_SECONDS}",
            "-merge_control_file=.merge",
            kept.name,
            ".corpus",
            folder=self.work,
        )
        names = {path.name for path in kept.iterdir()}
        if run.exit_code or not names or self.engine.interrupted:
            return
        for name in names:
            (kept / name).replace(self.corpus / name)
        for path in files_in(self.corpus):
            if path.name not in names and is_libfuzzers(path):
                path.unlink()

    def count_lines(self) -> Path | None:
        """Runs the corpus once. The result is None unless the program was built to count."""
        profile = self.work / "lines.profraw"
        run = self.engine.run(
            self.program, "-runs=0", f"-artifact_prefix={self.work}/", self.corpus, profile=profile
        )
        self.edges = max(self.edges, run.edges)
        self.all_edges = run.all_edges or self.all_edges
        return profile if profile.exists() and profile.stat().st_size else None

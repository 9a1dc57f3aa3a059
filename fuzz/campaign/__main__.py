"""The command line of scripts/fuzz."""

import argparse
import contextlib
import fcntl
import math
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from plugwire import saving
from plugwire.errors import UsageError, is_of_the_machine, unexpected

from campaign import coverage, report
from campaign.engine import Engine
from campaign.findings import Findings, kind_of
from campaign.targets import ROOT, WORK, Target, own_names, resolve
from campaign.worker import Worker

FINE, FINDINGS, WRONG_USE, NO_VERDICT = range(4)
PROGRESS_SECONDS = 15


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/fuzz",
        description="Runs libFuzzer targets, and goes on from the corpus of the last campaign.",
        epilog="Exit codes: 0 fine, 1 findings, 2 wrong usage, 3 a target could not be fuzzed.",
    )
    add = parser.add_argument
    add(
        "targets",
        nargs="*",
        metavar="TARGET",
        help=f"the path of your own fuzzer, or one of {', '.join(own_names())} (default: those)",
    )
    add(
        "--minutes",
        type=float,
        default=1,
        metavar="N",
        help="for each target; 0 only replays, minimises and measures (default: 1)",
    )
    add("--jobs", type=int, metavar="N", help="processes at once (default: one for each core)")
    add("--corpus", type=Path, metavar="DIR", help="the campaign's folder (default: build/corpus)")
    add("--seed", type=int, metavar="N", help="for the mutations (default: a random one)")
    add("--replay", type=Path, metavar="FILE", help="run this input, and do nothing else")
    add(
        "--findings",
        type=Path,
        metavar="DIR",
        help="keep inputs in DIR/TARGET (default: fuzz/regressions, or for your own fuzzer"
        " `findings` in the campaign's folder)",
    )
    given = parser.parse_intermixed_args(arguments)
    if not math.isfinite(given.minutes) or not 0 <= given.minutes <= 10**7:
        parser.error("--minutes takes a number from 0 to 10000000")
    if given.jobs is not None and given.jobs < 1:
        parser.error("--jobs takes a number from 1 up")
    return given


def replay(engine: Engine, words: list[str], file: Path) -> int:
    if not file.is_file():
        raise UsageError(f"{file} is not a file")
    file = file.absolute()
    if not words and file.parent.name in own_names():
        words = [file.parent.name]
    if len(words) != 1:
        raise UsageError("--replay needs one TARGET, unless the file's folder is named after it")
    run = engine.replay(resolve(words)[0].program, file)
    if engine.interrupted or not run.has_started:
        print(run.output, end="")
        return NO_VERDICT
    if run.exit_code or "PLUGWIRE_FUZZ_TRACE" in os.environ:
        print(run.output, end="")
    if not run.exit_code:
        print(f"{file}: no finding")
        return FINE
    print(report.printable(f"FINDING {kind_of(run.output, run.exit_code).headline}"))
    return FINDINGS


@contextlib.contextmanager
def holding(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another campaign is using {folder}") from None
        try:
            yield
        finally:
            shutil.rmtree(folder / WORK, ignore_errors=True)


def run_all(work: list[Callable[[], None]], jobs: int, workers: list[Worker]) -> None:
    began = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        futures = [pool.submit(each) for each in work]
        while wait(futures, PROGRESS_SECONDS).not_done:
            report.print_progress(workers, time.monotonic() - began)
    for future in futures:
        future.result()


def make_worker(target: Target, engine: Engine, folder: Path, findings: Path | None) -> Worker:
    kept = findings or (ROOT / "fuzz" / "regressions" if target.is_own else folder / "findings")
    found = Findings(kept.absolute() / target.name, folder / "reports" / target.name)
    worker = Worker(target, engine, folder, found, report.print_finding)
    worker.prepare()
    return worker


def campaign(engine: Engine, targets: list[Target], folder: Path, given: argparse.Namespace) -> int:
    saving.check(folder / "summary.json", report.SUMMARY)
    saving.check(folder / "coverage.lcov", coverage.LCOV)
    jobs = given.jobs or os.cpu_count() or 1
    seed = random.randrange(1, 10**9) if given.seed is None else given.seed
    workers = [make_worker(target, engine, folder, given.findings) for target in targets]
    print(f"seed {seed}, {given.minutes:g} minutes for each target, corpus in {folder}", flush=True)
    profiles: dict[Path, Path] = {}

    def conclude(worker: Worker) -> None:
        if not worker.failure and not engine.interrupted:
            worker.minimise()
        if not worker.failure and not engine.interrupted and (profile := worker.count_lines()):
            profiles[worker.program] = profile

    run_all([worker.replay_findings for worker in workers], jobs, workers)
    fuzzing: list[Callable[[], None]] = [
        partial(workers[job % len(workers)].fuzz, job, 60 * given.minutes, seed + job)
        for job in range(max(jobs, len(workers)))
    ]
    run_all(fuzzing, jobs, workers)
    run_all([partial(conclude, worker) for worker in workers], jobs, workers)

    lcov = None if engine.interrupted else coverage.export(profiles, folder)
    areas = coverage.by_area(lcov, all(target.is_own for target in targets)) if lcov else {}
    has_findings = any(worker.findings.by_kind for worker in workers)
    is_incomplete = engine.interrupted or any(worker.failure for worker in workers)
    exit_code = FINDINGS if has_findings else NO_VERDICT if is_incomplete else FINE
    report.write_summary(folder / "summary.json", workers, areas, seed, exit_code)
    report.print_summary(workers, areas)
    print(f"summary in {folder / 'summary.json'}")
    return exit_code


def main(arguments: list[str]) -> int:
    given = parse(arguments)
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    try:
        with tempfile.TemporaryDirectory(prefix="plugwire-fuzz-", dir=in_memory) as scratch:
            engine = Engine(Path(scratch))
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, lambda *_: engine.interrupt())
            if given.replay:
                return replay(engine, given.targets, given.replay)
            targets = resolve(given.targets)
            folder = (given.corpus or ROOT / "build" / "corpus").absolute()
            with holding(folder):
                return campaign(engine, targets, folder, given)
    except Exception as error:
        is_usage = isinstance(error, UsageError | OSError) and not is_of_the_machine(error)
        print(f"fuzz: {error if is_usage else unexpected(error)}", file=sys.stderr)
        return WRONG_USE if is_usage else NO_VERDICT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

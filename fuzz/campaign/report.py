"""What a campaign says while it runs, and at its end."""

import json
import shlex
from pathlib import Path

from plugwire import saving

from campaign.coverage import Lines
from campaign.findings import Finding
from campaign.worker import Worker, files_in

FORMAT = 1
SUMMARY = saving.Kind(
    "summary of a campaign", lambda text: '"targets"' in text and '"seed"' in text
)


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in text)


def replay_command(worker: Worker, finding: Finding) -> str:
    return shlex.join(["scripts/fuzz", worker.target.word, "--replay", str(finding.file)])


def print_finding(worker: Worker, finding: Finding) -> None:
    lines = [
        f"FINDING {worker.target.name}: {finding.kind.headline}",
        *([f"  in      {' < '.join(finding.kind.stack)}"] if finding.kind.stack else []),
        f"  report  {finding.report}",
        f"  replay  {replay_command(worker, finding)}",
    ]
    print("\n".join(map(printable, lines)), flush=True)


def print_progress(workers: list[Worker], seconds: float) -> None:
    for worker in workers:
        if live := list(worker.live.values()):
            print(
                f"{int(seconds) // 60:3}:{int(seconds) % 60:02}  {worker.target.name:<14}"
                f"{worker.executions + sum(live):>12,} runs {worker.edges:>7,} edges"
                f" {len(worker.findings.by_kind):>3} findings",
                flush=True,
            )


def print_summary(workers: list[Worker], areas: dict[str, Lines]) -> None:
    print(f"\n{'target':<22}  seconds  CPU seconds   executions   edges  corpus  findings")
    for worker in workers:
        print(
            f"{worker.target.name:<22}{worker.seconds:>9.0f}{worker.cpu_seconds:>13.0f}"
            f"{worker.executions:>13,}{worker.edges:>8,}{len(files_in(worker.corpus)):>8,}"
            f"{len(worker.findings.by_kind):>10}"
        )
    for area, lines in areas.items():
        print(f"{lines.percent:5}% of lines ({lines.reached:,} of {lines.total:,})  {area}")
    for worker in workers:
        if worker.failure:
            print(f"{worker.target.name} could not be fuzzed: {worker.failure}")


def earlier_totals(file: Path) -> dict[str, dict[str, float]]:
    try:
        summary = json.loads(file.read_text("utf-8"))
        return {
            name: {key: float(value) for key, value in totals.items()}
            for name, totals in summary["totals"].items()
        }
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def write_summary(
    file: Path, workers: list[Worker], areas: dict[str, Lines], seed: int, exit_code: int
) -> None:
    totals = earlier_totals(file)
    targets = []
    for worker in workers:
        spent = {
            "seconds": round(worker.seconds),
            "cpu_seconds": round(worker.cpu_seconds),
            "executions": worker.executions,
        }
        before = totals.get(worker.target.name, {})
        totals[worker.target.name] = {key: before.get(key, 0) + spent[key] for key in spent}
        findings = [
            {
                "cause": finding.kind.cause,
                "stack": finding.kind.stack,
                "count": finding.count,
                "file": str(finding.file),
                "report": str(finding.report),
                "replay": replay_command(worker, finding),
            }
            for finding in worker.findings.by_kind.values()
        ]
        targets.append(
            {
                "name": worker.target.name,
                **spent,
                "edges": worker.edges,
                "all_edges": worker.all_edges,
                "corpus": len(files_in(worker.corpus)),
                "failure": worker.failure,
                "findings": findings,
            }
        )
    summary = {
        "format": FORMAT,
        "seed": seed,
        "exit_code": exit_code,
        "targets": targets,
        "lines": {area: vars(lines) for area, lines in areas.items()},
        "totals": {
            name: {key: round(value) for key, value in spent.items()}
            for name, spent in totals.items()
        },
    }
    saving.save(file, json.dumps(summary, indent=2) + "\n", SUMMARY)

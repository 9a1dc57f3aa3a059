"""Which lines the corpora reach, by LLVM's source-based coverage."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from plugwire import saving

from campaign.targets import ROOT, WORK

LCOV = saving.Kind("coverage report", lambda text: text.startswith(("SF:", "TN:")))
OWN_AREAS = (
    "codec/runtime",
    "codec/include",
    "protocol",
    "codec/compiler",
    "reference-server/hivesync/patch",
)


@dataclass
class Lines:
    reached: int = 0
    total: int = 0

    @property
    def percent(self) -> float:
        return round(100 * self.reached / self.total, 1)


def export(profiles: dict[Path, Path], folder: Path) -> Path | None:
    """Writes coverage.lcov from each program's profile. None if LLVM's tools cannot do that."""
    if not profiles or not shutil.which("llvm-profdata") or not shutil.which("llvm-cov"):
        return None
    merged = folder / WORK / "lines.profdata"
    records = b""
    # One program at a time, since they all have functions of the same names.
    for program, profile in profiles.items():
        merging = ["llvm-profdata", "merge", "-o", str(merged), str(profile)]
        exporting = ["llvm-cov", "export", "-format=lcov", "-skip-functions", str(program)]
        for command in (merging, [*exporting, f"-instr-profile={merged}"]):
            done = subprocess.run(command, capture_output=True)
            if done.returncode:
                return None
        records += done.stdout
    saving.save(folder / "coverage.lcov", records, LCOV)
    return folder / "coverage.lcov"


def hits_by_file(report: Path) -> dict[Path, dict[int, bool]]:
    files: dict[Path, dict[int, bool]] = {}
    lines: dict[int, bool] = {}
    for record in report.read_text(errors="replace").splitlines():
        if record.startswith("SF:"):
            lines = files.setdefault(Path(record[3:]).resolve(), {})
        elif record.startswith("DA:"):
            number, count = map(int, record[3:].split(",")[:2])
            lines[number] = lines.get(number, False) or count > 0
    return files


def by_area(report: Path, only_own: bool) -> dict[str, Lines]:
    """Plugwire's own code counts by area, and a user's by folder."""
    areas: dict[str, Lines] = {}
    for file, lines in sorted(hits_by_file(report).items()):
        own = next((area for area in OWN_AREAS if file.is_relative_to(ROOT / area)), None)
        if lines and (own or not only_own):
            counted = areas.setdefault(own or str(file.parent), Lines())
            counted.reached += sum(lines.values())
            counted.total += len(lines)
    return areas

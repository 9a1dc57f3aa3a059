"""Figures as the tables and the chart of docs/reference/performance.md."""

import math
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path


@dataclass
class Table:
    name: str
    head: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)

    def markdown(self) -> str:
        rule = ["---", *["---:"] * (len(self.head) - 1)]
        lines = ["| " + " | ".join(row) + " |" for row in [self.head, rule, *self.rows]]
        return "\n".join(lines)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 3 else f"{figure(ratio)}x"


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    load = f", load average {os.getloadavg()[0]:.1f}"
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores{load}"


def replace_in(page: Path, table: Table) -> None:
    opening, closing = f"<!-- bench: {table.name} -->\n", "\n<!-- end -->"
    before, found, rest = page.read_text("utf-8").partition(opening)
    if found:
        after = rest[("\n" + rest).index(closing) :]
        page.write_text(f"{before}{opening}{table.markdown()}\n{after}", "utf-8")


COLOURS = ["#2a78d6", "#9cc0ec", "#5b9be3", "#e08a1e", "#2f9e6e", "#8a63d2", "#c8506a"]


def chart(speeds: dict[str, dict[str, float]]) -> str:
    """Bars of GB/s, by corpus and then by contestant."""
    names = list(next(iter(speeds.values())))
    top = math.ceil(max(max(each.values()) for each in speeds.values()))
    left, width, bar = 90, 520, 13
    parts = ['<text x="10" y="22" font-size="14">Decode and validate, GB/s (more is better)</text>']
    y = 36
    for corpus, each in speeds.items():
        parts.append(f'<text x="10" y="{y + 11}" font-weight="bold">{escape(corpus)}</text>')
        for name, speed in each.items():
            length = speed / top * width
            colour = COLOURS[names.index(name) % len(COLOURS)]
            parts += [
                f'<rect x="{left}" y="{y}" width="{length:.0f}" height="{bar - 2}" '
                f'fill="{colour}"/>',
                f'<text x="{left + length + 5:.0f}" y="{y + 10}">{speed:.2f} {escape(name)}</text>',
            ]
            y += bar
        y += 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{y}" '
            'font-family="sans-serif" font-size="11" fill="#222">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )

"""Prints the table of mutants. With --gaps it prints the requirements that lack one."""

import sys

from mutants import catalogue

HEAD = """# Requirements, cases and mutants

Each row has a requirement, the cases that cover it, and the files of the mutants that one of those
catches. A case is in bold if it catches one.
"""


def _row(requirement, cases, mutants):
    catching = {name for each in mutants for name in each.cases}
    names = [f"**{case.name}**" if case.name in catching else case.name for case in cases]
    sources = [each.source for each in mutants]
    links = [
        f"[{catalogue.name_of(source)}](../{source.relative_to(catalogue.ROOT).as_posix()})"
        + (f" ({sources.count(source)})" if sources.count(source) > 1 else "")
        for source in dict.fromkeys(sources)
    ]
    cells = [requirement.id, requirement.level, ", ".join(names), ", ".join(links) or "none"]
    return f"| {' | '.join(cells)} |"


def page():
    suites = {
        f"{profile}, {role}": list(catalogue.proofs(profile, role))
        for profile, role in catalogue.SUITES
    }
    rows = [row for each in suites.values() for row in each]
    shown = sum(bool(mutants) for _, _, mutants in rows)
    count = len(catalogue.every())
    lines = [HEAD, f"There are {count} mutants, and {shown} of the {len(rows)} rows have one."]
    for title, proofs in suites.items():
        lines += [
            "",
            f"## {title}",
            "",
            "| Requirement | Level | Cases | Mutants |",
            "|---|---|---|---|",
        ]
        lines += [_row(*each) for each in proofs]
    return "\n".join(lines)


if __name__ == "__main__":
    if sys.argv[1:] == ["--gaps"]:
        for profile, role in catalogue.SUITES:
            print(profile, role, *catalogue.gaps(profile, role))
    else:
        print(page())

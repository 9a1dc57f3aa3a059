"""Fails if a test was skipped, since a run that lacks a tool or its data would stay green.

usage: python scripts/refuse_skips.py PYTEST_JUNIT_FILE
"""

import sys
from xml.etree import ElementTree

NOT_PUBLIC = "a folder that has captures/"
"""These recordings cannot be fetched from anywhere."""


def main(report: str) -> int:
    cases = list(ElementTree.parse(report).iter("testcase"))
    skips = [(case, each.get("message", "")) for case in cases for each in case.iter("skipped")]
    refused = [(case, reason) for case, reason in skips if NOT_PUBLIC not in reason]
    for case, reason in refused:
        print(f"{case.get('classname')}.{case.get('name')}: {reason}")
    print(
        f"Of {len(cases)} tests, {len(skips) - len(refused)} were skipped for lack of the "
        f"recordings, and {len(refused)} for other reasons."
    )
    return 1 if refused or len(skips) == len(cases) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

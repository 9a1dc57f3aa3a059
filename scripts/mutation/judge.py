"""Runs a suite up to its first finding, and prints that case and its rule. Silence is a pass.

usage: python -m mutation.judge CASE,CASE... ARGUMENT...
Those cases are tried first. The arguments are those of `plugwire test`.
"""

import contextlib
import sys
from argparse import ArgumentParser

from plugwire import options
from plugwire.commands.plan import Plan
from plugwire.engine.verdict import Outcome, Result


class Caught(Exception):
    pass


def _stop_at_a_finding(result: Result) -> None:
    if result.outcome in (Outcome.FAILED, Outcome.ERROR):
        rule = result.findings[0].requirement if result.findings else "no-verdict"
        raise Caught(f"{result.case.name} {rule}")


def main(likely: list[str], words: list[str]) -> None:
    options.add_test_arguments(parser := ArgumentParser())
    end = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_args(words[:end])
    arguments.command = words[end + 1 :]
    plan = Plan(arguments)
    first = [each for each in plan.cases if each.name in likely]
    walks = [each for each in plan.cases if each.walk and each not in first]
    rest = [each for each in plan.cases if each not in (*first, *walks)]
    with contextlib.ExitStack() as tidy:
        settings = plan.settings(tidy)
        try:
            for cases in filter(None, (first, rest, walks)):
                plan.run(cases, settings, _stop_at_a_finding)
        except Caught as caught:
            print(caught)


if __name__ == "__main__":
    main(sys.argv[1].split(","), sys.argv[2:])

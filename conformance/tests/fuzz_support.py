"""What the tests of `plugwire fuzz` share."""

import shlex

from support import PLUGWIRE, Verdict, execute, judge


class Fuzzed(Verdict):
    @property
    def finding(self):
        assert self.code == 1, self.output
        return self.report["finding"]


def fuzz(folder, profile, *arguments):
    """Runs it as a user would. Tests bound it by --rounds, which a busy machine does not cut."""
    verdict = judge(folder, *arguments, command="fuzz", profile=profile, cwd=folder, timeout=900)
    return Fuzzed(**vars(verdict))


def assert_clean(fuzzed):
    assert fuzzed.code == 0 and fuzzed.report["steps"] > 20, fuzzed.output


def assert_found(folder, fuzzed, kind):
    """It is shrunk, and the printed command shows it again."""
    finding = fuzzed.finding
    assert (finding["kind"], finding["repeats"]) == (kind, True), fuzzed.output
    assert 1 <= len(finding["steps"]) <= 3 and finding["replay"] in fuzzed.output, fuzzed.output
    again = execute(*PLUGWIRE, *shlex.split(finding["replay"])[1:], cwd=folder)
    assert again.returncode == 1 and f": {kind} after" in again.stdout, again.stdout + again.stderr
    print(f"{kind} after {fuzzed.report['steps']} steps: {finding['steps']}"[:400])

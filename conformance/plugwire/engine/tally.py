"""How often each message was sent, and how each request ended."""

from collections import Counter
from collections.abc import Container

SEEN, SUCCEEDED, REFUSED = "seen", "succeeded", "refused"

Tally = Counter[tuple[str, str, str]]
"""By sender, name, and one of those three. Only valid messages count."""


def all_refused(tally: Tally, role: str, greetings: Container[str]) -> list[str]:
    """The requests that `role` has refused, if it has carried out none beyond the greetings."""
    ends = [(name, end) for sender, name, end in +tally if sender != role and name not in greetings]
    refused = sorted(name for name, end in ends if end == REFUSED)
    return [] if any(end == SUCCEEDED for _, end in ends) else refused

"""A testee's text stays text, wherever it is shown."""

import re

_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def harmless(text: str) -> str:
    """Escapes all that a terminal would obey or XML would refuse, except for line feed and tab."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return harmless(text).replace("\n", "\\n")


def cut(text: str, longest: int) -> str:
    """For a text that has lost its secrets already."""
    return text if len(text) <= longest else f"{text[: longest - 3]}..."

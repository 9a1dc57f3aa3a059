"""Reads requests on standard input, and answers on standard output."""

import difflib
import json
import re
import sys

from messages import Check, Checked, ClientMessage, Mistake
from pydantic import TypeAdapter

requests: TypeAdapter[ClientMessage] = TypeAdapter(ClientMessage)
known = {"a", "brown", "dog", "fox", "jumps", "lazy", "over", "quick", "the"}


def mistakes(text: str) -> list[Mistake]:
    unknown = (each for each in re.finditer(r"\w+", text) if each[0].lower() not in known)
    return [
        Mistake(
            word=each[0], offset=each.start(), suggestions=difflib.get_close_matches(each[0], known)
        )
        for each in unknown
    ]


def main() -> None:
    for line in sys.stdin.buffer:
        try:
            request = requests.validate_python(json.loads(line))
        except (ValueError, RecursionError) as error:
            print(error, file=sys.stderr)
            continue
        if isinstance(request, Check):
            answer = Checked(id=request.id, mistakes=mistakes(request.text))
            sys.stdout.buffer.write(f"{answer.model_dump_json()}\n".encode())
            sys.stdout.buffer.flush()
        else:
            known.add(request.word.lower())


if __name__ == "__main__":
    main()

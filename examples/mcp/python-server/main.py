"""An MCP server on the standard library alone. With a port as its argument it speaks HTTP."""

import json
import sys
from typing import Any

from session import Session


def send(message: Any) -> None:
    print(json.dumps(message), flush=True)


if len(sys.argv) > 1:
    import web

    web.serve(int(sys.argv[1]))
else:
    session = Session()
    for line in sys.stdin.buffer:
        session.take(line, send)

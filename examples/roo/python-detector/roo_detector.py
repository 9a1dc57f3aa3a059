"""Reports the first syntax error of a Python file. The code is parsed, and never run."""

import ast
import itertools
import re
import warnings
from typing import Any

import roo_wire as wire

VERSION = "1.0"
DETECTOR = "syntax"

TURN = {
    "role": r"(user|assistant|system)\Z",
    "content": "",
    "timestamp": r"\d{4}-\d\d-\d\dT\d\d:\d\d",
    "metadata?": {},
}
CONTEXT = {
    **dict.fromkeys(("taskId", "userPrompt", "currentMode", "workspaceRoot"), ""),
    "activeFiles": [""],
    "llmInteractionHistory": [TURN],
    "rooCodeEnvironment": {"version": "", "operatingSystem": "", "activeTerminals": [{}]},
}
TARGET = {
    "targetType": r"(llm_output|file_content|code_diff|generic_text)\Z",
    **dict.fromkeys(("content", "filePath?", "languageId?"), ""),
    "metadata?": {},
}
GREETING = {"extensionId": "", "extensionPath": "", "permissions": [""], "configuration": {}}
SHAPES = {
    "activate": {"event": ""},
    "detect": {"detectorId": "", "taskContext": CONTEXT, "analysisTarget": TARGET},
    "status": {},
    "deactivate": {},
}


def place(lines: list[str], line: int | None, offset: int | None) -> tuple[int, int]:
    """Python counts code points from 1, and the protocol UTF-16 code units from 0."""
    line = min(max(line or 1, 1), len(lines))
    before = lines[line - 1][: max((offset or 1) - 1, 0)]
    return line, len(before.encode("utf-16-le", "surrogatepass")) // 2


def examine(content: str) -> dict[str, Any] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(content)
    except SyntaxError as error:
        lines = re.split(r"\r\n|\r|\n", content)
        start = place(lines, error.lineno, error.offset)
        end = max(start, place(lines, error.end_lineno, error.end_offset))
        names = ("startLine", "startCharacter", "endLine", "endCharacter")
        return {"description": error.msg, "range": dict(zip(names, start + end, strict=True))}
    except (ValueError, MemoryError, RecursionError) as error:
        return {"description": str(error) or "the code is nested too deeply"}
    return None


class Extension:
    def __init__(self) -> None:
        self.id: str | None = None
        self.is_registered = False
        self._ids = itertools.count(1)

    def initialize(self, params: Any) -> Any:
        wire.check(params, {"protocolVersion": r"(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){1,2}\Z"})
        if not params["protocolVersion"].startswith("1."):
            raise wire.RpcError(wire.VERSION_MISMATCH, "Another major", protocolVersion=VERSION)
        wire.check(params, GREETING)
        self.id = params["extensionId"]
        return {"protocolVersion": VERSION}

    def set_registered(self, wanted: bool) -> None:
        """The host reads this before our result, so there is no need to wait for its response."""
        if wanted != self.is_registered:
            method = "registerDetector" if wanted else "unregisterDetector"
            wire.send(id=next(self._ids), method=method, params={"detectorId": DETECTOR})
        self.is_registered = wanted

    def detect(self, params: Any) -> Any:
        if not self.is_registered or params["detectorId"] != DETECTOR:
            raise wire.RpcError(wire.REFUSED, "No such detector is registered")
        found = examine(params["analysisTarget"]["content"])
        kind = {"errorCode": "SYNTAX_ERROR", "severity": "error", "confidenceScore": 1}
        return found and [{"extensionId": self.id, **kind, **found}]

    def serve(self, method: str, params: Any) -> Any:
        if method == "initialize":
            return self.initialize(params)
        if self.id is None:
            raise wire.RpcError(wire.NOT_INITIALIZED, "initialize comes first")
        if method not in SHAPES:
            raise wire.RpcError(wire.METHOD_NOT_FOUND, "Method not found")
        wire.check(params, SHAPES[method])
        if method == "detect":
            return self.detect(params)
        if method == "status":
            return {"detectors": [DETECTOR] if self.is_registered else []}
        self.set_registered(method == "activate")
        return {}


if __name__ == "__main__":
    wire.run(Extension().serve)

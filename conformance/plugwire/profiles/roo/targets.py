"""Targets for a detector, derived from what its manifest says that it is for."""

from collections.abc import Iterator
from pathlib import Path

from plugwire.envelopes.jsonrpc import Message

_TYPES = ("file_content", "llm_output", "code_diff", "generic_text")
_USUAL_LANGUAGES = ("json", "javascript", "python")
_MOST_LANGUAGES = 6
_ENDINGS = {"javascript": "js", "typescript": "ts", "python": "py", "markdown": "md", "rust": "rs"}

_SCRIPT = "var a = 1 // TODO: name it\nif (a == 2) { console.log(eval('a')); debugger; }\nf(\n"
_SAMPLES = {
    "json": ('{"a": [1, 2], "b": null}\n', '{\n  "é🔌": [1, 2,],\n  "b": tru\n}\n', '{"a": "open'),
    "python": (
        "import os\n\nprint(os.name)\n",
        "def f(:\n\treturn '🔌'  # TODO\n",
        "x = eval(y) \n",
        "if x:\n",
        "a\nb\nlong = ['🔌', 'é', 3] $",
        "long = ['🔌', 'é', 3] $\nb\nc\n",
        "a\nlong = ['🔌', 'é', 3] $\nb\n",
        "a\nb\nprint(first_argument\n2)",
    ),
    "javascript": ("const a = 1;\n", _SCRIPT),
    "typescript": ("const a: number = 1;\n", _SCRIPT),
}
_PROSE = (
    "All is well.\n",
    "Here is the fix 🔌. TODO: FIXME\n\n```js\nfunction f() {\n  // ... rest of the code\n",
    'password = "changeme"  \nSee http://localhost/ and run `rm -rf build`.\n',
)
AWKWARD = (
    "",
    "\n",
    "a\r\nb\r\n{\r\n",
    '\0\x1b["\\ 🔌🔌 é {',
    "[" * 300,
    "a\rb\r{ = $\r",
    "-" * 10_000 + "1",
    "one more line {\n" * 2000,
)


def _target(workspace: str, kind: str, language: str | None, content: str) -> Message:
    if kind == "code_diff" and content:
        lines = content.splitlines()
        content = f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)
    target = {"targetType": kind, "content": content} | (
        {"languageId": language} if language else {}
    )
    if kind in ("file_content", "code_diff"):
        ending = _ENDINGS.get(
            language or "", language if language and language.isalnum() else "txt"
        )
        target["filePath"] = str(Path(workspace, f"sample.{ending}"))
    return target


def _kinds(detector: Message) -> Iterator[tuple[str, str | None]]:
    languages = detector.get("targetLanguageIds", _USUAL_LANGUAGES)[:_MOST_LANGUAGES]
    for kind in dict.fromkeys(detector.get("targetTypes", _TYPES)):
        has_file = kind in ("file_content", "code_diff")
        yield from ((kind, each) for each in (languages if has_file else [None, *languages[:1]]))


def ordinary(detector: Message, workspace: str) -> list[Message]:
    """Good and faulty texts of each type and language."""
    return [
        _target(workspace, kind, language, content)
        for kind, language in _kinds(detector)
        for content in _SAMPLES.get(language or "", _PROSE)
    ]


def awkward(detector: Message, workspace: str) -> list[Message]:
    last_of_type = dict(_kinds(detector))
    return [
        _target(workspace, kind, language, content)
        for kind, language in last_of_type.items()
        for content in AWKWARD
    ]

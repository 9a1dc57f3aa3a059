"""Seeded corpora that look like the traffic between an editor and its host."""

import json
import random
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.building import Failure

Json = dict[str, Any]

NOUNS = [
    *("account", "buffer", "cache", "client", "column", "cursor", "entry", "event", "field"),
    *("folder", "frame", "key", "layout", "list", "model", "offset", "panel", "query", "row"),
    *("scope", "target", "tree", "view", "at"),
]
FOREIGN = ["déjà", "Maß", "señal", "…", "⇒", "★", "ошибка", "保存しました", "文件夹", "🔌"]
CODES = ["build_failure", "patch_conflict", "invalid_payload", "no_project", "desktop_crash"]
STATEMENTS = [
    "let {name} = await {name}.{name}({name}, {number});",
    "if ({name} === null || !{name}.length) {{",
    "while ({name}.has({noun}, {name})) {{",
    'console.warn("{words}", {noun});',
    'export {{ {name} }} from "../{name}";',
    "/* {words} {words} */",
    "return {name}.filter(({noun}) => {name});",
    "this.{name} = {name};",
    "{name}.clear();",
    "}}",
    "}}",
    "",
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def __getitem__(self, placeholder: str) -> object:
        return getattr(self, placeholder)()

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def noun(self) -> str:
        return self.random.choice(NOUNS)

    def number(self) -> int:
        return self.random.randrange(1000)

    def name(self) -> str:
        return self.noun() + "".join(self.noun().title() for _ in range(self.random.randrange(3)))

    def words(self) -> str:
        count = self.random.randint(2, 5)
        return " ".join(
            self.random.choice(FOREIGN if self.chance(0.05) else NOUNS) for _ in range(count)
        )

    def path(self) -> str:
        folders = ["lib", *(self.noun() for _ in range(self.random.randrange(3)))]
        return "/".join([*folders, self.name() + self.random.choice([".js", ".ts", ".jsx"])])

    def statement(self) -> str:
        return self.random.choice(STATEMENTS).format_map(self)

    def chinese(self) -> str:
        count = self.random.randint(5, 40)
        return "".join(
            " " if self.chance(0.1) else chr(self.random.randrange(0x4E00, 0x9FA6))
            for _ in range(count)
        )

    def source(self, size: int, indent: str, statement: Callable[[], str]) -> str:
        lines, depth = [], 0
        while size > 0:
            text = statement()
            depth = max(depth - (text == "}"), 0)
            lines.append((text and indent * depth + text) + "\n")
            depth = min(depth + text.endswith("{"), 3)
            size -= len(lines[-1].encode())
        return "".join(lines)

    def message(self, kind: str, payload: Json | None, with_id: float = 1) -> Json:
        message: Json = {"type": kind}
        if self.chance(with_id):
            long = str(uuid.UUID(int=self.random.getrandbits(128)))
            message["request_id"] = long if self.chance(0.6) else str(self.random.randrange(10**6))
        return message | ({"payload": payload} if payload else {})

    def sometimes(self, **members: str) -> Json:
        return members if self.chance(0.5) else {}

    def small(self) -> Json:
        project = f"proj-{self.number()}"
        time = self.random.randrange(1_700_000_000, 1_800_000_000)
        payload: Json
        match self.random.randrange(5):
            case 0:
                return self.message("ping", None)
            case 1:
                payload = {"project_id": project, "file_path": self.path()}
                return self.message(
                    "request_preview", payload | self.sometimes(context=self.words())
                )
            case 2:
                token = self.random.randbytes(3).hex().upper()
                payload = {"preview_token": token, "expires_at": time, "project_id": project}
                return self.message("preview_ready", payload, 0.7)
            case 3:
                version = f"3.{self.random.randrange(13)}.{self.random.randrange(10)}"
                payload = {"version": version, "connected": self.chance(0.8)}
                return self.message("desktop_status", payload | {"last_preview_time": time}, 0)
        payload = {"code": self.random.choice(CODES), "message": self.words()}
        details = self.sometimes(details=f'in {self.name()}\n\t"{self.path()}"')
        return self.message("error", payload | details, 0.7)

    def change(self) -> Json:
        start = self.random.randrange(5000)
        indent = self.random.choice(["\t", "  ", "    "])
        return {
            "file": self.path(),
            "range": {"start": start, "end": start + self.random.randrange(200)},
            "replacement": self.source(self.random.randint(40, 650), indent, self.statement),
        }

    def edits(self) -> Json:
        changes = [self.change() for _ in range(self.random.randint(5, 40))]
        return self.message("apply_refactor", {"changes": changes})

    def document(self, statement: Callable[[], str]) -> Json:
        text = self.source(256 << 10, "\t", statement)
        return self.message("document", {"file_path": self.path(), "text": text})

    def shuffled(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.shuffled(each) for each in value]
        if not isinstance(value, dict):
            return value
        members = [(name, self.shuffled(each)) for name, each in value.items()]
        if self.chance(0.2):
            members.append(
                ("x_trace", self.random.choice([2.5, None, "on", {"to": [0, True, "z"]}]))
            )
        return dict(self.random.sample(members, len(members)))

    def reading(self) -> Json:
        """For readings.json. Half of the samples are short, and half have 16 or 17 digits."""
        samples = [self.random.gauss(0, 100) for _ in range(self.random.randint(4, 16))]
        return {
            "id": str(uuid.UUID(int=self.random.getrandbits(128))),
            "station": f"{self.noun()[:3].upper()}-{self.number()}",
            "contact": f"{self.name()}@{self.noun()}.example",
            "latitude": round(self.random.uniform(-90, 90), 6),
            "longitude": round(self.random.uniform(-180, 180), 6),
            "price": self.random.randint(1, 99_999) / 100,
            "samples": [round(each, 2) if self.chance(0.5) else each for each in samples],
        }


def compact(values: list[Json]) -> list[bytes]:
    return [json.dumps(each, ensure_ascii=False, separators=(",", ":")).encode() for each in values]


def messages() -> dict[str, list[bytes]]:
    """The shuffled ones also have unknown members, and Python's spaces and \\u escapes."""
    write = Writer(1)
    small = [write.small() for _ in range(20_000)]
    edits = [write.edits() for _ in range(300)]
    return {
        "small": compact(small),
        "edits": compact(edits),
        "doc16": compact([write.document(write.statement) for _ in range(16)]),
        "cjk": compact([write.document(write.chinese) for _ in range(8)]),
        "small_shuf": [json.dumps(write.shuffled(each)).encode() for each in small],
        "edits_shuf": [json.dumps(write.shuffled(each)).encode() for each in edits],
    }


def readings() -> list[bytes]:
    write = Writer(2)
    return compact([write.reading() for _ in range(20_000)])


def json_lines(file: Path) -> list[bytes]:
    try:
        text = file.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Failure(f"{file} is not UTF-8, at byte {error.start}") from None
    return [each for each in text.encode().splitlines() if each.strip()]

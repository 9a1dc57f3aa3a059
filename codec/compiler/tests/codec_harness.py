"""Compiles a codec for some schemas, and asks it, the validator and the oracle about texts."""

import json
import os

from plugwire import strict_json
from plugwire.oracle import Schema
from support import BUILD, COMPILER, ROOT, execute, json_lines

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/codec/include"]

# Reads "INDEX TEXT" lines. Prints "0 TEXT" after a round trip, else "STATUS POINTER".
MAIN = r"""
#include "t.h"
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(index) case index: { \
    t_s##index value; \
    if (t_s##index##_decode(&value, text, &arena, &err)) printf("%d %s\n", err.code, err.reason); \
    else if (t_s##index##_encode(&text, &value, &arena, &err)) printf("-1 %s\n", err.reason); \
    else printf("0 %s\n", text.data); \
    break; }

int main(void) {
    static char line[1 << 20];
    plw_arena arena;
    plw_error err;
    plw_arena_init(&arena);
    setlocale(LC_ALL, "");
    while (fgets(line, sizeof line, stdin)) {
        char *rest;
        long index = strtol(line, &rest, 10);
        plw_str text = {rest, strlen(rest) - 1};
        switch (index) { CASES }
        plw_arena_reset(&arena);
    }
    plw_arena_free(&arena);
    return 0;
}
"""


def exact(value):
    """JSON text that keeps a Decimal's digits."""
    if isinstance(value, list):
        return f"[{','.join(map(exact, value))}]"
    if isinstance(value, dict):
        return (
            "{"
            + ",".join(f"{json.dumps(name)}:{exact(each)}" for name, each in value.items())
            + "}"
        )
    return json.dumps(value) if isinstance(value, str | bool | None) else str(value)


class Codec:
    """Each schema has a file of its own, and is the type s0, s1, ... of one protocol."""

    def __init__(self, folder, schemas):
        self.folder = folder
        self.oracles = [Schema(schema) for schema in schemas]
        for index, schema in enumerate(schemas):
            (folder / f"s{index}.json").write_text(exact(schema))
        types = {f"s{index}": f"s{index}.json" for index in range(len(schemas))}
        manifest = {"name": "t", "version": "1.0", "messages": {}, "types": types}
        (folder / "protocol.json").write_text(json.dumps(manifest))
        cases = " ".join(f"CASE({index})" for index in range(len(schemas)))
        (folder / "main.c").write_text(MAIN.replace("CASES", cases))
        runtime = BUILD / "codec" / "libplugwire_runtime.a"
        for command in (
            [COMPILER, "generate", ".", "-o", ".", "--prefix", "t"],
            [
                os.environ.get("CC", "cc"),
                "-std=c11",
                *STRICT,
                "-fsanitize=address,undefined",
                "-fno-sanitize-recover=all",
                "t.c",
                "main.c",
                runtime,
                "-o",
                "codec",
            ],
            ["c++", "-std=c++11", *STRICT, "-fsyntax-only", "-xc++", "t.h"],
        ):
            done = execute(*command, cwd=folder)
            assert done.returncode == 0, done.stderr[:3000]

    def round_trips(self, cases, env=None):
        """For each (index, text): the status, and the text or the reason."""
        lines = "".join(f"{index} {text}\n" for index, text in cases)
        done = execute(self.folder / "codec", input=lines, env=env)
        assert done.returncode == 0, done.stderr[:3000]
        answers = [line.partition(" ") for line in done.stdout.split("\n")[:-1]]
        return [(int(status), rest) for status, _, rest in answers]

    def validates(self, cases):
        """The verdicts of one `plugwirec validate` on all the cases."""
        properties = {f"s{index}": {"$ref": f"s{index}.json"} for index in range(len(self.oracles))}
        (self.folder / "all.json").write_text(json.dumps({"properties": properties}))
        lines = "".join(f'{{"s{index}":{text}}}\n' for index, text in cases)
        done = execute(
            COMPILER, "validate", self.folder / "all.json", "--format", "json", "-", input=lines
        )
        assert done.returncode in (0, 1), done.stderr[:3000]
        invalid = {finding["line"] for finding in json_lines(done.stdout)}
        return [number not in invalid for number in range(1, len(cases) + 1)]

    def oracle_takes(self, index, text):
        try:
            return self.oracles[index].fault(strict_json.loads(text)) is None
        except strict_json.NotJson:
            return False

    def samples(self):
        done = execute(COMPILER, "samples", self.folder)
        assert done.returncode == 0, done.stderr[:3000]
        return [
            (int(each["type"][1:]), each["text"], each["valid"]) for each in json_lines(done.stdout)
        ]

    def assert_verdicts(self, labelled):
        """The validator and the generated code both give each (index, text, valid) its label."""
        cases = [(index, text) for index, text, _ in labelled]
        answers = zip(labelled, self.validates(cases), self.round_trips(cases), strict=True)
        for (index, text, valid), validated, (status, output) in answers:
            context = (self.folder / f"s{index}.json").read_text(), text, output
            assert validated == valid, context
            if valid and status == 0:
                assert strict_json.same(json.loads(output), json.loads(text)), context
            else:
                assert status > 0 and (not valid or "does not fit" in output), context

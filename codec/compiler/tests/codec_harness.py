"""Compiles a codec for some schemas, and asks it, the validator and the oracle about texts."""

import json
import os
from functools import cached_property, partial

from plugwire import strict_json
from plugwire.oracle import Schema
from support import BUILD, COMPILER, ROOT, execute, json_lines, succeed

CC = os.environ.get("CC", "cc")
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
INCLUDE = f"-I{ROOT}/codec/include"
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
RUNTIME = BUILD / "codec" / "libplugwire_runtime.a"

# Reads "TYPE TEXT" lines, so that one process serves every type. Prints "0 TEXT" after a round
# trip, else "STATUS REASON".
MAIN = r"""
#define main unused_main
#include "t_tool.c"
#undef main
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    static char line[1 << 20];
    plw_arena arena;
    plw_error err;
    plw_arena_init(&arena);
    setlocale(LC_ALL, "");
    while (fgets(line, sizeof line, stdin)) {
        char *rest = strchr(line, ' ');
        const plw_tool_type *type = plw_types;
        *rest++ = 0;
        while (strcmp(type->name, line) != 0)
            type++;
        plw_str text = {rest, strlen(rest) - 1};
        if (type->round_trip(&text, &arena, &err) == PLW_OK)
            printf("0 %s\n", text.data);
        else
            printf("%d %s\n", err.offset == PLW_NO_OFFSET ? -1 : (int)err.code, err.reason);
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


class Program:
    """The generated code of one source, compiled as C and its header as C++."""

    def __init__(self, folder, source, flags=(), optimised=False):
        self.folder = folder
        (folder / "main.c").write_text(MAIN)
        succeed(COMPILER, "generate", source, "-o", folder, "--prefix", "t", "--tool", *flags)
        options = ["-O2"] if optimised else SANITIZED
        succeed(CC, "-std=c11", *options, *WARNINGS, INCLUDE, "-c", "t.c", "main.c", cwd=folder)
        succeed(CC, *SANITIZED, "t.o", "main.o", RUNTIME, "-o", "codec", cwd=folder)
        succeed(
            "c++", "-std=c++11", *WARNINGS, INCLUDE, "-fsyntax-only", "-xc++", "t.h", cwd=folder
        )

    def round_trips(self, cases, env=None):
        """For each (type, text): the status, and the text or the reason."""
        lines = "".join(f"{name} {text}\n" for name, text in cases)
        printed = succeed(self.folder / "codec", input=lines, env=env)
        answers = [line.partition(" ") for line in printed.split("\n")[:-1]]
        return [(int(status), rest) for status, _, rest in answers]


class Codec:
    """Each schema has a file of its own, and is the type s0, s1, ... of one protocol."""

    def __init__(self, folder, schemas, flags=()):
        self.folder = folder
        self.schemas = schemas
        self.flags = flags
        for index, schema in enumerate(schemas):
            (folder / f"s{index}.json").write_text(exact(schema))
        types = {f"s{index}": f"s{index}.json" for index in range(len(schemas))}
        manifest = {"name": "t", "version": "1.0", "messages": {}, "types": types}
        (folder / "protocol.json").write_text(json.dumps(manifest))
        properties = {name: {"$ref": file} for name, file in types.items()}
        (folder / "all.json").write_text(json.dumps({"properties": properties}))

    @cached_property
    def oracles(self):
        return [Schema(schema) for schema in self.schemas]

    @cached_property
    def program(self):
        return Program(self.folder, self.folder, self.flags)

    def round_trips(self, cases, env=None):
        return self.program.round_trips([(f"s{index}", text) for index, text in cases], env)

    def validates(self, cases):
        """The verdicts of one `plugwirec validate` on all the cases."""
        lines = "".join(f'{{"s{index}":{text}}}\n' for index, text in cases)
        options = [*self.flags, "--format", "json"]
        done = execute(COMPILER, "validate", self.folder / "all.json", *options, "-", input=lines)
        assert done.returncode in (0, 1) and "runtime error" not in done.stderr, done.stderr
        invalid = {finding["line"] for finding in json_lines(done.stdout)}
        return [number not in invalid for number in range(1, len(cases) + 1)]

    def oracle_takes(self, index, text):
        try:
            return self.oracles[index].fault(strict_json.loads(text)) is None
        except strict_json.NotJson:
            return False

    def samples(self):
        vectors = json_lines(succeed(COMPILER, "samples", self.folder, *self.flags))
        return [(int(each["type"][1:]), each["text"], each["valid"]) for each in vectors]

    def assert_verdicts(self, labelled, past_limits=False):
        """The validator and the generated code both give each (index, text, valid) its label.

        With `past_limits`, a number may be too large for its C type, or be rounded to a double.
        """
        cases = [(index, text) for index, text, _ in labelled]
        answers = zip(labelled, self.validates(cases), self.round_trips(cases), strict=True)
        for (index, text, valid), validated, (status, output) in answers:
            context = exact(self.schemas[index]), text, output
            assert validated == valid, context
            if valid and status == 0:
                read = partial(json.loads, parse_int=float if past_limits else int)
                assert strict_json.same(read(output), read(text)), context
            else:
                assert status > 0, context
                assert not valid or (past_limits and "does not fit" in output), context

"""The command line of scripts/bench."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import codec, commands, compiler, corpora, host, roo, schemas, suites
from bench.building import ROOT, WORK, Failure, Peers
from bench.report import Table, chart, machine, replace_in

USUAL = ["codec", "mcp", "commands", "host", "roo"]
SLOW = ["suites", "compiler"]
DOCS = ROOT / "docs" / "reference"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="See docs/reference/performance.md."
    )
    names = f"{', '.join(USUAL)} (the default); {' and '.join(SLOW)} take minutes"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    add = parser.add_argument
    add(
        "--peer-prefix",
        action="append",
        type=Path,
        default=[],
        metavar="DIR",
        help="has include/ and lib/ of yyjson, glaze or simdjson; may be repeated",
    )
    add(
        "--schemas",
        type=Path,
        metavar="DIR",
        help="measure only real schemas: each folder in DIR has schema.json and instances.jsonl",
    )
    add("--lines", type=Path, metavar="FILE", help="measure only the codec, on these JSON Lines")
    add("--schema", type=Path, metavar="FILE", help="their schema, unless it is the benchmark's")
    add("--type", default="#", metavar="NAME", help="their definition in it, unless it is the root")
    add("--write", action="store_true", help="update the tables and the chart that docs/ has")
    given = parser.parse_args()
    if unknown := set(given.names) - {*USUAL, *SLOW}:
        parser.error(f"there is no benchmark {min(unknown)}; there are {names}")
    if given.schemas and (given.names or given.lines):
        parser.error("--schemas goes with neither a NAME nor --lines")
    if given.lines and (given.names or given.write):
        parser.error("--lines goes with neither a NAME nor --write")
    if (given.schema and not given.lines) or (given.type != "#" and not given.schema):
        parser.error("--type needs --schema, which needs --lines")
    return given


def own_lines(given: argparse.Namespace, peers: Peers) -> list[Table]:
    lines = corpora.json_lines(given.lines)
    schema = (given.schema or codec.SCHEMA).resolve()
    codec.require_valid(schema, given.type, given.lines.name, lines)
    if given.schema:
        return [codec.any_schema(peers, schema, "lines", [(given.type, each) for each in lines])]
    return codec.messages(peers, {given.lines.stem: lines})[0]


def tables(given: argparse.Namespace) -> Iterator[Table]:
    peers = Peers([each.resolve() for each in given.peer_prefix])
    if given.lines:
        yield from own_lines(given, peers)
        return
    if given.schemas:
        yield from schemas.measure(given.schemas.resolve())
        return
    messages = corpora.messages()
    for name in given.names or USUAL:
        if name == "codec":
            found, speeds = codec.messages(peers, messages)
            (DOCS if given.write else WORK).joinpath("performance.svg").write_text(chart(speeds))
            yield from found
        elif name == "mcp":
            yield from codec.mcp(peers)
        elif name in SLOW:
            yield (suites if name == "suites" else compiler).measure()
        elif name in ("commands", "host"):
            yield (commands if name == "commands" else host).measure(messages)
        else:
            print(f"\n== {name}", flush=True)
            roo.main()


def main() -> int:
    given = parse_arguments()
    WORK.mkdir(parents=True, exist_ok=True)
    print(machine())
    try:
        for table in tables(given):
            print(f"\n== {table.name}\n{table.markdown()}", flush=True)
            if given.write:
                replace_in(DOCS / "performance.md", table)
    except (Failure, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())

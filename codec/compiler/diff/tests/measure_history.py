"""Measures the gate on the history of a clone of SchemaStore/schemastore.

    python measure_history.py PLUGWIREC CLONE WORK [--commits N] [--skip N]

WORK keeps each commit's files and labels, so a second run only runs the gate. The labels come from
jsonschema-rs and from the rules below, which share nothing with the gate.
"""

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import jsonschema_rs
import tomllib
import yaml

SCHEMAS = "src/schemas/json"
HOMES = ("https://json.schemastore.org/", "https://www.schemastore.org/")
MOST_SECONDS = 2
MOST_MEGABYTES = 256
ONE = {"items", "additionalItems", "additionalProperties", "not", "if", "then", "else", "contains"}
ONE |= {"propertyNames", "unevaluatedItems", "unevaluatedProperties"}
LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
MAPS = {"properties", "patternProperties", "dependencies", "dependentSchemas"}
PLAIN = {"type", "enum", "const", "required", "pattern", "format", "multipleOf", "uniqueItems"}
PLAIN |= {
    "dependentRequired",
    "$schema",
    "nullable",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "$ref",
}
PLAIN |= {f"{a}{b}" for a in ("min", "max") for b in ("imum", "Length", "Items", "Properties")}


class Yaml(yaml.SafeLoader):
    """YAML 1.2, where `on` and dates are strings."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [
            (tag, re.compile("^(?i:true|false)$") if tag.endswith("bool") else pattern)
            for tag, pattern in rules
            if not tag.endswith("timestamp")
        ]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def git(clone, *words):
    return subprocess.run(["git", "-C", clone, *words], capture_output=True, check=True).stdout


def export(clone, commit, name, folder):
    """The schema, and those of the repository that it refers to."""
    if (folder / name).exists():
        return
    text = git(clone, "show", f"{commit}:{SCHEMAS}/{name}")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text)
    for other in set(re.findall(rb'"\$ref":\s*"[^"#]*?([^"#/]+)["#]', text)):
        with contextlib.suppress(subprocess.CalledProcessError):
            export(clone, commit, other.decode().removesuffix(".json") + ".json", folder)


def validator(path):
    def retrieve(uri):
        name = uri.rpartition("/")[2].removesuffix(".json")
        return json.loads((path.parent / f"{name}.json").read_bytes())

    schema = json.loads(path.read_bytes())
    return jsonschema_rs.validator_for(schema, retriever=retrieve, validate_formats=True)


def examples(clone, commit, name):
    folder = f"src/test/{name.removesuffix('.json')}/"
    for path in git(clone, "ls-tree", "-z", "--name-only", commit, folder).decode().split("\0"):
        with contextlib.suppress(ValueError, yaml.YAMLError, subprocess.CalledProcessError):
            text = git(clone, "show", f"{commit}:{path}").decode("utf-8-sig")
            if path.endswith((".yaml", ".yml")):
                yield path, json.loads(json.dumps(yaml.load(text, Yaml)))
            elif path.endswith(".toml"):
                yield path, json.loads(json.dumps(tomllib.loads(text), default=str))
            elif path:
                yield path, json.loads(text)


class Shapes:
    """Whether two schemas differ only in arrangement, and in optional members of open objects."""

    def __init__(self, old, new):
        self.roots = old, new
        self.seen = set()

    def followed(self, schema, root):
        while isinstance(schema, dict):
            words = set(schema) & (ONE | LISTS | MAPS | PLAIN) - {"$schema"}
            if words == {"allOf"} and len(schema["allOf"]) == 1:
                schema = schema["allOf"][0]
            elif words == {"$ref"} and schema["$ref"].startswith("#"):
                steps = schema["$ref"].split("/")[1:]
                schema = root
                for step in steps:
                    schema = schema[int(step) if isinstance(schema, list) else step]
            else:
                break
        return schema

    def agree(self, old, new):
        old, new = self.followed(old, self.roots[0]), self.followed(new, self.roots[1])
        old, new = ({} if each is True else each for each in (old, new))
        if isinstance(old, list) and isinstance(new, list):
            return len(old) == len(new) and all(map(self.agree, old, new))
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return old == new
        if (id(old), id(new)) in self.seen and old:
            return True
        self.seen.add((id(old), id(new)))
        return all(self.keyword_agrees(word, old, new) for word in {*old, *new})

    def keyword_agrees(self, word, old, new):
        absent = {} if word in MAPS else True if word == "additionalProperties" else None
        before, after = old.get(word, absent), new.get(word, absent)
        if word in MAPS:
            is_open = word == "properties" and old.get("additionalProperties", True) in (True, {})
            fits = set(before) <= set(after) if is_open else set(before) == set(after)
            return fits and all(self.agree(before[name], after[name]) for name in before)
        if word == "$ref" and before == after and before.startswith("#"):
            return self.agree({word: before}, {word: after})
        if word in ONE | LISTS:
            return self.agree(before, after)
        if word in ("enum", "required", "type") and type(before) is type(after) is list:
            return sorted(map(json.dumps, before)) == sorted(map(json.dumps, after))
        return word not in PLAIN or before == after


def label(clone, commit, folder):
    changed = git(
        clone,
        "diff",
        "--name-only",
        "--no-renames",
        "--diff-filter=M",
        f"{commit}~",
        commit,
        "--",
        SCHEMAS,
    )
    names = [Path(path).name for path in changed.decode().split("\n") if path.endswith(".json")]
    broken, is_harmless = [], True
    for name in names:
        export(clone, f"{commit}~", name, folder / "old")
        export(clone, commit, name, folder / "new")
        paths = folder / "old" / name, folder / "new" / name
        try:
            roots = [json.loads(path.read_bytes()) for path in paths]
            is_harmless &= Shapes(*roots).agree(*roots)
        except (LookupError, ValueError, RecursionError):
            is_harmless = False
        with contextlib.suppress(ValueError, jsonschema_rs.ReferencingError):
            old, new = map(validator, paths)
            broken += [
                {"schema": name, "file": path, "at": next(new.iter_errors(value)).instance_path}
                for path, value in examples(clone, f"{commit}~", name)
                if old.is_valid(value) and not new.is_valid(value)
            ]
    return {"names": names, "broken": broken, "is_harmless": is_harmless}


def run_gate(program, folder, name):

    command = [program, "diff", f"old/{name}", f"new/{name}", "--direction=backward"]
    command += ["--format=json", *(f"--ref-root={home}=new" for home in HOMES)]
    with (folder / f"{name}.report").open("w+") as report:
        process = subprocess.Popen(command, cwd=folder, stdout=report, stderr=subprocess.DEVNULL)
        _, _, usage = os.wait4(process.pid, 0)
        report.seek(0)
        found = json.loads(report.read() or '{"verdict": "unreadable", "findings": []}')
    return found, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def judge(program, folder):
    labels = json.loads((folder / "labels.json").read_text())
    runs = {name: run_gate(program, folder, name) for name in labels["names"]}
    verdicts = {name: report["verdict"] for name, (report, _, _) in runs.items()}
    worst = min(verdicts.values(), key=["unreadable", "breaking", "undecided", "compatible"].index)
    seconds = sum(each[1] for each in runs.values())
    megabytes = max(each[2] for each in runs.values())
    missed = [each for each in labels["broken"] if verdicts[each["schema"]] == "compatible"]
    facts = {
        worst: True,
        "break a test file": bool(labels["broken"]),
        "break a test file, and pass": bool(missed),
        "harmless": labels["is_harmless"],
        "harmless, and breaking": labels["is_harmless"] and "breaking" in verdicts.values(),
        "too costly": seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES,
    }
    breaks = sum(f["kind"] != "note" for report, _, _ in runs.values() for f in report["findings"])
    print(folder.name, f"{seconds:.2f} s {megabytes:.0f} MB {breaks} findings", end=" ")
    print(*(fact for fact in facts if facts[fact]), labels["names"][:3], *missed[:3], sep="; ")
    return [fact for fact in facts if facts[fact]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("plugwirec", "clone", "work"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("--commits", type=int, default=400)
    parser.add_argument("--skip", type=int, default=0)
    given = parser.parse_args()
    log = git(
        given.clone,
        "log",
        "--first-parent",
        "--no-renames",
        "--diff-filter=M",
        "--format=%h",
        "--",
        f"{SCHEMAS}/*.json",
    )
    counts = Counter()
    for commit in log.decode().split()[given.skip :][: given.commits]:
        folder = given.work / commit
        try:
            if not (folder / "labels.json").exists():
                labels = label(given.clone, commit, folder)
                (folder / "labels.json").write_text(json.dumps(labels))
        except subprocess.CalledProcessError:
            counts["not in the clone"] += 1
            continue
        counts.update(["commits", *judge(given.plugwirec, folder)])
    print(json.dumps(counts, indent=2), file=sys.stderr)


if __name__ == "__main__":
    main()

"""Writes protocols, runs the gate on them, and holds every witness to the oracle."""

import json
from dataclasses import dataclass

from codec_harness import exact
from plugwire import strict_json
from plugwire.oracle import Schema
from support import COMPILER, execute

STRING = {"type": "string"}
INTEGER = {"type": "integer"}
BOOLEAN = {"type": "boolean"}


def record(required=None, /, **optional):
    """An open object."""
    required = required or {}
    return {"type": "object", "properties": required | optional, "required": list(required)}


def envelope(name, payload):
    return record({"type": {"const": name}, "payload": payload})


def message(name, sender, payload=None, **declaration):
    return {name: {"from": sender, "schema": envelope(name, payload or record()), **declaration}}


def write_protocol(folder, messages, types=None, **settings):
    """Messages and types hold their schemas themselves, and each gets a file."""
    folder.mkdir(parents=True, exist_ok=True)

    def file(name, schema):
        (folder / f"{name}.json").write_text(json.dumps(schema, indent=2))
        return f"{name}.json"

    declared = {
        name: each
        | {key: file(f"{key}{i}", each[key]) for key in ("schema", "reply") if key in each}
        for i, (name, each) in enumerate(messages.items())
    }
    named = {name: file(name, schema) for name, schema in (types or {}).items()}
    file(
        "protocol",
        {"name": "notes", "version": "1.0.0", "messages": declared, "types": named, **settings},
    )
    return folder


@dataclass
class Outcome:
    code: int
    report: dict

    @property
    def verdict(self):
        return self.report["verdict"]

    @property
    def findings(self):
        return [each for each in self.report["findings"] if each["kind"] != "note"]

    @property
    def rules(self):
        return sorted(each["rule"] for each in self.findings)

    @property
    def places(self):
        return sorted(
            f"{f['rule']} {f['subject']} {f.get('pointer', '')}".strip() for f in self.findings
        )

    @property
    def notes(self):
        return sorted(each["rule"] for each in self.report["findings"] if each["kind"] == "note")


def compare_files(folder, old, new, *flags):
    """Two schemas or documents, each in a file."""
    for name, content in (("old", old), ("new", new)):
        (folder / f"{name}.json").write_text(json.dumps(content, indent=2, default=float))
    return gate("old.json", "new.json", *flags, cwd=folder)


def gate(*arguments, cwd=None):
    done = execute(COMPILER, "diff", *arguments, "--format", "json", cwd=cwd)
    assert done.returncode in (0, 1, 3) and done.stdout, done.stderr[:3000]
    return Outcome(done.returncode, json.loads(done.stdout, parse_float=strict_json.loads))


def assert_witness(finding, old, new):
    """`old` and `new` are oracles. None stands for a side without that message."""
    sender, receiver = (old, new) if finding["direction"] == "backward" else (new, old)
    assert sender.fault(finding["witness"]) is None, finding
    if receiver and finding["kind"] != "undecided":
        accepted = receiver.fault(finding["witness"]) is None
        assert accepted == (finding["kind"] == "lost"), finding


def oracle_of(messages, subject):
    name, is_reply, _ = subject.partition(".reply")
    schema = messages.get(name, {}).get("reply" if is_reply else "schema")
    return None if schema is None else Schema(schema)


def compare(folder, old, new, *flags, both=None, then=None, now=None):
    """Two sets of messages. The other settings are for both versions, the old, and the new."""
    outcome = gate(
        write_protocol(folder / "old", old, **(both or {}) | (then or {})),
        write_protocol(folder / "new", new, **{"version": "1.1.0"} | (both or {}) | (now or {})),
        *flags,
    )
    for finding in outcome.findings:
        assert ("witness" in finding) == (finding["kind"] in ("refused", "lost")), finding
        if "witness" in finding and finding["rule"] != "message-turned":
            assert_witness(finding, *(oracle_of(side, finding["subject"]) for side in (old, new)))
    return outcome


def compare_many(folder, pairs, *flags):
    """The findings on each pair of schemas, from one run: they are the types of two protocols."""
    types = {f"s{index}": f"s{index}.json" for index in range(len(pairs))}
    manifest = {"name": "many", "version": "1.0", "messages": {}, "types": types}
    for side, name in enumerate(("old", "new")):
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / "protocol.json").write_text(json.dumps(manifest))
        for index, pair in enumerate(pairs):
            (folder / name / f"s{index}.json").write_text(exact(pair[side]))
    found = [[] for _ in pairs]
    for finding in gate(folder / "old", folder / "new", *flags).report["findings"]:
        found[int(finding["subject"][1:])].append(finding)
    return found


def verdict_on(findings, direction):
    kinds = {each["kind"] for each in findings if each["direction"] == direction}
    return "breaking" if kinds - {"undecided"} else "undecided" if kinds else "compatible"

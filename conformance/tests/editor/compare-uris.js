// Holds our Uri to vscode-uri on seeded texts, and prints how many results were no error.
"use strict";

const assert = require("node:assert");
const { URI } = require("vscode-uri");
const { Uri } = require("../../plugwire/adapters/vscode/values/uri.cjs");

const STARTS = ["", "/", "//", "file:", "file://", "file:///", "HTTP://", "https://", "x+y:", "é:"];
const PIECES = [
  ..."/// ?#@::[]%&=+!'(*~._-\\aZ7é😀",
  "C:",
  "..",
  "%20",
  "%C3%A9",
  "%C3",
  "%zz",
  "%2F",
];
const PARTS = ["scheme", "authority", "path", "query", "fragment"];

let seed = 1;
const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
const text = () => Array.from({ length: pick([0, 1, 2, 4, 9]) }, () => pick(PIECES)).join("");

function outcome(make) {
  try {
    const uri = make();
    const texts = [JSON.stringify(uri), uri.fsPath, uri.toString(true), uri.toString()];
    return [...PARTS.map((part) => uri[part]), ...texts, JSON.stringify(uri)];
  } catch {
    return null;
  }
}

let count = 0;
for (let round = 0; round < Number(process.argv[2] ?? 4000); round++) {
  const given = pick(STARTS) + text();
  const change = { [pick(PARTS)]: pick([null, undefined, text(), `/${text()}`]) };
  for (const make of [
    (kind) => kind.parse(given),
    (kind) => kind.parse(given, true),
    (kind) => kind.file(given),
    (kind) => kind.parse(given).with(change),
    (kind) => kind.from({ ...change, scheme: change.scheme ?? "x" }),
  ]) {
    const [ours, theirs] = [Uri, URI].map((kind) => outcome(() => make(kind)));
    assert.deepStrictEqual([given, change, `${make}`, ours], [given, change, `${make}`, theirs]);
    count += Boolean(ours);
  }
}
console.log(count);

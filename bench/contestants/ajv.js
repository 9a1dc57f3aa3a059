// Node with Ajv, from bytes: ajv.js SCHEMA. Each line of input is a request, and gets one answer.
"use strict";
const { isUtf8 } = require("node:buffer");
const fs = require("node:fs");
const readline = require("node:readline");
const { validatorsOf } = require("./validator");

const validatorOf = validatorsOf(process.argv[2]);
/** @type {{bytes: Buffer, validate: (value: unknown) => unknown}[]} */
let lines = [];

/** @param {unknown[]} [values] */
function decodeAll(values) {
  let taken = 0;
  for (const { bytes, validate } of lines) {
    const value = isUtf8(bytes) ? JSON.parse(bytes.toString()) : undefined;
    if (validate(value)) {
      taken++;
      values?.push(value);
    }
  }
  return taken;
}

/** @param {{load?: string, types: string[], repeat: number}} request */
function answer({ load, types, repeat }) {
  if (load) {
    /** @type {unknown[]} */
    const values = [];
    const texts = fs.readFileSync(load, "utf8").split("\n");
    lines = types.map((type, i) => ({ bytes: Buffer.from(texts[i]), validate: validatorOf(type) }));
    decodeAll(values);
    return values;
  }
  const before = process.cpuUsage();
  for (let i = 0; i < repeat; i++) {
    decodeAll();
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) * 1000;
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify(answer(JSON.parse(line))));
});

// validate_file.js SCHEMA FILE: Ajv on JSON Lines in large reads, which is faster than readline.
"use strict";
const { isUtf8 } = require("node:buffer");
const fs = require("node:fs");
const { validatorsOf } = require("./validator");

const validate = validatorsOf(process.argv[2])("#");
const file = fs.openSync(process.argv[3], "r");
const buffer = Buffer.alloc(1 << 20);
let valid = 0;
let invalid = 0;

for (let kept = 0, size; (size = fs.readSync(file, buffer, kept, buffer.length - kept, null)); ) {
  const filled = kept + size;
  const whole = buffer.lastIndexOf("\n", filled - 1) + 1;
  const sound = isUtf8(buffer.subarray(0, whole));
  // Line by line, so that one foreign character does not make all of the text two bytes wide.
  for (let at = 0, end; at < whole; at = end + 1) {
    end = buffer.indexOf(10, at);
    if (sound && validate(JSON.parse(buffer.toString("utf8", at, end)))) {
      valid++;
    } else {
      invalid++;
    }
  }
  kept = buffer.copy(buffer, 0, whole, filled);
}
console.error(`${valid} valid, ${invalid} invalid`);

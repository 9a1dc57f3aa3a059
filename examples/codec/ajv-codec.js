// A codec on Ajv, for any protocol folder. It speaks the line protocol of spec/codec.md:
//
//   plugwire test codehydra --role codec -- node examples/codec/ajv-codec.js schemas/codehydra/v1
//
// Its numbers are doubles, so it gets a warning where a vector needs exact ones.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { pathToFileURL } = require("node:url");

/** @param {URL} url */
function readJson(url) {
  return JSON.parse(fs.readFileSync(url, "utf8").replace(/^\uFEFF/, ""));
}

/**
 * @param {URL} manifest
 * @param {string} type
 * @returns {string | undefined} the type's schema, as protocol.json names it
 */
function referenceOf(manifest, type) {
  const { messages, types = {} } = readJson(manifest);
  const call = type.endsWith(".reply") ? messages[type.slice(0, -".reply".length)] : undefined;
  return messages[type]?.schema ?? call?.reply ?? types[type];
}

/** @param {URL} schema */
function compile(schema) {
  const draft = readJson(schema).$schema ?? "";
  const { default: Ajv } = draft.includes("draft-07")
    ? require("ajv")
    : draft.includes("2019-09")
      ? require("ajv/dist/2019")
      : require("ajv/dist/2020");
  const ajv = new Ajv({
    strict: false,
    validateFormats: false,
    ownProperties: true,
    loadSchema: async (uri) => readJson(new URL(uri)),
  });
  return ajv.compileAsync({ $ref: schema.href });
}

/**
 * JSON.parse silently keeps the last of two members of one name.
 * @param {string} text well-formed JSON
 */
function refuseRepeatedNames(text) {
  /** @type {Set<string>[]} */
  const open = [];
  for (const [token, string, colon] of text.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/gs)) {
    if (token === "{") {
      open.push(new Set());
    } else if (token === "}") {
      open.pop();
    } else if (colon) {
      const names = open[open.length - 1];
      if (names.size === names.add(JSON.parse(string)).size) {
        throw new SyntaxError(`the name ${string} is given twice`);
      }
    }
  }
}

/**
 * @param {import("ajv").ValidateFunction} validate
 * @param {string} line
 */
function answer(validate, line) {
  let value;
  try {
    value = JSON.parse(line);
    refuseRepeatedNames(line);
  } catch (error) {
    return { ok: false, error: { pointer: "", reason: String(error) } };
  }
  const fault = validate(value) ? undefined : validate.errors?.[0];
  return fault
    ? { ok: false, error: { pointer: fault.instancePath, reason: fault.message } }
    : { ok: true, value };
}

async function main() {
  const [folder, type] = process.argv.slice(2);
  const manifest = type && pathToFileURL(path.join(folder, "protocol.json"));
  const reference = manifest && referenceOf(manifest, type);
  if (!reference) {
    console.error(
      "usage: node ajv-codec.js PROTOCOL_FOLDER TYPE, where the protocol has that type",
    );
    process.exit(2);
  }
  const validate = await compile(new URL(reference, manifest));
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (line.trim()) {
      console.log(JSON.stringify(answer(validate, line)));
    }
  }
}

main();

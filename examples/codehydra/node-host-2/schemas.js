// Checks payloads against the profile's own schemas, with Ajv.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { Ajv2020 } = require("ajv/dist/2020");

const FOLDER = path.join(__dirname, "../../../schemas/codehydra");
const BASE = "file:///codehydra/";

const ajv = new Ajv2020({ strict: false, validateSchema: false });
for (const version of ["v1", "v2"]) {
  for (const name of fs.readdirSync(path.join(FOLDER, version))) {
    if (name.endsWith(".json") && name !== "protocol.json") {
      ajv.addSchema(require(path.join(FOLDER, version, name)), `${BASE}${version}/${name}`);
    }
  }
}

/** @type {Record<string, {from: string, schema: string, reply?: string}>} */
const messages = require(path.join(FOLDER, "v2/protocol.json")).messages;

/**
 * Where and why the payload is invalid; undefined if it is valid.
 * @param {string} file As protocol.json names it.
 * @param {unknown[]} payload
 */
function faultOf(file, payload) {
  if (ajv.validate(new URL(file, `${BASE}v2/`).href, payload)) {
    return undefined;
  }
  const [{ instancePath, message }] = ajv.errors ?? [];
  // A fault of the whole array is one of its length, and so of the argument.
  return `at ${instancePath || "/1"}: ${message}`;
}

module.exports = { faultOf, messages };

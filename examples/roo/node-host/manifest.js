// Which extensions a folder holds, and which of those may run.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const semver = require("semver");
const wire = require("../../agent/wire/wire.js").wireOf("roo");

/** @typedef {Record<string, any>} Members */

/** @param {Members} manifest @returns {Members[]} */
const detectorsOf = (manifest) => manifest.contributes?.errorDetectors ?? [];

/** Throws unless the extension is fit to start. @param {Members} manifest */
function check(manifest) {
  const fault = wire.faultOf("manifest.json", manifest);
  if (fault) {
    throw new Error(`${fault.instancePath} ${fault.message}`);
  }
  const { main, command, engines } = manifest;
  const ids = detectorsOf(manifest).map((each) => each.id);
  if (!main === !command || (main && (path.isAbsolute(main) || main.split("/").includes("..")))) {
    throw new Error("it needs either a command, or a main inside its folder");
  }
  if (new Set(ids).size < ids.length) {
    throw new Error("two detectors share an id");
  }
  if (!semver.satisfies(wire.protocol.constants.api_version, engines.rooCode)) {
    throw new Error(`it needs the API ${engines.rooCode}`);
  }
}

/** @param {string} parent Has a folder for each extension. */
function readManifests(parent) {
  /** @type {Map<string, Members>} */
  const manifests = new Map();
  for (const name of fs.readdirSync(parent)) {
    const file = path.resolve(parent, name, "package.json");
    try {
      const manifest = JSON.parse(fs.readFileSync(file, "utf8"));
      check(manifest);
      manifests.set(path.dirname(file), manifest);
    } catch (error) {
      console.error(`${file} is left out: ${error}`);
    }
  }
  return manifests;
}

module.exports = { detectorsOf, readManifests, wire };

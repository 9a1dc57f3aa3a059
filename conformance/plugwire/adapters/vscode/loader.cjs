// Makes "vscode" importable from CommonJS and from ES modules.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { absent, guard } = require("./guard.cjs");

let hooksRegistered = false;

/** @type {(name: string) => unknown} */
let exported = () => undefined;

/**
 * @param {Record<string, any>} api
 * @param {import("./guard.cjs").Lacking} lacking
 */
function guardVscode(api, lacking) {
  for (const [name, member] of Object.entries(api)) {
    if (member && typeof member === "object" && Object.isExtensible(member)) {
      guard(member, `vscode.${name}`, lacking);
    }
  }
  guard(api.Uri, "vscode.Uri", lacking);
  guard(api, "vscode", lacking);
}

/**
 * @param {Record<string, any>} api
 * @param {import("./guard.cjs").Lacking} lacking
 */
function provideVscode(api, lacking) {
  // With this mark, TypeScript's and Babel's import helpers use the object itself, not a copy.
  Object.defineProperties(api, { __esModule: { value: true }, default: { value: api } });
  exported = (name) => (Object.hasOwn(api, name) ? api[name] : absent(`vscode.${name}`, lacking));

  // VS Code itself patches this private function; there is no public one before Node 22.
  const internals = /** @type {any} */ (Module);
  const original = internals._load;
  /** @type {(request: string, ...rest: unknown[]) => unknown} */
  internals._load = (request, ...rest) =>
    request === "vscode" ? api : original.call(Module, request, ...rest);
}

/** @param {string} file */
function isEsModule(file) {
  if (/\.[cm]js$/.test(file)) {
    return file.endsWith(".mjs");
  }
  for (let folder = path.dirname(file); ; folder = path.dirname(folder)) {
    const manifest = path.join(folder, "package.json");
    if (fs.existsSync(manifest)) {
      return require(manifest).type === "module";
    }
    if (folder === path.dirname(folder)) {
      return false;
    }
  }
}

/**
 * @param {string} file
 * @returns {Promise<any>}
 */
async function load(file) {
  const isModule = isEsModule(file);
  // Hooks cost a thread, so CommonJS that imports no ES module goes without.
  if (!hooksRegistered && (isModule || /\bimport\s*\(/.test(fs.readFileSync(file, "utf8")))) {
    Module.register(pathToFileURL(path.join(__dirname, "hooks.mjs")));
    hooksRegistered = true;
  }
  return isModule ? import(pathToFileURL(file).href) : require(file);
}

module.exports = {
  guardVscode,
  load,
  provideVscode,
  /** @param {string} name */
  exportedMember: (name) => exported(name),
};

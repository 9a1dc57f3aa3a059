// Makes "vscode" importable from CommonJS and from ES modules.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** @type {Record<string, any>} */
let provided = {};

/** @param {Record<string, any>} api */
function provideVscode(api) {
  provided = api;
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
  if (isModule || /\bimport\s*\(/.test(fs.readFileSync(file, "utf8"))) {
    // Each time, since a shim may have added names.
    const data = Object.keys(provided);
    Module.register(pathToFileURL(path.join(__dirname, "hooks.mjs")), { data });
  }
  return isModule ? import(pathToFileURL(file).href) : require(file);
}

module.exports = { load, provideVscode, provided: () => provided };

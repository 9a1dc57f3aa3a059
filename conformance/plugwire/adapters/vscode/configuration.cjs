// Settings: the manifest's defaults, and above them those of --setting.
"use strict";

const { noteUse } = require("./surface.cjs");
const { EventEmitter } = require("./values/events.cjs");

/** Settings that have a default in VS Code, and none here. */
const EDITORS_OWN = /^(editor|files|search|window|workbench|terminal|explorer|debug|git)\./;

/**
 * What VS Code gives a declared setting that has no default.
 * @type {Record<string, unknown>}
 */
const EMPTY_VALUES = { boolean: false, integer: 0, number: 0, string: "", array: [], object: {} };

/**
 * A value is JSON if it can be, unless the manifest says that the setting is a string.
 * @param {string} text
 * @param {unknown} type
 */
function parseSetting(text, type) {
  try {
    return type === "string" ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

/**
 * @param {any} tree
 * @param {string} key
 */
function lookUp(tree, key) {
  return key
    .split(".")
    .filter(Boolean)
    .reduce((node, step) => (node && Object.hasOwn(node, step) ? node[step] : undefined), tree);
}

/** @param {Iterable<[string, unknown]>} settings */
function toTree(settings) {
  /** @type {Record<string, any>} */
  const tree = {};
  for (const [key, value] of settings) {
    const steps = key.split(".");
    const last = steps.pop() ?? "";
    let node = tree;
    for (const step of steps) {
      const isBranch = Object.hasOwn(node, step) && node[step] && typeof node[step] === "object";
      node = isBranch ? node[step] : (node[step] = {});
    }
    node[last] = structuredClone(value);
  }
  return tree;
}

class Configuration {
  /**
   * @param {Record<string, any>} manifest
   * @param {Record<string, string>} given
   */
  constructor(manifest, given) {
    const { configuration = [], configurationDefaults = {} } = manifest.contributes ?? {};
    /** @type {Record<string, any>} */
    const declared = Object.assign({}, ...[configuration].flat().map((each) => each?.properties));
    /** @type {Map<string, unknown>} */
    this.defaults = new Map();
    for (const [key, schema] of Object.entries(declared)) {
      const empty = EMPTY_VALUES[[schema?.type].flat()[0]] ?? null;
      this.defaults.set(key, schema?.default === undefined ? empty : schema.default);
    }
    for (const [key, value] of Object.entries(configurationDefaults)) {
      this.defaults.set(key, value);
    }
    /** @type {Map<string, unknown>} */
    this.chosen = new Map(
      Object.entries(given).map(([key, text]) => [key, parseSetting(text, declared[key]?.type)]),
    );
    this.changes = new EventEmitter();
  }

  /** @param {string | null} [section] */
  view(section) {
    /** @param {string} key */
    const whole = (key) => (section ? `${section}.${key}` : key);
    const values = lookUp(toTree([...this.defaults, ...this.chosen]), section ?? "");
    return {
      ...(typeof values === "object" ? values : {}),
      /** @type {(key: string, fallback?: unknown) => unknown} */
      get(key, fallback) {
        const value = lookUp(values, key);
        if (value === undefined && fallback === undefined && EDITORS_OWN.test(whole(key))) {
          noteUse(`the setting ${whole(key)}`);
        }
        return value === undefined ? fallback : value;
      },
      /** @param {string} key */
      has: (key) => lookUp(values, key) !== undefined,
      /** @param {string} key */
      inspect: (key) => ({
        key: whole(key),
        defaultValue: lookUp(toTree(this.defaults), whole(key)),
        globalValue: lookUp(toTree(this.chosen), whole(key)),
      }),
      /** @type {(key: string, value: unknown) => Promise<void>} */
      update: async (key, value) => this.update(whole(key), value),
    };
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  update(key, value) {
    if (value === undefined) {
      this.chosen.delete(key);
    } else {
      this.chosen.set(key, value);
    }
    this.changes.fire({
      /** @param {string} section */
      affectsConfiguration: (section) =>
        `${key}.`.startsWith(`${section}.`) || section.startsWith(`${key}.`),
    });
  }
}

module.exports = { Configuration };

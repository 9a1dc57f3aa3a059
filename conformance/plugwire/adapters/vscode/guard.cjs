// Names the members that an extension asks for and the stand-in lacks.
"use strict";

/** @typedef {(member: string) => void} Lacking */

// The language and bundlers look for these on any object.
const PROBES = new Set(["then", "toJSON", "default", "__esModule", "inspect", "nodeType"]);

/**
 * @param {string} member
 * @param {Lacking} lacking
 * @returns {never}
 */
function refuse(member, lacking) {
  lacking(member);
  throw new Error(`Plugwire's stand-in for VS Code lacks ${member}`);
}

/**
 * The trap is the object's prototype, so it survives bundlers that copy a module's members.
 * @template {object} T
 * @param {T} object
 * @param {string} name
 * @param {Lacking} lacking
 * @returns {T}
 */
function guard(object, name, lacking) {
  const trap = new Proxy(Object.create(Object.getPrototypeOf(object)), {
    get(base, key, receiver) {
      const isKnown = typeof key === "symbol" || key in base || PROBES.has(key);
      return isKnown ? Reflect.get(base, key, receiver) : refuse(`${name}.${key}`, lacking);
    },
  });
  return Object.setPrototypeOf(object, trap);
}

/**
 * For an ES module's import, which must have a value before anybody knows whether it is used.
 * @param {string} member
 * @param {Lacking} lacking
 */
function absent(member, lacking) {
  const use = () => refuse(member, lacking);
  return new Proxy(function () {}, { get: use, apply: use, construct: use });
}

module.exports = { absent, guard };

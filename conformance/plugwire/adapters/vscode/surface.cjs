// Fills in the members of the API that the stand-in does not carry out, and tells of their use.
//
// surface.json has their types. `(a,b) T` is a function, `promise T` a thenable, and a name one of
// its enums, classes or shapes. `undefined` stands for any type that allows that.
"use strict";

const { Disposable } = require("./values/events.cjs");

/**
 * @typedef {Record<string, string>} Members
 * @typedef {{extends?: string, parameters: string, statics: Members, members: Members}} Class
 * @type {{version: string, enums: Record<string, Record<string, any>>, classes: Record<string, Class>, shapes: Record<string, Members>}}
 */
const surface = JSON.parse(require("node:fs").readFileSync(`${__dirname}/surface.json`, "utf8"));

/** Events that VS Code fires although its user does nothing. */
const EXPECTED_EVENTS = ["Webview.onDidReceiveMessage"];
/** The language, bundlers and debuggers look for these on any object. */
const PROBES = ["then", "toJSON", "default", "__esModule", "inspect", "nodeType"];

const told = new Set();
/** @type {(member: string, isHarmless: boolean) => void} */
let tell = () => {};
/** @type {Record<string, any>} */
let classes = {};

/**
 * @param {typeof tell} listener
 * @param {Record<string, any>} known The API's classes.
 */
function begin(listener, known) {
  [tell, classes] = [listener, known];
}

/**
 * @param {string} member
 * @param {boolean} [isHarmless] Whether VS Code could have done the same, with an idle user.
 */
function noteUse(member, isHarmless = false) {
  if (!told.has(member)) {
    told.add(member);
    tell(member, isHarmless);
  }
}

/** @type {(type: string) => string[] | undefined} */
const signature = (type) => /^\((.*?)\) (.*)$/.exec(type)?.slice(1);

/**
 * The emptiest value of a type.
 * @param {string} type
 * @param {Record<string, unknown>} [given] By name, the arguments of the call that asks for it.
 * @returns {any}
 */
function blank(type, given = {}) {
  if (type.startsWith("promise ")) {
    return Promise.resolve(blank(type.slice("promise ".length), given));
  }
  if (type in surface.shapes) {
    const kept = Object.entries(given).filter(
      ([name, value]) => name in surface.shapes[type] && value !== undefined,
    );
    return complete(Object.fromEntries(kept), type, { isBlank: true });
  }
  /** @type {Record<string, () => unknown>} */
  const makers = {
    string: () => "",
    number: () => 0,
    boolean: () => false,
    list: () => [],
    Disposable: () => new Disposable(() => {}),
    Uri: () => classes.Uri.file("/"),
  };
  return makers[type]?.() ?? Object.values(surface.enums[type] ?? {})[0];
}

/**
 * A call is harmless if it gives no information, and a property if it can be empty in VS Code too.
 * @param {string} type
 * @param {string} member
 */
function isHarmless(type, member) {
  const result = signature(type)?.[1];
  if (result !== undefined) {
    const isIdle = ["void", "promise void", "Disposable"].includes(result);
    return isIdle || result in surface.shapes || member.endsWith(".dispose");
  }
  const isTelling = ["string", "number", "any"].includes(type) || type in surface.classes;
  return !isTelling && !EXPECTED_EVENTS.includes(member);
}

/**
 * @param {string} type
 * @param {() => void} note
 * @returns {PropertyDescriptor}
 */
function describe(type, note) {
  const [parameters, result] = signature(type) ?? (type === "event" ? ["", "Disposable"] : []);
  if (result !== undefined) {
    /** @param {unknown[]} args */
    const value = (...args) => {
      note();
      const named = parameters.split(",").map((name, at) => [name, args[at]]);
      return blank(result, Object.fromEntries(named));
    };
    return { value, writable: true };
  }
  const values = new WeakMap();
  return {
    get() {
      if (!values.has(this)) {
        note();
        values.set(this, blank(type));
      }
      return values.get(this);
    },
    set(value) {
      values.set(this, value);
    },
  };
}

/**
 * Gives an object the members that it lacks.
 * @template {object} T
 * @param {T} object
 * @param {string} name Of its shape.
 * @param {{members?: Members, isBlank?: boolean}} [options] If the whole object is blank, the call
 *   that made it has been noted, and its harmless members need not be.
 * @returns {T & Record<string, any>}
 */
function complete(object, name, { members = surface.shapes[name], isBlank = false } = {}) {
  for (const [key, type] of Object.entries(members).filter(([key]) => !(key in object))) {
    const member = `${name}.${key}`;
    const harmless = isHarmless(type, member);
    const note = () => void ((harmless && isBlank) || noteUse(member, harmless));
    const descriptor = { ...describe(type, note), enumerable: true, configurable: true };
    Object.defineProperty(object, key, descriptor);
  }
  return object;
}

/**
 * A value of unknown type, which can be called, constructed, extended and looked into.
 * @returns {any}
 */
function anything() {
  /** @type {Record<symbol, unknown>} */
  const symbols = { [Symbol.iterator]: () => [].values(), [Symbol.toPrimitive]: () => "" };
  /** @type {any} */
  const value = new Proxy(function () {}, {
    construct: (_, __, wanted) => (wanted === value ? anything() : Object.create(wanted.prototype)),
    apply: () => anything(),
    get(/** @type {any} */ target, key) {
      if (typeof key === "symbol" || PROBES.includes(key)) {
        return symbols[/** @type {symbol} */ (key)];
      }
      return key in target ? target[key] : (target[key] = anything());
    },
  });
  return value;
}

/**
 * For an extension that may know more of the API than we do. The trap is the object's prototype,
 * so it survives bundlers that copy a module's members.
 * @param {object} object
 * @param {string} name
 * @param {() => unknown} make Gives the value of a name that it lacks.
 */
function watchUnknown(object, name, make) {
  const trap = new Proxy(Object.create(Object.getPrototypeOf(object)), {
    get(base, key, receiver) {
      if (typeof key === "symbol" || key in base || PROBES.includes(key)) {
        return Reflect.get(base, key, receiver);
      }
      noteUse(`${name}.${key}`);
      return make();
    },
  });
  Object.setPrototypeOf(object, trap);
}

module.exports = { anything, begin, complete, noteUse, surface, watchUnknown };

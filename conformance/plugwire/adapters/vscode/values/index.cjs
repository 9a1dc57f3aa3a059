// The API's classes and enums, which need no editor.
"use strict";

const { complete, surface } = require("../surface.cjs");
const { records } = require("./records.cjs");

/** @type {Record<string, any>} */
const written = {
  ...require("./edits.cjs"),
  ...require("./events.cjs"),
  ...require("./places.cjs"),
  ...require("./texts.cjs"),
  ...require("./uri.cjs"),
};

/** @type {Record<string, any>} */
const values = {};

for (const [name, { statics, members }] of Object.entries(surface.classes)) {
  const made = complete(written[name] ?? records[name], name, { members: statics });
  const methods = Object.entries(members).filter(([, type]) => type.startsWith("("));
  complete(made.prototype, name, { members: Object.fromEntries(methods) });
  // Code that is compiled to ES5 calls the class that it extends, which VS Code allows.
  values[name] = new Proxy(made, {
    apply: (target, self, args) => Reflect.construct(target, args, self?.constructor ?? target),
  });
}

for (const [name, members] of Object.entries(surface.enums)) {
  const numbered = Object.entries(members).filter(([, value]) => typeof value === "number");
  values[name] = { ...Object.fromEntries(numbered.map((each) => each.reverse())), ...members };
}

module.exports = { values };

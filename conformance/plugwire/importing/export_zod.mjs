// Writes the JSON Schema of a module's exports of zod or TypeBox. It runs on the user's own Node.
// usage: node export_zod.mjs MODULE OUTPUT

import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [source, output] = process.argv.slice(2);
const installed = createRequire(source);

/** @param {string} name */
const reference = (name) => `#/$defs/${encodeURIComponent(name)}`;

/** @returns {Promise<Record<string, any>>} */
async function load() {
  const url = pathToFileURL(source).href;
  if (!/\.[cm]?ts$/.test(source)) {
    return import(url);
  }
  try {
    installed.resolve("tsx");
  } catch {
    if ("typescript" in process.features && process.features.typescript) {
      return import(url);
    }
    console.error(
      "this Node.js cannot run TypeScript; `npm install -D tsx`, or give the built file",
    );
    process.exit(1);
  }
  return installed("tsx/esm/api").tsImport(url, url);
}

/** @param {[string, any][]} named */
function ofZod(named) {
  const { registry, toJSONSchema } = installed("zod/v4/core");
  const all = registry();
  for (const [id, schema] of named) {
    if (!all.has(schema)) {
      all.add(schema, { id });
    }
  }
  // What a receiver takes: members with defaults are optional, and further members are allowed.
  const options = {
    io: "input",
    unrepresentable: "any",
    uri: (/** @type {string} */ id) => `/${id}`,
  };
  const { schemas } = toJSONSchema(all, options);
  for (const [id, schema] of Object.entries(schemas)) {
    schema.$id = `/${id}`;
  }
  for (const [id, schema] of named) {
    schemas[id] ??= { $ref: `/${all.get(schema).id}` };
  }
  return schemas;
}

/** These are JSON Schemas already. @param {[string, any][]} named */
function ofTypeBox(named) {
  const names = new Map(named.map(([name, schema]) => [JSON.stringify(schema), name]));
  /** @type {(key: string, value: any) => any} */
  const refer = (key, value) => {
    const name = key && value && !value.$id && isTypeBox(value) && names.get(JSON.stringify(value));
    return name ? { $ref: reference(name) } : value;
  };
  return Object.fromEntries(
    named.map(([name, schema]) => [
      name,
      JSON.parse(JSON.stringify(schema, schema.$id ? undefined : refer)),
    ]),
  );
}

/** @param {any} value */
function isTypeBox(value) {
  return typeof value === "object" && (Symbol.for("TypeBox.Kind") in value || "~kind" in value);
}

const loaded = await load();
// Node does not find every name that a CommonJS module exports.
const whole = loaded.default?._zod || loaded.default?._def ? {} : loaded.default;
const exported = Object.entries({ ...whole, ...loaded }).filter(([, each]) => each);
const zod = exported.filter(([, each]) => each._zod?.def);
const definitions = {
  ...(zod.length ? ofZod(zod) : {}),
  ...ofTypeBox(exported.filter(([, each]) => isTypeBox(each))),
};
if (Object.keys(definitions).length === 0) {
  const isOld = exported.some(([, each]) => each._def?.typeName);
  console.error(
    isOld
      ? "its schemas are of zod 3; import from `zod/v4`, or give a file of zod-to-json-schema"
      : "it exports no schema of zod 4 or TypeBox",
  );
  process.exit(1);
}
writeFileSync(output, JSON.stringify({ $defs: definitions }));
// The module may have left a timer or a socket behind.
process.exit(0);

// Resolves `import ... from "vscode"`. An ES module's exports are fixed before it runs.
import { readFile } from "node:fs/promises";

const LOADER = new URL("loader.cjs", import.meta.url).href;

/** @type {string[]} */
let known = [];

/** @param {string[]} names The members of the API. */
export function initialize(names) {
  known = names;
}

/**
 * A name that the API lacks is to be undefined, and not a syntax error.
 * @param {string} source
 */
function namesImportedBy(source) {
  const lists = [...source.matchAll(/\{([^{}]*)\}\s*from\s*["']vscode["']/g)];
  return lists.flatMap(([, list]) => list.match(/(?<=(?:^|,)\s*)[A-Za-z_$][\w$]*/g) ?? []);
}

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, nextResolve) {
  if (specifier !== "vscode") {
    return nextResolve(specifier, context);
  }
  const importer = context.parentURL?.startsWith("file:")
    ? await readFile(new URL(context.parentURL), "utf8")
    : "";
  const names = new Set([...known, ...namesImportedBy(importer)]);
  names.delete("default");
  const source = [
    `import loader from ${JSON.stringify(LOADER)};`,
    "const api = loader.provided();",
    `export const { ${[...names]} } = api;`,
    "export default api;",
  ].join("\n");
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
}

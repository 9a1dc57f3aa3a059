// Resolves `import ... from "vscode"`. An ES module's exports are fixed before it runs, so each
// importer gets a module of its own, which exports every name that its source could mean.
import { readFile } from "node:fs/promises";

const LOADER = new URL("loader.cjs", import.meta.url).href;
const NAME = /[A-Za-z_$][\w$]*/g;

// A module that passes the whole namespace on still has to offer these.
const ALWAYS = [
  ...["authentication", "chat", "commands", "comments", "debug", "env", "extensions", "l10n"],
  ...["languages", "lm", "notebooks", "scm", "tasks", "tests", "version", "window", "workspace"],
  ...[
    "ConfigurationTarget",
    "Disposable",
    "EventEmitter",
    "ExtensionMode",
    "StatusBarAlignment",
    "Uri",
  ],
];

/** @param {string} source */
function namesIn(source) {
  const names = new Set(ALWAYS);
  for (const [, list] of source.matchAll(/\{([^{}]*)\}\s*from\s*["']vscode["']/g)) {
    list.match(NAME)?.forEach((name) => names.add(name));
  }
  // Any capitalised word may be a class, taken off the namespace by destructuring or a dot.
  for (const [name] of source.matchAll(NAME)) {
    if (/^[A-Z][a-z]/.test(name)) {
      names.add(name);
    }
  }
  for (const [, alias] of source.matchAll(/\*\s*as\s+([\w$]+)\s+from\s*["']vscode["']/g)) {
    const escaped = alias.replaceAll("$", "\\$");
    for (const [, name] of source.matchAll(
      new RegExp(`${escaped}\\s*\\??\\.\\s*(${NAME.source})`, "g"),
    )) {
      names.add(name);
    }
  }
  names.delete("then");
  return [...names.add("default")];
}

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, nextResolve) {
  if (specifier !== "vscode") {
    return nextResolve(specifier, context);
  }
  const importer = context.parentURL?.startsWith("file:")
    ? await readFile(new URL(context.parentURL), "utf8")
    : "";
  const lines = namesIn(importer).map(
    (name, index) =>
      `const m${index} = loader.exportedMember("${name}"); export { m${index} as ${name} };`,
  );
  const source = [`import loader from ${JSON.stringify(LOADER)};`, ...lines].join("\n");
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
}

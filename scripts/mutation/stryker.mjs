// Prints Stryker's mutants of the files in the arguments, as JSON.
import { readFileSync } from "node:fs";

const tool = "../../build/mutate/node_modules/@stryker-mutator/instrumenter/dist/src/index.js";
const { Instrumenter } = await import(new URL(tool, import.meta.url).href);

const silent = { debug() {}, info() {}, warn() {}, isDebugEnabled: () => false };
const files = process.argv
  .slice(2)
  .map((name) => ({ name, mutate: true, content: readFileSync(name, "utf8") }));
const options = { plugins: null, excludedMutations: [], ignorers: [] };
const { mutants } = await new Instrumenter(silent).instrument(files, options);
process.stdout.write(JSON.stringify(mutants));

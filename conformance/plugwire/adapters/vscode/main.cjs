// Runs one unmodified extension under a stand-in for the `vscode` module, and is its driver.
// usage: node main.cjs PLAN_FILE
"use strict";

const diagnostics = require("node:diagnostics_channel");
const fs = require("node:fs");
const path = require("node:path");
const { createApi, createContext } = require("./api.cjs");
const { Commands } = require("./commands.cjs");
const { Configuration } = require("./configuration.cjs");
const { Documents } = require("./documents.cjs");
const { Driver } = require("./driver.cjs");
const { callExported } = require("./exports.cjs");
const { guard } = require("./guard.cjs");
const { guardVscode, load, provideVscode } = require("./loader.cjs");
const { createWindow } = require("./window.cjs");

/**
 * @typedef {object} Plan
 * @property {string} folder
 * @property {string} main
 * @property {Record<string, any>} manifest
 * @property {string[]} shims
 * @property {Record<string, string>} settings
 */

/**
 * A shim exports a function that changes the API, or an object to merge into it.
 * @param {Record<string, any>} api
 * @param {Record<string, any>} context
 * @param {any} shim
 */
async function applyShim(api, context, shim) {
  const addition = shim.default ?? shim;
  if (typeof addition === "function") {
    await addition(api, context);
    return;
  }
  for (const [name, member] of Object.entries(addition)) {
    const isNamespace = typeof api[name] === "object" && typeof member === "object";
    api[name] = isNamespace ? Object.assign(api[name], member) : member;
  }
}

async function main() {
  /** @type {Plan} */
  const plan = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
  const driver = await Driver.connect(Number(process.env.PLUGWIRE_DRIVER_PORT));
  /** @param {string} member */
  const lacking = (member) => driver.send({ event: "unsupported", member });

  const commands = new Commands((command, args) =>
    driver.send({ event: "command", command, args }),
  );
  const configuration = new Configuration(plan.manifest, plan.settings);
  const documents = new Documents(
    (path, line) => driver.send({ event: "opened", path, line }),
    lacking,
  );
  commands.register("vscode.open", documents.openByCommand, documents);
  const { window, actions, events } = createWindow(documents, (line) => driver.send(line), lacking);
  const api = createApi(
    process.env.PLUGWIRE_WORKSPACE ?? process.cwd(),
    commands,
    configuration,
    documents,
    window,
    lacking,
  );
  const storage = path.join(path.dirname(process.argv[2]), `storage-${process.pid}`);
  const context = createContext(plan.folder, plan.manifest, storage, lacking);
  provideVscode(api, lacking);
  for (const shim of plan.shims) {
    await applyShim(api, context, await load(shim));
  }
  guardVscode(api, lacking);

  /** @type {any} */
  let extension;
  /** @type {Promise<unknown>} */
  let activation = Promise.resolve();
  driver.serve(["command", "opened", "unsupported", ...events], {
    ...actions,
    call_api: async (action) => callExported(await activation.catch(() => {}), action),
    define_command: (action) => commands.define(action),
    release_command: (action) => commands.release(action.command),
    async deactivate() {
      await activation.catch(() => {});
      // As in VS Code, a failure in one step does not stop the next.
      const steps = [
        () => extension.deactivate?.(),
        ...context.subscriptions.map((/** @type {any} */ each) => () => each.dispose()),
      ];
      await Promise.all(steps.map((step) => (async () => step())().catch(console.error)));
    },
  });

  extension = await load(plan.main);
  extension = "activate" in extension ? extension : (extension.default ?? extension);
  if (typeof extension.activate !== "function") {
    throw new Error(`${plan.main} exports no function \`activate\``);
  }
  // VS Code logs what an extension leaves unhandled, and goes on.
  process.on("unhandledRejection", (reason) => console.error("unhandled rejection:", reason));
  process.on("uncaughtException", (error) => console.error("uncaught exception:", error));
  let hasConnected = false;
  diagnostics.subscribe("net.client.socket", () => (hasConnected = true));
  try {
    activation = (async () => extension.activate(guard(context, "ExtensionContext", lacking)))();
    await activation;
  } catch (error) {
    // In VS Code, what it has set going runs on. Only if that is nothing is there nothing to test.
    console.error("activate() failed:", error);
    setTimeout(() => hasConnected || process.exit(1), 500);
  }
}

main().catch((error) => {
  console.error("the extension could not be loaded:", error);
  // The runner may still be reading an `unsupported` event.
  setTimeout(() => process.exit(1), 100);
});

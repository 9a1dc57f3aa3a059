// Runs one unmodified extension under a stand-in for the `vscode` module, and is its driver.
// usage: node main.cjs PLAN_FILE
"use strict";

const diagnostics = require("node:diagnostics_channel");
const fs = require("node:fs");
const path = require("node:path");
const timers = require("node:timers/promises");
const { createApi, watchBeyond } = require("./api.cjs");
const { Commands } = require("./commands.cjs");
const { Configuration } = require("./configuration.cjs");
const { createContext, createExtensions } = require("./context.cjs");
const { Documents } = require("./documents.cjs");
const { Driver } = require("./driver.cjs");
const { Editors } = require("./editors.cjs");
const { callExported, outcomeOf } = require("./exports.cjs");
const { matcher } = require("./glob.cjs");
const { createLanguages } = require("./languages.cjs");
const { load, provideVscode } = require("./loader.cjs");
const { isForUsers } = require("./palette.cjs");
const { begin } = require("./surface.cjs");
const { values } = require("./values/index.cjs");
const { createWindow } = require("./window.cjs");
const { createWorkspace } = require("./workspace.cjs");

/** Empty for a window without a folder. */
const OPENED = process.env.PLUGWIRE_WORKSPACE ?? process.cwd();
const LOOPBACK = new Set(["localhost", "127.0.0.1", "::1"]);
const MOST_REPORTED = 20;

/**
 * @typedef {object} Plan
 * @property {string} folder
 * @property {string} main
 * @property {Record<string, any>} manifest
 * @property {string[]} shims
 * @property {Record<string, string>} settings
 * @property {string[]} run Commands for after the activation.
 * @property {string[]} skip Patterns of commands that no case is to run unasked.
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

/**
 * @param {Plan} plan
 * @param {(line: import("./driver.cjs").Line) => void} report
 */
function createEditor({ folder, manifest, settings }, report) {
  begin((member, harmless) => report({ event: "unsupported", member, harmless }), values);
  const commands = new Commands((command, args) => report({ event: "command", command, args }));
  const documents = new Documents(manifest);
  const editors = new Editors(documents, (path, line) => report({ event: "opened", path, line }));
  commands.handlers.set("vscode.open", editors.openByCommand.bind(editors));
  const { window, ...parts } = createWindow(editors, report);
  const scratch = path.dirname(process.argv[2]);
  const context = createContext(folder, manifest, path.join(scratch, `storage-${process.pid}`));
  const namespaces = {
    window,
    workspace: createWorkspace(OPENED, new Configuration(manifest, settings), documents),
    languages: createLanguages(documents),
    extensions: createExtensions(context.extension),
    commands: {
      /** @type {(id: unknown, ...args: unknown[]) => Promise<unknown>} */
      executeCommand: (id, ...args) => commands.execute(id, args),
      registerCommand: commands.register.bind(commands),
      /** @type {(id: string, callback: () => unknown, self?: unknown) => unknown} */
      registerTextEditorCommand: (id, callback, self) =>
        commands.register(id, editors.commandOf(callback, self)),
      getCommands: async () => [...commands.handlers.keys()],
    },
  };
  return { api: createApi(namespaces, scratch), commands, context, ...parts };
}

/**
 * Each address only once, and without its query, which may hold a secret.
 * @param {Driver} driver
 */
function reportLocalRequests(driver) {
  const seen = new Set();
  diagnostics.subscribe("http.client.request.start", (/** @type {any} */ { request }) => {
    const [host, path] = [request.getHeader("host"), request.path.split("?")[0]];
    if (LOOPBACK.has(request.host) && !seen.has(host + path) && seen.size < MOST_REPORTED) {
      seen.add(host + path);
      driver.send({ event: "local_request", host, path });
    }
  });
}

async function main() {
  /** @type {Plan} */
  const plan = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
  const driver = await Driver.connect(Number(process.env.PLUGWIRE_DRIVER_PORT));
  const editor = createEditor(plan, (line) => driver.send(line));
  const { api, commands, context } = editor;

  /** @type {any} */
  let extension;
  /** @type {Promise<unknown>} */
  let activation = Promise.resolve();
  /** @type {(id: string, args?: unknown[]) => unknown} */
  const run = (id, args = []) => {
    const handler = commands.handlers.get(id);
    if (!handler) {
      throw new Error(`command '${id}' not found`);
    }
    return handler(...args);
  };
  const events = ["command", "opened", "no_folder", "local_request", "unsupported"];
  driver.serve([...events, ...editor.events], {
    ...editor.actions,
    call_api: async (action) => callExported(await activation.catch(() => {}), action),
    async list_commands() {
      // An extension may wait in `activate` for as long as it is connected.
      await Promise.race([activation.catch(() => {}), timers.setTimeout(1000)]);
      const listed = [...commands.own]
        .filter(([id, handler]) => isForUsers(id, handler, plan.manifest, commands.context))
        .map(([id]) => id);
      return { commands: listed.filter((id) => !plan.skip.some((each) => matcher(each)(id))) };
    },
    run_command({ command, args, accept = 0 }) {
      editor.prompts.toAccept = accept;
      return outcomeOf(() => run(command, args));
    },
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
  if (!OPENED) {
    driver.send({ event: "no_folder" });
  }

  provideVscode(api);
  for (const shim of plan.shims) {
    await applyShim(api, context, await load(shim));
  }
  watchBeyond(api, plan.manifest);
  extension = await load(plan.main);
  extension = "activate" in extension ? extension : (extension.default ?? extension);
  if (typeof extension.activate !== "function") {
    throw new Error(`${plan.main} exports no function \`activate\``);
  }
  // VS Code logs what an extension leaves unhandled, and goes on.
  process.on("unhandledRejection", (reason) => console.error("unhandled rejection:", reason));
  process.on("uncaughtException", (error) => console.error("uncaught exception:", error));
  reportLocalRequests(driver);
  let hasConnected = false;
  diagnostics.subscribe("net.client.socket", () => (hasConnected = true));
  try {
    activation = (async () => extension.activate(context))();
    context.extension.exports = await activation;
    for (const id of plan.run) {
      await run(id);
    }
  } catch (error) {
    // In VS Code, what it has set going runs on. Only if that is nothing is there nothing to test.
    console.error("the activation failed:", error);
    setTimeout(() => hasConnected || process.exit(1), 500);
  }
}

main().catch((error) => {
  console.error("the extension could not be loaded:", error);
  // The runner may still be reading an `unsupported` event.
  setTimeout(() => process.exit(1), 100);
});

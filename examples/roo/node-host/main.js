// A small host. usage: PLUGWIRE_EXTENSIONS=DIR [PLUGWIRE_ALLOW=PERMISSION,...] node main.js
// It takes the actions of spec/roo.md on standard input, or from the runner's driver socket.
"use strict";

const net = require("node:net");
const path = require("node:path");
const { Host } = require("./host.js");
const { wire } = require("./manifest.js");

/** @typedef {import("./manifest.js").Members} Members */

const EVENTS = "version_agreed extension_activated extension_stopped log message approved";
const { env } = process;
if (!env.PLUGWIRE_EXTENSIONS) {
  console.error("set PLUGWIRE_EXTENSIONS to a folder that has a folder for each extension");
  process.exit(2);
}

const port = Number(env.PLUGWIRE_DRIVER_PORT);
const driver = port ? net.connect({ port, host: "127.0.0.1", noDelay: true }) : undefined;
/** @param {Members} line */
const print = (line) => void (driver ?? process.stdout).write(`${JSON.stringify(line)}\n`);
const root = path.resolve(env.PLUGWIRE_WORKSPACE ?? ".");
const host = new Host(root, env.PLUGWIRE_EXTENSIONS, env.PLUGWIRE_ALLOW?.split(",") ?? [], print);

/** @param {string} [name] Without one it is the first. */
function extensionOf(name) {
  const found = host.extensions.find((each) => each.name === (name ?? each.name));
  if (!found) {
    throw new Error(`there is no extension ${name}`);
  }
  return found;
}

async function shutDown() {
  await Promise.all(host.extensions.map((each) => each.deactivate()));
  process.exit(0);
}

/** @type {Record<string, (action: Members) => Members | void | Promise<Members | void>>} */
const actions = {
  run_command: ({ command }) => host.happen(`onCommand:${command}`),
  change_mode({ mode }) {
    host.context.currentMode = mode;
    host.happen(`onModeChange:${mode}`);
  },
  start_task({ taskId, userPrompt, history = [] }) {
    Object.assign(host.context, { taskId, userPrompt, llmInteractionHistory: history });
    host.happen("onTaskStart");
  },
  open_file({ path: file, languageId }) {
    host.context.activeFiles = [...new Set(host.context.activeFiles).add(host.confined(file))];
    host.happen(`onLanguage:${languageId}`);
  },
  analyze: ({ target }) => host.analyze(target),
  async set_enabled({ extension, enabled }) {
    const found = extensionOf(extension);
    found.isEnabled = enabled;
    if (!enabled || found.session?.isOver) {
      await found.deactivate();
    }
    found.wake("onStartup");
  },
  configure: ({ settings }) => host.configure(settings),
  list_problems: () => ({ findings: host.findings }),
  list_queue: () => ({ findings: host.queue }),
  async call({ plugin, method, params = {}, timeout_ms = wire.scaled("detect_timeout_ms") }) {
    const { ready, session } = extensionOf(plugin);
    await ready;
    const absent = { failure: { kind: "gone", message: "it is not running" } };
    return session?.call(method, params, timeout_ms) ?? absent;
  },
  shutdown: () => void setImmediate(shutDown),
};

/** @param {string} text */
async function perform(text) {
  let id = null;
  try {
    const { action, ...members } = JSON.parse(text);
    id = members.id;
    print({ id, ok: true, ...(await actions[action](members)) });
  } catch (error) {
    print({ id, ok: false, error: String(error) });
  }
}

if (driver) {
  driver.on("error", () => {}).on("close", shutDown);
  print({ hello: { format: 1, actions: Object.keys(actions), events: EVENTS.split(" ") } });
}
process.on("SIGTERM", shutDown).on("SIGINT", shutDown);
let unfinished = "";
(driver ?? process.stdin).setEncoding("utf8").on("data", (/** @type {string} */ text) => {
  const lines = (unfinished + text).split("\n");
  unfinished = lines.pop() ?? "";
  lines.filter((line) => line.trim()).forEach(perform);
});
host.happen("onStartup");

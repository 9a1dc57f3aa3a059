// Runs the host on PLUGWIRE_WORKSPACE, or else the current folder, with a driver (spec/driver.md).
// Without PLUGWIRE_DRIVER_PORT the driver's lines are on standard input and output.
"use strict";

const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const readline = require("node:readline");
const { serve } = require("./bridge.js");
const { Desktop } = require("./desktop.js");

const { env } = process;
const driver = env.PLUGWIRE_DRIVER_PORT
  ? net.connect(Number(env.PLUGWIRE_DRIVER_PORT), "127.0.0.1").setNoDelay()
  : undefined;
/** @param {object} line */
const say = (line) => (driver ?? process.stdout).write(`${JSON.stringify(line)}\n`);

const desktop = new Desktop(
  fs.realpathSync(env.PLUGWIRE_WORKSPACE || "."),
  Number(env.PLUGWIRE_TIME_SCALE || 1),
  (event, members) => say({ event, ...members }),
);

/**
 * @param {import("./desktop.js").Message} last
 * @param {number} code
 */
function end(last, code) {
  desktop.peers.forEach((peer) => peer.dismiss(last));
  setTimeout(() => process.exit(code), 200);
}

const shutdown = () => end(desktop.status(false), 0);
const crash = () =>
  end({ type: "error", payload: { code: "desktop_crash", message: "Fatal." } }, 1);

/** @type {Record<string, (action: any) => void>} */
const actions = {
  shutdown,
  crash,
  push_suggestion({ job_id, project_id }) {
    const push = { type: "ai_suggestion_ready", payload: { job_id, project_id } };
    desktop.peers.forEach((peer) => peer.channel.send(push));
  },
  set_preview_command({ command, timeout_ms = desktop.build.timeout }) {
    desktop.build = { command, timeout: timeout_ms };
  },
};

async function main() {
  if (driver) {
    await once(driver, "connect");
    driver.on("error", shutdown).on("end", shutdown);
    const events = ["listening", "version_agreed", "open_diff"];
    say({ hello: { format: 1, actions: Object.keys(actions), events } });
  }
  say({ event: "listening", port: await serve(desktop, Number(env.PLUGWIRE_PORT || 4455)) });
  for await (const line of readline.createInterface(driver ?? process.stdin)) {
    const action = JSON.parse(line);
    actions[action.action](action);
    say({ id: action.id, ok: true });
  }
}

process.on("SIGTERM", shutdown).on("SIGINT", shutdown);
process.on("uncaughtException", (error) => {
  // Its message might quote a payload.
  console.error(error.name, /** @type {NodeJS.ErrnoException} */ (error).code ?? "");
  crash();
});
main();

// Runs the host, with a driver (spec/driver.md) so that the runner can send its commands.
// Without PLUGWIRE_DRIVER_PORT the driver's lines are on standard input and output.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const net = require("node:net");
const { Host } = require("./host.js");

/** @typedef {Record<string, any>} Line */
/** @typedef {Record<string, (action: Line) => Line | void | Promise<Line | void>>} Actions */
/**
 * Adds to the host and its actions, and returns the names of the events that it will send.
 * @typedef {(host: Host, actions: Actions, send: (line: Line) => void) => string[]} Extend
 */

const host = new Host();
let port = 0;
/** @type {import("node:child_process").ChildProcess | undefined} */
let editor;

/** @param {Line} action */
function requestOf({ command, args, attachments = [] }) {
  const withBytes = (/** @type {string} */ _, /** @type {any} */ value) =>
    value?._placeholder === true ? Buffer.from(attachments[value.num], "base64") : value;
  return JSON.parse(JSON.stringify({ command, args }), withBytes);
}

/** @param {import("./host.js").Result} result */
function outcomeOf(result) {
  /** @type {string[]} */
  const attachments = [];
  /** @type {(this: any, name: string, value: unknown) => unknown} */
  function withPlaceholders(name, value) {
    const isBytes = Buffer.isBuffer(this[name]);
    return isBytes
      ? { _placeholder: true, num: attachments.push(this[name].toString("base64")) - 1 }
      : value;
  }
  const plain = JSON.parse(JSON.stringify(result, withPlaceholders));
  return attachments.length > 0 ? { result: plain, attachments } : { result: plain };
}

async function shutDown() {
  if (editor?.kill()) {
    await once(editor, "exit");
  }
  await host.close();
  process.exit(0);
}

/** @type {Actions} */
const actions = {
  send_command: async (action) =>
    outcomeOf(await host.sendCommand(action.workspace, requestOf(action), action.timeout_ms)),
  is_connected: ({ workspace }) => ({ connected: host.pluginOf(workspace) !== undefined }),
  set_path_style({ style }) {
    host.pathStyle = style;
  },
  async start_editor({ command: [program, ...args] }) {
    const env = {
      ...process.env,
      [host.portVariable]: String(port),
      PLUGWIRE_DRIVER_PORT: undefined,
    };
    editor = spawn(program, args, { env, stdio: ["ignore", 2, 2] });
    await once(editor, "spawn");
  },
  shutdown() {
    setImmediate(shutDown);
  },
};

/** @param {Extend} [extend] */
async function main(extend) {
  const driverPort = Number(process.env.PLUGWIRE_DRIVER_PORT);
  const driver = driverPort
    ? net.connect({ port: driverPort, host: "127.0.0.1", noDelay: true })
    : undefined;
  /** @param {Line} line */
  const send = (line) => (driver ?? process.stdout).write(`${JSON.stringify(line)}\n`);
  const events = ["listening", ...(extend?.(host, actions, send) ?? [])];
  if (driver) {
    await once(driver, "connect");
    driver.on("error", shutDown).on("end", shutDown);
    send({ hello: { format: 1, actions: Object.keys(actions), events } });
  }
  process.on("SIGTERM", shutDown).on("SIGINT", shutDown);
  port = await host.listen(Number(process.env.PLUGWIRE_PORT ?? 0));
  send({ event: "listening", port });

  /** @param {string} text */
  const answer = async (text) => {
    let id = null;
    try {
      const action = JSON.parse(text);
      id = action.id;
      send({ id, ok: true, ...(await actions[action.action](action)) });
    } catch (error) {
      send({ id, ok: false, error: String(error) });
    }
  };
  let unfinished = "";
  for await (const text of (driver ?? process.stdin).setEncoding("utf8")) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    lines.filter((line) => line.trim()).forEach(answer);
  }
}

/** @param {Extend} [extend] */
function run(extend) {
  main(extend).catch((error) => {
    console.error(String(error));
    process.exit(1);
  });
}

if (require.main === module) {
  run();
}

module.exports = { run };

// A small host. usage: node main.js [COMMAND...], where the default is PLUGWIRE_PLUGIN.
// It takes the actions of spec/agent.md on standard input, or from the runner's driver socket.
"use strict";

const { once } = require("node:events");
const net = require("node:net");
const path = require("node:path");
const { Adapter } = require("./adapter.js");

/** @typedef {Record<string, any>} Line */

/** @type {Map<string, Adapter>} */
const adapters = new Map();
/** @type {Map<string, {agent: string, adapter: Adapter, status: string}>} */
const workspaces = new Map();

/** @template T @param {Map<string, T>} map @param {string} key */
function find(map, key) {
  const found = map.get(key);
  if (!found) {
    throw new Error(`there is no ${key}`);
  }
  return found;
}

/** @param {Line} action */
function addAgent({ agent, command, binary }) {
  const adapter = new Adapter(command, binary, (workspace, status) => {
    const open = workspaces.get(workspace);
    if (open?.adapter === adapter) {
      open.status = status;
    }
  });
  adapters.set(agent, adapter);
  return adapter.ready;
}

/** @param {string} method @param {string} workspace @param {object} [more] */
async function startAndConnect(method, workspace, more) {
  const { adapter } = find(workspaces, workspace);
  const started = await adapter.call(method, { workspace, ...more });
  if (started.failure) {
    return started;
  }
  const connected = await adapter.call("connect", { workspace, port: started.result.port });
  return connected.failure ? connected : started;
}

async function shutDown() {
  await Promise.all([...adapters.values()].map((adapter) => adapter.close()));
  process.exit(0);
}

/** @type {Record<string, (action: Line) => Line | void | Promise<Line>>} */
const actions = {
  add_agent: addAgent,
  open_workspace({ workspace, agent = "default", environment }) {
    if (!workspaces.has(workspace)) {
      workspaces.set(workspace, { agent, adapter: find(adapters, agent), status: "none" });
    }
    return startAndConnect("startServer", workspace, { environment });
  },
  restart_workspace: ({ workspace }) => startAndConnect("restartServer", workspace),
  close_workspace({ workspace }) {
    const { adapter } = find(workspaces, workspace);
    workspaces.delete(workspace);
    return adapter.call("stopServer", { workspace });
  },
  get_status() {
    const all = [...workspaces].map(([workspace, { agent, adapter, status }]) => ({
      workspace,
      agent,
      status: adapter.isGone ? "none" : status,
    }));
    const [idle, busy] = ["idle", "busy"].map(
      (status) => all.filter((each) => each.status === status).length,
    );
    const status = idle && busy ? "mixed" : idle ? "idle" : busy ? "busy" : "none";
    return { status, counts: { idle, busy }, workspaces: all };
  },
  call: ({ plugin = "default", method, params = {}, timeout_ms }) =>
    find(adapters, plugin).call(method, params, timeout_ms),
  shutdown: () => void setImmediate(shutDown),
};

/** @param {string} text */
async function answerTo(text) {
  /** @type {Line} */
  let action = { id: null };
  try {
    action = JSON.parse(text);
    action.workspace &&= path.resolve(action.workspace);
    return { id: action.id, ok: true, ...(await actions[action.action](action)) };
  } catch (error) {
    return { id: action?.id ?? null, ok: false, error: String(error) };
  }
}

async function main() {
  const port = Number(process.env.PLUGWIRE_DRIVER_PORT);
  const driver = port ? net.connect({ port, host: "127.0.0.1", noDelay: true }) : undefined;
  const print = (/** @type {Line} */ line) =>
    (driver ?? process.stdout).write(`${JSON.stringify(line)}\n`);
  if (driver) {
    await once(driver.on("close", shutDown), "connect");
    print({ hello: { format: 1, actions: Object.keys(actions), events: [] } });
  }
  process.on("SIGTERM", shutDown).on("SIGINT", shutDown);
  const command = process.argv.length > 2 ? process.argv.slice(2) : [process.env.PLUGWIRE_PLUGIN];
  if (command[0]) {
    addAgent({ agent: "default", command });
  }
  let rest = "";
  (driver ?? process.stdin).setEncoding("utf8").on("data", (/** @type {string} */ text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    lines.filter((line) => line.trim()).forEach((line) => answerTo(line).then(print));
  });
}

main();

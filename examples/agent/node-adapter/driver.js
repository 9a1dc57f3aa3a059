// The adapter's driver, for tests only. It prompts a parrot as a terminal would.
"use strict";

const net = require("node:net");
const readline = require("node:readline");

/** @param {number} port The runner's. */
function drive(port) {
  const runner = net.connect({ port, host: "127.0.0.1", noDelay: true }).unref();
  const print = (/** @type {object} */ line) => runner.write(`${JSON.stringify(line)}\n`);
  const linesOf = (/** @type {net.Socket} */ socket) =>
    readline.createInterface(socket).on("error", () => {});

  print({ hello: { format: 1, actions: ["give_work"], events: [] } });
  linesOf(runner).on("line", (text) => {
    const action = JSON.parse(text);
    const parrot = net.connect(action.port, "127.0.0.1");
    parrot.write("hello\n");
    linesOf(parrot).on("line", (line) => {
      if (line === "> hello") {
        parrot.end();
        print({ id: action.id, ok: true });
      }
    });
  });
}

if (process.env.PLUGWIRE_DRIVER_PORT) {
  drive(Number(process.env.PLUGWIRE_DRIVER_PORT));
}

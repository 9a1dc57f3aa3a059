#!/usr/bin/env node
// The agent that this adapter drives. It has nothing in common with OpenCode: no HTTP, no sessions.
// Each line that a client sends is a prompt, over which it thinks for a second before repeating it.
// Every client is told "thinking" and "ready". It ends with its standard input, and so with its parent.
"use strict";

const net = require("node:net");
const readline = require("node:readline");

/** @type {Set<net.Socket>} */
const clients = new Set();
let thoughts = 0;

const state = () => (thoughts ? "thinking\n" : "ready\n");

/** @param {number} change */
function think(change) {
  thoughts += change;
  clients.forEach((client) => client.write(state()));
}

const server = net.createServer((client) => {
  clients.add(client);
  client.on("close", () => clients.delete(client)).write(state());
  readline
    .createInterface(client)
    .on("error", () => {})
    .on("line", (prompt) => {
      think(1);
      setTimeout(() => {
        client.write(`> ${prompt}\n`);
        think(-1);
      }, 1000);
    });
});
server.listen(Number(process.env.PARROT_PORT ?? 0), "127.0.0.1", () => {
  console.log(/** @type {net.AddressInfo} */ (server.address()).port);
});
process.stdin.on("end", () => process.exit(0)).resume();

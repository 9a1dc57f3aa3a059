// Keeps other machines, and web pages on this one, away from the host (spec/loopback.md).
"use strict";

const { once } = require("node:events");
const net = require("node:net");

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

/** @param {import("node:http").IncomingMessage} request */
function isLocal({ headers: { host = "", origin } }) {
  return (
    LOOPBACK.test(host) &&
    (origin === undefined || LOOPBACK.test(origin.replace(/^https?:\/\//, "")))
  );
}

/**
 * Listens on 127.0.0.1 and, where it exists, on ::1. Returns the port.
 * @param {import("node:http").Server} server
 * @param {number} wanted
 */
async function listen(server, wanted) {
  await once(server.listen(wanted, "127.0.0.1"), "listening");
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  const second = net.createServer((socket) => server.emit("connection", socket));
  server.on("close", () => second.close());
  await once(second.listen(port, "::1"), "listening").catch(() => {});
  return port;
}

module.exports = { isLocal, listen };

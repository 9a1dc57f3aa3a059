// Keeps other machines, and web pages on this one, away from the host (spec/loopback.md).
"use strict";

const { once } = require("node:events");
const net = require("node:net");

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const OWN_NAMES = ["localhost", "127.0.0.1", "[::1]"];

/** @param {import("node:http").IncomingMessage} request */
function isLocal({ headers: { host = "", origin, "sec-fetch-site": site = "none" }, socket }) {
  const own = OWN_NAMES.map((name) => `http://${name}:${socket.localPort}`);
  return LOOPBACK.test(host) && site === "none" && (origin === undefined || own.includes(origin));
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

// The two transports at /bridge, on loopback only.
"use strict";

const { once } = require("node:events");
const http = require("node:http");
const { WebSocketServer } = require("ws");
const { Peer } = require("./desktop.js");

/** @typedef {import("./desktop.js").Message} Message */

const LARGEST_MESSAGE = 16 * 1024 * 1024;
const POST_WAIT_MS = 1000;
const LONGEST_POLL_SECONDS = 30;
const OWN_MACHINE = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/i;
const OWN_NAMES = ["localhost", "127.0.0.1", "[::1]"];

/**
 * The status that refuses a request, or 0. A web page can reach any loopback port.
 * @param {http.IncomingMessage} request
 */
function refusalOf({ headers, socket, url = "" }) {
  const own = OWN_NAMES.map((name) => `http://${name}:${socket.localPort}`);
  const site = headers["sec-fetch-site"] ?? "none";
  const isPage = site !== "none" || !own.includes(headers.origin ?? own[0]);
  if (isPage || !OWN_MACHINE.test(headers.host ?? "")) {
    return 403;
  }
  return url.split("?")[0] === "/bridge" ? 0 : 404;
}

/**
 * @param {http.ServerResponse} response
 * @param {Message} [message]
 */
function respond(response, message) {
  if (!response.headersSent) {
    response.writeHead(message ? 200 : 204, { "Content-Type": "application/json" });
    response.end(JSON.stringify(message));
  }
}

/** One `client` of the HTTP fallback. */
class Mailbox {
  /** @type {Message[]} */
  waiting = [];
  /** @type {http.ServerResponse | undefined} */
  poll;

  /**
   * @param {import("./desktop.js").Desktop} desktop
   * @param {() => void} onEnd
   */
  constructor(desktop, onEnd) {
    this.peer = new Peer(desktop, this);
    this.onEnd = onEnd;
  }

  /** @param {Message} [message] */
  send(message) {
    this.waiting.push(...(message ? [message] : []));
    if (this.poll && !this.poll.headersSent && !this.poll.destroyed && this.waiting.length > 0) {
      respond(this.poll, this.waiting.shift());
    }
  }

  /** A refused client is remembered until it has fallen silent. */
  close() {
    if (!this.peer.desktop.peers.has(this.peer)) {
      this.onEnd();
    }
  }

  /**
   * @param {http.ServerResponse} response
   * @param {number} seconds
   */
  takePoll(response, seconds) {
    if (this.poll) {
      respond(this.poll);
    }
    this.poll = response;
    this.peer.silence.refresh();
    setTimeout(respond, seconds * 1000, response);
    this.send();
  }

  /**
   * @param {http.ServerResponse} response
   * @param {Buffer} body
   */
  async takePost(response, body) {
    setTimeout(respond, POST_WAIT_MS / this.peer.desktop.timeScale, response);
    await this.peer.take(body, (reply) =>
      response.headersSent || response.destroyed ? this.send(reply) : respond(response, reply),
    );
    respond(response);
  }
}

/**
 * Undefined if it is too large, or its sender has left.
 * @param {http.IncomingMessage} request
 */
async function bodyOf(request) {
  /** @type {Buffer[]} */
  const parts = [];
  let size = 0;
  request.on("data", (part) => (size += part.length) <= LARGEST_MESSAGE && parts.push(part));
  await once(request, "end").catch(() => (size = Infinity));
  return size <= LARGEST_MESSAGE ? Buffer.concat(parts) : undefined;
}

/** @param {import("./desktop.js").Desktop} desktop */
function fallbackOf(desktop) {
  /** @type {Map<string, Mailbox>} */
  const clients = new Map();
  /** @type {(request: http.IncomingMessage, response: http.ServerResponse) => Promise<void>} */
  return async (request, response) => {
    const query = new URLSearchParams(request.url?.split("?")[1]);
    const name = query.get("client") ?? "";
    const wait = Math.min(Number(query.get("wait") ?? Infinity), LONGEST_POLL_SECONDS);
    const body = await bodyOf(request);
    const refusal = refusalOf(request) || (body ? 0 : 413) || (wait >= 0 ? 0 : 400);
    if (refusal || !body) {
      response.writeHead(refusal).end();
      return;
    }
    const mailbox = clients.get(name) ?? new Mailbox(desktop, () => clients.delete(name));
    clients.set(name, mailbox);
    if (request.method === "POST") {
      await mailbox.takePost(response, body);
    } else {
      mailbox.takePoll(response, wait);
    }
  };
}

/**
 * Returns the port.
 * @param {import("./desktop.js").Desktop} desktop
 * @param {number} port
 */
async function serve(desktop, port) {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LARGEST_MESSAGE });
  const fallback = fallbackOf(desktop);
  const newServer = () =>
    http.createServer(fallback).on("upgrade", (request, stream, head) => {
      if (refusalOf(request)) {
        stream.on("error", () => {}).end(`HTTP/1.1 ${refusalOf(request)} Refused\r\n\r\n`);
        return;
      }
      sockets.handleUpgrade(request, stream, head, (socket) => {
        const peer = new Peer(desktop, {
          send: (message) => socket.send(JSON.stringify(message)),
          close: (code) => socket.close(code),
        });
        socket.on("message", (data) => peer.take(/** @type {Buffer} */ (data)));
        socket.on("error", () => {}).on("close", () => peer.forget());
      });
    });
  const first = newServer().listen(port, "127.0.0.1");
  await once(first, "listening");
  const taken = /** @type {import("node:net").AddressInfo} */ (first.address()).port;
  await once(newServer().listen(taken, "::1"), "listening").catch(() => {});
  return taken;
}

module.exports = { serve };

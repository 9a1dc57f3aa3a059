// The testee's end of spec/driver.md.
"use strict";

const { once } = require("node:events");
const net = require("node:net");

/** @typedef {Record<string, any>} Line */

/**
 * An extension can hand the editor anything, cycles included.
 * @param {Line} line
 */
function encode(line) {
  try {
    return JSON.stringify(line);
  } catch {
    return JSON.stringify({ ...line, args: ["(not JSON)"] });
  }
}

class Driver {
  /** @param {net.Socket} socket */
  constructor(socket) {
    this.socket = socket;
  }

  /** @param {number} port */
  static async connect(port) {
    const socket = net.connect({ port, host: "127.0.0.1", noDelay: true });
    await once(socket, "connect");
    // An editor outlives its extensions, but not the runner.
    socket.on("error", () => process.exit(0)).on("close", () => process.exit(0));
    return new Driver(socket);
  }

  /** @param {Line} line */
  send(line) {
    this.socket.write(`${encode(line)}\n`);
  }

  /**
   * @param {string[]} events
   * @param {Record<string, (action: Line) => Line | void | Promise<Line | void>>} actions
   */
  serve(events, actions) {
    /** @param {Line} action */
    const answer = async (action) => {
      try {
        const details = await actions[action.action](action);
        this.send({ id: action.id, ok: true, ...details });
      } catch (error) {
        this.send({ id: action.id, ok: false, error: String(error) });
      }
    };
    // Not node:readline, which also ends a line at U+2028.
    let unfinished = "";
    this.socket.setEncoding("utf8").on("data", (text) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop() ?? "";
      lines.forEach((line) => answer(JSON.parse(line)));
    });
    this.send({ hello: { format: 1, actions: Object.keys(actions), events } });
  }
}

module.exports = { Driver };

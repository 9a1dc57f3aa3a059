// The stdio binding, without dependencies, since it runs in a sandbox that has only Node.
"use strict";

const CODES = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  notInitialized: -32002,
  versionMismatch: -32010,
  extensionError: -32000,
  refused: -32020,
};
const LONGEST_HEAD = 8192;
const LARGEST_BODY = 16 << 20;

class RpcError extends Error {
  /**
   * @param {number} code
   * @param {string} message
   * @param {unknown} [data]
   */
  constructor(code, message, data) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** @param {unknown} id */
const isId = (id) => typeof id === "string" || Number.isInteger(id);

class Wire {
  /** @type {Buffer[]} */
  #pieces = [];
  #size = 0;
  /** The size of the body that is awaited; -1 while a head is. */
  #wanted = -1;
  #isPaused = false;
  /** @type {(() => void) | undefined} */
  #onEnd;
  #lastId = 0;
  /** @type {Map<unknown, {resolve(result: any): void, reject(error: Error): void}>} */
  #calls = new Map();
  #write;
  #serve;

  /**
   * @param {(text: string, done?: () => void) => void} write
   * @param {(method: string, params: any, isRequest: boolean) => unknown} serve
   */
  constructor(write, serve) {
    this.#write = write;
    this.#serve = serve;
  }

  /**
   * @param {object} members
   * @param {() => void} [done]
   */
  #send(members, done) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...members });
    this.#write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`, done);
  }

  /**
   * @param {unknown} id
   * @param {unknown} cause
   * @param {() => void} [done]
   */
  #fail(id, cause, done) {
    const { code, message, data } =
      cause instanceof RpcError ? cause : new RpcError(CODES.internalError, String(cause));
    this.#send({ id, error: { code, message, data } }, done);
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    this.#send({ method, params });
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {Promise<any>}
   */
  call(method, params) {
    return new Promise((resolve, reject) => {
      this.#calls.set(++this.#lastId, { resolve, reject });
      this.#send({ id: this.#lastId, method, params });
    });
  }

  /** @param {Buffer} bytes */
  receive(bytes) {
    this.#pieces.push(bytes);
    this.#size += bytes.length;
    this.#drain();
  }

  /** @param {() => void} done Called once all that was received has been served. */
  end(done) {
    this.#onEnd = done;
    this.#drain();
  }

  #drain() {
    while (!this.#isPaused && this.#size >= Math.max(this.#wanted, 0)) {
      const held = this.#pieces.length === 1 ? this.#pieces[0] : Buffer.concat(this.#pieces);
      let used = this.#wanted;
      if (used < 0) {
        used = this.#readHead(held);
      } else {
        this.#wanted = -1;
        // A reply has to leave before the next call holds the thread.
        this.#isPaused = true;
        setImmediate(() => {
          this.#isPaused = false;
          this.#drain();
        });
        this.#take(held.toString("utf8", 0, used));
      }
      if (used < 0) {
        break;
      }
      this.#pieces = [held.subarray(used)];
      this.#size -= used;
    }
    if (!this.#isPaused) {
      this.#onEnd?.();
    }
  }

  /**
   * The head's size; -1 if it is not whole yet, or broken.
   * @param {Buffer} held
   */
  #readHead(held) {
    const end = held.indexOf("\r\n\r\n");
    if (end < 0 && held.length <= LONGEST_HEAD) {
      return -1;
    }
    const lines = held.toString("latin1", 0, Math.max(end, 0)).split("\r\n");
    const stated = lines.map((line) => /^content-length:\s*(\d+)\s*$/i.exec(line)).find(Boolean);
    if (!stated || Number(stated[1]) > LARGEST_BODY) {
      this.#wanted = Infinity;
      this.#fail(null, new RpcError(CODES.parseError, "Bad frame"), () => process.exit(1));
      return -1;
    }
    this.#wanted = Number(stated[1]);
    return end + 4;
  }

  /** @param {string} body */
  #take(body) {
    let message;
    try {
      message = JSON.parse(body);
    } catch {
      this.#fail(null, new RpcError(CODES.parseError, "Parse error"));
      return;
    }
    const { id, method, result, error, jsonrpc } = message ?? {};
    if (method === undefined && (result !== undefined || error !== undefined)) {
      const call = this.#calls.get(id);
      this.#calls.delete(id);
      if (error === undefined) {
        call?.resolve(result);
      } else {
        call?.reject(new RpcError(error?.code, String(error?.message), error?.data));
      }
    } else if (jsonrpc !== "2.0" || typeof method !== "string" || !(id === undefined || isId(id))) {
      this.#fail(isId(id) ? id : null, new RpcError(CODES.invalidRequest, "Invalid request"));
    } else {
      void this.#answer(id, method, message.params);
    }
  }

  /**
   * @param {unknown} id
   * @param {string} method
   * @param {unknown} params
   */
  async #answer(id, method, params) {
    try {
      let result = this.#serve(method, params, id !== undefined);
      // The result of `initialize` must be out before the next message of the same read is served.
      result = result instanceof Promise ? await result : result;
      if (id !== undefined) {
        this.#send({ id, result });
      }
    } catch (cause) {
      if (id !== undefined) {
        this.#fail(id, cause);
      }
    }
  }
}

module.exports = { CODES, RpcError, Wire };

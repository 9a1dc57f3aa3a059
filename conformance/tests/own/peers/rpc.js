// JSON-RPC for the protocol of `plugwire init`, written out so that a test can break any part.
const { own, first, parse } = require("./notes");

const version = { protocolVersion: "1.0" };
const VERSION = /^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){1,2}$/;
const isId = (id) => typeof id === "string" || Number.isInteger(id);
const failure = (id, code, data) => ({ jsonrpc: "2.0", id, error: { code, message: "No", data } });

/** The pointer of what is wrong with these params. */
function faultOf(params) {
  const wrong = (name) => name in Object(params) && typeof params[name] !== "string";
  const name = wrong("title") || params?.title === "" ? "title" : wrong("text") && "text";
  return name ? `/params/${name}` : "/params";
}

/** The side that `opens` sends `initialize`. */
function connect(send, opens) {
  const waiting = new Map();
  let [lastId, isReady] = [0, false];
  const call = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      send({ jsonrpc: "2.0", id: lastId, method, params });
    });
  const begin = () => own.has("confirm") && call("save", first);

  function initialize({ id, params }) {
    const stated = params?.protocolVersion;
    if (typeof stated !== "string" || !VERSION.test(stated)) {
      const isWrong = "protocolVersion" in Object(params);
      return failure(id, -32602, { pointer: isWrong ? "/params/protocolVersion" : "/params" });
    }
    if (!stated.startsWith("1.")) {
      return failure(id, -32010, version);
    }
    isReady = true;
    setImmediate(begin);
    return { jsonrpc: "2.0", id, result: version };
  }

  function serve(request) {
    const { id, method, params } = request;
    if (method === "initialize" && !opens) {
      return initialize(request);
    }
    if (!own.has(method)) {
      return failure(id, -32601);
    }
    if (!isReady) {
      return failure(id, -32002);
    }
    const result = own.get(method)(params);
    return result
      ? { jsonrpc: "2.0", id, result }
      : failure(id, -32602, { pointer: faultOf(params) });
  }

  /** The response that a text gets, if any. */
  function take(text) {
    const message = parse(text);
    if (message === undefined) {
      return failure(null, -32700);
    }
    if (typeof message?.method === "string") {
      if (message.jsonrpc !== "2.0" || (message.id !== undefined && !isId(message.id))) {
        return failure(null, -32600);
      }
      return isId(message.id) ? serve(message) : undefined;
    }
    if (message?.method !== undefined || !("id" in Object(message))) {
      return failure(null, -32600);
    }
    isReady ||= opens && message.id === 1 && /^1\./.test(message.result?.protocolVersion);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
    return undefined;
  }

  if (opens) {
    call("initialize", version).then(() => isReady && begin());
  }
  return take;
}

module.exports = { connect, failure };

// What both roles of the protocol of `plugwire init` do, on any binding. The tests add the
// host's request `confirm`, so that a plugin has something to answer.
const notes = new Map();
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isTitle = (value) => typeof value === "string" && value.length > 0;

const handlers = {
  host: {
    save(note) {
      if (!isObject(note) || !isTitle(note.title) || typeof note.text !== "string") {
        return null;
      }
      notes.set(note.title, note.text);
      return {};
    },
    load: (asked) =>
      isObject(asked) && isTitle(asked.title) ? { text: notes.get(asked.title) } : null,
  },
  plugin: {
    confirm: (asked) => (isObject(asked) && isTitle(asked.title) ? { text: "yes" } : null),
  },
};

const role = process.argv[2];
const own = new Map(Object.entries(handlers[role]));
const answers = { save: "saved", load: "loaded", confirm: "confirmed" };
const hello = { type: "hello", payload: { version: "1.0" } };
const first = { title: "shopping", text: "milk" };

/** The messages that an envelope of `websocket` or `longpoll` causes. */
function react(message) {
  if (!isObject(message)) {
    return [];
  }
  if (message.type === "hello") {
    return role === "host" ? [hello] : [{ type: "save", request_id: "1", payload: first }];
  }
  const isKnown = own.has(message.type);
  if (!isKnown || typeof message.request_id !== "string") {
    return [];
  }
  const payload = own.get(message.type)(message.payload);
  return payload ? [{ type: answers[message.type], request_id: message.request_id, payload }] : [];
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const port = Number(process.env[role === "host" ? "PLUGWIRE_PORT" : "NOTES_PORT"]);
module.exports = { role, port, own, hello, first, react, parse };

const http = require("node:http");
const { randomUUID } = require("node:crypto");
const { text } = require("node:stream/consumers");
const { role, port } = require("./notes");
const { connect } = require("./rpc");

const [JSON_TYPE, EVENTS] = ["application/json", "text/event-stream"];

function server() {
  const sessions = new Map();
  async function serve(request, response) {
    if (request.method !== "POST") {
      return response.writeHead(405).end();
    }
    const name = request.headers["notes-session"] ?? randomUUID();
    if (!sessions.has(name)) {
      sessions.set(
        name,
        connect(() => {}, false),
      );
    }
    const answer = sessions.get(name)(await text(request));
    response.setHeader("Notes-Session", name);
    if (!answer) {
      return response.writeHead(202).end();
    }
    const [body, isEvent] = [JSON.stringify(answer), Boolean(process.env.AS_EVENTS)];
    if (answer.id !== null && isEvent) {
      return response.writeHead(200, { "Content-Type": EVENTS }).end(`data: ${body}\n\n`);
    }
    response.writeHead(answer.id === null ? 400 : 200, { "Content-Type": JSON_TYPE }).end(body);
  }
  http
    .createServer((...both) => serve(...both).catch(() => both[1].destroy()))
    .listen(port, "127.0.0.1");
}

async function* eventsIn(response) {
  const data = [];
  let rest = "";
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + piece).split(/\r?\n/);
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data:")) {
        data.push(line.slice(5));
      } else if (!line) {
        yield* [data.splice(0).join("\n")].filter(Boolean);
      }
    }
  }
}

function client() {
  let session;
  async function exchange(method, body) {
    const headers = { "Content-Type": JSON_TYPE, Accept: `${JSON_TYPE}, ${EVENTS}`, ...session };
    const response = await fetch(`http://127.0.0.1:${port}/messages`, { method, headers, body });
    const isFirst = !session;
    session ??= { "Notes-Session": response.headers.get("notes-session") };
    if (isFirst) {
      exchange("GET");
    }
    const isStream = response.headers.get("content-type") === EVENTS;
    const texts = isStream ? eventsIn(response) : [await response.text()].filter(Boolean);
    for await (const each of texts) {
      [take(each)].filter(Boolean).forEach(post);
    }
  }
  const post = (message) => exchange("POST", JSON.stringify(message));
  const take = connect(post, true);
}

(role === "host" ? server : client)();

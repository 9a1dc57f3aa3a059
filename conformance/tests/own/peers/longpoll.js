const http = require("node:http");
const { text } = require("node:stream/consumers");
const { setTimeout: pause } = require("node:timers/promises");
const { role, port, hello, react, parse } = require("./notes");

function host() {
  const [waiting, polls] = [[], new Set()];
  const release = (response) => {
    if (polls.delete(response)) {
      response.end(JSON.stringify(waiting.splice(0)));
    }
  };
  async function serve(request, response) {
    if (request.method === "POST") {
      waiting.push(...react(parse(await text(request))));
      response.end();
    } else if (request.method === "GET") {
      const asked = new URL(request.url, "http://localhost").searchParams.get("wait");
      const preferred = /\bwait *= *"?(\d+)/i.exec(request.headers.prefer)?.[1];
      const wait = asked ?? preferred ?? 30;
      response.setHeader("Content-Type", "application/json");
      response.setHeader("Preference-Applied", `wait=${wait}`);
      polls.add(response.on("close", () => polls.delete(response)));
      setTimeout(release, wait * 1000, response);
    } else {
      response.writeHead(405).end();
    }
    if (waiting.length && polls.size) {
      release([...polls][0]);
    }
  }
  http
    .createServer((...both) => serve(...both).catch(() => both[1].destroy()))
    .listen(port, "127.0.0.1");
}

async function plugin() {
  const ask = (method, body) =>
    new Promise((resolve, reject) => {
      const options = { host: "127.0.0.1", port, path: "/messages", method };
      const read = (response) => (response.statusCode === 200 ? text(response) : response.resume());
      http
        .request(options, (response) => resolve(read(response)))
        .on("error", reject)
        .end(body);
    });
  await ask("POST", JSON.stringify(hello));
  for (;;) {
    try {
      for (const each of JSON.parse(await ask("GET")).flatMap(react)) {
        await ask("POST", JSON.stringify(each));
      }
    } catch {
      await pause(300);
    }
  }
}

(role === "host" ? host : plugin)();

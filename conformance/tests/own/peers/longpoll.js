const http = require("node:http");
const { text } = require("node:stream/consumers");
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
    } else {
      const wait = new URL(request.url, "http://localhost").searchParams.get("wait") ?? 30;
      polls.add(response.on("close", () => polls.delete(response)));
      setTimeout(release, wait * 1000, response);
    }
    if (waiting.length && polls.size) {
      release([...polls][0]);
    }
  }
  http.createServer(serve).listen(port, "127.0.0.1");
}

async function plugin() {
  const ask = (method, body) =>
    new Promise((resolve, reject) => {
      const options = { host: "127.0.0.1", port, path: "/messages", method };
      http
        .request(options, (response) => resolve(text(response)))
        .on("error", reject)
        .end(body);
    });
  await ask("POST", JSON.stringify(hello));
  for (;;) {
    const batch = parse(await ask("GET")) ?? [];
    for (const each of batch.flatMap(react)) {
      await ask("POST", JSON.stringify(each));
    }
  }
}

(role === "host" ? host : plugin)();

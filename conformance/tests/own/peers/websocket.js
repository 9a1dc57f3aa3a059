const { WebSocket, WebSocketServer } = require("ws");
const { role, port, hello, react, parse } = require("./notes");

function serve(socket) {
  socket.on("error", () => {});
  socket.on("message", (data) => {
    for (const each of react(parse(data))) {
      socket.send(JSON.stringify(each));
    }
  });
}

function connect() {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/messages`);
  socket.on("open", () => socket.send(JSON.stringify(hello)));
  socket.on("close", () => setTimeout(connect, 100));
  serve(socket);
}

if (role === "plugin") {
  connect();
} else {
  new WebSocketServer({ host: "127.0.0.1", port, perMessageDeflate: { threshold: 0 } }).on(
    "connection",
    serve,
  );
}

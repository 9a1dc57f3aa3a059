const { role, port, own, first } = require("./notes");

function serve(socket) {
  for (const [name, handle] of own) {
    socket.on(name, (...all) => {
      const [ack, result] = [all.at(-1), handle(all[0])];
      if (typeof ack === "function") {
        ack(result ?? "invalid");
      }
    });
  }
}

if (role === "host") {
  const server = require("node:http").createServer().listen(port, "127.0.0.1");
  new (require("socket.io").Server)(server).on("connection", serve);
} else {
  const transports = (process.env.TRANSPORTS ?? "websocket").split(",");
  const socket = require("socket.io-client").io(`http://127.0.0.1:${port}`, {
    transports,
    reconnectionDelay: 100,
  });
  socket.on("connect", () => socket.emit("save", first, () => {}));
  serve(socket);
}

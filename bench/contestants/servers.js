// servers.js ws|socket.io SCHEMA: validates each message with Ajv, and acknowledges it.
"use strict";
const http = require("node:http");
const { validatorsOf } = require("./validator");

const validate = validatorsOf(process.argv[3])("#");
const server = http.createServer();

if (process.argv[2] === "ws") {
  const { WebSocketServer } = require("ws");
  new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("message", (data) => {
      socket.send(validate(JSON.parse(data.toString())) ? '{"type":"pong"}' : '{"type":"error"}');
    });
  });
} else {
  const { Server } = require("socket.io");
  const options = { transports: /** @type {["websocket"]} */ (["websocket"]), pingInterval: 3.6e6 };
  new Server(server, options).on("connection", (socket) => {
    socket.on("message", (message, ack) => ack({ type: validate(message) ? "pong" : "error" }));
  });
}

server.listen(0, "127.0.0.1", () => console.log(JSON.stringify(server.address())));

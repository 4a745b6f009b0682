// Lab 13's /echo, /topic/NAME and heartbeat, on Node's `ws`: `ws_gateway.js [--name NUMBER]...`.
"use strict";

const { WebSocketServer } = require("ws");

const flag = (name) => Number(process.argv[process.argv.indexOf(name) + 1]);
const topics = new Map();

// Shared by all sockets, as closures would take memory for each.
function onMessage(data, binary) {
  this.pinged = false;
  for (const member of this.members ?? [this]) member.send(data, { binary });
}
function onPong() {
  this.pinged = false;
}
function onClose() {
  this.members?.delete(this);
}
const ignore = () => {};

const server = new WebSocketServer({
  host: "127.0.0.1",
  port: flag("--port"),
  backlog: 4096,
  maxPayload: 1 << 20,
});
server.on("listening", () => console.log(`listening on 127.0.0.1:${server.address().port}`));
server.on("connection", (socket, { url }) => {
  if (url !== "/echo" && !topics.has(url)) topics.set(url, new Set());
  socket.members = topics.get(url)?.add(socket);
  socket.pinged = false;
  socket.on("message", onMessage).on("pong", onPong).on("close", onClose).on("error", ignore);
});
setInterval(() => {
  for (const socket of server.clients) {
    if (socket.pinged) {
      socket.terminate();
    } else {
      socket.pinged = true;
      socket.ping();
    }
  }
}, flag("--heartbeat-ms"));

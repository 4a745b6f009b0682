// Tries a gateway with Node's `ws`: `ws_client.js PORT PID`. It ends by sending PID a SIGTERM.
"use strict";

const assert = require("node:assert");
const { randomBytes } = require("node:crypto");
const { on, once } = require("node:events");
const { WebSocket } = require("ws");

const [port, pid] = process.argv.slice(2).map(Number);

async function open(path) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`);
  const messages = on(socket, "message");
  socket.next = async () => (await messages.next()).value;
  await once(socket, "open");
  return socket;
}

async function closeCodeAfter(act) {
  const socket = await open("/echo");
  const closed = once(socket, "close");
  act(socket);
  return (await closed)[0];
}

async function main() {
  const echo = await open("/echo");
  for (const size of [0, 125, 126, 65535, 65536, 1 << 20]) {
    const bytes = randomBytes(size);
    echo.send(bytes);
    assert.deepStrictEqual(await echo.next(), [bytes, true]);
  }
  const pong = once(echo, "pong");
  echo.send("hé", { fin: false });
  echo.ping("between");
  echo.send("llo");
  assert.strictEqual(String(await pong), "between");
  assert.deepStrictEqual(await echo.next(), [Buffer.from("héllo"), false]);

  // Far more than the server may queue, sent without waiting: it must pause, and not drop.
  const piece = randomBytes(500_000);
  for (let i = 0; i < 40; i++) echo.send(piece);
  for (let i = 0; i < 40; i++) assert.deepStrictEqual(await echo.next(), [piece, true]);

  const members = [await open("/topic/welcome"), await open("/topic/welcome")];
  members[0].send("news");
  for (const member of members) {
    assert.match(String((await member.next())[0]), /^Welcome/);
    assert.strictEqual(String((await member.next())[0]), "news");
  }

  await assert.rejects(open("/nowhere"), /404/);
  assert.strictEqual(await closeCodeAfter((socket) => socket.close(4321, "bye")), 4321);
  assert.strictEqual(await closeCodeAfter((socket) => socket.send("x", { mask: false })), 1002);
  const notText = (socket) => socket.send(Buffer.from([0xc0, 0x80]), { binary: false });
  assert.strictEqual(await closeCodeAfter(notText), 1007);
  assert.strictEqual(await closeCodeAfter((socket) => socket.send(Buffer.alloc(3 << 20))), 1009);

  const closings = [echo, ...members].map((socket) => once(socket, "close"));
  process.kill(pid, "SIGTERM");
  for (const [code] of await Promise.all(closings)) assert.strictEqual(code, 1001);
  console.log("passed");
}

main();

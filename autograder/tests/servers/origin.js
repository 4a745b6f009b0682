// Node's own HTTP server. /N is N pieces of 1,000 bytes, chunked. /count is a body of as many bytes
// as it has had connections.
"use strict";

const http = require("node:http");
const { Readable } = require("node:stream");

let connections = 0;
const server = http.createServer(({ url }, response) => {
  if (url === "/count") return response.end("x".repeat(connections));
  const pieces = Array.from({ length: Number(url.slice(1)) }, (_, i) => `${i}`.padEnd(1000));
  response.writeEarlyHints({ link: "</a.css>; rel=preload" });
  response.addTrailers({ "X-Pieces": pieces.length });
  Readable.from(pieces).pipe(response);
});
server.keepAliveTimeout = 0;
server.on("connection", () => connections++);
server.listen(0, "127.0.0.1", () => console.log(`listening on 127.0.0.1:${server.address().port}`));

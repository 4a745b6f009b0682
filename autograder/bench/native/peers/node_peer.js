// Node's side of each comparison: `node_peer.js server|timers|pool [--name NUMBER]...`.
// The last two do rounds, as ../rounds.h describes and as the *_rounds.h here do.
"use strict";

const assert = require("node:assert");
const fs = require("node:fs");
const net = require("node:net");
const readline = require("node:readline");

const [part, ...words] = process.argv.slice(2);
const flag = (name) => Number(words[words.indexOf(name) + 1]);

function server() {
  function echo(bytes) {
    if (!this.write(bytes)) this.pause();
  }
  function resume() {
    this.resume();
  }
  const ignore = () => {};
  const listener = net.createServer({ noDelay: true }, (socket) => {
    socket.on("data", echo).on("drain", resume).on("error", ignore);
  });
  listener.listen({ port: flag("--port"), host: "127.0.0.1", backlog: 4096 }, () => {
    console.log(`listening on 127.0.0.1:${listener.address().port}`);
  });
}

async function serveRounds(round) {
  console.log("ready");
  for await (const _ of readline.createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await round()));
  }
}

function timers() {
  const [live, batches, span] = ["--live", "--batches", "--span-ms"].map(flag);
  const handles = new Array(live);
  const order = Uint32Array.from(handles.keys());
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  // Node's CPU clocks move only at the kernel's ticks. Nothing that is timed sleeps.
  const cpu = () => Number(process.hrtime.bigint());
  const since = (start) => (cpu() - start) / (live * batches);
  let [count, sum, finish] = [0, 0, null];

  function onTimer(timer) {
    sum += timer;
    if (++count === live) finish();
  }
  function armAll(longest) {
    const delays = Uint32Array.from(order, () => 1 + below(longest));
    const start = cpu();
    for (let timer = 0; timer < live; ++timer) {
      handles[timer] = setTimeout(onTimer, delays[timer], timer);
    }
    return since(start);
  }
  function cancelAll() {
    for (let i = live - 1; i > 0; --i) {
      const other = below(i + 1);
      [order[i], order[other]] = [order[other], order[i]];
    }
    const start = cpu();
    for (const timer of order) clearTimeout(handles[timer]);
    return since(start);
  }
  async function fireAll() {
    [count, sum] = [0, 0];
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, span + 2);
    const start = cpu();
    await new Promise((resolve) => (finish = resolve));
    assert.equal(sum, (live * (live - 1)) / 2, "a timer did not fire exactly once");
    return since(start);
  }

  armAll(1000);
  cancelAll();
  serveRounds(async () => {
    const figures = { arm: 0, cancel: 0, arm_short: 0, fire: 0, verified: 0 };
    for (let batch = 0; batch < batches; ++batch) {
      figures.arm += armAll(1000);
      figures.cancel += cancelAll();
      figures.arm_short += armAll(span);
      figures.fire += await fireAll();
      figures.verified += count;
    }
    return figures;
  });
}

// Node has no empty job. This one makes a single cheap system call.
function pool() {
  process.env.UV_THREADPOOL_SIZE = flag("--threads");
  const [count, inFlight] = ["--count", "--in-flight"].map(flag);
  serveRounds(
    () =>
      new Promise((resolve) => {
        let [submitted, verified] = [0, 0];
        const start = process.hrtime.bigint();
        const submit = () => submitted++ < count && fs.access("/", done);
        function done(error) {
          assert.ifError(error);
          submit();
          if (++verified === count) {
            resolve({ round_trip: Number(process.hrtime.bigint() - start) / count, verified });
          }
        }
        for (let i = 0; i < inFlight; ++i) submit();
      }),
  );
}

({ server, timers, pool })[part]();

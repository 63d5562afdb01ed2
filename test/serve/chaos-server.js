// node --expose-gc chaos-server.js PROCESSES: an HTTP server on a job that restarts. This file is its images' program too.
// GET /MISHAP/ID makes a call, and GET /usage gives what the process holds.

import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { isMainThread } from "node:worker_threads";
import { failImage, init, launch, serve } from "coarray";

async function runImage() {
  const world = await init();
  const [channel, event] = [world.channel(), world.event()];
  const data = world.allocate("f64", 2 ** 18, { fill: 1 });
  await serve(async ({ mishap, id, load }) => {
    // A message of each call is under way when the mishap strikes.
    channel.send(1 - world.image, id);
    if (mishap !== "none" && world.image === id % 2) {
      console.log(`begun ${id}`);
      if (mishap === "abort") event.wait();
      if (mishap === "loop") for (;;);
      if (mishap === "io") await new Promise(() => setInterval(() => undefined, 1000));
      if (mishap === "fail") failImage();
    }
    return [channel.receive().value, world.sum(id * data.at(0)), load.at(-1)];
  });
}

async function runServer(processes) {
  const controllers = new Map();
  const onOutput = (_, line) => controllers.get(/^begun (\d+)/.exec(line)?.[1])?.abort();
  const job = await launch(new URL(import.meta.url), {
    images: 2,
    processes,
    restart: true,
    abortTimeout: 300,
    onOutput,
  });
  const server = createServer(async (request, response) => {
    const [, mishap, id] = request.url.split("/");
    if (mishap === "usage") {
      globalThis.gc();
      const usage = { rss: process.memoryUsage.rss(), descriptors: readdirSync("/proc/self/fd").length };
      return response.end(JSON.stringify({ ...usage, pending: job.pending }));
    }
    const controller = new AbortController();
    if (mishap !== "fail") controllers.set(id, controller);
    const input = { mishap, id: Number(id), load: new Float64Array(id % 7 === 0 ? 50_000 : 1).fill(id) };
    const answer = await job
      .call(input, { signal: controller.signal })
      .catch(({ code, message }) => ({ code, message }));
    controllers.delete(id);
    response.end(JSON.stringify(answer));
  });
  await job.ready;
  server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
  process.once("SIGTERM", () => (server.close(() => job.close()), server.closeAllConnections()));
  const { exitCode, error } = await job.done;
  if (exitCode !== 0) throw new Error(error);
}

await (isMainThread ? runServer(Number(process.argv[2])) : runImage());

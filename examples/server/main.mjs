// An HTTP server whose requests run a collective computation on data that stays loaded.
//   node main.mjs [PORT] [IMAGES]        and then: curl localhost:8080/?q=0.5
import { createServer } from "node:http";
import { launch } from "coarray";

const [port = 8080, images] = process.argv.slice(2).map(Number);
const job = await launch(new URL("quantiles.ts", import.meta.url), { images, restart: true, maxQueue: 100 });

const server = createServer(async (request, response) => {
  const reply = (status, body) => response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  try {
    const q = Number(new URL(request.url, "http://localhost").searchParams.get("q") ?? 0.5);
    const [value] = await job.call(q, { signal: AbortSignal.timeout(30_000) });
    reply(200, { value });
  } catch (error) {
    reply(error.name === "RangeError" ? 400 : error.code === "QUEUE_FULL" ? 503 : 500, { error: error.message });
  }
});
await job.ready;
server.listen(port, "127.0.0.1", () => console.log(`listening at http://127.0.0.1:${server.address().port}/`));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close(() => job.close()));

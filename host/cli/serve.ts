import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseSize } from "../job/options.js";
import { isLoopback } from "../node/cluster/sites.js";
import { locateProgram } from "../node/program.js";
import { describeFlags, parseFlags, parseInteger, UsageError } from "./command.js";
import { hostnameOf, playgroundSite, respondFrom, type Site } from "./site.js";

const DEFAULT_PORT = 8420;
const MOST_IMAGES = 256;

const FLAGS = {
  images: { short: "n", value: "N", help: "images to start with (default: 4)" },
  heap: { value: "SIZE", help: "each image's heap (default: 256M, and 64M in the playground)" },
  port: { value: "PORT", help: `where to listen, on loopback (default: ${DEFAULT_PORT}, or any free port)` },
  export: { value: "FOLDER", help: "write the page into FOLDER, for a static host, instead of serving it" },
} as const;

const HELP = `Usage: coarray serve [OPTIONS] [PROGRAM [ARGS...]]

Serves a page that runs PROGRAM on Web Workers; without PROGRAM, the playground.

${describeFlags(FLAGS)}`;

export async function serve(args: string[]): Promise<number> {
  const { values, operands } = parseFlags(args, FLAGS, true, HELP);
  const [program, ...own] = operands;
  if (values.export !== undefined && values.port !== undefined) throw new UsageError("--export takes no --port");
  const images = parseInteger("-n", values.images ?? "4", 1, MOST_IMAGES);
  // A phone may refuse to reserve more, and the demos need far less.
  const heap = parseSize("--heap", values.heap ?? (program === undefined ? "64M" : "256M"));
  const port = parseInteger("--port", values.port, 0, 65535);
  const site = playgroundSite({ images, heap }, program && fileURLToPath(locateProgram(program)), own);
  if (values.export === undefined) await listen(site, port);
  else await exportTo(values.export, site);
  return 0;
}

async function listen(site: Site, port?: number): Promise<void> {
  const server = createServer(respondFrom(site, (host) => isLoopback(hostnameOf(host))));
  const listenAt = (at: number): Promise<unknown> => once(server.listen(at, "127.0.0.1"), "listening");
  await listenAt(port ?? DEFAULT_PORT).catch((error: Error) => {
    if (port !== undefined) throw new Error(`cannot listen on port ${port}: ${error.message}`);
    return listenAt(0);
  });
  console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}/ in a browser. Ctrl-C ends the server.`);
}

async function exportTo(folder: string, site: Site): Promise<void> {
  // All are made before any is written, so that a broken program leaves the folder as it was.
  const files = await Promise.all([...site].map(async ([name, make]) => [name, await make()] as const));
  mkdirSync(folder, { recursive: true });
  for (const [name, contents] of files) writeFileSync(join(folder, name), contents);
  console.log(`Wrote ${files.length} files to ${folder}. They work under any path of an HTTPS host.`);
}

import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Placement } from "../../transport/memory/placement.js";
import { fitHeap } from "../../transport/shm/process-memory.js";
import { MOST_PAGE_IMAGES } from "../browser/site-settings.js";
import { parseSize } from "../job/options.js";
import { isLoopback } from "../node/cluster/sites.js";
import { describeFlags, parseFlags, parseInteger, UsageError } from "./command.js";
import { readCourse } from "./exercises.js";
import { exportSite } from "./export.js";
import { ServedProgram } from "./served-program.js";
import { hostnameOf, playgroundSite, respondFrom, type Site } from "./site.js";

const DEFAULT_PORT = 8420;

const FLAGS = {
  images: { short: "n", value: "N", help: "images to start with (default: 4)" },
  heap: { value: "SIZE", help: "each image's heap (default: 256M, and 64M in the playground)" },
  port: { value: "PORT", help: `where to listen, on loopback (default: ${DEFAULT_PORT}, or any free port)` },
  export: { value: "FOLDER", help: "write the page into FOLDER, for a static host, instead of serving it" },
} as const;

const HELP = `Usage: coarray serve [OPTIONS] [PROGRAM [ARGS...] | EXERCISES]

Serves a page that runs PROGRAM on Web Workers: TypeScript, JavaScript, Fortran, C or a compiled module. Without
PROGRAM it serves the playground, whose course is the folder EXERCISES, if that is given.

${describeFlags(FLAGS)}`;

export async function serve(args: string[]): Promise<number> {
  const { values, operands } = parseFlags(args, FLAGS, true, HELP);
  const [given, ...own] = operands;
  const course = given !== undefined && statSync(given, { throwIfNoEntry: false })?.isDirectory() ? given : undefined;
  const path = course === undefined ? given : undefined;
  if (course !== undefined && own.length > 0) throw new UsageError(`options come before the folder ${course}`);
  if (values.export !== undefined && values.port !== undefined) throw new UsageError("--export takes no --port");
  const images = parseInteger("-n", values.images ?? "4", 1, MOST_PAGE_IMAGES);
  // A phone may refuse to reserve more, and the demos need far less.
  const heap = parseSize("--heap", values.heap ?? (path === undefined ? "64M" : "256M"));
  const port = parseInteger("--port", values.port, 0, 65535);
  fitHeap(new Placement([0, images]), heap);

  let site: Site;
  if (path === undefined) {
    // Its faults are for the teacher to see, now.
    if (course !== undefined) readCourse(course);
    site = playgroundSite({ images, heap, courseFirst: course !== undefined }, course);
  } else {
    const program = new ServedProgram(path, { images, heap });
    site = playgroundSite({ images, heap, program: { file: program.file, language: program.language, args: own } });
    program.addTo(site);
  }
  if (values.export === undefined) {
    await listen(site, port);
  } else {
    const files = await exportSite(site, values.export);
    console.log(`Wrote ${files} files to ${values.export}. They work under any path of an HTTPS host.`);
  }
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

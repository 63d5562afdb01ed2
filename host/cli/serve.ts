import { once } from "node:events";
import { realpathSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Placement } from "../../transport/memory/placement.js";
import { fitHeap } from "../../transport/shm/process-memory.js";
import { DEFAULT_PAGE_IMAGES, MOST_PAGE_IMAGES } from "../browser/site-settings.js";
import { parseSize } from "../job/options.js";
import { isLoopback } from "../node/cluster/sites.js";
import { describeFlags, parseFlags, parseInteger, UsageError } from "./command.js";
import { holdsExercises, readCourse, type ExerciseFile } from "./exercises.js";
import { digestOf, exportSite } from "./export.js";
import { ServedProgram } from "./served-program.js";
import { hostnameOf, playgroundSite, respondFrom, type SiteFiles } from "./site.js";

const DEFAULT_PORT = 8420;

const FLAGS = {
  images: { short: "n", value: "N", help: `images to start with (default: ${DEFAULT_PAGE_IMAGES})` },
  heap: { value: "SIZE", help: "each image's heap (default: 256M, and 64M in the playground)" },
  port: { value: "PORT", help: `where to listen, on loopback (default: ${DEFAULT_PORT}, or any free port)` },
  export: { value: "FOLDER", help: "write the page into FOLDER, for a static host, instead of serving it" },
} as const;

const HELP = `Usage: coarray serve [OPTIONS] [PROGRAM [ARGS...] | EXERCISES]

Serves a page that runs PROGRAM on Web Workers: TypeScript, JavaScript, Fortran, C or a compiled module. Without
PROGRAM it serves the playground, whose course is the folder EXERCISES, if that is given. An export runs the
checks of those exercises first.

${describeFlags(FLAGS)}`;

export async function serve(args: string[]): Promise<number> {
  const { values, operands } = parseFlags(args, FLAGS, true, HELP);
  const [given, ...own] = operands;
  const course = given !== undefined && entryAt(given)?.isDirectory() ? given : undefined;
  const path = course === undefined ? given : undefined;
  const exported = values.export !== undefined;
  if (args.at(-operands.length - 1) !== "--" || course !== undefined) refuseLateFlags(given, own, values);
  if (course !== undefined && own.length > 0) throw new UsageError(`options come before the folder ${course}`);
  if (exported && values.port !== undefined) throw new UsageError("--export takes no --port");
  if (exported) refuseSourceAsTarget(values.export!);
  const images = parseInteger("-n", values.images ?? `${DEFAULT_PAGE_IMAGES}`, 1, MOST_PAGE_IMAGES);
  // A phone may refuse to reserve more, and the demos need far less.
  const heap = parseSize("--heap", values.heap ?? (path === undefined ? "64M" : "256M"));
  const port = parseInteger("--port", values.port, 0, 65535);
  fitHeap(new Placement([0, images]), heap);

  const settings = { images, heap, exported };
  let site: SiteFiles;
  if (path !== undefined) {
    const program = new ServedProgram(path, { images, heap });
    site = playgroundSite({ ...settings, program: { file: program.file, language: program.language, args: own } });
    program.addTo(site);
  } else if (course === undefined) {
    site = playgroundSite(settings);
  } else if (exported) {
    const files = readCourse(course);
    await (await import("./check-course.js")).checkCourse(files, heap, console.log);
    site = playgroundSite({ ...settings, courseFirst: true }, () => files);
  } else {
    const courseId = digestOf(realpathSync(course)).slice(0, 8);
    site = playgroundSite({ ...settings, courseFirst: true, courseId }, watchCourse(course));
  }
  if (values.export === undefined) {
    await listen(site, port);
  } else {
    const files = await exportSite(site, values.export);
    console.log(`Wrote ${files} files to ${values.export}. They work under any path of an HTTPS host.`);
  }
  return 0;
}

const entryAt = (path: string) => statSync(path, { throwIfNoEntry: false });

/** What follows the program is its own, but these flags are far more likely to be misplaced. */
function refuseLateFlags(given: string, own: readonly string[], values: object): void {
  for (const [k, arg] of own.entries()) {
    const [, name, inline] = /^--(export|port|heap)(?:=(.*))?$/s.exec(arg) ?? [];
    if (name === undefined || name in values) continue;
    const right = `coarray serve --${name} ${inline ?? own[k + 1] ?? "VALUE"} ${given}`;
    const otherwise = entryAt(given)?.isDirectory() ? "" : `. To give ${arg} to the program, put -- before ${given}`;
    throw new UsageError(`options come before ${given}: write \`${right}\`${otherwise}`);
  }
}

/** `--export` is easily read as taking what to export, and not where to write it. */
function refuseSourceAsTarget(target: string): void {
  const entry = entryAt(target);
  if (entry === undefined || (entry.isDirectory() && !holdsExercises(target))) return;
  const what = entry.isDirectory() ? "holds exercises" : "is a file";
  const right = `coarray serve --export site ${target}`;
  throw new UsageError(`--export takes the folder to write, and ${target} ${what}. To export it, write \`${right}\``);
}

/** Reads the course now, and returns what reads it again. The teacher is told of each flaw when it appears. */
function watchCourse(folder: string): () => ExerciseFile[] {
  let known: readonly string[] = [];
  const read = (): ExerciseFile[] => {
    const files = readCourse(folder);
    const flaws = files.flatMap((file) => file.flaws);
    for (const flaw of flaws) if (!known.includes(flaw)) console.error(`warning: ${flaw}`);
    known = flaws;
    return files;
  };
  read();
  return read;
}

async function listen(site: SiteFiles, port?: number): Promise<void> {
  const server = createServer(respondFrom(site, (host) => isLoopback(hostnameOf(host))));
  const listenAt = (at: number): Promise<unknown> => once(server.listen(at, "127.0.0.1"), "listening");
  await listenAt(port ?? DEFAULT_PORT).catch((error: Error) => {
    if (port !== undefined) throw new Error(`cannot listen on port ${port}: ${error.message}`);
    return listenAt(0);
  });
  console.log(`Open http://127.0.0.1:${(server.address() as AddressInfo).port}/ in a browser. Ctrl-C ends the server.`);
}

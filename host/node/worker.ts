// The entry point of an image's thread.

import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { workerData } from "node:worker_threads";
import { connectInNode } from "../../transport/net/progress/node-assistant.js";
import { linuxCalls } from "../../transport/shm/node-mapped-calls.js";
import { ImageSide } from "../job/image-side.js";
import { kindOf } from "./program.js";
import { runScript } from "./run-script.js";
import type { NodeStart } from "./spec.js";
import { withoutRuntime } from "./stacks.js";
import { replaceStdio } from "./stdio.js";

/** Runs a program as this worker's image, which must come to `host.end`. A rejection is an uncaught error. */
type Runner = (host: ImageSide, start: NodeStart) => Promise<void>;

/** By extension, for the kinds in program.ts that are not scripts. */
const RUNNERS: Record<string, () => Promise<Runner>> = {
  ".wasm": async () => (await import("./run-guest.js")).runCompiled,
};

async function main(start: NodeStart): Promise<void> {
  const { spec, image, port, wire, processMemory } = start;
  const host = new ImageSide(start, {
    post: (message) => port.postMessage(message),
    show: (value) => inspect(value),
    clean: withoutRuntime,
    connect: wire && ((endpoint) => connectInNode(endpoint, wire)),
    calls: processMemory.peers && linuxCalls(),
  });
  process.argv = [process.execPath, fileURLToPath(spec.program), ...spec.args];
  replaceStdio(host.output, spec.input && image === 0, spec.terminals);
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") === 1) host.threw(error);
  });
  try {
    if (spec.inspect?.image === image) await awaitDebugger(host, spec.inspect.port);
    const run = (await RUNNERS[kindOf(fileURLToPath(spec.program))]?.()) ?? runScript;
    await run(host, start);
  } catch (error) {
    host.threw(error);
  }
}

/** Blocks until a debugger has attached to this thread. */
async function awaitDebugger({ image, output }: ImageSide, port: number): Promise<void> {
  const inspector = await import("node:inspector");
  inspector.open(port, "127.0.0.1");
  if (!inspector.url()) throw new Error(`cannot listen for a debugger on port ${port}: try --inspect-port`);
  output.write("stderr", `image ${image} waits for a debugger at ${inspector.url()}\n`);
  inspector.waitForDebugger();
}

void main(workerData);

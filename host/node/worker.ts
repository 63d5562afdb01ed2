// An image's thread.

import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { connectInNode } from "../../transport/net/progress/node-inline.js";
import { linuxCalls } from "../../transport/shm/node-mapped-calls.js";
import { ImageSide } from "../job/image-side.js";
import { loop, orderPort } from "./event-loop.js";
import { files, fetchFile } from "./files.js";
import { isCompiled } from "./program.js";
import { runCompiled } from "./run-guest.js";
import { runScript } from "./run-script.js";
import type { Booted, NodeStart } from "./spec.js";
import { withoutRuntime } from "./stacks.js";
import { replaceStdio } from "./stdio.js";
import { createYielder } from "./wasi.js";

export async function runImage(given: NodeStart): Promise<void> {
  const start = { ...given, processMemory: { ...given.processMemory, slots: [...given.slots][0] } };
  const { spec, image, port, wire, processMemory } = start;
  const host = new ImageSide(start, {
    ...orderPort(port),
    loop,
    show: (value) => inspect(value),
    clean: withoutRuntime,
    files,
    fetch: fetchFile,
    connect: wire && ((endpoint) => connectInNode(endpoint, wire)),
    calls: processMemory.peers && linuxCalls(),
    yielder: createYielder(processMemory.memories[0].memory, processMemory.starts.at(-1)!),
  });
  process.argv = [process.execPath, fileURLToPath(spec.program), ...spec.args];
  replaceStdio(host.output, spec.input && image === 0, spec.terminals);
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") === 1) host.threw(error);
  });
  try {
    port.postMessage({ kind: "booted" } satisfies Booted);
    if (spec.inspect?.image === image) await awaitDebugger(host, spec.inspect.port);
    const run = isCompiled(spec.program) ? runCompiled : runScript;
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

import { syncBuiltinESMExports } from "node:module";
import type { MessagePort } from "node:worker_threads";
import { startImage } from "../teams/world.js";
import type { ImageSide } from "../job/image-side.js";
import * as api from "./index.js";
import { Loader } from "./loader.js";
import type { NodeStart } from "./spec.js";
import type { Transformed, TransformRequest } from "./transform.js";

/** Runs a TypeScript or JavaScript program as this worker's image. */
export async function runScript(host: ImageSide, { spec, image, port }: NodeStart): Promise<void> {
  startImage(host);
  let evaluated = false;
  mapExitToEndings(host, () => evaluated);
  const loader = new Loader(spec.program, api, transformOver(port), spec.inspect?.image === image);
  const module = await loader.link(spec.program, spec.program);
  host.result = () => {
    try {
      return (module.namespace as { default?: unknown }).default;
    } catch {
      return undefined; // The image stopped before its `export default`.
    }
  };
  await loader.evaluate(module);
  evaluated = true;
}

function mapExitToEndings(host: ImageSide, evaluated: () => boolean): void {
  let exiting = false;
  const end = (): never => {
    const code = Number(process.exitCode ?? 0);
    try {
      return code === 0 ? api.stop() : host.end({ kind: "errorStop", code });
    } catch (error) {
      return host.threw(error);
    }
  };
  const drained = (): never => {
    if (evaluated()) return end();
    return host.threw(new Error("a top-level await never settled: nothing is left that could resolve it"));
  };
  process.exit = (code) => {
    if (code !== undefined && code !== null) process.exitCode = code;
    if (!exiting) process.off("exit", drained).emit("exit", Number(process.exitCode ?? 0));
    return end();
  };
  syncBuiltinESMExports();
  // The program's own listeners for "exit" go first.
  process.on("beforeExit", () => process.off("exit", drained).on("exit", drained));
  process.on("exit", () => void (exiting = true));
}

/** Asks the agent's thread. The port keeps the worker alive only while an answer is due. */
function transformOver(port: MessagePort): (request: TransformRequest) => Promise<Transformed> {
  const due = new Map<string, (result: Transformed) => void>();
  port
    .on("message", ({ url, result }: { url: string; result: Transformed }) => {
      due.get(url)!(result);
      due.delete(url);
      if (due.size === 0) port.unref();
    })
    .unref();
  return (request) =>
    new Promise((resolve) => {
      due.set(request.url, resolve);
      port.ref();
      port.postMessage({ kind: "transform", ...request });
    });
}

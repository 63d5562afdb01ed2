import { syncBuiltinESMExports } from "node:module";
import { startImage } from "../teams/world.js";
import type { ImageSide } from "../job/image-side.js";
import { watchDisposal } from "../job/modules.js";
import * as api from "./index.js";
import { Loader } from "./loader.js";
import type { NodeStart } from "./spec.js";

/** Runs a TypeScript or JavaScript program as this worker's image. */
export async function runScript(host: ImageSide, { spec, image, port }: NodeStart): Promise<void> {
  startImage(host);
  watchDisposal(host);
  let evaluated = false;
  mapExitToEndings(host, () => evaluated);
  const loader = new Loader(spec.program, api, port, spec.inspect?.image === image);
  const module = await loader.linkMain();
  host.exports = module.namespace;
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

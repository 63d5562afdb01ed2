import type { JobSpec } from "../job/messages.js";
import { invalid } from "../job/options.js";
import { API_KEY, type Program, type Surroundings } from "./messages.js";
import { ModuleGraph } from "./modules.js";
import { fetchProgram, LoadError } from "./sources.js";
import { nameFile } from "./stacks.js";

/** The names that host/api/index.ts exports, from the build. */
declare const COARRAY_API: readonly string[];

const WASM_MAGIC = [0, 0x61, 0x73, 0x6d];

/** As under Node, a program that is not there is the caller's mistake, and one that does not load fails its job. */
export async function prepareProgram(
  { program: url, heap }: JobSpec,
  images: number,
  { importMap }: Surroundings,
): Promise<Program> {
  const response = await fetchProgram(url).catch((error: Error) => {
    throw invalid(error.message);
  });
  const bytes = new Uint8Array(await response.clone().arrayBuffer());
  if (WASM_MAGIC.every((byte, k) => bytes[k] === byte) || nameFile(url).endsWith(".wasm")) {
    const { loadGuest } = await import("../abi/load.js");
    return { kind: "compiled", guest: await loadGuest(bytes, nameFile(url), heap, images) };
  }
  const api = `export const { ${COARRAY_API.join(", ")} } = globalThis[Symbol.for("${API_KEY}")];
    export const launch = async () => { throw new Error("an image in a page cannot launch a job"); };`;
  try {
    return { kind: "script", modules: await new ModuleGraph(api, importMap).load(url, response) };
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    return { kind: "broken", thrown: { text: error.message, stack: error.stack! } };
  }
}

import type { Compiled } from "../host/wasm/assemblyscript.js";
import { site } from "./site.js";

let worker: Promise<Worker> | undefined;
/** The worker takes one program at a time. */
let latest: Promise<unknown> = Promise.resolve();
let cached: { file: string; source: string; compiled: Compiled } | undefined;

export function compile(file: string, source: string): Promise<Compiled> {
  const compiling = latest.then(async () => {
    if (cached?.source !== source || cached.file !== file) {
      const compiler = await (worker ??= start());
      compiler.postMessage({ file, source });
      cached = { file, source, compiled: await answerOf<Compiled>(compiler) };
    }
    return cached.compiled;
  });
  latest = compiling.catch(() => undefined);
  return compiling;
}

async function start(): Promise<Worker> {
  if (site.noCompiler !== undefined) throw new Error(site.noCompiler);
  const started = new Worker("compiler.js", { type: "module", name: "AssemblyScript compiler" });
  // Until its imports have run, it would drop a message.
  await answerOf(started);
  return started;
}

function answerOf<V>(from: Worker): Promise<V> {
  return new Promise((resolve, reject) => {
    from.onmessage = ({ data }) => resolve(data);
    from.onerror = ({ message }) => {
      from.terminate();
      worker = undefined;
      reject(new Error(`The AssemblyScript compiler ${message ? `failed: ${message}` : "could not be loaded."}`));
    };
  });
}

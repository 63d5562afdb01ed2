// One image, in a Web Worker.

import { WireClient } from "../../transport/net/origin/client.js";
import * as api from "../api/index.js";
import type { NamedCoarray } from "../rma/host.js";
import { startImage } from "../teams/world.js";
import { ImageSide } from "../job/image-side.js";
import { framesOf } from "../job/thrown.js";
import { EventLoop } from "./event-loop.js";
import { installGlobals, show } from "./globals.js";
import { API_KEY, ENTRY_KEY, IMPORT_KEY, type FromImageWorker, type ImageOrder, type Modules } from "./messages.js";
import { nameFile, stackCleaner } from "./stacks.js";

const post: (message: FromImageWorker) => void = postMessage.bind(globalThis);
/** Thrown to bring an image that has ended back to its event loop. */
const LEFT = Symbol();

export async function runImage(order: ImageOrder): Promise<void> {
  const { spec, program, wire } = order;
  // An image that has ended blocks, and a browser takes two seconds to end a blocked worker and free its memory. So
  // where nothing of the program could catch LEFT, the image blocks only until its job is over.
  let outside = program.kind === "compiled";
  const side = new ImageSide(order, {
    show,
    clean: stackCleaner(program.kind === "script" ? program.modules : null),
    connect: wire && ((endpoint) => new WireClient(endpoint, wire)),
    post(message) {
      post(message);
      if (message.kind !== "exit" || !outside) return;
      Atomics.wait(order.over, 0, 0);
      throw LEFT;
    },
  });
  const host = Object.assign(side, { named: (coarray: NamedCoarray) => post({ kind: "named", coarray }) });
  const leave = (end: () => never): void => {
    outside = true;
    try {
      end();
    } catch (error) {
      if (error !== LEFT) leave(() => host.threw(error));
    }
  };
  const uncaught = (event: Event, error: unknown): void => {
    event.preventDefault();
    event.stopImmediatePropagation();
    leave(() => host.threw(error));
  };
  addEventListener("error", (event) => uncaught(event, located(event)));
  addEventListener("unhandledrejection", (event) => uncaught(event, event.reason));
  // The runtime's own frames must not crowd out the program's.
  Error.stackTraceLimit = 30;

  const write = host.output.write.bind(host.output);
  if (program.kind === "compiled") {
    const { runGuest } = await import("../abi/run.js");
    return leave(() => runGuest(host, program.guest, { args: [nameFile(spec.program), ...spec.args], env: {}, write }));
  }
  const exit = installGlobals(["coarray", spec.program, ...spec.args], write);
  // A worker that closed itself behind the job's back would be waited for for ever.
  globalThis.close = api.stop;
  await runScript(host, program.modules).then(() => leave(exit), reportError);
}

/** Resolves when the module has run and its event loop is empty. */
async function runScript(host: ImageSide, { entry, urls }: Modules): Promise<void> {
  const loop = new EventLoop();
  startImage(host);
  Object.assign(globalThis, {
    [Symbol.for(API_KEY)]: api,
    [Symbol.for(IMPORT_KEY)]: (base: string, known: string | null, specifier: unknown, options?: ImportCallOptions) => {
      const url = known ?? (/^\.{0,2}\//.test(`${specifier}`) ? new URL(`${specifier}`, base).href : `${specifier}`);
      return loop.hold(import(urls.get(url) ?? url, options));
    },
  });
  const scope = globalThis as unknown as Record<symbol, { default?: unknown } | undefined>;
  host.result = () => {
    try {
      return scope[Symbol.for(ENTRY_KEY)]?.default;
    } catch {
      return undefined; // The image stopped before its `export default`.
    }
  };
  scope[Symbol.for(ENTRY_KEY)] = await import(entry);
  await loop.empty();
}

/** The stack of a syntax error has no frame in the module. The event knows the place. */
function located({ error, message, filename, lineno, colno }: ErrorEvent): unknown {
  if (error instanceof SyntaxError && framesOf(error.stack ?? "").length === 0) {
    error.stack = `${error.stack}\n    at ${filename}:${lineno}:${colno}`;
  }
  return error === null && message.startsWith("Script error") ? new Error(message) : error;
}

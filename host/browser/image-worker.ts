// One image, in a Web Worker.

import { WireClient } from "../../transport/net/origin/client.js";
import * as api from "../api/index.js";
import { framesOf } from "../base/frames.js";
import { startImage } from "../teams/world.js";
import { ImageSide, type WorkerPlatform } from "../job/image-side.js";
import { watchDisposal } from "../job/modules.js";
import { MessageQueue } from "../job/message-queue.js";
import { installHooks } from "../tools/check/script-hooks.js";
import { EventLoop } from "./event-loop.js";
import { installGlobals, show } from "./globals.js";
import { API_KEY, LOADED, LOADED_KEY, runtimeModule, type ImageOrder, type Modules } from "./messages.js";
import { cleanMessage, cleanStack, nameFile } from "./stacks.js";

const post = postMessage.bind(globalThis) as unknown as WorkerPlatform["post"];
/** Thrown to bring an image that has ended back to its event loop. */
const LEFT = Symbol();
const NEVER_SETTLED = "a top-level await never settled: nothing is left that could resolve it";

export async function runImage(order: ImageOrder): Promise<void> {
  const { spec, shared: program, wire } = order;
  // An image that has ended blocks, and a browser takes two seconds to end a blocked worker and free its memory. So
  // where nothing of the program could catch LEFT, the image blocks only until its job is over.
  let outside = program.guest !== undefined;
  const loop = new EventLoop();
  const messages = new MessageQueue();
  addEventListener("message", ({ data }) => messages.add(data));
  const host = new ImageSide(order, {
    loop,
    messages,
    nextMessage: () => loop.hold(messages.next()),
    turn: () => new Promise((resolve) => setTimeout(resolve)),
    show,
    clean: (stack) => cleanStack(stack, program.guest ? undefined : program.modules),
    async fetch(source) {
      const response = await fetch(new URL(source, URL.canParse(".", spec.program) ? spec.program : location.origin));
      if (!response.ok) throw new Error(`the server answers ${response.status}`);
      return response.arrayBuffer();
    },
    named: wire ? undefined : (coarray) => post({ kind: "named", coarray }),
    connect: wire && ((endpoint) => new WireClient(endpoint, wire)),
    post(message) {
      post(message);
      if (message.kind !== "exit" || !outside) return;
      Atomics.wait(order.over, 0, 0);
      throw LEFT;
    },
  });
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
  addEventListener("error", (event) => uncaught(event, located(event, program.guest ? undefined : program.modules)));
  addEventListener("unhandledrejection", (event) => uncaught(event, event.reason));

  const write = host.output.write.bind(host.output);
  if (program.guest !== undefined) {
    const [{ runGuest }, { mpiFrontEnd }] = await Promise.all([import("../abi/run.js"), import("../mpi/index.js")]);
    return leave(() =>
      runGuest(
        host,
        program.guest,
        { args: [nameFile(spec.program), ...spec.args], env: { ...spec.env }, write },
        mpiFrontEnd(program.guest.module),
      ),
    );
  }
  const exit = installGlobals(["coarray", spec.program, ...spec.args], { ...spec.env }, write);
  // The job would wait for ever for a worker that had closed itself.
  globalThis.close = api.stop;
  await runScript(host, program.modules, loop).then(() => leave(exit), reportError);
}

/** Resolves when the module has run and its event loop is empty. */
async function runScript(host: ImageSide, { entry, urls, checked }: Modules, loop: EventLoop): Promise<void> {
  startImage(host);
  if (checked !== undefined) installHooks(checked);
  const dispose = watchDisposal(host);
  const imported = new Map<string, Promise<unknown>>();
  // For the code that ModuleGraph and `lowerUsing` put into modules.
  const loaded = {
    host,
    /** The resources of the main module's top level. */
    stack: undefined,
    load(base: string, known: string | null, specifier: unknown, options?: ImportCallOptions) {
      const url = known ?? (/^\.{0,2}\//.test(`${specifier}`) ? new URL(`${specifier}`, base).href : `${specifier}`);
      const published = urls.get(url);
      if (published === undefined || options !== undefined) return loop.hold(import(published ?? url, options));
      if (!imported.has(url)) imported.set(url, evaluate(published));
      return imported.get(url);
    },
    /** By the number of an `evaluate`: what its modules call when they begin to run. */
    begun: [] as (() => void)[],
    /* eslint-disable @typescript-eslint/no-unused-vars */
    dispose(stack: Disposable, error: unknown, hasError: boolean) {
      using _ = stack;
      if (hasError) throw error;
    },
    async disposeAsync(stack: unknown, error: unknown, hasError: boolean) {
      await using _ = stack as AsyncDisposable;
      if (hasError) throw error;
    },
    /* eslint-enable */
  };
  /** An `import` that holds the loop only while it loads. What its top-level awaits wait for must hold it after that. */
  const evaluate = (url: string): Promise<{ default?: unknown }> => {
    const marker = runtimeModule(`${LOADED}.begun[${loaded.begun.length}]();`);
    const wrapper = runtimeModule(`import "${marker}"; export * as module from ${JSON.stringify(url)};`);
    const importing = import(wrapper).then(({ module }) => module);
    const loading = new Promise<void>((resolve) => {
      loaded.begun.push(resolve);
      importing.catch(resolve);
    });
    void loop.hold(loading).then(() => [marker, wrapper].forEach(URL.revokeObjectURL));
    return importing;
  };
  Object.assign(globalThis, { [Symbol.for(API_KEY)]: api, [Symbol.for(LOADED_KEY)]: loaded });
  const running = evaluate(entry).catch((error) => dispose(loaded.disposeAsync, loaded.stack, error, true));
  host.exports = (await Promise.race([running, rejectOnStall(host, loop)])) as ImageSide["exports"];
  await loop.empty();
}

/** A served handler whose promise can never settle costs only its call. Any other such await ends the job. */
async function rejectOnStall(host: ImageSide, loop: EventLoop): Promise<never> {
  do await loop.stalled();
  while (host.caller?.onStall());
  throw new Error(NEVER_SETTLED);
}

/** The stack of an error in parsing or linking has no frame in the module. The event knows the place. */
function located({ error, message, filename, lineno, colno }: ErrorEvent, modules?: Modules): unknown {
  if (error instanceof SyntaxError && modules && framesOf(cleanStack(error.stack ?? "", modules)).length === 0) {
    error.message = cleanMessage(error.message, modules);
    error.stack = `${error}\n    at ${filename}:${lineno}:${colno}`;
  }
  return error === null && message.startsWith("Script error") ? new Error(message) : error;
}

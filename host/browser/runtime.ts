// How a page starts the workers' script. The build embeds it as text, so that no bundler or host can lose it.

import script from "./worker.ts?bundle";
import { CoarrayError } from "../base/errors.js";
import { connect, type Order } from "./messages.js";
import { ISOLATION_HEADERS } from "./site-settings.js";

let runtime: string | undefined;

/** Starts the worker of a job or a tab, which can call `own`. If it crashes, the calls of `remote` reject. */
export function startWorker<Remote extends object, Own extends object>(role: "job" | "tab", own: Own) {
  if (!globalThis.crossOriginIsolated) {
    const headers = Object.entries(ISOLATION_HEADERS).map(([name, value]) => `"${name}: ${value}"`);
    const message =
      `launch: images need shared memory, which a page has only when it is cross-origin isolated. ` +
      `Serve it over HTTPS or from localhost, with the headers ${headers.join(" and ")}; or, on a host ` +
      `that cannot send them, load the package's dist/web/isolate.js from the page's own folder (NOT_ISOLATED)`;
    throw new CoarrayError("NOT_ISOLATED", message);
  }
  if (typeof SharedArrayBuffer === "undefined") {
    const message = "launch: images need shared memory, and this browser has no SharedArrayBuffer (NOT_ISOLATED)";
    throw new CoarrayError("NOT_ISOLATED", message);
  }
  runtime ??= URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const order: Order = { role, runtime, importMap: importMap() };
  const worker = new Worker(runtime, { name: `coarray ${role}` });
  worker.postMessage(order);
  const remote = connect<Remote, Own>(worker, own);
  const close = (error?: Error): void => {
    worker.terminate();
    remote.$close(error);
  };
  worker.onerror = (event) => {
    event.preventDefault();
    const cause = event.message ?? "does the page's security policy allow blob: workers?";
    close(new Error(`the ${role}'s worker failed: ${cause}`));
  };
  return { remote, close };
}

export function resolveInPage(url: string | URL): string {
  return new URL(url, globalThis.document?.baseURI ?? location.href).href;
}

function importMap(): Record<string, string> {
  const maps = [...(globalThis.document?.querySelectorAll("script[type=importmap]") ?? [])];
  const entries = maps.reverse().flatMap((map) => Object.entries<string>(JSON.parse(map.textContent).imports ?? {}));
  return Object.fromEntries(entries.map(([name, url]) => [name, resolveInPage(url)]));
}

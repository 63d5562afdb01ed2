// How a page starts the workers' script. The build embeds it as text, so that no bundler or host can lose it.

import script from "./worker.ts?bundle";
import { CoarrayError } from "../base/errors.js";
import { ISOLATION_HEADERS } from "./isolation.js";
import type { Surroundings } from "./messages.js";

let runtime: string | undefined;

export function surroundings(): Surroundings {
  if (!globalThis.crossOriginIsolated) {
    const headers = Object.entries(ISOLATION_HEADERS)
      .map(([name, value]) => `"${name}: ${value}"`)
      .join(" and ");
    const message =
      `launch: images need shared memory, which a page has only when it is cross-origin isolated. ` +
      `Serve it over HTTPS or from localhost, with the headers ${headers}; or, on a host that cannot send them, ` +
      `load the package's dist/web/isolate.js from the page's own folder (NOT_ISOLATED)`;
    throw new CoarrayError("NOT_ISOLATED", message);
  }
  runtime ??= URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  return { runtime, importMap: importMap() };
}

export function resolveInPage(url: string | URL): string {
  return new URL(url, globalThis.document?.baseURI ?? location.href).href;
}

function importMap(): Record<string, string> {
  const maps = [...(globalThis.document?.querySelectorAll("script[type=importmap]") ?? [])];
  const entries = maps.reverse().flatMap((map) => Object.entries<string>(JSON.parse(map.textContent).imports ?? {}));
  return Object.fromEntries(entries.map(([name, url]) => [name, resolveInPage(url)]));
}

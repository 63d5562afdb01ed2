// Gives a page shared memory on a host that cannot send headers. As a classic script in the page, this file registers
// itself as a service worker and reloads once; as that worker, it adds the headers to every response.

import { ISOLATION_HEADERS } from "./site-settings.js";

interface FetchEvent extends Event {
  readonly request: Request;
  respondWith(response: Promise<Response>): void;
}
declare const clients: { claim(): Promise<void> };
declare function skipWaiting(): Promise<void>;

/** In `sessionStorage`: when this script last made a page reload. */
const RELOADED = "coarray-reloaded-v2";
/** Browsers blur their clocks. */
const CLOCK_SLACK_MS = 100;

async function withHeaders(request: Request): Promise<Response> {
  const response = await fetch(request);
  // An opaque response cannot be copied, and neither can a redirect.
  if (response.status === 0) return response;
  const headers = new Headers(response.headers);
  for (const [name, value] of Object.entries(ISOLATION_HEADERS)) headers.set(name, value);
  const { body, status, statusText } = response;
  return new Response([204, 205, 304].includes(status) ? null : body, { status, statusText, headers });
}

function serve(): void {
  addEventListener("install", () => void skipWaiting());
  addEventListener("activate", () => void clients.claim());
  addEventListener("fetch", (event) => {
    const { request } = event as FetchEvent;
    if (new URL(request.url).origin === location.origin) (event as FetchEvent).respondWith(withHeaders(request));
  });
}

/**
 * Whether this page comes from the script's own reload. A flag would go stale: an isolated page has a new process, and
 * what it removes from the storage may live on in the old one. But a time is only that of one navigation.
 */
function hasReloaded(): boolean {
  const navigated = Date.now() - performance.now();
  return Number(sessionStorage.getItem(RELOADED)) > navigated - CLOCK_SLACK_MS;
}

async function register(script: string): Promise<void> {
  // Where one reload did not help, as in a frame of a page that is not isolated, more would not.
  if (crossOriginIsolated || navigator.serviceWorker === undefined || hasReloaded()) return;
  const { installing, waiting } = await navigator.serviceWorker.register(script);
  // `ready` would also settle for the worker of another site, further up the path.
  for (const worker = installing ?? waiting; worker && !["activated", "redundant"].includes(worker.state);) {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  const note = (): void => sessionStorage.setItem(RELOADED, String(Date.now()));
  note();
  // "pagehide" comes after the navigation has begun, however slow that is.
  addEventListener("pagehide", note);
  location.reload();
}

if (typeof document === "undefined") serve();
else register((document.currentScript as HTMLScriptElement).src).catch((error) => console.error("coarray:", error));

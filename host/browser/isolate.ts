// Gives a page shared memory on a host that cannot send headers. As a classic script in the page, this file registers
// itself as a service worker and reloads once; as that worker, it adds the headers to every response.

import { ISOLATION_HEADERS } from "./site-settings.js";

interface FetchEvent extends Event {
  readonly request: Request;
  respondWith(response: Promise<Response>): void;
}
declare const clients: { claim(): Promise<void> };
declare function skipWaiting(): Promise<void>;

const RELOADED = "coarray-reloaded-v1";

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

async function register(script: string): Promise<void> {
  const reloaded = sessionStorage.getItem(RELOADED) !== null;
  sessionStorage.removeItem(RELOADED);
  // Where one reload did not help, as in a frame of a page that is not isolated, more would not.
  if (crossOriginIsolated || reloaded || navigator.serviceWorker === undefined) return;
  await navigator.serviceWorker.register(script);
  await navigator.serviceWorker.ready;
  sessionStorage.setItem(RELOADED, "");
  location.reload();
}

if (typeof document === "undefined") serve();
else register((document.currentScript as HTMLScriptElement).src).catch((error) => console.error("coarray:", error));

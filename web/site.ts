// What the page knows of the server, or the static host, that it came from.

import { showBytes } from "../host/base/phrases.js";
import { BUILD_PROGRESS, PROGRAM_VERSION, SETTINGS } from "../host/browser/site-settings.js";
import type { ProgramVersion, SiteSettings } from "../host/browser/site-settings.js";
import { byId } from "./dom.js";
import type { PlaygroundProgram } from "./program.js";

const PROGRESS_MS = 500;

export let site: SiteSettings = JSON.parse(byId("settings").textContent);
/** Begins the keys of what the browser keeps for this site alone. One origin may hold many. */
export const SITE_PATH = new URL(".", location.href).pathname;

/** Past the cache, since a static host may let a file be kept long after it has been exported anew. */
export async function fetchFresh(name: string): Promise<Response> {
  const response = await fetch(name, { cache: "no-store" }).catch(() => null);
  if (response?.ok) return response;
  if (site.exported) throw new Error(`Cannot load ${name} from this site. Check your connection, and try again.`);
  if (response === null) throw new Error("The server is gone: start `coarray serve` again.");
  throw new Error(response.status === 404 ? "The server has changed: reload the page." : await response.text());
}

/** Takes the settings that a served program has now. Resolves to whether they have changed. */
export async function refreshSite(): Promise<boolean> {
  const fresh: SiteSettings = await (await fetchFresh(SETTINGS)).json();
  if (fresh.program === undefined) throw new Error("The server has changed: reload the page.");
  const changed = JSON.stringify(fresh) !== JSON.stringify(site);
  site = fresh;
  return changed;
}

/** The program that `coarray serve` was given, as far as the page knows it before a run. */
export function servedProgram(): PlaygroundProgram {
  const { file, language } = site.program!;
  const lesson = site.exported ? "Press Run to run it again." : "Each run takes the program as it is on disk then.";
  return { kind: "served", route: "", file, label: file, title: file, lesson, source: "", language };
}

/** `onProgress` hears what a slow build is doing. */
export async function servedVersion(onProgress: (text: string) => void): Promise<ProgramVersion> {
  let waiting = !site.exported;
  const ask = async (): Promise<void> => {
    const text = waiting ? await (await fetchFresh(BUILD_PROGRESS)).text() : "";
    if (waiting && text !== "") onProgress(text);
  };
  const timer = setInterval(() => ask().catch(() => undefined), PROGRESS_MS);
  try {
    return await (await fetchFresh(PROGRAM_VERSION)).json();
  } finally {
    waiting = false;
    clearInterval(timer);
  }
}

/** The runtime's advice on memory names flags and options. This gives what the reader of a page can do. */
export function inReadersTerms(text: string): string {
  const heap = `this page gives each image ${showBytes(site.heap).replace(/.*\((.*)\)/, "$1")}`;
  const own = site.program !== undefined && !site.exported;
  return text
    .replace(/raise (--heap|the heap option)/g, own ? "serve it with a larger --heap" : `allocate less: ${heap}`)
    .replace("lower `heap` or `images`, or end other jobs", "choose fewer images, or close other tabs");
}

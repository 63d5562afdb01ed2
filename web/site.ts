import { PROGRAM_VERSION, type ProgramVersion, type SiteSettings } from "../host/browser/site-settings.js";
import { byId } from "./dom.js";
import type { Program } from "./program.js";

export function siteSettings(): SiteSettings {
  return JSON.parse(byId("settings").textContent);
}

/** Past the cache, since a static host may let a file be kept long after it has been exported anew. */
export async function fetchFresh(name: string): Promise<Response> {
  const response = await fetch(name, { cache: "no-store" }).catch(() => null);
  if (!response?.ok) throw new Error((await response?.text()) ?? "The server is gone: start `coarray serve` again.");
  return response;
}

/** The program that `coarray serve` was given, as far as the page knows it from the start. */
export function servedProgram({ file, language }: NonNullable<SiteSettings["program"]>): Program {
  const lesson = "Each run takes the program as the server has it then. Coarrays that have a name are drawn.";
  return { kind: "served", route: "", file, label: file, title: file, lesson, source: "", language };
}

export async function servedVersion(): Promise<ProgramVersion> {
  return (await fetchFresh(PROGRAM_VERSION)).json();
}

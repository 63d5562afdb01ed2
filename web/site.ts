import { PROGRAM_TEXT, type SiteSettings } from "../host/browser/site-settings.js";
import type { Program } from "./demos.js";
import { byId } from "./dom.js";

export function siteSettings(): SiteSettings {
  return JSON.parse(byId("settings").textContent);
}

/** The program that `coarray serve` was given. */
export async function servedProgram({ file }: NonNullable<SiteSettings["program"]>): Promise<Program> {
  const response = await fetch(PROGRAM_TEXT, { cache: "no-store" }).catch(() => null);
  if (!response?.ok) throw new Error((await response?.text()) ?? "The server is gone: start `coarray serve` again.");
  const lesson = "Each run takes the program as the server has it then. Coarrays that have a name are drawn.";
  return { file, title: file, lesson, source: await response.text(), language: "typescript" };
}

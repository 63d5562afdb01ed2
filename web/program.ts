import type { Exercise, Language } from "../host/browser/site-settings.js";

/** What the playground shows. */
export interface PlaygroundProgram {
  /** A draft is the reader's own. A served program is the one that `coarray serve` was given. */
  readonly kind: "demo" | "exercise" | "draft" | "shared" | "served";
  /** The fragment that leads to it, without the `#`. */
  readonly route: string;
  readonly file: string;
  /** For its link. */
  readonly label: string;
  readonly title: string;
  readonly lesson: string;
  readonly source: string;
  readonly language: Language;
  readonly exercise?: Exercise;
  /** The `courseId` of the exercise's site. */
  readonly course?: string;
}

/** A name that a stack and a download can hold. */
export function fileNamed(name: string): string {
  return `${name.replace(/[^\p{L}\p{M}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || "program"}.ts`;
}

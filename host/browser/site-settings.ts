// What `coarray serve` and its page agree on.

import type { Naming } from "../../transport/memory/image-names.js";

export type Language = "typescript" | "assemblyscript" | "fortran" | "c" | "wasm";

/** Written into the playground's page. */
export interface SiteSettings {
  readonly images: number;
  readonly heap: number;
  /** Takes the place of the demos. `file` is its name. */
  readonly program?: { readonly file: string; readonly language: Language; readonly args: readonly string[] };
  /** Whether the page opens with the course, as it does with a teacher's own. */
  readonly courseFirst?: boolean;
  /** Tells apart the teachers' courses that take turns at one address on loopback. An export has its own address. */
  readonly courseId?: string;
  /** On a static host, whose readers have no command line. */
  readonly exported?: boolean;
  /** Present if the AssemblyScript compiler is not installed: what to tell a reader who needs it. */
  readonly noCompiler?: string;
}

/** The address of the `SiteSettings` as they are now. The server may have been started again since the page loaded. */
export const SETTINGS = "settings.json";

/** The address of a `ProgramVersion`. */
export const PROGRAM_VERSION = "program.json";

/** A served program's text, and either the address of what that text compiles to, or why it does not. */
export type ProgramVersion = { readonly source: string } & (
  { readonly url: string; readonly warnings?: string; readonly naming?: Naming } | { readonly error: string }
);

/** The address of a few words on what a slow build is doing. */
export const BUILD_PROGRESS = "progress.txt";

/** The address of a list of `Exercise`s. */
export const COURSE = "course.json";

export interface Exercise {
  readonly id: string;
  readonly title: string;
  /** HTML. */
  readonly task: string;
  readonly hint: string;
  /** TypeScript. */
  readonly start: string;
  readonly solution: string;
  /** The numbers of images on which an answer must print what the solution does. */
  readonly counts: readonly number[];
}

export const DEFAULT_PAGE_IMAGES = 4;
export const MOST_PAGE_IMAGES = 256;

/** A browser gives shared memory only to a page that was served with these. */
export const ISOLATION_HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
} as const;

/** What `coarray serve` writes into the playground's page. */
export interface SiteSettings {
  readonly images: number;
  readonly heap: number;
  /** Takes the place of the demos. `file` is its name, and `url` the address of what runs. */
  readonly program?: { readonly file: string; readonly url: string; readonly args: readonly string[] };
}

/** The address of a served program's text, for the editor. */
export const PROGRAM_TEXT = "program.txt";

/** A browser gives shared memory only to a page that was served with these. */
export const ISOLATION_HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
} as const;

// The program that `coarray serve` was given, as files of its site.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { loadGuest } from "../abi/load.js";
import { PROGRAM_VERSION, type Language, type ProgramVersion } from "../browser/site-settings.js";
import { kindOf, locateProgram } from "../node/program.js";
import { programBytes } from "./bundle.js";
import { languageToCompile } from "./compile-first.js";
import type { Site } from "./site.js";

const CLI = fileURLToPath(new URL("./cli.js", import.meta.url));

type Build = { readonly source: string } & ({ readonly code: Uint8Array } | { readonly error: Error });

export class ServedProgram {
  readonly file: string;
  readonly language: Language;
  private readonly path: string;
  private readonly isModule: boolean;
  private readonly codeName: string;
  private building: Promise<Build> | undefined;
  private latest: Promise<Build> | undefined;

  constructor(
    given: string,
    private readonly job: { readonly images: number; readonly heap: number },
  ) {
    const compiled = languageToCompile(given);
    this.path = compiled ? resolve(given) : fileURLToPath(locateProgram(given));
    this.file = basename(this.path);
    this.language = compiled ?? "typescript";
    this.isModule = kindOf(this.path) === ".wasm";
    this.codeName = compiled || this.isModule ? "program.wasm" : "program.js";
  }

  addTo(site: Site): void {
    site.set(PROGRAM_VERSION, async () => JSON.stringify(await this.version()));
    site.set("program.txt", () => this.source());
    site.set(this.codeName, async (query) => {
      const build = await ((query?.has("v") && this.latest) || this.build());
      if ("error" in build) throw build.error;
      return build.code;
    });
  }

  /** The address has a digest of the code, so that no cache can pair the new text with the old code. */
  private async version(): Promise<ProgramVersion> {
    const build = await this.build();
    if ("error" in build) return { source: build.source, error: build.error.message };
    const digest = createHash("sha256").update(build.code).digest("hex").slice(0, 16);
    return { source: build.source, url: `${this.codeName}?v=${digest}` };
  }

  /** Those who ask at once share one. */
  private build(): Promise<Build> {
    const attempt = async (source: string): Promise<Build> =>
      this.code().then(
        (code) => ({ source, code }),
        (error: Error) => ({ source, error }),
      );
    this.building ??= this.source()
      .then(attempt)
      .finally(() => (this.building = undefined));
    return (this.latest = this.building);
  }

  private async source(): Promise<string> {
    return this.isModule ? "// Compiled WebAssembly.\n" : new TextDecoder().decode(await readFile(this.path));
  }

  private async code(): Promise<Uint8Array> {
    const code = await (this.language === "typescript" ? programBytes(this.path) : this.compile());
    if (this.codeName.endsWith(".wasm"))
      await loadGuest(new Uint8Array(code), this.file, this.job.heap, this.job.images);
    return code;
  }

  /** In a process of its own, so that the server goes on answering, and has the compiler's messages for the page. */
  private async compile(): Promise<Uint8Array> {
    const folder = await mkdtemp(join(tmpdir(), "coarray-"));
    const module = join(folder, "program.wasm");
    const command = this.language === "c" ? ["cc"] : ["fc", `-J${folder}`];
    try {
      await promisify(execFile)(process.execPath, [CLI, ...command, this.file, "-o", module], {
        cwd: dirname(this.path),
      });
      return await readFile(module);
    } catch (error) {
      throw new Error(`${this.file} does not compile:\n${(error as { stderr?: string }).stderr ?? error}`.trim(), {
        cause: error,
      });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}

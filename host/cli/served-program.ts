// The program that `coarray serve` was given, as files of its site.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { loadGuest } from "../abi/load.js";
import { BUILD_PROGRESS, PROGRAM_VERSION, type Language, type ProgramVersion } from "../browser/site-settings.js";
import { kindOf, locateProgram } from "../node/program.js";
import { namingOf } from "../wasm/naming.js";
import { bundleProgram } from "./bundle.js";
import { languageToCompile } from "./compile-first.js";
import { digestOf } from "./export.js";
import type { SiteFiles } from "./site.js";

const CLI = fileURLToPath(new URL("./cli.js", import.meta.url));
/** Without this, one trap serves all the checks of a function, and has no line. clang has it since version 20. */
const SEPARATE_TRAPS = "-fno-sanitize-merge";
/** An overrun that lands in the program's own data is no race and no trap, so only the compiler can catch it. */
const BOUNDS_CHECKS = {
  c: ["-fsanitize=array-bounds", "-fsanitize-trap=array-bounds", SEPARATE_TRAPS],
  fortran: ["-fcheck=bounds"],
};
/** The lines in which `coarray cc` and `coarray fc` say that they are building a library, and how far they are. */
const PREPARING = /^coarray \w+: ((?:preparing|waiting for) [^,]*)/;
const PERCENTAGE = /^\s*\[.*\] (\d+%)/;
/** Several pages may be loading different builds. */
const BUILDS_KEPT = 4;

interface BuiltCode {
  readonly bytes: Uint8Array;
  readonly warnings: string;
}

export class ServedProgram {
  readonly file: string;
  readonly language: Language;
  private readonly path: string;
  private readonly codeName: string;
  /** The code of the latest builds, by digest. */
  private readonly codes = new Map<string, Uint8Array>();
  private latest: Promise<unknown> = Promise.resolve();
  /** The build that has yet to read the disk, which all who ask meanwhile can share. */
  private next: Promise<ProgramVersion> | undefined;
  private progress = "";

  constructor(
    given: string,
    private readonly job: { readonly images: number; readonly heap: number },
  ) {
    const compiled = languageToCompile(given);
    this.path = compiled ? resolve(given) : fileURLToPath(locateProgram(given));
    this.file = basename(this.path);
    this.language = compiled ?? (kindOf(this.path) === ".wasm" ? "wasm" : "typescript");
    this.codeName = this.language === "typescript" ? "program.js" : "program.wasm";
  }

  addTo(site: SiteFiles): void {
    site.set(PROGRAM_VERSION, async () => JSON.stringify(await this.version()));
    site.set(BUILD_PROGRESS, () => this.progress);
    site.set("program.txt", () => this.source());
    site.set(this.codeName, async (query) => {
      const known = this.codes.get(query?.get("v") ?? "");
      if (known !== undefined) return known;
      const version = await this.version();
      if ("error" in version) throw new Error(version.error);
      return this.codes.get(version.url.split("=")[1])!;
    });
  }

  /** The program as it is on disk now. A build that is under way may have read an older one, so it does not count. */
  private version(): Promise<ProgramVersion> {
    this.next ??= this.latest.then(() => {
      this.next = undefined;
      return this.build();
    });
    this.latest = this.next.catch(() => undefined);
    return this.next;
  }

  private async build(): Promise<ProgramVersion> {
    const source = await this.source();
    const version = await this.make(source).catch(({ message }: Error) => ({ source, error: message }));
    // A file that was saved during the build would pair one text with the code of another.
    return source === (await this.source()) ? version : this.build();
  }

  private async make(source: string): Promise<ProgramVersion> {
    const { language } = this;
    const { bytes, warnings } = await (language === "c" || language === "fortran"
      ? this.compile(language)
      : bundleProgram(this.path));
    const guest =
      language === "typescript"
        ? null
        : await loadGuest(new Uint8Array(bytes), this.file, this.job.heap, this.job.images);
    // The address has a digest of the code, so that no cache can pair the new text with the old code.
    const digest = digestOf(bytes).slice(0, 16);
    this.codes.delete(digest);
    for (const old of [...this.codes.set(digest, bytes).keys()].slice(0, -BUILDS_KEPT)) this.codes.delete(old);
    if (warnings !== "") console.error(warnings);
    return { source, url: `${this.codeName}?v=${digest}`, warnings, naming: guest ? namingOf(guest) : undefined };
  }

  private async source(): Promise<string> {
    return this.language === "wasm"
      ? "// Compiled WebAssembly.\n"
      : new TextDecoder().decode(await readFile(this.path));
  }

  /** In a process of its own, so that the server goes on answering, and has the compiler's messages for the page. */
  private async compile(language: "c" | "fortran", checks = BOUNDS_CHECKS[language]): Promise<BuiltCode> {
    const folder = await mkdtemp(join(tmpdir(), "coarray-"));
    const module = join(folder, "program.wasm");
    const command = language === "c" ? ["cc"] : ["fc", `-J${folder}`];
    try {
      const compiler = spawn(process.execPath, [CLI, ...command, ...checks, this.file, "-o", module], {
        cwd: dirname(this.path),
        env: { ...process.env, COARRAY_PROGRESS: "1" },
        stdio: ["ignore", "ignore", "pipe"],
      });
      const lines: string[] = [];
      createInterface({ input: compiler.stderr }).on("line", (line) =>
        this.hear(stripVTControlCharacters(line), lines),
      );
      const [exitCode] = await once(compiler, "close");
      const messages = lines.join("\n").trim();
      if (checks.includes(SEPARATE_TRAPS) && new RegExp(`unknown argument:? '${SEPARATE_TRAPS}'`).test(messages)) {
        return await this.compile(
          language,
          checks.filter((flag) => flag !== SEPARATE_TRAPS),
        );
      }
      if (exitCode !== 0) throw new Error(`${this.file} does not compile:\n${messages}`.trim());
      return { bytes: await readFile(module), warnings: messages };
    } finally {
      this.progress = "";
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Takes a line of the compiler's as progress, or else adds it to `messages`. */
  private hear(line: string, messages: string[]): void {
    const [preparing, percentage] = [PREPARING, PERCENTAGE].map((pattern) => pattern.exec(line)?.[1]);
    if (preparing !== undefined) {
      this.progress = `${preparing}, once`;
      console.error(line);
    } else if (percentage !== undefined) this.progress = `${this.progress.replace(/: \d+%$/, "")}: ${percentage}`;
    else messages.push(line);
  }
}

// Finding a clang that can build for WASI.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, sep } from "node:path";
import { cached, entryOf } from "./cache.js";

declare const COARRAY_VERSION: string;

const ANSWERS = "toolchain.json";

/** Debian's packages for compiling C. */
export const C_PACKAGES = ["clang-22", "lld-22", "libclang-rt-22-dev-wasm32", "wasi-libc"];
export const CXX_PACKAGES = ["libc++-22-dev-wasm32", "libc++abi-22-dev-wasm32"];

/** Says what to install. */
export class MissingTools extends Error {
  constructor(
    readonly problem: string,
    readonly packages: readonly string[],
  ) {
    super(
      `${problem}. On Debian: apt-get install ${packages.join(" ")}. ` +
        "Elsewhere, install those or wasi-sdk, and set COARRAY_CC to its clang",
    );
  }
}

const FEATURES = ["-matomics", "-mbulk-memory", "-msimd128", "-mnontrapping-fptoint"];

/** Newer versions of clang and wasi-libc use the first name, and older ones the second. */
const TARGETS = ["--target=wasm32-wasip1", "--target=wasm32-wasi"];

export interface Toolchain {
  readonly clang: string;
  /** The target and its features, for every run of clang. */
  readonly flags: readonly string[];
  readonly version: string;
  /** Where wasi-libc lies. */
  readonly libraryFolder: string;
  /** For a link. Clang runs any wasm-opt on PATH, as it is under npx, and that drops the names of functions. */
  readonly keepNames: readonly string[];
  /** The folders of the headers for Wasm, in the order of search. */
  readonly headers: {
    readonly cxx: readonly string[];
    readonly clang: readonly string[];
    readonly c: readonly string[];
  };
}

/** Throws MissingTools. */
export function findToolchain(): Toolchain {
  const lacks: string[] = [];
  for (const clang of candidates()) {
    const found = remembered(clang) ?? examine(clang);
    if (typeof found !== "string") return found;
    lacks.push(found);
  }
  throw new MissingTools(`cannot compile C: ${lacks[0] ?? "there is no clang on PATH"}`, C_PACKAGES);
}

/** The key of what is known of one installation of clang. */
function identityOf(clang: string): string[] {
  const places = clang.includes(sep) ? [clang] : foldersOnPath().map((folder) => join(folder, clang));
  const path = places.find((place) => existsSync(place)) ?? "";
  return [COARRAY_VERSION, ...FEATURES, clang, path, String(path && statSync(path).ctimeMs)];
}

/** Asking clang takes as long as compiling a small file, so its answers are kept while their folders exist. */
function remembered(clang: string): Toolchain | undefined {
  const entry = entryOf("clang", identityOf(clang));
  if (!existsSync(join(entry, ANSWERS))) return undefined;
  const known: Toolchain = JSON.parse(readFileSync(join(entry, ANSWERS), "utf8"));
  const folders = [known.libraryFolder, ...Object.values(known.headers).flat()];
  return folders.every((folder) => existsSync(folder)) ? known : undefined;
}

/** The toolchain, or what it lacks. */
function examine(clang: string): Toolchain | string {
  const ask = (...args: string[]): string => spawnSync(clang, args, { encoding: "utf8" }).stdout?.trim() ?? "";
  let start = "";
  const target = TARGETS.find((flag) => existsSync((start = ask(flag, "-print-file-name=crt1-command.o"))));
  if (target === undefined) return ask("--version") === "" ? `cannot run ${clang}` : `${clang} finds no wasi-libc`;
  if (!existsSync(ask(target, "-print-libgcc-file-name"))) return `${clang} has no runtime library for wasm32`;
  const toolchain = {
    clang,
    flags: [target, ...(target === TARGETS[0] ? [] : ["-Wno-deprecated"]), ...FEATURES],
    libraryFolder: dirname(start),
    keepNames: ask("--no-wasm-opt", "--version") === "" ? [] : ["--no-wasm-opt"],
    ...describe(clang, target),
  };
  // The C++ library may yet be installed.
  if (toolchain.headers.cxx.length > 0) {
    cached("clang", identityOf(clang), (work) => writeFileSync(join(work, ANSWERS), JSON.stringify(toolchain)));
  }
  return toolchain;
}

/** Debian's clang also searches the host's own headers, which are left out here. */
function describe(clang: string, target: string): Pick<Toolchain, "version" | "headers"> {
  const { stderr } = spawnSync(clang, [target, "-E", "-v", "-x", "c++", "-"], { encoding: "utf8", input: "" });
  const folders = /<\.\.\.> search starts here:(.*)End of search/s
    .exec(stderr)![1]
    .trim()
    .split(/\s*\n\s*/);
  const forWasm = folders.filter((folder) => /wasm|wasi/.test(folder));
  const own = folders.filter((folder) => /clang[\\/][\d.]+[\\/]include$/.test(folder));
  const cxx = forWasm.filter((folder) => folder.includes("c++"));
  const c = forWasm.filter((folder) => !cxx.includes(folder) && !own.includes(folder));
  return { version: /.* version .*/.exec(stderr)![0], headers: { cxx, clang: own, c } };
}

/** Newer linkers put the stack at address 0 unless told otherwise, and older ones do not know the flag. */
export function stackAfterData({ clang, flags }: Toolchain): string[] {
  const { stdout } = spawnSync(clang, [...flags, "-nostdlib", "-Wl,--help"], { encoding: "utf8" });
  return stdout.includes("--no-stack-first") ? ["-Wl,--no-stack-first"] : [];
}

/** Throws MissingTools if there is no linker. */
export function checkLinker({ clang, flags }: Toolchain): void {
  const { status } = spawnSync(clang, [...flags, "-nostdlib", "-Wl,--version"]);
  if (status !== 0) throw new MissingTools(`cannot link: ${clang} finds no wasm-ld`, C_PACKAGES);
}

const foldersOnPath = (): string[] => (process.env.PATH ?? "").split(delimiter);

/** The newest first. */
function candidates(): string[] {
  if (process.env.COARRAY_CC) return [process.env.COARRAY_CC];
  const names = foldersOnPath().flatMap((folder) => {
    try {
      return readdirSync(folder).filter((name) => /^clang(-\d+|\.exe)?$/.test(name));
    } catch {
      return [];
    }
  });
  return [...new Set(names)].sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
}

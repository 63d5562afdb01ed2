// Finding a clang that can build for WASI.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, dirname } from "node:path";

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
    const ask = (...args: string[]): string => spawnSync(clang, args, { encoding: "utf8" }).stdout?.trim() ?? "";
    let start = "";
    const target = TARGETS.find((flag) => existsSync((start = ask(flag, "-print-file-name=crt1-command.o"))));
    if (target === undefined) {
      lacks.push(ask("--version") === "" ? `cannot run ${clang}` : `${clang} finds no wasi-libc`);
    } else if (!existsSync(ask(target, "-print-libgcc-file-name"))) {
      lacks.push(`${clang} has no runtime library for wasm32`);
    } else {
      const quiet = target === TARGETS[0] ? [] : ["-Wno-deprecated"];
      return {
        clang,
        flags: [target, ...quiet, ...FEATURES],
        libraryFolder: dirname(start),
        ...describe(clang, target),
      };
    }
  }
  throw new MissingTools(`cannot compile C: ${lacks[0] ?? "there is no clang on PATH"}`, C_PACKAGES);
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

/** Clang runs any wasm-opt on PATH, as it is under npx, and that drops the names of functions. */
export function keepNames({ clang }: Toolchain): string[] {
  return spawnSync(clang, ["--no-wasm-opt", "--version"]).status === 0 ? ["--no-wasm-opt"] : [];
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

/** The newest first. */
function candidates(): string[] {
  if (process.env.COARRAY_CC) return [process.env.COARRAY_CC];
  const names = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => {
    try {
      return readdirSync(folder).filter((name) => /^clang(-\d+|\.exe)?$/.test(name));
    } catch {
      return [];
    }
  });
  return [...new Set(names)].sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
}

// Finding a clang that can build for WASI, and the OpenSHMEM library that it has built.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const SHMEM = fileURLToPath(new URL("../shmem", import.meta.url));

const INSTALL =
  "On Debian: apt-get install clang-22 lld-22 libclang-rt-22-dev-wasm32 wasi-libc. " +
  "Elsewhere, install those or wasi-sdk, and set COARRAY_CC to its clang";

const FEATURES = ["-matomics", "-mbulk-memory", "-msimd128", "-mnontrapping-fptoint"];

/** Newer versions of clang and wasi-libc use the first name, and older ones the second. */
const TARGETS = ["--target=wasm32-wasip1", "--target=wasm32-wasi"];

export interface Toolchain {
  readonly clang: string;
  /** For every compilation. */
  readonly flags: readonly string[];
}

/** Throws an error that says what to install. */
export function findToolchain(): Toolchain {
  const lacks: string[] = [];
  for (const clang of candidates()) {
    const ask = (...args: string[]): string => spawnSync(clang, args, { encoding: "utf8" }).stdout?.trim() ?? "";
    const target = TARGETS.find((flag) => existsSync(ask(flag, "-print-file-name=crt1-command.o")));
    if (target === undefined) {
      lacks.push(ask("--version") === "" ? `cannot run ${clang}` : `${clang} finds no wasi-libc`);
    } else if (!existsSync(ask(target, "-print-libgcc-file-name"))) {
      lacks.push(`${clang} has no runtime library for wasm32`);
    } else {
      const quiet = target === TARGETS[0] ? [] : ["-Wno-deprecated"];
      return { clang, flags: [target, ...quiet, ...FEATURES, `-I${join(SHMEM, "include")}`] };
    }
  }
  throw new Error(`cannot compile C: ${lacks[0] ?? "there is no clang on PATH"}. ${INSTALL}`);
}

/** Clang runs any wasm-opt on PATH, as it is under npx, and that drops the names of functions. */
export function keepNames({ clang }: Toolchain): string[] {
  return spawnSync(clang, ["--no-wasm-opt", "--version"]).status === 0 ? ["--no-wasm-opt"] : [];
}

/** Says what to install if a link failed for want of a linker. */
export function checkLinker({ clang, flags }: Toolchain): void {
  const { status } = spawnSync(clang, [...flags, "-nostdlib", "-Wl,--version"]);
  if (status !== 0) throw new Error(`cannot link: ${clang} finds no wasm-ld. ${INSTALL}`);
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

/** Runs `use` with the arguments that link the library, which is compiled once for each compiler and version. */
export function withLibrary<V>({ clang, flags }: Toolchain, use: (args: string[]) => V): V {
  const [headers, sources] = [join(SHMEM, "include"), join(SHMEM, "src")].map((folder) =>
    readdirSync(folder)
      .filter((name) => /\.[ch]$/.test(name))
      .sort()
      .map((name) => join(folder, name)),
  );
  const main = join(SHMEM, "main-envp.c");
  const hash = createHash("sha256")
    .update(spawnSync(clang, ["--version"]).stdout)
    .update(`${flags[0]} ${FEATURES}`);
  for (const file of [...headers, ...sources, main]) hash.update(readFileSync(file));
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "coarray");
  const cached = join(cache, `shmem-${hash.digest("hex").slice(0, 24)}`);
  const link = (folder: string): V =>
    use([join(folder, "shmem.o"), "-Wl,--start-lib", join(folder, "main-envp.o"), "-Wl,--end-lib"]);
  if (existsSync(cached)) return link(cached);

  const work = workFolder(cache);
  try {
    // As one unit, so that the typed routines can inline what they call.
    const whole = sources.filter((file) => file.endsWith(".c")).map((file) => `#include "${file}"\n`);
    writeFileSync(join(work, "shmem.c"), whole.join(""));
    for (const [source, object] of [
      [join(work, "shmem.c"), "shmem.o"],
      [main, "main-envp.o"],
    ]) {
      const { status } = spawnSync(clang, [...flags, "-O2", "-c", source, "-o", join(work, object)], {
        stdio: "inherit",
      });
      if (status !== 0) throw new Error(`${clang} cannot compile the OpenSHMEM library. ${INSTALL}`);
    }
    try {
      renameSync(work, cached);
    } catch {
      // Another compilation was quicker, or there is no cache.
      return link(work);
    }
    return link(cached);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function workFolder(cache: string): string {
  try {
    mkdirSync(cache, { recursive: true });
    return mkdtempSync(join(cache, "work-"));
  } catch {
    return mkdtempSync(join(tmpdir(), "shmem-"));
  }
}

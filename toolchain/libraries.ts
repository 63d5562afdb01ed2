// The project's own C libraries, which are compiled once for each compiler and version.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.js";
import { C_PACKAGES, MissingTools, type Toolchain } from "./clang.js";
import { compileFlags, GUEST } from "./flags.js";

/** The arguments that link them. */
export function libraries(toolchain: Toolchain): string[] {
  const { clang, flags } = toolchain;
  const [headers, sources] = ["shmem/include", "shmem/src"].map((folder) =>
    readdirSync(join(GUEST, folder))
      .filter((name) => /\.[ch]$/.test(name))
      .sort()
      .map((name) => join(GUEST, folder, name)),
  );
  const main = join(GUEST, "shmem/main-envp.c");
  const texts = [...headers, ...sources, main].map((file) => readFileSync(file));
  const folder = cached("shmem", [spawnSync(clang, ["--version"]).stdout, ...flags, ...texts], (work) => {
    // As one unit, so that the typed routines can inline what they call.
    const whole = sources.filter((file) => file.endsWith(".c")).map((file) => `#include "${file}"\n`);
    writeFileSync(join(work, "shmem.c"), whole.join(""));
    const { status } = spawnSync(clang, [...compileFlags(toolchain), "-c", "shmem.c", main], {
      cwd: work,
      stdio: "inherit",
    });
    if (status !== 0) throw new MissingTools(`${clang} cannot compile the OpenSHMEM library`, C_PACKAGES);
  });
  return [join(folder, "shmem.o"), "-Wl,--start-lib", join(folder, "main-envp.o"), "-Wl,--end-lib"];
}

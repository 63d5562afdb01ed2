// Running the linker for a program, again if need be, until it accepts what a host's linker would.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { functionNames, sectionsOf, type ModuleSection } from "../host/base/wasm-binary.js";
import { mismatchesOf, symbolsOf } from "./adapters.js";
import type { Toolchain } from "./clang.js";
import { roomForCommons } from "./common-symbols.js";
import { programFlags, spawnClang, systemLibraries } from "./flags.js";
import { libraries } from "./libraries.js";
import { clashesIn, withNamesHidden } from "./name-clashes.js";
import { stackFlag } from "./program-layout.js";
import { referencesTo, uncheckedCalls } from "./unchecked-calls.js";
import { isFile } from "./user-libraries.js";

/** Adds `more` to `set`, and says whether any was new. */
function grows(set: Set<string>, more: Iterable<string>): boolean {
  const before = set.size;
  for (const name of more) set.add(name);
  return set.size > before;
}

/** Newer versions of wasi-libc refer to `main` weakly. The linker then seeks it in no archive, and links a trap. */
function lacksMain(linked: readonly ModuleSection[]): boolean {
  return [...functionNames(linked).values()].includes("undefined_weak:main");
}

/** The linked module; or the exit code, if the link has failed or has made no program. */
export function runLinker(
  toolchain: Toolchain,
  args: readonly string[],
  own: readonly string[],
  output: string,
): ModuleSection[] | number {
  const system = [...systemLibraries(toolchain), "-lc"];
  const supplied = [...own, ...libraries(toolchain), ...system];
  const pathOf = (arg: string): string => arg.replace(/^-l(.*)/, join(toolchain.libraryFolder, "lib$1.a"));
  // The libraries' names that clash, the functions that must come in before their calls, and those that need adapters.
  const [hidden, early, kept] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const room = new Set<string>();
  const changedAt = () => statSync(output, { throwIfNoEntry: false, bigint: true })?.ctimeNs;
  const before = changedAt();
  const work = mkdtempSync(join(tmpdir(), "coarray-"));
  let [head, tail, seekMain, messages] = [[] as string[], supplied, [] as string[], ""];
  try {
    for (;;) {
      const exported = [...kept].flatMap(symbolsOf).flatMap((name) => ["-Xlinker", `--export-if-defined=${name}`]);
      const colour = process.stderr.isTTY ? ["-fcolor-diagnostics"] : [];
      const line = [...programFlags(toolchain), ...colour, ...head, ...args, stackFlag(args), "-x", "none", ...tail];
      const run = spawnClang(toolchain, [...line, ...seekMain, ...exported, "-o", output], {
        stdio: ["inherit", "inherit", "pipe"],
      });
      messages = String(run.stderr ?? "");
      if (run.status !== 0) {
        if (!grows(hidden, clashesIn(messages, supplied.map(pathOf)))) return run.status ?? 1;
        tail = supplied.map((arg) => (isFile(pathOf(arg)) ? withNamesHidden(pathOf(arg), hidden, work) : arg));
        continue;
      }
      // Some options, such as -Wl,--version, write nothing.
      if (changedAt() === before || !isFile(output)) return 0;
      const sections = sectionsOf(readFileSync(output));
      if (seekMain.length === 0 && lacksMain(sections)) {
        seekMain = ["-Wl,--undefined=__main_argc_argv"];
        continue;
      }
      if (grows(early, uncheckedCalls(sections, args)) || grows(room, roomForCommons(sections))) {
        head = [join(work, "references.o")];
        const flags = [...toolchain.flags, "-w", "-x", "c", "-c", "-", "-o", ...head];
        spawnSync(toolchain.clang, flags, { input: referencesTo(early) + [...room].join(""), stdio: ["pipe", 2, 2] });
        continue;
      }
      // The linker drops a function that is only called with the wrong types, and all that it calls in turn.
      if (!grows(kept, mismatchesOf(sections).values())) return sections;
    }
  } catch (error) {
    // A build must not take the unfinished program for a good one.
    if (isFile(output)) rmSync(output);
    throw error;
  } finally {
    process.stderr.write(messages);
    rmSync(work, { recursive: true, force: true });
  }
}

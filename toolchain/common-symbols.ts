// Variables that several files may define: Fortran's COMMON blocks, and C's tentative definitions under -fcommon. Wasm has
// no common symbols, so each file defines a weak one, and notes its size in a custom section.

import { writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { customSections, type ModuleSection } from "../host/base/wasm-binary.js";
import { cached } from "./cache.js";
import type { Toolchain } from "./clang.js";
import { SOURCE, spawnClang } from "./flags.js";
import { withoutNativeFlags } from "./native-flags.js";

/** Its lines are `name bytes`, and then `initialised` if the file gives values. The Fortran plugin writes them too. */
const SECTION = "coarray.common";

/** `args` without -fcommon, where a wrapper stands for each C source that needs that flag. */
export function withWeakCommons(toolchain: Toolchain, args: readonly string[]): string[] {
  const rest = args.filter((arg) => arg !== "-fcommon");
  const isOn = args.lastIndexOf("-fcommon") > args.lastIndexOf("-fno-common");
  if (!isOn || args.some((arg) => /^-(E|MM?)$/.test(arg))) return rest;
  const flags = withoutNativeFlags(rest).filter((arg) => !SOURCE.test(arg));
  return rest.map((arg) => (SOURCE.test(arg) && arg.endsWith(".c") ? wrapperOf(toolchain, arg, flags) : arg));
}

function wrapperOf(toolchain: Toolchain, source: string, flags: readonly string[]): string {
  const listing = ["-fcommon", "-fno-lto", "-O0", "-g0", "-MD", "-MF", "/dev/null", "-w", "-S", "-o", "-"];
  const { stdout } = spawnClang(toolchain, [...flags, source, ...listing], { stdio: ["ignore", "pipe", "ignore"] });
  const commons = [...String(stdout).matchAll(/^\s*\.comm\s+(\w+),(\d+)/gm)];
  if (commons.length === 0) return source;
  const text = [
    `#include ${JSON.stringify(resolve(source))}\n`,
    ...commons.map(([, name]) => `#pragma weak ${name}\n`),
    ...commons.map(
      ([, name, bytes]) =>
        `__asm__(".section .custom_section.${SECTION},\\"\\",@\\n.ascii \\"${name} ${bytes}\\\\n\\"");\n`,
    ),
  ].join("");
  // The wrapper is kept, since a file of dependencies names it. It has the source's name, which the object takes.
  const name = basename(source);
  return join(
    cached("common", [text], (work) => writeFileSync(join(work, name), text)),
    name,
  );
}

/**
 * Definitions, in C, of the common symbols that the files of a linked module declare with different sizes. A native linker
 * takes the largest, and Wasm's the first, so these go at the head of the link. Throws if one cannot grow.
 */
export function roomForCommons(linked: readonly ModuleSection[]): string[] {
  const section = customSections(linked).get(SECTION);
  if (section === undefined) return [];
  const lines = Buffer.from(section).toString().trim().split("\n");
  const declarations = lines.map((line) => line.split(" ")).map(([name, size, data]) => ({ name, size: +size, data }));
  const largest = new Map<string, number>();
  for (const { name, size } of declarations) largest.set(name, Math.max(size, largest.get(name) ?? 0));
  const smaller = declarations.filter(({ name, size }) => size < largest.get(name)!);
  const stuck = smaller.find(({ data }) => data !== undefined);
  if (stuck !== undefined) {
    const sizes = `${stuck.size} bytes where it is initialised, and ${largest.get(stuck.name)} elsewhere`;
    throw new Error(`COMMON /${stuck.name.replace(/_$/, "")}/ has ${sizes}`);
  }
  return smaller.map(
    ({ name }) => `__attribute__((weak, aligned(32))) char common_${name}[${largest.get(name)}] __asm__("${name}");\n`,
  );
}

import { ALL_PARAMETERS, PARAMETERS, WITH_RESULT } from "../../host/abi/signatures.ts";
import { saveWat } from "./support.js";

export const MEMORY = '(import "env" "memory" (memory 1 4 shared))';

/** A module with the imports that `text` calls. In it, #5 is short for (i32.const 5). */
export function program(text) {
  const called = Object.entries(ALL_PARAMETERS).filter(([name]) => new RegExp(`\\$${name}\\b`).test(text));
  const imports = called.map(
    ([name, count]) =>
      `(import "coarray_v${name in PARAMETERS ? 1 : 2}" "${name}" (func $${name} (param ${"i32 ".repeat(count)})
      (result ${WITH_RESULT.includes(name) ? "i32" : ""})))`,
  );
  return saveWat(`(module ${MEMORY} ${imports.join("\n")}
    (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
    ${text.replace(/#(-?\w+)/g, "(i32.const $1)")})`);
}

// Writes a module in which each image runs straight-line code of its own. Operands are numbers, or WAT expressions.

import { equal } from "../../conformance/kit/assert.js";
import { ARRAYS } from "../../conformance/kit/helpers.js";

const VERSION_2 = ["reduce_into", "broadcast_into", "collect", "all_to_all"];
const PAGE = 65_536;
/** Words that the module's own functions use, the constants, and then memory that starts as zeros. */
const [STAT, SEEN, WRITTEN, IOVEC, SLEEPER, CONSTANTS] = [8, 12, 16, 24, 32, 64];
const [SCRATCH, LINE, END] = [1024 * PAGE, 3072 * PAGE, 3200 * PAGE];

export const wat = (operand) => (typeof operand === "number" ? `(i32.const ${operand})` : operand);
export const load = (address) => `(i32.load ${wat(address)})`;
export const plus = (address, bytes) =>
  typeof address === "number" ? address + bytes : `(i32.add ${address} ${wat(bytes)})`;

const LIBRARY = `
  ;; Prints a word and some bytes as one line, each four bits as a letter from "a" on.
  (func $print (param $word i32) (param $at i32) (param $bytes i32) (local $k i32) (local $byte i32)
    (i32.store ${wat(SEEN)} (local.get $word))
    (loop $next
      (local.set $byte (i32.load8_u (i32.add (local.get $k)
        (select ${wat(SEEN)} (i32.sub (local.get $at) ${wat(4)}) (i32.lt_u (local.get $k) ${wat(4)})))))
      (i32.store16 offset=${LINE} (i32.shl (local.get $k) ${wat(1)}) (i32.add ${wat(0x6161)}
        (i32.or (i32.shr_u (local.get $byte) ${wat(4)}) (i32.shl (i32.and (local.get $byte) ${wat(15)}) ${wat(8)}))))
      (br_if $next (i32.lt_u (local.tee $k (i32.add (local.get $k) ${wat(1)})) (i32.add (local.get $bytes) ${wat(4)}))))
    (i32.store8 offset=${LINE} (i32.shl (local.get $k) ${wat(1)}) ${wat(10)})
    (i32.store ${wat(IOVEC)} ${wat(LINE)})
    (i32.store ${wat(IOVEC + 4)} (i32.add (i32.shl (local.get $k) ${wat(1)}) ${wat(1)}))
    (drop (call $fd_write ${wat(1)} ${wat(IOVEC)} ${wat(1)} ${wat(WRITTEN)})))

  (func $check (param $number i32) (param $got i32) (param $expected i32) (param $bytes i32) (local $k i32)
    (loop $next
      (if (i32.eq (local.get $k) (local.get $bytes)) (then (return)))
      (i32.eq (i32.load8_u (i32.add (local.get $got) (local.get $k)))
              (i32.load8_u (i32.add (local.get $expected) (local.get $k))))
      (local.set $k (i32.add (local.get $k) ${wat(1)}))
      (br_if $next))
    (call $print (local.get $number) (local.get $got) (local.get $bytes)))

  (func $succeeded
    (if (i32.load ${wat(STAT)}) (then unreachable))
    (i32.store ${wat(STAT)} ${wat(-1)}))

  (func $await (param $flag i32) (param $count i32)
    (loop $again
      (call $atomic (call $this_image ${wat(0)}) (local.get $flag) ${[4, 0, 0, 0, SEEN, 0].map(wat).join(" ")})
      (if (i32.ge_s ${load(SEEN)} (local.get $count)) (then (return)))
      (call $wait_change (local.get $flag) ${wat(SEEN)} ${wat(4)} ${wat(0)})
      (br $again)))

  (func $pause (param $ns i32)
    (drop (memory.atomic.wait32 ${wat(SLEEPER)} ${wat(0)} (i64.extend_i32_u (local.get $ns)))))

  ;; For reduce_with. A pair (a, b) of u32s is the map x -> a x + b; this applies the left one first.
  (func $compose (param $left i32) (param $right i32) (param $count i32) (param $context i32)
    (loop $next
      (if (i32.eqz (local.get $count)) (then (return)))
      (i32.store offset=4 (local.get $right) (i32.add (i32.load offset=4 (local.get $right))
        (i32.mul (i32.load (local.get $right)) (i32.load offset=4 (local.get $left)))))
      (i32.store (local.get $right) (i32.mul (i32.load (local.get $right)) (i32.load (local.get $left))))
      (local.set $left (i32.add (local.get $left) (local.get $context)))
      (local.set $right (i32.add (local.get $right) (local.get $context)))
      (local.set $count (i32.sub (local.get $count) ${wat(1)}))
      (br $next)))
  (table (export "table") 2 funcref)
  (elem (i32.const 1) $compose)`;

export class ModuleWriter {
  /** The parameters and results of each import that is called. */
  imports = new Map([
    ["this_image", [1, true]],
    ["atomic", [8, false]],
    ["wait_change", [4, false]],
  ]);
  constants = [];
  constantsEnd = CONSTANTS;
  scratchEnds = [];
  checks = [];
  functions = [];

  constructor(dice) {
    this.dice = dice;
  }

  /** What is written from now on goes into a function that this image runs. */
  begin(image, name) {
    this.image = image;
    this.functions.push({ image, name: `$${name}_on_${image}`, code: (this.code = []) });
  }

  /** A function among the operands is called once all is written. */
  emit(instruction, ...operands) {
    const text = (operand) => wat(typeof operand === "function" ? operand() : operand);
    this.code.push(() => `(${instruction} ${operands.map(text).join(" ")})`);
  }

  /** An import's result, as an expression. */
  query(name, ...operands) {
    this.imports.set(name, [operands.length, true]);
    return `(call $${name} ${operands.map(wat).join(" ")})`;
  }

  /** Calls an import that takes `stat` last. That is null now and then, as each has paths of its own. */
  call(name, ...operands) {
    const stat = this.dice.chance(0.25) ? STAT : 0;
    this.imports.set(name, [operands.length + 1, false]);
    this.emit(`call $${name}`, ...operands, stat);
    if (stat !== 0) this.emit("call $succeeded");
  }

  /** Evaluates an expression now, and gives the address of its value. */
  keep(expression) {
    const address = this.scratch(4);
    this.emit("i32.store", address, expression);
    return address;
  }

  /** The address of a copy of a typed array. */
  constant(array) {
    const padded = Buffer.alloc(8 * Math.ceil(array.byteLength / 8));
    padded.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
    this.constants.push(padded);
    return (this.constantsEnd += padded.length) - padded.length;
  }

  /** The address of zeros that nothing else uses. */
  scratch(bytes) {
    const address = this.scratchEnds[this.image] ?? SCRATCH;
    this.scratchEnds[this.image] = address + 8 * Math.ceil(bytes / 8);
    return address;
  }

  /** The elements at `address` must be these, which are a typed array. */
  check(address, type, expected, text, at = this.constant(expected)) {
    this.checks.push({ type, expected, text: `image ${this.image}, ${text}` });
    this.emit("call $check", this.checks.length - 1, address, at, expected.byteLength);
  }

  text() {
    if (this.constantsEnd > SCRATCH || Math.max(...this.scratchEnds) > LINE) throw new Error("too much data");
    const imports = [...this.imports].map(
      ([name, [count, result]]) =>
        `(import "coarray_v${VERSION_2.includes(name) ? 2 : 1}" "${name}" (func $${name} (param${" i32".repeat(count)}) (result${result ? " i32" : ""})))`,
    );
    const calls = this.functions.map(
      ({ image, name }) => `(if (i32.eq (call $this_image ${wat(0)}) ${wat(image)}) (then (call ${name})))`,
    );
    return `(module
      (import "env" "memory" (memory ${END / PAGE} ${END / PAGE} shared))
      (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
      ${imports.join("\n")}
      ${LIBRARY}
      ${this.functions.map(({ name, code }) => `(func ${name} ${code.map((line) => line()).join("\n")})`).join("\n")}
      (func (export "_start") ${calls.join("\n")} (call $print ${wat(-1)} ${wat(0)} ${wat(0)}))
      (data ${wat(CONSTANTS)} "${Buffer.concat(this.constants).toString("hex").replace(/../g, "\\$&")}"))`;
  }

  /** Throws for a wrong value in the job's output, and returns how many images reached their end. */
  judge(lines) {
    const letters = (line) => line.replace(/./g, (letter) => (letter.charCodeAt(0) - 97).toString(16));
    const reports = lines.map((line) => Buffer.from(letters(line), "hex"));
    for (const bytes of reports.filter((bytes) => bytes.readInt32LE() >= 0)) {
      const { type, expected, text } = this.checks[bytes.readInt32LE()];
      // Bytes can differ where values do not: one NaN is as good as another.
      equal(new ARRAYS[type](Uint8Array.from(bytes.subarray(4)).buffer), expected, text);
    }
    return reports.filter((bytes) => bytes.readInt32LE() < 0).length;
  }
}

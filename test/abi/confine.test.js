import { expect, test } from "vitest";
import { loadGuest } from "../../host/abi/load.ts";
import { Reader, sectionsOf } from "../../host/base/wasm-binary.ts";
import { skipInstruction } from "../../host/wasm/module/instructions.ts";
import { assemble } from "./support.js";

const FEATURES = { exceptions: true, tail_call: true, multi_memory: true, relaxed_simd: true };
const MIB = 2 ** 20;

// 63 and 64 are the opcodes of memory.size and memory.grow, and must not be taken for them.
const INSTRUCTIONS = [
  "i32.const 63",
  "i64.const -9223372036854775808",
  "f32.const 0.5",
  "f64.const 2",
  "local.get 64",
  "global.set 63",
  "block",
  "end",
  "loop (result i32)",
  "end",
  "if (param i32) (result i32 i32)",
  "else",
  "nop",
  "end",
  "br_table 63 64 0",
  "try",
  "catch 63",
  "catch_all",
  "end",
  "throw 64",
  "call 63",
  "call_indirect 1 (type 0)",
  "return_call 64",
  "select (result f64)",
  "ref.null extern",
  "ref.func 63",
  "table.get 64",
  "table.copy 63 64",
  "table.grow 63",
  "i32.load offset=63",
  "i64.store32 1 offset=64",
  "memory.copy",
  "memory.fill",
  "memory.init 0",
  "data.drop 0",
  "i32.trunc_sat_f64_s",
  "i64.extend8_s",
  "v128.load offset=63",
  "v128.const i32x4 63 64 63 64",
  "f64x2.add",
  `i8x16.shuffle ${"31 ".repeat(16)}`,
  "i8x16.extract_lane_s 15",
  "f64x2.replace_lane 1",
  "v128.load8_lane offset=63 3",
  "v128.store64_lane offset=64 1",
  "v128.load64_zero offset=63",
  "i32x4.dot_i16x8_s",
  "f64x2.relaxed_madd",
  "atomic.fence",
  "memory.atomic.wait32 offset=64",
  "i64.atomic.rmw32.cmpxchg_u offset=64",
  "memory.size",
  "memory.grow",
];

test("instructions with every kind of immediate are stepped over one by one", () => {
  const module = assemble(
    `(module (type (func)) (memory 1) (memory 1) (data "") (func ${INSTRUCTIONS.join("\n")}))`,
    FEATURES,
  );
  const code = new Reader(sectionsOf(module).find(({ id }) => id === 10).body);
  code.number();
  const reader = new Reader(code.sized().subarray(1));
  const opcodes = [];
  while (!reader.done) opcodes.push(skipInstruction(reader));
  expect(opcodes).toHaveLength(INSTRUCTIONS.length + 1);
  expect(opcodes.slice(-3)).toEqual([0x3f, 0x40, 0x0b]);
});

async function instantiate(limits, globals, heap = MIB) {
  const guest = await loadGuest(
    assemble(`(module (import "a" "b" (memory ${limits} shared))
    ${"(global i32 (i32.const 9))".repeat(globals)} (func (export "_start"))
    (func (export "size") (result i32) memory.size)
    (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0))))`),
    "test",
    heap,
    2,
  );
  const memory = new WebAssembly.Memory({ initial: 300, maximum: 300, shared: true });
  return { guest, ...new WebAssembly.Instance(guest.module, { a: { b: memory } }).exports };
}

test.each([0, 63, 200])("a module with %i globals sees a memory of the limits that it declared", async (globals) => {
  const { size, grow } = await instantiate("64 200", globals);
  expect([size(), grow(0), grow(100), grow(37), grow(-1), grow(36), grow(1), size()]).toEqual([
    64, 64, 64, -1, -1, 164, -1, 200,
  ]);
});

test("the program's part gives way to the heap", async () => {
  const { guest, grow } = await instantiate("1 65536", 0, 3072 * MIB);
  expect(guest.reserved).toBeLessThan(1024 * MIB);
  expect([grow(16384), grow(8192)]).toEqual([-1, 1]);
});

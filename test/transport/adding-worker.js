// Adds 1 to every element of a row, `rounds` times over, in its own way. Other threads do the same in theirs.
import { workerData } from "node:worker_threads";
import { Layout } from "../../transport/copy/layout.ts";
import { Mover } from "../../transport/copy/mover.ts";
import { WasmMemory } from "../../transport/memory/wasm-memory.ts";
import { LocalBuffer } from "../../transport/copy/local-buffer.ts";
import { AtomicOp, OpCode, TypeCode } from "../../transport/memory/types.ts";
import { threadMutexes } from "./mutexes.js";

const { wasm, kernels, scratch, locks, address, count, rounds, way, gate, threads } = workerData;
const memory = new WasmMemory(wasm, kernels, scratch, threadMutexes(scratch));
const mover = new Mover(memory, () => undefined);
const { F64 } = TypeCode;
const ones = LocalBuffer.whole(new Float64Array(count).fill(1), F64);
const old = LocalBuffer.whole(new Float64Array(count), F64);
const add = (layout, fetched) =>
  mover.accumulate(OpCode.Sum, locks, LocalBuffer.inMemory(memory, address, layout), 0, ones, fetched);
const index = Uint32Array.from({ length: count }, (_, k) => 8 * ((k * 7) % count));

const ways = {
  row: () => add(Layout.contiguous(F64, 0, count), null),
  reversed: () => add(Layout.row(F64, 8 * (count - 1), count, -8), old),
  indexed: () => add(Layout.indexed(F64, 0, index, 0, 8 * count), null),
  atomic() {
    for (let k = 0; k < count; k++) memory.atomic(AtomicOp.Add, F64, locks, address + 8 * k, 1, 0);
  },
  swap() {
    for (let at = address; at < address + 8 * count; at += 8) {
      let seen = memory.atomic(AtomicOp.Load, F64, locks, at, 0, 0);
      for (let before; before !== seen;) {
        before = seen;
        seen = memory.atomic(AtomicOp.CompareExchange, F64, locks, at, before + 1, before);
      }
    }
  },
};

Atomics.add(gate, 0, 1);
while (Atomics.load(gate, 0) < threads) Atomics.wait(gate, 1, 0, 1);
for (let round = 0; round < rounds; round++) ways[way]();

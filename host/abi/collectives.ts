import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import { foldTree } from "../collectives/exchange.js";
import { reduce, reduceInPlace } from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import { OP_NAMES, squeeze } from "../base/elements.js";
import { fail } from "../base/call.js";
import type { Context } from "./context.js";
import { checkNumberType, checkOperator } from "./descriptors.js";
import { OPERAND_BYTES } from "./memory-map.js";

const ALL_IMAGES = -1;
const DATA = "the data";
const NOTHING = new Uint8Array(0);

/** A broadcast up to this size takes one step. */
const SMALL_BYTES = 2 ** 13;

type Operation = (left: number, right: number, count: number, context: number) => void;

export function collectiveImports(context: Context) {
  const { pointers } = context;
  const { memory, data: numbers } = pointers;

  const span = (pointer: number, count: number, type: TypeCode): LocalBuffer =>
    LocalBuffer.inMemory(memory, 0, Layout.contiguous(type, pointers.own(pointer, count * SIZE[type], DATA), count));

  function operationAt(index: number): Operation {
    const { table } = context;
    if (table === undefined) {
      fail("INVALID_ARGUMENT", "the module exports no table to find the operation in: link it with --export-table");
    }
    const operation: unknown = index >>> 0 < table.length ? table.get(index) : null;
    if (typeof operation !== "function" || operation.length !== 4) {
      fail("INVALID_ARGUMENT", `the operation ${index} is not a function of four parameters`);
    }
    return operation as Operation;
  }

  return context.fallible({
    reduce(team, data, length, type, op, root) {
      const group = context.team("reduce over", team);
      const count = length >>> 0;
      const name = OP_NAMES[checkOperator(op, checkNumberType(type)) - OpCode.Sum];
      if (root === ALL_IMAGES && count === 1 && type === TypeCode.F64) {
        const at = pointers.own(data, 8, DATA);
        return numbers.setFloat64(at, reduce(group, numbers.getFloat64(at, true), name) as number, true);
      }
      if (root !== ALL_IMAGES) group.member(root);
      reduceInPlace(
        group,
        { span: span(data, count, type), shape: squeeze([count]) },
        name,
        root < 0 ? undefined : root,
      );
    },
    reduce_with(team, data, length, width, index, userContext, root) {
      const group = context.team("reduce_with over", team);
      const [count, size] = [length >>> 0, width >>> 0];
      if (root !== ALL_IMAGES) group.member(root);
      if (size > OPERAND_BYTES) fail("INVALID_ARGUMENT", `an element may have ${OPERAND_BYTES} bytes, not ${size}`);
      const operation = operationAt(index);
      const own = pointers.view(data, count * size, DATA);
      const signature = new Signature(`reduce_with of ${count} elements of ${size} bytes, root ${root}`);
      const parts = group.exchange.gather(signature, own.slice());
      if (root !== ALL_IMAGES && root !== group.index) return;
      const batch = Math.floor(OPERAND_BYTES / size) * size;
      own.set(
        foldTree(
          0,
          parts.length,
          (member) => parts[member],
          (left, right) => {
            own.set(right);
            for (let at = 0; at < own.length; at += batch) {
              const piece = left.subarray(at, at + batch);
              memory.bytes.set(piece, pointers.gap);
              operation(pointers.gap, own.byteOffset + at, piece.length / size, userContext);
            }
            return own.slice();
          },
        ),
      );
    },
    broadcast(team, data, length, root) {
      const group = context.team("broadcast in", team);
      group.member(root);
      const own = pointers.view(data, length >>> 0, DATA);
      const small = own.length <= SMALL_BYTES;
      const signature = new Signature(`broadcast of ${own.length} bytes from image ${root}`);
      const parts = group.exchange.gather(signature, small && root === group.index ? own.slice() : NOTHING);
      if (!small) group.exchange.broadcast(span(data, own.length, TypeCode.U8), root);
      else if (root !== group.index) own.set(parts[root]);
    },
    all_gather(team, into, data, length) {
      const group = context.team("all_gather in", team);
      const own = pointers.view(data, length >>> 0, DATA);
      const all = pointers.view(into, own.length * group.size, "the result");
      const parts = group.exchange.gather(new Signature(`all_gather of ${own.length} bytes`), own.slice());
      parts.forEach((part, member) => all.set(part, member * own.length));
    },
  });
}

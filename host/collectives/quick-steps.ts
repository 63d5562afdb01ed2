// The JavaScript half of assembly/quick-steps.ts. Where a method declines, the caller makes the call in the general way.

import { Broadcast, Port } from "../../assembly/port.js";
import { TypeCode, type OpCode } from "../../transport/memory/types.js";
import { health } from "../base/call.js";
import { self } from "../rma/image.js";
import { mayHurry } from "../rma/quick.js";
import { BROADCAST, writeHeader } from "./broadcast.js";
import type { Domain } from "./domain.js";
import type { CollectiveOperand } from "./operand.js";
import { NUMBER_SLOT_BYTES, numbersIn, writeNumberSlot } from "./parts.js";
import type { Signature } from "./signature.js";

const ROOM = Port.Buckets - Port.Partials;

export class QuickSteps {
  private readonly common = self.process.common;
  private readonly kernels = this.common.kernels;
  private readonly doubles = this.common.of(TypeCode.F64) as Float64Array;
  private readonly port = self.endpoint.inbox.port;
  /** Where operands and results pass. */
  private readonly at = this.port + Port.Partials;
  private readonly cell: number;

  constructor(
    readonly domain: Domain,
    private readonly smallBytes: number,
  ) {
    this.cell = domain.own.address;
  }

  barrier({ low, high }: Signature): boolean {
    try {
      return mayHurry() && this.kernels.tryStep(this.port, this.cell, low, high, 0, 0) !== 0;
    } catch (error) {
      throw (health.damage = error);
    }
  }

  /** For the operators that the kernels have for doubles. Gives undefined if it declines. */
  reduceNumber(signature: Signature, op: OpCode, value: number): number | undefined {
    this.doubles[this.at >>> 3] = value;
    return this.reduceAt(signature, op, TypeCode.F64, 8) ? this.doubles[this.at >>> 3] : undefined;
  }

  /** In place, with the result on every image. */
  reduce(signature: Signature, op: OpCode, data: CollectiveOperand): boolean {
    if (!this.takes(data)) return false;
    data.read(this.common, this.at);
    if (!this.reduceAt(signature, op, data.type, data.bytes)) return false;
    data.write(this.common, this.at);
    return true;
  }

  /** `root` has been checked. */
  broadcast(data: CollectiveOperand, root: number): boolean {
    if (!this.takes(data) || !mayHurry()) return false;
    const { common, at } = this;
    const { low, high } = BROADCAST.of(root);
    const isRoot = root === this.domain.index;
    writeHeader(common, at, data, data.bytes);
    if (isRoot) data.read(common, at + Broadcast.Data);
    try {
      if (!this.kernels.tryBroadcast(this.port, this.cell, low, high, root, at, at + Broadcast.Data)) return false;
    } catch (error) {
      throw (health.damage = error);
    }
    if (!isRoot) data.write(common, at + Broadcast.Data);
    return true;
  }

  /** Gives every image's value, or undefined if it declines. */
  gatherNumber({ low, high }: Signature, value: number): unknown[] | undefined {
    const { common, at } = this;
    const { length } = this.domain.cells;
    if (length < 2 || length * NUMBER_SLOT_BYTES > ROOM || !mayHurry()) return undefined;
    writeNumberSlot(common, at, value);
    try {
      if (!this.kernels.tryGather(this.port, this.cell, low, high, at, NUMBER_SLOT_BYTES, at)) return undefined;
    } catch (error) {
      throw (health.damage = error);
    }
    return numbersIn(common, at, length);
  }

  /** An exposed operand could change before the general way writes the record again. */
  private takes({ exposed, bytes }: CollectiveOperand): boolean {
    return !exposed && bytes <= this.smallBytes;
  }

  private reduceAt({ low, high }: Signature, op: OpCode, type: TypeCode, bytes: number): boolean {
    try {
      return mayHurry() && this.kernels.tryReduce(this.port, this.cell, low, high, op, type, bytes) !== 0;
    } catch (error) {
      throw (health.damage = error);
    }
  }
}

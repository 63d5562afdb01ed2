// What a compiled program's call has found out, kept where assembly/guest-plans.ts finds it for the next such call.

import { AliasTable, Plan } from "../../assembly/alias-table.js";
import { Broadcast, Flag, Step } from "../../assembly/port.js";
import { OpCode, TypeCode } from "../../transport/memory/types.js";
import type { Exchange } from "../collectives/exchange.js";
import { self } from "../rma/image.js";

export type PlanKey = readonly [kind: number, a: number, b?: number, c?: number, d?: number];
export type SlotFor = (kind: number, a: number, b: number, c: number, d: number) => number;

export class Plans {
  private readonly words = self.memory.words;
  private count = 0;

  /** `shift` leads from an address in the ports to its alias. */
  constructor(
    private readonly table: number,
    private readonly shift: number,
    private readonly slotFor: SlotFor,
  ) {}

  /** Gives the address of the plan with this key, for the caller to fill. */
  open([kind, a, b = 0, c = 0, d = 0]: PlanKey): number {
    if (2 * this.count >= Plan.Count) this.forget();
    const plan = this.slotFor(kind, a, b, c, d) >>> 0;
    if (this.words[plan >>> 2] === 0) this.count++;
    this.words.set([kind, a, b, c, d], plan >>> 2);
    return plan;
  }

  set(plan: number, field: Plan, value: number): void {
    this.words[(plan + field) >>> 2] = value;
  }

  /** Gives the plan, or 0 for a team whose steps the kernels cannot take. */
  keepTeam(key: PlanKey, { quick }: Exchange): number {
    if (quick === null) return 0;
    const plan = this.open(key);
    this.set(plan, Plan.Address, quick.domain.own.address + this.shift);
    return plan;
  }

  /**
   * Makes a collective of `bytes` that lie together. If that takes one step, whose record holds the data, it keeps what
   * this image has announced. `call` may give false for an error.
   */
  keepStep(
    key: PlanKey,
    exchange: Exchange,
    call: () => unknown,
    bytes = 0,
    op = OpCode.Keep,
    type = TypeCode.U8,
  ): void {
    const domain = bytes <= exchange.smallBytes ? exchange.quick?.domain : undefined;
    if (domain === undefined) return void call();
    const before = exchange.progress.entered;
    if (call() === false || exchange.progress.finished !== before + 1 || (domain.flags & ~Flag.Copied) !== 0) return;
    const { words } = self.process.common;
    const record = domain.ownRecord;
    const plan = this.keepTeam(key, exchange);
    this.set(plan, Plan.Low, words[(record + Step.SignatureLow) >>> 2]);
    this.set(plan, Plan.High, words[(record + Step.SignatureHigh) >>> 2]);
    this.set(plan, Plan.Length, bytes);
    this.set(plan, Plan.Op, op);
    this.set(plan, Plan.Type, type);
    for (let at = 0; at < Broadcast.Data; at += 4)
      this.set(plan, Plan.Header + at, words[(record + Step.Payload + at) >>> 2]);
  }

  /** Call this when a handle or an address in a key or a plan may have lost its meaning. */
  forget(): void {
    const first = (this.table + AliasTable.Plans) / 4;
    if (this.count > 0) this.words.fill(0, first, first + (Plan.Count * Plan.Bytes) / 4);
    this.count = 0;
  }
}

/** Present where the ports are mapped into the program's memory. */
export let plans: Plans | undefined;

export function startPlans(...parameters: ConstructorParameters<typeof Plans>): void {
  plans = new Plans(...parameters);
}

/** Makes a collective, and keeps a plan of it if this image has plans. */
export function planned(...parameters: Parameters<Plans["keepStep"]>): void {
  if (plans === undefined) parameters[2]();
  else plans.keepStep(...parameters);
}

/** For an import after which a handle may have lost its meaning. */
export function forgettingPlans<V>(call: (...parameters: number[]) => V): (...parameters: number[]) => V {
  return (...parameters) => {
    // A callback of the program may use a plan during the call, or make one.
    plans?.forget();
    try {
      return call(...parameters);
    } finally {
      plans?.forget();
    }
  };
}

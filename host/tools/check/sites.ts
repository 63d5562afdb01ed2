import { captureStack, framePositions } from "../../base/call.js";
import type { CheckEvent } from "./events.js";

/** Enough to reach from the checker, through the runtime and a guest's library, to the line of the program. */
const DEPTH = 20;

/** Numbers the places in a program that make accesses. A stack is formatted only when its place is new. */
export class Sites {
  private readonly numbers = new Map<string, number>();
  private count = 0;

  constructor(
    private readonly clean: (stack: string) => string,
    private readonly define: (event: CheckEvent) => void,
  ) {}

  /** Of the call under way. A `place` stands for its stack. Atomics of one `type` exclude only each other. */
  here(call: string, place?: number, type?: number): number {
    const key = `${call} ${type}\n${place ?? framePositions(DEPTH)}`;
    return this.numbers.get(key) ?? this.numbers.set(key, this.add(call, this.clean(captureStack()), type)).get(key)!;
  }

  /** Returns what gives the site of a place in instrumented code. */
  of(call: string, stackAt: (place: number) => string): (place: number) => number {
    const known = new Map<number, number>();
    return (place) => known.get(place) ?? known.set(place, this.add(call, stackAt(place))).get(place)!;
  }

  private add(call: string, stack: string, type?: number): number {
    this.define({ kind: "site", site: this.count, call, stack, type });
    return this.count++;
  }
}

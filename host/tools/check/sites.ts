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

  /** Of the call under way. A `place` stands for its stack. */
  here(call: string, place?: number): number {
    const key = `${call}\n${place ?? framePositions(DEPTH)}`;
    return this.numbers.get(key) ?? this.numbers.set(key, this.add(call, this.clean(captureStack()))).get(key)!;
  }

  /** Returns what gives the site of a place in instrumented code. */
  of(call: string, stackAt: (place: number) => string): (place: number) => number {
    const known = new Map<number, number>();
    return (place) => known.get(place) ?? known.set(place, this.add(call, stackAt(place))).get(place)!;
  }

  private add(call: string, stack: string): number {
    this.define({ kind: "site", site: this.count, call, stack });
    return this.count++;
  }
}

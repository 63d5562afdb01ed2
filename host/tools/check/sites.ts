import { captureStack, describeCall, framePositions } from "../../base/call.js";
import type { CompiledProgram } from "../../rma/observer.js";
import type { CheckEvent, OwnOrder, Site } from "./events.js";

/** Enough to reach from the checker, through the runtime and a guest's library, to the line of the program. */
const DEPTH = 20;

/** Numbers the places in a program that make accesses. A stack is formatted only when its place is new. */
export class Sites {
  program: CompiledProgram | undefined;
  private readonly numbers = new Map<string, number>();
  private count = 0;

  constructor(
    private readonly clean: (stack: string) => string,
    private readonly define: (event: CheckEvent) => void,
  ) {}

  /** The call under way, by the name of the library's routine that the program has called, if that is known. */
  get call(): string {
    return this.program?.routine() ?? describeCall().replace(/^(put|get)_section$/, "$1");
  }

  /** The program's frames, which take long to get. */
  get stack(): string {
    return this.clean(captureStack());
  }

  /** Of the call under way. */
  here(call = this.call, order?: OwnOrder, atomicity?: string): number {
    const key = `${call} ${order} ${atomicity}\n${this.program?.place() ?? framePositions(DEPTH)}`;
    return this.numbers.get(key) ?? this.add(key, { call, stack: this.stack, order, atomicity });
  }

  /** Returns what gives the site of a place in instrumented code. The places of one line share theirs, as reports do. */
  of(call: string, stackAt: (place: number) => string): (place: number) => number {
    const known = new Map<number, number>();
    const find = (place: number): number => {
      const stack = stackAt(place);
      const key = `${call}\n${stack.replace(/:\d+$/, "")}`;
      return this.numbers.get(key) ?? this.add(key, { call, stack });
    };
    return (place) => known.get(place) ?? known.set(place, find(place)).get(place)!;
  }

  private add(key: string, site: Site): number {
    this.define({ kind: "site", site: this.count, ...site });
    this.numbers.set(key, this.count);
    return this.count++;
  }
}

import { captureStack, framePositions } from "../../base/call.js";
import type { CheckEvent } from "./events.js";

/** Enough to reach from the checker, through the runtime, to the line of the program. */
const DEPTH = 15;

/** Numbers the places in a program from which calls are made. A stack is formatted only when its place is new. */
export class Sites {
  private readonly numbers = new Map<string, number>();

  constructor(
    private readonly clean: (stack: string) => string,
    private readonly define: (event: CheckEvent) => void,
  ) {}

  here(call: string): number {
    const key = `${call}\n${framePositions(DEPTH)}`;
    let site = this.numbers.get(key);
    if (site === undefined) {
      this.numbers.set(key, (site = this.numbers.size));
      this.define({ kind: "site", site, call, stack: this.clean(captureStack()) });
    }
    return site;
  }
}

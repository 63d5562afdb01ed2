import { captureStack } from "../../base/call.js";
import type { CheckEvent } from "./events.js";

/** Enough to reach from the checker, through the runtime, to the line of the program. */
const DEPTH = 14;

const positions = (_: Error, frames: NodeJS.CallSite[]): string =>
  frames.map((frame) => (frame as unknown as { getPosition(): number }).getPosition()).join();

/** Numbers the places in a program from which calls are made. A stack is formatted only when its place is new. */
export class Sites {
  private readonly numbers = new Map<string, number>();

  constructor(
    private readonly clean: (stack: string) => string,
    private readonly define: (event: CheckEvent) => void,
  ) {}

  here(call: string): number {
    const { prepareStackTrace, stackTraceLimit } = Error;
    // Engines other than V8 ignore these, and their whole stack serves as the key.
    Error.prepareStackTrace = positions;
    Error.stackTraceLimit = DEPTH;
    const key = `${call}\n${new Error().stack}`;
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
    let site = this.numbers.get(key);
    if (site === undefined) {
      this.numbers.set(key, (site = this.numbers.size));
      this.define({ kind: "site", site, call, stack: this.clean(captureStack()) });
    }
    return site;
  }
}

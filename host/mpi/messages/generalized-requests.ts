// Requests for operations of the program's own.

import { reentrant } from "../../base/call.js";
import { ErrorClass } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { allocateTemporary, callbackAt, readInt, releaseTemporary, type Callback } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { startRequest, type Operation } from "./requests.js";
import { STATUS_BYTES } from "./status.js";

type Callbacks = Readonly<Record<"query" | "free" | "cancel", Callback>>;

/** By handle. The program may free one before it completes it. */
const incomplete = new Map<number, GeneralizedRequest>();

class GeneralizedRequest implements Operation {
  done = false;
  readonly owner = null;
  private released = false;

  constructor(
    private readonly callbacks: Callbacks,
    private readonly state: number,
  ) {}

  describe(): string {
    return "until MPI_Grequest_complete";
  }

  conclude(status: number): void {
    // The callback gets a status even if the program ignores it.
    const scratch = allocateTemporary(STATUS_BYTES);
    try {
      this.call("query", status || scratch.address);
    } finally {
      releaseTemporary(scratch);
    }
  }

  cancel(): void {
    this.call("cancel", Number(this.done));
  }

  release(): void {
    this.released = true;
    if (this.done) this.call("free");
  }

  complete(): void {
    this.done = true;
    if (this.released) this.release();
  }

  private call(name: keyof Callbacks, argument = 0): void {
    const code = reentrant(() => this.callbacks[name](this.state, argument));
    if (code !== ErrorClass.SUCCESS)
      failWith(code, `the ${name} function of the request has returned the error ${code}`);
  }
}

export const generalizedRequestProcedures: Procedures = {
  MPI_Grequest_start(query, free, cancel, state, pointer) {
    const callbacks = {
      query: callbackAt(query, "the query function"),
      free: callbackAt(free, "the free function"),
      cancel: callbackAt(cancel, "the cancel function"),
    };
    const operation = new GeneralizedRequest(callbacks, state);
    startRequest(pointer, () => operation);
    incomplete.set(readInt(pointer, "the pointer to the request"), operation);
  },
  MPI_Grequest_complete(handle) {
    const operation = incomplete.get(handle);
    if (operation === undefined)
      failWith(ErrorClass.ERR_REQUEST, "the request is not from MPI_Grequest_start, or is complete already");
    incomplete.delete(handle);
    operation.complete();
  },
};

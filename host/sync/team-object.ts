import { Signature } from "../collectives/signature.js";
import { checkName, checkOptions } from "../base/arguments.js";
import { begin } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { Symmetric } from "../teams/symmetric.js";
import type { Group } from "../teams/group.js";

export interface NameOptions {
  /** For errors and deadlock reports. */
  name?: string;
}

/** What events, locks and channels have in common: a team makes them together, and frees them together. */
export abstract class TeamObject extends Handle {
  /** @internal */
  readonly block: Symmetric;

  /** @internal */
  constructor(group: Group, kind: string, bytes: number, options: NameOptions | undefined) {
    super();
    const name = checkName(checkOptions(options, ["name"]).name);
    this.block = Symmetric.allocate(
      group,
      new Signature(kind),
      bytes,
      kind,
      name === undefined ? kind : `${kind} "${name}"`,
    );
  }

  /** Collective. */
  free(): void {
    begin("free of", this, arguments[0]);
    this.block.free();
  }

  [Symbol.dispose](): void {
    if (this.block.live) this.free();
  }

  /** @internal */
  describe(): string {
    return this.block.name;
  }

  /** @internal */
  protected begin(verb: string, extra?: unknown): void {
    begin(verb, this, extra);
    this.block.checkLive();
  }
}

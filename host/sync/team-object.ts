import { Signature } from "../collectives/signature.js";
import { checkName, checkOptions } from "../base/arguments.js";
import { begin, checkExtra } from "../base/call.js";
import { Handle } from "../base/handle.js";
import { Symmetric } from "../teams/symmetric.js";
import type { Group } from "../teams/group.js";

export interface NameOptions {
  /** For errors and deadlock reports. */
  name?: string;
}

/** What events, locks, channels and windows have in common: a team makes them together, and frees them together. */
export abstract class TeamObject extends Handle {
  /** @internal */
  readonly block: Symmetric;

  /** @internal `call` is what all the images must be making. */
  constructor(group: Group, kind: string, bytes: number, options: NameOptions | undefined, call = kind) {
    super();
    const name = checkName(checkOptions(options, ["name"]).name);
    const title = name === undefined ? kind : `${kind} "${name}"`;
    this.block = Symmetric.allocate(group, new Signature(call), bytes, kind, title);
    this.block.onAbort = (epoch) => this.reset(epoch);
  }

  /** Collective. */
  free(): void {
    // The block has its own words for a second free.
    this.beginCollective("free of", arguments[0], false);
    this.block.free();
  }

  [Symbol.dispose](): void {
    if (this.block.live) this.free();
  }

  /** @internal */
  describe(): string {
    return this.block.name;
  }

  /** @internal Forgets what the aborted call of this epoch has left behind. Every image has returned from its handler. */
  protected abstract reset(epoch: number): void;

  /** @internal */
  protected beginCollective(verb: string, extra?: unknown, checksLife = true): void {
    begin(verb, this);
    this.block.group.markCollective();
    checkExtra(extra);
    if (checksLife) this.block.checkLive();
  }

  /** @internal */
  protected begin(verb: string, extra?: unknown): void {
    begin(verb, this, extra);
    this.block.checkLive();
  }
}

import { OpCode } from "../../transport/memory/types.js";
import { imageName } from "../../transport/memory/image-names.js";
import type { Exchange, Members } from "../collectives/exchange.js";
import { reduceNumber } from "../collectives/reduce.js";
import type { Signature } from "../collectives/signature.js";
import { checkImage, listOf } from "../base/arguments.js";
import { fail, hasCode, setUnjoined } from "../base/call.js";
import { show } from "../base/phrases.js";
import type { Flow } from "../p2p/flow.js";
import { journal } from "../rma/abort.js";
import { hidingFailure } from "../rma/image.js";
import { drain } from "../rma/order.js";
import type { Target } from "../rma/target.js";

/** A team as a program holds it. */
export interface TeamRef {
  /** This image's number in the team. */
  readonly image: number;
  readonly size: number;
  /** @internal */
  readonly group: Group;
}

/** Something that a team made, and that ends with the team or with the `run` in which it was made. */
export interface Owned {
  /** Refuses further use. May be called twice. */
  close(): void;
  /** Gives its memory back, once no image can be using it. */
  release(): void;
  /** Forgets what the aborted call of this epoch has left half done. */
  readonly onAbort?: (epoch: number) => void;
  /** Present if the images send each other messages for it. */
  readonly flow?: Flow;
  /** Present for a mailbox. */
  readonly items?: ItemCounts;
}

/** The items of a mailbox, which may not vanish unhandled. */
export interface ItemCounts {
  /** Items that this image has sent, less those that it has handled. The sum over the team is what a free would lose. */
  readonly unhandled: number;
  /** For an image that stops: gives how many items end with it. */
  abandon(): number;
}

/** How many `using` blocks are disposing of their things after an error, which a further error would hide. */
let unwinding = 0;

export function countUnwinding(change: 1 | -1): void {
  unwinding += change;
}

/** The teams of this image that have not been freed. */
export const liveGroups = new Set<Group>();

/** The inside of a team: its members, its collective steps, and what it owns. */
export class Group implements Members {
  readonly id: number;
  readonly images: readonly number[];
  readonly index: number;
  readonly size: number;
  freed = false;
  /** Whether a collective call that this image refuses counts as its call. A compiled program must make it again. */
  countsRefusals = false;
  /** The world images of the team that the same split made of another color. */
  sibling: (color: number) => readonly number[] = () => [];
  /** What was made outside any `run`, and then in each `run` that is under way. */
  private readonly scopes: Set<Owned>[] = [new Set()];
  /** What a `run` held when its body threw. */
  private readonly abandoned = new Set<Owned>();
  private indices: Map<number, number> | undefined;

  constructor(
    readonly exchange: Exchange,
    private readonly name: string,
    /** Where the state of the lock for `critical` lies. */
    readonly lockSite: () => [target: Target, offset: number],
  ) {
    this.id = exchange.id;
    this.images = exchange.images;
    this.index = exchange.index;
    this.size = exchange.images.length;
    liveGroups.add(this);
    journal?.made.set(this, () => this.end());
  }

  describe(): string {
    return this.name;
  }

  /** Says that the call under way is collective, so that the others hear of an error before its first step. */
  markCollective(): void {
    if (this.size > 1) setUnjoined(this.countsRefusals ? this.exchange.refuse : undefined);
  }

  /** How many of the team's runs this image is inside. */
  get depth(): number {
    return this.scopes.length - 1;
  }

  get hasAbandoned(): boolean {
    return this.abandoned.size > 0;
  }

  /** Call this once every image is known to have left the runs that this one has. */
  reclaim(): void {
    for (const item of this.abandoned) this.dispose(item);
  }

  checkLive(): void {
    if (this.freed) fail("USE_AFTER_FREE", `${this.name} has been freed`);
  }

  /** The world image of the team's image `index`, which is checked. */
  member(index: unknown): number {
    return this.images[checkImage(index, this.size, this.name)];
  }

  /** The world images of a list of the team's images, which may name none twice. */
  members(indices: unknown): number[] {
    if (!Array.isArray(indices)) fail("INVALID_ARGUMENT", `expected an array of images, not ${show(indices)}`);
    const list = listOf(indices) as number[];
    const seen = list.length > 1 ? new Set<number>() : null;
    return list.map((index) => {
      if (seen?.has(index)) fail("INVALID_ARGUMENT", `${imageName(index)} is listed twice`, index);
      seen?.add(index);
      return this.member(index);
    });
  }

  /** The team's number for a world image, or -1. */
  indexOf(image: number): number {
    if (this.id === 0) return image;
    this.indices ??= new Map(this.images.map((member, index) => [member, index]));
    return this.indices.get(image) ?? -1;
  }

  adopt<Item extends Owned>(item: Item): Item {
    this.scopes[this.scopes.length - 1].add(item);
    journal?.made.set(item, () => this.dispose(item));
    return item;
  }

  dispose(item: Owned): void {
    for (const scope of this.scopes) scope.delete(item);
    this.abandoned.delete(item);
    journal?.made.delete(item);
    item.close();
    item.release();
  }

  /**
   * Syncs, and runs `after` if every image that still lives has come. A failure is thrown after that. With `confirm`,
   * there is a second step between the two.
   */
  syncThen(signature: Signature, after: () => void, confirm = false): void {
    const { id: team, exchange } = this;
    const step = journal === null ? 0 : exchange.progress.entered + 1;
    try {
      exchange.sync(signature);
      journal?.passed.set(team, step);
      if (confirm) exchange.barrier(signature);
    } catch (error) {
      if (hasCode(error, "FAILED_IMAGE")) after();
      if (hasCode(error, "ABORTED")) journal?.unfinished.push({ team, step, finish: after });
      throw error;
    }
    after();
  }

  /** `syncThen` for an `after` that frees `things`. It then throws if items of a mailbox were lost with them. */
  syncThenFree(signature: Signature, things: readonly Owned[], after: () => void, confirm = false): void {
    // Nothing may arrive for a context that has been forgotten.
    if (things.some(({ flow }) => flow !== undefined)) drain();
    const mailboxes = things.flatMap(({ items }) => items ?? []);
    const own = mailboxes.reduce((sum, { unhandled }) => sum + unhandled, 0);
    let lost = 0;
    // After a failure the sync says so, on every survivor.
    if (mailboxes.length > 0) hidingFailure(() => (lost = reduceNumber(this.exchange, OpCode.Sum, own, signature)));
    this.syncThen(signature, after, confirm);
    if (lost > 0 && unwinding === 0) failUndrained(lost, "before the free");
  }

  /** Collective: the end of the innermost scope, whose things it frees. `leaveScope` must follow. */
  emptyScope(signature: Signature): void {
    const scope = this.scopes[this.depth];
    this.syncThenFree(signature, [...scope], () => this.empty(scope));
  }

  /** Collective. */
  free(signature: Signature): void {
    // Other survivors may be using the team's memory until they are here too. A second step follows, since an
    // image that has forgotten the team can no longer tell the coordinator that it passed the first.
    this.syncThenFree(signature, [...this.scopes[0]], () => this.end(), true);
  }

  /** For an image that stops: gives how many items of the team's mailboxes end with it. */
  abandonItems(): number {
    return this.scopes.flatMap((scope) => [...scope]).reduce((sum, { items }) => sum + (items?.abandon() ?? 0), 0);
  }

  openScope(): void {
    this.scopes.push(new Set());
  }

  /** Frees the team and all that it holds, on this image. */
  end(): void {
    this.reclaim();
    this.empty(this.scopes[0]);
    this.exchange.close();
    this.freed = true;
    liveGroups.delete(this);
    journal?.made.delete(this);
  }

  /** After the call of this epoch was aborted. `step` is later than any that a member has begun. */
  resume(step: number, epoch: number): void {
    this.exchange.resume(step);
    for (const item of this.scopes[0]) item.onAbort?.(epoch);
  }

  /** Leaves the innermost scope. Other images may be using what it still holds, so that is closed and not freed. */
  leaveScope(): void {
    for (const item of this.scopes.pop() as Set<Owned>) {
      this.abandoned.add(item);
      item.close();
    }
  }

  private empty(scope: ReadonlySet<Owned>): void {
    for (const item of [...scope].reverse()) this.dispose(item);
  }
}

/** `when` says when the program should have drained. */
export function failUndrained(items: number, when: string): never {
  const count = items === 1 ? "1 item of a mailbox was" : `${items} items of a mailbox were`;
  return fail("NOT_DRAINED", `${count} sent and never handled: call drain ${when}`);
}

/** @internal */
export function checkTeam(team: unknown): Group {
  const group = (team as TeamRef | null | undefined)?.group;
  if (!(group instanceof Group)) fail("INVALID_ARGUMENT", `expected a team, not ${show(team)}`);
  group.checkLive();
  return group;
}

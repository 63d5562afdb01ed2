import { Flag } from "../../assembly/port.js";
import { TypeCode, type OpCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { Status } from "../../transport/shm/control.js";
import type { Spin } from "../../transport/shm/waiter.js";
import { fail, protect, setJoined } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { nameImages } from "../base/phrases.js";
import { deserialize } from "../base/serialize.js";
import { receive } from "../p2p/notices.js";
import { pack } from "../p2p/packed.js";
import { checkMayWait, failAborted, inHandler, isAborted } from "../rma/abort.js";
import { NoticeTag, type AgreementRequest, type Decision, type TeamProgress } from "../rma/host.js";
import { failEnded, hidingFailure, learnStatus, noticeStatus, self, type Outstanding } from "../rma/image.js";
import { Pairing } from "../rma/observer.js";
import { ALL_IMAGES, fence } from "../rma/order.js";
import type { CollectiveOperand } from "./operand.js";
import type { Collector, Part } from "./parts.js";
import type { QuickSteps } from "./quick-steps.js";
import { DONE, EXPLAIN, Refusal, type Signature } from "./signature.js";
import { exchangeValues } from "./values.js";

/** The images of a team: their numbers in the world, and this image's place among them. */
export interface Members {
  readonly id: number;
  readonly images: readonly number[];
  readonly index: number;
}

/** No team reduces more than this in a single step. Above it, bandwidth matters more than rounds. */
export const SMALL_BYTES = 2 ** 14;

/** Unwinds a sync or an agreement that the coordinator has decided. */
class Decided {
  constructor(readonly decision: Decision) {}
}

const live = new Set<Exchange>();

/**
 * The collective steps of one team. Each step synchronises the team, after this image's earlier operations have
 * completed, and throws COLLECTIVE_MISMATCH on every image if the signatures differ.
 *
 * In a step every image gives a payload, and can then read those of all: `begin`, `exchange`, `end`. None of the
 * program's code may run in between, and the caller must `protect` them.
 *
 * Every element is reduced along one tree: adjacent indices in pairs, the lower on the left. So a result has the
 * same bits whichever subclass computes it.
 *
 * Subclasses know nothing of failure. When a member has ended, the coordinator decides what becomes of the step.
 */
export abstract class Exchange implements Members {
  readonly id: number;
  readonly images: readonly number[];
  readonly index: number;
  /** The most that a payload can hold. */
  abstract readonly eagerBytes: number;
  /** Arrays up to this size ride on a step even if they are exposed, or are to be reduced. */
  abstract readonly smallBytes: number;
  /** Whether every member can read the memory of every other. */
  abstract readonly shared: boolean;
  /** The memory in which the address from `begin` lies. */
  payloadMemory = self.memory;
  /** The memory in which the address from `reduced` lies. */
  abstract readonly resultMemory: WasmMemory;
  /** Present where the kernels can take the team's steps on their own. */
  quick: QuickSteps | null = null;
  /** The number of the current step. */
  protected entered = 0;
  private finished = 0;
  private kind: AgreementRequest["step"] = "other";
  private offer: readonly number[] | undefined;
  /** Steps after the current one that must finish before the call can return. */
  private ahead = 0;
  private endingsSeen = 0;
  private memberEnded = false;
  private closed = false;
  /** Why this image takes the current step, if that is in the place of a call that it has refused. */
  private refusal = "";
  private handlers: Outstanding | null = null;

  constructor({ id, images, index }: Members) {
    this.id = id;
    this.images = images;
    this.index = index;
    live.add(this);
  }

  /** Gives the address for a payload of this size. It is aligned to 16 bytes. */
  abstract begin(bytes: number): number;
  /**
   * Gives the flags of all images together. With an operator the payloads are arrays of `type`, which are wanted only
   * for `reduced`.
   */
  abstract exchange(signature: Signature, flags: number, op?: OpCode, type?: TypeCode): number;
  abstract memoryOf(index: number): WasmMemory;
  abstract addressOf(index: number): number;
  abstract lengthOf(index: number): number;
  /** The address of the reduction of all payloads. */
  abstract reduced(op: OpCode, type: TypeCode, bytes: number): number;
  abstract end(): void;

  /** With a root other than -1, the other images keep their data. */
  abstract reduceLarge(signature: Signature, op: OpCode, data: CollectiveOperand, root: number): void;
  /** An earlier step of the call has agreed on the size. An image may return before the others have the data. */
  abstract broadcastLarge(data: CollectiveOperand, root: number): void;
  /**
   * Present where the members do not share memory. Sends each other member its part, unless `parts` is null, and
   * collects the parts of `senders`.
   */
  sendParts?(parts: readonly Part[] | null, senders: ReadonlySet<number>, collector: Collector): void;

  /** For the operators that the kernels have for doubles. */
  reduceNumber(signature: Signature, op: OpCode, value: number): number {
    const at = this.begin(8);
    this.payloadMemory.data.setFloat64(at, value, true);
    this.exchange(signature, 0, op, TypeCode.F64);
    return this.resultMemory.data.getFloat64(this.reduced(op, TypeCode.F64, 8), true);
  }

  /** A step without payloads. */
  barrier(signature: Signature, flags = 0): number {
    return protect(() => {
      this.begin(0);
      const all = this.exchange(signature, flags);
      this.end();
      return all;
    });
  }

  /**
   * Takes the step of a call that has thrown `error` before it could, so that the others learn of that and the team stays
   * in step.
   */
  readonly refuse = (error: unknown): void => {
    if (inHandler()) return;
    const cause = error instanceof CoarrayError ? error.message.replace(/^image \d+: /, "") : "its arguments threw";
    this.refusal = `, to tell them of its error: ${cause}`;
    try {
      hidingFailure(() => this.barrier(new Refusal(cause)));
    } catch (other) {
      if (!(other instanceof CoarrayError)) throw other;
    } finally {
      this.refusal = "";
    }
  };

  /** A barrier that does `work` while it waits, whenever `hasWork`. That may run the program's code, but may not wait. */
  barrierWhile(signature: Signature, hasWork: () => boolean, work: () => void): void {
    this.handlers = { hasWork, work };
    try {
      this.barrier(signature);
    } finally {
      this.handlers = null;
    }
  }

  /** Every image's plain data, by index. */
  gatherValues<V>(signature: Signature, value: V): V[] {
    return exchangeValues(this, signature, [pack(value)]) as V[];
  }

  /** A barrier that, after a failure, still waits for all survivors before it throws. */
  sync(signature: Signature): void {
    this.kind = "sync";
    try {
      this.barrier(signature);
    } catch (error) {
      if (!(error instanceof Decided)) throw error;
    } finally {
      this.kind = "other";
    }
  }

  /** Gathers one offer from each image. Those of failed images may be null; all survivors get one answer. */
  agree(signature: Signature, offer: readonly number[]): readonly (readonly number[] | null)[] {
    let offers: (readonly number[])[] = [];
    this.kind = "split";
    this.offer = offer;
    this.ahead = 1;
    try {
      offers = this.gatherValues(signature, offer);
      // Whoever gets past this second step knows that every image has the offers.
      this.ahead = 0;
      this.barrier(DONE);
    } catch (error) {
      if (!(error instanceof Decided)) throw error;
      if (error.decision.kind === "offers") return error.decision.offers;
    } finally {
      this.kind = "other";
      this.offer = undefined;
      this.ahead = 0;
    }
    return offers;
  }

  /** After an abort, once no member is in a step and no message is on its way. `step` is later than any of theirs. */
  resume(step: number): void {
    this.entered = this.finished = step;
  }

  close(): void {
    this.closed = true;
    this.quick = null;
    live.delete(this);
  }

  get progress(): TeamProgress {
    this.catchUp();
    return { team: this.id, entered: this.entered, finished: this.finished };
  }

  /** Whether the wait that is under way is over. */
  protected abstract isReady(): boolean;
  /** Spins until `isReady` may have changed. */
  protected abstract readonly spin: Spin;
  /** The indices that it still waits for. */
  protected abstract awaited(): number[];
  /** The step has failed. Afterwards no image changes this one's data for it. */
  protected abstract withdraw(): void;

  protected startStep(): void {
    if (this.closed) fail("USE_AFTER_FREE", "the team has been freed");
    this.catchUp();
    if (inHandler() || isAborted()) this.refuseStep();
    fence(ALL_IMAGES);
    setJoined();
    this.entered++;
    self.observer?.release?.(`step ${this.id} ${this.entered}`, Pairing.Gathering);
    if (this.memberEnded || this.newEndings) this.askCoordinator();
  }

  /** Returns once `isReady` does, unless an image has ended that is in the way. */
  protected wait(): void {
    while (!this.isReady()) {
      if (isAborted()) this.abandon();
      else if (this.newEndings) this.askCoordinator();
      else if (this.whileWaiting?.hasWork()) this.whileWaiting.work();
      else self.endpoint.waiter.until(this.mayGoOn, this.reason, this.spin);
    }
  }

  /** Throws if `flags` say that the signatures differ, and otherwise gives them. */
  protected finishStep(signature: Signature, flags: number): number {
    this.finished = this.entered;
    self.observer?.acquire?.(`step ${this.id} ${this.entered}`, Pairing.Gathering, this.images.length);
    // If a peer failed during this step, other survivors wait to hear whether any image completed it.
    if (self.control.failures !== 0 && (this.memberEnded || this.newEndings)) {
      self.host.report({ kind: "progress", teams: [this.progress], final: false });
    }
    return (flags & Flag.Mismatch) === 0 ? flags : this.failMismatch(signature.text);
  }

  private catchUp(): void {
    const steps = this.quick === null ? 0 : this.quick.domain.catchUp();
    if (steps > 0) this.finished = this.entered += steps;
  }

  private get whileWaiting(): Outstanding | null {
    return this.handlers ?? self.outstanding;
  }

  private readonly mayGoOn = (): boolean =>
    this.isReady() || this.newEndings || isAborted() || (this.whileWaiting !== null && this.whileWaiting.hasWork());

  private readonly reason = (): string =>
    `for ${nameImages(this.awaited().map((index) => this.images[index]))}${this.refusal}`;

  /** Whether an image has ended since the last `askCoordinator`, so that a wait must stop for another. */
  private get newEndings(): boolean {
    return self.control.endings !== this.endingsSeen;
  }

  /** An earlier step of the call may have lent the operand. */
  private refuseStep(): void {
    setJoined();
    if (!inHandler()) this.withdraw();
    checkMayWait();
  }

  private abandon(): never {
    this.withdraw();
    return failAborted();
  }

  /** If a member has ended, asks the coordinator about the current step. Returns if that can still finish. */
  private askCoordinator(): void {
    this.endingsSeen = self.control.endings;
    this.memberEnded ||= this.images.some((image) => self.control.statusOf(image) !== Status.Running);
    if (!this.memberEnded) return;
    const { id: team, images: members, kind: step, offer, finished } = this;
    if (step !== "other") self.observer?.release?.(`survivors ${team}`, Pairing.Latest);
    const entered = this.entered + this.ahead;
    self.host.report({ kind: "agreement", request: { team, members, step, offer, finished, entered } });
    const decision = deserialize(receive(NoticeTag.Decision, () => "for the other survivors").bytes) as Decision;
    if (decision.kind === "continue") return;
    if (decision.kind === "aborted") this.abandon();
    if (step !== "other") self.observer?.acquire?.(`survivors ${team}`, Pairing.Latest, 1);
    members.forEach(learnStatus);
    this.withdraw();
    if (decision.kind === "passed" || decision.kind === "offers") throw new Decided(decision);
    const status = decision.kind === "stopped" ? Status.Stopped : Status.Failed;
    if (status === Status.Failed) for (const member of members) noticeStatus(member);
    failEnded(decision.image, members.indexOf(decision.image), status);
  }

  /** Every image has seen that the signatures differ, so all can take one more step to say how. */
  private failMismatch(own: string): never {
    this.end();
    const callers = new Map<string, number[]>();
    this.gatherValues(EXPLAIN, own).forEach((call, index) => {
      callers.set(call, [...(callers.get(call) ?? []), index]);
    });
    const parts = [...callers].map(([call, who]) => `${nameImages(who)} call${who.length > 1 ? "" : "s"} ${call}`);
    return fail("COLLECTIVE_MISMATCH", `${parts[0]}, but ${parts.slice(1, 4).join(", and ")}`);
  }
}

/** Folds `count` values, from `first` on, along the tree that every reduction follows. */
export function foldTree<V>(first: number, count: number, value: (index: number) => V, combine: (a: V, b: V) => V): V {
  if (count === 1) return value(first);
  const left = 1 << (31 - Math.clz32(count - 1));
  return combine(foldTree(first, left, value, combine), foldTree(first + left, count - left, value, combine));
}

/** Tells the coordinator how far this image has come in all its teams; with `final`, just before it ends. */
export function reportProgress(final: boolean): void {
  self.host.report({ kind: "progress", teams: Array.from(live, (exchange) => exchange.progress), final });
}

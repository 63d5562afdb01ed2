import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { OpCode } from "../../transport/memory/types.js";
import { Status } from "../../transport/shm/control.js";
import { enter, fail, leave, reentrant, setJoined } from "../base/call.js";
import { nameImages } from "../base/phrases.js";
import { deserialize, serialize } from "../base/serialize.js";
import { DECISION_TAG, type AgreementRequest, type Decision, type Progress } from "../rma/host.js";
import { failEnded, learnStatus, self } from "../rma/image.js";
import { receive, TagKind, tagOf } from "../rma/messages.js";
import { Pairing } from "../rma/observer.js";
import { ALL_IMAGES, fence } from "../rma/order.js";
import { Signature } from "./signature.js";

/** The images of a team: their numbers in the world, and this image's place among them. */
export interface Members {
  readonly id: number;
  readonly images: readonly number[];
  readonly index: number;
}

/** Data that a collective changes where it lies. */
export interface Operand {
  readonly buffer: LocalBuffer;
  /** Other images can reach it, so ordering rule 4 applies: read it once all have entered, write it before any leaves. */
  readonly exposed: boolean;
}

/** Up to this size data rides on a step itself; above it, bandwidth matters more than rounds. */
export const SMALL_BYTES = 2 ** 13;

export const DATA = new Signature("the transfer of a collective's data");
export const DONE = new Signature("the end of a collective");
const EXPLAIN = new Signature("the report of a mismatch");

/** Unwinds a sync or an agreement that the coordinator has decided. */
class Decided {
  constructor(readonly decision: Decision) {}
}

const live = new Set<Exchange>();

/**
 * The collective steps of one team. Each step synchronises the team, after this image's earlier operations have
 * completed, and throws COLLECTIVE_MISMATCH on every image if the signatures differ.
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
  /** Of the team's messages. */
  protected readonly tag: number;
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

  constructor({ id, images, index }: Members) {
    this.id = id;
    this.images = images;
    this.index = index;
    this.tag = tagOf(TagKind.Team, id);
    live.add(this);
  }

  abstract barrier(signature: Signature): void;
  abstract allreduce(signature: Signature, value: number, combine: (a: number, b: number) => number): number;
  /** By index. The results lie in memory that is not shared. */
  abstract allgather(signature: Signature, bytes: Uint8Array): Uint8Array[];
  abstract alltoall(signature: Signature, parts: readonly Uint8Array[]): Uint8Array[];
  /** With a root other than -1, the data of the other images is left undefined. */
  abstract reduce(signature: Signature, op: OpCode, data: Operand, root: number): void;
  /** An earlier step of the call has agreed on type and length. It ends with a barrier. */
  abstract broadcast(data: Operand, root: number): void;

  /** Every image's plain data, by index. */
  gatherValues<V>(signature: Signature, value: V): V[] {
    return this.allgather(signature, packValue(value)).map((bytes) => deserialize(bytes) as V);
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

  close(): void {
    this.closed = true;
    live.delete(this);
    self.endpoint.mailbox.drop(this.tag);
  }

  get progress(): Progress {
    return { team: this.id, entered: this.entered, finished: this.finished };
  }

  protected startStep(): void {
    if (this.closed) fail("USE_AFTER_FREE", "the team has been freed");
    fence(ALL_IMAGES);
    setJoined();
    enter();
    this.entered++;
    self.observer?.release?.(`step ${this.id} ${this.entered}`, Pairing.Gathering);
    if (this.memberEnded || this.newEndings) this.consult();
  }

  protected finishStep(): void {
    this.finished = this.entered;
    self.observer?.acquire?.(`step ${this.id} ${this.entered}`, Pairing.Gathering, this.images.length);
    // If a peer failed during this step, other survivors wait to hear whether any image completed it.
    if (self.control.failures !== 0 && (this.memberEnded || this.newEndings)) {
      self.host.report({ kind: "progress", teams: [this.progress], final: false });
    }
    leave();
  }

  /** Whether an image has ended since the last `consult`, so that a wait must stop for another. */
  protected get newEndings(): boolean {
    return self.control.endings !== this.endingsSeen;
  }

  /** If a member has ended, asks the coordinator about the current step. Returns if that can still finish. */
  protected consult(): void {
    this.endingsSeen = self.control.endings;
    this.memberEnded ||= this.images.some((image) => self.control.statusOf(image) !== Status.Running);
    if (!this.memberEnded) return;
    const { id: team, images: members, kind: step, offer, finished } = this;
    if (step !== "other") self.observer?.release?.(`survivors ${team}`, Pairing.Latest);
    const entered = this.entered + this.ahead;
    self.host.report({ kind: "appeal", appeal: { team, members, step, offer, finished, entered } });
    const decision = deserialize(receive(DECISION_TAG, () => "for the other survivors").bytes) as Decision;
    if (decision.kind === "continue") return;
    if (step !== "other") self.observer?.acquire?.(`survivors ${team}`, Pairing.Latest, 1);
    members.forEach(learnStatus);
    leave();
    if (decision.kind === "passed" || decision.kind === "offers") throw new Decided(decision);
    const status = decision.kind === "stopped" ? Status.Stopped : Status.Failed;
    failEnded(decision.image, members.indexOf(decision.image), status);
  }

  protected waitingFor(indices: readonly number[]): string {
    return `for ${nameImages(indices.map((index) => this.images[index]))}`;
  }

  /** Every image has seen that the signatures differ, so all can take one more step to say how. */
  protected failMismatch(signature: Signature): never {
    const callers = new Map<string, number[]>();
    this.gatherValues(EXPLAIN, signature.text).forEach((call, index) => {
      callers.set(call, [...(callers.get(call) ?? []), index]);
    });
    const parts = [...callers].map(([call, who]) => `${nameImages(who)} call${who.length > 1 ? "" : "s"} ${call}`);
    return fail("COLLECTIVE_MISMATCH", `${parts[0]}, but ${parts.slice(1, 4).join(", and ")}`);
  }
}

/** Whatever lies in a Wasm memory is exposed, also where the program gives it as a typed array. */
export function operandOf(buffer: LocalBuffer): Operand {
  const { array, layout } = buffer;
  const memory = array && self.process.memoryHolding(array.buffer);
  if (memory) buffer = LocalBuffer.inMemory(memory, array.byteOffset, layout);
  return { buffer, exposed: buffer.memory !== null };
}

/** A program's value, whose getters may make calls of their own. */
export function packValue(value: unknown): Uint8Array {
  return typeof value === "object" ? reentrant(() => serialize(value)) : serialize(value);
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

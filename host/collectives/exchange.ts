import { Status } from "../../transport/shm/control.js";
import type { LocalBuffer } from "../../transport/copy/local-buffer.js";
import type { OpCode } from "../../transport/memory/types.js";
import { deserialize, serialize } from "../base/serialize.js";
import { fail } from "../base/call.js";
import { failEnded, sawEnded, self } from "../rma/image.js";
import { Pairing } from "../rma/observer.js";
import { DECISION_TAG, type AgreementRequest, type Progress, type Decision } from "../rma/host.js";
import { receive } from "../rma/wait.js";
import { nameImages } from "../base/phrases.js";
import { Signature } from "./signature.js";

/** How a small value of fixed size is written down and combined. */
export interface Folding<V> {
  /** At most 40. */
  readonly bytes: number;
  write(view: DataView, at: number, value: V): void;
  read(view: DataView, at: number): V;
  combine(left: V, right: V): V;
}

/** The images of a team: their numbers in the world, and this image's place among them. */
export interface Members {
  readonly id: number;
  readonly images: readonly number[];
  readonly index: number;
}

const EXPLAIN = new Signature("the report of a mismatch");
const FORMED = new Signature("the end of a split");

/** Unwinds a sync or a split that the job has decided. */
class Ruling {
  constructor(readonly verdict: Decision) {}
}

const live = new Set<Exchange>();

/**
 * The collective steps of one team. Each step synchronises the team, after this image's earlier operations have
 * completed, and throws COLLECTIVE_MISMATCH on every image if the signatures differ.
 *
 * Every element is reduced along one tree: adjacent indices in pairs, the lower on the left. So a result has the
 * same bits whichever subclass computes it.
 *
 * Subclasses know nothing of failure. When a member has ended, the image appeals to the job's arbiter.
 */
export abstract class Exchange {
  protected readonly images: readonly number[];
  protected readonly index: number;
  protected readonly id: number;
  /** The number of the current step. */
  protected entered = 0;
  private finished = 0;
  private kind: AgreementRequest["step"] = "other";
  private offer: readonly number[] | undefined;
  /** Steps after the current one that must finish before the call can return. */
  private ahead = 0;
  private endingsSeen = 0;
  private bereaved = false;

  constructor({ id, images, index }: Members) {
    this.id = id;
    this.images = images;
    this.index = index;
    live.add(this);
  }

  /** A step that carries nothing. */
  abstract step(signature: Signature): void;
  abstract fold<V>(signature: Signature, value: V, folding: Folding<V>): V;
  /** By index. The results lie in memory that is not shared. */
  abstract gather(signature: Signature, bytes: Uint8Array): Uint8Array[];
  abstract allToAll(signature: Signature, parts: readonly Uint8Array[]): Uint8Array[];
  /**
   * In place. With a root other than -1, the data of the other images is left undefined. Data that other images can
   * reach is read after all have entered the call, and is complete before any returns.
   */
  abstract reduce(signature: Signature, op: OpCode, data: LocalBuffer, root: number): void;
  /** In place. The images have agreed already on type and length. */
  abstract broadcast(data: LocalBuffer, root: number): void;

  /** As `step`, but after a failure it still waits for all survivors before it throws. */
  sync(signature: Signature): void {
    this.kind = "sync";
    try {
      this.step(signature);
    } catch (error) {
      if (!(error instanceof Ruling)) throw error;
    } finally {
      this.kind = "other";
    }
  }

  /** Gathers one offer from each image. Those of failed images may be null; all survivors get one answer. */
  poll(signature: Signature, offer: readonly number[]): readonly (readonly number[] | null)[] {
    let offers: number[][] = [];
    this.kind = "split";
    this.offer = offer;
    this.ahead = 1;
    try {
      offers = this.gather(signature, serialize(offer)).map(deserialize) as number[][];
      // Whoever gets past this second step knows that every image has the offers.
      this.ahead = 0;
      this.step(FORMED);
    } catch (error) {
      if (!(error instanceof Ruling)) throw error;
      if (error.verdict.kind === "offers") return error.verdict.offers;
    } finally {
      this.kind = "other";
      this.offer = undefined;
      this.ahead = 0;
    }
    return offers;
  }

  close(): void {
    live.delete(this);
  }

  get progress(): Progress {
    return { team: this.id, entered: this.entered, finished: this.finished };
  }

  protected enter(): void {
    self.endpoint.fence(-1);
    this.entered++;
    self.observer?.release?.(`step ${this.id} ${this.entered}`, Pairing.Gathering);
    if (this.bereaved || self.control.endings !== this.endingsSeen) this.review();
  }

  protected finish(): void {
    this.finished = this.entered;
    self.observer?.acquire?.(`step ${this.id} ${this.entered}`, Pairing.Gathering, this.images.length);
    // A survivor that the failure caught in this step waits to hear that somebody got through it.
    if (self.control.failures !== 0 && (this.bereaved || self.control.endings !== this.endingsSeen)) {
      self.host.report({ kind: "progress", teams: [this.progress], final: false });
    }
  }

  /** Whether a wait must stop for a `review`. */
  protected get disturbed(): boolean {
    return self.control.endings !== this.endingsSeen;
  }

  /** Returns if the current step can still finish. */
  protected review(): void {
    this.endingsSeen = self.control.endings;
    this.bereaved ||= this.images.some((image) => self.control.statusOf(image) !== Status.Running);
    if (!this.bereaved) return;
    const { id: team, images: members, kind: step, offer, finished } = this;
    if (step !== "other") self.observer?.release?.(`survivors ${team}`, Pairing.Latest);
    self.host.report({
      kind: "appeal",
      appeal: { team, members, step, offer, finished, entered: this.entered + this.ahead },
    });
    const verdict = deserialize(receive(DECISION_TAG, () => "for the other survivors").bytes) as Decision;
    if (verdict.kind === "continue") return;
    if (step !== "other") self.observer?.acquire?.(`survivors ${team}`, Pairing.Latest, 1);
    members.filter((image) => self.control.statusOf(image) !== Status.Running).forEach(sawEnded);
    if (verdict.kind === "passed" || verdict.kind === "offers") throw new Ruling(verdict);
    failEnded(
      verdict.image,
      members.indexOf(verdict.image),
      verdict.kind === "stopped" ? Status.Stopped : Status.Failed,
    );
  }

  protected waitingFor(indices: readonly number[]): string {
    return `for ${nameImages(indices.map((index) => this.images[index]))}`;
  }

  /** Every image has seen that the signatures differ, so all can take one more step to say how. */
  protected failMismatch(signature: Signature): never {
    const calls = this.gather(EXPLAIN, serialize(signature.text)).map(deserialize) as string[];
    const callers = new Map<string, number[]>();
    calls.forEach((call, index) => callers.set(call, [...(callers.get(call) ?? []), index]));
    const parts = [...callers].map(
      ([call, indices]) => `${nameImages(indices)} call${indices.length > 1 ? "" : "s"} ${call}`,
    );
    return fail("COLLECTIVE_MISMATCH", `${parts[0]}, but ${parts.slice(1, 4).join(", and ")}`);
  }
}

/** Folds `count` values, from `first` on, along the tree that every reduction follows. */
export function foldTree<V>(first: number, count: number, value: (index: number) => V, combine: (a: V, b: V) => V): V {
  if (count === 1) return value(first);
  const left = 1 << (31 - Math.clz32(count - 1));
  return combine(foldTree(first, left, value, combine), foldTree(first + left, count - left, value, combine));
}

let failuresReported = 0;

/** Tells the arbiter, once for each failure, how far this image has come. */
export function reportFailures(): void {
  if (self.control.failures === failuresReported) return;
  failuresReported = self.control.failures;
  reportProgress(false);
}

export function reportEnding(): void {
  reportProgress(true);
}

function reportProgress(final: boolean): void {
  self.host.report({ kind: "progress", teams: Array.from(live, (exchange) => exchange.progress), final });
}

/** Whether other images can reach this data, so that its reading and writing must lie between two steps. */
export function isExposed(data: LocalBuffer): boolean {
  return data.memory !== null;
}

// MPI's rules: what orders two ranks, and how long a call's buffers and its accesses to a window last.

import type { Layout } from "../../../transport/copy/layout.js";
import type { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import type { PendingGet } from "../../../transport/shm/remote-segment.js";
import { self } from "../../rma/image.js";
import { Access, Completion, Pairing, segmentKey } from "../../rma/observer.js";
import type { Fence, OneSidedCall, Receipt, SegmentName } from "../../rma/observer.js";
import { ALL_IMAGES } from "../../rma/order.js";
import { misfitOf } from "./buffers.js";
import type { Accesses, AcquiredFlag, Delivery, PostedReceive } from "./events.js";
import { Recorder } from "./recorder.js";

/** A window that has one-sided calls which are not complete. */
interface OpenWindow {
  readonly context: number;
  readonly targets: Set<number>;
  /** The requests of such calls, with their targets. */
  readonly requests: Map<object, number>;
}

/** A call that has told of its own accesses, and whose steps order less than they seem to. */
interface Wrapped {
  /** What an atomic fetches. */
  readonly flag?: AcquiredFlag;
  /** For a collective: whether no rank follows this one, and whether this one follows no other. */
  readonly unheard?: boolean;
  readonly unhindered?: boolean;
}

export class MpiRecorder extends Recorder {
  private call: Wrapped | undefined;
  private readonly windows = new Map<number, OpenWindow>();
  /** Every context makes the job's clocks longer, so windows take turns with them. Theirs are the odd ones. */
  private readonly spareContexts: number[] = [];
  /** By target: the context whose puts the next signal to it completes. */
  private readonly signalled = new Map<number, number>();
  /** Those that have been reported: a loop would repeat them without end. */
  private readonly mistakes = new Set<string>();
  /** The buffers for which a stack has been taken, which is too slow to do at each call. */
  private readonly doubts = new Set<string>();
  private readonly posted = new WeakMap<object, PostedReceive>();
  private receives = 0;
  /** The number of the first receive with MPI_ANY_SOURCE. No earlier one can be part of a message race. */
  private firstWildcard = Infinity;
  /** Whether the message that is about to leave is that of a ready send. */
  private isReady = false;
  /** Whether a probe has found a message since the latest receive was posted. */
  private probed = false;
  private readonly requests = new WeakMap<object, { site: number; loans: Accesses[]; window?: OpenWindow }>();

  ready(): void {
    this.isReady = true;
  }

  sent(message: string): void {
    if (this.isReady) this.note({ kind: "ready", message, site: this.sites.here() });
    this.isReady = false;
    super.release(message, Pairing.Queue);
  }

  receiving(receive: object, anySource: boolean, anyTag: boolean): void {
    const [site, order] = [this.sites.here(), this.receives++];
    this.note({ kind: "posted", receive: order, site, anySource });
    // After a probe, the program knows which message a wildcard will get.
    anySource &&= !this.probed;
    this.probed = false;
    if (anySource) this.firstWildcard = Math.min(this.firstWildcard, order);
    this.posted.set(receive, { site, order, anySource, anyTag });
    super.release(`receiving ${self.image}`, Pairing.Latest);
  }

  arrived(message: string, leaves: boolean, _from: number, receipt?: Receipt): void {
    const [pairing, delivery] = [leaves ? Pairing.Peek : Pairing.Queue, receipt && this.deliveryOf(receipt)];
    const receive = receipt && this.posted.get(receipt.receive)?.order;
    this.probed ||= leaves;
    this.synchronise((ticket) => ({ kind: "acquire", ticket, keys: [message], pairing, count: 1, receive, delivery }));
  }

  acknowledged(to: number): void {
    super.acquire(`receiving ${to}`, Pairing.Latest, 1);
  }

  given(address: number, bytes: number, datatype: string, size: number, items = "its items"): void {
    if (bytes <= 0) return;
    this.guest!.nameFrameAt(address);
    const objects = this.guest!.objectsAt(address);
    const misfit = misfitOf(objects, address, bytes, datatype, size, items, (doubt) => {
      const key = `${this.sites.here()} ${doubt}`;
      return this.doubts.has(key) ? undefined : (this.doubts.add(key), this.sites.stack);
    });
    if (misfit !== undefined) this.mistake(misfit);
  }

  lent(request: object, buffer: LocalBuffer, access: Access): void {
    this.lend(request, () => this.touch(buffer, access));
  }

  finished(request: object): void {
    const known = this.requests.get(request);
    known?.window?.requests.delete(request);
    this.endLoans(known?.loans.splice(0) ?? []);
  }

  mistake(what: string, request?: object): void {
    const site = (request && this.requests.get(request)?.site) ?? this.sites.here();
    const key = `${site} ${what.replace(/\d+/g, "")}`;
    if (!this.mistakes.has(key)) this.note({ kind: "mistake", what, site });
    this.mistakes.add(key);
  }

  exposed(window: number, address: number): void {
    const site = this.sites.here();
    this.guest!.watch(`window ${window}`, address, (name, freed) => {
      // Programs commonly free the memory just before the window. A transfer that races with that has its own report.
      if (freed) return self.warn(`${name ?? "a block"} is freed before the window that lies over it`);
      const what = `a window outlives its memory: the function that declares ${name ?? "it"} has returned`;
      this.note({ kind: "mistake", what, site });
    });
  }

  withdrawn(window: number): void {
    this.guest!.unwatch(`window ${window}`);
  }

  expectComplete(window: number, why: string): void {
    if (this.windows.has(window)) this.mistake(`this rank has one-sided calls that are not complete, ${why}`);
  }

  sinceFence(fence: Fence, target: number, locks: boolean): void {
    this.note({ kind: "sinceFence", ...fence, target, locks, site: this.sites.here() });
  }

  oneSided(call: OneSidedCall, operate: () => void): void {
    const { target, layout, access, basic, request } = call;
    const { sites } = this;
    const window = this.windows.get(call.window) ?? {
      context: this.spareContexts.pop() ?? 2 * this.windows.size + 1,
      targets: new Set(),
      requests: new Map(),
    };
    this.windows.set(call.window, window);
    window.targets.add(target);
    if (request !== undefined) window.requests.set(request, target);
    this.enterContext(window.context);
    const last = (local: boolean, log: () => void): void =>
      local && request !== undefined ? this.lend(request, log, window) : this.lasting(target, local, log);

    for (const buffer of call.reads) last(true, () => this.touch(buffer, Access.Read));
    const segment = segmentKey(call.image, sites.program!.segment);
    // Accumulates exclude each other only where their elements have one type, and begin at the same bytes.
    const site = sites.here(sites.call, undefined, basic ? `${basic.handle} ${layout.low % basic.size}` : undefined);
    // A call that fetches is over at the target once its result has come.
    last(call.result !== undefined, () => this.log.add(site, access, segment, layout, 0, layout.length));
    if (call.result !== undefined) last(true, () => this.touch(call.result!, Access.Write));
    const isFlag = layout.high - layout.low === basic?.size;
    this.wrap({ flag: isFlag ? { segment, offset: layout.low, bytes: basic.size } : undefined }, operate);
  }

  rooted(isRoot: boolean, fromRoot: boolean, operate: () => void): void {
    this.wrap({ unheard: fromRoot && !isRoot, unhindered: !fromRoot && !isRoot }, operate);
  }

  synchronised(id: number, target: number, completion: Completion): void {
    const window = this.windows.get(id);
    if (window === undefined || (target !== ALL_IMAGES && !window.targets.has(target))) return;
    const { context, targets, requests } = window;
    for (const [request, its] of requests) if (target === ALL_IMAGES || its === target) this.finished(request);
    this.enterContext(context).clear();
    this.note({ kind: "complete", target, lasting: completion !== Completion.Remote });
    if (completion === Completion.Local) return;
    if (completion === Completion.Signalled) for (const image of targets) this.signalled.set(image, context);
    targets.delete(target);
    if (target !== ALL_IMAGES && targets.size > 0) return;
    this.windows.delete(id);
    this.spareContexts.push(context);
  }

  override access(name: SegmentName, access: Access, layout: Layout, first: number, count: number): void {
    if (this.call === undefined) super.access(name, access, layout, first, count);
  }

  override local(buffer: LocalBuffer, access: Access, inStep?: boolean): void {
    if (this.call === undefined) super.local(buffer, access, inStep);
  }

  override startGet(
    name: SegmentName,
    layout: Layout,
    first: number,
    into: LocalBuffer,
    start: () => PendingGet,
  ): PendingGet {
    return this.call === undefined ? super.startGet(name, layout, first, into, start) : start();
  }

  /** An accumulate that raises a flag completes no put before it. */
  override release(key: string, pairing: Pairing, after?: number): void {
    if (this.call?.unheard && pairing === Pairing.Gathering) return;
    const target = parseInt(key);
    const context = pairing === Pairing.Queue ? this.signalled.get(target) : undefined;
    if (context === undefined) return super.release(key, pairing, this.call ? undefined : after);
    this.signalled.delete(target);
    this.enterContext(context);
    this.synchronise((ticket) => ({ kind: "release", ticket, key, pairing, after: { target, fenced: false } }));
  }

  override acquire(key: string, pairing: Pairing, count: number): void {
    const passes = this.call?.unhindered && pairing === Pairing.Gathering;
    super.acquire(key, passes ? Pairing.Passing : pairing, count, this.call?.flag);
  }

  private deliveryOf({ receive, context, from, tag, into, status }: Receipt): Delivery | undefined {
    const posted = this.posted.get(receive);
    if (posted === undefined || posted.order < this.firstWildcard) return undefined;
    const ranges = [[into.layout.low, into.layout.high], ...(status ? [status] : [])];
    const boxes = ranges.flatMap(([low, high]) => [0, low, high - low]);
    const segment = segmentKey(self.image, this.sites.program!.segment);
    return { ...posted, context, from, tag, brought: { segment, boxes } };
  }

  private wrap(call: Wrapped, operate: () => void): void {
    const outer = this.call;
    this.call = call;
    try {
      operate();
    } finally {
      this.call = outer;
    }
  }

  private lend(request: object, log: () => void, window?: OpenWindow): void {
    const loans = this.startLoans(log);
    const earlier = this.requests.get(request)?.loans ?? [];
    this.requests.set(request, { site: this.sites.here(), loans: [...earlier, ...loans], window });
  }
}

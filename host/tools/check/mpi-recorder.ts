// MPI's rules: what orders two ranks, and how long a call's buffers and its accesses to a window last.

import type { Layout } from "../../../transport/copy/layout.js";
import type { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { SIZE } from "../../../transport/memory/types.js";
import type { Request } from "../../../transport/shm/remote-segment.js";
import { self } from "../../rma/image.js";
import { Access, Completion, Pairing, segmentKey, type SegmentName } from "../../rma/observer.js";
import { ALL_IMAGES } from "../../rma/order.js";
import type { Accesses, Flag } from "./events.js";
import { Recorder } from "./recorder.js";

/** A window that has one-sided calls which are not complete. */
interface OpenWindow {
  readonly context: number;
  readonly targets: Set<number>;
  /** The requests of such calls, with their targets. */
  readonly requests: Map<object, number>;
}

interface OneSidedCall {
  readonly window: OpenWindow;
  readonly target: number;
  readonly request: object | undefined;
  /** The buffers that have been heard of. */
  readonly buffers: Set<string>;
  /** What an atomic fetches. */
  flag?: Flag;
}

export class MpiRecorder extends Recorder {
  private call: OneSidedCall | undefined;
  private readonly windows = new Map<number, OpenWindow>();
  /** Every context makes the job's clocks longer, so windows take turns with them. Theirs are the odd ones. */
  private readonly spareContexts: number[] = [];
  /** By target: the context whose puts the next signal to it completes. */
  private readonly signalled = new Map<number, number>();
  private readonly requests = new WeakMap<object, { site: number; loans: Accesses[]; window?: OpenWindow }>();

  sent(message: string): void {
    super.release(message, Pairing.Queue);
  }

  receiving(): void {
    super.release(`receiving ${self.image}`, Pairing.Latest);
  }

  arrived(message: string, leaves: boolean): void {
    super.acquire(message, leaves ? Pairing.Peek : Pairing.Queue, 1);
  }

  acknowledged(to: number): void {
    super.acquire(`receiving ${to}`, Pairing.Latest, 1);
  }

  lent(request: object, buffer: LocalBuffer, access: Access): void {
    this.lend(request, () => this.touch(buffer, access));
  }

  finished(request: object): void {
    const known = this.requests.get(request);
    known?.window?.requests.delete(request);
    for (const accesses of known?.loans.splice(0) ?? []) this.note({ ...accesses, kind: "returned" });
  }

  mistake(what: string, request?: object): void {
    this.note({ kind: "mistake", what, site: (request && this.requests.get(request)?.site) ?? this.sites.here() });
  }

  mapped(name: SegmentName, offset: number, address: number, bytes: number): void {
    const segment = segmentKey(name.image, name);
    this.log.regions.add({
      segment,
      name: "a shared window",
      low: address,
      high: address + bytes,
      origin: address - offset,
    });
  }

  oneSided(id: number, target: number, operate: () => void, request?: object): void {
    const window = this.windows.get(id) ?? {
      context: this.spareContexts.pop() ?? 2 * this.windows.size + 1,
      targets: new Set(),
      requests: new Map(),
    };
    this.windows.set(id, window);
    window.targets.add(target);
    if (request !== undefined) window.requests.set(request, target);
    this.call = { window, target, request, buffers: new Set() };
    try {
      operate();
    } finally {
      this.call = undefined;
    }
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
    const { call, sites } = this;
    if (call === undefined) return super.access(name, access, layout, first, count);
    const [segment, size] = [segmentKey(name.image, name), SIZE[layout.type]];
    // Accumulates exclude each other only where their elements have one type, and begin at the same bytes.
    const atomicity = access >= Access.AtomicRead ? `${layout.type} ${layout.low % size}` : undefined;
    const site = sites.here(sites.call, undefined, atomicity);
    if (access >= Access.AtomicRead && count === 1) call.flag = { segment, offset: layout.low, bytes: size };
    // A call that fetches is over at the target once its result has come.
    const fetches = access !== Access.Write && access !== Access.AtomicWrite;
    this.last(call, fetches, () => this.log.add(site, access, segment, layout, first, count));
  }

  override local(buffer: LocalBuffer, access: Access, inStep?: boolean): void {
    const { call } = this;
    if (call === undefined) return super.local(buffer, access, inStep);
    const key = `${access} ${(buffer.array?.byteOffset ?? 0) + buffer.base + buffer.layout.low}`;
    if (!call.buffers.has(key)) this.last(call, true, () => this.touch(buffer, access));
    call.buffers.add(key);
  }

  override startGet(
    name: SegmentName,
    layout: Layout,
    first: number,
    into: LocalBuffer,
    start: () => Request,
  ): Request {
    if (this.call === undefined) return super.startGet(name, layout, first, into, start);
    this.access(name, Access.Read, layout, first, into.layout.length);
    this.local(into, Access.Write);
    return start();
  }

  /** An accumulate that raises a flag completes no put before it. */
  override release(key: string, pairing: Pairing, after?: number): void {
    const target = parseInt(key);
    const context = pairing === Pairing.Queue ? this.signalled.get(target) : undefined;
    if (context === undefined) return super.release(key, pairing, this.call ? undefined : after);
    this.signalled.delete(target);
    this.enterContext(context);
    this.synchronise((ticket) => ({ kind: "release", ticket, key, pairing, after: { target, fenced: false } }));
  }

  override acquire(key: string, pairing: Pairing, count: number): void {
    super.acquire(key, pairing, count, this.call?.flag);
  }

  /** The accesses that `log` adds last until the call is complete at its target, or with `local` at its origin. */
  private last({ window, target, request }: OneSidedCall, local: boolean, log: () => void): void {
    if (local && request !== undefined) return this.lend(request, log, window);
    this.enterContext(window.context);
    this.lasting(target, local, log);
  }

  private lend(request: object, log: () => void, window?: OpenWindow): void {
    const loans = this.apart(log);
    const earlier = this.requests.get(request)?.loans ?? [];
    this.requests.set(request, { site: this.sites.here(), loans: [...earlier, ...loans], window });
    for (const accesses of loans) this.note({ ...accesses, kind: "lent" });
  }
}

import type { Layout } from "../../../transport/copy/layout.js";
import type { LocalBuffer } from "../../../transport/copy/local-buffer.js";
import { AtomicOp, SIZE, TypeCode } from "../../../transport/memory/types.js";
import { Status } from "../../../transport/shm/control.js";
import type { PendingGet } from "../../../transport/shm/remote-segment.js";
import type { Segment } from "../../rma/heap.js";
import { NoticeTag } from "../../rma/host.js";
import { hidingFailure, self, SYSTEM } from "../../rma/image.js";
import { receive } from "../../p2p/notices.js";
import { Access, ANY_FLAG, keyIn, Pairing, segmentKey } from "../../rma/observer.js";
import type { CompiledProgram, InstrumentedModule, Observer, TouchHook } from "../../rma/observer.js";
import type { SegmentId, SegmentLabel, SegmentName } from "../../rma/observer.js";
import { ALL_IMAGES } from "../../rma/order.js";
import { UNWATCHED, ViewAddresses } from "./addresses.js";
import { OwnOrder, PRIVATE, type Accesses, type CheckEvent, type CheckReport, type AcquiredFlag } from "./events.js";
import { guestHook } from "./guest-hook.js";
import { CheckedGuestMemory } from "./guest-memory.js";
import { Lifetimes } from "./lifetimes.js";
import { AccessLog, type AccessEvent } from "./log.js";
import { Routine, Trait } from "./routine.js";
import { Sites } from "./sites.js";
import { StartedGets } from "./started-gets.js";

/** In numbers: the size at which a report is sent, and at which the image waits for the job to catch up. */
const BATCH = 2 ** 14;
const AHEAD = 2 ** 18;
const REPORT_COST = 128;
/** An access is reported within about this time, also by an image that never synchronises. */
const HOLD_MS = 200;

/** Records the accesses and synchronisations of one image, for the job's `RaceDetector`. */
export class Recorder implements Observer {
  readonly log = new AccessLog(() => this.grown());
  readonly lifetimes = new Lifetimes(this.log.regions);
  readonly addresses = new ViewAddresses();
  readonly startedGets = new StartedGets(this);
  readonly sites: Sites;
  /** Set for a whole compiled program. */
  guest: CheckedGuestMemory | undefined;
  /** Set if that program uses OpenSHMEM's library. */
  private shmem: Routine | undefined;
  openShmem = false;
  private events: CheckEvent[] = [];
  private unconfirmed = 0;
  /** When what it holds must be sent; Infinity if it holds nothing. */
  private deadline = Infinity;
  private timed = false;
  /** By context: the images to which transfers may be on their way. */
  private readonly targets: Set<number>[] = [];
  /** The context that the events so far are about. */
  private context = 0;
  /** The source of the nonblocking put that is about to be heard of. */
  private source: LocalBuffer | undefined;
  private inStep: { site: number; access: Access; base: number; layout: Layout }[] = [];
  /** By segment: the private copies of this image's separate windows. */
  private readonly copies = new Map<string, Uint8Array>();
  private readonly told = new Set<string>();
  /** Set once image 0, which hands out the tickets, has failed. */
  private blind = false;
  private muted = false;

  constructor(
    private readonly report: (report: CheckReport) => void,
    clean: (stack: string) => string,
  ) {
    this.sites = new Sites(clean, (event) => this.events.push(event));
  }

  follow(program: CompiledProgram): void {
    this.named(program.segment, { name: "the program's memory", start: 0, size: 1, extents: [] });
    this.openShmem = program.openShmem;
    this.shmem = program.routineState === undefined ? undefined : new Routine(program.routineState);
    this.sites.program = program;
    this.guest = new CheckedGuestMemory(this, program);
  }

  unrecorded(operate: () => void): void {
    this.muted = true;
    try {
      operate();
    } finally {
      this.muted = false;
    }
  }

  hookFor(module: InstrumentedModule): TouchHook {
    return guestHook(this, module);
  }

  access(name: SegmentName, access: Access, layout: Layout, first: number, count: number): void {
    const { source, shmem } = this;
    const targets = this.enterContext();
    this.source = undefined;
    // The source of a put is free once the put is known to have arrived. An atomic's is a copy in the library's frame.
    if (source !== undefined && access === Access.Write)
      this.lasting(name.image, name.image === self.image, () => this.touch(source, Access.Read));
    const { call } = this.sites;
    const atomicity = access >= Access.AtomicRead ? shmem?.atomicity(layout.type, call) : undefined;
    const site = this.sites.here(call, shmem ? OwnOrder.Fence : OwnOrder.Always, atomicity);
    if (access === Access.Fetch && shmem?.has(Trait.Nonblocking)) access = Access.AtomicWrite;
    if (shmem?.result) {
      this.guest!.nameFrameAt(shmem.result);
      this.lasting(name.image, true, () => this.log.addBytes(site, Access.Write, shmem.result, SIZE[layout.type]));
    }
    if (name.image !== self.image && access !== Access.Read && access !== Access.AtomicRead) targets.add(name.image);
    this.log.add(site, access, segmentKey(name.image, name), layout, first, count);
    this.grown();
  }

  startGet(name: SegmentName, layout: Layout, first: number, into: LocalBuffer, start: () => PendingGet): PendingGet {
    this.enterContext();
    const site = this.sites.here();
    const read = () => this.log.add(site, Access.Read, segmentKey(name.image, name), layout, first, into.layout.length);
    const write = () => this.touch(into, Access.Write);
    // The runtime keeps an image's accesses to one target in order. OpenSHMEM does not, and only its quiet ends a get.
    if (this.shmem) {
      this.lasting(name.image, true, () => (read(), write()));
      return start();
    }
    read();
    return this.startedGets.follow(start(), name.image, into.array, write);
  }

  viewed(view: ArrayBufferView): void {
    this.lifetimes.of(view);
  }

  local(buffer: LocalBuffer, access: Access, inStep = false): void {
    if (this.shmem?.has(Trait.Nonblocking)) this.source = buffer;
    else this.touch(buffer, access, inStep);
  }

  protected touch({ memory, array, base, layout }: LocalBuffer, access: Access, inStep = false): void {
    const start = array ? this.addresses.of(array) : memory === self.memory ? 0 : UNWATCHED;
    if (start === UNWATCHED || layout.length === 0) return;
    const site = this.sites.here();
    const lifetime = array && !this.guest ? this.lifetimes.of(array) : undefined;
    if (lifetime?.freed) return this.note({ kind: "stale", site, name: lifetime.name });
    base += start;
    this.guest?.nameFrameAt(base + layout.low);
    if (inStep) this.inStep.push({ site, access, base, layout });
    else this.log.addOwn(site, access, base, layout);
  }

  release(key: string, pairing: Pairing, target?: number): void {
    if (this.shmem?.has(Trait.NotTheRoot)) return;
    // Programs commonly rely on a barrier to complete every context, though the standard speaks only of the default one.
    if (pairing === Pairing.Gathering && this.shmem?.has(Trait.CompletesNothing) === false)
      this.targets.forEach((targets, context) => targets.size > 0 && this.complete(ALL_IMAGES, context));
    this.enterContext();
    const after = target === undefined ? undefined : { target, fenced: this.openShmem };
    this.synchronise((ticket) => ({ kind: "release", ticket, key, pairing, after }));
  }

  acquire(key: string, pairing: Pairing, count: number, flag?: AcquiredFlag): void {
    // A gathering gets no later release, so its acquires can be analysed late, and need no report of their own.
    const unordered = pairing === Pairing.Gathering || pairing === Pairing.Passing;
    this.synchronise(
      (ticket) => ({ kind: "acquire", ticket, keys: [key], pairing, count, flag, unordered }),
      unordered,
    );
    for (const { site, access, base, layout } of this.inStep.splice(0)) this.log.addOwn(site, access, base, layout);
  }

  completed(target: number, promised: boolean): void {
    if ((this.openShmem && !promised) || this.shmem?.has(Trait.CompletesNothing)) return;
    this.startedGets.complete(target);
    this.complete(target);
  }

  private complete(target: number, context?: number): void {
    const targets = this.enterContext(context);
    if (target === ALL_IMAGES ? targets.size === 0 : !targets.delete(target)) return;
    if (target === ALL_IMAGES) targets.clear();
    this.note({ kind: "complete", target });
  }

  named(id: SegmentId, label: SegmentLabel): void {
    const segment = segmentKey(self.image, id);
    const low = self.heap.table.address(id.slot);
    const high = low + self.heap.table.bytes(id.slot);
    // Other images reach all of a compiled program through one segment.
    if (!this.guest) this.log.regions.add(segment, { segment, name: label.name, low, high, origin: low });
    this.note({ kind: "named", segment, label });
  }

  allocated({ slot, address, bytes }: Segment): void {
    this.guest?.claimed(slot, address, bytes);
  }

  freed(id: SegmentId): void {
    const segment = segmentKey(self.image, id);
    this.note({ kind: "freed", segment });
    this.guest?.released(id.slot);
    this.log.regions.remove(segment);
    if (this.copies.delete(segment)) this.log.regions.remove(segment + PRIVATE);
  }

  mirrored(id: SegmentId, own: Uint8Array): void {
    const segment = segmentKey(self.image, id);
    if (own.length === 0) return;
    // The loads and stores so far were not the window's.
    this.note({ kind: "reconciled", segment, publishes: true, refreshes: true });
    const low = this.addresses.watch(own);
    const region = { segment: segment + PRIVATE, name: "a window", low, high: low + own.length, origin: low };
    this.log.regions.add(region.segment, region);
    this.copies.set(segment, own);
  }

  reconciled(own: Uint8Array, publishes: boolean, refreshes: boolean): void {
    for (const [segment, copy] of this.copies)
      if (copy === own) this.note({ kind: "reconciled", segment, publishes, refreshes });
  }

  mapped(image: number, original: number, address: number, bytes: number): void {
    const segment = segmentKey(image, this.sites.program!.segment);
    const region = { segment, name: "", low: address, high: address + bytes, origin: address - original };
    this.log.regions.add(`alias ${address}`, region);
  }

  unmapped(address: number): void {
    this.closeRuns();
    this.log.regions.remove(`alias ${address}`);
  }

  unseen(what: string): void {
    if (!this.told.has(what)) this.note({ kind: "unseen", what });
    this.told.add(what);
  }

  /** OpenSHMEM's fence. */
  fence(): void {
    this.enterContext();
    this.note({ kind: "fence" });
  }

  /** An atomic load of this image's own memory, which is how a program waits for a put or an update. */
  sawFlag(address: number, bytes: number): void {
    for (const { segment, low, high, origin } of this.log.regions.near(address)) {
      if (address < low || address >= high) continue;
      const flag = { segment, offset: address - origin, bytes };
      const keys = [flag.offset, ANY_FLAG].map((offset) => keyIn(segment, "atomic", offset));
      this.synchronise((ticket) => ({ kind: "acquire", ticket, keys, pairing: Pairing.Latest, count: 1, flag }));
    }
  }

  /** Comes before an atomic store to this image's own memory. */
  raiseFlag(address: number): void {
    for (const { segment, low, high, origin } of this.log.regions.near(address)) {
      if (address >= low && address < high) this.release(keyIn(segment, "atomic", address - origin), Pairing.Latest);
    }
  }

  flush(): void {
    if (this.deadline < Infinity) this.send(false);
  }

  /** After the accesses so far. */
  note(event: CheckEvent): void {
    this.unconfirmed += this.log.size + 4;
    this.log.take(this.events);
    this.events.push(event);
    this.grown();
  }

  /** Ends the runs, so that what follows cannot change what they mean. */
  closeRuns(): void {
    this.log.close();
    this.grown();
  }

  /** Keeps no order with the accesses, and so can come while a run is closed. */
  remark(event: CheckEvent): void {
    this.events.push(event);
  }

  /** The accesses that `log` adds last until `endLoans` is given them. */
  startLoans(log: () => void): Accesses[] {
    const loans = this.apart(log);
    for (const accesses of loans) this.note({ ...accesses, kind: "lent" });
    return loans;
  }

  endLoans(loans: readonly Accesses[]): void {
    for (const accesses of loans) this.note({ ...accesses, kind: "returned" });
  }

  /** Makes the following events be about a context, by default that of the call under way. Gives its `targets`. */
  protected enterContext(context = this.shmem?.context ?? 0): Set<number> {
    if (context !== this.context) this.note({ kind: "context", context });
    return (this.targets[(this.context = context)] ??= new Set());
  }

  /** The accesses that `log` adds last until the transfers to `peer` have arrived, or with `local` are over at this end. */
  protected lasting(peer: number, local: boolean, log: () => void): void {
    const all = this.apart(log);
    for (const accesses of all) this.events.push({ ...accesses, kind: "lasting", peer, local });
    this.targets[this.context].add(peer);
    this.grown();
  }

  /** Gives the accesses that `log` adds, and keeps none of them. */
  private apart(log: () => void): Accesses[] {
    this.unconfirmed += this.log.size + 8;
    this.log.take(this.events);
    const accesses: AccessEvent[] = [];
    log();
    this.log.take(accesses);
    return accesses;
  }

  private grown(): void {
    if (this.log.size + this.events.length >= BATCH) return this.send(true);
    const now = performance.now();
    if (now > this.deadline) return this.send(true);
    if (this.deadline === Infinity) this.deadline = now + HOLD_MS;
    if (!this.timed) self.host.loop.later(() => ((this.timed = false), this.flush()), HOLD_MS);
    this.timed = true;
  }

  protected synchronise(event: (ticket: number) => CheckEvent, unordered = false): void {
    if (this.blind || this.muted) return;
    this.unconfirmed += this.log.size;
    this.log.take(this.events);
    if (self.control.statusOf(0) === Status.Failed) return this.giveUp();
    const drawn = hidingFailure(() => {
      // Past the observer. Drawing it may wait, and a wait sends the events so far.
      const ticket = Number(
        self.endpoint
          .segment(0, SYSTEM.slot, SYSTEM.generation)
          .atomic(AtomicOp.Add, TypeCode.I64, self.system.tickets, unordered ? 0n : 1n, 0n),
      );
      this.events.push(event(ticket));
    });
    if (!drawn) return this.giveUp();
    if (unordered) return this.grown();
    // The job can analyse nothing past a ticket that it has not seen.
    this.send(true);
  }

  private giveUp(): void {
    this.events.push({ kind: "blind", cause: "image 0, which orders the record, has failed" });
    this.send(true);
    this.blind = true;
  }

  private send(mayWait: boolean): void {
    this.unconfirmed += this.log.size + REPORT_COST;
    this.log.take(this.events);
    const confirm = mayWait && !this.blind && this.unconfirmed >= AHEAD;
    if (!this.blind) this.report({ kind: "check", events: this.events, confirm });
    this.events = [];
    this.deadline = Infinity;
    if (!confirm) return;
    this.unconfirmed = 0;
    receive(NoticeTag.Decision, () => "for the race checker");
  }
}

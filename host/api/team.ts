import { OpCode } from "../../transport/memory/types.js";
import { Status } from "../../transport/shm/control.js";
import { LockVerb } from "../../transport/shm/lock-state.js";
import { Coarray as AnyCoarray } from "../arrays/coarray.js";
import type { AllocateOptions, AnyDerived, Coarray, DerivedCoarray, Section } from "../arrays/types.js";
import { checkBody, checkBodyResult, checkInteger, checkOptions, type NotAsync } from "../base/arguments.js";
import { begin, checkExtra } from "../base/call.js";
import type { Arrays, Complex, Op, Scalar, Shape, Type } from "../base/elements.js";
import { Handle } from "../base/handle.js";
import { reduceNumber } from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import { checkRealType, type ComplexType } from "../datatypes/basic.js";
import type { Datatype } from "../datatypes/datatype.js";
import type { Value } from "../datatypes/values.js";
import { DistributedArray as AnyDistributedArray } from "../distributed/array.js";
import { loadNew } from "../distributed/checkpoint.js";
import { route } from "../distributed/route.js";
import { Storage } from "../distributed/storage.js";
import type {
  DistributedArray,
  DistributedComplexArray,
  DistributeOptions,
  LoadOptions,
} from "../distributed/types.js";
import { learnStatus, noticeStatus, self } from "../rma/image.js";
import { CoEvent } from "../sync/event.js";
import { CoLock, criticalLock } from "../sync/lock.js";
import { AnyMailbox, type Mailbox } from "../sync/mailbox.js";
import { syncImages } from "../sync/sync-images.js";
import type { NameOptions } from "../sync/team-object.js";
import { freeGroup, split } from "../teams/form.js";
import type { Group, TeamRef } from "../teams/group.js";
import { DynamicWindow } from "../windows/dynamic-window.js";
import { checkMemory, checkSize, type WindowOptions } from "../windows/options.js";
import { CoWindow } from "../windows/window.js";
import { Channel } from "./channel.js";
import { allGather, allToAll, broadcast, reduce, scan, tryAllGather, tryBroadcast, tryReduce } from "./collectives.js";

const SYNC = new Signature("sync");
const STOP_REQUESTED = new Signature("stopRequested");
const RUN = new Signature("run");
const END_OF_RUN = new Signature("the end of run");

const STATUS_NAMES = ["running", "stopped", "failed"] as const;

/** Elements on this image. */
type Numbers = Arrays[Type] | Section<Type>;

/** What a reduction changes where it lies. */
type InPlace = number[] | Arrays[Type] | Section<Type> | AnyDerived;

/** With a root, that image's array gets the result, and the others keep what they hold. */
interface RootOptions {
  root?: number;
}

/**
 * Some images, numbered from 0. All of them make a collective call, in the same order, and it synchronises them.
 * Calls that differ throw COLLECTIVE_MISMATCH on every image, before any data changes.
 */
export class Team extends Handle implements TeamRef {
  /** This image's number in the team. */
  readonly image: number;
  readonly size: number;
  /** @internal */
  readonly group: Group;

  /** @internal */
  constructor(group: Group) {
    super();
    this.group = group;
    group.countsRefusals = true;
    this.image = group.index;
    this.size = group.size;
  }

  /** Collective, and all or none. Every part is filled, by default with 0, before any image returns. */
  allocate<T extends Type>(type: T, shape: Shape, options?: AllocateOptions<Scalar<T>>): Coarray<T>;
  allocate<E extends ComplexType | Datatype>(
    type: E,
    shape: Shape,
    options?: AllocateOptions<Value<E>>,
  ): DerivedCoarray<E>;
  allocate(type: unknown, shape: Shape, options?: object): unknown {
    return AnyCoarray.allocate(this.collective("allocate in"), type, shape, options);
  }

  /** Collective. One array of this shape, of which each image owns a block; `block` cuts each axis. */
  distribute<T extends Type>(type: T, shape: Shape, options?: DistributeOptions<Scalar<T>>): DistributedArray<T>;
  distribute<C extends ComplexType>(
    type: C,
    shape: Shape,
    options?: DistributeOptions<Complex>,
  ): DistributedComplexArray<C>;
  distribute(type: unknown, shape: Shape, options?: object): unknown {
    return new AnyDistributedArray(Storage.allocate(this.collective("distribute in"), type, shape, options));
  }

  /**
   * Collective. A new distributed array from a .npy or .npz file: a path, under Node, or image 0's bytes of the file.
   * A value converts if it fits exactly, and a float may round to a narrower one. Any other is an error on every image.
   */
  load<T extends Type>(source: string | URL | Uint8Array, type: T, options?: LoadOptions): DistributedArray<T>;
  load<C extends ComplexType>(
    source: string | URL | Uint8Array,
    type: C,
    options?: LoadOptions,
  ): DistributedComplexArray<C>;
  load(source: unknown, type: unknown, options?: LoadOptions): unknown {
    return new AnyDistributedArray(loadNew(this.collective("load in"), source, type, options));
  }

  /** Collective. */
  event(options?: NameOptions): CoEvent {
    return new CoEvent(this.collective("event in"), options);
  }

  /** Collective. */
  lock(options?: NameOptions): CoLock {
    return new CoLock(this.collective("lock in"), options);
  }

  /** Collective. */
  channel<V>(options?: NameOptions): Channel<V> {
    return new Channel(this.collective("channel in"), options);
  }

  /**
   * Collective. Active messages, which travel in large batches. An item is a scalar or a short array, and the handler gets
   * many from one sender, end to end, in an array that is valid until it returns.
   */
  mailbox<T extends Type>(
    type: T,
    handler: (items: Arrays[T], from: number) => void,
    options?: NameOptions,
  ): Mailbox<Scalar<T> | ArrayLike<Scalar<T>>>;
  /** The same for plain data. The handler gets one item at a time. */
  mailbox<V>(handler: (item: V, from: number) => void, options?: NameOptions): Mailbox<V>;
  mailbox(first: unknown, second?: unknown, options?: NameOptions): Mailbox<unknown> {
    const group = this.collective("mailbox in");
    if (typeof first === "function") return new AnyMailbox(group, null, first, second as NameOptions);
    return new AnyMailbox(group, checkRealType(first, "a mailbox").unit, second, options);
  }

  /** Collective, and all or none. A window over new zeros, in the unified model by default; sizes may differ. */
  allocateWindow(bytes: number, options?: WindowOptions): CoWindow {
    return CoWindow.create(this.collective("allocateWindow in"), "allocateWindow", checkSize(bytes), options);
  }

  /** Collective. A window over the caller's memory: separate, unless that lies in the runtime's on every image. */
  createWindow(memory: ArrayBufferView, options?: WindowOptions): CoWindow {
    return CoWindow.create(this.collective("createWindow in"), "createWindow", checkMemory(memory), options);
  }

  /** Collective. A window to which each image attaches memory when it likes. */
  dynamicWindow(options?: NameOptions): DynamicWindow {
    return new DynamicWindow(this.collective("dynamicWindow in"), options);
  }

  /** Runs `body` on one image of the team at a time. */
  critical<V>(body: () => NotAsync<V>): V {
    const lock = criticalLock(this.begin("critical in", arguments[1]));
    checkBody(body);
    lock.take(LockVerb.Exclusive);
    try {
      lock.reportOrphan();
      return checkBodyResult(body());
    } finally {
      begin("critical in", this.group);
      lock.release();
    }
  }

  /** Waits for the whole team; or for these images, each of which must name this one in a `sync` of its own. */
  sync(images?: number | readonly number[]): void {
    if (arguments.length === 0 && this.group.exchange.quick?.barrier(SYNC)) return;
    if (images === undefined) return this.collective("sync of", arguments[1]).exchange.sync(SYNC);
    const group = this.begin("sync with images of", arguments[1]);
    syncImages(group, Array.isArray(images) ? group.members(images) : [group.member(images)]);
  }

  /** Collective. Arrays and sections are reduced in place. Results have the same bits under every placement. */
  sum(value: number): number;
  sum(value: bigint): bigint;
  sum(value: Complex): Complex;
  sum<V extends InPlace>(value: V, options?: RootOptions): V;
  sum(value: unknown, options?: RootOptions): unknown {
    const result = options === undefined ? tryReduce(this.group, value, OpCode.Sum) : undefined;
    return result ?? reduce(this.collective("sum over"), value, "sum", options);
  }

  /** As `sum`. A NaN wins, as in `Math.min`. */
  min(value: number): number;
  min(value: bigint): bigint;
  min<V extends InPlace>(value: V, options?: RootOptions): V;
  min(value: unknown, options?: RootOptions): unknown {
    const result = options === undefined ? tryReduce(this.group, value, OpCode.Min) : undefined;
    return result ?? reduce(this.collective("min over"), value, "min", options);
  }

  /** As `sum`. A NaN wins, as in `Math.max`. */
  max(value: number): number;
  max(value: bigint): bigint;
  max<V extends InPlace>(value: V, options?: RootOptions): V;
  max(value: unknown, options?: RootOptions): unknown {
    const result = options === undefined ? tryReduce(this.group, value, OpCode.Max) : undefined;
    return result ?? reduce(this.collective("max over"), value, "max", options);
  }

  /** As `sum`, with any operator; or with an associative function of plain data, which is applied in image order. */
  reduce(value: number, op: Op): number;
  reduce(value: bigint, op: Op): bigint;
  reduce(value: Complex, op: "sum" | "prod"): Complex;
  reduce(value: boolean, op: "and" | "or"): boolean;
  reduce<V extends InPlace>(value: V, op: Op, options?: RootOptions): V;
  reduce<V>(value: V, op: (a: V, b: V) => V): V;
  reduce(value: unknown, op: unknown, options?: RootOptions): unknown {
    return reduce(this.collective("reduce over"), value, op, options);
  }

  /** Collective. Reduces over the images up to this one; `exclusive` leaves this one out. */
  scan(value: bigint, op: Op, options?: { exclusive?: boolean }): bigint;
  scan(value: number, op: Op, options?: { exclusive?: boolean }): number;
  scan(value: number | bigint, op: Op, options?: { exclusive?: boolean }): number | bigint {
    return scan(this.collective("scan over"), value, op, options);
  }

  /** Collective. Gives every image the root's plain data; one that passes a typed array or section has it filled. */
  broadcast<V>(value: V | undefined, root: number): V {
    const result = arguments.length === 2 ? tryBroadcast(this.group, value, root) : undefined;
    return (result ?? broadcast(this.collective("broadcast in", arguments[2]), value, root)) as V;
  }

  /** Collective. Every image's plain data, by image. */
  allGather<V>(value: V): V[];
  /** Collective. Fills `into`, which has `size` times as many elements, with every image's `source`, in image order. */
  allGather<A extends Numbers>(source: Numbers, into: A): A;
  allGather(value: unknown, into?: unknown): unknown {
    const result = arguments.length === 1 ? tryAllGather(this.group, value) : undefined;
    return result ?? allGather(this.collective("allGather in", arguments[2]), value, into);
  }

  /** Collective. Sends `values[k]` to image k, and returns what each image sent to this one. */
  allToAll<V>(values: readonly V[]): V[];
  /** Collective. Both have an equal block for each image. Block j of image i's `source` goes to block i of image j's `into`. */
  allToAll<A extends Numbers>(source: Numbers, into: A): A;
  allToAll(values: unknown, into?: unknown): unknown {
    return allToAll(this.collective("allToAll in", arguments[2]), values, into);
  }

  /**
   * Collective. Sends row i of every column to image `to[i]`. A column has an equal number of elements for each row.
   * Gives new columns with the rows that came here: by sender, and then in the sender's order.
   */
  route<Columns extends Arrays[Type][]>(to: ArrayLike<number>, ...columns: Columns): Columns {
    return route(this.collective("route in"), to, columns) as Columns;
  }

  /** Collective. Images of one color form a team, ordered by key and then as here. Failed images are left out. */
  split(color: number, options?: { key?: number }): Team {
    const group = this.collective("split of");
    const { key = 0 } = checkOptions(options, ["key"]);
    return new Team(split(group.exchange, checkInteger(color, "the color"), checkInteger(key, "the key")));
  }

  /** Collective. Syncs, runs `body`, syncs again, and frees what the team allocated meanwhile. */
  run<V>(body: (team: Team) => NotAsync<V>): V {
    const group = this.collective("run of", arguments[1]);
    checkBody(body);
    group.exchange.sync(RUN);
    group.openScope();
    try {
      const result = body(this);
      this.begin("the end of run of").emptyScope(END_OF_RUN);
      return checkBodyResult(result);
    } finally {
      group.leaveScope();
    }
  }

  /** Collective, for a team that `split` made. Frees what it still holds, too. */
  free(): void {
    freeGroup(this.collective("free of", arguments[0]));
  }

  [Symbol.dispose](): void {
    if (!this.group.freed && this.group.id !== 0) this.free();
  }

  /** Collective. Whether the job has been told to end: some process has had SIGTERM, under `--grace`. */
  stopRequested(): boolean {
    const { exchange } = this.collective("stopRequested in", arguments[0]);
    return reduceNumber(exchange, OpCode.Max, Number(self.control.stopRequested), STOP_REQUESTED) > 0;
  }

  /** What this image knows of another, so far. */
  status(image: number): "running" | "stopped" | "failed" {
    return STATUS_NAMES[noticeStatus(this.begin("status in", arguments[1]).member(image))];
  }

  failedImages(): number[] {
    return withStatus(this.begin("failedImages of", arguments[0]), Status.Failed);
  }

  stoppedImages(): number[] {
    return withStatus(this.begin("stoppedImages of", arguments[0]), Status.Stopped);
  }

  /** @internal */
  describe(): string {
    return this.group.describe();
  }

  /** @internal */
  override display(): string {
    return `${this.describe()}: image ${this.image} of ${this.size}`;
  }

  private begin(verb: string, extra?: unknown): Group {
    begin(verb, this.group, extra);
    this.group.checkLive();
    return this.group;
  }

  private collective(verb: string, extra?: unknown): Group {
    this.begin(verb).markCollective();
    if (extra !== undefined) checkExtra(extra);
    return this.group;
  }
}

function withStatus({ images }: Group, status: Status): number[] {
  const look = status === Status.Failed ? noticeStatus : learnStatus;
  return [...images.keys()].filter((index) => look(images[index]) === status);
}

// Handles, and what communicators, datatypes and windows have in common.

import { hex } from "../../abi/memory-map.js";
import type { Subject } from "../../base/call.js";
import type { Segment } from "../../rma/heap.js";
import { ErrorClass } from "./constants.js";
import { failWith } from "./error-classes.js";
import { checkResult, decoded, readInt, writeInt, type Callback } from "./memory.js";

/** Some of MPI's procedures, by their C names. One that returns nothing has succeeded. */
export type Procedures = Readonly<Record<string, (...parameters: number[]) => unknown>>;

export const enum HandleKind {
  Communicator = 1,
  Group,
  Datatype,
  Operator,
  Request,
  Message,
  Info,
  ErrorHandler,
  Keyval,
  Window,
}

/** A handle is its kind, a generation, and an index. The predefined ones are just indices, below `PREDEFINED`. */
const INDEX_BITS = 21;
const INDEX_MASK = 2 ** INDEX_BITS - 1;
const KIND_SHIFT = 27;
const GENERATION_MASK = 2 ** KIND_SHIFT - 1 - INDEX_MASK;
const PREDEFINED = 0x400;

/** The objects of one kind that the program has handles for. */
export class Handles<Item> {
  private readonly items: (Item | undefined)[] = [];
  /** By index: the handle of the item that is, or was last, there. */
  private readonly handles: number[] = [];
  private readonly unused: number[] = [];

  constructor(
    private readonly kind: HandleKind,
    /** As in "communicator". */
    readonly noun: string,
    private readonly errorClass: ErrorClass,
    readonly nullHandle: number,
    private readonly nullName: string,
  ) {}

  /** The item, or undefined for any number that is not a live handle. */
  find(handle: number): Item | undefined {
    const index = handle & INDEX_MASK;
    return this.handles[index] === handle ? this.items[index] : undefined;
  }

  get(handle: number): Item {
    return this.find(handle) ?? this.refuse(handle);
  }

  /** The items that the program has made, and not freed. */
  get made(): Item[] {
    return this.items.slice(PREDEFINED).filter((item) => item !== undefined);
  }

  predefine(handle: number, item: Item): Item {
    this.reservePredefined();
    this.handles[handle] = handle;
    return (this.items[handle] = item);
  }

  add(item: Item): number {
    this.reservePredefined();
    const index = this.unused.pop() ?? this.items.length;
    if (index > INDEX_MASK) failWith(ErrorClass.ERR_NO_MEM, `a rank can have ${INDEX_MASK} ${this.noun}s at a time`);
    const generation = ((this.handles[index] ?? 0) + 2 ** INDEX_BITS) & GENERATION_MASK;
    this.items[index] = item;
    return (this.handles[index] = (this.kind << KIND_SHIFT) | generation | index);
  }

  /** Gives the program a handle for a new item, or with null the null handle. */
  give(pointer: number, item: Item | null): number {
    checkResult(pointer, "the place for the new handle");
    const handle = item === null ? this.nullHandle : this.add(item);
    writeInt(pointer, handle, "the place for the new handle");
    return handle;
  }

  /** The handle at `pointer`, which the program wants to free. */
  toFree(pointer: number): number {
    const handle = readInt(pointer, "the pointer to the handle");
    this.get(handle);
    return handle < PREDEFINED ? failWith(this.errorClass, `a predefined ${this.noun} cannot be freed`) : handle;
  }

  /** Sets the program's variable at `pointer` to the null handle. */
  clear(pointer: number): void {
    writeInt(pointer, this.nullHandle, "the pointer to the handle");
  }

  remove(handle: number): void {
    this.items[handle & INDEX_MASK] = undefined;
    this.unused.push(handle & INDEX_MASK);
  }

  /** Forgets the handle at `pointer`, and gives what was its item. */
  free(pointer: number): Item {
    const handle = this.toFree(pointer);
    const item = this.get(handle);
    this.remove(handle);
    this.clear(pointer);
    return item;
  }

  private reservePredefined(): void {
    while (this.items.length < PREDEFINED) {
      this.items.push(undefined);
      this.handles.push(-1);
    }
  }

  private refuse(handle: number): never {
    const wasMade = handle >> KIND_SHIFT === this.kind && (handle & INDEX_MASK) < this.items.length;
    const what = wasMade ? "has been freed" : `is ${hex(handle >>> 0)}, which is not the handle of one`;
    return failWith(this.errorClass, `the ${this.noun} ${handle === this.nullHandle ? `is ${this.nullName}` : what}`);
  }
}

/** What a program has put on an object under one key. */
export interface Attribute {
  readonly value: number;
  /** Set if Fortran has put it. C then gets this address, where the value lies. */
  readonly home: Segment | null;
}

export interface ErrorHandler {
  handle: number;
  /** Null for the two predefined handlers. */
  readonly callback: Callback | null;
  /** What it can be set on, unless it is predefined. */
  readonly kind?: HandleKind;
  /** The program's handles, and the objects that have it. */
  references: number;
}

/** A communicator, a datatype or a window. */
export abstract class MpiObject implements Subject {
  handle = 0;
  /** As the program has set it. */
  name = "";
  /** By keyval, in the order in which they were set. Null until there is one, since datatypes are made by the million. */
  attributes: Map<number, Attribute> | null = null;
  /** Null for MPI_ERRORS_ARE_FATAL. A datatype has none. */
  errorHandler: ErrorHandler | null = null;

  describe(): string {
    return this.name === "" ? this.describeUnnamed() : decoded(this.name);
  }

  /** A predefined attribute's value as Fortran gets it. C gets its address, unless it is one itself (`direct`). */
  predefinedAttribute?(key: number): { value: number; direct?: boolean } | undefined;

  /** Where C finds the values of predefined attributes, by key. */
  homes: Map<number, Segment> | null = null;

  protected abstract describeUnnamed(): string;
}

/** The object whose handler takes an error of the call under way. Null stands for MPI_COMM_WORLD. */
export let errorOwner: MpiObject | null = null;

export function setErrorOwner(owner: MpiObject | null): void {
  errorOwner = owner;
}

/** The first communicator or window that a call looks up is the one that it is about. */
export function offerErrorOwner<Owner extends MpiObject>(owner: Owner): Owner {
  errorOwner ??= owner;
  return owner;
}

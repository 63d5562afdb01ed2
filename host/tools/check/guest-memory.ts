// What lies where in the memory of a whole compiled program: its variables, and the blocks that it allocates and frees.

import { product } from "../../base/elements.js";
import { self } from "../../rma/image.js";
import { Access, endOf, segmentKey, type CompiledProgram, type SegmentLabel } from "../../rma/observer.js";
import { FreedBlocks, type TrackedBlock, type FreedBlock } from "./freed.js";
import type { Recorder } from "./recorder.js";
import { WatchedMemory, type EndListener } from "./watched-memory.js";

/** `malloc` gets a freed block back only later, so that a late use of it is not taken for one of its next owner's. */
const HELD_BLOCKS = 1024;
const HELD_BYTES = 2 ** 26;

export class CheckedGuestMemory {
  private readonly segment: string;
  private readonly freed = new FreedBlocks((site, block, address) => this.reportUse(site, block, address));
  /** Those of `malloc` by address, and those of the image's heap by slot. */
  private readonly blocks = new Map<number, TrackedBlock>();
  private readonly heapBlocks = new Map<number, TrackedBlock>();
  /** By address, the oldest first. */
  private readonly held = new Map<number, FreedBlock>();
  private heldBytes = 0;
  /** Set while `malloc` gets a block back. */
  private returning = false;
  /** The innermost last. */
  private readonly frames: { readonly base: number; readonly variables: readonly SegmentLabel[] }[] = [];
  /** By address: the variable of a frame that the job was last told lies there. */
  private readonly onStack = new Map<number, SegmentLabel>();
  /** By address. */
  private readonly statics: Map<number, SegmentLabel>;
  /** By address: the Fortran variables that have names because MPI was given them. */
  private readonly buffers = new Map<number, SegmentLabel>();
  private readonly watched = new WatchedMemory();
  private readonly reported = new Set<string>();

  constructor(
    private readonly recorder: Recorder,
    private readonly program: CompiledProgram,
  ) {
    this.segment = segmentKey(self.image, program.segment);
    recorder.log.freed = this.freed;
    this.statics = new Map(program.statics.map((label) => [label.start, label]));
    for (const label of program.statics) this.name(label);
  }

  private name(label: SegmentLabel): void {
    this.recorder.note({ kind: "named", segment: this.segment, label });
  }

  /** Reads `struct declaration` of guest/fortran/caf/names.c. */
  declared(address: number): void {
    const { buffer } = self.memory;
    const [start, text, length, size, rank] = new Uint32Array(buffer, address, 5);
    const axes = new Int32Array(buffer, address + 20, 2 * rank);
    const [lower, extents] = [0, 1].map((k) => [...axes].filter((_, at) => at % 2 === k).reverse());
    const name = new TextDecoder().decode(new Uint8Array(buffer, text, length).slice());
    const label = { name, start, size, extents, lower };
    const [slot, block] = [...this.heapBlocks].find(([, { low }]) => low === start) ?? [];
    const known = block?.label ?? this.buffers.get(start);
    // A dummy argument may be the first part of an array.
    if (known !== undefined && endOf(label) < endOf(known)) return;
    this.name(label);
    if (block !== undefined && !this.blocks.has(start)) return void this.heapBlocks.set(slot!, { ...block, label });
    this.buffers.set(start, label);
    this.watch(`name ${start}`, start, () => this.buffers.delete(start) && this.unname(start));
  }

  /** A function has taken a frame that has `variables`; or without them it returns, or makes room for an array. */
  stackMoved(pointer: number, variables: readonly SegmentLabel[] | undefined): void {
    const { frames } = this;
    while (frames.length > 0 && frames[frames.length - 1].base < pointer) frames.pop();
    if (variables !== undefined) frames.push({ base: pointer, variables });
    this.watched.stackMoved(pointer);
  }

  /** Calls `onEnd` if the block or the frame that has `address` ends before `unwatch` of the same `key`. */
  watch(key: string, address: number, onEnd: EndListener): void {
    if (!this.isOnStack(address)) return this.watched.add(key, address, onEnd);
    this.watched.addInFrame(key, address, eitherName(this.inFrameAt(address).variables) || undefined, onEnd);
  }

  unwatch(key: string): void {
    this.watched.remove(key);
  }

  /** The variables that may have `address`, or the block that begins there. A block has the type of its pointer. */
  objectsAt(address: number): SegmentLabel[] {
    const block = this.blocks.get(address);
    if (block !== undefined) {
      const { name = "its block", type, size = 1 } = block.label ?? {};
      return [{ name, type, start: address, size, extents: [(block.high - block.low) / size] }];
    }
    const known = this.statics.get(address);
    if (known !== undefined) return [known];
    const { base, variables } = this.inFrameAt(address);
    return variables.map((variable) => ({ ...variable, start: base + variable.start }));
  }

  /** Frames change too often to report each, so a variable gets its name when a call is given its address. */
  nameFrameAt(address: number): void {
    const { base, variables } = this.inFrameAt(address);
    const [variable] = variables;
    const start = base + variable?.start;
    if (variable === undefined || this.onStack.get(start) === variable) return;
    this.onStack.set(start, variable);
    const name = eitherName(variables);
    const size = variable.size * product(variable.extents);
    const label = name === variable.name ? variable : { ...variable, name, extents: [], members: [], size };
    this.recorder.remark({ kind: "named", segment: this.segment, label: { ...label, start } });
  }

  /** The runtime has a new block in the heap, or one has a new size. */
  claimed(slot: number, address: number, bytes: number): void {
    this.recorder.closeRuns();
    this.freed.remove(address, address + bytes);
    this.heapBlocks.set(slot, this.open(address, bytes));
  }

  released(slot: number): void {
    const block = this.heapBlocks.get(slot);
    this.heapBlocks.delete(slot);
    if (block !== undefined && !this.returning) this.close(block, this.recorder.sites.call);
  }

  allocated(address: number, bytes: number): void {
    if (address !== 0) this.blocks.set(address, this.open(address, bytes));
  }

  /** The allocator has done with a block as it saw fit. `realloc` may have left it where it was. */
  forget(address: number, stays = false): void {
    const block = this.blocks.get(address);
    if (block === undefined) return;
    if (block.label) this.unname(address);
    this.blocks.delete(address);
    if (!stays) this.watched.freed(block.low, block.high, block.label?.name);
  }

  /** Returns whether `free` must leave the block alone. */
  freeing(address: number): boolean {
    if (this.returning) return false;
    const [block, again] = [this.blocks.get(address), this.held.get(address)];
    if (again !== undefined) {
      this.reportUse(this.recorder.sites.here("free"), again, address);
      this.recorder.closeRuns();
      return true;
    }
    if (block === undefined || block.high - block.low > HELD_BYTES) return (this.forget(address), false);
    this.blocks.delete(address);
    // A transfer that still uses the block races with its end, as it would with a store.
    this.recorder.log.addBytes(this.recorder.sites.here("free"), Access.Write, address, block.high - address);
    this.held.set(address, this.close(block, "free"));
    this.heldBytes += block.high - block.low;
    for (const oldest of this.held.values()) {
      if (this.held.size <= HELD_BLOCKS && this.heldBytes <= HELD_BYTES) break;
      this.giveBack(oldest);
    }
    return true;
  }

  private isOnStack(address: number): boolean {
    return address >= (this.frames.at(-1)?.base ?? Infinity) && address < this.program.stackTop;
  }

  private inFrameAt(address: number): { base: number; variables: SegmentLabel[] } {
    const { base = 0, variables = [] } = this.frames.find(({ base }) => base <= address) ?? {};
    return { base, variables: variables.filter((it) => address >= base + it.start && address < base + endOf(it)) };
  }

  private giveBack({ low, high }: TrackedBlock): void {
    this.held.delete(low);
    this.heldBytes -= high - low;
    this.freed.remove(low, high);
    this.returning = true;
    this.program.free(low);
    this.returning = false;
  }

  private open(address: number, bytes: number): TrackedBlock {
    const one = this.program.pointer();
    const count = one ? Math.floor(bytes / (one.size * product(one.extents))) : 0;
    const label = one && count > 0 ? { ...one, start: address, extents: [count, ...one.extents] } : undefined;
    if (label) this.name(label);
    return { low: address, high: address + Math.max(bytes, 1), label };
  }

  private close(block: TrackedBlock, call: string): FreedBlock {
    if (block.label) this.unname(block.low);
    else this.recorder.closeRuns();
    const freed = { ...block, freed: this.recorder.sites.here(call) };
    this.freed.add(freed);
    this.watched.freed(block.low, block.high, block.label?.name);
    return freed;
  }

  private unname(start: number): void {
    this.recorder.note({ kind: "unnamed", segment: this.segment, start });
  }

  private reportUse(site: number, { low, high, label, freed }: FreedBlock, address: number): void {
    if (this.reported.has(`${site} ${freed}`)) return;
    this.reported.add(`${site} ${freed}`);
    label ??= { name: `a block of ${high - low} bytes`, start: low, size: 1, extents: [] };
    this.recorder.remark({ kind: "dangling", site, freed, address, label });
  }
}

/** Variables whose lives do not meet may share their room. */
function eitherName(variables: readonly SegmentLabel[]): string {
  return [...new Set(variables.map(({ name }) => name))].join(" or ");
}

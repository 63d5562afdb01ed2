import { moveBlock } from "../../transport/copy/across.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { stagingBytes } from "../../transport/shm/process-memory.js";
import { leave } from "../base/call.js";
import { Unpacker, type Packed } from "../base/packed.js";
import { self } from "../rma/image.js";
import { Word } from "./cells.js";
import type { Domain } from "./domain.js";
import { Exchange, SMALL_BYTES, type Members } from "./exchange.js";
import { Flag } from "./flags.js";
import { leadsTo, planHalving } from "./halving.js";
import { MESSAGE_BYTES, Messenger, type Receive } from "./messenger.js";
import type { Operand } from "./operand.js";
import { DATA, DONE, type Signature } from "./signature.js";
import { takeStaging, workspace } from "./staging.js";
import { HEADER, Summary, wordOf } from "./summary.js";
import { SLOT_HEADER, transposePacked } from "./values.js";

/** Longer arrays go in pieces, which bounds the messages that wait for their receives. */
const PIECE_BYTES = 2 ** 22;
/** Every image gets all the payloads of a step, so an all-to-all rides on one only if little of them is for others. */
const WASTED_BYTES = 2 ** 17;

const enum Waiting {
  Messages,
  Members,
  Leader,
}

/**
 * For a team that spans domains. In each, the first member makes a summary of the others' records; these leaders swap
 * summaries by recursive doubling, in log D rounds, and publish the result. Large arrays go in messages of their own.
 */
export class TreeExchange extends Exchange {
  readonly eagerBytes: number;
  readonly smallBytes: number;
  readonly shared = false;
  private readonly messenger: Messenger;
  private readonly summary: Summary;
  /** This image's place in `groups`. */
  private readonly group: number;
  private waiting = Waiting.Messages;
  /** How many receives a wait for messages leaves pending. */
  private later = 0;

  /** `groups` has the indices of each domain. `domain` is this image's, unless it is alone there. */
  constructor(
    members: Members,
    private readonly groups: readonly (readonly number[])[],
    private readonly domain: Domain | null,
  ) {
    super(members);
    const size = members.images.length;
    this.eagerBytes = Math.min(stagingBytes(self.images) / size - 2 * HEADER, MESSAGE_BYTES - 2 * HEADER) & -HEADER;
    this.smallBytes = Math.min(SMALL_BYTES, this.eagerBytes - 2 * HEADER);
    this.messenger = new Messenger(members);
    this.summary = new Summary(size);
    this.group = groups.findIndex((group) => group.includes(members.index));
  }

  begin(bytes: number): number {
    const { domain, summary } = this;
    this.startStep();
    if (domain !== null && domain.index > 0) return domain.reserve(bytes);
    domain?.reserve(0);
    summary.reset(domain?.stage() ?? takeStaging(null, 0));
    return summary.reserve(this.index, bytes);
  }

  exchange(signature: Signature, flags: number, op = OpCode.Keep, type = TypeCode.U8): number {
    const { domain, summary } = this;
    domain?.announce(signature, flags);
    if (domain !== null && domain.index > 0) {
      this.follow(domain);
    } else {
      summary.op = op;
      summary.type = type;
      summary.sign(signature, domain === null ? flags : this.collect(domain, signature));
      summary.reduce();
      this.swapAmongLeaders();
      domain?.publish(summary.address, summary.bytes);
    }
    return this.finishStep(signature, summary.flags);
  }

  memoryOf(): WasmMemory {
    return self.memory;
  }

  addressOf(index: number): number {
    return this.summary.addressOf(index);
  }

  lengthOf(index: number): number {
    return this.summary.lengthOf(index);
  }

  reduced(): number {
    return this.summary.addressOf(0);
  }

  end(): void {
    leave();
  }

  reduceNumber(signature: Signature, op: OpCode, value: number): number {
    const { data } = self.memory;
    data.setFloat64(this.begin(8), value, true);
    this.exchange(signature, 0, op, TypeCode.F64);
    this.end();
    return data.getFloat64(this.reduced(), true);
  }

  reduceLarge(signature: Signature, op: OpCode, data: Operand, root: number): void {
    const { messenger } = this;
    const size = SIZE[data.type];
    const flags = this.barrier(signature, data.flags);
    this.startStep();
    for (let base = 0; base < data.bytes; base += PIECE_BYTES) {
      const at = (element: number): number => base + element * size;
      const rounds = planHalving(this.index, this.images.length, Math.min(data.bytes - base, PIECE_BYTES) / size);
      for (const { given, kept } of rounds) {
        for (const { peer, low, high } of kept) messenger.postRange(peer, op, data, at(low), at(high));
        for (const { peer, low, high } of given) messenger.sendRange(peer, data, at(low), at(high));
        this.waitFor(Waiting.Messages);
      }
      for (const { width, given, kept } of rounds.reverse()) {
        for (const { peer, rank, low, high } of given) {
          if (leadsTo(root, rank, width)) messenger.postRange(peer, OpCode.Replace, data, at(low), at(high));
        }
        for (const { peer, rank, low, high } of kept) {
          if (leadsTo(root, rank ^ width, width)) messenger.sendRange(peer, data, at(low), at(high));
        }
        this.waitFor(Waiting.Messages);
      }
    }
    this.finishTransfer();
    if ((flags & Flag.Exposed) !== 0) this.barrier(DONE);
  }

  /** Down a binary tree of domains, and then one within each. An image passes on what it has while more arrives. */
  broadcastLarge(data: Operand, root: number): void {
    const { messenger, groups } = this;
    const heads = groups.map((group) => (group.includes(root) ? root : group[0]));
    const outer = binaryTree(heads, root, this.index);
    const inner = binaryTree(groups[this.group], heads[this.group], this.index);
    const parent = inner.parent ?? outer.parent;
    const children = [...outer.children, ...inner.children];
    for (let base = 0; base < data.bytes; base += PIECE_BYTES) {
      if (base > 0) this.barrier(DATA);
      this.startStep();
      const stop = Math.min(data.bytes, base + PIECE_BYTES);
      for (let start = base; start < stop && parent !== undefined; start += MESSAGE_BYTES) {
        messenger.postRange(parent, OpCode.Replace, data, start, Math.min(stop, start + MESSAGE_BYTES));
      }
      for (let start = base; start < stop; start += MESSAGE_BYTES) {
        const end = Math.min(stop, start + MESSAGE_BYTES);
        this.waitFor(Waiting.Messages, Math.ceil((stop - end) / MESSAGE_BYTES));
        for (const child of children) messenger.sendRange(child, data, start, end);
      }
      this.finishTransfer();
    }
  }

  allToAll(signature: Signature, parts: readonly Packed[]): unknown[] {
    const { messenger, index } = this;
    const size = parts.length;
    const few = transposePacked(this, signature, parts, Math.min(this.eagerBytes, WASTED_BYTES / (size - 2) ** 2));
    if (few !== null) return few;
    const values = new Array<unknown>(size);
    this.startStep();
    for (let from = 0; from < size; from++) if (from !== index) messenger.post(from, receivePacked(values, from));
    for (let hop = 1; hop < size; hop++) this.sendPacked((index + hop) % size, parts[(index + hop) % size]);
    values[index] = parts[index].copy();
    this.waitFor(Waiting.Messages);
    for (let from = 0; from < size; from++) if (from !== index) values[from] = (values[from] as Unpacker).value;
    this.finishTransfer();
    return values;
  }

  override resume(step: number): void {
    super.resume(step);
    this.messenger.cancel();
    this.domain?.resume(step);
  }

  override close(): void {
    super.close();
    this.messenger.close();
    this.domain?.close();
  }

  protected isReady(): boolean {
    if (this.waiting === Waiting.Messages) return this.messenger.pending <= this.later;
    return this.waiting === Waiting.Members ? this.domain!.allArrived() : this.domain!.isPublished();
  }

  protected awaited(): number[] {
    if (this.waiting === Waiting.Messages) return this.messenger.awaited();
    const group = this.groups[this.group];
    return group.filter((_, member) => (this.waiting === Waiting.Leader ? !member : !this.domain!.hasArrived(member)));
  }

  protected withdraw(): void {
    this.messenger.cancel();
    this.domain?.withdraw();
  }

  private waitFor(waiting: Waiting, later = 0): void {
    this.later = later;
    this.waiting = waiting;
    this.wait();
  }

  private finishTransfer(): void {
    this.finishStep(DATA, 0);
    this.end();
  }

  private follow(domain: Domain): void {
    const { image, memory, words } = domain.cells[0];
    self.control.wake(image);
    this.waitFor(Waiting.Leader);
    this.summary.reset(takeStaging(null, 0));
    this.summary.replace(memory.bytes, words[Word.Summary] >>> 0, words[Word.Summary + 1]);
    domain.release();
  }

  /** Adds the payloads of the domain to the summary, and gives its flags. */
  private collect(domain: Domain, signature: Signature): number {
    const group = this.groups[this.group];
    this.waitFor(Waiting.Members);
    for (let member = 1; member < group.length; member++) {
      const length = domain.lengthOf(member);
      const to = this.summary.reserve(group[member], length);
      moveBlock(self.memory, to, domain.cells[member].memory, domain.addressOf(member), length);
    }
    const flags = domain.flags(signature);
    domain.release();
    return flags;
  }

  private swapAmongLeaders(): void {
    const { groups, group, summary } = this;
    const power = 1 << (31 - Math.clz32(groups.length));
    // The first leaders pair up, so that a power of two is left.
    const pairs = groups.length - power;
    const paired = group < 2 * pairs;
    if (paired && group % 2 === 1) {
      this.sendSummary(group - 1);
      return this.receiveSummary(group - 1, summary.replace);
    }
    if (paired) this.receiveSummary(group + 1, summary.add);
    const rank = paired ? group / 2 : group - pairs;
    for (let bit = 1; bit < power; bit *= 2) {
      const other = rank ^ bit;
      const peer = other < pairs ? 2 * other : other + pairs;
      this.sendSummary(peer);
      this.receiveSummary(peer, summary.add);
    }
    if (paired) this.sendSummary(group + 1);
  }

  private sendSummary(group: number): void {
    this.messenger.send(this.groups[group][0], this.summary.message);
  }

  private receiveSummary(group: number, receive: Receive): void {
    this.messenger.post(this.groups[group][0], receive);
    this.waitFor(Waiting.Messages);
  }

  /** Every message starts with the length of the whole. */
  private sendPacked(to: number, value: Packed): void {
    const { memory } = self;
    const at = workspace();
    memory.words[at >>> 2] = value.byteLength;
    for (let done = 0; done < value.byteLength; done += MESSAGE_BYTES - SLOT_HEADER) {
      const bytes = Math.min(value.byteLength - done, MESSAGE_BYTES - SLOT_HEADER);
      value.writeTo(memory, at + SLOT_HEADER, done, bytes);
      this.messenger.send(to, memory.bytes.subarray(at, at + SLOT_HEADER + bytes));
    }
  }
}

function receivePacked(values: unknown[], from: number): Receive {
  return (message) => {
    const unpacker = (values[from] ??= new Unpacker(wordOf(message, 0) >>> 0)) as Unpacker;
    return unpacker.add(message, SLOT_HEADER, message.length - SLOT_HEADER);
  };
}

/** The neighbours of `index` in a binary tree of `indices` with this root. It has none if it is not among them. */
function binaryTree(indices: readonly number[], root: number, index: number): { parent?: number; children: number[] } {
  const order = [root, ...indices.filter((other) => other !== root)];
  const place = order.indexOf(index);
  if (place < 0) return { children: [] };
  return { parent: order[(place - 1) >> 1], children: order.slice(2 * place + 1, 2 * place + 3) };
}

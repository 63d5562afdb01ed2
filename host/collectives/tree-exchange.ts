import { Flag } from "../../assembly/port.js";
import { moveBlock } from "../../transport/copy/across.js";
import { OpCode, SIZE, TypeCode } from "../../transport/memory/types.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import type { Content } from "../../transport/shm/message.js";
import { stagingBytes } from "../../transport/shm/process-memory.js";
import type { Spin } from "../../transport/shm/waiter.js";
import { closeContext, ContextKind, contextOf, irecv, matcher, sendMessage, spinForMessage } from "../p2p/messages.js";
import { ANY, ReceiveState, type ReceiveBuffer, type ReceiveRequest } from "../p2p/request.js";
import { currentEpoch } from "../rma/abort.js";
import { self } from "../rma/image.js";
import type { Domain } from "./domain.js";
import { Exchange, SMALL_BYTES, type Members } from "./exchange.js";
import { leadsTo, planHalving } from "./halving.js";
import { Slice, type CollectiveOperand } from "./operand.js";
import { partAt, type Collector, type Part } from "./parts.js";
import { DATA, DONE, type Signature } from "./signature.js";
import { takeStaging } from "./staging.js";
import { HEADER, Summary } from "./summary.js";

/** Longer arrays go in pieces, which bounds the messages that wait for their receives. */
const PIECE_BYTES = 2 ** 22;
/** A broadcast is passed on in messages of this size, so that the levels of its tree work at the same time. */
const RELAY_BYTES = 2 ** 17;
/** An all-to-all has receives posted for this many images at a time. */
const MOST_HOPS = 512;

const enum WaitingFor {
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
  readonly resultMemory = self.memory;
  private readonly context: number;
  /** The receives that are not known to be complete, with the indices of their senders. The oldest is first. */
  private readonly receives: { from: number; request: ReceiveRequest }[] = [];
  private readonly summary: Summary;
  /** This image's place in `groups`. */
  private readonly group: number;
  private waiting = WaitingFor.Messages;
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
    this.eagerBytes = Math.min(stagingBytes(self.images) / size - 2 * HEADER, RELAY_BYTES - 2 * HEADER) & -HEADER;
    this.smallBytes = Math.min(SMALL_BYTES, this.eagerBytes - 2 * HEADER);
    this.context = contextOf(ContextKind.Team, members.id);
    this.summary = new Summary(size);
    this.group = groups.findIndex((group) => group.includes(members.index));
  }

  begin(bytes: number): number {
    const { domain, summary } = this;
    this.startStep();
    if (domain !== null && domain.index > 0) {
      const at = domain.reserve(bytes);
      this.payloadMemory = domain.payloadMemory;
      return at;
    }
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
      summary.sign(signature, domain === null ? flags : this.collect(domain));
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
    // The payloads lie in this image's own summary.
  }

  reduceLarge(signature: Signature, op: OpCode, data: CollectiveOperand, root: number): void {
    const flags = this.barrier(signature, data.flags);
    this.startStep();
    for (let start = 0; start < data.bytes; start += PIECE_BYTES) {
      const bytes = Math.min(data.bytes - start, PIECE_BYTES);
      if (root < 0 || root === this.index) this.reducePiece(op, data, start, bytes, root);
      else this.reducePiece(op, data.copy(start, bytes), 0, bytes, root);
    }
    this.finishStep(DATA, 0);
    if ((flags & Flag.Exposed) !== 0) this.barrier(DONE);
  }

  /** Down a binary tree of domains, and then one within each. An image passes on what it has while more arrives. */
  broadcastLarge(data: CollectiveOperand, root: number): void {
    const { groups } = this;
    const heads = groups.map((group) => (group.includes(root) ? root : group[0]));
    const outer = binaryTree(heads, root, this.index);
    const inner = binaryTree(groups[this.group], heads[this.group], this.index);
    const parent = inner.parent ?? outer.parent;
    const children = [...outer.children, ...inner.children];
    for (let base = 0; base < data.bytes; base += PIECE_BYTES) {
      if (base > 0) this.barrier(DATA);
      this.startStep();
      const stop = Math.min(data.bytes, base + PIECE_BYTES);
      for (let start = base; start < stop && parent !== undefined; start += RELAY_BYTES) {
        this.receiveRange(parent, OpCode.Replace, data, start, Math.min(stop, start + RELAY_BYTES));
      }
      for (let start = base; start < stop; start += RELAY_BYTES) {
        const end = Math.min(stop, start + RELAY_BYTES);
        this.waitFor(WaitingFor.Messages, Math.ceil((stop - end) / RELAY_BYTES));
        for (const child of children) this.sendRange(child, data, start, end);
      }
      this.finishStep(DATA, 0);
    }
  }

  override sendParts(parts: readonly Part[] | null, senders: ReadonlySet<number>, collector: Collector): void {
    const { index } = this;
    const size = this.images.length;
    this.startStep();
    for (let first = 1; first < size; first += MOST_HOPS) {
      const hops = Array.from({ length: Math.min(MOST_HOPS, size - first) }, (_, k) => first + k);
      for (const from of hops.map((hop) => (index + size - hop) % size).filter((from) => senders.has(from))) {
        this.receive(from, {
          write: (source, at, start, length, { tag, total }) =>
            collector.write(from, tag, total, source, at, start, length),
        });
      }
      for (const to of parts === null ? [] : hops.map((hop) => (index + hop) % size)) {
        const part = partAt(parts!, to);
        this.send(to, part, part.tag);
      }
      this.waitFor(WaitingFor.Messages);
    }
    this.finishStep(DATA, 0);
  }

  override resume(step: number): void {
    super.resume(step);
    this.domain?.resume(step);
  }

  override close(): void {
    super.close();
    closeContext(this.context);
    this.domain?.close();
  }

  protected isReady(): boolean {
    const { waiting, domain, receives } = this;
    if (waiting !== WaitingFor.Messages)
      return waiting === WaitingFor.Members ? domain!.allArrived() : domain!.isPublished();
    while (receives[0]?.request.state === ReceiveState.Complete) receives.shift();
    return receives.length <= this.later;
  }

  protected readonly spin: Spin = (turns) => {
    if (this.waiting === WaitingFor.Messages) spinForMessage(turns);
    else if (this.waiting === WaitingFor.Members) this.domain!.allArrived(turns);
    else this.domain!.isPublished(turns);
  };

  protected awaited(): number[] {
    if (this.waiting === WaitingFor.Messages) {
      const pending = this.receives.filter(({ request }) => request.state !== ReceiveState.Complete);
      return [...new Set(pending.map(({ from }) => from))].sort((a, b) => a - b);
    }
    const group = this.groups[this.group];
    return group.filter((_, member) =>
      this.waiting === WaitingFor.Leader ? !member : !this.domain!.hasArrived(member),
    );
  }

  protected withdraw(): void {
    for (const { request } of this.receives.splice(0)) matcher.cancel(request);
    this.domain?.withdraw();
  }

  private waitFor(waiting: WaitingFor, later = 0): void {
    this.later = later;
    this.waiting = waiting;
    this.wait();
  }

  /** By recursive halving, and then doubling towards the root or all. */
  private reducePiece(op: OpCode, data: CollectiveOperand, start: number, bytes: number, root: number): void {
    const size = SIZE[data.type];
    const at = (element: number): number => start + element * size;
    const rounds = planHalving(this.index, this.images.length, bytes / size);
    for (const { given, kept } of rounds) {
      for (const { peer, low, high } of kept) this.receiveRange(peer, op, data, at(low), at(high));
      for (const { peer, low, high } of given) this.sendRange(peer, data, at(low), at(high));
      this.waitFor(WaitingFor.Messages);
    }
    for (const { width, given, kept } of rounds.reverse()) {
      for (const { peer, rank, low, high } of given) {
        if (leadsTo(root, rank, width)) this.receiveRange(peer, OpCode.Replace, data, at(low), at(high));
      }
      for (const { peer, rank, low, high } of kept) {
        if (leadsTo(root, rank ^ width, width)) this.sendRange(peer, data, at(low), at(high));
      }
      this.waitFor(WaitingFor.Messages);
    }
  }

  private follow(domain: Domain): void {
    self.control.wake(domain.cells[0].image);
    this.waitFor(WaitingFor.Leader);
    const [address, bytes] = domain.published;
    this.summary.reset(takeStaging(null, 0));
    this.summary.replace(domain.cells[0].memory, address, 0, bytes, bytes);
    domain.release();
  }

  /** Adds the payloads of the domain to the summary, and gives its flags. */
  private collect(domain: Domain): number {
    const group = this.groups[this.group];
    this.waitFor(WaitingFor.Members);
    for (let member = 1; member < group.length; member++) {
      const length = domain.lengthOf(member);
      const to = this.summary.reserve(group[member], length);
      moveBlock(self.memory, to, domain.memoryOf(member), domain.addressOf(member), length);
    }
    domain.release();
    return domain.flags;
  }

  private swapAmongLeaders(): void {
    const { groups, group, summary } = this;
    const power = 1 << (31 - Math.clz32(groups.length));
    // The first leaders pair up, so that a power of two is left.
    const pairs = groups.length - power;
    const paired = group < 2 * pairs;
    if (paired && group % 2 === 1) {
      this.sendSummary(group - 1);
      return this.receiveSummary(group - 1, summary.whole);
    }
    if (paired) this.receiveSummary(group + 1, summary.others);
    const rank = paired ? group / 2 : group - pairs;
    for (let bit = 1; bit < power; bit *= 2) {
      const other = rank ^ bit;
      const peer = other < pairs ? 2 * other : other + pairs;
      this.sendSummary(peer);
      this.receiveSummary(peer, summary.others);
    }
    if (paired) this.sendSummary(group + 1);
  }

  private sendSummary(group: number): void {
    this.send(this.groups[group][0], this.summary.message);
  }

  private receiveSummary(group: number, buffer: ReceiveBuffer): void {
    this.receive(this.groups[group][0], buffer);
    this.waitFor(WaitingFor.Messages);
  }

  /** Sends bytes `start` up to `stop` of the data. */
  private sendRange(to: number, data: CollectiveOperand, start: number, stop: number): void {
    if (start < stop) this.send(to, new Slice(data, start, stop - start));
  }

  /** Posts the receive for such a range, which `op` combines with the data. */
  private receiveRange(from: number, op: OpCode, data: CollectiveOperand, start: number, stop: number): void {
    if (start === stop) return;
    this.receive(from, {
      write(source, at, offset, length) {
        if (op === OpCode.Replace) data.write(source, at, start + offset, length);
        else data.combine(op, source, at, start + offset, length);
      },
    });
  }

  private send(to: number, content: Content, tag = 0): void {
    sendMessage(this.images[to], this.context, tag, currentEpoch(), content);
  }

  private receive(from: number, buffer: ReceiveBuffer): void {
    this.receives.push({ from, request: irecv(this.context, this.images[from], ANY, buffer) });
  }
}

/** The neighbours of `index` in a binary tree of `indices` with this root. It has none if it is not among them. */
function binaryTree(indices: readonly number[], root: number, index: number): { parent?: number; children: number[] } {
  const order = [root, ...indices.filter((other) => other !== root)];
  const place = order.indexOf(index);
  if (place < 0) return { children: [] };
  return { parent: order[(place - 1) >> 1], children: order.slice(2 * place + 1, 2 * place + 3) };
}

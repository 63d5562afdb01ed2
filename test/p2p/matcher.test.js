// The inbox and the matcher on one thread, which takes every part.

import { expect, test } from "vitest";
import { Packet, Port } from "../../assembly/port.ts";
import { Matcher } from "../../host/p2p/matcher.ts";
import { ANY, ReceiveState } from "../../host/p2p/request.ts";
import { compileKernels } from "../../transport/memory/kernels.ts";
import { Placement } from "../../transport/memory/placement.ts";
import { Endpoint } from "../../transport/shm/endpoint.ts";
import { MAX_FRAGMENT } from "../../transport/shm/inbox.ts";
import { createProcessMemory } from "../../transport/shm/process-memory.ts";
import { range } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const CONTEXT = 2 ** 40 + 3;

function open() {
  const memory = createProcessMemory(Placement.even(1, 1), 0, 2 ** 16, compileKernels());
  const endpoint = new Endpoint(memory, 0, 0, { beforeSleep() {}, inspected() {} }, undefined);
  return { endpoint, inbox: endpoint.inbox, matcher: new Matcher(endpoint) };
}

const envelopeOf = (from, total, context = CONTEXT, tag = 0, epoch = 0) => ({ context, from, tag, epoch, total });

function take(matcher, message) {
  if (message === undefined) return undefined;
  const bytes = message.source.bytes.slice(message.at, message.at + message.total);
  const { from, tag } = message;
  matcher.remove(message);
  return { from, tag, bytes };
}

test.each([1, 2, 3])("over many laps, a writer that dies leaves its whole packet or none: seed %i", (seed) => {
  const dice = new Dice(seed);
  const { endpoint, inbox, matcher } = open();
  const { memory, port } = inbox;
  const expected = [];
  const receive = () => {
    endpoint.pump();
    expect(endpoint.settled).toBe(true);
    for (const { from, bytes } of expected.splice(0)) {
      const message = take(matcher, matcher.find(CONTEXT, ANY, ANY));
      expect([message.from, Buffer.compare(message.bytes, bytes)]).toEqual([from, 0]);
    }
    expect(matcher.find(CONTEXT, ANY, ANY)).toBeUndefined();
  };
  let refused = 0;
  for (let from = 0; from < 600; from++) {
    const length = dice.pick([0, 32, 33, dice.below(5000), dice.below(MAX_FRAGMENT), MAX_FRAGMENT]);
    // Stale bytes in the ring must look like states.
    const bytes = new Uint8Array(new Int32Array(MAX_FRAGMENT / 4).fill(dice.pick([1, 2, from])).buffer, 0, length);
    const fate = dice.pick(["lives", "lives", "copying", "before the state", "before the tail"]);
    const packet = memory.kernels.reservePacket(port, length);
    if (packet === 0) {
      refused++;
      // It is refused only for want of room.
      expect(expected.reduce((sum, { bytes }) => sum + bytes.length + 96, 0)).toBeGreaterThan(2 ** 20);
    } else if (fate === "copying") {
      memory.bytes.set(bytes.subarray(0, length / 2), packet + Packet.Body);
      endpoint.process.mutexes.abandon([0]);
    } else {
      // A death inside the kernel is played by taking back its last stores.
      const tail = memory.words[(port + Port.Tail) / 4];
      memory.bytes.set(bytes, packet + Packet.Body);
      memory.kernels.commitPacket(port, packet, CONTEXT, from, 0, 0, length);
      if (fate !== "lives") memory.words[(port + Port.Tail) / 4] = tail;
      if (fate === "before the state") memory.words[(port + Port.Ring + (tail % 2 ** 21)) / 4] = 0;
      else expected.push({ from, bytes });
    }
    if (dice.chance(0.025)) receive();
  }
  receive();
  expect(refused).toBeGreaterThan(0);
});

test("positions wrap at 32 bits", () => {
  const { endpoint, inbox } = open();
  const blank = { byteLength: MAX_FRAGMENT, writeTo() {} };
  let senders = 0;
  endpoint.messages = { accept: ({ from }) => (senders += Number(from === senders)) };
  const count = 2 ** 32 / MAX_FRAGMENT + 50;
  for (let from = 0; from < count; from++) {
    while (!inbox.push(envelopeOf(from, MAX_FRAGMENT), blank, 0, MAX_FRAGMENT)) endpoint.pump();
  }
  endpoint.pump();
  expect(senders).toBe(count);
});

test("messages that come in fragments, from senders in turn, arrive whole; one that is cut off never does", () => {
  const dice = new Dice(1);
  const { endpoint, inbox, matcher } = open();
  const senders = range(20, (from) => ({
    from,
    bytes: Uint8Array.from(dice.values("u8", dice.between(1, 5000))),
    sent: 0,
  }));
  inbox.push(envelopeOf(20, 808), new Uint8Array(808), 0, 800);
  const filled = new Uint8Array(senders[3].bytes.length);
  const request = matcher.irecv(CONTEXT, 3, ANY, {
    write: (source, at, start, length) => filled.set(source.bytes.subarray(at, at + length), start),
  });
  for (let busy = senders; busy.length > 0; busy = busy.filter(({ bytes, sent }) => sent < bytes.length)) {
    const sender = dice.pick(busy);
    const length = Math.min(dice.pick([8, 16, 64, 4096]), sender.bytes.length - sender.sent);
    inbox.push(envelopeOf(sender.from, sender.bytes.length), sender.bytes, sender.sent, length);
    sender.sent += length;
    endpoint.pump();
  }
  expect([request.state, filled]).toEqual([ReceiveState.Complete, senders[3].bytes]);
  for (const { from, bytes } of senders.toReversed()) {
    expect(take(matcher, matcher.find(CONTEXT, from, ANY))?.bytes).toEqual(from === 3 ? undefined : bytes);
  }
  expect(matcher.find(CONTEXT, ANY, ANY)).toBeUndefined();
});

// The model is two plain lists. With many sends, the port runs out of nodes.
test.each([
  [1, 1, 1, 3],
  [2, 2, 1, 3],
  [3, 12, 1, 3],
  [4, 2, 1, 300],
  [5, 1, 12, 3],
  [6, 3, 4, 300],
])("messages match as in MPI: seed %i, %i sends to %i posts, %i tags", (seed, sends, posts, tags) => {
  const dice = new Dice(seed);
  const { endpoint, inbox, matcher } = open();
  const contexts = range(700, (k) => CONTEXT + 8 * k).slice(0, seed > 2 ? 3 : 700);
  const fits = (query, message) =>
    query.context === message.context &&
    [ANY, message.from].includes(query.from) &&
    [ANY, message.tag].includes(query.tag);
  const remove = (list, wanted) => list.splice(list.findIndex(wanted) >>> 0, 1)[0];
  const serialIn = (bytes) => new Int32Array(bytes.buffer, 0, 1)[0];
  const [unexpected, posted, completed] = [[], [], []];
  let most = 0;
  for (let serial = 0; serial < 12_000; serial++) {
    const context = contexts[Math.floor(dice.below(contexts.length) ** 2 / contexts.length)];
    const query = { context, from: dice.between(-1, 2), tag: dice.chance(1 / tags) ? ANY : dice.below(tags) };
    const action = dice.pick([...range(sends, () => "send"), ...range(posts, () => "post"), "find", "probe", "cancel"]);
    if (action === "send") {
      const bytes = new Uint8Array(dice.pick([4, 4, 96, 97, 3000]));
      new Int32Array(bytes.buffer, 0, 1)[0] = serial;
      const message = { ...envelopeOf(dice.below(3), bytes.length, context, dice.below(tags), dice.below(50)), serial };
      while (!inbox.push(message, bytes, 0, bytes.length)) endpoint.pump();
      const receive = remove(posted, (query) => fits(query, message));
      if (receive === undefined) most = Math.max(most, unexpected.push(message));
      else completed.push([receive, serial]);
    } else if (action === "cancel") {
      endpoint.pump();
      if (posted.length > 0) matcher.cancel(posted.splice(dice.below(posted.length), 1)[0].request);
      if (!dice.chance(0.004)) continue;
      const epoch = dice.below(50);
      const dropped = unexpected.filter((message) => message.epoch === epoch);
      expect(matcher.discard((message) => message.epoch === epoch).length).toBe(dropped.length);
      for (const message of dropped) remove(unexpected, (other) => other === message);
    } else if (action === "post") {
      const write = (source, at) => (query.got = source.data.getInt32(at, true));
      query.request = matcher.irecv(query.context, query.from, query.tag, { write });
      const message = remove(unexpected, (message) => fits(query, message));
      if (message === undefined) posted.push(query);
      else completed.push([query, message.serial]);
    } else {
      const quick = action === "probe" && matcher.probe(query.context, query.from, query.tag);
      const got = take(matcher, quick || (endpoint.pump(), matcher.find(query.context, query.from, query.tag)));
      expect(got && serialIn(got.bytes)).toBe(remove(unexpected, (message) => fits(query, message))?.serial);
    }
  }
  endpoint.pump();
  expect(completed.map(([{ got }]) => got)).toEqual(completed.map(([, serial]) => serial));
  expect(posted.filter(({ got }) => got !== undefined)).toEqual([]);
  expect(matcher.discard(() => true).length).toBe(unexpected.length);
  if (sends > 10) expect(most).toBeGreaterThan(4000);
  if (posts > 10) expect(posted.length).toBeGreaterThan(4000);
});

test.each(["receives", "messages"])("20,000 %s wait, and are matched in reverse", (first) => {
  const { endpoint, inbox, matcher } = open();
  const tags = range(20_000);
  const got = [];
  const post = (tag) =>
    matcher.irecv(CONTEXT, 0, tag, { write: (source, at) => (got[tag] = source.data.getInt32(at, true)) });
  const send = (tag) => inbox.push(envelopeOf(0, 4, CONTEXT, tag), new Uint8Array(Int32Array.of(tag).buffer), 0, 4);
  tags.forEach(first === "receives" ? post : send);
  endpoint.pump();
  tags.toReversed().forEach(first === "receives" ? send : post);
  endpoint.pump();
  expect(got.join()).toBe(tags.join());
});

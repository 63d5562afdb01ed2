import { afterEach, expect, test, vi } from "vitest";
import { pack, unpackBytes, unpackLone } from "../../host/base/packed.ts";
import { Inbox, MAX_FRAGMENT } from "../../transport/shm/inbox.ts";
import { Mailbox } from "../../transport/shm/mailbox.ts";
import { ARRAYS, range } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const TAG = 2 ** 40 + 3;
const DEATH = new Error("the writer dies here");
// One thread takes every part, so the mutex has nothing to do.
const UNLOCKED = { lockStripe() {}, unlockStripe() {} };

function open() {
  const inbox = new Inbox(new Uint8Array(new SharedArrayBuffer(64 + Inbox.bytes), 64), UNLOCKED, 0);
  return { inbox, mailbox: new Mailbox(0, inbox, { wakeAll() {}, hasBacklog: () => false }) };
}

afterEach(() => vi.restoreAllMocks());

/** Makes the next writer die just before, or just after, the store by which its record counts. */
function dieAtCommit(stored) {
  const { store } = Atomics;
  const spy = vi.spyOn(Atomics, "store").mockImplementation((words, index, value) => {
    const isState = index >= 32;
    if (stored || !isState) store(words, index, value);
    if (isState) throw DEATH;
  });
  return () => spy.mockRestore();
}

test.each([1, 2, 3])("over many laps, a writer that dies leaves its whole record or none: seed %i", (seed) => {
  const dice = new Dice(seed);
  const { inbox, mailbox } = open();
  const expected = [];
  const receive = () => {
    mailbox.pump();
    expect(mailbox.settled).toBe(true);
    for (const { from, bytes } of expected.splice(0)) {
      const message = mailbox.take(TAG);
      expect([message.from, Buffer.compare(message.bytes, bytes)]).toEqual([from, 0]);
    }
    expect(mailbox.take(TAG)).toBeUndefined();
  };
  let refused = 0;
  for (let from = 0; from < 600; from++) {
    const length = dice.pick([0, 40, 41, dice.below(5000), dice.below(MAX_FRAGMENT), MAX_FRAGMENT]);
    // Stale bytes in the ring must look like states.
    const bytes = new Uint8Array(new Int32Array(MAX_FRAGMENT / 4).fill(dice.pick([1, 2, from])).buffer, 0, length);
    const fate = dice.pick(["lives", "lives", "copying", "before", "after"]);
    const halfDone = {
      byteLength: length,
      writeTo(target, at) {
        target.bytes.set(bytes.subarray(0, length / 2), at);
        throw DEATH;
      },
    };
    const restore = fate === "before" || fate === "after" ? dieAtCommit(fate === "after") : undefined;
    let counts = fate === "after";
    try {
      counts = inbox.push(from, TAG, length, fate === "copying" ? halfDone : bytes);
      if (!counts) refused++;
      // It is refused only for want of room.
      if (!counts) expect(expected.reduce((sum, { bytes }) => sum + bytes.length + 88, 0)).toBeGreaterThan(2 ** 20);
    } catch (error) {
      if (error !== DEATH) throw error;
    }
    restore?.();
    if (counts) expected.push({ from, bytes });
    if (dice.chance(0.025)) receive();
  }
  receive();
  expect(refused).toBeGreaterThan(0);
});

test("positions wrap at 32 bits", () => {
  const { inbox, mailbox } = open();
  const blank = { byteLength: MAX_FRAGMENT, writeTo() {} };
  let senders = 0;
  mailbox.listen(TAG, (from) => (senders += Number(from === senders)));
  const count = 2 ** 32 / MAX_FRAGMENT + 50;
  for (let from = 0; from < count; from++) {
    while (!inbox.push(from, TAG, MAX_FRAGMENT, blank)) mailbox.pump();
  }
  mailbox.pump();
  expect(senders).toBe(count);
});

test("values that come in fragments, from senders in turn, arrive whole; one that is cut off never does", () => {
  const dice = new Dice(1);
  const { inbox, mailbox } = open();
  const arrays = Object.entries(ARRAYS).map(([type, Class]) => Class.from(dice.values(type, dice.between(1, 300))));
  const values = [...arrays, 0, 0.5, "text".repeat(30), new Map(range(40).entries()), new Float64Array(0)];
  const senders = values.map((value, from) => ({ from, bytes: pack(value).toBytes().slice(), sent: 0 }));
  inbox.push(values.length, TAG, 808, pack(new Float64Array(100)), 0, 800);
  for (let turn = 0, busy = senders; busy.length > 0; busy = busy.filter(({ bytes, sent }) => sent < bytes.length)) {
    // Some have begun by the time that the receiver says how to read them.
    if (turn++ === 5) mailbox.queue(TAG).decoder = unpackLone;
    const sender = dice.pick(busy);
    const fragment = sender.bytes.subarray(sender.sent, (sender.sent += dice.pick([3, 8, 13, 64, 4096])));
    inbox.push(sender.from, TAG, sender.bytes.length, fragment);
    mailbox.pump();
  }
  const messages = senders.toReversed().map(({ from }) => mailbox.take(TAG, from));
  expect(messages.map(({ value, bytes }) => value ?? unpackBytes(bytes))).toStrictEqual(values.toReversed());
  expect(messages.filter(({ value }) => value !== undefined).length).toBeGreaterThan(3);
  expect(mailbox.take(TAG)).toBeUndefined();
});

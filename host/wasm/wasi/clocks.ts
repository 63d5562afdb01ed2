// Clocks, and sleeping.

import { refuse } from "./errno.js";
import type { CheckedMemory } from "./memory.js";
import { sleep } from "./sleep.js";

const REALTIME = 0;
const CLOCKS = 4;
const SUBSCRIPTION_BYTES = 48;
const EVENT_BYTES = 32;
const CLOCK_EVENT = 0;
const ABSOLUTE = 1;

export function clockCalls(memory: CheckedMemory) {
  return {
    clock_res_get: (clock: number, result: number) =>
      clock < CLOCKS ? memory.store(result, 8, [1000n]) : refuse("EINVAL"),
    clock_time_get: (clock: number, _precision: bigint, result: number) =>
      memory.data(result, 8).setBigUint64(0, nanoseconds(clock), true),
    poll_oneoff(subscriptions: number, events: number, count: number, result: number) {
      if (count === 0) refuse("EINVAL");
      memory.bytes(subscriptions, count * SUBSCRIPTION_BYTES);
      const all = Array.from({ length: count }, (_, k) => {
        const data = memory.data(subscriptions + k * SUBSCRIPTION_BYTES, SUBSCRIPTION_BYTES);
        const type = data.getUint8(8);
        // A descriptor counts as always ready.
        const left = type === CLOCK_EVENT ? timeLeft(data) : 0;
        return { left, event: { 0: data.getBigUint64(0, true), 8: type << 16 } };
      });
      const least = all.reduce((least, { left }) => Math.min(least, left), Infinity);
      sleep(least);
      const due = all.filter(({ left }) => left === least);
      due.forEach(({ event }, k) => memory.store(events + k * EVENT_BYTES, EVENT_BYTES, event));
      memory.store(result, 4, [due.length]);
    },
  };
}

/** In milliseconds. */
function timeLeft(subscription: DataView): number {
  const from = subscription.getUint16(40, true) & ABSOLUTE ? nanoseconds(subscription.getUint32(16, true)) : 0n;
  return Math.max(0, Number(subscription.getBigUint64(24, true) - from) / 1e6);
}

/** Every clock but that of the calendar counts the time since this thread's origin. */
function nanoseconds(clock: number): bigint {
  if (clock >= CLOCKS) refuse("EINVAL");
  const origin = clock === REALTIME ? BigInt(Math.round(performance.timeOrigin * 1e3)) * 1000n : 0n;
  return origin + BigInt(Math.round(performance.now() * 1e6));
}

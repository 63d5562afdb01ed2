// Round trips from image 0 to image 1 and back, syncs, and locks that nobody else wants.
import { world } from "../timing.ts";
import { ARRAYS, type Call, holds, me, type Operand, operand, other, over, PLAIN_DATA } from "./operands.ts";
import { ramp, remote, repeat, steps, zeros } from "./operands.ts";

const event = world.event(),
  channel = world.channel<Operand>(),
  lock = world.lock();

function roundTrip(send: () => void, receive: () => void): void {
  if (me === 0) send();
  receive();
  if (me === 1) send();
}

export const synchronisation: Record<string, Call> = {
  notify: over(["number", ...ARRAYS, "array", "records"], (kind, length) => {
    const [far, near] = [remote(kind, zeros(length)), operand(kind, ramp(length))];
    const [send, receive] = [() => far.put(near, { notify: event }), () => event.wait()];
    return { collective: true, run: repeat(() => roundTrip(send, receive)), verify: () => holds(far, ramp(length)) };
  }),
  channel: over(PLAIN_DATA, (kind, length) => {
    const near = operand(kind, ramp(length, me + 1));
    let received: unknown;
    const [send, receive] = [() => channel.send(other, near), () => (received = channel.receive().value)];
    return {
      collective: true,
      run: repeat(() => roundTrip(send, receive)),
      verify: () => holds(received, ramp(length, other + 1)),
    };
  }),
  channelInto: over(["typed", "local"], (kind, length) => {
    const [near, into] = [operand(kind, ramp(length, me + 1)), zeros(length)];
    const [send, receive] = [() => channel.send(other, near), () => channel.receive(into)];
    return {
      collective: true,
      run: repeat(() => roundTrip(send, receive)),
      verify: () => holds(into, ramp(length, other + 1)),
    };
  }),
  event: steps(true, {
    post() {
      const [send, receive] = [() => event.post(other), () => event.wait()];
      return () => (roundTrip(send, receive), event.count <= me);
    },
  }),
  sync: steps(true, { team: () => () => (world.sync(), true), image: () => () => (world.sync(other), true) }),
  locks: steps(false, {
    acquire: () => () => (lock.acquire(1), lock.release(1), true),
    tryAcquire: () => () => lock.tryAcquire(1) && (lock.release(1), true),
    critical: () => (turn) => world.critical(() => turn) === turn,
  }),
};

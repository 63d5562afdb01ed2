// One epoch, in which image 0 puts a typed array into image 1's part of a window.
import {
  allocateLocal,
  allocateLocalWindow,
  type CoWindow,
  type DynamicWindow,
  openWindow,
  type Section,
} from "coarray";
import { type Row, world } from "../timing.ts";
import { type Call, holds, me, ramp, repeat } from "./operands.ts";

type Epoch = (window: CoWindow | DynamicWindow, put: () => void) => void;

/** `inspect` opens an epoch around the check, and `free` follows it. */
function row(far: Section<"f64">, epoch: (put: () => void) => void, inspect: typeof epoch, free: () => void): Row {
  const near = ramp(far.length);
  const put = () => me === 0 && far.put(near);
  return {
    run: repeat(() => epoch(put)),
    verify() {
      let right = me === 1;
      if (me === 0) inspect(() => (right = holds(far, near)));
      world.sync();
      free();
      return right;
    },
  };
}

const locked: Epoch = (window, body) => (window.lock(1), body(), window.unlock(1));

function teamWindows(epoch: Epoch, collective: boolean): Call {
  const over = (window: CoWindow | DynamicWindow, far: Section<"f64">, free = () => window.free()) => ({
    ...row(far, epoch.bind(null, window), locked.bind(null, window), free),
    collective,
  });
  return (length) => {
    const whole = (window: CoWindow) => over(window, window.on(1, "f64", 0, length));
    return {
      unified: () => whole(world.allocateWindow(8 * length)),
      separate: () => whole(world.createWindow(new Float64Array(length))),
      dynamic() {
        const [window, memory] = [world.dynamicWindow(), allocateLocal("f64", length)];
        const ref = world.broadcast(window.attach(memory.local), 1);
        return over(window, window.on(ref, "f64", 0, length), () => (window.free(), memory.free()));
      },
    };
  };
}

export const windows: Record<string, Call> = {
  windowLock: (length) => ({
    ...teamWindows(locked, false)(length),
    opened() {
      const own = allocateLocalWindow(8 * length);
      const window = openWindow(world.broadcast(own.ref, 1));
      const epoch = (body: () => void) => (window.lock(), body(), window.unlock());
      return row(window.on("f64", 0, length), epoch, epoch, () => own.free());
    },
  }),
  windowLockAll: teamWindows((window, put) => (window.lockAll(), put(), window.flush(1), window.unlockAll()), false),
  windowFence: teamWindows((window, put) => (window.fence(), put(), window.fence()), true),
  windowPost: teamWindows((window, put) => {
    if (me === 0) window.start([1]);
    else window.post([0]);
    put();
    if (me === 0) window.complete();
    else window.wait();
  }, true),
};

// How long a call waits in Wasm before it leaves the wait to JavaScript, which alone can sleep, empty the inbox, and deal
// with an image that has ended. The name of this file is that of its imports' module.

import { consumePosts } from "./doorbell";
import { peekPacket } from "./inbox";
import { Port } from "./port";

/** Follows a spin that was in vain. It may yield the core, and says whether to spin again. */
declare function linger(round: i32): bool;
declare function wakeWriters(): void;

/** Whether no image has ended, as far as this one knows. No call stays in Wasm after that. */
export function isCalm(port: usize): bool {
  return atomic.load<i32>(port + Port.Alarm) == 0;
}

export function turnsOf(port: usize): i32 {
  return load<i32>(port + Port.Turns);
}

/** For a wait that takes packets in as they come. */
export function mayWaitOn(port: usize, round: i32): bool {
  return isCalm(port) && linger(round);
}

/** For any other wait. A sender may be waiting for room in the inbox. */
export function mayIdle(port: usize, round: i32): bool {
  return peekPacket(port, 0) == 0 && mayWaitOn(port, round);
}

/** Call this after stepping over packets. */
export function tellOfRoom(port: usize): void {
  if (load<i32>(port + Port.RoomMade) != 0) wakeWriters();
}

/** Takes `count` posts from a counter of the port's image, if they come soon. */
export function awaitPosts(port: usize, counter: usize, count: u32): bool {
  for (let round = 0; !consumePosts(counter, count, turnsOf(port)); round++) if (!mayIdle(port, round)) return false;
  return true;
}

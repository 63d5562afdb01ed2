// How an image waits before it sleeps, and how it is woken.

import { wake } from "./locks";
import { Port } from "./port";

/** Call this after an atomic write that the port's image may be waiting for. */
export function ringDoorbell(port: usize): void {
  if (atomic.load<i32>(port + Port.Asleep) == 0) return;
  atomic.add<i32>(port + Port.Rings, 1);
  wake(port + Port.Rings);
}

/** Spins for at most `turns` while a word holds `seen`, and gives what it holds then. */
export function watch(word: usize, seen: i32, turns: i32): i32 {
  let value = atomic.load<i32>(word);
  for (; value == seen && turns > 0; turns--) value = atomic.load<i32>(word);
  return value;
}

/** Adds a post to a counter. The doorbell of the counter's image must follow. */
export function postTo(counter: usize): void {
  atomic.add<i32>(counter, 1);
}

/** Takes `count` posts from a counter, if it has them after a spin of at most `turns` for one more. */
export function consumePosts(counter: usize, count: u32, turns: i32): bool {
  const seen = atomic.load<u32>(counter);
  if (seen < count && u32(watch(counter, seen, turns)) < count) return false;
  atomic.sub<u32>(counter, count);
  return true;
}

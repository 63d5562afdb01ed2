import { THREAD_FUTEX } from "../../transport/shm/futex.ts";

/** For a Wasm memory outside any job. `owner` is even, and not 0. */
export function threadMutexes(owner) {
  return { owner, sleep: (...word) => THREAD_FUTEX.wait(...word, Infinity), wake: THREAD_FUTEX.notify };
}

/** How threads sleep on a word of shared memory, and wake each other. */
export interface Futex {
  /** Sleeps while the word holds `value`, for at most the time given. True if it was not woken. */
  wait(words: Int32Array, index: number, value: number, milliseconds: number): boolean;
  /** Wakes one sleeper. */
  notify(words: Int32Array, index: number): void;
}

/** JavaScript's own, which reaches only the threads of one process. */
export const THREAD_FUTEX: Futex = {
  wait: (words, index, value, milliseconds) => Atomics.wait(words, index, value, milliseconds) === "timed-out",
  notify: (words, index) => void Atomics.notify(words, index, 1),
};

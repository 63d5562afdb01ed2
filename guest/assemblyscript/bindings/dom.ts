// Takes the place of the standard library's file of this name, so that console, Date, performance and crypto
// call WASI and not a JavaScript host.

import { clock_time_get, fd_write, random_get } from "./wasi_snapshot_preview1";

export const WORDS: usize = memory.data(16, 8);

export function nanoseconds(monotonic: bool): u64 {
  clock_time_get(i32(monotonic), 0, WORDS);
  return load<u64>(WORDS);
}

function print(descriptor: i32, line: string): void {
  const text = String.UTF8.encode(line + "\n");
  store<usize>(WORDS, changetype<usize>(text));
  store<i32>(WORDS, text.byteLength, 4);
  fd_write(descriptor, WORDS, 1, WORDS + 8);
}

export class console {
  @lazy private static readonly timers: Map<string, f64> = new Map<string, f64>();

  static log(text: string): void {
    print(1, text);
  }

  static debug(text: string): void {
    print(1, text);
  }

  static info(text: string): void {
    print(1, text);
  }

  static warn(text: string): void {
    print(2, text);
  }

  static error(text: string): void {
    print(2, text);
  }

  static assert(condition: bool, text: string): void {
    if (!condition) print(2, "Assertion failed: " + text);
  }

  static time(label: string): void {
    console.timers.set(label, performance.now());
  }

  static timeLog(label: string): void {
    if (console.timers.has(label)) print(1, `${label}: ${performance.now() - console.timers.get(label)}ms`);
  }

  static timeEnd(label: string): void {
    console.timeLog(label);
    console.timers.delete(label);
  }
}

export class Date {
  static now(): f64 {
    return <f64>(nanoseconds(false) / 1_000_000);
  }
}

export class performance {
  static now(): f64 {
    return <f64>nanoseconds(true) / 1e6;
  }
}

export class crypto {
  static getRandomValues(bytes: Uint8Array): void {
    random_get(bytes.dataStart, bytes.length);
  }
}

/** JSMath, which needs a JavaScript host. Math itself is compiled in. */
export class Math {}

// What the compiler is told to use for abort, trace, seed and process.

import { WORDS, nanoseconds } from "./bindings/dom";
import * as wasi from "./bindings/wasi_snapshot_preview1";
import { abort } from "./coarray/coarray_v1";

const MESSAGE_BYTES = 2048;
const MESSAGE: usize = memory.data(MESSAGE_BYTES + 32);

// The heap may be what failed, so this allocates nothing.
export function coarrayAbort(
  message: string | null = null,
  file: string | null = null,
  line: u32 = 0,
  column: u32 = 0,
): void {
  let end = append(MESSAGE, message === null ? "assertion failed" : message);
  // A place in the standard library would not help. The report gives the user's.
  if (file !== null && !file.startsWith("~lib/")) {
    end = appendNumber(append(append(append(end, " at "), file), ":"), line);
    end = appendNumber(append(end, ":"), column);
  }
  abort(MESSAGE, end - MESSAGE);
}

function append(at: usize, text: string): usize {
  // A UTF-16 unit takes three bytes at most, and no one text may take more than half the room.
  const units = min(text.length, max(<i32>(MESSAGE + MESSAGE_BYTES - at), 0) / 6);
  return at + String.UTF8.encodeUnsafe(changetype<usize>(text), units, at);
}

function appendNumber(at: usize, value: u32): usize {
  if (value >= 10) at = appendNumber(at, value / 10);
  store<u8>(at, 48 + (value % 10));
  return at + 1;
}

export function coarrayTrace(
  message: string,
  n: i32 = 0,
  a: f64 = 0,
  b: f64 = 0,
  c: f64 = 0,
  d: f64 = 0,
  e: f64 = 0,
): void {
  console.error(`trace: ${message} ${[a, b, c, d, e].slice(0, n).join(", ")}`.trimEnd());
}

export function coarraySeed(): f64 {
  wasi.random_get(WORDS, 8);
  return <f64>(load<u64>(WORDS) >> 11);
}

export class CoarrayProcess {
  static readonly arch: string = "wasm32";
  static readonly platform: string = "wasm";
  /** The program, then its arguments. */
  @lazy static readonly argv: string[] = strings(false);
  @lazy static readonly env: Map<string, string> = environment();

  static exit(code: i32 = 0): void {
    wasi.proc_exit(code);
  }

  static time(): i64 {
    return Date.now();
  }

  static hrtime(): u64 {
    return nanoseconds(true);
  }
}

function strings(ofEnvironment: bool): string[] {
  if (ofEnvironment) wasi.environ_sizes_get(WORDS, WORDS + 4);
  else wasi.args_sizes_get(WORDS, WORDS + 4);
  const pointers = new StaticArray<usize>(load<i32>(WORDS));
  const text = new ArrayBuffer(load<i32>(WORDS, 4));
  if (ofEnvironment) wasi.environ_get(changetype<usize>(pointers), changetype<usize>(text));
  else wasi.args_get(changetype<usize>(pointers), changetype<usize>(text));
  return String.UTF8.decode(text).split("\0").slice(0, pointers.length);
}

function environment(): Map<string, string> {
  const variables = new Map<string, string>();
  const entries = strings(true);
  for (let k = 0; k < entries.length; k++) {
    const equals = entries[k].indexOf("=");
    variables.set(entries[k].slice(0, equals), entries[k].slice(equals + 1));
  }
  return variables;
}

import * as abi from "./coarray_v1";

export const INITIAL_TEAM = 0;
export const ALL_IMAGES = -1;

/** This image's number in the world. */
export const ME: i32 = abi.this_image(INITIAL_TEAM);

const CODES: StaticArray<string> = [
  "OK",
  "STOPPED_IMAGE",
  "FAILED_IMAGE",
  "LOCKED",
  "LOCKED_OTHER_IMAGE",
  "UNLOCKED",
  "UNLOCKED_FAILED_IMAGE",
  "OUT_OF_MEMORY",
  "INVALID_ARGUMENT",
  "INVALID_IMAGE",
  "OUT_OF_BOUNDS",
  "SHAPE_MISMATCH",
  "USE_AFTER_FREE",
  "COLLECTIVE_MISMATCH",
  "OTHER_ERROR",
];

/** Fortran's STAT=. AssemblyScript cannot catch, so a call that is given one reports there, and returns. */
export class Stat {
  // The runtime writes to the object's address, so this field comes first.
  private value: i32 = 0;

  get ok(): bool {
    return this.value == 0;
  }

  /** "OK", or the code that a CoarrayError would have. */
  get code(): string {
    return CODES[min(this.value, CODES.length - 1)];
  }

  /** The message of this image's latest error. */
  get message(): string {
    const text = new ArrayBuffer(<i32>abi.error_message(0, 0));
    abi.error_message(changetype<usize>(text), text.byteLength);
    return this.ok ? "" : String.UTF8.decode(text);
  }
}

export function statOf(stat: Stat | null): usize {
  return changetype<usize>(stat);
}

export function failed(stat: Stat | null): bool {
  return stat != null && !stat.ok;
}

/** Ends the job as an uncaught error does. */
export function fail(message: string): void {
  const text = String.UTF8.encode(message);
  abi.abort(changetype<usize>(text), text.byteLength);
  unreachable();
}

export function flush(image: i32 = ALL_IMAGES, stat: Stat | null = null): void {
  abi.flush(image, statOf(stat));
}

export function stop(): void {
  abi.stop();
}

/** Takes an exit code, or a message. */
export function errorStop<V>(codeOrMessage: V): void {
  if (isString<V>()) {
    const text = String.UTF8.encode(changetype<string>(codeOrMessage));
    abi.error_stop(1, changetype<usize>(text), text.byteLength);
  } else {
    abi.error_stop(<i32>codeOrMessage, 0, 0);
  }
}

export function failImage(): void {
  abi.fail_image();
}

/** The start and stop of part `index` when n items are shared out among `parts`; the first parts get the extras. */
export function block(n: i32, parts: i32, index: i32): i32[] {
  if (n < 0 || index < 0 || index >= parts) {
    fail(`block: no part ${index} of ${n} items in ${parts} (INVALID_ARGUMENT)`);
  }
  const start = index * (n / parts) + min(index, n % parts);
  return [start, start + n / parts + i32(index < n % parts)];
}

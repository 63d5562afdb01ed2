// What a C library needs of the system, and WASI lacks.

import { revealFailures, withholdFailures } from "../rma/image.js";
import type { Context } from "./context.js";
import { localTime } from "../wasm/time-zones.js";
import type { System } from "../wasm/wasi/index.js";

const ABBREVIATION_BYTES = 8;
/** The range of a `Date`, less some years. */
const MOST_SECONDS = 8.6e12;

export function systemImports(context: Context, system: System) {
  const { pointers } = context;
  return context.plain({
    withhold_failures: withholdFailures,
    reveal_failures: revealFailures,
    time_zone(name, bytes, time, into) {
      const tz = name === 0 ? undefined : pointers.text(name, bytes >>> 0, "the zone");
      const seconds = Number(pointers.data.getBigInt64(pointers.own(time, 8, "the time"), true));
      const found = localTime(tz, Math.max(-MOST_SECONDS, Math.min(seconds, MOST_SECONDS)));
      const abbreviation = new TextEncoder().encode(found.abbreviation).subarray(0, ABBREVIATION_BYTES - 1);
      const field = pointers.view(into + 8, ABBREVIATION_BYTES, "the result");
      pointers.writeIntegers(into, [found.offset, found.otherOffset], "the result");
      field.fill(0).set(abbreviation);
    },
    run_command(command, commandBytes, folder, folderBytes, environment, environmentBytes) {
      const entries = pointers.text(environment, environmentBytes >>> 0, "the environment").split("\0");
      const env = Object.fromEntries(entries.filter(Boolean).map((entry) => entry.split(/=(.*)/s, 2)));
      const line = pointers.text(command, commandBytes >>> 0, "the command");
      return system.runCommand?.(line, pointers.text(folder, folderBytes >>> 0, "the folder"), env) ?? -1;
    },
  });
}

// Every call that communicates, on two images. A row is CALL/BYTES for all the call's cases, or CALL/BYTES/CASE for one.
import { collectives } from "./sweep/collectives.ts";
import { oneSided } from "./sweep/one-sided.ts";
import { synchronisation } from "./sweep/synchronisation.ts";
import { windows } from "./sweep/windows.ts";
import { measure, names } from "./timing.ts";

const calls = { ...oneSided, ...synchronisation, ...windows, ...collectives };

for (const name of names) {
  const [call, bytes, only] = name.split("/");
  for (const [each, prepare] of Object.entries(calls[call](Number(bytes) / 8))) {
    if (only === undefined || only === each) measure(`${call}/${bytes}/${each}`, prepare());
  }
}

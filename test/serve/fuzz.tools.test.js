// test/on-demand/served-calls.test.js makes 30,000 of these calls.

import { test } from "vitest";
import { fuzzCalls } from "./fuzz.js";

test.each([{ images: 3 }, { images: 3, processes: 2, transport: "websocket" }, { images: 2, check: true }])(
  "a failed call leaves nothing behind for the next: %j",
  (placement) => fuzzCalls(placement, 125),
);

import { test } from "vitest";
import { fuzzCalls } from "../serve/fuzz.js";

test.each([
  [{ images: 2 }, 10_000],
  [{ images: 5 }, 8000],
  [{ images: 3, processes: 3, transport: "shared" }, 5000],
  [{ images: 2, processes: 2, transport: "websocket" }, 4000],
  [{ images: 5, processes: 3, transport: "websocket" }, 3000],
])("a failed call leaves nothing behind for the next: %j, %i calls", { timeout: 900_000 }, (placement, calls) =>
  fuzzCalls(placement, calls),
);

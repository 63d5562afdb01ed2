import { afterEach, expect, test, vi } from "vitest";
import { Coordinator } from "../../host/job/coordinator.ts";
import { Placement } from "../../transport/memory/placement.ts";

afterEach(() => vi.useRealTimers());

test.each([
  ["runs", [0, 1, 2], 2],
  ["is frozen", [0, 2], 1],
])("when process 2 cannot reach process 1, which %s, the right one is given up", async (_, answering, loser) => {
  vi.useFakeTimers();
  const expelled = [];
  const hooks = { printer: { print() {}, say() {} }, nameFile: String, expel: (process) => expelled.push(process) };
  const coordinator = new Coordinator(Placement.even(3, 3), hooks);
  for (const process of [0, 1, 2]) {
    coordinator.attach(process, ({ kind }) => {
      if (kind === "ping" && answering.includes(process))
        queueMicrotask(() => coordinator.receive(process, { kind: "pong" }));
    });
  }
  coordinator.receive(2, { kind: "unreachable", process: 1, cause: "silent for 3 s" });
  await vi.advanceTimersByTimeAsync(900);
  expect(expelled).toEqual([loser]);
});

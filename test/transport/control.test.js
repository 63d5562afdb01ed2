import { afterEach, expect, test, vi } from "vitest";
import { Control, DOORBELL_BYTES, Status } from "../../transport/shm/control.ts";
import { THREAD_FUTEX } from "../../transport/shm/futex.ts";

afterEach(() => vi.restoreAllMocks());

test("another thread may look at any point of an ending, and misses nothing", () => {
  const doorbell = new Int32Array(new SharedArrayBuffer(DOORBELL_BYTES));
  const control = new Control(new SharedArrayBuffer(Control.bytes(2, 1)), 0, 1, [doorbell], THREAD_FUTEX);
  const looks = [];
  for (const name of ["store", "add"]) {
    const write = Atomics[name];
    vi.spyOn(Atomics, name).mockImplementation((...args) => {
      const result = write(...args);
      looks.push({ status: control.status[1], endings: control.endings, failures: control.failures });
      return result;
    });
  }
  control.end(1, Status.Failed);
  expect(looks.at(-1).status).toBe(Status.Failed);
  for (const { status, endings, failures } of looks) {
    if (status === Status.Failed) expect(Math.min(endings, failures)).toBeGreaterThan(0);
    else expect([endings < control.endings, failures < control.failures]).toEqual([true, true]);
  }
});

// Images that read their own sockets. The progress threads' timers stand still, and the images never tire of spinning,
// so a loan of the sockets lasts however busy the machine is.

import { setTimeout } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { TypeCode } from "../../transport/memory/types.ts";
import { dial } from "../../transport/net/links/node-link.ts";
import { startCluster } from "./cluster.js";
import { join, MESSAGE, PUT, QUIET, READY, request } from "./frames.js";
import { COMMON, HUGE } from "./scenarios.js";
import { SECRET as secret, watch } from "./support.js";

const spin = 60_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] }));
afterEach(() => void vi.useRealTimers());

/** `expect.poll` would advance the timers. */
async function until(condition) {
  while (!condition()) await setTimeout(2);
}

/** `all` runs a scenario on every image at once, and `served` counts the frames that progress threads have read. */
async function startLent(options) {
  const cluster = await startCluster({ spin, ...options });
  const images = [...Array(cluster.placement.images).keys()];
  const others = (image) => images.filter((other) => other !== image);
  const all = (call) =>
    Promise.all(images.map((image) => cluster.run(image, "together", others(image), ...call(image))));
  while (!cluster.members.every(({ progress }) => progress.lent)) await all(() => []);
  return { cluster, all, served: () => cluster.members.map(({ progress }) => progress.receiver.frames) };
}

describe.each([
  ["with koffi", false],
  ["without koffi", true],
])("%s", (_, bare) => {
  test("images that wait need no progress thread", async () => {
    const { cluster, all, served } = await startLent({ bare });
    const before = served();
    const seen = await all((image) => ["contend", 1 - image, 10]);
    expect(seen).toEqual(Array(2).fill([...Array(10).keys()]));
    expect(await all((image) => ["swapMessages", 1 - image, [0, 1, 2 ** 15 + 3, 2 ** 19 + 1, 7]])).toEqual([
      true,
      true,
    ]);
    expect(await all((image) => (image === 0 ? ["bulk", 5, 1] : []))).toEqual([true, undefined]);
    expect(served()).toEqual(before);
    expect(await all((image) => ["random", image, 30, [1 - image]])).toEqual([true, true]);
    expect(await all((image) => ["bulk", image, 1 - image])).toEqual([true, true]);
    expect([cluster.quiet(), cluster.lost]).toEqual([true, []]);
  });
});

test("images whose replies fill the connection both ways do not deadlock", async () => {
  const { cluster, all } = await startLent({});
  for (const image of [0, 1]) cluster.view(image, HUGE, Uint8Array, 24 * 2 ** 20).fill(image + 1);
  expect(await all((image) => ["drink", 1 - image])).toEqual([true, true]);
});

test("an image passes on what it reads for another, in order, and more than an inbox holds", async () => {
  const { cluster, all } = await startLent({ starts: [0, 2, 3] });
  const lengths = [1, 5 * 2 ** 20, 0, 2 ** 17 + 1];
  expect(await all((image) => (image === 1 ? [] : ["swapMessages", 2 - image, lengths]))).toEqual([
    true,
    undefined,
    true,
  ]);
  expect(await all((image) => ["random", image, 15, [image === 2 ? 0 : 2]])).toEqual([true, true, true]);
  expect(cluster.lost).toEqual([]);
});

test("a put with its signal is one message, and a run of small ones takes 16 bytes each", async () => {
  const { cluster, all } = await startLent({});
  const [costs] = await all((image) => (image === 0 ? ["smallCosts", 1] : []));
  const run = [1, 40 + 499 * 16 + 32 + 16];
  expect(costs).toEqual({ notified: [1, 40 + 32], puts: run, sums: run });
  const cells = cluster.view(1, COMMON, Float64Array, 502).subarray(2);
  expect(Array.from({ length: 500 }, (_, k) => cells[(k * 7) % 500] / 2)).toEqual([...Array(500).keys()]);
});

describe("an image that reads from a mock", () => {
  async function startMock() {
    const cluster = await startCluster({ spin });
    const link = await dial(cluster.addresses[1], { secret }, { kind: "wire", from: 0, to: 1 });
    const log = watch(link);
    link.send(READY);
    const waiting = cluster.run(1, "listen", 0);
    for (let asked = 1; !cluster.members[1].progress.lent; asked++) {
      await until(() => log.messages.length === asked);
      link.send(request(QUIET));
      await until(() => log.messages.length > asked);
    }
    return { cluster, link, log, waiting };
  }

  const count = 2 ** 14;
  const longPut = (offset) =>
    request(
      PUT,
      { type: TypeCode.I64, slot: COMMON, generation: 1, offset, count },
      new BigInt64Array(count).fill(-1n),
    );
  const framed = (message) => join(Uint8Array.of(0x82, 0xff, 0, 0, 0, 0, 0, 2, 0, 32, 0, 0, 0, 0), message);

  test("takes whole elements of a long put as they come, and no half of one if the rest never does", async () => {
    const { cluster, link } = await startMock();
    const cells = cluster.view(1, COMMON, BigInt64Array, count);
    const frame = framed(longPut(0));
    let sent = 0;
    const send = (bytes) => link.socket.write(frame.subarray(sent, (sent += bytes)));
    const whole = () => 2 * Math.floor((sent - 14 - 32) / 16);
    for (const bytes of [14 + 32 + 50_003, 20_018, 20_024]) {
      send(bytes);
      // A read that was meant for the header, or for the end of the stream, may buffer the piece until more comes.
      while (await setTimeout(20, true)) {
        if (cells.subarray(0, whole()).every((cell) => cell === -1n)) break;
        send(16);
      }
      expect(cells.subarray(whole()).every((cell) => cell === 0n)).toBe(true);
    }
    link.destroy();
    await until(() => cluster.lost.length > 0);
    expect([cluster.lost[0].reason, cells[whole() - 1], cells[whole()]]).toEqual(["the connection closed", -1n, 0n]);
  });

  test("takes nothing of a long put that ends outside its segment", async () => {
    const { cluster, link, log, waiting } = await startMock();
    const frame = framed(longPut(2 ** 21 - 8 * count + 8));
    link.socket.write(frame.subarray(0, 60_000));
    await setTimeout(50);
    link.socket.write(frame.subarray(60_000));
    const answered = log.messages.length;
    link.send(join(request(QUIET), request(MESSAGE, { context: 2, tag: 7 })));
    await Promise.all([waiting, until(() => log.messages.length > answered)]);
    expect(log.messages.at(-1)[1]).toBe(4);
    expect(cluster.view(1, COMMON, Int32Array, 2 ** 19 + 2).every((cell) => cell === 0)).toBe(true);
  });

  test("leaves pings, fragments and a bad frame to the progress thread", async () => {
    const { cluster, link, log } = await startMock();
    const put = (offset) => request(PUT, { slot: COMMON, generation: 1, offset, count: 1 }, Uint8Array.of(7));
    const cells = cluster.view(1, COMMON, Uint8Array, 3);
    const pong = new Promise((resolve) => link.webSocket.once("pong", resolve));
    link.webSocket.send(put(0).subarray(0, 9), { fin: false });
    link.webSocket.ping("there?");
    link.webSocket.send(put(0).subarray(9));
    expect(String(await pong)).toBe("there?");
    await until(() => cells[0] === 7);
    while (!cluster.members[1].progress.lent) await setTimeout(2, link.send(put(0)));
    link.send(join(put(1), request(10)));
    await until(() => log.reason !== null);
    expect([log.reason, ...cells]).toEqual(["it refused a bad frame: a malformed request of kind 10", 7, 0, 0]);
  });
});

test("the sockets go back to the progress thread when the image leaves them", async () => {
  const { cluster } = await startLent({});
  const outcome = cluster.run(0, "get", 1);
  await until(() => (vi.advanceTimersByTime(1), !cluster.members[1].progress.lent));
  expect(await outcome).toBe("done");
});

import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Stat, Status } from "../../transport/shm/control.ts";
import { dial } from "../../transport/net/links/node-link.ts";
import { listen } from "../../transport/net/links/node-listener.ts";
import { Doorbell, Peer } from "../../transport/net/origin/wire-share.ts";
import { startCluster } from "./cluster.js";
import { QUIET, GET, join, PUT, READY, reply, request } from "./frames.js";
import { CLOSED, COMMON, HUGE, PRIVATE } from "./scenarios.js";
import { createCertificate, createRewritingProxy, SECRET as secret, watch } from "./support.js";

const MiB = 2 ** 20;
const STEPS = Number(process.env.WIRE_STEPS ?? 120);
const soon = (value) => expect.poll(value, { timeout: 30_000, interval: 10 });

const WAYS = {
  "the progress thread": {},
  "images that spin": { spin: 0.5 },
  "tabs and a hub": { hubs: { 1: 0, 2: 0 } },
  "a tab and two listeners": { hubs: { 2: 1 }, spin: 0.5 },
  TLS: { tls: createCertificate(), spin: 0.5 },
};

test.each(Object.keys(WAYS))(
  "through %s, operations do what they do in shared memory",
  async (way) => {
    const cluster = await startCluster({ starts: [0, 2, 3, 4], ...WAYS[way] });
    const everywhere = (action) => Promise.all([0, 1, 2, 3].map(action));
    const seed = 10 * Object.keys(WAYS).indexOf(way);
    const others = (image) => [0, 1, 2, 3].filter((other) => other !== image);
    expect(await everywhere((image) => cluster.run(image, "random", seed + image, STEPS, others(image)))).not.toContain(
      false,
    );

    const seen = await everywhere((image) => cluster.run(image, "contend", 1, 100));
    expect(seen.flat().sort((a, b) => a - b)).toEqual([...Array(400).keys()]);
    expect([...cluster.view(1, COMMON, Int32Array, 513)]).toEqual([400, 800, ...Array(511).fill(400)]);

    const lengths = [0, 1, 2 ** 17, 2 ** 17 + 1, 5 * MiB, 7];
    expect(await everywhere((image) => cluster.run(image, "swapMessages", 3 - image, lengths))).not.toContain(false);
    await soon(cluster.quiet).toBe(true);
    expect(cluster.lost).toEqual([]);
  },
  600_000,
);

describe.each([
  ["the progress thread", 0],
  ["images that spin", 0.5],
])("through %s", (_, spin) => {
  test("processes connect when they need to, and a section is one message", async () => {
    const cluster = await startCluster({ starts: [0, 1, 2, 3], spin });
    const { column, indexed, get, fill } = await cluster.run(0, "costs", 2);
    expect(cluster.dialed).toEqual([[0, 2]]);
    expect(Math.max(column[0], indexed[0], fill[0])).toBeLessThanOrEqual(2);
    expect([column[1], indexed[1], fill[1], get]).toEqual([32768 + 104, 49152 + 80, 88, [1, 32768 + 72]]);
    expect(cluster.members[2].process.control.stat(2, Stat.Messages)).toBe(0);
    expect(new Doorbell(cluster.members[0].wire).get(2, Peer.Socket)).toBe(1);
    expect(cluster.members[2].progress.direct).toHaveLength(1);
  });

  test("small puts share frames, and leave without a quiet", async () => {
    const cluster = await startCluster({ spin });
    const cells = cluster.view(1, COMMON, Float64Array, 20_000);
    await cluster.run(0, "burst", 1, cells.length);
    await soon(() => cells.every((value, k) => value === k + 1)).toBe(true);
    expect((await cluster.run(0, "flush", 1))[1]).toBeLessThan(cells.length / 2);
    for (const [value, warmUp, pause] of [
      [-1, 50, 0],
      [-2, 0, 100],
      [-3, 1, 0],
      [-4, 0, 0],
    ]) {
      await setTimeout(pause);
      await cluster.run(0, "putAndLeave", 1, value, warmUp);
      await soon(() => cells[0]).toBe(value);
    }
  });

  test("faults are raised at once, or for a put by the next quiet; a started get keeps its order", async () => {
    const cluster = await startCluster({ starts: [0, 1, 3], spin });
    for (const [slot, code] of [
      [CLOSED, 2],
      [PRIVATE, 3],
    ]) {
      const fault = `fault ${code} at 2`;
      expect(await cluster.run(0, "faults", 2, slot)).toEqual([
        "done",
        "done",
        fault,
        "done",
        "done",
        ...Array(5).fill(fault),
        "done",
      ]);
      expect([...cluster.view(2, slot, Int32Array, 16)]).toEqual(Array(16).fill(0));
    }
    expect(await cluster.run(0, "getThenPut", 1)).toBe(true);
    // Only the target's process has heard.
    cluster.members[1].process.control.end(2, Status.Failed);
    expect(await cluster.run(0, "faults", 2, CLOSED).then((outcomes) => outcomes.slice(0, 3))).toEqual([
      "done",
      "fault 1 at 2",
      "done",
    ]);
    expect(await cluster.run(0, "get", 1)).toBe("done");
  });

  test("an access beyond its segment fails alone, and loses nobody", async () => {
    const cluster = await startCluster({ spin });
    const { deferred, atOnce, afterwards } = await cluster.run(0, "overrun", 1);
    expect([deferred, afterwards]).toEqual([Array(4).fill(["done", "fault 4 at 1"]), "done"]);
    expect(atOnce).toEqual(Array(8).fill("fault 4 at 1"));
    expect(cluster.view(1, COMMON, Uint8Array, 2 * MiB + 8).every((byte) => byte === 0)).toBe(true);
    expect(cluster.lost).toEqual([]);
  });

  test("a started get whose array has gone fails alone, and awaitGets raises nothing", async () => {
    const cluster = await startCluster({ spin });
    cluster.view(1, COMMON, Float64Array, MiB / 8).fill(7);
    expect(await cluster.run(0, "loseArrays", 1)).toEqual({
      landed: true,
      outcomes: ["fault 5 at 1", "fault 5 at 1", "fault 2 at 1", "done", "done"],
    });
  });

  test("puts of scalars and of blocks, and gets, move whole elements", async () => {
    const cluster = await startCluster({ spin });
    for (const way of ["scalar", "block", "get"]) {
      expect(await Promise.all([0, 1].map((image) => cluster.run(image, "flicker", way, 150)))).toEqual([0, 0]);
    }
  });

  test("direct sockets work through a proxy that fragments, masks and pings", async () => {
    const cluster = await startCluster({ spin });
    const proxy = await createRewritingProxy(cluster.addresses[1]);
    cluster.addresses[1] = proxy.url;
    expect(await cluster.run(0, "random", 77, 40, [1])).toBe(true);
    expect(cluster.members.map(({ progress }) => progress.direct.length)).toEqual([1, 1]);
    await soon(() => proxy.unanswered.size).toBe(0);
    expect(cluster.lost).toEqual([]);
  });

  test("a sender waits for a receiver that does not read, and goes on when it does", async () => {
    const cluster = await startCluster({ spin, proxied: true });
    await cluster.run(0, "get", 1);
    cluster.members[1].proxy.stall();
    const stream = cluster.run(0, "stream", 1, 96);
    const { control } = cluster.members[0].process;
    await soon(() => control.isAsleep(0)).toBe(true);
    await setTimeout(200);
    expect(control.stat(0, Stat.WireBytes)).toBeLessThan(64 * MiB);
    expect(cluster.quiet()).toBe(false);
    cluster.members[1].proxy.resume();
    expect(await stream).toBe("done");
    const bytes = cluster.view(1, HUGE, Uint8Array, 48 * MiB);
    for (let k = 0; k < 48; k++)
      expect(Buffer.alloc(MiB, 48 + k).equals(bytes.subarray(k * MiB, (k + 1) * MiB))).toBe(true);
  });

  test("a silent peer is lost, and its failure frees those who wait for it", async () => {
    const cluster = await startCluster({ starts: [0, 2, 3], spin, proxied: true, silence: 400 });
    await Promise.all([cluster.run(0, "contend", 2, 20), cluster.run(1, "get", 2)]);
    await setTimeout(600);
    expect(cluster.lost).toEqual([]);
    cluster.members[1].proxy.stall();
    const outcomes = Promise.all([cluster.run(0, "stream", 2, 96), cluster.run(1, "get", 2)]);
    await soon(() => cluster.lost).toContainEqual({ here: 0, peer: 1, reason: "silent for 0.4 s" });
    cluster.fail(1);
    expect(await outcomes).toEqual(["done", "fault 1 at 2"]);
    expect(await cluster.run(1, "get", 2)).toBe("fault 1 at 2");
  });

  test("a connection that is cut in use is lost at both ends", async () => {
    const cluster = await startCluster({ spin, proxied: true });
    await cluster.run(0, "contend", 1, 20);
    cluster.members[1].proxy.cut();
    await soon(() => cluster.lost.map(({ here, reason }) => `${here}: ${reason}`).sort()).toEqual([
      "0: the connection closed",
      "1: the connection closed",
    ]);
  });

  test.each([
    ["the wrong length", reply(GET, {}, new Uint8Array(16)), /does not match its request/],
    ["the wrong kind", reply(QUIET), /does not match its request/],
    ["a twin", join(reply(GET, {}, new Uint8Array(8)), reply(GET, {}, new Uint8Array(8))), /a reply to no request/],
  ])("a reply with %s loses its sender", async (_, bad, reason) => {
    const cluster = await startCluster({ spin });
    const answers = [READY, reply(GET, {}, new Uint8Array(8)), bad];
    const mock = await listen({
      secret,
      onLink: (link) =>
        link.start(
          () => link.send(answers.shift()),
          () => undefined,
        ),
    });
    cluster.addresses[1] = mock.url;
    expect(await cluster.run(0, "get", 1)).toBe("done");
    mock.close();
    const outcome = cluster.run(0, "get", 1);
    await soon(() => cluster.lost[0]?.reason).toMatch(reason);
    cluster.fail(1);
    expect(await outcome).toBe("fault 1 at 1");
  });
});

test("a bad frame closes its connection, and nothing of it or after it is applied", async () => {
  const cluster = await startCluster({});
  const link = await dial(cluster.addresses[1], { secret }, { kind: "wire", from: 0, to: 1 });
  const log = watch(link);
  const put = (offset) => request(PUT, { slot: COMMON, generation: 1, offset, count: 1 }, Uint8Array.of(7));
  link.send(READY);
  await soon(() => log.messages.length).toBe(1);
  link.send(join(put(0), request(QUIET)));
  link.send(join(put(1), request(10)));
  link.send(put(2));
  await soon(() => log.reason).toBe("it refused a bad frame: a malformed request of kind 10");
  expect(log.messages).toEqual([READY, reply(QUIET)].map((bytes) => Buffer.from(bytes)));
  expect([...cluster.view(1, COMMON, Uint8Array, 3)]).toEqual([7, 0, 0]);
  expect(cluster.lost).toEqual([{ here: 1, peer: 0, reason: "a bad frame: a malformed request of kind 10" }]);
});

test("a link is refused if it is for another process, from none, a second one, or from one that has failed", async () => {
  const cluster = await startCluster({ starts: [0, 1, 2, 3] });
  await cluster.run(0, "get", 1);
  cluster.fail(2);
  for (const [from, to, reason] of [
    [0, 2, /this is process 1/],
    [7, 1, /no such/],
    [0, 1, /already/],
    [2, 1, /given up/],
  ]) {
    const log = watch(await dial(cluster.addresses[1], { secret }, { kind: "wire", from, to }));
    await soon(() => log.reason).toMatch(reason);
  }
  expect(await cluster.run(0, "get", 1)).toBe("done");
});

test("two processes that dial each other at once keep one connection", async () => {
  const cluster = await startCluster({});
  // Neither dial ends before both have begun.
  const dials = [];
  for (const { progress } of cluster.members) {
    const { network } = progress.connections;
    const { dial } = network;
    network.dial = (...call) => new Promise((resolve) => dials.push(() => resolve(dial(...call))));
  }
  const outcomes = Promise.all([cluster.run(0, "get", 1), cluster.run(1, "get", 0)]);
  await soon(() => dials.length).toBe(2);
  for (const go of dials) go();
  expect(await outcomes).toEqual(["done", "done"]);
  const open = () => cluster.members.map(({ progress }) => progress.direct.filter((link) => !link.closed).length);
  await soon(open).toEqual([1, 1]);
  expect(cluster.lost).toEqual([]);
});

test("a process that cannot be reached is lost", async () => {
  const cluster = await startCluster({});
  cluster.members[1].listener.close();
  await cluster.run(0, "putAndLeave", 1, 1, 0);
  await soon(() => cluster.lost).toEqual([
    { here: 0, peer: 1, reason: expect.stringMatching(/cannot connect to ws:.*ECONNREFUSED/) },
  ]);
});

test("a hub holds little for a tab that does not read, and loses one that closes", async () => {
  const cluster = await startCluster({ starts: [0, 1, 2, 3], hubs: { 2: 1 }, proxied: true });
  await cluster.run(2, "get", 1);
  // Only the tab has dialed so far, so only its trunk stalls.
  cluster.members[1].proxy.stall();
  const stream = cluster.run(0, "stream", 2, 32);
  const { control } = cluster.members[0].process;
  await soon(() => control.isAsleep(0)).toBe(true);
  await setTimeout(200);
  expect(control.stat(0, Stat.WireBytes)).toBeLessThan(4 * MiB);
  cluster.members[1].proxy.cut();
  await soon(() => cluster.lost).toContainEqual({ here: 1, peer: 2, reason: "the connection closed" });
  cluster.fail(2);
  expect(await stream).toBe("done");
});

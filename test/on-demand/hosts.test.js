// Three hosts, as network namespaces.
import { describe, expect, test } from "vitest";
import { CENSUS } from "../job/cluster.js";
import { CLI, folderWith, program, start, until } from "../job/support.js";
import { needs } from "../support/tools.js";
import { addressOf, network } from "./namespaces.js";

function startOn(hosts, body, flags = []) {
  const cwd = program(body);
  return hosts.map((host, rank) => {
    const place = ["--rank", rank, "--size", hosts.length, "--address", `${addressOf(0)}:7077`];
    const env = { COARRAY_TOKEN: "only for this test" };
    return start("ip", [...host.enter, process.execPath, CLI, "run", ...place, ...flags, "main.ts"], { cwd, env });
  });
}

/** Drops, in silence, all packets between `host` and `others`. */
function partition(host, others) {
  const set = `{ ${others.map(addressOf)} }`;
  host.sh(`nft 'table ip cut {
    chain in { type filter hook input priority 0; ip saddr ${set} drop; }
  }'`);
}

const SURVIVE = `
  const a = world.allocate("i32", 1);
  try {
    for (let step = 0; ; step++) {
      for (let other = 0; other < size; other++) a.on(other).atomic(0).add(1);
      world.sync();
      if (step === 0 && image === 0) console.log("connected");
    }
  } catch (error) {
    if (error.code !== "FAILED_IMAGE") throw error;
  }
  const team = world.split(0);
  const survivors = team.allGather(image);
  if (image === 0) console.log("survivors", survivors.join());`;

describe.runIf(needs("ip", "nft"))("three hosts", () => {
  test("run a job, each listening on its own address", async () => {
    const { hosts } = network();
    const ranks = startOn(hosts, `${CENSUS} if (image === 0) for await (const _ of process.stdin); world.sync();`, [
      "-n",
      6,
    ]);
    await ranks[0].seen(/6 3 21\n/);
    hosts.forEach((host, k) => expect(host.sh("ss -Hltn").trim().split(/\s+/)[3]).toMatch(`${addressOf(k)}:`));
    ranks[0].child.stdin.end();
    expect((await Promise.all(ranks.map(({ done }) => done))).map(({ code }) => code)).toEqual([0, 0, 0]);
  });

  test.each([
    ["all others", [0, 1]],
    ["one peer alone", [1]],
  ])("go on without a host that is cut off from %s", async (_, others) => {
    const { hosts } = network();
    const ranks = startOn(hosts, SURVIVE, ["--peer-timeout", 3]);
    await ranks[0].seen(/connected/);
    partition(hosts[2], others);
    expect(await Promise.all(ranks.map(({ done }) => done))).toMatchObject([
      {
        code: 0,
        stdout: "connected\nsurvivors 0,1\n",
        stderr: expect.stringMatching(/^image 2 failed: process 2 lost its connection.*\n$/),
      },
      { code: 0, stderr: "" },
      { code: 1, stderr: expect.stringContaining("lost its connection") },
    ]);
  });

  test.runIf(needs("vde_switch", "wirefilter"))(
    "take a message on a slow link for neither a deadlock nor a death",
    async () => {
      const { middle, hosts } = network();
      middle.sh(`
      for tap in near far; do ip tuntap add $tap mode tap; done
      ip link add slow type bridge; ip link set slow up
      ip link set to2 master slow; ip link set near master slow up; ip link set far master lan up`);
      const hub = `${folderWith()}/hub`;
      middle.sh(`vde_switch --daemon --hub --tap near --sock ${hub} </dev/null >/dev/null 2>&1`);
      await until(() => middle.sh(`ls ${hub} 2>/dev/null || true`).includes("ctl"));
      start("ip", [...middle.enter, "wirefilter", "-v", `${hub}:tap://far`, "-d", "150+20"]);
      const ranks = startOn(
        hosts,
        `${CENSUS}
      const ball = world.event();
      const began = Date.now();
      for (let k = 0; k < 8; k++) image === 1 ? (ball.post(2), ball.wait()) : image === 2 && (ball.wait(), ball.post(1));
      if (image === 1) console.log("delayed:", Date.now() - began > 8 * 2 * 130);
      world.sync();
      ball.wait();`,
      );
      expect(await ranks[0].done).toEqual({
        code: 1,
        stdout: "3 3 6\ndelayed: true\n",
        stderr: expect.stringMatching(/DEADLOCK\)\n +images 0-2 .*main\.ts:12\n$/),
      });
    },
    120_000,
  );
});

// Kills, stuck handlers and aborts, under a steady HTTP load.

import { Agent, get } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { Dice } from "../conformance/random/dice.js";
import { isAlive, processesOf, start, until } from "../job/support.js";

const SERVER = fileURLToPath(new URL("chaos-server.js", import.meta.url));
const CLIENTS = 3;
/** Only a request that hangs takes this long. */
const HANG_MS = 120_000;

export async function survives(mishaps, processes, seed = Number(process.env.SERVE_SEED ?? 1)) {
  // V8's young generation would otherwise grow throughout.
  const server = start(process.execPath, ["--expose-gc", "--max-semi-space-size=1", SERVER, processes]);
  const [, port] = await server.seen(/port (\d+)/);
  const agent = new Agent({ keepAlive: false });
  const ask = (path) =>
    new Promise((resolve, reject) => {
      const options = { host: "127.0.0.1", port, path, agent, signal: AbortSignal.timeout(HANG_MS) };
      get(options, (response) => resolve(json(response))).on("error", reject);
    });
  const dice = new Dice(seed);
  const pids = new Set();
  let [lastId, kills, interrupted, answered] = [0, 0, 0, 0];

  /** Resolves to whether it was answered. The only other outcome is the error of a kill. */
  async function request() {
    const id = ++lastId;
    const answer = await ask(`/none/${id}`);
    if (answer.code === undefined) expect(answer).toEqual(Array(2).fill([id, 2 * id, id]));
    else
      expect(answer).toMatchObject({
        code: "FAILED_IMAGE",
        message: expect.stringMatching(/SIGKILL|lost its connection/),
      });
    return answer.code === undefined ? ++answered : !++interrupted;
  }
  const recovery = () => until(request, HANG_MS);

  async function kill() {
    const victims = [...processesOf(server.child.pid).values()];
    if (victims.length === 0) return;
    const victim = dice.pick(victims);
    kills++;
    try {
      process.kill(victim, "SIGKILL");
    } catch {
      // The restart has just ended it.
    }
    await until(() => !isAlive(victim));
  }

  async function strike(mishap) {
    for (const pid of processesOf(server.child.pid).values()) pids.add(pid);
    if (mishap === "kill") {
      await kill();
      // Another may strike in the middle of the restart.
      if (dice.chance(0.3)) await delay(dice.below(600)).then(kill);
    } else expect((await ask(`/${mishap}/${++lastId}`)).code).toBe(mishap === "fail" ? "FAILED_IMAGE" : "ABORTED");
    await recovery();
    await delay(dice.below(50));
  }

  /** Runs that many mishaps under load, and gives what the server holds once it is idle again. */
  async function stretch(count) {
    let loaded = true;
    const client = async () => {
      while (loaded) await request().then(() => delay(2));
    };
    const kinds = [...(processes > 1 ? ["kill", "kill"] : ["fail", "fail"]), "abort", "loop", "io"];
    const chaos = async () => {
      for (let deck = []; count-- > 0;) await strike((deck = deck.length > 0 ? deck : dice.shuffled(kinds)).pop());
    };
    await Promise.all([chaos().finally(() => (loaded = false)), ...Array.from({ length: CLIENTS }, client)]);
    await recovery();
    await ask("/usage");
    return ask("/usage");
  }

  const early = await stretch(Math.ceil(mishaps / 4));
  const late = await stretch(Math.floor((3 * mishaps) / 4));
  expect(interrupted).toBeLessThanOrEqual(kills);
  expect(late.pending).toBe(0);
  // The connection that asked before may not have closed yet.
  expect(late.descriptors).toBeLessThanOrEqual(early.descriptors + 2);
  expect(late.rss).toBeLessThan(1.15 * early.rss + 32 * 2 ** 20);
  for (const pid of processesOf(server.child.pid).values()) pids.add(pid);
  server.child.kill("SIGTERM");
  expect(await server.done).toMatchObject({ code: 0, stderr: "" });
  expect([...pids].filter(isAlive)).toEqual([]);
  return { answered, interrupted, kills, early, late };
}

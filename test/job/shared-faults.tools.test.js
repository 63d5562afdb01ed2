// A process that shares memory is killed or frozen while it does nothing but one kind of call, and so inside it.

import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { isAlive, job, pidsOf, SHOW_PIDS } from "./support.js";

/** Each image repeats `step`. Afterwards the survivors do it 20 times more among themselves, and `check` must hold. */
const CALLS = {
  accumulate: {
    setup: `const a = world.allocate("f64", 2 ** 16), ones = new Float64Array(2 ** 16).fill(1);`,
    step: `a.on(0).accumulate("sum", ones)`,
    // The dead image's last accumulate reached some of the elements, whole.
    check: `a.on(0).get().every((x, _, all) => Number.isInteger(x) && x >= 40 && Math.abs(x - all[0]) <= 1)`,
  },
  atomic: {
    setup: `const a = world.allocate("f64", 1);`,
    step: `a.on(0).atomic(0).add(1)`,
    check: `Number.isInteger(a.on(0).at(0)) && a.on(0).at(0) >= 40`,
  },
  lock: {
    setup: `const lock = world.lock(), inside = world.allocate("i32", 1).on(0); let alone = true;`,
    step: `try { lock.acquire(0); } catch (error) { if (error.code !== "UNLOCKED_FAILED_IMAGE") throw error; }
      inside.set(0, image);
      alone &&= inside.at(0) === image;
      lock.release(0);`,
    check: `alone`,
  },
  message: {
    setup: `const channel = world.channel(), words = new Int32Array(30_000), counts = [0, 0, 0];
      let whole = true, open = true;`,
    step: `if (image !== 0) channel.send(0, words.fill(++counts[image]));
      else if (open) try {
        const { from, value } = channel.receive();
        open = value !== null;
        counts[from]++;
        if (open) whole &&= value.length === words.length && value.every((word) => word === counts[from]);
      } catch (error) { if (error.code !== "FAILED_IMAGE") throw error; }`,
    finish: `if (image !== 0) channel.send(0, null); else while (open) step();`,
    check: `whole`,
  },
};

const programFor = ({ setup, step, finish = "", check }) => `${setup}
  const step = () => { ${step} };
  ${SHOW_PIDS}
  while (world.failedImages().length === 0) step();
  for (let k = 0; k < 20; k++) step();
  ${finish}
  const team = world.split(0);
  console.log(team.size, ${check});`;

describe.runIf(process.platform === "linux").each(Object.keys(CALLS))("inside %s", (call) => {
  async function started() {
    const handle = job("-n 3 --procs 3 --transport shared --peer-timeout 2 --timeout 50", programFor(CALLS[call]));
    const victim = (await pidsOf(handle))[2];
    await delay(200);
    return { handle, victim };
  }
  const survived = (cause) => ({
    code: 0,
    stdout: expect.stringMatching(/\.\n2 true\n2 true\n$/),
    stderr: expect.stringMatching(`^image 2 failed: process 2 ${cause}.*\n$`),
  });

  test("a killed process hangs nobody", async () => {
    const { handle, victim } = await started();
    process.kill(victim, "SIGKILL");
    expect(await handle.done).toEqual(survived("was killed"));
  });

  test("a frozen process hangs nobody, and is dead before a survivor goes on", async () => {
    const { handle, victim } = await started();
    process.kill(victim, "SIGSTOP");
    await handle.seen(/^2 /m);
    expect(isAlive(victim)).toBe(false);
    expect(await handle.done).toEqual(survived(""));
  });

  test("a process that is continued in time goes on", async () => {
    const { handle, victim } = await started();
    for (let k = 0; k < 5; k++) {
      process.kill(victim, "SIGSTOP");
      await delay(150);
      process.kill(victim, "SIGCONT");
      await delay(20);
    }
    expect([isAlive(victim), handle.stderr]).toEqual([true, ""]);
    process.kill(victim, "SIGKILL");
    expect(await handle.done).toEqual(survived("was killed"));
  });
});

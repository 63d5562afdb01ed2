import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createCertificate } from "../support/certificate.js";
import { CENSUS, cluster, TOKEN } from "./cluster.js";
import { cli, pidsOf, run, SHOW_PIDS } from "./support.js";

test.each(["-n 1", "-n 1 --rank 0 --size 1"])("the token is kept from the program: %s", async (flags) => {
  const { stdout } = await run(flags, "console.log(process.env.COARRAY_TOKEN);", { env: { COARRAY_TOKEN: "secret" } });
  expect(stdout).toBe("undefined\n");
});

test("ranks start in any order, placed by the environment as in Kubernetes, and all exit with the job's code", async () => {
  const { cwd, address } = await cluster(3, `${CENSUS} world.sync(); if (image === 1) coarray.errorStop(9); for (;;);`);
  writeFileSync(join(cwd, "token"), `${TOKEN}\n`);
  const env = { COARRAY_SIZE: "3", COARRAY_ADDRESS: address, COARRAY_TOKEN_FILE: "token" };
  const ranks = [2, 1, 0].map((rank) =>
    cli(["run", "-n", 4, "main.ts"], { cwd, env: { ...env, JOB_COMPLETION_INDEX: rank } }),
  );
  const silent = { code: 9, stdout: "", stderr: "" };
  expect(await Promise.all(ranks.map(({ done }) => done))).toEqual([silent, silent, { ...silent, stdout: "4 3 10\n" }]);
});

test("a wrong token and a wrong image count are turned away, and the job still starts", async () => {
  const { rank } = await cluster(
    2,
    `${CENSUS} if (process.env.COARRAY_TOKEN) throw Error("the program sees the token");`,
  );
  const first = rank(0);
  expect(await rank(1, [], "another").done).toMatchObject({ code: 1, stderr: expect.stringContaining("wrong secret") });
  expect(await rank(1, ["-n", 3]).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has 2 images in 2 processes"),
  });
  expect((await rank(1).done).code).toBe(0);
  const { code, stdout, stderr } = await first.done;
  expect([code, stdout, stderr]).toEqual([0, "2 2 3\n", expect.stringMatching(/refused a connection.*wrong secret/)]);
  expect(stderr).not.toContain(TOKEN);
});

test("a process that never joins is named, and so is a missing process 0", async () => {
  const [one, other] = [await cluster(2, ""), await cluster(2, "")];
  const results = await Promise.all([
    one.rank(0, ["--join-timeout", 0.5]).done,
    other.rank(1, ["--join-timeout", 0.5]).done,
  ]);
  expect(results).toMatchObject([
    { code: 1, stderr: "coarray: process 1 did not join within 0.5 s\n" },
    {
      code: 1,
      stderr: expect.stringMatching(/^coarray: process 1 could not reach process 0 within 0.5 s: .*127\.0\.0\.1/),
    },
  ]);
});

test("the others end when process 0 is killed", async () => {
  const { rank } = await cluster(2, `${SHOW_PIDS} for (;;);`);
  const [first, second] = [rank(0), rank(1)];
  await pidsOf(first);
  first.child.kill("SIGKILL");
  expect(await second.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("lost its connection to the job"),
  });
});

describe("wss://", () => {
  test("carries a job, and a certificate that is not trusted is refused", async () => {
    const { cwd, rank } = await cluster(2, CENSUS);
    for (const name of ["job", "other"]) {
      const { key, cert } = createCertificate("coarray");
      writeFileSync(join(cwd, `${name}.key`), key);
      writeFileSync(join(cwd, `${name}.pem`), cert);
    }
    const tls = (name) =>
      `--transport websocket --tls-cert ${name}.pem --tls-key ${name}.key --tls-name coarray`.split(" ");
    const first = rank(0, tls("job"));
    expect(await rank(1, tls("other")).done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/wss:.*certificate/),
    });
    expect((await rank(1, tls("job")).done).code).toBe(0);
    expect(await first.done).toMatchObject({ code: 0, stdout: "2 2 3\n" });
  });
});

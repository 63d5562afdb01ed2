import { describe, expect, test } from "vitest";
import { coarray, compile, needsClang, overSockets, save } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";
import { linesIn } from "./support.js";

const check = (program, processes = 1) =>
  coarray(["run", "--timeout", 50, "--check", ...`-n 3 --procs ${processes}`.split(" "), program]);

/** PE 0 runs line 5 and PE 1 line 6; both are given as one line each. */
const inC = (...cases) => `#include <shmem.h>
#include <string.h>
volatile long sink; int main(void) { shmem_init(); int me = shmem_my_pe(); shmem_ctx_t ctx; shmem_ctx_create(0, &ctx); shmem_ctx_t near; shmem_team_create_ctx(SHMEM_TEAM_SHARED, 0, &near);
${cases
  .map(
    ([
      zero,
      one,
      both = "",
    ]) => `{ static long data[4], flag, lock; static uint64_t signal; long *heap = shmem_calloc(64, 8);
  if (me == 0) { ${zero} } ${both}
  if (me == 1) { ${one} } shmem_ctx_quiet(ctx); shmem_barrier_all(); }`,
  )
  .join("\n")}
shmem_finalize(); }`;

const WAIT = "shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);";
const LOCKED = "shmem_set_lock(&lock); shmem_long_p(data, shmem_long_g(data, 2) + 1, 2); shmem_clear_lock(&lock);";
const BROADCAST = (root) => `shmem_long_broadcast(SHMEM_TEAM_WORLD, heap, data + 1, 1, ${root});`;
const ORDERED = [
  ["shmem_long_p(data, 7, 1); shmem_fence(); shmem_long_p(&flag, 1, 1);", `${WAIT} sink = data[0]; flag = 0;`],
  ["shmem_long_p(heap, 7, 1); shmem_fence(); shmem_long_atomic_inc(&flag, 1);", `${WAIT} sink = heap[0];`],
  [
    "shmem_long_p(data, 7, 2); shmem_quiet(); shmem_long_atomic_set(&flag, 1, 1);",
    `${WAIT} sink = shmem_long_g(data, 2);`,
  ],
  ["data[1] = 7; shmem_long_p(&flag, 1, 1);", `${WAIT} sink = shmem_long_g(data + 1, 0);`],
  [
    "shmem_long_put_signal(heap, data, 4, &signal, 1, SHMEM_SIGNAL_ADD, 1);",
    "shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1); sink = heap[3];",
  ],
  [LOCKED, LOCKED],
  ["shmem_ctx_long_p(ctx, data, 7, 1);", "sink = data[0];", "shmem_barrier_all();"],
  [
    `shmem_long_put_signal_nbi(data, heap, 1, &signal, 1, SHMEM_SIGNAL_SET, 1); ${WAIT} heap[0] = 1;`,
    "shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1); shmem_long_p(&flag, 1, 0);",
  ],
  [
    "shmem_long_put_signal_nbi(heap, data, 1, &signal, 1, SHMEM_SIGNAL_SET, 1); shmem_long_atomic_inc(data, 2); shmem_long_atomic_inc(data, 2);",
    "",
  ],
  ["shmem_long_atomic_inc(&flag, 1);", `${WAIT} flag = 0;`],
  ["shmem_ctx_long_p(ctx, data, 7, 1); shmem_ctx_quiet(ctx); shmem_long_p(&flag, 1, 1);", `${WAIT} sink = data[0];`],
  [
    "shmem_ctx_long_p(ctx, data, 7, 1); shmem_ctx_fence(ctx); shmem_ctx_long_p(ctx, &flag, 1, 1);",
    `${WAIT} sink = data[0]; flag = 0;`,
  ],
  ["shmem_long_p(data, 7, 1); shmem_quiet();", "sink = data[0];", "shmem_sync_all();"],
  ["data[0] = 1;", "sink = shmem_long_g(data, 0) + heap[0];", `${BROADCAST(0)} data[1] = 1;`],
  ["long own[2]; shmem_long_get_nbi(own, data, 2, 1); shmem_quiet(); sink = own[1];", ""],
  [
    "long own[2] = {1}; shmem_long_put_nbi(data, own, 2, 1); sink = *(volatile long *)own; shmem_quiet(); *(volatile long *)own = 2;",
    "",
  ],
  ["shmem_long_get_nbi(heap, data, 2, 1);", "data[0] = 1; sink = shmem_long_g(heap, 0);", "shmem_barrier_all();"],
  ["shmem_long_p(data, 7, 1);", "data[1] = 1;"],
  [
    "shmem_long_p(data, 7, 1); shmem_fence(); shmem_long_p(data, 8, 1); shmem_fence(); shmem_long_atomic_fetch(data, 1);",
    "",
  ],
  ["shmem_long_g(data, 1); shmem_long_p(data, 7, 1); shmem_quiet(); sink = shmem_long_g(data, 1);", ""],
  [
    `shmem_long_p(&flag, 1, 1); ${WAIT} shmem_long_p(&flag, 2, 1);`,
    "shmem_long_wait_until(&flag, SHMEM_CMP_GE, 1); shmem_long_p(&flag, 1, 0);",
  ],
  ["shmem_ctx_long_atomic_inc(ctx, data, 2);", "shmem_ptrdiff_atomic_inc(data, 2);"],
];
const RACY = [
  ["shmem_long_p(data, 7, 1);", "sink = data[0];"],
  ["sink = shmem_long_g(heap + 40, 1);", "memset(heap, 1, 400);"],
  // No fence; and a fence orders only the puts to one PE.
  ["shmem_long_p(data, 7, 1); shmem_long_p(&flag, 1, 1);", `${WAIT} sink = data[0];`],
  ["shmem_long_p(data, 7, 1); shmem_long_atomic_set(&flag, 1, 1);", `${WAIT} sink = data[0];`],
  ["shmem_long_p(data, 7, 2); shmem_fence(); shmem_long_p(&flag, 1, 1);", `${WAIT} sink = shmem_long_g(data, 2);`],
  ["shmem_long_p(data, 7, 1);", "shmem_long_put(heap, data, 4, 2);"],
];
/** The runtime orders these, and OpenSHMEM does not promise to. */
const UNPROMISED = [
  ["shmem_long_p(data, 7, 1);", "sink = data[0];", "shmem_sync_all();"],
  ["shmem_long_p(data, 7, 1);", "sink = data[0];", "shmem_long_sum_reduce(SHMEM_TEAM_WORLD, heap, heap + 1, 1);"],
  ["data[0] = 1;", "sink = shmem_long_g(data, 0);", BROADCAST(1)],
  ["shmem_ctx_long_p(ctx, data, 7, 1); shmem_quiet(); shmem_long_p(&flag, 1, 1);", `${WAIT} sink = data[0];`],
  ["shmem_long_p(data, 7, 1); shmem_ctx_quiet(ctx); shmem_long_p(&flag, 1, 1);", `${WAIT} sink = data[0];`],
  ["shmem_long_get_nbi(heap, data, 1, 1); shmem_fence(); shmem_long_p(&flag, 1, 1);", `${WAIT} data[0] = 1;`],
];
/** The same within PE 0. */
const OWN = [
  ["shmem_long_get_nbi(heap, data, 1, 1);", "} if (me == 0) { sink = *(volatile long *)heap;"],
  ["shmem_long_get_nbi(heap, data, 1, 1);", "} if (me == 0) { sink = *(volatile long *)heap;", "shmem_sync_all();"],
  ["shmem_long_put_nbi(data, heap, 1, 1); shmem_fence();", "} if (me == 0) { heap[0] = 1;"],
  ["shmem_long_p(data, 7, 1);", "} if (me == 0) { shmem_long_p(data, 8, 1);"],
  ["shmem_long_p(data, 7, 1); shmem_fence();", "} if (me == 0) { sink = shmem_long_g(data, 1);"],
];

const ATOMICS = [
  ["shmem_long_atomic_add(heap, 1, 2);", "shmem_longlong_atomic_add((long long *)heap, 1, 2);"],
  ["shmem_long_atomic_add(data, 1, 1);", "sink = data[0];", "shmem_sync_all();"],
  ["shmem_long_atomic_fetch_add_nbi(heap, data, 1, 1);", "} if (me == 0) { sink = *(volatile long *)heap;"],
  ["shmem_long_atomic_add(heap, 1, 2);", "shmem_int_atomic_add((int *)heap, 1, 2);"],
  ["shmem_long_atomic_set(heap, 1, 2);", "} if (me == 0) { shmem_float_atomic_set((float *)heap, 1, 2);"],
  ["shmem_long_atomic_inc(heap, 1);", "shmem_ctx_long_atomic_inc(near, heap, shmem_team_my_pe(SHMEM_TEAM_SHARED));"],
  ["shmem_long_get_nbi(heap, data, 1, 1); shmem_fence();", "} if (me == 0) { shmem_long_atomic_inc(data, 1);"],
];

/** Loop nests, which a module follows by itself. Each reads `heap[last]` last, and never `heap[gap]`. */
const NESTS = [
  ["for (i = 0; i < 7; i++) for (j = 0; j < 5; j++) sink = at[8 * i + j];", 52, 45],
  ["for (i = 7; i > 0; i--) for (j = 4; j >= 0; j--) sink = at[8 * i + j];", 8, 7],
  ["for (j = 0; j < 7; j++) for (i = 0; i < 6; i++) sink = at[8 * i + j];", 46, 47],
  ["for (i = 0; i < 7; i++) for (j = 0; j < (i < 6 ? 5 : 3); j++) sink = at[8 * i + j];", 50, 51],
  ["for (i = 0; i < 7; i++) for (j = 0; j < (i < 6 ? 5 : 7); j++) sink = at[8 * i + j];", 54, 45],
  ["for (i = 0; i < 7; i++) for (j = 0; j < (i == 5 ? 2 : 5); j++) sink = at[8 * i + j];", 52, 42],
  ["for (i = 0; i < 7; i++) for (j = 0; j < (i < 6 ? 4 : 6); j++) sink = at[3 * j];", 15, 14],
].map(([nest, last, gap]) => ({ nest: `volatile int i, j; volatile long *at = heap; ${nest}`, last, gap }));
ORDERED.push(...NESTS.map(({ nest, gap }) => [`shmem_long_p(heap + ${gap}, 7, 1);`, nest]));
const LOOPS = NESTS.map(({ nest, last }) => [`shmem_long_p(heap + ${last}, 7, 1);`, nest]);

const modules = {};
const compiled = (name, cases) => (modules[name] ??= compile("cc", save(`${name}.c`, inC(...cases))));

describe.runIf(needsClang()).each([1, 3, overSockets(3)])("OpenSHMEM C in %s processes", (processes) => {
  test("flags, signals and locks order accesses", async () => {
    expect(await check(await compiled("ordered", ORDERED), processes)).toMatchObject({ code: 0, stderr: "" });
  });

  test.each(Object.entries({ racy: RACY, unpromised: UNPROMISED, own: OWN, atomic: ATOMICS }))(
    "%s accesses are races, at both lines",
    async (name, cases) => {
      const { code, stderr } = await check(await compiled(name, cases), processes);
      expect(linesIn(stderr)).toEqual(cases.map((_, k) => `${5 + 3 * k} ${6 + 3 * k}`).sort());
      expect(code).toBe(1);
    },
  );
});

test.runIf(needsClang())("the last access of a loop nest is seen", async () => {
  const { stderr } = await check(await compiled("loops", LOOPS));
  expect(linesIn(stderr)).toEqual(LOOPS.map((_, k) => `${5 + 3 * k} ${6 + 3 * k}`).sort());
});

test.runIf(needsFortran())("Fortran is checked, with its own numbers for images", async () => {
  const source = (between) => `program p
  use iso_fortran_env
  type(event_type) :: ready[*]
  integer :: a(4)[*], b[*]
  a = 0; b = 0; sync all
  if (this_image() == 1) a(2)[2] = 7
  ${between[0]}
  if (this_image() == 2) print *, a(2)
  if (this_image() == 3) b = 5
  ${between[1]}
  if (this_image() == 1) print *, b[3]
end`;
  const event = "if (this_image() == 1) event post (ready[2]); if (this_image() == 2) event wait (ready)";
  const pair = "if (this_image() /= 2) sync images (4 - this_image())";
  expect(await check(save("ordered.f90", source([event, pair])))).toMatchObject({ code: 0, stderr: "" });
  const { code, stderr } = await check(save("racy.f90", source(["", ""])));
  expect([code, linesIn(stderr)]).toEqual([1, ["11 9", "6 8"]]);
  expect(stderr).toContain("data race: a(2) on image 2");
  expect(stderr).toContain("data race: b on image 3");
  expect(stderr).toMatch(/on image 2, .*\n {2}image 1 .*racy.f90:6\n {2}image 2 +load .*racy.f90:8/);
});

test("AssemblyScript is checked, with the names of its coarrays", async () => {
  const source = `import { init } from "coarray";
const world = init(), a = world.allocate<f64>([2, 4], { name: "a" });
if (world.image == 0) a.on(1).put(a);
if (world.image == 1) console.log(a.local[6].toString());`;
  const { code, stderr } = await check(await compile("build", save("racy.ts", source)));
  expect([code, linesIn(stderr)]).toEqual([1, ["3 4"]]);
  expect(stderr).toContain("element [1, 2] of a on image 1");
});

test.runIf(needsClang())("barriers order accesses though image 0 starts long after the others", async () => {
  const late = `const { workerData } = require("node:worker_threads");
if (workerData?.image === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000);`;
  const source = `#include <shmem.h>
long cell; volatile long sink;
int main(void) { shmem_init();
  for (int k = 0; k < 500; k++) {
    cell = k; shmem_barrier_all();
    sink = shmem_g(&cell, (shmem_my_pe() + k) % shmem_n_pes()); shmem_barrier_all();
  }
  shmem_finalize(); }`;
  const program = await compile("cc", save("late.c", source));
  const env = { NODE_OPTIONS: `--require ./${save("late.cjs", late)}` };
  const result = await coarray(["run", "--timeout", 50, "--check", "-n", 6, program], { env });
  expect(result).toMatchObject({ code: 0, stderr: "" });
});

// Misuses of MPI that lie in how two calls stand to each other.

import { describe, expect, test } from "vitest";
import { coarray, compile, needsClang, overSockets, save } from "../abi/support.js";

/** Case `k` is on line `FIRST + k`, and three ranks run it. */
const FIRST = 15;
const inC = (cases) => `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define W MPI_COMM_WORLD
#define ON(rank) if (me == rank)
#define TO(rank, tag) 0, 0, MPI_INT, rank, tag, W
#define FROM(rank, tag) TO(rank, tag), MPI_STATUS_IGNORE
#define PUT(rank) MPI_Put(&me, 1, MPI_INT, rank, me, 1, MPI_INT, win)
#define OVER(memory) MPI_Win_create(memory, 16, 4, MPI_INFO_NULL, W, &win)
int me, cells[4]; MPI_Win win; MPI_Request r[2]; MPI_Message held;
__attribute__((noinline)) void pass(void *data) { MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_SELF); }
__attribute__((noinline)) void lend(int frees) { int local[4]; OVER(local); if (frees) MPI_Win_free(&win); }
int drop(MPI_Win w, int key, void *block, void *state) { free(block); return 0; } int main(void) { MPI_Init(0, 0); MPI_Comm_rank(W, &me);
${cases.map((calls) => `{ ${calls} } MPI_Barrier(W);`).join("\n")}
MPI_Finalize(); }`;

function check(name, cases, processes = 1) {
  const program = save(`${name}.c`, inC(cases));
  const placement = `-n 3 --procs ${processes}`.split(" ");
  return coarray(["run", "--timeout", 50, "--check", ...placement, program]);
}

/** The blocks that were freed under a window, with their cases. */
const warningsIn = (text) =>
  [...text.matchAll(/(\w+) is freed before the window[^]*?\.c:(\d+)/g)]
    .map(([, name, line]) => `${name} ${line - FIRST}`)
    .sort();

/** Each report as its title, and then its calls with the cases that they are in. */
async function reportsOf(name, cases, processes) {
  const { code, stderr } = await check(name, cases, processes);
  expect(warningsIn(stderr)).toEqual([]);
  const reports = [...stderr.matchAll(/^(\w.*)((?:\n {2}rank .*)+)/gm)].map(([, title, rows]) => {
    const calls = [...rows.matchAll(/rank \d +(\w+) .*:(\d+)/g)].map(([, call, line]) => `${call} ${line - FIRST}`);
    return [title.replace("misuse of MPI: ", ""), ...calls].join(", ");
  });
  expect(code, stderr).toBe(reports.length > 0 ? 1 : 0);
  return reports.sort();
}

const WAIT = "MPI_Wait(r, MPI_STATUS_IGNORE);";
const WAIT_BOTH = "MPI_Waitall(2, r, MPI_STATUSES_IGNORE);";

describe.runIf(needsClang())("a ready send", () => {
  const afterPosting = (order) => `ON(1) MPI_Irecv(TO(0, 0), r); ${order} ON(0) MPI_Rsend(TO(1, 0)); ON(1) ${WAIT}`;

  test.each([1, overSockets(3)])("may follow its receive by any order, in %s processes", async (processes) => {
    const cases = [
      afterPosting("MPI_Barrier(W);"),
      afterPosting("MPI_Ibarrier(W, r + 1); MPI_Wait(r + 1, MPI_STATUS_IGNORE);"),
      afterPosting("MPI_Bcast(cells, 1, MPI_INT, 1, W);"),
      afterPosting(
        "ON(1) MPI_Send(TO(2, 1)); ON(2) MPI_Recv(FROM(1, 1)), MPI_Send(TO(0, 1)); ON(0) MPI_Recv(FROM(2, 1));",
      ),
      afterPosting("ON(0) MPI_Ssend(TO(1, 1)); ON(1) MPI_Recv(FROM(0, 1));"),
      `MPI_Irecv(TO(me, 0), r); MPI_Irsend(TO(me, 0), r + 1); ${WAIT_BOTH}`,
      "MPI_Rsend(TO(MPI_PROC_NULL, 0)); ON(0) MPI_Send(TO(1, 0)); ON(1) MPI_Recv(FROM(0, 0));",
      // Rank 1 relies on the first wildcard, and rank 2, which relies on the second, takes the first.
      `ON(0) { for (int k = 0; k < 2; k++) MPI_Irecv(TO(MPI_ANY_SOURCE, 0), r + k), MPI_Send(TO(k + 1, 1)); ${WAIT_BOTH} } ` +
        `else MPI_Recv(FROM(0, 1)); ON(2) MPI_Rsend(TO(0, 0)), fclose(fopen("taken", "w")); ` +
        `ON(1) { while (remove("taken")) {} MPI_Rsend(TO(0, 0)); }`,
    ];
    expect(await reportsOf("ready", cases, processes)).toEqual([]);
  });

  test("is reported if nothing puts it after its receive", async () => {
    const cases = [
      afterPosting(""),
      afterPosting("MPI_Bcast(cells, 1, MPI_INT, 0, W);"),
      `ON(0) MPI_Irsend(TO(1, 0), r); MPI_Barrier(W); ON(0) ${WAIT} ON(1) MPI_Recv(FROM(MPI_ANY_SOURCE, 0));`,
      `ON(0) { MPI_Rsend_init(TO(1, 0), r); MPI_Start(r); ${WAIT} MPI_Request_free(r); } ON(1) MPI_Recv(FROM(0, 0));`,
      "ON(0) MPI_Rsend(TO(1, 0)); ON(1) MPI_Mprobe(0, 0, W, &held, MPI_STATUS_IGNORE), MPI_Mrecv(0, 0, MPI_INT, &held, MPI_STATUS_IGNORE);",
      // Were a ready send made to wait, as a standard one is, this would be a deadlock that hides the cause.
      "MPI_Rsend(TO(me, 0)); MPI_Recv(FROM(me, 0));",
    ];
    const calls = [
      "MPI_Irsend 2, MPI_Recv 2",
      "MPI_Rsend 0, MPI_Irecv 0",
      "MPI_Rsend 1, MPI_Irecv 1",
      "MPI_Rsend 4",
      "MPI_Rsend 5, MPI_Recv 5",
      "MPI_Start 3, MPI_Recv 3",
    ];
    expect(await reportsOf("early", cases)).toEqual(
      calls.map((it) => `a ready send may start before its receive is posted, ${it}`),
    );
  });
});

describe.runIf(needsClang())("a lock between two fences", () => {
  const FENCE = "MPI_Win_fence(0, win);";
  const fenced = (calls) => `OVER(cells); ${FENCE} ${calls} ${FENCE} MPI_Win_free(&win);`;
  const locked = (rank) =>
    `MPI_Win_lock(MPI_LOCK_SHARED, ${rank}, 0, win), PUT(${rank}), MPI_Win_unlock(${rank}, win);`;
  const LOCK_ALL = "MPI_Win_lock_all(0, win), MPI_Win_unlock_all(win);";

  test("is allowed where no call of the fence's epoch reaches its target", async () => {
    const cases = [
      fenced(locked(1)),
      fenced(`ON(0) PUT(1); ON(2) ${locked(0)}`),
      fenced(`ON(0) PUT(1); ${FENCE} ON(2) ${locked(1)} ${FENCE} ON(1) PUT(1);`),
      fenced(`MPI_Win first = win; ON(0) PUT(1); ${fenced(LOCK_ALL)} win = first;`),
    ];
    expect(await reportsOf("unexposed", cases)).toEqual([]);
  });

  test.each([1, overSockets(3)])("is reported where another rank's does, in %s processes", async (processes) => {
    const cases = [
      fenced(`ON(0) PUT(1); MPI_Barrier(W); ON(2) ${locked(1)}`),
      fenced(`ON(1) ${locked(1)} MPI_Barrier(W); ON(0) PUT(1);`),
      fenced(`ON(0) PUT(1); MPI_Barrier(W); ON(2) ${LOCK_ALL}`),
      fenced(`ON(2) ${LOCK_ALL} MPI_Barrier(W); ON(0) PUT(1);`),
    ];
    expect(await reportsOf("exposed", cases, processes)).toEqual(
      ["lock", "lock", "lock_all", "lock_all"].map(
        (lock, k) => `a window is locked while the epoch of a fence exposes it, MPI_Win_${lock} ${k}, MPI_Put ${k}`,
      ),
    );
  });
});

describe.runIf(needsClang())("a window's memory", () => {
  const FREE = "MPI_Win_free(&win);";

  test("may end with the window, or after it", async () => {
    const cases = [
      "lend(1);",
      `int outer[4]; OVER(outer); MPI_Win first = win; lend(1); win = first; ${FREE}`,
      `int *block = malloc(16), *volatile other = malloc(16); OVER(block); free(other); ${FREE} free(block);`,
      `int *block = malloc(16); MPI_Win_create(block, 0, 4, MPI_INFO_NULL, W, &win); free(block); ${FREE}`,
      `int *block = malloc(16), key; OVER(block); MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, drop, &key, 0); MPI_Win_set_attr(win, key, block); ${FREE}`,
    ];
    expect(await reportsOf("lasting", cases)).toEqual([]);
  });

  test("is reported if its function returns first", async () => {
    expect(await reportsOf("outlived", [`lend(0); ${FREE}`])).toEqual([
      "a window outlives its memory: the function that declares local has returned, MPI_Win_create -2",
    ]);
  });

  test("gets a warning if it is freed first", async () => {
    const cases = [
      `int *block = malloc(32); OVER(block + 2); free(block); ${FREE}`,
      `int *special; MPI_Alloc_mem(16, MPI_INFO_NULL, &special); OVER(special); MPI_Free_mem(special); ${FREE}`,
      `int *grown = malloc(16); OVER(grown); void *volatile next = malloc(16); next = realloc(grown, 1 << 20); ${FREE}`,
    ];
    const { code, stderr } = await check("freed", cases);
    expect([code, warningsIn(stderr)], stderr).toEqual([0, ["block 0", "grown 2", "special 1"]]);
  });
});

describe.runIf(needsClang())("a buffer on the stack", () => {
  const cast = (buffer, type, count = 4) => `MPI_Bcast(${buffer}, ${count}, MPI_${type}, 0, MPI_COMM_SELF);`;

  test("is not held against a variable that has its room at another time", async () => {
    const cases = [
      `double before[4]; ${cast("before", "DOUBLE")}`,
      cast("(int[8]){me}", "INT", 8),
      `long double wide[2]; memset(wide, 0, sizeof wide); wide[0] = me; ${cast("wide", "LONG_DOUBLE", 2)}`,
      `float unused[8]; ${cast("(int[8]){me}", "INT", 8)} ${cast("unused", "FLOAT")}`,
      `} double after[4]; { ${cast("after", "DOUBLE")}`,
    ];
    expect(await reportsOf("sharing", cases)).toEqual([]);
  });

  test("is not excused by a variable whose line is that of a call in a file with a longer name", async () => {
    const file = (name, text) => save(name, `#include <mpi.h>\n#line 1 "${name}"\n${text}`);
    const helper = file("data.c", "\n\nvoid pass(void *data) { MPI_Bcast(data, 8, MPI_INT, 0, MPI_COMM_SELF); }");
    const main = file(
      "a.c",
      `void pass(void *); int main(void) { MPI_Init(0, 0);
      { double wide[4]; pass(wide); }
      { int fits[8]; pass(fits); }
      MPI_Finalize(); }`,
    );
    const { stderr } = await coarray(["run", "--check", "-n", 1, await compile("cc", "-O2", main, helper)]);
    expect(stderr).toContain("the buffer is given as MPI_INT, and wide is declared as double");
  });

  test("is held against its own variable, also from a function that it is passed to", async () => {
    const cases = [
      `double first[4]; ${cast("first", "DOUBLE")}`,
      `float second[8]; ${cast("second", "INT")}`,
      "short third[16]; pass(third);",
      `char fourth[64]; ON(0) { char roomy[128]; ${cast("roomy", "CHAR", 128)} } else ${cast("fourth", "CHAR", 128)}`,
    ];
    expect(await reportsOf("own", cases)).toEqual([
      "128 MPI_CHAR take 128 bytes, and fourth has room for 64, MPI_Bcast 3",
      "the buffer is given as MPI_INT, and second is declared as float, MPI_Bcast 1",
      "the buffer is given as MPI_INT, and third is declared as short, MPI_Bcast -3",
    ]);
  });
});

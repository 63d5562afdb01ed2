import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { coarray, compile, folder, needsClang, overSockets, save } from "../abi/support.js";
import { linesIn, titlesIn } from "./support.js";

/** Rank 0 runs line 7 and rank 1 line 8, each case three lines after the last. `data` lies in the window `win`. */
const inC = (cases) => `#include <mpi.h>
#include <stdlib.h>
#define W MPI_COMM_WORLD
volatile int sink; int main(void) { MPI_Init(0, 0); int me; MPI_Comm_rank(W, &me); MPI_Group all, zero, one; MPI_Comm_group(W, &all);
MPI_Group_incl(all, 1, (int[]){0}, &zero); MPI_Group_incl(all, 1, (int[]){1}, &one); MPI_Request r[2]; MPI_Win win; MPI_Status status;
${cases
  .map(
    ([
      zero,
      one,
      both = "",
    ]) => `{ int *data, *block, own[4] = {1}; MPI_Win_allocate(32, 4, MPI_INFO_NULL, W, &data, &win); data[0] = data[1] = 0; MPI_Barrier(W);
  if (me == 0) { ${zero} } ${both}
  if (me == 1) { ${one} } MPI_Win_free(&win); }`,
  )
  .join("\n")}
MPI_Group_free(&all); MPI_Group_free(&zero); MPI_Group_free(&one); MPI_Finalize(); }`;

const call = (name, rank, { from = "own", type = "MPI_INT", at = 0, more = "win" } = {}) =>
  `MPI_${name}(${from}, 1, ${type}, ${rank}, ${at}, 1, ${type}, ${more});`;
const [PUT, GET] = ["Put", "Get"].map((name) => (rank, options) => call(name, rank, options));
const ADD = (rank, options) => call("Accumulate", rank, { more: "MPI_SUM, win", ...options });
const [LOCK, UNLOCK] = ["MPI_Win_lock_all(0, win);", "MPI_Win_unlock_all(win);"];
const passive = (calls) => `${LOCK} ${calls} ${UNLOCK}`;
const alone = (calls) => `MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win); ${calls} MPI_Win_unlock(1, win);`;
const message = (name, rank, { from = "own + 3", tag = 0, more = "" } = {}) =>
  `MPI_${name}(${from}, 1, MPI_INT, ${rank}, ${tag}, W${name === "Recv" ? ", MPI_STATUS_IGNORE" : more});`;
const [SEND, RECEIVE] = [message("Send", 1), message("Recv", 0)];
const WAIT = (k) => `MPI_Wait(r + ${k}, MPI_STATUS_IGNORE);`;
const POLL = `do { MPI_Fetch_and_op(0, own, MPI_INT, 1, 1, MPI_NO_OP, win); MPI_Win_flush_local(1, win); } while (!own[0]);`;
const ACCESS = `MPI_Win_start(one, 0, win); ${PUT(1)} MPI_Win_complete(win);`;
const [POST, EXPOSED] = ["MPI_Win_post(zero, 0, win);", "MPI_Win_wait(win);"];
const BCAST = (root) => `MPI_Bcast(own + 3, 1, MPI_INT, ${root}, W);`;
const REDUCE = (root) => `MPI_Reduce(own + 2, own + 3, 1, MPI_INT, MPI_SUM, ${root}, W);`;
const SWAP = (type, at) =>
  `MPI_Sendrecv(own, 1, ${type}, me, 0, own + ${at}, 1, ${type}, me, 0, W, MPI_STATUS_IGNORE);`;
const [TO_TWO, ANY] = [message("Send", 2), "MPI_ANY_SOURCE"];
const FROM = (source) => `MPI_Recv(own, 1, MPI_INT, ${source}, 0, W, &status);`;
const LOAD = "sink = data[0];";
/** The second line is rank 0's too. */
const next = (calls) => `} if (me == 0) { ${calls}`;

const ORDERED = [
  [passive(PUT(1)), LOAD, "MPI_Barrier(W);"],
  ["} MPI_Win_fence(0, win); if (me == 0) {" + PUT(1), LOAD, "MPI_Win_fence(0, win); own[0] = 2;"],
  [alone(PUT(1)), alone(LOAD)],
  [passive(`${PUT(1)} MPI_Win_flush(1, win); ${GET(1)} MPI_Win_flush_local(1, win); sink = own[0]; ${PUT(1)}`), ""],
  [passive(PUT(1)) + SEND, RECEIVE + LOAD],
  [passive(PUT(1)) + SEND, `MPI_Probe(0, 0, W, MPI_STATUS_IGNORE); ${LOAD} ${RECEIVE}`],
  [message("Ssend", 1) + passive(PUT(1)), LOAD + RECEIVE],
  [
    SEND + passive(PUT(1)) + SEND,
    [0, 1].map((k) => message("Irecv", 0, { from: `own + ${k}`, more: `, r + ${k}` })).join("") +
      WAIT(1) +
      LOAD +
      WAIT(0),
  ],
  [ACCESS + "own[0] = 2;", POST + EXPOSED + LOAD],
  [passive(ADD(2) + ADD(2)), passive(ADD(2))],
  [passive(`${PUT(1)} MPI_Win_flush(1, win); ${ADD(1, { at: 1 })}`), passive(`${POLL} ${LOAD} data[1] = 0;`)],
  [passive(`${call("Rget", 1, { more: "win, r" })} ${WAIT(0)} sink = own[0]; ${PUT(1)}`), ""],
  [passive(`${call("Rput", 1, { more: "win, r" })} MPI_Win_flush(1, win); own[0] = 2; ${WAIT(0)}`), ""],
  [passive(PUT(1)), LOAD, BCAST(0)],
  [passive(PUT(1)), LOAD, REDUCE(1)],
  [`${message("Isend", 1, { more: ", r" })} sink = own[3]; ${WAIT(0)} own[3] = 2;`, RECEIVE],
  ["", "", `MPI_Ialltoall(MPI_IN_PLACE, 0, MPI_INT, own, 1, MPI_INT, W, r); ${WAIT(0)}`],
  ["", "", `MPI_Iallreduce(MPI_IN_PLACE, own, 2, MPI_INT, MPI_SUM, W, r); ${WAIT(0)}`],
  // A cancelled send leaves the next one with its envelope to order the put.
  [
    `${message("Issend", 1, { more: ", r" })} MPI_Cancel(r); ${WAIT(0)} } MPI_Barrier(W); if (me == 0) { ${passive(PUT(1))} ${SEND}`,
    RECEIVE + LOAD,
  ],
  // The rows of a matrix alternate between the two buffers of one call.
  [
    "",
    "",
    `MPI_Datatype odd; MPI_Type_vector(2, 1, 2, MPI_INT, &odd); MPI_Type_commit(&odd); ${SWAP("odd", 1)} MPI_Type_free(&odd);`,
  ],
  // A wildcard leaves the later receive its message, or the program chooses that one to suit.
  [TO_TWO, `${TO_TWO} } if (me == 2) { ${FROM(ANY)} ${FROM(ANY)}`],
  [TO_TWO, `${TO_TWO} } if (me == 2) { ${FROM(ANY)} ${FROM("1 - status.MPI_SOURCE")}`],
  [TO_TWO, `${message("Recv", 2)} ${TO_TWO} } if (me == 2) { ${FROM(ANY)} ${SEND} ${FROM(1)}`],
];
const RACY = [
  [passive(PUT(1)), LOAD],
  [LOCK + PUT(1), `${LOAD} } MPI_Barrier(W); if (me == 0) { ${UNLOCK}`, "MPI_Barrier(W);"],
  [passive(`${PUT(1)} MPI_Win_flush_local(1, win); ${SEND}`), RECEIVE + LOAD],
  [ACCESS + SEND, POST + RECEIVE + LOAD + EXPOSED],
  [passive(ADD(2)), passive(ADD(2, { type: "MPI_LONG" }))],
  [passive(PUT(1) + ADD(1, { at: 1 })), passive(POLL + LOAD)],
  // The runtime orders these, and MPI does not promise to.
  [passive(PUT(1)), LOAD, BCAST(1)],
  [passive(PUT(1)), LOAD, REDUCE(0)],
  [message("Send", 1) + passive(PUT(1)), LOAD + RECEIVE],
];
const EARLY = [
  [LOCK + PUT(1), next(`own[0] = 2; ${UNLOCK}`)],
  [LOCK + GET(1), next(`sink = own[0]; ${UNLOCK}`)],
  [`${LOCK} ${PUT(1)} MPI_Win_flush_local_all(win);`, next(GET(1, { from: "own + 1" }) + UNLOCK)],
  [`${LOCK} ${GET(1)} MPI_Win_flush(2, win);`, next(`sink = own[0]; ${UNLOCK}`)],
  [LOCK + PUT(0), next(LOAD + UNLOCK)],
  [LOCK + call("Rget", 1, { more: "win, r" }), next(`sink = own[0]; ${WAIT(0)} ${UNLOCK}`)],
  [message("Isend", 1, { more: ", r" }), next(`own[3] = 2; ${WAIT(0)} } if (me == 1) { ${RECEIVE}`)],
  [message("Irecv", 1, { more: ", r" }), next(`sink = own[3]; ${WAIT(0)} } if (me == 1) { ${message("Send", 0)}`)],
  ["", `own[3] = 2; } ${WAIT(0)} {`, "MPI_Ibcast(own + 3, 1, MPI_INT, 1, W, r);"],
  [
    message("Isend", 1, { from: "block = calloc(1, 4)", more: ", r" }),
    next(`free(block); ${WAIT(0)} } if (me == 1) { ${RECEIVE}`),
  ],
];

const run = (program, processes, ...flags) =>
  coarray(["run", "--timeout", 50, ...flags, ...`-n 3 --procs ${processes}`.split(" "), program]);
const modules = {};
const compiled = (name, cases) => (modules[name] ??= compile("cc", save(`${name}.c`, inC(cases))));

describe.runIf(needsClang())("MPI", () => {
  test.each([1, overSockets(3)])("epochs, flushes and messages order accesses, in %s processes", async (processes) => {
    expect(await run(await compiled("ordered", ORDERED), processes, "--check")).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    ["racy", 1, RACY],
    ["early", overSockets(3), EARLY],
  ])("%s accesses are races, at both lines, in %s processes", async (name, processes, cases) => {
    const { code, stderr } = await run(await compiled(name, cases), processes, "--check");
    expect(linesIn(stderr)).toEqual(cases.map((_, k) => `${7 + 3 * k} ${8 + 3 * k}`).sort());
    expect(code).toBe(1);
  });

  test("shared memory is checked, and so are buffers and what is left at the end", async () => {
    const source = `#include <mpi.h>
#include <stdatomic.h>
volatile int sink; int main(void) { MPI_Init(0, 0); int me, unit, *mine, *first, item[2] = {0}; MPI_Aint size; MPI_Win win; MPI_Request r;
  MPI_Comm_rank(MPI_COMM_WORLD, &me); MPI_Win_allocate_shared(me ? 0 : 16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
  MPI_Win_shared_query(win, 0, &size, &unit, &first);
  if (me == 1) { first[0] = 1; atomic_fetch_add((atomic_int *)first + 1, 1); first[2] = 1; }
  if (me == 2) { while (!atomic_load((atomic_int *)first + 1)); sink = first[0] + first[2]; }
  if (me == 0) MPI_Irecv(item, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, &r);
  if (me == 1) { MPI_Isend(item + 1, 1, MPI_INT, 2, 6, MPI_COMM_WORLD, &r); MPI_Request_free(&r); }
  static double real[4]; long long room[2];
  MPI_Bcast(real, 2, MPI_INT, 0, MPI_COMM_SELF);
  MPI_Bcast(room + 1, 2, MPI_LONG_LONG, 0, MPI_COMM_SELF);
  MPI_Bcast(real, 32, MPI_BYTE, 0, MPI_COMM_SELF); MPI_Bcast(real, 2, MPI_C_DOUBLE_COMPLEX, 0, MPI_COMM_SELF);
  MPI_Finalize(); }`;
    const { code, stderr } = await run(save("shared.c", source), 1, "--check");
    expect(titlesIn(stderr)).toEqual([
      "data race: mine[2] on rank 0",
      expect.stringMatching(/^misuse of MPI: 2 MPI_LONG_LONG\w* take 16 bytes, and room has room for 8$/),
      expect.stringMatching(/^misuse of MPI: a message from rank 1, tag 6.* was never received/),
      "misuse of MPI: the buffer is given as MPI_INT, and real is declared as double",
      expect.stringMatching(/^misuse of MPI: the request of MPI_Irecv.* was never completed/),
      expect.stringMatching(/^misuse of MPI: .*window.* was never freed/),
    ]);
    expect(stderr).toMatch(/never completed.*\n {2}rank 0 +MPI_Irecv .*shared.c:8\n/);
    expect(code).toBe(1);
  });

  test("buffers, epochs, requests and wildcards are checked, and leaks get a warning", async () => {
    const source = `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#define W MPI_COMM_WORLD
#define SELF MPI_COMM_SELF
static int few[2], grid[8], pair[3]; static long wide[2]; static unsigned natural[2];
int main(void) { MPI_Init(0, 0); int me; MPI_Comm_rank(W, &me); MPI_Win win; MPI_Request r; MPI_Datatype column;
  MPI_Type_vector(3, 1, 4, MPI_INT, &column); MPI_Type_commit(&column);
  float *block = malloc(8);
  MPI_Bcast(block, 2, MPI_INT, 0, SELF);
  MPI_Bcast(natural, 2, MPI_INT, 0, SELF); MPI_Bcast(natural, 2, MPI_UINT32_T, 0, SELF); MPI_Bcast(natural, 2, MPI_UNSIGNED, 0, SELF);
  MPI_Bcast(wide, 2, MPI_INT, 0, SELF); MPI_Bcast(wide, 2, MPI_LONG, 0, SELF); MPI_Bcast(wide, 2, MPI_AINT, 0, SELF);
  MPI_Bcast(grid, 1, column, 0, SELF);
  MPI_Scatter(few, 1, MPI_INT, pair, 1, MPI_INT, 0, W);
  MPI_Sendrecv(pair, 2, MPI_INT, 0, 0, pair + 1, 2, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
  MPI_Win_create(grid, 32, 4, MPI_INFO_NULL, W, &win); MPI_Win_fence(0, win); MPI_Get(pair, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_free(&win);
  MPI_Irecv(pair, 1, MPI_INT, 0, 0, SELF, &r); MPI_Request_free(&r); MPI_Send(few, 1, MPI_INT, 0, 0, SELF);
  MPI_Ibarrier(SELF, &r); MPI_Request_free(&r);
  // A file, which the checker does not see, makes the lucky order sure.
  if (me == 0) MPI_Send(0, 0, MPI_INT, 2, 0, W), fclose(fopen("sent", "w"));
  if (me == 1) { while (remove("sent")); MPI_Send(0, 0, MPI_INT, 2, 0, W); }
  if (me == 2) MPI_Recv(0, 0, MPI_INT, MPI_ANY_SOURCE, 0, W, MPI_STATUS_IGNORE), MPI_Recv(0, 0, MPI_INT, 1, 0, W, MPI_STATUS_IGNORE);
  MPI_Finalize(); }`;
    const { code, stderr } = await run(save("misuse.c", source), 1, "--check");
    expect(titlesIn(stderr)).toEqual([
      expect.stringMatching(/^data race: pair\[1\] on rank/),
      "message race: the first receive got a message from rank 0, and could have taken the one from rank 1 that the second needs",
      "misuse of MPI: 1 <vector of MPI_INT> take 36 bytes, and grid has room for 32",
      "misuse of MPI: 3 MPI_INT take 12 bytes, and few has room for 8",
      "misuse of MPI: the buffer is given as MPI_INT, and block is declared as float",
      "misuse of MPI: the buffer is given as MPI_INT, and natural is declared as unsigned int",
      "misuse of MPI: the buffer is given as MPI_INT, and wide is declared as long",
      "misuse of MPI: the request of MPI_Ibarrier is freed, and nothing can tell when it is complete",
      expect.stringMatching(
        /^misuse of MPI: this rank has one-sided calls that are not complete, and the window is freed/,
      ),
    ]);
    expect(stderr).toMatch(/the program has not freed 1 datatype\n/);
    expect(code).toBe(1);
  });

  test("a trace has an arrow from each send to its receive", async () => {
    const file = save("trace.json", "");
    expect(await run(await compiled("ordered", ORDERED), 1, "--trace", file)).toMatchObject({ code: 0 });
    const { traceEvents } = JSON.parse(readFileSync(join(folder, file), "utf8"));
    const [sent, received] = ["s", "f"].map((end) =>
      traceEvents.filter(({ cat, ph }) => cat === "message" && ph === end),
    );
    const arrived = sent.filter(({ id }) => received.some((it) => it.id === id));
    // One send is cancelled.
    expect([arrived.length, received.length]).toEqual([sent.length - 1, sent.length - 1]);
    for (const { id, ts, tid } of arrived)
      expect(received.find((it) => it.id === id && it.tid !== tid).ts).toBeGreaterThanOrEqual(ts);
    const sends = traceEvents.filter(({ cat, name }) => cat === "send" && /send$/i.test(name));
    const routes = [...Array(8).fill([0, 1]), ...Array(3).fill([0, 2]), ...Array(3).fill([1, 2]), [2, 1]];
    expect(sends.map(({ tid, args }) => [tid - 1, args.peer, args.bytes]).sort()).toEqual(
      routes.map((it) => [...it, 4]),
    );
  });
});

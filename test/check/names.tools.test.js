import { expect, test } from "vitest";
import { coarray, compile, needsClang, save } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";
import { titlesIn } from "./support.js";

const check = (program) => coarray(["run", "--timeout", 50, "--check", "-n", 2, program]);

test.runIf(needsClang())("a report names C's variables and quotes its lines, and a use after free is one", async () => {
  const source = `#include <shmem.h>
#include <stdlib.h>
typedef struct { int id; double at[3]; } particle;
double grid[4][5]; static particle cloud[6]; volatile long sink;
__attribute__((noinline)) static void fetch(long *into, long *from) { shmem_long_get_nbi(into, from, 1, 1); }
int main(void) { shmem_init(); int me = shmem_my_pe(); static long count;
  long *heap = shmem_malloc(64 * sizeof *heap), own[4] = {0}, single = 0;
  double (*rows)[8] = shmem_calloc(4, sizeof *rows);
  long *volatile mine; mine = (long *)malloc(80);
  if (me == 0) shmem_p(&grid[2][3], 1.0, 1);
  if (me == 1) sink = grid[2][3];
  shmem_double_p(&cloud[4].at[1], 1, 1);
  shmem_long_p(heap + 9, 1, 1);
  shmem_double_p(&rows[1][2], 1, 1);
  if (me == 0) { fetch(own + 2, &count);
    sink = own[2];
    shmem_long_get_nbi(&single, &count, 1, 1);
    sink = single;
    shmem_long_get_nbi(mine + 3, &count, 1, 1);
    sink = mine[3]; }
  shmem_barrier_all();
  free(mine); sink = (long)malloc(80);
  if (me == 0) sink = mine[5];
  shmem_free(heap);
  if (me == 0) heap[7] = 1;
  if (me == 0) free(mine);
  shmem_finalize(); }`;
  const { code, stderr } = await check(save("named.c", source));
  const races = ["cloud[4].at[1]", "grid[2][3]", "heap[9]", "rows[1][2]"].map((name) => `${name} on image 1`);
  const early = ["mine[3]", "own[2]", "single"].map((name) => `${name} on image 0`);
  const late = ["heap[7]", "mine[0]", "mine[5]"].map((name) => `use after free: ${name}`);
  expect([code, titlesIn(stderr)]).toEqual([
    1,
    [...[...races, ...early].map((it) => `data race: ${it}`), ...late].sort(),
  ]);
  expect(stderr).toMatch(/image 0 +shmem_double_p +if \(me == 0\) shmem_p\(&grid\[2\]\[3\], 1.0, 1\); +named.c:10\n/);
  expect(stderr).toMatch(/image 0 +store .*named.c:25\n +image 0 +shmem_free .*named.c:24\n/);
});

test.runIf(needsFortran())("a report has Fortran's own bounds, and subscripts are checked", async () => {
  const source = `program p
  type t; integer :: a, b; end type
  integer :: a(-2:4, 0:3)[*], b[*]
  type(t) :: c(5)[*]
  complex, allocatable :: z(:)[:]
  integer, pointer :: q(:), r(:)
  allocate (z(10:20)[*], q(5))
  a(-1, 2)[2] = 7
  c(3)[2]%b = 1
  z(12)[1] = 1
  if (this_image() == 1) print *, b[2]
  if (this_image() == 2) b = 1
  q = 1; r => q
  deallocate (q)
  if (this_image() == 1) print *, r(2)
  sync all
  a(4 + this_image(), 1) = 0
end`;
  const { code, stderr } = await check(save("named.f90", source));
  const races = ["a(-1, 2) on image 2", "b on image 2", "c(3) on image 2", "z(12) on image 1"];
  expect(titlesIn(stderr)).toEqual([
    ...races.map((it) => `data race: ${it}`),
    "use after free: byte 4 of a block of 20 bytes",
  ]);
  expect(stderr).toMatch(/Index '\d' of dimension 1 of array 'a' above upper bound of 4/);
  expect(code).not.toBe(0);
});

test.runIf(needsFortran()).each(["use mpi", "use mpi_f08", "include 'mpif.h'"])(
  "with %s, a report names the buffers of MPI while they last",
  async (binding) => {
    const [request, window] = ["Request", "Win"].map((it) => (/f08/.test(binding) ? `type(MPI_${it})` : "integer"));
    const early = (buffer, element) =>
      `call MPI_Irecv(${buffer}, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, e); ${element} = 1\n  call finish()`;
    const source = `module work
  ${binding}
  ${request} :: request
  ${window} :: window
  integer :: e, table(-1:3, 2:4)
  type cell; integer, allocatable :: halo(:); integer :: id; end type
contains
subroutine finish()
  call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, e); call MPI_Wait(request, MPI_STATUS_IGNORE, e)
end
subroutine shaped(part)
  integer :: part(0:)
  ${early("part(2:)", "part(2)")}
end
subroutine sized(rest)
  integer :: rest(*)
  ${early("rest", "rest(1)")}
end
subroutine first()
  integer :: local(3:66)
  ${early("local(5)", "local(5)")}
end
subroutine second()
  integer :: other(64)
  call sized(other(30))
end
subroutine expose()
  integer :: brief(4)
  call MPI_Win_create(brief, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_SELF, window, e)
end
end
use work
  integer :: single, calls = 0
  integer, allocatable :: grid(:, :)
  type(cell) :: cells(2)
  call MPI_Init(e)
  allocate (grid(0:3, -2:2), cells(2)%halo(4:9))
  ${early("table(0, 3)", "table(0, 3)")}
  ${early("grid(1:2, 1)", "grid(1, 1)")}
  ${early("single", "single")}
  ${early("cells(next())%halo", "cells(2)%halo(4)")}
  ${early("cells(1)%id", "cells(1)%id")}
  call shaped(grid(:, 2)); call first(); call second()
  call expose(); call MPI_Win_free(window, e)
  call MPI_Finalize(e)
  print '(i0)', calls
contains
  integer function next(); calls = calls + 1; next = 2; end
end`;
    const flags = ["-fcheck=bounds", "-fno-inline"];
    const program = await compile("fc", save(`buffers-${binding.length}.f90`, source), ...flags);
    const { stdout, stderr } = await coarray(["run", "--timeout", 50, "--check", "-n", 1, program]);
    const names = ["cells%halo(4)", "cells%id", "grid(1, 1)", "local(5)", "part(2)", "single", "table(0, 3)"];
    expect(titlesIn(stderr)).toEqual([
      expect.stringMatching(/^data race: byte \w+ of the program's memory/),
      ...names.map((name) => expect.stringContaining(`data race: ${name} on `)),
      "misuse of MPI: a window outlives its memory: the function that declares it has returned",
    ]);
    expect(stdout).toBe("1\n");
  },
);

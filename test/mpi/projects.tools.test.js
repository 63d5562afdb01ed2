// Build systems find the MPI of `coarray bin`, even beside one that the system has.
import { describe, expect, test } from "vitest";
import { shell } from "../abi/projects.js";
import { needsFortran } from "../fortran/support.js";
import { needs } from "../support/tools.js";

const SLOW = { timeout: 240_000 };
const C = `#include <mpi.h>
#include <stdio.h>
int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  printf("c %d\\n", rank);
  return MPI_Finalize();
}
`;
const FORTRAN = `program app
use mpi_f08
integer :: rank
call MPI_Init
call MPI_Comm_rank(MPI_COMM_WORLD, rank)
print '(a, i0)', 'fortran ', rank
call MPI_Finalize
end
`;
const SOURCES = { "app.c": C, "app.f90": FORTRAN };
const [FROM_C, FROM_FORTRAN] = ["c", "fortran"].map((language) => [`${language} 0`, `${language} 1`]);

describe.runIf(needsFortran())("an MPI project", () => {
  test.runIf(needs("cmake", "make"))("builds with CMake's FindMPI", SLOW, async () => {
    const lists = `cmake_minimum_required(VERSION 3.20)\nproject(p C Fortran)\nfind_package(MPI 3.1 REQUIRED)
      add_executable(c app.c)\ntarget_link_libraries(c MPI::MPI_C)
      add_executable(f app.f90)\ntarget_link_libraries(f MPI::MPI_Fortran)
      file(WRITE \${CMAKE_BINARY_DIR}/run "\${MPIEXEC_EXECUTABLE} \${MPIEXEC_NUMPROC_FLAG} 2 $1")`;
    const script = "CC=mpicc FC=mpifort cmake -B out >log; cmake --build out >log; sh out/run out/c; sh out/run out/f";
    expect(await shell(script, { ...SOURCES, "CMakeLists.txt": lists })).toEqual([...FROM_C, ...FROM_FORTRAN]);
  });

  test.runIf(needs("meson", "ninja"))("builds with Meson's dependency", SLOW, async () => {
    const build = "project('p', 'c')\nexecutable('app', 'app.c', dependencies: dependency('mpi', language: 'c'))";
    const script = "CC=mpicc meson setup out >log; ninja -C out >log; mpirun -np 2 --oversubscribe out/app";
    expect(await shell(script, { ...SOURCES, "meson.build": build })).toEqual(FROM_C);
  });

  test.runIf(needs("autoconf"))("builds with autoconf, whose probes have no prototypes", SLOW, async () => {
    const probes = "AC_CHECK_LIB([mpi], [MPI_Init], [], [exit 1])\nAC_CHECK_FUNC([MPI_Session_init], [exit 1])";
    const files = { ...SOURCES, "configure.ac": `AC_INIT([p], [1])\nAC_PROG_CC([mpicc])\n${probes}\n` };
    expect(await shell("autoconf; ./configure -q; mpicc app.c -lmpi; mpiexec -n 2 ./a.out", files)).toEqual(FROM_C);
  });

  test.runIf(needs("autoconf"))("tells autoconf the flag with which C links Fortran's objects", SLOW, async () => {
    const probes = "AC_PROG_F77([mpif77])\nAC_F77_LIBRARY_LDFLAGS\nfor flag in $FLIBS; do echo $flag; done";
    const files = {
      "configure.ac": `AC_INIT([p], [1])\n${probes}\n`,
      "config.guess": "echo a-b-c",
      "config.sub": "echo a-b-c",
    };
    expect(await shell("autoconf; ./configure -q | grep -x -e -lgfortran", files)).toEqual(["-lgfortran"]);
  });

  test.runIf(needs("fpm"))("builds with fpm's metapackage", SLOW, async () => {
    const manifest =
      'name = "app"\ndependencies.mpi = "*"\n[fortran]\nimplicit-typing = true\nimplicit-external = true\n';
    const files = { "fpm.toml": manifest, "app/main.f90": FORTRAN };
    const script = 'fpm run --compiler mpifort --c-compiler mpicc --runner "mpiexec -n 2" | grep "^fortran"';
    expect(await shell(script, files)).toEqual(FROM_FORTRAN);
  });
});

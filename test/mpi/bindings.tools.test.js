// MPI's bindings for C++ and Fortran, and programs that mix them with OpenSHMEM and coarrays.
import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { coarray, compile, folder, inRepository, needsClang, overSockets, run, save } from "../abi/support.js";
import { needsFortran } from "../fortran/support.js";

const program = (name) => inRepository(`test/mpi/bindings/${name}`);
const PLACEMENTS = [1, overSockets(2)];
const DONE = { code: 0, stdout: "done\n", stderr: "" };

/** As a report gives it. */
function placeOf(name, text) {
  const lines = readFileSync(program(name), "utf8").split("\n");
  return `${name}:${lines.findIndex((line) => line.includes(text)) + 1}`;
}

describe.runIf(needsClang())("in C++, with OpenSHMEM", () => {
  let module;
  beforeAll(async () => {
    module = await compile("cc", "-Wall", "-Wextra", "-pedantic", program("with-shmem.cpp"));
  }, 120_000);

  test.each(PLACEMENTS)("the program's checks hold with --procs %s", async (processes) => {
    expect(await run(module, 3, processes)).toMatchObject(DONE);
  });

  test.each(["MPI_File_open", "PMPI_Barrier"])("%s says that it is not supported", async (name) => {
    const { code, stderr } = await run(module, 2, 1, [name]);
    expect(code).not.toBe(0);
    expect(stderr).toMatch(new RegExp(`${name}.* not supported`));
    expect(stderr).toContain(placeOf("with-shmem.cpp", `${name}(`));
  });

  test("a program's own mpi.h and MPI_Init are taken, and it imports nothing of MPI", async () => {
    save("mpi.h", "#define ANSWER 7\nint MPI_Init(void) { return ANSWER; }\n");
    const own = await compile(
      "cc",
      `-I${folder}`,
      save("own.c", "#include <mpi.h>\nint main() { return MPI_Init(); }"),
    );
    expect(await run(own, 1)).toMatchObject({ code: 7 });
    expect(readFileSync(own, "latin1")).not.toContain("coarray_mpi");
  });
});

describe.runIf(needsFortran())("in Fortran, with coarrays and C", () => {
  let module;
  beforeAll(async () => {
    module = `${folder}/bindings.wasm`;
    const sources = ["mpif.f", "f08.f90", "main.f90", "from-c.c"].map(program);
    // -w silences only gfortran, so the linker has seen no call with a string's length too many.
    expect(await coarray(["fc", "-w", ...sources, "-o", module])).toMatchObject({ code: 0, stderr: "" });
  }, 120_000);

  test.each(PLACEMENTS)("the program's checks hold with --procs %s", async (processes) => {
    expect(await run(module, 3, processes)).toMatchObject(DONE);
  });

  test("an error names the call and its line", async () => {
    const { code, stderr } = await run(module, 2, 1, ["late"]);
    expect(code).not.toBe(0);
    expect(stderr).toContain("MPI_Barrier");
    expect(stderr).toContain(placeOf("main.f90", "too late"));
  });

  test("a program's own module mpi is taken", async () => {
    save("mpi.f90", "module mpi\ninclude 'mpif.h'\ninteger, parameter :: own = MPI_VERSION\nend\n");
    const source = save("own.f90", "include 'mpi.f90'\nuse mpi\nprint '(i0)', own\nend\n");
    expect(await run(source, 1)).toMatchObject({ code: 0, stdout: "3\n" });
  });
});

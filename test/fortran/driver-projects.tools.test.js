// Fortran projects, built as they are by their own build systems, and what such projects ask for.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shell } from "../abi/projects.js";
import { compile, folder, inRepository, overSockets, run, save } from "../abi/support.js";
import { needs } from "../support/tools.js";
import { GFORTRAN, native, needsFortran, program } from "./support.js";

const SLOW = 240_000;
const PART = "module part\ncontains\ninteger function total()\ntotal = this_image()\ncall co_sum(total)\nend\nend\n";
const MAIN = "use part\nn = total()\nif (this_image() == 1) print '(a, i0)', 'total ', n\nend\n";
const SOURCES = { "part.f90": PART, "main.f90": MAIN };

describe.runIf(needsFortran())("a Fortran project", () => {
  test.runIf(needs("fpm"))("builds with fpm", { timeout: SLOW }, async () => {
    const files = {
      "fpm.toml": 'name = "part"\n[fortran]\nimplicit-typing = true\n',
      "src/part.f90": PART,
      "src/unused.c": "int unused(void) { return 0; }\n",
      "test/main.f90": `program main\n${MAIN}`,
    };
    const script = 'fpm test --compiler caf --c-compiler oshcc --runner "cafrun -n 4" | grep total';
    expect(await shell(script, files)).toEqual(["total 10"]);
  });

  test.runIf(needs("meson", "ninja"))("builds with Meson, with a shared library", { timeout: SLOW }, async () => {
    const build = `project('p', 'fortran')
      executable('app', 'main.f90', link_with: shared_library('part', 'part.f90', version: '1.2.3'))`;
    const script = "FC=caf meson setup out >log; ninja -C out >log; cafrun -np 3 out/app";
    expect(await shell(script, { ...SOURCES, "meson.build": build })).toEqual(["total 6"]);
  });

  test.runIf(needs("cmake", "make"))("builds with CMake, and C links it", { timeout: SLOW }, async () => {
    const lists = `cmake_minimum_required(VERSION 3.20)\nproject(p C Fortran)
      include(FortranCInterface)\nFortranCInterface_VERIFY()
      add_library(say say.f90)\nadd_executable(app main.c)\ntarget_link_libraries(app say)
      set_target_properties(app PROPERTIES LINKER_LANGUAGE C)`;
    const files = {
      "CMakeLists.txt": lists,
      "say.f90": "subroutine say(c)\ncharacter c\nprint '(a)', c\nend\n",
      "main.c": 'void say_(const char *);\nint main(void) { say_("x"); }\n',
    };
    expect(await shell("FC=caf CC=oshcc cmake -B out >log; cmake --build out >log; out/app", files)).toEqual(["x"]);
  });

  test.runIf(needs("autoconf", "make"))("builds with autoconf, which finds OpenMP", { timeout: SLOW }, async () => {
    const files = {
      ...SOURCES,
      "configure.ac": `AC_INIT([p], [1])\nAC_PROG_FC\nAC_LANG([Fortran])\nAC_OPENMP\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n`,
      "Makefile.in": "app:\n\t@FC@ @FCFLAGS@ @OPENMP_FCFLAGS@ -fcoarray=single part.f90 main.f90 -o app -lgomp\n",
    };
    const script = "autoconf; ./configure -q FC=caf; grep -o fopenmp Makefile; make -s; ./app; cafrun -n 2 ./app";
    expect(await shell(script, files)).toEqual(["fopenmp", "total 1", "total 3"]);
  });

  test.each([
    ["fc", GFORTRAN, program("openmp.f90")],
    ["cc", "gcc", inRepository("test/abi/programs/openmp.c")],
  ])("has OpenMP from %s as %s gives it on one thread", async (command, compiler, source) => {
    execFileSync(compiler, ["-fopenmp", source, "-o", `${command}-threads`], { cwd: folder });
    const env = { ...process.env, OMP_NUM_THREADS: "1" };
    const stdout = execFileSync(join(folder, `${command}-threads`), { env, encoding: "utf8" });
    expect(await run(await compile(command, "-fopenmp", source), 1)).toMatchObject({ code: 0, stdout });
  });

  test("writes and reads reals digit for digit as gfortran's own library does", async () => {
    const stdout = native([program("decimals.f90")]);
    expect(await run(program("decimals.f90"), 1)).toMatchObject({ code: 0, stdout });
  });

  test("gets Linux's error numbers, local time, commands, and the modules of others", async () => {
    const source = `use opencoarrays, only: team_number\ninclude "omp_lib.h"\ninteger :: now(8)
      open(10, file="absent", status="old", iostat=i)\ncall chdir("/dev/null", j)\ncall date_and_time(values=now)
      call execute_command_line("exit 3", exitstat=k)
      print "(*(i0, :, 1x))", i, j, now(4), k, team_number(), omp_get_max_threads()\nend\n`;
    const result = await run(save("system.f90", source), 1, 1, [], { env: { TZ: "Asia/Kolkata" } });
    expect(result).toMatchObject({ code: 0, stdout: "2 20 330 3 -1 1\n" });
  });

  test("counts processor time in seconds, as C does in ticks", async () => {
    const ticks = `#include <sys/times.h>\n#include <unistd.h>
      float seconds_(void) { struct tms used; times(&used); return (float)used.tms_utime / sysconf(_SC_CLK_TCK); }`;
    const source = `integer(8) :: now, start, rate\ncall system_clock(start, rate)\ncall cpu_time(first)\nbefore = seconds()
      do while (seconds() < before + 0.05)\nend do\ncall cpu_time(after)\ncall system_clock(now)
      print *, after - first > 0.03, after - first < real(now - start) / rate + 0.01\nend\n`;
    const module = await compile("fc", save("clocks.f90", source), save("ticks.c", ticks));
    expect((await run(module, 1)).stdout).toBe(" T T\n");
  });

  test("keeps what every image has written, at an error stop or a run-time error", async () => {
    const source = `character(9) :: how\ncall get_command_argument(1, how)
      open(newunit=n, file=trim(how) // achar(48 + this_image()))\nwrite(n, "(a)") "kept"\nsync all
      if (this_image() == 2 .and. how == "stop") error stop 4
      if (this_image() == 2) read(how, *) n\nsync all\nend\n`;
    const module = await compile("fc", save("ending.f90", source));
    for (const [how, processes, code] of [
      ["stop", overSockets(2), 4],
      ["error", 1, 1],
    ]) {
      expect((await run(module, 3, processes, [how])).code).toBe(code);
      expect([1, 2, 3].map((image) => readFileSync(join(folder, how + image), "utf8"))).toEqual(
        Array(3).fill("kept\n"),
      );
    }
  });

  test("has room for an array of 2 GiB beside a coarray of 500 MB, and traps on one that is not allocated", async () => {
    const source = `real(8), allocatable, volatile :: plain(:), shared(:)[:], forgotten(:)
      allocate(plain(2**28), shared(62500000)[*])\nplain(2**28) = 3\nshared(62500000)[1] = plain(2**28)
      print "(f3.1)", shared(62500000)\nforgotten(1000) = 1\nend\n`;
    expect(await run(save("large.f90", source), 1)).toMatchObject({
      code: 1,
      stdout: "3.0\n",
      stderr: expect.stringMatching(/not allocated.*\n.*large.f90:6/),
    });
  });
});

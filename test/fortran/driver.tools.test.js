// `coarray fc` as users and build systems call it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { coarray, compile, folder, run, save } from "../abi/support.js";
import { CLI } from "../support/cli.js";
import { needs } from "../support/tools.js";
import { needsFortran } from "./support.js";

const GREETING = `module greeting
  use iso_c_binding
  type, bind(c) :: length
    real(c_double) :: metres
  end type
  interface
    type(length) function twice(given) bind(c)
      import
      type(length), value :: given
    end function
  end interface
contains
  subroutine greet()
    if (this_image() == 1) print "(i0, 1x, i0, 1x, f3.1)", num_images(), ANSWER, twice(length(1.5d0))
  end subroutine
end module
`;
const TWICE = "struct length { double metres; };\nstruct length twice(struct length l) { l.metres *= 2; return l; }\n";

function project(name, files) {
  mkdirSync(join(folder, name));
  const sources = { "greeting.F90": GREETING, "twice.c": TWICE, "main.f90": "use greeting\ncall greet()\nend\n" };
  for (const [file, text] of Object.entries({ ...sources, ...files })) save(join(name, file), text);
  return join(folder, name);
}

function script(name, body) {
  chmodSync(join(folder, save(name, `#!/bin/sh\n${body}\n`)), 0o755);
  return join(folder, name);
}

/** Runs a build tool, with `coarray` on PATH. */
function build(cwd, program, args, env) {
  script("coarray", `exec "${process.execPath}" "${CLI}" "$@"`);
  execFileSync(program, args, {
    cwd,
    stdio: "pipe",
    env: { ...process.env, PATH: `${folder}:${process.env.PATH}`, ...env },
  });
}

const expectGreeting = async (module) => expect(await run(module, 2)).toMatchObject({ code: 0, stdout: "2 42 3.0\n" });

describe("before it compiles", () => {
  test.each([
    [[], "name the files to compile"],
    [["a.f90", "-o"], "-o needs a value"],
    [["-fopenacc", "a.f90"], "-fopenacc is not supported: an image has one thread"],
    [["-c", "a.f90", "b.f90", "-o", "a.o"], "takes just one source"],
    [["-c", "notes.txt"], "there is no source to compile"],
    [["absent.f90"], "cannot find absent.f90"],
    [[save("own.f90", "end\n"), "-o", "./own.f90"], "would overwrite the source"],
  ])("%j is refused", async (args, message) => {
    const { code, stderr } = await coarray(["fc", ...args]);
    expect(stderr).toContain(message);
    expect(code).not.toBe(0);
  });

  test("one line installs all that is missing", async () => {
    const env = { PATH: join(folder, "nowhere"), COARRAY_FC: "", COARRAY_CC: "" };
    const { code, stderr } = await coarray(["fc", "own.f90"], { env });
    expect(stderr.match(/apt-get install .*/g)).toEqual([
      expect.stringMatching(/gfortran-14 g\+\+-14 gcc-14-plugin-dev .*clang-\d+ .*wasi-libc/),
    ]);
    expect(code).toBe(1);
  });

  test("gfortran 15 is refused, with the way to get another", async () => {
    const { code, stderr } = await coarray(["fc", "own.f90"], { env: { COARRAY_FC: script("newer", "echo 15.1.0") } });
    expect(stderr).toMatch(/is version 15, (.|\n)*apt-get install gfortran-1[234] /);
    expect(code).toBe(1);
  });
});

describe.runIf(needsFortran())("coarray fc", () => {
  test.runIf(needs("make", "ar"))("make builds with modules, an archive and a C object", async () => {
    const Makefile = `app: main.o libgreeting.a twice.o
\t$(FC) -o $@ main.o -L. -lgreeting twice.o -lcaf_mpi
libgreeting.a: greeting.o
\t$(AR) rcs $@ $^
greeting.o: greeting.F90
\tmkdir -p mod && $(FC) -c -g -O1 -fPIC -J mod -DANSWER=42 $<
main.o: main.f90 greeting.o
\t$(FC) -Imod -cpp -MMD -c $< -o $@
`;
    const made = project("with make", { Makefile });
    build(made, "make", ["FC=coarray fc", "CC=coarray cc"]);
    await expectGreeting(join(made, "app"));
    // As gfortran writes it.
    expect(readFileSync(join(made, "main.d"), "utf8")).toBe("main.o main.o: main.f90 mod/greeting.mod\n");
  });

  test.runIf(needs("cmake", "make"))("CMake takes it for gfortran", async () => {
    const lists = `cmake_minimum_required(VERSION 3.16)
project(app Fortran C)
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "not known as gfortran")
endif()
add_library(greeting greeting.F90 twice.c)
target_compile_definitions(greeting PRIVATE ANSWER=42)
add_executable(app main.f90)
target_link_libraries(app greeting)
`;
    const made = project("with cmake", { "CMakeLists.txt": lists });
    build(made, "cmake", ["-B", "build", "-DCMAKE_BUILD_TYPE=Release"], { FC: "coarray fc", CC: "coarray cc" });
    build(made, "cmake", ["--build", "build"]);
    await expectGreeting(join(made, "build", "app"));
  });

  test("run compiles a source, and leaves nothing behind", async () => {
    save("at once.f90", "module passing\nend module\nuse passing\nprint '(i0)', this_image()\nend\n");
    const before = readdirSync(folder);
    expect(await run("at once.f90", 2, 2)).toMatchObject({ code: 0, lines: ["1", "2"] });
    expect(readdirSync(folder)).toEqual(before);
  });

  test("files as Windows saves them, C among them, and a response file", async () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    save("My Module.F90", windows(GREETING));
    save("MAIN.F", windows("      USE GREETING\n      CALL GREET\n      END\n"));
    save("arguments", `-D ANSWER=42 "My Module.F90"\r\nMAIN.F ${save("twice.c", windows(TWICE))}`);
    await expectGreeting(await compile("fc", "@arguments"));
  });

  test.each([
    ["a mistake", "integer :: i\ni = 'x' +\nend\n", /wrong\.f90:2:(.|\n)*Error/],
    [
      "what Wasm cannot do",
      "print *, 1\ncall chmod('f', 'u+x')\nend\n",
      /wrong\.f90:2:(.|\n)*chmod cannot be translated/,
    ],
  ])("%s is an error at its line, and leaves no output", async (_, source, message) => {
    const { code, stderr } = await coarray(["fc", save("wrong.f90", source), "-o", "wrong.wasm"]);
    expect(stderr).toMatch(message);
    expect([code, existsSync(join(folder, "wrong.wasm"))]).toEqual([1, false]);
  });

  test("a COMMON block that outgrows its BLOCK DATA is an error", async () => {
    save("small.f90", "block data\ncommon /c/ i\ndata i /1/\nend\n");
    save("large.f90", "common /c/ i(5)\nprint *, i\nend\n");
    const { code, stderr } = await coarray(["fc", "small.f90", "large.f90"]);
    expect(stderr).toContain("COMMON /c/ has 4 bytes where it is initialised, and 20 elsewhere");
    expect(code).toBe(1);
  });

  test("a build that is killed, and builds that run at once, leave the cache sound", async () => {
    // Only the plugin is built again. The libraries, which take far longer, are those of the usual cache.
    const usual = join(process.env.XDG_CACHE_HOME || join(process.env.HOME, ".cache"), "coarray");
    const cache = join(folder, "cache", "coarray");
    mkdirSync(cache, { recursive: true });
    for (const name of readdirSync(usual).filter((name) => !name.startsWith("gfortran-plugin"))) {
      symlinkSync(join(usual, name), join(cache, name));
    }
    const env = { XDG_CACHE_HOME: join(folder, "cache") };
    const source = save("cached.f90", "print '(i0)', num_images()\nend\n");
    const options = { cwd: folder, env: { ...process.env, ...env }, detached: true };
    const killed = spawn(process.execPath, [CLI, "fc", source], options);
    await once(killed.stderr, "data");
    process.kill(-killed.pid, "SIGKILL");

    const results = await Promise.all(
      [1, 2, 3].map((k) => coarray(["fc", source, "-o", `at-once-${k}.wasm`], { env })),
    );
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(results.filter(({ stderr }) => stderr.includes("preparing gfortran-plugin"))).toHaveLength(1);
    expect((await run("at-once-3.wasm", 1)).stdout).toBe("1\n");
    const entry = readdirSync(cache).find((name) => name.startsWith("gfortran-plugin"));
    expect(readdirSync(join(cache, entry))).toEqual(["ready"]);
  });
});

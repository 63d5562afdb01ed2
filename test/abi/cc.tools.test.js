// `coarray cc` in the place of `oshcc`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { withoutNativeFlags } from "../../toolchain/native-flags.ts";
import { needs } from "../support/tools.js";
import { shell } from "./projects.js";
import { coarray, compile, folder, needsClang, run, save } from "./support.js";

const APP = `#include <shmem.h>\n#include <stdio.h>
int main(int argc, char **argv) { shmem_init(); printf("%d %s\\n", shmem_my_pe(), argv[1]); shmem_finalize(); }\n`;

test("flags for the host are dropped, and others kept", () => {
  const given =
    "-march=native -pthread -O3 -Wl,-rpath -Wl,/x -Wl,--as-needed,-z,now,-z,stack-size=9 -Xlinker -z -Xlinker now -lm";
  expect(withoutNativeFlags(given.split(" "))).toEqual(["-O3", "-Wl,-z,stack-size=9", "-lm"]);
});

test("the switches of GCC's own passes are dropped, and those that clang shares are kept", () => {
  const kept = ["-ftree-vectorize", "-fno-tree-vectorize", "-funroll-loops", "-ffast-math", "-flto"];
  const dropped = [
    "-ftree-vectorizer-verbose=0",
    "-fopt-info-vec",
    "-fgraphite-identity",
    "-fno-sched-spec",
    "-flto=4",
  ];
  expect(withoutNativeFlags([...dropped, ...kept, "-mprefer-vector-width=512", "-Wl,--no-relax"])).toEqual(kept);
});

describe.runIf(needsClang())("cc", () => {
  test("`run` compiles a source file first, and stops if that fails", async () => {
    expect(await run(save("app.c", APP), 2, 2, ["x"])).toMatchObject({ code: 0, stderr: "", lines: ["0 x", "1 x"] });
    expect(await run(save("bad.c", "\nint main(void) { return y; }"), 2)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^bad.c:2:.*bad.c does not compile\n$/s),
    });
  });

  test("without -o it writes a.out, which can be executed, and a.wasm", async () => {
    const script = "coarray cc app.c; ./a.out 'x y'; coarray run -n 2 a.out z; coarray run -n 1 a.wasm w";
    expect(await shell(script, { "app.c": APP })).toEqual(["0 w", "0 x y", "0 z", "1 z"]);
  });

  test("an option that writes nothing leaves an earlier a.out alone", async () => {
    save("a.out", "native");
    expect(await coarray(["cc", "-Wl,--version"])).toMatchObject({ code: 0, stdout: expect.stringContaining("LLD") });
    expect(readFileSync(join(folder, "a.out"), "utf8")).toBe("native");
  });

  test("-r joins objects into one", async () => {
    const files = {
      "part.c": APP.replace("main", "part"),
      "main.c": "int part(); main(n, v) char **v; { part(n, v); }",
    };
    expect(await shell("oshcc -w -r part.c main.c -o all.o; oshcc all.o; ./a.out x", files)).toEqual(["0 x"]);
  });

  test("main is found wherever it lies, and missed at the link, if libc refers to it weakly", async () => {
    const files = {
      // As Debian 13's wasi-libc starts a program.
      "start.c": `__attribute__((weak)) int __main_argc_argv(int, char **);
        int __main_void(void) { return __main_argc_argv(7, 0); }`,
      "two.c": '#include <stdio.h>\nint main(int n, char **v) { printf("two %d\\n", n); }',
      "three.c": '#include <stdio.h>\nint main(int n, char **v, char **e) { printf("three %d\\n", n); }',
    };
    const script = `oshcc -shared two.c -o libtwo.so; oshcc start.c libtwo.so; ./a.out; oshcc start.c three.c; ./a.out
      oshcc start.c -o none 2>&1 | grep -o "undefined symbol: main"; test ! -e none`;
    expect(await shell(script, files)).toEqual(["three 7", "two 7", "undefined symbol: main"]);
  });

  test("under -fcommon, files share a variable that each defines: with its one value, and its largest size", async () => {
    const files = {
      "main.c": `#include <stdio.h>\n#include "shared.h"\nint table[2], after[8];
        int main(void) { count = 4; int sum = fill(); printf("%d %d %d %d\\n", given, sum, table[1], after[0]); }`,
      "fill.c": `#include "shared.h"\nint given = 5, table[100];
        int fill(void) { for (int k = 0; k < 100; k++) table[k] = 7; return count + table[99]; }`,
      "shared.h": "int given, count; int fill(void);",
    };
    const script = `oshcc -fcommon main.c fill.c; ./a.out
      oshcc -fcommon -MD -c main.c fill.c; ar rcs libfill.a fill.o; oshcc main.o libfill.a; ./a.out
      grep -o "^main.o:\\|shared.h" main.d; oshcc -fcommon -fno-common main.c fill.c 2>&1 | grep -o "duplicate symbol: count"`;
    const lines = ["5 11 7 0", "5 11 7 0", "duplicate symbol: count", "main.o:", "shared.h"];
    expect(await shell(script, files)).toEqual(lines);
  });

  test("a program that tries to pin itself to a processor builds, and is told that it cannot", async () => {
    const source = `#define _GNU_SOURCE\n#include <pthread.h>\n#include <stdio.h>
      int main(void) {
        cpu_set_t set; CPU_ZERO(&set); CPU_SET(3, &set); CPU_SET(70, &set); CPU_CLR(3, &set);
        printf("%d %d %d ", CPU_COUNT(&set), CPU_ISSET(70, &set), sched_setaffinity(0, sizeof set, &set));
        printf("%d\\n", pthread_setaffinity_np(pthread_self(), sizeof set, &set) != 0);
      }`;
    expect(await shell("oshcc pin.c; ./a.out", { "pin.c": source })).toEqual(["1 1 -1 1"]);
  });

  test("old C gets warnings, as from gcc", async () => {
    const source = 'main() { long *p = "text"; int n = p; return later(n); }\nint later(int n) { return n == 0; }';
    const { code, stderr } = await coarray(["cc", save("old.c", source), "-o", "old"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("4 warnings")]);
    expect((await run("old", 1)).code).toBe(0);
  });

  test.each(["-O0", "-O2"])(
    "a call with other types works if it is harmless, and else traps, with %s",
    async (flag) => {
      const caller = `int printf(const char *, ...), first(), nothing(), halve(), sum(); void count(); double number();
      void main(int argc, char **argv) {
        count(), nothing();
        printf("%d %d\\n", first(7, 8, 9.5), sum(1LL, 2));
        if (argc == 2) halve(1.5);
        if (argc == 3) printf("%d", halve());
        if (argc == 4) printf("%f", number());
      }`;
      const callee = `static int calls; int count(void) { return ++calls; } void nothing(void) { calls++; }
      int first(int n) { return n; } int sum(int a, int b, int unused) { return a + b + calls; }
      int halve(int n) { return n / 2; } int number(void) { return 1; }`;
      const files = [save("caller.c", caller), save("callee.c", callee)];
      expect((await coarray(["cc", flag, "-w", ...files, "-o", "old.wasm"])).code).toBe(0);
      expect(await run("old.wasm", 1)).toMatchObject({ code: 0, stdout: "7 5\n" });
      for (const [k, name] of ["halve", "halve", "number"].entries()) {
        const { stderr } = await run("old.wasm", 1, 1, Array(k + 1).fill("x"));
        expect(stderr).toMatch(new RegExp(`${name} is called with other types.*\n +at main \\(caller.c:${5 + k}:`));
      }
    },
  );

  test.runIf(needs("ar"))(
    "a harmless call with other types works from one member of an archive to another",
    async () => {
      const files = {
        "callee.c": "int first(int n) { return n; }",
        "caller.c": "int first(int, int, int); int caller(int n) { return first(n, 8, 9); }",
        "main.c": '#include <stdio.h>\nint caller(int); int main(void) { printf("%d\\n", caller(7)); }',
      };
      const script = "oshcc -c callee.c caller.c; ar rc libold.a callee.o caller.o; oshcc main.c libold.a; ./a.out";
      expect(await shell(script, files)).toEqual(["7"]);
    },
  );

  test("a program's globals may have the names of the C library's functions, which the library still finds", async () => {
    const source = `int printf(const char *, ...), open(const char *, int, ...), remove(const char *);
      double stat[2] = {1, 2};
      int access(int n, int m) { return n + m; }
      int unlink(int n) { return 9; }
      void *fopen(const char *, const char *);
      int main(void) {
        int made = fopen("clash.txt", "w") != 0, removed = remove("clash.txt");
        printf("%g %d %d %d %d\\n", stat[1], access(2, 1), made, removed, open("clash.txt", 0x04000000));
      }`;
    expect(await shell("oshcc -w clash.c 2>&1; ./a.out", { "clash.c": source })).toEqual(["2 3 1 0 -1"]);
  });

  test("a call with the wrong types within a file traps by name", async () => {
    const source = `int halve(); int main(void) { return halve(1.5, 2); }
      __attribute__((noinline)) int halve(int n) { return n / 2; }`;
    const { stderr } = await run(await compile("cc", "-w", save("both.c", source)), 1);
    expect(stderr).toContain("halve is called with other types");
  });

  test.runIf(needs("gcc", "ar"))("the host's libraries are passed over, or refused with advice", async () => {
    const files = {
      "part.c": "int part(void) { return 0; }",
      "main.c": "int part(void); int main(void) { return part(); }",
    };
    const script = `mkdir host ours; gcc -c part.c; ar rc host/libpart.a part.o; cp host/libpart.a host/libm.a
      oshcc main.c -Lhost -lpart 2>&1 | grep -o "libpart.a was compiled for the host. Build it"
      oshcc main.c -labsent 2>&1 | grep -o "cannot find -labsent for WebAssembly"
      oshcc -shared -fPIC part.c -o ours/libpart.so
      oshcc main.c -L host -Lours -l part -lm -loshmem; ./a.out`;
    expect(await shell(script, files)).toHaveLength(2);
  });

  test("oshrun takes mpiexec's flags", async () => {
    const source = `#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) { printf("%s %s\\n", getenv("A"), v[1]); }`;
    const script = `oshcc env.c -o bin/env-app; oshrun --allow-run-as-root --mca btl self -x A=b=c -H localhost:2 -np 2 -ppn 3 env-app -n
      oshrun --host elsewhere env-app 2>&1 | grep -o "cannot start images on elsewhere"
      mpiexec -n 1 env-app : -n 1 env-app 2>&1 | grep -o "runs one program"`;
    const refusals = ["cannot start images on elsewhere", "runs one program"];
    expect(await shell(script, { "env.c": source })).toEqual(["b=c -n", "b=c -n", ...refusals]);
  });

  test.runIf(needs("make", "autoconf"))(
    "autoconf finds functions and runs its probes; make builds",
    async () => {
      const configure = `AC_INIT([t], [1])\nAC_PROG_CC\nAC_CHECK_FUNCS([shmem_init no_such_function])
AC_RUN_IFELSE([AC_LANG_SOURCE([int main(void) { return sizeof(long); }])], [], [AC_DEFINE_UNQUOTED([LONG], [$?])])
AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n`;
      const check = "#if !HAVE_SHMEM_INIT || HAVE_NO_SUCH_FUNCTION || LONG != 4\n#error\n#endif\n";
      const files = {
        "configure.ac": configure,
        "Makefile.in": "CC = @CC@\nCFLAGS = @DEFS@\napp:\n",
        "app.c": check + APP,
      };
      const script = "autoconf; ./configure -q CC=oshcc; make -s; oshrun -np 2 --oversubscribe --procs 2 ./app x";
      expect(await shell(script, files)).toEqual(["0 x", "1 x"]);
    },
    180_000,
  );

  test.runIf(needs("make", "cmake"))(
    "CMake finds functions, and builds a program and a library",
    async () => {
      const lists = `cmake_minimum_required(VERSION 3.3)\nproject(t C)\ninclude(CheckFunctionExists)
      check_function_exists(shmem_init FOUND)\nif(NOT FOUND OR NOT CMAKE_SIZEOF_VOID_P EQUAL 4)\nmessage(FATAL_ERROR)\nendif()
      add_library(part SHARED part.c)\nadd_executable(app main.c)\ntarget_link_libraries(app part m)`;
      const files = {
        "CMakeLists.txt": lists,
        "part.c": APP.replace("main", "part"),
        "main.c": "int part(int, char **);\nint main(int argc, char **argv) { part(argc, argv); }",
      };
      const script = 'CC="coarray cc" cmake -B out >log; cmake --build out >log; coarray run -n 2 out/app x';
      expect(await shell(script, files)).toEqual(["0 x", "1 x"]);
    },
    180_000,
  );

  test("SHMEM_SYMMETRIC_SIZE gives the heap, unless --heap does", async () => {
    const source = "#include <shmem.h>\nint main(void) { return shmem_malloc(300 << 20) ? 0 : 3; }";
    const program = await compile("cc", save("large.c", source));
    const codeWith = async (size, ...flags) =>
      (await coarray(["run", "-n", 2, "--procs", 2, ...flags, program], { env: { SHMEM_SYMMETRIC_SIZE: size } })).code;
    const cases = [["1M"], ["300M"], [".3gb"], ["300M", "--heap", "1M"], ["many"]];
    expect(await Promise.all(cases.map((given) => codeWith(...given)))).toEqual([3, 0, 0, 3, 2]);
  });
});

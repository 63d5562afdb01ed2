// `coarray cc` in the place of `oshcc`.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { withoutNativeFlags } from "../../toolchain/native-flags.ts";
import { CLI } from "../support/cli.js";
import { needs } from "../support/tools.js";
import { coarray, compile, folder, needsClang, run, save } from "./support.js";

const APP = `#include <shmem.h>\n#include <stdio.h>
int main(int argc, char **argv) { shmem_init(); printf("%d %s\\n", shmem_my_pe(), argv[1]); shmem_finalize(); }\n`;

/** Runs a script in a fresh folder that has `files`, with `coarray` on PATH. Resolves to its sorted output. */
async function shell(script, files) {
  const cwd = mkdtempSync(join(folder, "project-"));
  mkdirSync(join(cwd, "bin"));
  writeFileSync(join(cwd, "bin/coarray"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const env = { ...process.env, PATH: join(cwd, "bin") + delimiter + process.env.PATH };
  return (await promisify(execFile)("sh", ["-ec", script], { cwd, env })).stdout.split("\n").slice(0, -1).sort();
}

test("flags for the host are dropped, and others kept", () => {
  const given = "-march=native -pthread -O3 -Wl,-rpath -Wl,/x -Wl,--as-needed,-z,now,-z,stack-size=9 -loshmem -lm";
  expect(withoutNativeFlags(given.split(" "))).toEqual(["-O3", "-Wl,-z,stack-size=9", "-lm"]);
});

describe.runIf(needsClang())("cc", () => {
  test("`run` compiles a source file first, and stops if that fails", async () => {
    expect(await run(save("app.c", APP), 2, 2, ["x"])).toMatchObject({ code: 0, stderr: "", lines: ["0 x", "1 x"] });
    expect(await run(save("bad.c", "\nint main(void) { return y; }"), 2)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^bad.c:2:.*bad.c does not compile\n$/s),
    });
  });

  test("without -o it writes a.out and a.wasm", async () => {
    await coarray(["cc", save("app.c", APP)]);
    for (const name of ["a.out", "a.wasm"]) expect((await run(name, 1, 1, ["x"])).stdout).toBe("0 x\n");
  });

  test("an option that writes nothing leaves an earlier a.out alone", async () => {
    save("a.out", "native");
    expect(await coarray(["cc", "-Wl,--version"])).toMatchObject({ code: 0, stdout: expect.stringContaining("LLD") });
    expect(readFileSync(join(folder, "a.out"), "utf8")).toBe("native");
  });

  test("old C gets warnings, as from gcc", async () => {
    const source = 'main() { long *p = "text"; int n = p; return later(n); }\nint later(int n) { return n == 0; }';
    const { code, stderr } = await coarray(["cc", save("old.c", source), "-o", "old"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("4 warnings")]);
    expect((await run("old", 1)).code).toBe(0);
  });

  test.each([
    ["between files", ["caller.c", "callee.c"]],
    ["within a file", ["both.c"]],
  ])("a signature mismatch %s is a link error that names the function", async (_, files) => {
    const caller = "int halve(); int main(void) { return halve(1.5, 2); }\n";
    const callee = "__attribute__((noinline)) int halve(int n) { return n / 2; }\n";
    Object.entries({ "caller.c": caller, "callee.c": callee, "both.c": caller + callee }).forEach((file) =>
      save(...file),
    );
    const { code, stderr } = await coarray(["cc", "-w", ...files, "-o", "mismatch"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("function signature mismatch: halve")]);
    expect(existsSync(join(folder, "mismatch"))).toBe(false);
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
      const script = 'autoconf; ./configure -q CC="coarray cc"; make -s; coarray run -n 2 --procs 2 ./app x';
      expect(await shell(script, files)).toEqual(["0 x", "1 x"]);
    },
    180_000,
  );

  test.runIf(needs("make", "cmake"))(
    "CMake finds functions, and builds a program and a library",
    async () => {
      const lists = `cmake_minimum_required(VERSION 3.3)\nproject(t C)\ninclude(CheckFunctionExists)
      check_function_exists(shmem_init FOUND)\nif(NOT FOUND OR NOT CMAKE_SIZEOF_VOID_P EQUAL 4)\nmessage(FATAL_ERROR)\nendif()
      add_library(part part.c)\nadd_executable(app main.c)\ntarget_link_libraries(app part m)`;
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
    const cases = [[""], ["300M"], [".3gb"], ["300M", "--heap", "1M"], ["many"]];
    expect(await Promise.all(cases.map((given) => codeWith(...given)))).toEqual([3, 0, 0, 3, 2]);
  });
});

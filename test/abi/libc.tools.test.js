import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../support/tools.js";
import { coarray, compile, folder, inRepository, needsClang, run, save } from "./support.js";

describe.runIf(needsClang())("the C library", () => {
  test.each([1, 2])("paths, folders, positions and pipes, in a job of %i process(es)", async (processes) => {
    const main = save(
      "main.c",
      `#define main check\n#include "${inRepository("test/abi/programs/files.c")}"\n#undef main\n#include <shmem.h>
      int main(int argc, char **argv) { if (shmem_my_pe() == 0) check(argc, argv); }`,
    );
    const program = await compile("cc", "-w", main);
    const outside = realpathSync(mkdtempSync(join(tmpdir(), "coarray-files-")));
    onTestFinished(() => [outside, join(folder, "fifo")].forEach((path) => rmSync(path, { recursive: true })));
    execFileSync("mkfifo", [join(folder, "fifo")]);
    void writeFile(join(folder, "fifo"), "piped");
    const result = await run(program, 2, processes, [outside], { input: "typed" });
    expect(result).toMatchObject({ code: 0, stdout: "done\n", stderr: "" });
  });

  test("input that cannot be read is an error, and not the end of the file", async () => {
    const source = `#include <errno.h>\n#include <stdio.h>
      int main(void) { getchar(); printf("%d %d %d\\n", feof(stdin), ferror(stdin), errno == EISDIR); }`;
    const command = [process.execPath, inRepository("dist/cli.js"), await compile("cc", save("unread.c", source))];
    const output = execFileSync("sh", ["-c", '"$0" "$1" run -n 1 "$2" < .', ...command], { cwd: folder });
    expect(String(output)).toBe("0 1 1\n");
  });

  test("each image knows its host, and has a process number of its own", async () => {
    const source = `#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
      static void handle(int number) { printf("handled "); }
      int main(void) {
        char name[256];
        gethostname(name, sizeof name);
        sigaction(SIGINT, &(struct sigaction){.sa_handler = handle}, NULL);
        kill(getpid(), SIGINT);
        printf("%s %d %d %d\\n", name, fork(), system("exit 3") >> 8, getpid() % 3);
      }`;
    const { lines } = await run(await compile("cc", save("host.c", source)), 3, 2);
    expect(lines).toEqual([0, 1, 2].map((rest) => `handled ${hostname()} -1 3 ${rest}`));
  });

  test.runIf(needs("gcc"))("local time follows TZ as the host's C library does", async () => {
    const source = `#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>
      int main(int argc, char **argv) {
        for (char **zone = argv + 1; *zone; zone++) for (time_t t = 1700000000; t < 1735000000; t += 611111) {
          char text[99];
          setenv("TZ", *zone, 1), tzset();
          struct tm local = *localtime(&t);
          strftime(text, sizeof text, "%F %T %z %Z", &local);
          printf("%s %d %d\\n", text, local.tm_isdst, mktime(&local) == t);
        }
      }`;
    const zones = ["America/New_York", ":Europe/Berlin", "Asia/Kolkata", "UTC", "JST-9", "<-0330>3:30"];
    zones.push("CET-1CEST,M3.5.0,M10.5.0/3", "AEST-10AEDT,M10.1.0,M4.1.0/3", "AAA3BBB1,J70/1,300");
    execFileSync("gcc", [save("zones.c", source), "-o", "zones"], { cwd: folder });
    const expected = execFileSync(join(folder, "zones"), zones, { encoding: "utf8" });
    expect((await run("zones.c", 1, 1, zones)).stdout).toBe(expected);
  });

  test("a temporary file is private", async () => {
    const source = `#include <stdio.h>\n#include <stdlib.h>\nint main(void) { char name[] = "XXXXXX"; mkstemp(name); puts(name); }`;
    const { stdout } = await run(save("private.c", source), 1);
    expect(statSync(join(folder, stdout.trim())).mode & 0o777).toBe(0o600);
  });

  test("a command has the program's folder and environment, and its output keeps its place", async () => {
    const source = `#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
      int main(void) { puts("before"); chdir("/"); setenv("A", "b=c", 1); system("echo $A; pwd"); puts("after"); }`;
    expect((await run(save("command.c", source), 1)).stdout).toBe("before\nb=c\n/\nafter\n");
  });

  test.each(["-O0", "-O2"])("longjmp finds its own run of a recursive function, with %s", async (flag) => {
    const source = `#include <setjmp.h>\n#include <stdio.h>\n#include <stdlib.h>
      static jmp_buf places[4];
      static int leave(const void *a, const void *b) { longjmp(places[1], 0); }
      static void descend(int depth) {
        if (depth == 4) qsort((int[]){1, 2}, 2, sizeof(int), leave);
        else if (setjmp(places[depth]) == 0) descend(depth + 1);
        else printf("caught ");
        printf("%d ", depth);
      }
      int main(void) { descend(0); puts("done"); }`;
    expect((await run(await compile("cc", flag, save("jump.c", source)), 1)).stdout).toBe("caught 1 0 done\n");
  });

  test.each(["-ansi", "-xc++ -std=c++98"])("the headers pass %s -pedantic-errors", async (flags) => {
    const headers = "shmemx dlfcn malloc pthread sched setjmp signal stdio stdlib sys/resource sys/wait time unistd";
    const input = headers.replace(/(\S+) ?/g, "#include <$1.h>\n");
    const args = `cc -xc ${flags} -pedantic-errors -Wall -Wextra -fsyntax-only -`.split(" ");
    expect(await coarray(args, { input })).toMatchObject({ code: 0, stderr: "" });
  });

  test("<complex.h> gives C++ the types and functions of both languages", async () => {
    const input = "#include <complex.h>\nstd::complex<double> z(creal(1 + 2 * I), cimag(I));\n";
    expect(await coarray(["cc", "-fsyntax-only", "-w", "-xc++", "-"], { input })).toMatchObject({
      code: 0,
      stderr: "",
    });
  });

  test("the host's headers are not searched", async () => {
    const input = "#if __has_include(<gnu/libc-version.h>) || __has_include(<linux/limits.h>)\n#error found\n#endif\n";
    expect(await coarray(["cc", "-fsyntax-only", "-x", "c", "-"], { input })).toMatchObject({ code: 0, stderr: "" });
  });

  test("thread-local variables last, in C, beside errno", async () => {
    const source = `#include <errno.h>\n#include <stdio.h>
      static int next(void) { static _Thread_local int count = 5; return ++count; }
      __thread int other = 3;
      int main(void) { next(); fopen("none", "r"); printf("%d %d %d\\n", next(), other++, errno == ENOENT); }`;
    expect((await run(await compile("cc", "-O0", save("local.c", source)), 2)).lines).toEqual(["7 3 1", "7 3 1"]);
  });

  test("C++ finds basename in <cstring>, as with glibc", async () => {
    const source = `#include <cstdio>\n#include <cstring>\n#include <libgen.h>
      int main() { char path[] = "a/b"; std::printf("%s %s\\n", basename(path), basename("c/d")); }`;
    expect(await run(await compile("cc", save("basename.cpp", source)), 1)).toMatchObject({ code: 0, lines: ["b d"] });
  });

  test("C++ has its standard library and thread_local, and a throw is reported", async () => {
    const source = `#include <shmem.h>\n#include <fstream>\n#include <iostream>\n#include <string>\n#include <vector>
      struct Last { std::string text = "last"; ~Last() { std::cout << text << std::endl; } };
      static int next() { thread_local int count = 0; thread_local Last last; return ++count; }
      int main(int argc, char **argv) {
        std::vector<int> v(shmem_n_pes(), next());
        std::string name = "stream" + std::to_string(shmem_my_pe());
        std::ofstream(name) << next();
        std::ifstream(name) >> v.emplace_back();
        std::cout << v.at(argc + 1) << std::endl;
      }`;
    const program = await compile("cc", save("library.cpp", source));
    expect(await run(program, 2)).toMatchObject({ code: 0, lines: ["2", "2", "last", "last"] });
    expect(await run(program, 1, 1, ["more"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^image 0: abort: threw std::out_of_range: vector/),
    });
  });
});

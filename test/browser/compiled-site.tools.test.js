// `coarray serve` of a program that must be compiled first.

import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { needsFortran } from "../fortran/support.js";
import { cli } from "../job/support.js";
import { needs } from "../support/tools.js";
import { CHROMIUM, ending, folderWith, ROOT, serveFolder, startCli } from "./harness.js";
import { markedLines, playground, textOf } from "./page.js";

const GRID = `module data
  integer(2) :: tile(2, 0:2)[2, *]
end module
program grid
  use data
  real :: total[*]
  character(4) :: word[*]
  real(8), allocatable :: line(:)[:]
  call make(line)
  tile = int(this_image(), 2); total = 1.5 * this_image(); word = "four"
  sync all
  ! last
contains
  subroutine make(made)
    real(8), allocatable :: made(:)[:]
    allocate (made(-1:5)[*], source=1d0)
  end subroutine
end program
`;

describe.runIf(needs(CHROMIUM) && needsFortran())("Fortran and C in a page", { timeout: 240_000 }, () => {
  const open = playground();
  async function serve(name, source) {
    const folder = folderWith();
    onTestFinished(folder.remove);
    const server = await startCli("serve", "--port", "0", "-n", "4", folder.write(name, source));
    onTestFinished(server.stop);
    const page = await open(server.url);
    const rerun = async (text) => {
      folder.write(name, text);
      await page.click("#run");
      return ending(page);
    };
    return { page, rerun, folder };
  }

  test("serve shows the source, draws the coarrays, and marks each kind of error at its line", async () => {
    const { page, rerun } = await serve("my grid.f90", GRID);
    expect((await ending(page)).status).toMatch(/^Finished/);
    expect(await textOf(page)).toBe(GRID);
    expect((await page.locator("figcaption").allTextContents()).sort()).toEqual([
      "made f64 (7) on each image",
      "tile i16 (2, 3) on each image",
      "total f32 scalar on each image",
    ]);
    const figure = (name) => page.locator("figure", { hasText: name });
    expect(await figure("total").locator(".owners div").allTextContents()).toEqual(["11.5", "23", "34.5", "46"]);
    expect(
      await figure("tile")
        .locator("canvas")
        .evaluate(({ width, height }) => [width, height]),
    ).toEqual([4, 6]);

    await page.check("#check");
    for (const [line, verdict, report] of [
      ["total = nothing(", "Does not compile", /my grid\.f90:12:\d+:[^]*Error/],
      ["if (this_image() == 2) total[9] = 1", "Ended by an error", /^image 2: /],
      ["if (this_image() == 1) sync images (2); sync all", "Deadlock", /image 1 .*my grid\.f90:12/],
      ["tile(2, 1)[1, 1] = 0", "Data race", /tile\(2, 1\) on image 1/],
    ]) {
      expect(await rerun(GRID.replace("! last", line))).toEqual({
        status: verdict,
        output: expect.stringMatching(report),
      });
      expect(await markedLines(page)).toEqual([`  ${line}`]);
    }
  });

  test("an overrun is an error at its line, and the compiler's warning shows", async () => {
    const source = (line) =>
      `program p\n  integer :: a(4)[*], b(4, 4)[*], i\n  i = num_images() + 1\n  ${line}\n  sync all\nend program\n`;
    const { page, rerun, folder } = await serve("p.f90", source("print *, 'old'"));
    // The first build may still be under way.
    folder.write("p.f90", source("if (this_image() == 1) print *, 'new'"));
    await page.click("#run");
    expect((await ending(page)).output).toBe(" new");
    for (const [line, report] of [
      ["a(i) = 99", /Index '5' of dimension 1 of array 'a'/],
      ["if (this_image() == 1) b(i, 1)[2] = 99", /\b5\b/],
      ["if (this_image() == 1) i = b(i, 1)[2]", /\b5\b/],
      ["if (this_image() == 1) b(5, 1)[2] = 99", /Warning: Array reference at \(1\) is out of bounds/],
      ["if (this_image() == 2) error stop 'bad input'", /image 2: ERROR STOP bad input\n +at p\.f90:4$/],
    ]) {
      const { status, output } = await rerun(source(line));
      expect
        .soft([line, status, output])
        .toEqual([line, expect.not.stringContaining("Finished"), expect.stringMatching(report)]);
      expect.soft(await markedLines(page), output).toEqual([`  ${line}`]);
    }
  });

  test("a job with tabs counts images from 1 in every tab, and each is told of an error stop", async () => {
    const folder = folderWith();
    onTestFinished(folder.remove);
    const source =
      "program p\n  print *, this_image()\n  sync all\n  if (this_image() == 1) error stop 'bad input'\n  sync all\nend program\n";
    const job = await startCli("run", "-n", "2", "--tabs", "1", folder.write("p.f90", source));
    onTestFinished(job.stop);
    const page = await open(job.url, { ready: "#title" });
    expect((await ending(page)).output).toMatch(/^ +2\nimage 1: ERROR STOP bad input\n +at \S*p\.f90:4$/);
    expect([await page.textContent("#title"), await page.textContent(".tag")]).toEqual([
      expect.stringContaining("image 2 of the 2"),
      "2",
    ]);
  });

  test("so does it for C", async () => {
    const source = "#include <shmem.h>\nint main(void) {\n  shmem_init();\n  shmem_finalize();\n}\n";
    const { page, rerun } = await serve("hello.c", source);
    expect((await ending(page)).status).toMatch(/^Finished/);
    expect(await page.textContent("#note")).toMatch(/^A C program/);
    const overrun = "static int a[4], b; a[shmem_n_pes()] = b + 1;";
    const { output } = await rerun(source.replace("shmem_finalize();", `${overrun}\n  return a[0];`));
    expect([output, await markedLines(page)]).toEqual([
      expect.stringMatching(/^image \d: Array index out of bounds\n.*hello\.c:4/),
      [`  ${overrun}`],
    ]);
    expect((await rerun(source.replace("shmem_init()", "absent = 1"))).status).toBe("Does not compile");
    expect(await markedLines(page)).toEqual(["  absent = 1;"]);
  });

  test("the export of heat.f90 runs on a static host", async () => {
    const folder = folderWith({ "heat.f90": readFileSync(join(ROOT, "examples/heat.f90")) });
    onTestFinished(folder.remove);
    expect(await cli(["serve", "--export", "www", "heat.f90"], { cwd: folder.path }).done).toMatchObject({ code: 0 });
    const written = readdirSync(join(folder.path, "www")).map((name) =>
      readFileSync(join(folder.path, "www", name), "latin1"),
    );
    const paths = [`${homedir()}/`, ROOT, folder.path];
    expect(
      written.flatMap((text) =>
        paths.flatMap((path) => (text.includes(path) ? text.substr(text.indexOf(path), 200) : [])),
      ),
    ).toEqual([]);
    const server = await serveFolder(join(folder.path, "www"));
    onTestFinished(server.close);
    const page = await open(server.url);
    await page.getByText("checksum 0795705c").waitFor();
    await ending(page);
    expect(await page.$eval(".picture canvas", ({ width, height }) => [width, height])).toEqual([256, 256]);
  });
});

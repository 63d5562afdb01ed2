// `coarray serve` of a program that must be compiled first.

import { readFileSync } from "node:fs";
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
    return { page, rerun };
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
      ["tile(2, 1)[1, 1] = 0", "Data race", /element \(2, 2\) of tile, counting from 1, on image 1/],
    ]) {
      expect(await rerun(GRID.replace("! last", line))).toEqual({
        status: verdict,
        output: expect.stringMatching(report),
      });
      expect(await markedLines(page)).toEqual([`  ${line}`]);
    }
  });

  test("so does it for C", async () => {
    const source = "#include <shmem.h>\nint main(void) {\n  shmem_init();\n  shmem_finalize();\n}\n";
    const { page, rerun } = await serve("hello.c", source);
    expect((await ending(page)).status).toMatch(/^Finished/);
    expect((await rerun(source.replace("shmem_init()", "absent = 1"))).status).toBe("Does not compile");
    expect(await markedLines(page)).toEqual(["  absent = 1;"]);
  });

  test("the export of heat.f90 runs on a static host", async () => {
    const folder = folderWith({ "heat.f90": readFileSync(join(ROOT, "examples/heat.f90")) });
    onTestFinished(folder.remove);
    expect(await cli(["serve", "--export", "www", "heat.f90"], { cwd: folder.path }).done).toMatchObject({ code: 0 });
    const server = await serveFolder(join(folder.path, "www"));
    onTestFinished(server.close);
    const page = await open(server.url);
    await page.getByText("checksum 0795705c").waitFor();
    await ending(page);
    expect(await page.$eval(".picture canvas", ({ width, height }) => [width, height])).toEqual([256, 256]);
  });
});

// Ordinary Fortran, against what native gfortran makes of it.
import { describe, expect, test } from "vitest";
import { compile, folder, run, save } from "../abi/support.js";
import { native, needsFortran, program } from "./support.js";

describe.runIf(needsFortran())("ordinary Fortran", () => {
  test.each([
    [["language.f90"], ["-O0"]],
    [["language.f90"], ["-O3", "-funroll-loops", "-march=native", "-g", "-fcheck=bounds"]],
    [["files.f90"], []],
    [["idioms.f90"], ["-O2"]],
    [["legacy.f", "legacy-parts.FOR"], ["-std=legacy"]],
  ])("%j with %j prints what the native program does", async (names, flags) => {
    const args = [...flags, ...names.map(program)];
    const input = "4, 5\n6\n";
    const result = await run(await compile("fc", ...args), 1, 1, [], { input, env: { TMPDIR: folder } });
    expect(result).toMatchObject({ code: 0, stderr: "", stdout: native(args, input) });
  });

  test("the mathematical intrinsics have their digits in every kind, within vectorised loops too", async () => {
    const args = ["-ffree-line-length-none", program("functions.F90")];
    native(["-DREFERENCE", ...args]);
    expect(await run(await compile("fc", ...args), 1)).toMatchObject({ code: 0, stderr: "", stdout: "TTTT\n" });
  });

  test("the IEEE modules say what Wasm lacks", async () => {
    const source = `use, intrinsic :: ieee_arithmetic
      logical, parameter :: constants(4) = [ieee_support_flag(ieee_overflow), ieee_support_halting(ieee_invalid), &
        ieee_support_rounding(ieee_up), ieee_support_rounding(ieee_nearest)]
      print "(8l1)", constants, ieee_support_flag(ieee_overflow), ieee_support_halting(ieee_invalid), &
        ieee_support_rounding(ieee_up), ieee_support_rounding(ieee_nearest)
      end`;
    expect((await run(await compile("fc", save("ieee.f90", source)), 1)).stdout).toBe("FFFTFFFT\n");
  });

  test("a loop that GCC splits in two", async () => {
    const source = `module state
      real(8), allocatable, target :: total(:), added(:), pending(:)
      contains
      subroutine accumulate(n)
        do i = 2, n
          total(i) = total(i - 1) + added(i)
          pending(i) = 0
        end do
      end subroutine
      end module
      use state
      allocate (total(100), added(100), pending(100), source=1d0)
      call accumulate(100)
      print "(2(i0, 1x))", int(total(100)), int(sum(pending))
      end`;
    expect((await run(await compile("fc", save("split.f90", source)), 1)).stdout.trim()).toBe("100 1");
  });

  test("-fcheck sees all of a long subscript", async () => {
    const source = "integer :: a(3)\na(2_8**32 + num_images()) = 1\nprint *, a\nend\n";
    const { code, stderr } = await run(await compile("fc", "-fcheck=bounds", save("long.f90", source)), 1);
    expect(stderr).toMatch(/4294967297 is too large .*\n.*long.f90:2/);
    expect(code).toBe(1);
  });

  test("-fcheck ends the job at the line of the mistake", async () => {
    const source = "integer :: a(3)\na = 0\na(num_images() + 2) = 1\nprint *, a\nend\n";
    const { code, stderr } = await run(await compile("fc", "-fcheck=all", save("bounds.f90", source)), 2);
    expect(stderr).toMatch(/At line 3 of file bounds.f90\n(.|\n)*Index '4' of dimension 1 of array 'a' above upper/);
    expect(code).toBe(1);
  });
});

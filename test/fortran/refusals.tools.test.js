// Valid forms that gfortran would get wrong, and that the plugin cannot put right.
import { describe, expect, test } from "vitest";
import { coarray, save } from "../abi/support.js";
import { needsFortran } from "./support.js";

const DECLARATIONS = `type words; character(:), allocatable :: list(:); end type
type point; real :: x; end type
type(words) :: book[*], books(2)
type bag; real, allocatable :: x; end type; type(bag) :: one[*], bags(2, 2)
class(point), allocatable :: shared[:], mine
integer :: n[*]
`;

describe.runIf(needsFortran())("a form that is refused", () => {
  test.each([
    ["books = [book[1], book[2]]", "within a constructor"],
    ["forall (k = 1:2) bags(:, k) = spread(one[k], 1, 2)", "or an intrinsic"],
    ["allocate (mine, source=shared[1])", "with its dynamic type"],
    ["mine = shared[1]", "with its dynamic type"],
    ["call jump(n[1], *9)", "beside an alternate return"],
  ])("%s is an error at its line", async (statement, message) => {
    const { code, stderr } = await coarray(["fc", "-c", save("form.f90", `${DECLARATIONS}${statement}\n9 end\n`)]);
    expect(stderr).toMatch(new RegExp(`^form.f90:7:(.|\\n)*${message}`));
    expect(code).toBe(1);
  });
});

import { setUpLapack } from "../../toolchain/fortran/lapack.js";
import { prepareRuntime } from "../../toolchain/fortran/runtime.js";
import { setUpSource } from "../../toolchain/fortran/source.js";
import { findFortranTools } from "../../toolchain/fortran/tools.js";
import { parseFlags, UsageError } from "./command.js";

const HELP = `Usage: coarray setup fortran|lapack

  fortran   gets the source of gfortran's release, if it is not installed, and builds libgfortran from it
  lapack    gets the reference BLAS and LAPACK and builds them, for -lblas and -llapack

No other command downloads anything. COARRAY_GCC_SOURCE and COARRAY_LAPACK_SOURCE name copies of your own, and
COARRAY_GCC_MIRROR a mirror of GCC's releases.`;

export async function setup(args: string[]): Promise<number> {
  const { operands } = parseFlags(args, {}, false, HELP);
  if (operands.length === 0 || operands.some((what) => what !== "fortran" && what !== "lapack")) {
    throw new UsageError("say what to set up: fortran or lapack");
  }
  const tools = await setUpSource(findFortranTools({ needsSource: false }));
  const { plugin } = await prepareRuntime(tools);
  if (operands.includes("lapack")) await setUpLapack(tools, plugin);
  console.log(
    `${operands.includes("lapack") ? "LAPACK" : "Fortran"} is ready, with ${tools.gfortran} ${tools.version}.`,
  );
  return 0;
}

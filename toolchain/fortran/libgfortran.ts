// gfortran's run-time library, built for Wasm from GCC's source as it is. This file does the job of its `configure`.

import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { compileFlags } from "../flags.js";
import { builtOnce, contentsOf, execute, remove, type Step } from "./cache.js";
import type { FortranTools } from "./tools.js";
import { FORTRAN, fromC, PLUGIN_SOURCES, PRELUDE_FOLDER, TARGET, toC, writeUnit } from "./translate.js";

declare const COARRAY_VERSION: string;

const CONFIGURATION = join(FORTRAN, "libgfortran");

/** Kinds that Wasm lacks, x86 code, files that others include, and calls that WASI lacks. */
const LEFT_OUT = /_[rc]1[07]\b|_[rc]1[07]_|avx128|_inc\.c$|^(backtrace|minimal|chmod|umask)\.c$/;

/** wasi-libc has each of these for float, double and long double. */
const MATH =
  `acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh ccos ccosh ceil cexp
  clog copysign cos cosh cpow csin csinh csqrt ctan ctanh erf erfc exp fabs floor fma fmod frexp hypot ldexp lgamma
  llround log log10 lround nextafter pow round scalbn sin sinh sqrt tan tanh tgamma trunc`.split(/\s+/);
const BESSEL = ["j0", "j1", "jn", "y0", "y1", "yn"];

const C_FLAGS = ["-std=gnu11", "-w", "-g0", "-fcx-fortran-rules", "-fno-math-errno"];
const FORTRAN_FLAGS = [
  "-O2",
  "-cpp",
  "-w",
  "-fno-underscoring",
  "-fallow-leading-underscore",
  "-fbuilding-libgfortran",
];
const IEEE_FLAGS = ["-ffree-line-length-none", "-fsignaling-nans"];

export interface Libgfortran {
  readonly objects: string[];
  /** The IEEE modules, and ISO_Fortran_binding.h. */
  readonly include: string;
}

const directives = (file: string, pattern: RegExp): string =>
  (readFileSync(file, "utf8").match(pattern) ?? []).map((line) => `${line}\n`).join("");

async function configure({ gfortran, major }: FortranTools, root: string, build: string): Promise<void> {
  const library = join(root, "libgfortran");
  const write = (name: string, text: string): void => writeFileSync(join(build, name), text);
  // The scripts split the compiler's command at spaces.
  const env = { PATH: `${dirname(gfortran) === "." ? "" : resolve(dirname(gfortran)) + delimiter}${process.env.PATH}` };
  const compiler = [basename(gfortran), ...TARGET].join(" ");
  const script = (name: string, ...args: string[]) => execute(build, "sh", [join(library, name), ...args], env);
  const [integers, reals] = ["1 2 4 8 16", "4 8 16"];

  write("kinds.h", await script("mk-kinds-h.sh", integers, reals, compiler, ...(major >= 13 ? ["no"] : [])));
  write("selected_int_kind.inc", await script("mk-sik-inc.sh", integers, compiler));
  write("selected_real_kind.inc", await script("mk-srk-inc.sh", reals, compiler));
  const kinds = [join(build, "kinds.h"), join(library, "kinds-override.h")];
  write("kinds.inc", kinds.map((file) => directives(file, /^#(?!include).*/gm)).join(""));
  write("c99_protos.inc", directives(join(library, "c99_protos.h"), /^#.*/gm));
  const headers = [join(root, "gcc/fortran/libgfortran.h"), join(library, "libgfortran.h")];
  write("fpu-target.inc", headers.map((file) => directives(file, /^#define GFC_FPE_.*/gm)).join(""));
  const math = [...MATH.map((name) => `${name}l`), ...[...MATH, ...BESSEL].flatMap((name) => [name, `${name}f`])];
  write("math-config.h", math.map((name) => `#define HAVE_${name.toUpperCase()} 1\n`).join(""));
  write("gstdint.h", "#include <stdint.h>\n");
}

/** The generated files are small and many, so the kinds of one routine make one unit, unless names would clash. */
function unitsOfC(library: string): Map<string, string[]> {
  const units = new Map(["backtrace", "stack-guard"].map((name) => [name, [join(CONFIGURATION, `${name}.c`)]]));
  for (const folder of ["generated", "io", "runtime", "intrinsics", "ieee"]) {
    for (const name of readdirSync(join(library, folder)).filter(
      (name) => name.endsWith(".c") && !LEFT_OUT.test(name),
    )) {
      const path = join(library, folder, name);
      const apart = folder !== "generated" || /^(static|typedef|#define)\b/m.test(readFileSync(path, "utf8"));
      const unit = `${folder}-${name.replace(apart ? /\.c$/ : /_[a-z]?\d+\.c$/, "")}`;
      units.set(unit, [...(units.get(unit) ?? []), path]);
    }
  }
  return units;
}

async function plan(tools: FortranTools, root: string, plugin: string, work: string): Promise<Step[][]> {
  const [build, include, objects] = ["build", "include", "objects"].map((name) => join(work, name));
  for (const folder of [build, include, objects]) mkdirSync(folder);
  const library = join(root, "libgfortran");
  await configure(tools, root, build);
  copyFileSync(join(library, "ISO_Fortran_binding.h"), join(include, "ISO_Fortran_binding.h"));
  const search = [CONFIGURATION, build, library, join(library, "io"), join(root, "gcc")].map((folder) => `-I${folder}`);

  const clang = (unit: string, flags: string[]) =>
    execute(build, tools.c.clang, [...flags, "-c", `${unit}.c`, "-o", join(objects, `${unit}.o`)]);
  const ofC = [...unitsOfC(library)].map(([unit, sources]) => () => {
    writeUnit(join(build, `${unit}.c`), sources);
    return clang(unit, [...search, ...compileFlags(tools.c), ...C_FLAGS]);
  });
  const ofFortran =
    (unit: string, folder: string, pattern: RegExp, flags: string[] = []) =>
    async () => {
      const names = readdirSync(join(library, folder)).filter((name) => pattern.test(name) && !LEFT_OUT.test(name));
      writeUnit(
        join(build, `${unit}.F90`),
        names.map((name) => `${folder}/${name}`),
      );
      const args = [...FORTRAN_FLAGS, ...flags, ...search, `-J${include}`, `${unit}.F90`];
      await execute(build, tools.gfortran, toC(plugin, args, `${unit}.c`));
      await clang(unit, [...fromC(tools), "-g0"]);
    };
  const ieee = (name: string) => ofFortran(name, "ieee", new RegExp(`^${name}\\.F90$`), IEEE_FLAGS);
  return [
    [
      ofFortran("specifics", "generated", /\.F90$/),
      ofFortran("intrinsics", "intrinsics", /\.f90$/i),
      ieee("ieee_features"),
      ieee("ieee_exceptions"),
      ...ofC,
    ],
    [ieee("ieee_arithmetic")],
    [async () => remove(build)],
  ];
}

export async function buildLibgfortran(tools: FortranTools, root: string, plugin: string): Promise<Libgfortran> {
  const { identity, c } = tools;
  const recipe = [
    COARRAY_VERSION,
    ...fromC(tools).filter((flag) => !flag.includes("/")),
    ...C_FLAGS,
    ...FORTRAN_FLAGS,
    String(LEFT_OUT),
  ];
  const sources = contentsOf(CONFIGURATION, PLUGIN_SOURCES, PRELUDE_FOLDER);
  const inputs = [identity, c.version, ...recipe, ...sources];
  const folder = await builtOnce("libgfortran", inputs, (work) => plan(tools, root, plugin, work));
  const objects = join(folder, "objects");
  return { objects: readdirSync(objects).map((name) => join(objects, name)), include: join(folder, "include") };
}

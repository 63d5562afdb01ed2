// gfortran's run-time library, built for Wasm from GCC's source as it is. This file does the job of its `configure`.

import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { compileFlags } from "../flags.js";
import { archivedOnce, COARRAY_HEADER, compiledOnce } from "../libraries.js";
import { builtOnce, contentsOf, execute, filesIn, makeFolders, remove, type BuildStep } from "./cache.js";
import { ask, type FortranTools } from "./tools.js";
import { FORTRAN, fromC, PRELUDE_FOLDER, TARGET, toC, writeUnit } from "./translate.js";

declare const COARRAY_VERSION: string;

const CONFIGURATION = join(FORTRAN, "libgfortran");
/** config.h includes it. */
const SHORT_COPIES = join(PRELUDE_FOLDER, "short-copies.h");
const OPENCOARRAYS = join(CONFIGURATION, "opencoarrays.f90");

/** Kinds that Wasm lacks, x86 code, files that others include, and calls that WASI lacks. */
const LEFT_OUT = /_[rc]1[07]\b|_[rc]1[07]_|avx128|_inc\.c$|^(backtrace|minimal|chmod|umask)\.c$/;

/** wasi-libc has each of these for float, double and long double. */
const MATH =
  `acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh ccos ccosh ceil cexp
  clog copysign cos cosh cpow csin csinh csqrt ctan ctanh erf erfc exp fabs floor fma fmod frexp hypot ldexp lgamma
  llround log log10 lround nextafter pow round scalbn sin sinh sqrt tan tanh tgamma trunc`.split(/\s+/);
const BESSEL = ["j0", "j1", "jn", "y0", "y1", "yn"];

/** `assert` puts `__FILE__` into every module, which must not tell where its builder's cache is. */
const C_FLAGS = ["-std=gnu11", "-w", "-g0", "-fcx-fortran-rules", "-fno-math-errno", "-D__FILE__=__FILE_NAME__"];
/** Input and output make many small calls between their files, so those are optimised together, into one object. */
const IO_FLAGS = ["-O3", "-flto"];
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
  readonly archive: string;
  /** The intrinsic modules, omp_lib.h and ISO_Fortran_binding.h. */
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
  const errors = Object.entries(constants.errno);
  write("linux-errors.h", errors.map(([name, code]) => `#undef ${name}\n#define ${name} ${code}\n`).join(""));
  write("linux-errors.inc", errors.map(([name, code]) => `#ifdef ${name}\n{${name}, ${code}},\n#endif\n`).join(""));
}

/** The generated files are small and many, so the kinds of one routine make one unit, unless names would clash. */
function unitsOfC(library: string): Map<string, string[]> {
  const units = new Map<string, string[]>();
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

const searchPath = (root: string, configured: string): string[] =>
  [CONFIGURATION, configured, ...["libgfortran", "libgfortran/io", "gcc"].map((part) => join(root, part))].map(
    (folder) => `-I${folder}`,
  );

/** Fills `objects`, and `configured` with what `configure` writes. */
async function planForC(tools: FortranTools, root: string, work: string): Promise<BuildStep[][]> {
  const [configured, units, objects] = makeFolders(work, "configured", "units", "objects");
  await configure(tools, root, configured);
  const flags = [...searchPath(root, configured), ...compileFlags(tools.c), ...C_FLAGS];
  const [bitcode] = makeFolders(units, "bitcode");
  const steps = [...unitsOfC(join(root, "libgfortran"))].map(([unit, sources]) => () => {
    writeUnit(join(units, `${unit}.c`), sources);
    const [folder, more] = unit.startsWith("io-") ? [bitcode, IO_FLAGS] : [objects, []];
    return execute(units, tools.c.clang, [...flags, ...more, "-c", `${unit}.c`, "-o", join(folder, `${unit}.o`)]);
  });
  const merging = [...tools.c.flags, "-nostdlib", "-Wl,-r,--lto-O3", "-o", join(objects, "io.o")];
  const merge = () => execute(units, tools.c.clang, [...merging, ...filesIn(bitcode)]);
  return [steps, [merge], [async () => remove(units)]];
}

/** Fills `objects` and `include`. */
function planForFortran(
  tools: FortranTools,
  root: string,
  plugin: string,
  configured: string,
  work: string,
): BuildStep[][] {
  const [units, include, objects] = makeFolders(work, "units", "include", "objects");
  const library = join(root, "libgfortran");
  copyFileSync(join(library, "ISO_Fortran_binding.h"), join(include, "ISO_Fortran_binding.h"));
  const step =
    (unit: string, folder: string, pattern: RegExp, flags: string[] = []) =>
    async () => {
      const names = readdirSync(join(library, folder)).filter((name) => pattern.test(name) && !LEFT_OUT.test(name));
      writeUnit(
        join(units, `${unit}.F90`),
        names.map((name) => `${folder}/${name}`),
      );
      const args = [...FORTRAN_FLAGS, ...flags, ...searchPath(root, configured), `-J${include}`, `${unit}.F90`];
      await execute(units, tools.gfortran, toC(plugin, args, `${unit}.c`));
      await execute(units, tools.c.clang, [
        ...fromC(tools),
        "-g0",
        "-c",
        `${unit}.c`,
        "-o",
        join(objects, `${unit}.o`),
      ]);
    };
  // gfortran installs the interface of OpenMP as source too. Its own .mod has the host's kinds.
  const openmp = ask(tools.gfortran, "-print-file-name=finclude/omp_lib.f90");
  if (existsSync(openmp)) copyFileSync(openmp.replace(/f90$/, "h"), join(include, "omp_lib.h"));
  const declare = (source: string) => () =>
    execute(units, tools.gfortran, [...TARGET, "-fcoarray=lib", "-fsyntax-only", "-w", `-J${include}`, source]);
  const ieee = (name: string) => step(name, "ieee", new RegExp(`^${name}\\.F90$`), IEEE_FLAGS);
  return [
    [
      step("specifics", "generated", /\.F90$/),
      step("intrinsics", "intrinsics", /\.f90$/i),
      ieee("ieee_features"),
      ieee("ieee_exceptions"),
      ...[openmp, OPENCOARRAYS].filter((source) => existsSync(source)).map(declare),
    ],
    [ieee("ieee_arithmetic")],
    [async () => remove(units)],
  ];
}

/** Nearly all of the time goes to the part in C, so that is kept apart from what depends on the plugin. */
export async function buildLibgfortran(tools: FortranTools, root: string, plugin: string): Promise<Libgfortran> {
  const { identity, c } = tools;
  const [headers, sources] = [".h", ".c"].map((end) => filesIn(CONFIGURATION).filter((file) => file.endsWith(end)));
  const recipe = [COARRAY_VERSION, identity, c.version, ...c.flags, ...C_FLAGS, ...IO_FLAGS, String(LEFT_OUT)];
  const inputs = [...recipe, ...[...headers, SHORT_COPIES].map((file) => readFileSync(file))];
  const ofC = await builtOnce("libgfortran", inputs, (work) => planForC(tools, root, work));
  const configured = join(ofC, "configured");
  const translator = [plugin, ...FORTRAN_FLAGS, ...contentsOf(PRELUDE_FOLDER), readFileSync(OPENCOARRAYS)];
  const ofFortran = await builtOnce("intrinsic-modules", [...inputs, ...translator], (work) =>
    planForFortran(tools, root, plugin, configured, work),
  );
  const included = [...filesIn(CONFIGURATION), SHORT_COPIES, COARRAY_HEADER];
  const own = compiledOnce("libgfortran-port", c, sources, [...searchPath(root, configured), ...C_FLAGS], included);
  const objects = () => [...own, ...[ofC, ofFortran].flatMap((folder) => filesIn(join(folder, "objects")))];
  return { archive: archivedOnce("gfortran", [...own, ofFortran], objects), include: join(ofFortran, "include") };
}

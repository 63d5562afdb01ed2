// Build systems pass flags that are meant for the host. Those that mean nothing for a module are dropped.

const anyOf = (patterns: string): RegExp => new RegExp(`^(${patterns.split(/\s+/).join("|")})$`);

const FOR_CLANG = anyOf(`-m(arch|tune|cpu|cmodel|fpmath)=.* -m64 -m(no-)?(sse|ssse|avx|fma|bmi|popcnt).*
  -m(no-)?(mmx|f16c|aes|lzcnt|cx16|ieee-fp|align-double|red-zone|recip.*|prefer-.*|veclibabi=.*)
  -f(PIC|pic|PIE|pie) -(no-)?pie -rdynamic -s -static-lib.* -fcf-protection.* -fstack-clash-protection
  -pthread -flto=\\d+`);
/** The switches of GCC's own passes, which clang does not know. None changes what a valid program means. */
const FOR_GCC = anyOf(`-f(no-)?(tree-(?!vectorize$)|ipa-|ira-|ssa-|graphite|loop-|sched|sel|gcse|peephole|opt-info).*
  -f(no-)?(var-tracking|lifetime-dse|if-conversion|move-loop-|reorder-|(vect|simd)-cost-model|split-(ivs|loops|paths)).*
  -f(no-)?(aggressive-loop-optimizations|predictive-commoning|code-hoisting|crossjumping|toplevel-reorder)
  -f(no-)?((early|partial|indirect)-inlining|guess-branch-probability|version-loops-for-strides|allow-store-data-races)`);
/** Stripping is among them, since reports and adapters need the names of functions. */
const FOR_LINKER = anyOf(`--?(no-)?as-needed --?(start|end)-group --?(en|dis)able-new-dtags --?export-dynamic -E -s
  --strip-all --?(rpath(-link)?|soname|version-script)=.* --?B(static|dynamic|symbolic.*) --?no-undefined
  --(no-)?allow-shlib-undefined --hash-style=.* --sort-common.* --(push|pop)-state --build-id.*
  --warn-common --(no-)?copy-dt-needed-entries --(no-)?relax`);
const FOR_LINKER_WITH_VALUE = anyOf("--?rpath(-link)? -R --?soname -h --?version-script");
const ELF_KEYWORD = anyOf("relro now (no)?execstack defs origin");

/** The folders of the system's MPI, whose mpi.h and modules would hide ours. pkg-config and old makefiles name them. */
const NATIVE_MPI = /^-(I|isystem)\/usr\/(include|lib(64)?)\/(.*\/)?(mpi|(openmpi|mpich)[^/]*)(\/|$)/;

export function withoutNativeMpi(args: readonly string[]): string[] {
  const isApart = (at: number): boolean => /^-(I|isystem)$/.test(args[at]) && NATIVE_MPI.test(args[at] + args[at + 1]);
  return args.filter((arg, at) => !NATIVE_MPI.test(arg) && !isApart(at) && !isApart(at - 1));
}

export function withoutNativeFlags(all: readonly string[]): string[] {
  const args = withoutNativeMpi(all);
  // The value of a linker's option may come in the next -Wl.
  let skipsValue = false;
  return args.flatMap((given, at) => {
    if (given === "-Xlinker") return [];
    const arg = args[at - 1] === "-Xlinker" ? `-Wl,${given}` : given;
    // The line map is made from version 4.
    if (arg === "-gdwarf-5") return ["-gdwarf-4"];
    // Clang itself would also link the host's OpenMP library.
    if (/^-fopenmp(=.*)?$/.test(arg)) return ["-Wp,-fopenmp"];
    if (!arg.startsWith("-Wl,")) return FOR_CLANG.test(arg) || FOR_GCC.test(arg) ? [] : [arg];
    const next = (args[at + 1] === "-Xlinker" ? args[at + 2] : args[at + 1])?.replace("-Wl,", "");
    const kept = arg
      .split(",")
      .slice(1)
      .filter((word, k, words) => {
        if (skipsValue) return (skipsValue = false);
        skipsValue = FOR_LINKER_WITH_VALUE.test(word) || (word === "-z" && ELF_KEYWORD.test(words[k + 1] ?? next));
        return !skipsValue && !FOR_LINKER.test(word);
      });
    return kept.length === 0 ? [] : [`-Wl,${kept.join(",")}`];
  });
}

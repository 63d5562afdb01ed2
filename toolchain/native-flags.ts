// Build systems pass flags that are meant for the host. Those that mean nothing for a module are dropped.

const FOR_CLANG =
  /^-(m(arch|tune|cpu)=.*|m64|m(no-)?(sse|ssse|avx|fma|bmi|popcnt).*|mcmodel=.*|mfpmath=.*|pthread|rdynamic|(no-)?pie|f(PIC|pic|PIE|pie)|static-lib.*|l(oshmem|sma|shmem|stdc\+\+|atomic))$/;
const FOR_LINKER =
  /^--?((no-)?as-needed|(start|end)-group|(en|dis)able-new-dtags|export-dynamic|E|rpath(-link)?=.*|B(static|dynamic|symbolic.*)|no-undefined)$/;
const FOR_LINKER_WITH_VALUE = /^--?(rpath(-link)?|R)$/;
const ELF_KEYWORD = /^(relro|now|noexecstack|defs)$/;

export function withoutNativeFlags(args: readonly string[]): string[] {
  // The value of a linker's option may come in the next -Wl.
  let skipsValue = false;
  return args.flatMap((arg) => {
    if (!arg.startsWith("-Wl,")) return FOR_CLANG.test(arg) ? [] : [arg];
    const kept = arg
      .split(",")
      .slice(1)
      .filter((word, k, words) => {
        if (skipsValue) return (skipsValue = false);
        skipsValue = FOR_LINKER_WITH_VALUE.test(word) || (word === "-z" && ELF_KEYWORD.test(words[k + 1]));
        return !skipsValue && !FOR_LINKER.test(word);
      });
    return kept.length === 0 ? [] : [`-Wl,${kept.join(",")}`];
  });
}

// Debian builds clang's 128-bit division with a stack protector, which its wasi-libc has no symbols for.
#include <stdint.h>

__attribute__((weak)) uintptr_t __stack_chk_guard = 0xff0a0d00;

__attribute__((weak)) void __stack_chk_fail(void) { __builtin_trap(); }

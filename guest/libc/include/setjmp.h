// Clang turns these calls into Wasm's exceptions, with the help of src/jumps.c.
#pragma once
#include <sys/cdefs.h>

__BEGIN_DECLS
typedef struct { void *__words[6]; } jmp_buf[1], sigjmp_buf[1];
__attribute__((returns_twice)) int setjmp(jmp_buf place);
__attribute__((noreturn)) void longjmp(jmp_buf place, int value);
__END_DECLS

// There is no signal mask to save.
#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(place, saves_mask) setjmp(place)
#define siglongjmp longjmp

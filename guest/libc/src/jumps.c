// What clang calls in the place of setjmp and longjmp, as SetjmpLongjmp.md of Wasm's tool conventions lays down.
#include "internal.h"

// The contents of a jmp_buf: which run of a function, and which of its calls of setjmp.
struct place { void *run; unsigned call; };

WEAK void __wasm_setjmp(struct place *place, unsigned call, void *run) { *place = (struct place){run, call}; }
WEAK unsigned __wasm_setjmp_test(struct place *place, void *run) { return place->run == run ? place->call : 0; }

// Clang's number for the tag __c_longjmp, which the assembly defines.
enum { LONGJMP_TAG = 1 };
__asm__(".tagtype __c_longjmp i32\n.weak __c_longjmp\n__c_longjmp:");

WEAK void __wasm_longjmp(struct place *place, int value) {
  static struct jump { struct place *place; int value; } jump;
  jump = (struct jump){place, value ?: 1};
  __builtin_wasm_throw(LONGJMP_TAG, &jump);
}

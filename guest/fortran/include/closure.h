// Internal procedures as arguments: see plugin/trampolines.cc.
#pragma once

/** The host's frame, which a caller sets just before it calls an internal procedure. */
__attribute__((weak)) char *static_chain __asm__("coarray.static_chain");

/** It lies in the host's frame, where GCC has left room for a trampoline's code. */
struct trampoline {
  /** What is passed: the thunk, or else this record's address with the top bit set. */
  char *passed;
  char *procedure, *frame;
};

#define CLOSURE_BIT 0x80000000u

/** `slot` holds the trampoline that has the procedure's thunk, if any has. */
__attribute__((nodebug)) static inline void init_trampoline(void *room, char *procedure, char *frame,
                                                            struct trampoline **slot, char *thunk) {
  struct trampoline *trampoline = room;
  if (!*slot) *slot = trampoline;
  char *passed = *slot == trampoline ? thunk : (char *)((unsigned)room | CLOSURE_BIT);
  *trampoline = (struct trampoline){passed, procedure, frame};
}

/** The function to call, right away, for a procedure that was passed. */
__attribute__((nodebug, always_inline)) static inline void *procedure_at(char *passed) {
  // A call that clang made direct would go by a prototype, which for an implicit interface is a guess.
  __asm__("" : "+r"(passed));
  if (__builtin_expect((unsigned)passed < CLOSURE_BIT, 1)) return passed;
  struct trampoline *closure = (struct trampoline *)((unsigned)passed - CLOSURE_BIT);
  static_chain = closure->frame;
  return closure->procedure;
}

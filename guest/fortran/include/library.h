// The part of the coarray library that compiled Fortran shares with it. caf/caf.h has the rest, and explains the terms.
//
// An optimised unit has its own copy of each STEP, inlined. Clang then keeps a whole walk in registers, and works out at
// compile time whatever the statement's text decides. The library defines the same steps for all other statements.
#pragma once

#include <coarray.h>
#include <stdbool.h>

#include "gfortran.h"
#include "layout.h"

/** The functions that the plugin's rewrites call. */
#define PLUGIN(name) _coarray_##name
#define LINKED_AS(name) __asm__("_coarray_" #name)

#ifdef COARRAY_LIBRARY
#define INLINE static inline
#define STEP(type, name) type PLUGIN(name)
#define CALL_STEP(name) PLUGIN(name)
#else
// With no lines of its own, inlined code has those of the statement.
#define INLINE static inline __attribute__((always_inline, nodebug))
#define STEP(type, name) INLINE type PLUGIN(inline_##name)
#define CALL_STEP(name) PLUGIN(inline_##name)
#endif

/** Two calls that clang merged into one would have no line to report. */
#define REPORTS __attribute__((cold, noinline, nomerge))

// status.c

/** Ends the job, with the program's stack. */
REPORTS _Noreturn void fatal(const char *format, ...) LINKED_AS(fatal) __attribute__((format(printf, 1, 2)));

/** A STAT= of any kind, and the value that it is to get. */
struct any_stat {
  void *variable;
  int kind, value;
};

// teams.c

extern struct job {
  int me, images;
  /** Of the current team. */
  int index, size, depth;
} job LINKED_AS(job);

/** Ends the job if the team has no such image. */
__attribute__((nomerge)) int image_in(coarray_team team, int64_t index) LINKED_AS(image_in);

INLINE int image_at(int64_t index) {
  return job.depth == 0 && (uint64_t)index - 1 < job.size ? index - 1 : image_in(COARRAY_CURRENT_TEAM, index);
}

// coarrays.c

/** What a token points to. */
struct coarray {
  char *data;
  size_t bytes;
  enum registration registration;
  /** For an allocatable one: the variable that has it now, and the layout of that variable. */
  struct descriptor *variable;
  const struct layout *layout;
  /** How deep in CHANGE TEAM constructs it was allocated. */
  int depth;
  /** For a critical construct: the image whose lock is in use. */
  int host;
  /** Null unless the plugin has found one. */
  const char *name;
  int corank;
  struct coarray *next;
};

/** Ends the job if there is none. */
__attribute__((nomerge)) struct coarray *coarray_around(const char *address) LINKED_AS(around);

INLINE char *data_of(const struct coarray *coarray) {
  if (!coarray || !coarray->data) fatal("the coarray is not allocated");
  return coarray->data;
}

/** The runtime would take an address in another coarray, or in the program's own memory. `high` is past the end. */
INLINE void check_within(const struct coarray *coarray, int64_t low, int64_t high) {
  if (low >= 0 && high <= coarray->bytes) return;
  fatal("the coindexed object is out of bounds: it lies at bytes %lld to %lld of a coarray of %zu bytes", low, high - 1,
        coarray->bytes);
}

// atomics.c

/** `atom` is null if the image has failed. Returns whether it was reached. */
__attribute__((nomerge)) bool update_atom(int image, void *atom, int operator, int32_t value, int32_t expected,
                                          void *old, int old_kind, void *stat, int stat_kind) LINKED_AS(update_atom);

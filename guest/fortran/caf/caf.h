// gfortran's coarray library, on the imports of the runtime. This header is what its files share.
//
// An *index* is Fortran's number for an image: from 1, in the current team. An *image* is the runtime's: from 0, in the
// initial team. A *code* is a status of the runtime, and a *stat* one of Fortran.
#pragma once

#include <coarray.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "gfortran.h"

#define CAF(name) _gfortran_caf_##name

// The files are compiled as one, so what they share is hidden from a program's own names.
#define SHARED static

// status.c

/** The STAT= and ERRMSG= of a statement. Either may be null. */
struct status {
  int *stat;
  char *errmsg;
  size_t length;
};

void _gfortran_flush_i4(int *unit);

/** Ends the job, with the program's stack. */
SHARED _Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
/** Hands the program the outcome of an import. An error that it has no STAT= for ends the job. */
SHARED void report(int code, struct status status);
/** The same, for an error that the library has found. */
SHARED void report_error(int code, struct status status, const char *format, ...) __attribute__((format(printf, 3, 4)));
/** For an import that was given `status.stat` itself: turns the code there into a stat. */
SHARED void translate(struct status status);
SHARED void *allocate_or_die(size_t bytes);

// teams.c

static struct {
  int me, images;
  /** Of the current team. */
  int index, size, depth;
} job;

/** Ends the job if the current team has no such image. */
SHARED int image_at(int index);
/** For the statements in which an index of 0 means that there is no coindex. */
SHARED int image_or_self(int index);
SHARED bool is_index(int index, struct status status);

// coarrays.c

/** What a token points to. */
struct coarray {
  char *data;
  size_t bytes;
  enum registration registration;
  /** For an allocatable one: the variable that was allocated, and a copy of it that outlasts a MOVE_ALLOC. */
  struct descriptor *variable, *bounds;
  /** How deep in CHANGE TEAM constructs it was allocated. */
  int depth;
  /** For a critical construct: the image whose lock is in use. */
  int host;
  /** Null unless the plugin has found one. */
  const char *name;
  int corank;
  struct coarray *next;
};

/** Ends the job if the coarray is not allocated. */
SHARED char *data_of(const struct coarray *coarray);
SHARED bool finish_allocate_statement(void);
SHARED bool is_being_allocated(const struct coarray *coarray);
SHARED void free_coarrays_of_team(void);

// names.c

SHARED void publish_name(const struct coarray *coarray, const struct descriptor *bounds);

// sections.c

struct element {
  enum type type;
  int kind;
  size_t size;
};

/** In place of an image: memory that is no coindexed object. */
enum { LOCAL = -1 };

/** One side of an assignment. The first axis is the fastest. */
struct section {
  int image;
  char *address;
  struct element element;
  int rank;
  struct axis {
    size_t extent;
    /** In bytes. */
    ptrdiff_t stride;
    /** With a vector subscript, element i lies `vector[i] - lower` strides from the address. */
    const void *vector;
    int vector_kind;
    ptrdiff_t lower;
  } axes[MAX_RANK];
};

SHARED struct element element_of(const struct descriptor *descriptor, int kind);
SHARED ptrdiff_t stride_in_bytes(const struct descriptor *descriptor, int dimension);
SHARED void describe(struct section *section, const struct descriptor *descriptor, int kind);
SHARED void describe_buffer(struct section *section, struct element element, size_t count);
SHARED void add_triplet(struct section *section, struct triplet triplet, ptrdiff_t lower, ptrdiff_t stride);
SHARED size_t count_of(const struct section *section);
SHARED bool is_contiguous(const struct section *section);
SHARED ptrdiff_t offset_along(const struct axis *axis, size_t position);
SHARED void check_within(const struct section *section, const struct coarray *coarray);

// convert.c

SHARED bool same_representation(struct element a, struct element b);
SHARED __int128 load_integer(const void *at, int kind);
SHARED void convert(char *to, struct element to_element, const char *from, struct element from_element, size_t count);

// transfer.c

/** These return whether the images were there to be reached: an access to a failed image does nothing, and goes on. */
SHARED bool get_bytes(int image, const void *remote, void *local, size_t bytes);
SHARED bool put_bytes(int image, void *remote, const void *local, size_t bytes);
SHARED bool assign(const struct section *to, const struct section *from);
SHARED void report_access(bool reached, int *stat);

// sync.c

/** An element of a coarray of events or locks. */
SHARED uint32_t *word_of(const struct coarray *coarray, size_t position);
SHARED bool is_another_running(void);
SHARED int await_posts(uint32_t *event, int count);

// atomics.c

/** For the library's own use. If the image has failed, the first returns false, and the second -1. */
SHARED bool load_word(int image, void *word, int32_t *value);
SHARED int32_t exchange_word(int image, void *word, int32_t value);

// stop.c

SHARED void publish_stop_code(void);

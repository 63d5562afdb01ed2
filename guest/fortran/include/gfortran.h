// The data that gfortran 12 to 14 passes to its coarray library.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_RANK = 15 };

enum type { INTEGER = 1, LOGICAL, REAL, COMPLEX, DERIVED, CHARACTER };

#define INTEGER_KINDS(X) X(1, int8_t) X(2, int16_t) X(4, int32_t) X(8, int64_t) X(16, __int128)
#define REAL_KINDS(X) X(4, float) X(8, double) X(16, long double)
/** Each type of number, by the name that the plugin has for it. A logical passes as an integer. */
#define NUMBERS(X)                                                                                             \
  X(integer_1, int8_t) X(integer_2, int16_t) X(integer_4, int32_t) X(integer_8, int64_t) X(integer_16, __int128) \
  X(real_4, float) X(real_8, double) X(real_16, long double)                                                   \
  X(complex_4, _Complex float) X(complex_8, _Complex double) X(complex_16, _Complex long double)

/** The values of ISO_FORTRAN_ENV, what gfortran's own ALLOCATE gives, and what OpenCoarrays' SYNC IMAGES does. */
enum {
  STAT_UNLOCKED = 0,
  STAT_LOCKED = 1,
  STAT_NOT_ALLOCATED = 1,
  STAT_LOCKED_OTHER_IMAGE = 2,
  STAT_REPEATED_IMAGE = 3,
  STAT_NO_MEMORY = 5014,
  STAT_STOPPED_IMAGE = 6000,
  STAT_FAILED_IMAGE = 6001,
  STAT_UNLOCKED_FAILED_IMAGE = 6002,
};

/** An array descriptor. One of a scalar ends after `attribute`, in effect. */
struct descriptor {
  char *data;
  ptrdiff_t offset;
  size_t element_size;
  int version;
  signed char rank, type;
  short attribute;
  /** The bytes that a stride of 1 stands for. More than an element, for a section of components or substrings. */
  ptrdiff_t span;
  struct bounds {
    ptrdiff_t stride, lower, upper;
  } dim[];
};

/** Room for a descriptor of any rank. */
union any_descriptor {
  struct descriptor of;
  char room[sizeof(struct descriptor) + MAX_RANK * sizeof(struct bounds)];
};

static inline __attribute__((nodebug)) size_t descriptor_size(int rank) { return sizeof(struct descriptor) + rank * sizeof(struct bounds); }

static inline size_t extent_within(const struct bounds *bounds) {
  return bounds->upper < bounds->lower ? 0 : (size_t)bounds->upper - bounds->lower + 1;
}

enum registration {
  STATIC_COARRAY,
  ALLOCATABLE_COARRAY,
  STATIC_LOCK,
  ALLOCATABLE_LOCK,
  CRITICAL_LOCK,
  STATIC_EVENT,
  ALLOCATABLE_EVENT,
  COMPONENT_TOKEN,
};

/** How the operation of a CO_REDUCE is called. */
enum { RESULT_BY_REFERENCE = 1, HIDDEN_LENGTHS = 2, ARGUMENTS_BY_VALUE = 4 };

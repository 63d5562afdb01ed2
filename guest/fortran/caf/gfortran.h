// The data that gfortran 12 to 14 passes to its coarray library.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_RANK = 15 };

enum type { INTEGER = 1, LOGICAL, REAL, COMPLEX, DERIVED, CHARACTER };

/** The values of ISO_FORTRAN_ENV, what gfortran's own ALLOCATE gives, and what OpenCoarrays' SYNC IMAGES does. */
enum {
  STAT_UNLOCKED = 0,
  STAT_LOCKED = 1,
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

static inline size_t descriptor_size(int rank) { return sizeof(struct descriptor) + rank * sizeof(struct bounds); }

struct triplet {
  ptrdiff_t first, last, step;
};

/** Where a section has a vector subscript, each dimension has one of these. A `count` of 0 means a triplet. */
struct subscript {
  size_t count;
  union {
    struct {
      const void *vector;
      int kind;
    };
    struct triplet triplet;
  };
};

/** One link in a chain such as `a(i)[2]%b(:)%c`. */
struct reference {
  const struct reference *next;
  enum { COMPONENT, DESCRIBED_ARRAY, STATIC_ARRAY } form;
  size_t element_size;
  union {
    struct {
      ptrdiff_t offset;
      /** Positive if the component is allocatable or a pointer. */
      ptrdiff_t token_offset;
    };
    struct {
      /** Of `enum mode`. */
      unsigned char mode[MAX_RANK];
      int static_type;
      /** A static array's triplets count elements from its start. */
      union {
        struct triplet triplet;
        struct {
          const void *vector;
          size_t count;
          int kind;
        };
      } dim[MAX_RANK];
    };
  };
};

enum mode { NO_MORE, BY_VECTOR, WHOLE, RANGE, SINGLE, OPEN_END, OPEN_START };

/** The plugin's marks on an array that has no subscripts, in the place of the first step. */
enum { KEEP_BOUNDS = 0, EXPECT_BOUNDS_OF_1 = INT32_MIN };

enum registration {
  STATIC_COARRAY,
  ALLOCATABLE_COARRAY,
  STATIC_LOCK,
  ALLOCATABLE_LOCK,
  CRITICAL_LOCK,
  STATIC_EVENT,
  ALLOCATABLE_EVENT,
  COMPONENT_TOKEN,
  COMPONENT_DATA,
};

/** How the operation of a CO_REDUCE is called. */
enum { RESULT_BY_REFERENCE = 1, HIDDEN_LENGTHS = 2, ARGUMENTS_BY_VALUE = 4 };

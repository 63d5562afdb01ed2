// The conversions of intrinsic assignment, which gfortran leaves to the library for a coindexed object.
#include "caf.h"

SHARED bool same_representation(struct element a, struct element b) {
  bool intrinsic = a.type != DERIVED && a.type <= CHARACTER && b.type != DERIVED && b.type <= CHARACTER;
  return a.size == b.size && (!intrinsic || (a.type == b.type && a.kind == b.kind));
}

SHARED __int128 load_integer(const void *at, int kind) {
#define LOAD(KIND, T) \
  if (kind == KIND) return *(const T *)at;
  INTEGER_KINDS(LOAD)
#undef LOAD
  fatal("there is no integer kind %d", kind);
}

// One for each C type that holds a source exactly. The two of 128 bits are done in software, and slow.
#define STORE(KIND, T) \
  if (element.kind == KIND) *(T *)to = value;
#define DEFINE_STORE(name, Source)                                     \
  static void name(char *to, struct element element, Source value) {   \
    if (element.type <= LOGICAL) {                                     \
      INTEGER_KINDS(STORE)                                             \
    } else {                                                           \
      REAL_KINDS(STORE)                                                \
    }                                                                  \
  }
DEFINE_STORE(store_integer, int64_t)
DEFINE_STORE(store_long_integer, __int128)
DEFINE_STORE(store_real, double)
DEFINE_STORE(store_long_real, long double)

SHARED void store_int(void *at, int kind, int value) { store_integer(at, (struct element){INTEGER, kind}, value); }

/** Of a complex number, this converts one part. */
static void convert_number(char *to, struct element to_element, const char *from, struct element from_element) {
  int kind = from_element.kind;
  if (from_element.type <= LOGICAL && kind == 16) store_long_integer(to, to_element, load_integer(from, kind));
  else if (from_element.type <= LOGICAL) store_integer(to, to_element, load_integer(from, kind));
  else if (kind == 16) store_long_real(to, to_element, *(const long double *)from);
  else store_real(to, to_element, kind == 4 ? *(const float *)from : *(const double *)from);
}

/** Cuts, or pads with blanks. */
static void convert_string(char *to, struct element to_element, const char *from, struct element from_element) {
  size_t given = from_element.size / from_element.kind;
  for (size_t k = 0; k < to_element.size / to_element.kind; k++) {
    uint32_t character = k >= given ? ' ' : from_element.kind == 1 ? (uint8_t)from[k] : ((const uint32_t *)from)[k];
    if (to_element.kind == 1) to[k] = character > UINT8_MAX ? '?' : character;
    else ((uint32_t *)to)[k] = character;
  }
}

/** Both sides are packed. */
SHARED void convert(char *to, struct element to_element, const char *from, struct element from_element, size_t count) {
  bool numbers = to_element.type <= COMPLEX && from_element.type <= COMPLEX;
  bool strings = to_element.type == CHARACTER && from_element.type == CHARACTER;
  if (!numbers && !strings && from_element.size < to_element.size) {
    fatal("cannot assign elements of %zu bytes to elements of %zu bytes", from_element.size, to_element.size);
  }
  for (; count > 0; count--, to += to_element.size, from += from_element.size) {
    if (strings) convert_string(to, to_element, from, from_element);
    else if (numbers) convert_number(to, to_element, from, from_element);
    else memcpy(to, from, to_element.size);
    if (to_element.type != COMPLEX) continue;
    if (from_element.type != COMPLEX) memset(to + to_element.kind, 0, to_element.kind);
    else convert_number(to + to_element.kind, to_element, from + from_element.kind, from_element);
  }
}

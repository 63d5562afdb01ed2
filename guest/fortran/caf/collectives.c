// The collective subroutines.
#include "../include/closure.h"
#include "caf.h"

/** A reduction that the runtime has no operator or no type for. */
struct reduction {
  struct element element;
  /** COARRAY_SUM, COARRAY_MIN or COARRAY_MAX, unless there is a `procedure`. */
  int operator;
  char *procedure;
  int flags;
  /** Of a string, in characters. */
  size_t length;
};

#define NUMBER_CASES(X)                                                                                     \
  X(INTEGER, int8_t) X(INTEGER, int16_t) X(INTEGER, int32_t) X(INTEGER, int64_t) X(INTEGER, __int128)       \
  X(REAL, float) X(REAL, double) X(REAL, long double)                                                       \
  X(COMPLEX, _Complex float) X(COMPLEX, _Complex double) X(COMPLEX, _Complex long double)

/** A string that is passed by value is copied by its caller, unless it has one character. */
static void apply_to_strings(const struct reduction *how, void *procedure, char *result, char *left, char *right) {
  size_t length = how->length, kind = how->element.kind;
  if (how->flags & ARGUMENTS_BY_VALUE && length == 1) {
    uint32_t a = 0, b = 0;
    memcpy(&a, left, kind);
    memcpy(&b, right, kind);
    ((void (*)(char *, size_t, uint32_t, uint32_t, size_t, size_t))procedure)(result, length, a, b, length, length);
  } else {
    ((void (*)(char *, size_t, char *, char *, size_t, size_t))procedure)(result, length, left, right, length, length);
  }
}

static void apply_procedure(const struct reduction *how, char *left, char *right) {
  void *procedure = procedure_at(how->procedure);
  size_t size = how->element.size;
#define APPLY(TYPE, T)                                                                              \
  if (how->element.type == TYPE && size == sizeof(T)) {                                             \
    *(T *)right = how->flags & ARGUMENTS_BY_VALUE ? ((T(*)(T, T))procedure)(*(T *)left, *(T *)right) \
                                                  : ((T(*)(void *, void *))procedure)(left, right); \
    return;                                                                                         \
  }
  NUMBER_CASES(APPLY)
  _Alignas(16) char result[size];
  if (how->element.type == CHARACTER) apply_to_strings(how, procedure, result, left, right);
  else ((void (*)(void *, void *, void *))procedure)(result, left, right);
  memcpy(right, result, size);
}

static int compare_strings(const char *left, const char *right, struct element element) {
  if (element.kind == 1) return memcmp(left, right, element.size);
  const uint32_t *a = (const uint32_t *)left, *b = (const uint32_t *)right;
  for (size_t k = 0; k < element.size / sizeof *a; k++) {
    if (a[k] != b[k]) return a[k] < b[k] ? -1 : 1;
  }
  return 0;
}

/** For strings, and for the numbers of kind 16. */
static void apply_operator(const struct reduction *how, char *left, char *right) {
#define COMBINE(T)                                                                                       \
  {                                                                                                      \
    T a = *(T *)left, b = *(T *)right;                                                                   \
    bool a_wins = a != a || (how->operator == COARRAY_MIN ? a < b : a > b);                              \
    *(T *)right = how->operator == COARRAY_SUM ? a + b : a_wins ? a : b;                                 \
  }
  if (how->element.type == INTEGER) COMBINE(__int128)
  else if (how->element.type == REAL) COMBINE(long double)
  else if (how->element.type == COMPLEX) *(_Complex long double *)right += *(_Complex long double *)left;
  else if ((compare_strings(left, right, how->element) < 0) == (how->operator == COARRAY_MIN)) {
    memcpy(right, left, how->element.size);
  }
}

static void combine(const void *left, void *right, size_t count, void *context) {
  const struct reduction *how = context;
  for (size_t at = 0; count > 0; count--, at += how->element.size) {
    (how->procedure ? apply_procedure : apply_operator)(how, (char *)left + at, (char *)right + at);
  }
}

/** -1 if the runtime has none. */
static int runtime_type(struct element element) {
  static const struct { enum type type; size_t size; int code; } types[] = {
      {REAL, 8, COARRAY_F64},    {REAL, 4, COARRAY_F32},   {INTEGER, 4, COARRAY_I32}, {INTEGER, 8, COARRAY_I64},
      {INTEGER, 2, COARRAY_I16}, {INTEGER, 1, COARRAY_I8}, {COMPLEX, 8, COARRAY_C64}, {COMPLEX, 16, COARRAY_C128},
  };
  for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
    if (types[k].type == element.type && types[k].size == element.size) return types[k].code;
  }
  return -1;
}

/** Fortran's collectives order nothing else, so the quicker imports of version 2 will do. */
SHARED bool broadcast_bytes(void *data, size_t bytes, int index, struct status status) {
  coarray_broadcast_into(COARRAY_CURRENT_TEAM, data, data, bytes, index - 1, status.stat);
  translate(status);
  return !status.stat || *status.stat == 0;
}

/** A null `how` is a broadcast. An `index` of 0 means that all images get the result of a reduction. */
static void collective(struct descriptor *argument, struct reduction *how, int index, struct status status) {
  if ((index != 0 || !how) && !is_index(index, status)) return;
  struct section section, packed;
  describe(&section, argument, 0);
  size_t count = section.element.size > 0 ? count_of(&section) : 0;
  // The standard leaves the other images' arguments undefined, but programs count on OpenCoarrays keeping them.
  bool gets_result = !how || index == 0 || index == job.index;
  bool in_place = count == 0 || (gets_result && is_contiguous(&section, section.rank));
  if (!in_place) gather(&packed, &section, count);
  char *data = in_place ? section.address : packed.address;
  size_t size = section.element.size;
  int type = how && !how->procedure ? runtime_type(how->element) : -1;
  if (!how) broadcast_bytes(data, count * size, index, status);
  else if (type >= 0) coarray_reduce_into(COARRAY_CURRENT_TEAM, data, data, count, type, how->operator, status.stat);
  else coarray_reduce_with(COARRAY_CURRENT_TEAM, data, count, size ? size : 1, combine, how, index - 1, status.stat);
  if (how) translate(status);
  if (in_place) return;
  if (gets_result) assign(&section, &packed);
  free(packed.address);
}

static struct reduction reduction_of(const struct descriptor *argument, int operator, size_t length) {
  int kind = length > 0 ? argument->element_size / length : 1;
  return (struct reduction){element_of(argument, kind), operator, .length = length};
}

void CAF(co_broadcast)(struct descriptor *argument, int source, int *stat, char *errmsg, size_t errmsg_length) {
  collective(argument, NULL, source, (struct status){stat, errmsg, errmsg_length});
}

void CAF(co_sum)(struct descriptor *argument, int result, int *stat, char *errmsg, size_t errmsg_length) {
  struct reduction how = reduction_of(argument, COARRAY_SUM, 0);
  collective(argument, &how, result, (struct status){stat, errmsg, errmsg_length});
}

void CAF(co_min)(struct descriptor *argument, int result, int *stat, char *errmsg, int length, size_t errmsg_length) {
  struct reduction how = reduction_of(argument, COARRAY_MIN, length);
  collective(argument, &how, result, (struct status){stat, errmsg, errmsg_length});
}

void CAF(co_max)(struct descriptor *argument, int result, int *stat, char *errmsg, int length, size_t errmsg_length) {
  struct reduction how = reduction_of(argument, COARRAY_MAX, length);
  collective(argument, &how, result, (struct status){stat, errmsg, errmsg_length});
}

/** The plugin adds `returned_as`: INTEGER or REAL if the procedure's result is, for Wasm, one such number. */
void CAF(co_reduce)(struct descriptor *argument, char *procedure, int flags, int result, int *stat, char *errmsg,
                    int length, size_t errmsg_length, enum type returned_as) {
  struct reduction how = reduction_of(argument, 0, length);
  how.procedure = procedure;
  how.flags = flags;
  if (returned_as) how.element.type = returned_as;
  else if (how.element.type == LOGICAL) how.element.type = INTEGER;
  collective(argument, &how, result, (struct status){stat, errmsg, errmsg_length});
}

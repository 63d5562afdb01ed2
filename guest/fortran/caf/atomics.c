// The atomic subroutines. ATOMIC_INT_KIND and ATOMIC_LOGICAL_KIND are both 4.
#include "caf.h"

static void atomic(struct coarray *coarray, size_t offset, int index, int operator, const void *value,
                   const void *expected, void *old, int *stat) {
  struct status status = {stat};
  if (index != 0 && !is_index(index, status)) return;
  coarray_atomic(image_or_self(index), data_of(coarray) + offset, COARRAY_I32, operator, value, expected, old, stat);
  translate(status);
}

void CAF(atomic_define)(struct coarray *coarray, size_t offset, int index, void *value, int *stat, int type, int kind) {
  atomic(coarray, offset, index, COARRAY_ATOMIC_EXCHANGE, value, NULL, NULL, stat);
}

void CAF(atomic_ref)(struct coarray *coarray, size_t offset, int index, void *value, int *stat, int type, int kind) {
  atomic(coarray, offset, index, COARRAY_ATOMIC_LOAD, NULL, NULL, value, stat);
}

void CAF(atomic_cas)(struct coarray *coarray, size_t offset, int index, void *old, void *expected, void *value,
                     int *stat, int type, int kind) {
  atomic(coarray, offset, index, COARRAY_ATOMIC_COMPARE_EXCHANGE, value, expected, old, stat);
}

void CAF(atomic_op)(int operation, struct coarray *coarray, size_t offset, int index, void *value, void *old, int *stat,
                    int type, int kind) {
  static const int operators[] = {[1] = COARRAY_ATOMIC_ADD, COARRAY_ATOMIC_AND, COARRAY_ATOMIC_OR, COARRAY_ATOMIC_XOR};
  atomic(coarray, offset, index, operators[operation], value, NULL, old, stat);
}

SHARED bool load_word(int image, void *word, int32_t *value) {
  int code;
  coarray_atomic(image, word, COARRAY_I32, COARRAY_ATOMIC_LOAD, NULL, NULL, value, &code);
  return code == COARRAY_OK;
}

SHARED int32_t exchange_word(int image, void *word, int32_t value) {
  int code;
  int32_t old;
  coarray_atomic(image, word, COARRAY_I32, COARRAY_ATOMIC_EXCHANGE, &value, NULL, &old, &code);
  return code == COARRAY_OK ? old : -1;
}

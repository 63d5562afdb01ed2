// The atomic subroutines. ATOMIC_INT_KIND and ATOMIC_LOGICAL_KIND are both 4.
#include "caf.h"

bool update_atom(int image, void *atom, int operator, int32_t value, int32_t expected, void *old, int old_kind,
                 void *stat, int stat_kind) {
  char *errmsg = NULL;
  size_t errmsg_length = 0;
  USE_STATUS;
  int32_t found;
  if (atom) {
    coarray_atomic(image, atom, COARRAY_I32, operator, &value, &expected, old ? &found : NULL, status.stat);
    translate(status);
  } else {
    report_error(COARRAY_FAILED_IMAGE, status, "image %d has failed", image + 1);
  }
  if (old && any_stat.value == 0) store_int(old, old_kind, found);
  return any_stat.value != STAT_FAILED_IMAGE;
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

// LOCK, UNLOCK and CRITICAL.
#include <time.h>

#include "caf.h"

// A critical construct's lock lies on the first image that has not failed, its host. When a host fails, an image may
// still be inside under the old lock. So each image shows in its own word of the construct's coarray which host's lock
// it has or wants, counted from 1, and the holder of a later lock waits for those of earlier ones.

static void await_earlier_holders(const struct coarray *construct) {
  for (int image = 0; image < job.images; image++) {
    int32_t shown;
    while (coarray_image_status(COARRAY_INITIAL_TEAM, image) == COARRAY_OK &&
           load_word(image, construct->data, &shown) && shown != 0 && shown - 1 < construct->host) {
      nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
  }
}

static void enter_critical(struct coarray *construct) {
  int code;
  for (;; construct->host++) {
    exchange_word(job.me, construct->data, construct->host + 1);
    coarray_lock(construct->host, construct->data, &code);
    if (code != COARRAY_FAILED_IMAGE) break;
  }
  // An image that fails inside the construct has completed it.
  if (code != COARRAY_UNLOCKED_FAILED_IMAGE) report(code, (struct status){});
  if (construct->host > 0) await_earlier_holders(construct);
}

static void leave_critical(struct coarray *construct) {
  int code;
  exchange_word(job.me, construct->data, 0);
  coarray_unlock(construct->host, construct->data, &code);
  if (code != COARRAY_FAILED_IMAGE) report(code, (struct status){});
}

void CAF(lock)(struct coarray *locks, size_t position, int index, int *acquired, int *stat, char *errmsg,
               size_t length) {
  struct status status = {stat, errmsg, length};
  uint32_t *variable = word_of(locks, position);
  if (locks->registration == CRITICAL_LOCK) return enter_critical(locks);
  if (acquired) *acquired = false;
  if (index != 0 && !is_index(index, status)) return;
  int image = image_or_self(index);
  if (!acquired) coarray_lock(image, variable, stat);
  else *acquired = coarray_try_lock(image, variable, stat) || (stat && *stat == COARRAY_UNLOCKED_FAILED_IMAGE);
  translate(status);
}

void CAF(unlock)(struct coarray *locks, size_t position, int index, int *stat, char *errmsg, size_t length) {
  struct status status = {stat, errmsg, length};
  uint32_t *variable = word_of(locks, position);
  if (locks->registration == CRITICAL_LOCK) return leave_critical(locks);
  if (index != 0 && !is_index(index, status)) return;
  coarray_unlock(image_or_self(index), variable, stat);
  translate(status);
}

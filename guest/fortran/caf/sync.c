// The SYNC statements, and events.
#include "caf.h"

/** To the SYNC statements gfortran passes the address of a pointer to ERRMSG=. */
static struct status sync_status(int *stat, char **errmsg, size_t length) {
  return (struct status){stat, errmsg ? *errmsg : NULL, length};
}

/** No image may start before the static coarrays of all have their initial values. */
void CAF(init)(int *argc, char ***argv) { coarray_sync_team(COARRAY_INITIAL_TEAM, NULL); }

void CAF(sync_all)(int *stat, char **errmsg, size_t length) {
  int ignored;
  coarray_sync_team(COARRAY_CURRENT_TEAM, finish_allocate_statement() && !stat ? &ignored : stat);
  translate(sync_status(stat, errmsg, length));
}

void CAF(sync_memory)(int *stat, char **errmsg, size_t length) {
  coarray_flush(COARRAY_ALL_IMAGES, stat);
  translate(sync_status(stat, errmsg, length));
}

/** A `count` of -1 is `*`. */
void CAF(sync_images)(int count, const int *indices, int *stat, char **errmsg, size_t length) {
  struct status status = sync_status(stat, errmsg, length);
  int32_t images[count > 0 ? count : 1];
  for (int k = 0; k < count; k++) {
    if (!is_index(indices[k], status)) return;
    images[k] = indices[k] - 1;
  }
  coarray_sync_images(COARRAY_CURRENT_TEAM, images, count, stat);
  bool repeats = stat && *stat == COARRAY_INVALID_ARGUMENT;
  translate(status);
  if (repeats) *stat = STAT_REPEATED_IMAGE;
}

SHARED uint32_t *word_of(const struct coarray *coarray, size_t position) {
  uint32_t *words = (uint32_t *)data_of(coarray);
  size_t count = coarray->bytes / sizeof *words;
  if (position >= count) fatal("the subscript is out of bounds: it names element %td of %zu", position + 1, count);
  return words + position;
}

void CAF(event_post)(struct coarray *events, size_t position, int index, int *stat, char *errmsg, size_t length) {
  struct status status = {stat, errmsg, length};
  if (index != 0 && !is_index(index, status)) return;
  coarray_event_post(image_or_self(index), word_of(events, position), stat);
  translate(status);
}

SHARED bool is_another_running(void) {
  for (int image = 0; image < job.images; image++) {
    if (image != job.me && coarray_image_status(COARRAY_INITIAL_TEAM, image) == COARRAY_OK) return true;
  }
  return false;
}

/** The runtime ends a wait at each failure. This goes on while any image is left that could post. */
SHARED int await_posts(uint32_t *event, int count) {
  int code;
  do coarray_event_wait(event, count, &code);
  while (code == COARRAY_FAILED_IMAGE && (is_another_running() || coarray_event_query(event, NULL) >= count));
  return code;
}

void CAF(event_wait)(struct coarray *events, size_t position, int count, int *stat, char *errmsg, size_t length) {
  uint32_t *event = word_of(events, position);
  if (count < 1) count = 1;
  int code = await_posts(event, count);
  // With no stat, the runtime reports the error itself.
  if (code != COARRAY_OK && !stat) coarray_event_wait(event, count, NULL);
  else report(code, (struct status){stat, errmsg, length});
}

void CAF(event_query)(struct coarray *events, size_t position, int index, int *count, int *stat) {
  *count = coarray_event_query(word_of(events, position), stat);
  translate((struct status){stat});
}

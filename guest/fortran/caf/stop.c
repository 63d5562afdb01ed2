// STOP, ERROR STOP and FAIL IMAGE.
//
// The runtime's `stop` has no code, and its `error_stop` ends all images. So an image with a code tells the others that
// there is one, and stops. Whichever image ends last then waits until all have stopped, and ends the job with the code.
#include <stdio.h>

#include "caf.h"

enum { EXIT_CODE_MASK = 0xff, ENDED = 0x100 };

static int stop_code;

/** Words that other images read and write. `ending` is ENDED plus the image's code. */
static int32_t ending, job_has_code, closer_is_chosen;

/** The code of the first image that has one; or 0 while any image runs. */
static int code_of_job(void) {
  int code = 0;
  for (int image = 0; image < job.images; image++) {
    int32_t other;
    if (!load_word(image, &ending, &other)) continue;
    if (!other) return 0;
    if (code == 0) code = other & EXIT_CODE_MASK;
  }
  return code;
}

/** Several images may each find that all have ended. */
static bool is_chosen_to_close(void) {
  int32_t chosen = -1;
  for (int image = 0; chosen < 0; image++) chosen = exchange_word(image, &closer_is_chosen, true);
  return !chosen;
}

/** Returns, unless this image is the one to end the job. */
SHARED void publish_stop_code(void) {
  fflush(NULL);
  for (int image = 0; stop_code != 0 && image < job.images; image++) exchange_word(image, &job_has_code, true);
  exchange_word(job.me, &ending, ENDED | stop_code);
  int32_t has_code;
  load_word(job.me, &job_has_code, &has_code);
  int code = has_code ? code_of_job() : 0;
  if (code == 0 || !is_chosen_to_close()) return;
  uint32_t never_posted = 0;
  if (is_another_running()) await_posts(&never_posted, 1);
  coarray_error_stop(code, NULL, 0);
}

void CAF(finalize)(void) {}

static void announce(const char *statement, const char *text, size_t length) {
  _gfortran_flush_i4(NULL);
  fprintf(stderr, "%s %.*s\n", statement, (int)length, text ? text : "");
}

static void announce_number(const char *statement, int code) {
  char digits[16];
  announce(statement, digits, sprintf(digits, "%d", code));
}

void CAF(stop_numeric)(int code, bool quiet) {
  if (!quiet) announce_number("STOP", code);
  stop_code = code & EXIT_CODE_MASK;
  exit(0);
}

void CAF(stop_str)(const char *text, size_t length, bool quiet) {
  if (!quiet && text) announce("STOP", text, length);
  exit(0);
}

static void flush_all(void) {
  _gfortran_flush_i4(NULL);
  fflush(NULL);
}

void CAF(error_stop)(int code, bool quiet) {
  if (!quiet) announce_number("ERROR STOP", code);
  flush_all();
  coarray_error_stop(code, NULL, 0);
}

void CAF(error_stop_str)(const char *text, size_t length, bool quiet) {
  if (!quiet) announce("ERROR STOP", text, length);
  flush_all();
  coarray_error_stop(1, NULL, 0);
}

void CAF(fail_image)(void) {
  flush_all();
  publish_stop_code();
  coarray_fail_image();
}

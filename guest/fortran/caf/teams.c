// Images and teams. A variable of TEAM_TYPE holds the runtime's handle, which for a formed team is positive.
#include "caf.h"

// The runtime counts images from 1 in what it reports of a module that has this section.
__asm__(".section .custom_section.coarray.language,\"\",@\n.ascii \"fortran\"");

struct job job;

static void note_current_team(void) {
  job.index = coarray_this_image(COARRAY_CURRENT_TEAM) + 1;
  job.size = coarray_num_images(COARRAY_CURRENT_TEAM);
}

/** It runs before the constructors that register static coarrays, and so its exit handler runs after all others. */
__attribute__((constructor(101))) static void start(void) {
  job.me = coarray_this_image(COARRAY_INITIAL_TEAM);
  job.images = coarray_num_images(COARRAY_INITIAL_TEAM);
  note_current_team();
  // EVENT WAIT, CRITICAL and a coindexed access with no STAT= go on after a failure, and tell the program nothing.
  coarray_withhold_failures();
  atexit(publish_stop_code);
}

SHARED bool is_index(int64_t index, struct status status) {
  if (index >= 1 && index <= job.size) return true;
  const char *group = job.depth > 0 ? "current team" : "job";
  report_error(COARRAY_INVALID_IMAGE, status, "there is no image %lld: the %s has images 1 to %d", index, group,
               job.size);
  return false;
}

int image_in(coarray_team team, int64_t index) {
  if (team == COARRAY_CURRENT_TEAM) {
    is_index(index, (struct status){});
    return coarray_translate_image(team, index - 1, COARRAY_INITIAL_TEAM);
  }
  int size = coarray_num_images(team);
  if (index < 1 || index > size) fatal("there is no image %lld: the team has images 1 to %d", index, size);
  return coarray_translate_image(team, index - 1, COARRAY_INITIAL_TEAM);
}

SHARED int image_or_self(int index) { return index == 0 ? job.me : image_at(index); }

static coarray_team ancestor(int distance) {
  coarray_team team = coarray_current_team();
  for (; distance > 0 && team != COARRAY_INITIAL_TEAM; distance--) team = coarray_parent_team(team);
  return team;
}

int CAF(this_image)(int distance) { return distance == 0 ? job.index : coarray_this_image(ancestor(distance)) + 1; }

/** `failed` is -1 for all images, and otherwise the value of FAILED=. */
int CAF(num_images)(int distance, int failed) {
  if (distance == 0 && failed < 0) return job.size;
  coarray_team team = ancestor(distance);
  int count = 0;
  for (int image = coarray_num_images(team) - 1; image >= 0; image--) {
    count += failed < 0 || (coarray_image_status(team, image) == COARRAY_FAILED_IMAGE) == (failed != 0);
  }
  if (failed >= 0) coarray_reveal_failures();
  return count;
}

static int status_of(int index) {
  // As gfortran answers in a program of one image.
  if (index > job.size) return STAT_STOPPED_IMAGE;
  int code = coarray_image_status(COARRAY_INITIAL_TEAM, image_at(index));
  return code == COARRAY_OK ? 0 : code == COARRAY_STOPPED_IMAGE ? STAT_STOPPED_IMAGE : STAT_FAILED_IMAGE;
}

int CAF(image_status)(int index, int team) {
  int stat = status_of(index);
  if (stat == STAT_FAILED_IMAGE) coarray_reveal_failures();
  return stat;
}

static void list_images(struct descriptor *result, const int *kind_given, int stat) {
  int kind = kind_given ? *kind_given : result->element_size, count = 0;
  result->data = allocate_or_die(job.size * kind);
  for (__int128 index = 1; index <= job.size; index++) {
    if (status_of(index) == stat) memcpy(result->data + count++ * kind, &index, kind);
  }
  result->offset = 0;
  result->dim[0] = (struct bounds){.stride = 1, .lower = 0, .upper = count - 1};
}

void CAF(failed_images)(struct descriptor *result, void *team, int *kind) {
  list_images(result, kind, STAT_FAILED_IMAGE);
  coarray_reveal_failures();
}

void CAF(stopped_images)(struct descriptor *result, void *team, int *kind) {
  list_images(result, kind, STAT_STOPPED_IMAGE);
}

/** gfortran has no STAT= here, so this leaves failed images out and goes on: it is how a program recovers. */
void CAF(form_team)(int number, coarray_team *team, int new_index) {
  if (number <= 0) fatal("form team: the team number must be positive, not %d", number);
  *team = coarray_form_team(COARRAY_CURRENT_TEAM, number, new_index, NULL);
}

static coarray_team formed(coarray_team team, const char *statement) {
  if (team <= 0) fatal("%s: no form team has defined the team variable", statement);
  return team;
}

void CAF(change_team)(coarray_team *team, int unused) {
  if (coarray_parent_team(formed(*team, "change team")) != coarray_current_team()) {
    fatal("change team: the team was not formed by the current team");
  }
  coarray_change_team(*team, NULL);
  job.depth++;
  note_current_team();
}

void CAF(end_team)(void *unused) {
  free_coarrays_of_team();
  coarray_end_team(NULL);
  job.depth--;
  note_current_team();
}

void CAF(sync_team)(coarray_team *team, int unused) { coarray_sync_team(formed(*team, "sync team"), NULL); }

/** A `team` of 0 means that there is no argument. */
int CAF(team_number)(coarray_team team) { return coarray_team_number(team == 0 ? COARRAY_CURRENT_TEAM : team); }

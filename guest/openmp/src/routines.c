// The routines of omp.h, and their twins for Fortran's omp_lib.
#include "internal.h"

#include <coarray.h>
#include <time.h>

struct task omp_task_ = {.max_active_levels = 1, .schedule = omp_sched_dynamic, .chunk = 1};

void omp_fail_(const char *message) { coarray_abort(message, strlen(message)); }

void *omp_allocate_(size_t alignment, size_t bytes) {
  void *block = omp_aligned_alloc(alignment, bytes ?: 1, omp_default_mem_alloc);
  if (block == NULL) omp_fail_("there is no memory for the private data of an OpenMP construct");
  return memset(block, 0, bytes);
}

#define GETTER(type, name, answer) \
  WEAK type omp_##name(void) { return answer; } \
  WEAK type omp_##name##_(void) { return omp_##name(); }

// Fortran passes an address, and has a second routine for integers of kind 8.
#define WITH_INTEGER(type, name, ...) \
  WEAK type omp_##name(int value) { __VA_ARGS__; } \
  WEAK type omp_##name##_(int32_t *value) { return omp_##name(*value); } \
  WEAK type omp_##name##_8_(int64_t *value) { return omp_##name(narrow(*value)); }

static int narrow(int64_t value) { return value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : value; }

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

OMP_CONSTANTS_(GETTER)
GETTER(double, get_wtime, seconds())
GETTER(int, get_level, omp_task_.level)
GETTER(int, in_final, omp_task_.is_final)
GETTER(int, get_dynamic, omp_task_.dynamic)
GETTER(int, get_max_active_levels, omp_task_.max_active_levels)
GETTER(int, get_default_device, omp_task_.default_device)

WITH_INTEGER(void, set_num_threads)
WITH_INTEGER(void, set_nested)
WITH_INTEGER(void, set_num_teams)
WITH_INTEGER(void, set_teams_thread_limit)
WITH_INTEGER(void, set_dynamic, omp_task_.dynamic = value != 0)
WITH_INTEGER(void, set_max_active_levels, if (value >= 0) omp_task_.max_active_levels = value > 0)
WITH_INTEGER(void, set_default_device, omp_task_.default_device = value)
WITH_INTEGER(int, get_ancestor_thread_num, return value >= 0 && value <= omp_task_.level ? 0 : -1)
WITH_INTEGER(int, get_team_size, return value >= 0 && value <= omp_task_.level ? 1 : -1)
WITH_INTEGER(int, get_place_num_procs, return 0)

WEAK void omp_set_schedule(omp_sched_t kind, int chunk) {
  omp_task_.schedule = kind;
  omp_task_.chunk = chunk > 0 ? chunk : (kind & ~omp_sched_monotonic) != omp_sched_static;
}

WEAK void omp_get_schedule(omp_sched_t *kind, int *chunk) { *kind = omp_task_.schedule, *chunk = omp_task_.chunk; }

#define FOR_KIND(suffix, integer) \
  WEAK void omp_set_schedule##suffix(omp_sched_t *kind, integer *chunk) { omp_set_schedule(*kind, narrow(*chunk)); } \
  WEAK void omp_get_schedule##suffix(int *kind, integer *chunk) { *kind = omp_task_.schedule, *chunk = omp_task_.chunk; } \
  WEAK void omp_get_place_proc_ids##suffix(integer *place, integer *ids) {} \
  WEAK void omp_get_partition_place_nums##suffix(integer *places) {}
FOR_KIND(_, int32_t)
FOR_KIND(_8_, int64_t)

// There are no places, and nothing to pause.
WEAK void omp_get_place_proc_ids(int place, int *ids) {}
WEAK void omp_get_partition_place_nums(int *places) {}
WEAK int omp_pause_resource(omp_pause_resource_t kind, int device) { return 0; }
WEAK int omp_pause_resource_(int *kind, int *device) { return 0; }
WEAK int omp_pause_resource_all(omp_pause_resource_t kind) { return 0; }
WEAK int omp_pause_resource_all_(int *kind) { return 0; }

#define ON_LOCK(type, name, lock_type, ...) \
  WEAK type omp_##name(lock_type *lock) { __VA_ARGS__; } \
  WEAK type omp_##name##_(lock_type *lock) { return omp_##name(lock); }
#define MAKE_LOCK(name, lock_type) \
  ON_LOCK(void, init_##name, lock_type, *lock = (lock_type){0}) \
  ON_LOCK(void, destroy_##name, lock_type) \
  WEAK void omp_init_##name##_with_hint(lock_type *lock, omp_sync_hint_t hint) { omp_init_##name(lock); } \
  WEAK void omp_init_##name##_with_hint_(lock_type *lock, int *hint) { omp_init_##name(lock); }

MAKE_LOCK(lock, omp_lock_t)
ON_LOCK(int, test_lock, omp_lock_t, return lock->held ? 0 : (lock->held = 1))
ON_LOCK(void, set_lock, omp_lock_t,
        if (!omp_test_lock(lock)) omp_fail_("omp_set_lock: the lock is held, and no other thread can release it"))
ON_LOCK(void, unset_lock, omp_lock_t, lock->held = 0)
MAKE_LOCK(nest_lock, omp_nest_lock_t)
ON_LOCK(int, test_nest_lock, omp_nest_lock_t, return ++lock->depth)
ON_LOCK(void, set_nest_lock, omp_nest_lock_t, lock->depth++)
ON_LOCK(void, unset_nest_lock, omp_nest_lock_t, lock->depth--)

// Every allocator has the one memory, and the host is the only device.
WEAK void *omp_aligned_alloc(size_t alignment, size_t bytes, omp_allocator_handle_t allocator) {
  return bytes == 0 ? NULL : aligned_alloc(alignment, bytes);
}
WEAK void *omp_alloc(size_t bytes, omp_allocator_handle_t allocator) { return omp_aligned_alloc(1, bytes, allocator); }
WEAK void omp_free(void *block, omp_allocator_handle_t allocator) { free(block); }
WEAK void *omp_target_alloc(size_t bytes, int device) { return device == 0 ? malloc(bytes) : NULL; }
WEAK void omp_target_free(void *block, int device) { free(block); }
WEAK int omp_target_is_present(const void *pointer, int device) { return device == 0; }

WEAK int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset, int to_device,
                           int from_device) {
  if (to_device != 0 || from_device != 0) return -1;
  memmove((char *)to + to_offset, (const char *)from + from_offset, bytes);
  return 0;
}

// What gfortran calls for OpenMP's constructs: the interface of libgomp.
#include "internal.h"

#include <stdio.h>

typedef void body(void *data);
typedef void copier(void *to, void *from);
typedef unsigned long long ull;

#define NOTHING(name, ...) void GOMP_##name(__VA_ARGS__) {}
#define ANSWER(value, name, ...) bool GOMP_##name(__VA_ARGS__) { return value; }

NOTHING(barrier) NOTHING(critical_start) NOTHING(critical_end) NOTHING(atomic_start) NOTHING(atomic_end)
NOTHING(critical_name_start, void **name) NOTHING(critical_name_end, void **name)
NOTHING(ordered_start) NOTHING(ordered_end) NOTHING(doacross_post, long *at) NOTHING(doacross_ull_post, ull *at)
NOTHING(doacross_wait, long first) NOTHING(doacross_ull_wait, ull first)
NOTHING(loop_end) NOTHING(loop_end_nowait) NOTHING(sections_end) NOTHING(sections_end_nowait)
NOTHING(taskwait) NOTHING(taskyield) NOTHING(taskgroup_start) NOTHING(taskgroup_end)
NOTHING(taskwait_depend, void **list) NOTHING(taskwait_depend_nowait, void **list) NOTHING(single_copy_end, void *data)
ANSWER(true, single_start) ANSWER(false, barrier_cancel) ANSWER(false, loop_end_cancel)
ANSWER(false, sections_end_cancel) ANSWER(false, cancel, int which, bool wanted)
ANSWER(false, cancellation_point, int which)

void *GOMP_single_copy_start(void) { return NULL; }

void GOMP_parallel(body *run, void *data, unsigned threads, unsigned flags) {
  struct task outer = enter_region();
  run(data);
  leave(outer);
}

// Reductions over tasks. GCC fills in all but `outer`, and combines the copies itself.

struct reductions {
  size_t count, bytes;
  // It starts as their alignment.
  char *copies;
  void *allocator;
  struct reductions *outer;
  void *unused[2];
  struct { char *original; size_t offset; void *unused; } items[];
};

static struct reductions *innermost;

void GOMP_taskgroup_reduction_register(struct reductions *list) {
  list->copies = omp_allocate_((size_t)list->copies, list->bytes);
  list->outer = innermost;
  innermost = list;
}

void GOMP_taskgroup_reduction_unregister(struct reductions *list) {
  free(list->copies);
  innermost = list->outer;
}

void GOMP_workshare_task_reduction_unregister(bool cancelled) { GOMP_taskgroup_reduction_unregister(innermost); }
void GOMP_scope_start(struct reductions *list) { GOMP_taskgroup_reduction_register(list); }

// `variable` is an original or its copy, and becomes the copy. Returns the original.
static char *remap(char **variable) {
  for (struct reductions *list = innermost; list != NULL; list = list->outer) {
    for (size_t k = 0; k < list->count; k++) {
      char *original = list->items[k].original, *copy = list->copies + list->items[k].offset;
      if (*variable == original || *variable == copy) return *variable = copy, original;
    }
  }
  omp_fail_("a variable of in_reduction is in no task_reduction");
}

void GOMP_task_reduction_remap(size_t count, size_t originals, char **variables) {
  for (size_t k = 0; k < count; k++) {
    char *original = remap(&variables[k]);
    if (k < originals) variables[count + k] = original;
  }
}

unsigned GOMP_parallel_reductions(body *run, struct reductions **data, unsigned threads, unsigned flags) {
  GOMP_taskgroup_reduction_register(*data);
  GOMP_parallel(run, data, threads, flags);
  return 1;
}

// Loops and sections. `room` holds a size, and gets that many zeros.

static void start_construct(struct reductions *list, void **room) {
  if (list != NULL) GOMP_taskgroup_reduction_register(list);
  if (room == NULL) return;
  free(omp_task_.scratch);
  *room = omp_task_.scratch = omp_allocate_(16, (size_t)*room);
}

static void run_with_work(body *run, void *data, long start, long end, long step) {
  struct task outer = enter_region();
  omp_task_.start = start, omp_task_.end = end, omp_task_.has_work = step > 0 ? start < end : start > end;
  run(data);
  leave(outer);
}

#define GIVE(start, end, up) (*from = start, *to = end, up ? start < end : start > end)

// A chunk size, where the schedule has one, is the variable argument.
#define LOOP(kind, ...) \
  bool GOMP_loop_##kind##_start(long start, long end, long step, __VA_ARGS__ long *from, long *to) { \
    return GIVE(start, end, step > 0); \
  } \
  bool GOMP_loop_##kind##_next(long *from, long *to) { \
    if (!omp_task_.has_work) return false; \
    *from = omp_task_.start, *to = omp_task_.end, omp_task_.has_work = false; \
    return true; \
  } \
  bool GOMP_loop_ull_##kind##_start(bool up, ull start, ull end, ull step, __VA_OPT__(ull chunk,) ull *from, ull *to) { \
    return GIVE(start, end, up); \
  } \
  bool GOMP_loop_ull_##kind##_next(ull *from, ull *to) { return false; } \
  void GOMP_parallel_loop_##kind(body *run, void *data, unsigned threads, long start, long end, long step, \
                                 __VA_ARGS__ unsigned flags) { \
    run_with_work(run, data, start, end, step); \
  }
#define DOACROSS(name, T, ...) \
  bool GOMP_##name##_start(unsigned depth, T *counts, __VA_OPT__(T chunk,) T *from, T *to) { return GIVE(0, *counts, true); }
#define SCHEDULE(kind, ...) \
  LOOP(kind, __VA_ARGS__) LOOP(ordered_##kind, __VA_ARGS__) LOOP(nonmonotonic_##kind, __VA_ARGS__) \
  DOACROSS(loop_doacross_##kind, long, __VA_ARGS__) DOACROSS(loop_ull_doacross_##kind, ull, __VA_ARGS__)

SCHEDULE(static, long chunk,)
SCHEDULE(dynamic, long chunk,)
SCHEDULE(guided, long chunk,)
SCHEDULE(runtime)
LOOP(maybe_nonmonotonic_runtime)

#define GENERAL(name, T, given, ...) \
  bool GOMP_##name##_start(__VA_ARGS__, long schedule, T chunk, T *from, T *to, struct reductions *list, void **room) { \
    start_construct(list, room); \
    return from == NULL || given; \
  }
GENERAL(loop, long, GIVE(start, end, step > 0), long start, long end, long step)
GENERAL(loop_ordered, long, GIVE(start, end, step > 0), long start, long end, long step)
GENERAL(loop_doacross, long, GIVE(0, *counts, true), unsigned depth, long *counts)
GENERAL(loop_ull, ull, GIVE(start, end, up), bool up, ull start, ull end, ull step)
GENERAL(loop_ull_ordered, ull, GIVE(start, end, up), bool up, ull start, ull end, ull step)
GENERAL(loop_ull_doacross, ull, GIVE(0, *counts, true), unsigned depth, ull *counts)

// Sections count from 1.
unsigned GOMP_sections_next(void) { return omp_task_.start < omp_task_.end ? ++omp_task_.start : 0; }

unsigned GOMP_sections2_start(unsigned count, struct reductions *list, void **room) {
  start_construct(list, room);
  omp_task_.start = 0, omp_task_.end = count;
  return GOMP_sections_next();
}

unsigned GOMP_sections_start(unsigned count) { return GOMP_sections2_start(count, NULL, NULL); }

void GOMP_parallel_sections(body *run, void *data, unsigned threads, unsigned count, unsigned flags) {
  run_with_work(run, data, 0, count, 0);
}

// Tasks.

enum { FINAL = 1 << 1, UP = 1 << 8, GRAINSIZE = 1 << 9, REDUCTION = 1 << 12, DETACH = 1 << 13, STRICT = 1 << 14 };

// A task of a taskloop finds its `bounds` at the start of its data.
static void run_task(body *run, void *data, copier *copy, long bytes, long alignment, unsigned flags, void *bounds,
                     size_t bounds_bytes) {
  char *own = copy != NULL || bounds != NULL ? omp_allocate_(alignment, bytes) : data;
  if (copy != NULL) copy(own, data);
  else if (own != data) memcpy(own, data, bytes);
  memcpy(own, bounds, bounds_bytes);
  struct task outer = enter_task(flags & FINAL);
  run(own);
  leave(outer);
  if (own != data) free(own);
}

void GOMP_task(body *run, void *data, copier *copy, long bytes, long alignment, bool deferred, unsigned flags,
               void **dependences, int priority, void *event) {
  if (flags & DETACH) omp_fail_("a task with a detach clause cannot run on one thread");
  run_task(run, data, copy, bytes, alignment, flags, NULL, 0);
}

#define TASKLOOP(name, T) \
  void GOMP_##name(body *run, void *data, copier *copy, long bytes, long alignment, unsigned flags, \
                   unsigned long amount, int priority, T start, T end, T step) { \
    if (flags & REDUCTION) GOMP_taskgroup_reduction_register(*(struct reductions **)((T *)data + 2)); \
    bool up = flags & UP; \
    if (up ? start >= end : start <= end) return; \
    ull left = up ? ((ull)end - start - 1) / step + 1 : ((ull)start - end - 1) / -(ull)step + 1; \
    ull tasks = count_tasks(left, flags & GRAINSIZE ? amount : 0, amount); \
    bool is_exact = flags & GRAINSIZE && flags & STRICT; \
    for (ull share; left > 0; left -= share, tasks--) { \
      share = is_exact ? (amount < left ? amount : left) : (left + tasks - 1) / tasks; \
      T bounds[] = {start, start + share * step}; \
      run_task(run, data, copy, bytes, alignment, flags, bounds, sizeof bounds); \
      start = bounds[1]; \
    } \
  }
TASKLOOP(taskloop, long)
TASKLOOP(taskloop_ull, ull)

// Devices. A target region runs on the host, where only its firstprivate variables need copies.

enum { FIRSTPRIVATE = 12 };

#define MAPS size_t count, void **addresses, size_t *sizes, unsigned short *kinds
NOTHING(target_data_ext, int device, MAPS) NOTHING(target_end_data)
NOTHING(target_update_ext, int device, MAPS, unsigned flags, void **dependences)
NOTHING(target_enter_exit_data, int device, MAPS, unsigned flags, void **dependences)
ANSWER(is_first, teams4, unsigned least, unsigned most, unsigned threads, bool is_first)

// The high byte of a kind is the logarithm of an alignment.
void GOMP_target_ext(int device, body *run, MAPS, unsigned flags, void **dependences, void **arguments) {
  void *own[count + 1];
  for (size_t k = 0; k < count; k++) {
    bool is_copied = (kinds[k] & 0xff) == FIRSTPRIVATE && addresses[k] != NULL;
    own[k] = is_copied ? memcpy(omp_allocate_(1 << (kinds[k] >> 8), sizes[k]), addresses[k], sizes[k]) : addresses[k];
  }
  struct task outer = enter_task(false);
  omp_task_.level = omp_task_.is_final = 0;
  run(own);
  leave(outer);
  for (size_t k = 0; k < count; k++) if (own[k] != addresses[k]) free(own[k]);
}

void GOMP_teams_reg(body *run, void *data, unsigned teams, unsigned threads, unsigned flags) { run(data); }

void *GOMP_alloc(size_t alignment, size_t bytes, uintptr_t allocator) { return omp_allocate_(alignment, bytes); }
void GOMP_free(void *block, uintptr_t allocator) { free(block); }

void GOMP_warning(const char *text, size_t length) { fprintf(stderr, "%.*s\n", (int)length, text ?: ""); }

void GOMP_error(const char *text, size_t length) {
  GOMP_warning(text, length);
  omp_fail_("an error directive of OpenMP was reached");
}

// GCC's atomics, by size. Clang has its own meaning for some of these names, so they are given as symbols.

#define NAMED(name, result, ...) \
  result gcc_##name(__VA_ARGS__) __asm__("__" #name); \
  result gcc_##name(__VA_ARGS__)
#define UPDATE(name, operator, size, T) \
  NAMED(atomic_fetch_##name##_##size, T, T *at, T value, int order) { T old = *at; return *at = old operator value, old; } \
  NAMED(atomic_##name##_fetch_##size, T, T *at, T value, int order) { return *at = *at operator value; }
#define ATOMICS(size, T) \
  UPDATE(add, +, size, T) UPDATE(sub, -, size, T) UPDATE(and, &, size, T) UPDATE(or, |, size, T) UPDATE(xor, ^, size, T) \
  NAMED(atomic_load_##size, T, T *at, int order) { return *at; } \
  NAMED(atomic_store_##size, void, T *at, T value, int order) { *at = value; } \
  NAMED(atomic_exchange_##size, T, T *at, T value, int order) { T old = *at; return *at = value, old; }
ATOMICS(1, uint8_t) ATOMICS(2, uint16_t) ATOMICS(4, uint32_t) ATOMICS(8, uint64_t)
NAMED(atomic_thread_fence, void, int order) {}
NAMED(sync_synchronize, void) {}

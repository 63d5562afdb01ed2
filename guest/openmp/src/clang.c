// What clang calls for OpenMP's constructs: the interface of LLVM's libomp.
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>

// Nearly every call starts with its place in the source and the number of its thread.
#define FROM void *place, int32_t thread
#define NOTHING(name, ...) void __kmpc_##name(FROM __VA_OPT__(,) __VA_ARGS__) {}
#define ANSWER(value, name, ...) int32_t __kmpc_##name(FROM __VA_OPT__(,) __VA_ARGS__) { return value; }

NOTHING(barrier) NOTHING(end_master) NOTHING(end_masked) NOTHING(end_single) NOTHING(ordered) NOTHING(end_ordered)
NOTHING(critical, void *lock) NOTHING(critical_with_hint, void *lock, int hint) NOTHING(end_critical, void *lock)
NOTHING(end_reduce, void *lock) NOTHING(end_reduce_nowait, void *lock) NOTHING(for_static_fini) NOTHING(dispatch_deinit)
NOTHING(push_num_threads, int count) NOTHING(push_proc_bind, int how) NOTHING(push_num_teams, int teams, int threads)
NOTHING(taskgroup) NOTHING(end_taskgroup) NOTHING(task_reduction_modifier_fini, int is_worksharing)
NOTHING(doacross_init, int depth, void *bounds) NOTHING(doacross_wait, void *at) NOTHING(doacross_post, void *at)
NOTHING(doacross_fini) NOTHING(copyprivate, size_t bytes, void *data, void *copy, int has_run)
NOTHING(omp_taskwait_deps_51, int count, void *list, int more, void *others, int nowait)
ANSWER(1, master) ANSWER(1, single) ANSWER(filter == 0, masked, int filter) ANSWER(0, omp_taskwait)
ANSWER(0, omp_taskyield, int part) ANSWER(0, cancel_barrier) ANSWER(0, cancel, int kind)
ANSWER(0, cancellationpoint, int kind)
// 1 has the caller combine its copies with the originals itself.
ANSWER(1, reduce, int count, size_t bytes, void *data, void *combine, void *lock)
ANSWER(1, reduce_nowait, int count, size_t bytes, void *data, void *combine, void *lock)

int32_t __kmpc_global_thread_num(void *place) { return 0; }
void __kmpc_flush(void *place) {}
void *__kmpc_alloc(int thread, size_t bytes, void *allocator) { return omp_allocate_(16, bytes); }
void *__kmpc_aligned_alloc(int thread, size_t alignment, size_t bytes, void *allocator) { return omp_allocate_(alignment, bytes); }
void __kmpc_free(int thread, void *block, void *allocator) { free(block); }

void __kmpc_error(void *place, int severity, const char *text) {
  fprintf(stderr, "%s\n", text ?: "");
  if (severity > 1) omp_fail_("an error directive of OpenMP was reached");
}

// The one thread's copy of a threadprivate or reduced variable is the original.
void *__kmpc_threadprivate_cached(FROM, void *variable, size_t bytes, void *cache) { return variable; }
void __kmpc_threadprivate_register(void *place, void *variable, void *make, void *copy, void *destroy) {}
void *__kmpc_taskred_init(int thread, int count, void *list) { return NULL; }
void *__kmpc_taskred_modifier_init(FROM, int is_worksharing, int count, void *list) { return NULL; }
void *__kmpc_task_reduction_get_th_data(int thread, void *group, void *variable) { return variable; }

// Regions. Wasm checks the signature of every call, so there is a case for each number of shared variables.

// `GROUPS_n` and `ONES_n` apply X to the indices of n groups of eight variables, and of the n that follow those.
#define ONES_0(X, at)
#define ONES_1(X, at) X(at)
#define ONES_2(X, at) ONES_1(X, at) X(at + 1)
#define ONES_3(X, at) ONES_2(X, at) X(at + 2)
#define ONES_4(X, at) ONES_3(X, at) X(at + 3)
#define ONES_5(X, at) ONES_4(X, at) X(at + 4)
#define ONES_6(X, at) ONES_5(X, at) X(at + 5)
#define ONES_7(X, at) ONES_6(X, at) X(at + 6)
#define GROUP(X, k) ONES_7(X, 8 * k) X(8 * k + 7)
#define GROUPS_0(X)
#define GROUPS_1(X) GROUPS_0(X) GROUP(X, 0)
#define GROUPS_2(X) GROUPS_1(X) GROUP(X, 1)
#define GROUPS_3(X) GROUPS_2(X) GROUP(X, 2)
#define GROUPS_4(X) GROUPS_3(X) GROUP(X, 3)
#define GROUPS_5(X) GROUPS_4(X) GROUP(X, 4)
#define GROUPS_6(X) GROUPS_5(X) GROUP(X, 5)
#define GROUPS_7(X) GROUPS_6(X) GROUP(X, 6)
#define TYPE(k) , void *
#define VALUE(k) , v[k]
#define CASE(groups, ones) \
  case 8 * groups + ones: \
    return ((void (*)(int32_t *, int32_t * GROUPS_##groups(TYPE) ONES_##ones(TYPE, 0)))run)( \
        &zero, &zero GROUPS_##groups(VALUE) ONES_##ones(VALUE, 8 * groups));
#define CASES(n) CASE(n, 0) CASE(n, 1) CASE(n, 2) CASE(n, 3) CASE(n, 4) CASE(n, 5) CASE(n, 6) CASE(n, 7)

static void call_region(void *run, int count, va_list shared) {
  int32_t zero = 0;
  void *v[count + 1];
  for (int k = 0; k < count; k++) v[k] = va_arg(shared, void *);
  switch (count) { CASES(0) CASES(1) CASES(2) CASES(3) CASES(4) CASES(5) CASES(6) CASES(7) }
  omp_fail_("an OpenMP region uses more than 63 variables of its function: gather some in a struct");
}

#define FORK(name, entry) \
  void __kmpc_##name(void *place, int count, void *run, ...) { \
    va_list shared; \
    va_start(shared, run); \
    struct task outer = entry; \
    call_region(run, count, shared); \
    leave(outer); \
    va_end(shared); \
  }
FORK(fork_call, enter_region())
FORK(fork_teams, enter_task(false))

// With a false `if` clause, clang calls the body itself, between two calls of the library.
static struct saved { struct task task; struct saved *next; } *saved;

static void push(struct task outer) {
  struct saved *top = omp_allocate_(8, sizeof *top);
  *top = (struct saved){outer, saved};
  saved = top;
}

static void pop(void) {
  struct saved *top = saved;
  saved = top->next;
  leave(top->task);
  free(top);
}

void __kmpc_serialized_parallel(FROM) { push(enter_region()); }
void __kmpc_end_serialized_parallel(FROM) { pop(); }

// Loops. Their bounds are inclusive, and clang has made them count upwards.

#define LOOPS(suffix, T, S) \
  void __kmpc_for_static_init_##suffix(FROM, int schedule, int32_t *is_last, T *from, T *to, S *stride, S step, S chunk) { \
    *is_last = *from <= *to, *stride = *to - *from + 1; \
  } \
  void __kmpc_dispatch_init_##suffix(FROM, int schedule, T from, T to, S step, S chunk) { \
    omp_task_.start = from, omp_task_.end = to, omp_task_.step = step, omp_task_.has_work = from <= to; \
  } \
  int32_t __kmpc_dispatch_next_##suffix(FROM, int32_t *is_last, T *from, T *to, S *step) { \
    if (!omp_task_.has_work) return 0; \
    *from = omp_task_.start, *to = omp_task_.end, *step = omp_task_.step, omp_task_.has_work = false; \
    return *is_last = 1; \
  } \
  NOTHING(dispatch_fini_##suffix)
LOOPS(4, int32_t, int32_t)
LOOPS(4u, uint32_t, int32_t)
LOOPS(8, int64_t, int64_t)
LOOPS(8u, uint64_t, int64_t)

// Tasks. Clang's record of one follows our header, and its shared variables follow that.

enum { FINAL = 2, HAS_DESTRUCTOR = 8, ALIGNMENT = 64 };

struct record;
typedef int32_t entry(int32_t thread, struct record *record);
struct record { void *shared; entry *run; int32_t part; entry *destroy; };
struct header { _Alignas(ALIGNMENT) size_t bytes; int flags, depth; };

static struct header *header_of(struct record *record) { return (struct header *)record - 1; }

struct record *__kmpc_omp_task_alloc(FROM, int flags, size_t bytes, size_t shared_bytes, entry *run) {
  bytes = __builtin_align_up(bytes, 16);
  struct header *header = omp_allocate_(ALIGNMENT, sizeof *header + bytes + shared_bytes);
  *header = (struct header){bytes + shared_bytes, flags};
  struct record *record = (struct record *)(header + 1);
  record->shared = (char *)record + bytes, record->run = run;
  return record;
}

struct record *__kmpc_omp_target_task_alloc(FROM, int flags, size_t bytes, size_t shared_bytes, entry *run, int64_t device) {
  return __kmpc_omp_task_alloc(place, thread, flags, bytes, shared_bytes, run);
}

static void discard(struct record *record) {
  if (header_of(record)->flags & HAS_DESTRUCTOR) record->destroy(0, record);
  free(header_of(record));
}

// An untied task submits itself again for each of its parts.
void __kmpc_omp_task_begin_if0(FROM, struct record *record) {
  if (header_of(record)->depth++ == 0) push(enter_task(header_of(record)->flags & FINAL));
}

void __kmpc_omp_task_complete_if0(FROM, struct record *record) {
  if (--header_of(record)->depth == 0) pop(), discard(record);
}

int32_t __kmpc_omp_task(FROM, struct record *record) {
  __kmpc_omp_task_begin_if0(place, thread, record);
  record->run(0, record);
  __kmpc_omp_task_complete_if0(place, thread, record);
  return 0;
}

ANSWER(__kmpc_omp_task(place, thread, record), omp_task_with_deps, struct record *record, int count, void *list, int more,
       void *others)

enum { BY_GRAINSIZE = 1, BY_COUNT };

// `from` and `to` point into `pattern`, of which each task gets a copy.
void __kmpc_taskloop(FROM, struct record *pattern, int deferred, uint64_t *from, uint64_t *to, int64_t step, int nogroup,
                     int by, uint64_t amount, void (*duplicate)(struct record *, struct record *, int32_t is_last)) {
  struct header *header = header_of(pattern);
  uint64_t start = *from, left = (*to - start + step) / step;
  uint64_t tasks = count_tasks(left, by == BY_GRAINSIZE ? amount : 0, by == BY_COUNT ? amount : 0);
  for (uint64_t share; left > 0; left -= share, tasks--) {
    share = (left + tasks - 1) / tasks;
    *from = start, *to = (start += share * step) - step;
    size_t bytes = sizeof *header + header->bytes;
    struct record *record = (struct record *)((struct header *)memcpy(omp_allocate_(ALIGNMENT, bytes), header, bytes) + 1);
    if (duplicate != NULL) duplicate(record, pattern, share == left);
    __kmpc_omp_task(place, thread, record);
  }
  discard(pattern);
}

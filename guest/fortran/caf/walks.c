// The life of a walk that is not inlined, and the steps that only such a walk takes. include/walk.h has the others.
#include "caf.h"

/** Walks nest and interleave, as their subscripts do. Few statements need more than the pool has. */
static struct walk pool[8], *spare_walks;

/** The race checker hears this call, and passes over the accesses to those bytes. It is weak so that it stays a call. */
__attribute__((weak)) void coarray_scratch_(void *start, size_t bytes) {}

__attribute__((constructor(101))) static void fill_pool(void) {
  coarray_scratch_(pool, sizeof pool);
  for (struct walk *walk = pool; walk < pool + sizeof pool / sizeof *pool; spare_walks = walk++)
    walk->next = spare_walks;
}

struct walk *PLUGIN(new_walk)(void) {
  struct walk *walk = spare_walks ? spare_walks : allocate_or_die(sizeof *walk);
  spare_walks = spare_walks ? walk->next : NULL;
  return walk;
}

static void end_walk(struct walk *walk, bool reached) {
  walk->stat.value = reached ? 0 : STAT_FAILED_IMAGE;
  store_stat(&walk->stat);
  for (int k = 0; k < walk->section.rank; k++) {
    if (walk->section.axes[k].vector) free(walk->section.axes[k].vector);
  }
  if (walk < pool || walk >= pool + sizeof pool / sizeof *pool) return free(walk);
  walk->next = spare_walks;
  spare_walks = walk;
}

/** The subscripts are of kind 8. */
struct walk *PLUGIN(vector)(struct walk *walk, int k, int axis, const struct descriptor *subscripts, const char *name,
                            size_t name_length) {
  const struct dimension *bounds = &walk->dimensions[k];
  size_t count = extent_within(subscripts->dim);
  int32_t *vector = allocate_or_die(count * sizeof *vector), least = INT32_MAX, most = INT32_MIN;
  for (ptrdiff_t position = 0; position < count; position++) {
    int64_t subscript = ((const int64_t *)subscripts->data)[position * subscripts->dim[0].stride];
    check_subscript(walk, k, subscript, name, name_length);
    vector[position] = subscript - bounds->lower;
    least = MIN(least, vector[position]);
    most = MAX(most, vector[position]);
  }
  add_axis(walk, axis, (struct axis){count, bounds->stride, vector}, least * bounds->stride, most * bounds->stride);
  return walk;
}

struct walk *PLUGIN(substring)(struct walk *walk, int64_t first, int64_t last, int kind) {
  int64_t length = walk->section.element.size / kind;
  if (last == NO_BOUND) last = length;
  if (last < first || walk->outcome != FOUND) return PLUGIN(component)(walk, 0, 0);
  if (first < 1 || last > length) {
    fatal("the substring %lld:%lld is out of bounds: the string has %lld characters", first, last, length);
  }
  return PLUGIN(component)(walk, (first - 1) * kind, (last - first + 1) * kind);
}

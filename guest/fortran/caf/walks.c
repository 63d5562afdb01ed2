// Following a designator such as `a(i)[2]%b(:)%c` to its elements. The plugin calls one function for each step, and
// hands each the result of the one before. An allocatable or pointer component costs one get, of its descriptor.
#include "caf.h"

/** For a bound of a range that is left out. */
#define NO_BOUND INT64_MIN

/** Walks nest and interleave, as their subscripts do. Few statements need more than the pool has. */
static struct walk pool[8], *spare_walks;

__attribute__((constructor(101))) static void fill_pool(void) {
  for (struct walk *walk = pool; walk < pool + sizeof pool / sizeof *pool; spare_walks = walk++)
    walk->next = spare_walks;
}

struct walk *PLUGIN(from_scalar)(size_t size, bool is_string, char *address, size_t length) {
  struct walk *walk = spare_walks ? spare_walks : allocate_or_die(sizeof *walk);
  spare_walks = spare_walks ? walk->next : NULL;
  walk->section.image = LOCAL;
  walk->section.address = address;
  walk->section.element.size = is_string ? size * length : size;
  walk->section.rank = walk->rank = walk->subscripts = walk->index = walk->offset = 0;
  walk->outcome = FOUND;
  walk->stat.variable = NULL;
  walk->stray.name = NULL;
  walk->is_open = false;
  walk->is_whole = false;
  return walk;
}

SHARED void end_walk(struct walk *walk, bool reached) {
  walk->stat.value = reached ? 0 : STAT_FAILED_IMAGE;
  store_stat(&walk->stat);
  for (int k = 0; k < walk->section.rank; k++) {
    if (walk->section.axes[k].vector) free(walk->section.axes[k].vector);
  }
  if (walk < pool || walk >= pool + sizeof pool / sizeof *pool) return free(walk);
  walk->next = spare_walks;
  spare_walks = walk;
}

static void take_bounds(struct walk *walk, const struct descriptor *array, int rank, int64_t unit) {
  walk->rank = rank;
  for (int k = 0; k < rank; k++) {
    walk->dimensions[k] = (struct dimension){array->dim[k].lower, array->dim[k].upper, array->dim[k].stride * unit};
  }
}

struct walk *PLUGIN(from_array)(int rank, size_t size, bool is_string, const struct descriptor *array, size_t length) {
  struct walk *walk = PLUGIN(from_scalar)(size, is_string, array->data, length);
  walk->span = array->span;
  take_bounds(walk, array, rank, walk->section.element.size);
  return walk;
}

/** The array is a pointer, whose elements may be components of larger ones. */
struct walk *PLUGIN(by_span)(struct walk *walk) {
  int64_t size = walk->section.element.size;
  for (int k = 0; size > 0 && walk->span > size && k < walk->rank; k++) {
    walk->dimensions[k].stride = walk->dimensions[k].stride / size * walk->span;
  }
  return walk;
}

struct walk *PLUGIN(open_ended)(struct walk *walk) {
  walk->is_open = true;
  return walk;
}

/** The last cosubscript comes first. */
struct walk *PLUGIN(cosubscript)(struct walk *walk, int64_t subscript, int64_t lower, int64_t upper) {
  walk->index = walk->index * (upper - lower + 1) + subscript - lower;
  return walk;
}

struct walk *PLUGIN(on_image)(struct walk *walk, const coarray_team *team, void *stat, int stat_kind) {
  if (!walk->section.address) fatal("the coarray is not allocated");
  walk->section.image = team ? image_in(*team, walk->index + 1) : image_at(walk->index + 1);
  walk->stat = (struct any_stat){stat, stat_kind};
  return walk;
}

static void check_subscript(struct walk *walk, int64_t subscript, const char *name, size_t name_length) {
  struct dimension *bounds = &walk->dimensions[walk->subscripts];
  if (subscript >= bounds->lower && subscript <= bounds->upper) return;
  bool is_open = walk->is_open && walk->subscripts == walk->rank - 1 && subscript == (int32_t)subscript;
  if (is_open || walk->stray.name) return;
  walk->stray = (struct stray){name, name_length, walk->subscripts + 1, subscript, *bounds};
}

static __attribute__((noinline)) void report_stray(const struct walk *walk) {
  const struct stray *stray = &walk->stray;
  fatal("%.*s is out of bounds: subscript %lld in dimension %d is outside the bounds %lld:%lld that the array has on "
        "image %d", stray->name_length, stray->name, stray->subscript, stray->dimension, stray->bounds.lower,
        stray->bounds.upper, image_of(&walk->section) + 1);
}

/** Checks the subscripts so far, and moves the address to the first element. */
static void settle(struct walk *walk) {
  struct section *section = &walk->section;
  if (walk->stray.name && count_of(section) > 0) report_stray(walk);
  if (walk->is_open && count_of(section) > 0) {
    const struct coarray *coarray = coarray_around(section->address);
    int64_t low, high, start = (size_t)(section->address - coarray->data) + walk->offset;
    find_span(section, &low, &high);
    check_within(coarray, start + low, start + high + section->element.size);
  }
  section->address += walk->offset;
  walk->offset = 0;
  walk->is_open = false;
}

SHARED bool arrive(struct walk *walk) {
  if (walk->outcome == NOT_ALLOCATED) {
    fatal("the component is not allocated or associated on image %d", image_of(&walk->section) + 1);
  }
  if (walk->outcome == FOUND) settle(walk);
  return walk->outcome == FOUND;
}

struct walk *PLUGIN(element)(struct walk *walk, int64_t subscript, const char *name, size_t name_length) {
  check_subscript(walk, subscript, name, name_length);
  struct dimension *bounds = &walk->dimensions[walk->subscripts++];
  walk->offset += (subscript - bounds->lower) * bounds->stride;
  return walk;
}

struct walk *PLUGIN(range)(struct walk *walk, int64_t first, int64_t last, int64_t step, const char *name,
                           size_t name_length) {
  struct dimension *bounds = &walk->dimensions[walk->subscripts];
  if (step == 0) fatal("a coindexed section has a stride of 0");
  if (first == NO_BOUND) first = bounds->lower;
  if (last == NO_BOUND) last = bounds->upper;
  int64_t extent = step == 1 ? last - first + 1 : (last - first + step) / step;
  if (extent <= 0 || walk->outcome != FOUND) extent = 0;
  else check_subscript(walk, first + (extent - 1) * step, name, name_length);
  walk->section.axes[walk->section.rank++] = (struct axis){MIN(extent, INT32_MAX), step * bounds->stride};
  return PLUGIN(element)(walk, extent > 0 ? first : bounds->lower, name, name_length);
}

/** The subscripts are of kind 8. */
struct walk *PLUGIN(vector)(struct walk *walk, const struct descriptor *subscripts, const char *name,
                            size_t name_length) {
  struct dimension *bounds = &walk->dimensions[walk->subscripts];
  size_t count = extent_within(subscripts->dim);
  int32_t *vector = allocate_or_die(count * sizeof *vector);
  for (ptrdiff_t k = 0; k < count; k++) {
    int64_t subscript = ((const int64_t *)subscripts->data)[k * subscripts->dim[0].stride];
    check_subscript(walk, subscript, name, name_length);
    vector[k] = subscript - bounds->lower;
  }
  walk->section.axes[walk->section.rank++] = (struct axis){count, bounds->stride, vector};
  walk->subscripts++;
  return walk;
}

struct walk *PLUGIN(whole)(struct walk *walk, bool keeps_bounds) {
  walk->is_whole = keeps_bounds;
  for (const struct dimension *bounds = walk->dimensions; bounds < walk->dimensions + walk->rank; bounds++) {
    int64_t extent = walk->outcome == FOUND ? bounds->upper - bounds->lower + 1 : 0;
    walk->section.axes[walk->section.rank++] = (struct axis){MAX(extent, 0), bounds->stride};
  }
  return walk;
}

struct walk *PLUGIN(component)(struct walk *walk, ptrdiff_t offset, size_t size) {
  if (walk->is_open && walk->outcome == FOUND) settle(walk);
  walk->offset += offset;
  walk->section.element.size = size;
  walk->rank = walk->subscripts = 0;
  walk->is_whole = false;
  return walk;
}

/** Of a component of a fixed shape. */
struct walk *PLUGIN(dimension)(struct walk *walk, int64_t lower, int64_t upper) {
  struct dimension *bounds = &walk->dimensions[walk->rank];
  int64_t stride =
      walk->rank++ == 0 ? walk->section.element.size : bounds[-1].stride * (bounds[-1].upper - bounds[-1].lower + 1);
  *bounds = (struct dimension){lower, upper, stride};
  return walk;
}

/** The component is allocatable or a pointer. Its deferred length and its dynamic type lie so far from it, unless 0. */
struct walk *PLUGIN(follow)(struct walk *walk, int rank, ptrdiff_t length_at, ptrdiff_t vtable_at, bool has_span) {
  struct section *section = &walk->section;
  int image = image_of(section);
  union any_descriptor fetched;
  const struct vtable *type = NULL;
  size_t length = 0, bytes = rank > 0 ? descriptor_size(rank) : sizeof(void *);
  if (walk->outcome == FOUND) {
    settle(walk);
    bool reached = get_bytes(image, section->address, &fetched, bytes) &&
                   (!length_at || get_bytes(image, section->address + length_at, &length, sizeof length)) &&
                   (!vtable_at || get_bytes(image, section->address + vtable_at, &type, sizeof type));
    walk->outcome = !reached ? IMAGE_FAILED : fetched.of.data ? FOUND : NOT_ALLOCATED;
  }
  if (walk->outcome != FOUND) memset(&fetched, length = 0, bytes);
  if (length_at) section->element.size *= length;
  section->address = fetched.of.data;
  int64_t size = walk->outcome == FOUND && type ? type->size : section->element.size;
  take_bounds(walk, &fetched.of, rank, rank > 0 && has_span ? MAX(fetched.of.span, size) : size);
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

/** The last step of every walk. */
struct walk *PLUGIN(typed)(struct walk *walk, enum type type, int kind, const struct layout *layout) {
  walk->section.element.type = type;
  walk->section.element.kind = kind;
  walk->layout = layout;
  if (layout) walk->section.element.size = layout->size;
  return walk;
}

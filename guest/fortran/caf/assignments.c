// What is done with the elements that walks have found: gets, puts, and loans to procedures.
#include "caf.h"

static void get_allocation(void *walk, void *memory, const void *address, size_t bytes) {
  struct walk *from = walk;
  if (bytes == 0 || get_bytes(image_of(&from->section), address, memory, bytes)) return;
  memset(memory, 0, bytes);
  from->outcome = IMAGE_FAILED;
}

/** A packed copy of `count` elements, with components of its own. */
static bool get_objects(struct section *buffer, struct walk *from, size_t count) {
  if (!gather(buffer, &from->section, count)) return false;
  copy_components(buffer->address, count, from->layout, get_allocation, from);
  return from->outcome == FOUND;
}

/** The old components are freed last, since the source may lie in them. */
SHARED void replace_objects(const struct section *to, const struct section *buffer, const struct layout *layout) {
  struct section old;
  gather(&old, to, count_of(to));
  assign(to, buffer);
  free_components(old.address, count_of(to), layout);
  free(old.address);
}

static bool assign_objects(const struct section *to, struct walk *from) {
  if (!from->layout) return assign(to, &from->section);
  struct section buffer;
  bool reached = get_objects(&buffer, from, count_of(to));
  if (reached) replace_objects(to, &buffer, from->layout);
  else free_components(buffer.address, count_of(to), from->layout);
  free(buffer.address);
  return reached;
}

void PLUGIN(assign)(struct walk *to, struct walk *from) {
  bool reached = arrive(to) & arrive(from);
  if (to->section.image == job.me && from->section.image != LOCAL) to->section.image = LOCAL;
  reached = reached && assign_objects(&to->section, from);
  end_walk(to, reached);
  end_walk(from, reached);
}

static bool has_shape(const struct descriptor *array, const struct section *source) {
  for (int k = 0; k < source->rank; k++) {
    if (extent_within(&array->dim[k]) != source->axes[k].extent) return false;
  }
  return true;
}

/** Assigns to an allocatable variable of the source's rank. A deferred `length` comes by its address. */
void PLUGIN(assign_allocating)(struct walk *from, enum type type, int kind, size_t size, bool is_deferred,
                               struct descriptor *variable, size_t length) {
  if (!arrive(from)) return end_walk(from, false);
  const struct section *source = &from->section;
  size_t *deferred = is_deferred ? (size_t *)length : NULL;
  if (deferred) length = source->element.size / source->element.kind;
  struct element element = {type, kind, type == CHARACTER ? size * length : size};
  size_t count = count_of(source), old_count = 1;
  bool fits = variable->data && has_shape(variable, source) && (!deferred || *deferred == length);
  struct section to = {LOCAL, variable->data, element, 1, {{count, element.size}}};
  if (!fits) describe_buffer(&to, element, count);
  if (!fits && from->layout) memset(to.address, 0, count * element.size);
  bool reached = assign_objects(&to, from);
  if (!fits) {
    for (int k = 0; k < source->rank; k++) old_count *= extent_within(&variable->dim[k]);
    if (variable->data) free_components(variable->data, old_count, from->layout);
    free(variable->data);
    variable->data = to.address;
    if (deferred) *deferred = length;
    if (source->rank > 0) describe_packed(variable, to.address, element, source);
    for (int k = 0; k < source->rank; k++) {
      ptrdiff_t shift = lbound_along(from, k) - 1;
      variable->dim[k].lower += shift;
      variable->dim[k].upper += shift;
      variable->offset -= shift * variable->dim[k].stride;
    }
  }
  end_walk(from, reached);
}

/** A local copy of elements, which is to be put where `place` leads. */
struct pending {
  struct walk *place;
  struct section copy;
  /** For a loan: what the elements were, and whose loan it is. */
  char *before;
  const void *key;
  struct pending *next;
};

static void add_pending(struct pending **list, struct pending pending) {
  pending.next = *list;
  *list = memcpy(allocate_or_die(sizeof pending), &pending, sizeof pending);
}

static void end_pending(struct pending **link, bool reached) {
  struct pending *pending = *link;
  *link = pending->next;
  free_components(pending->copy.address, count_of(&pending->copy), pending->place->layout);
  end_walk(pending->place, reached);
  free(pending->copy.address);
  free(pending->before);
  free(pending);
}

/** The puts of a FORALL, and the arguments that procedures have been lent. */
static struct pending *later, *loans;

void PLUGIN(assign_later)(struct walk *to, struct walk *from) {
  struct pending put = {to};
  bool reached = arrive(to) & arrive(from);
  if (reached) reached = gather(&put.copy, &from->section, count_of(&to->section));
  if (!reached) to->outcome = IMAGE_FAILED;
  add_pending(&later, put);
  end_walk(from, reached);
}

void PLUGIN(assign_now)(void) {
  while (later) end_pending(&later, later->place->outcome == FOUND && assign(&later->place->section, &later->copy));
}

/** Only what has changed goes back, since another image may be writing the rest. */
static bool put_changes(const struct pending *loan) {
  // An object with allocatable components is lent only to be read.
  if (loan->place->layout) return true;
  const struct section *place = &loan->place->section;
  size_t count = count_of(place), size = place->element.size, changed = 0;
  const char *now = loan->copy.address;
  for (size_t k = 0; k < count; k++) changed += memcmp(now + k * size, loan->before + k * size, size) != 0;
  if (changed == 0) return true;
  if (changed == count) return assign(place, &loan->copy);
  bool reached = true;
  for (size_t k = 0; reached && k < count; k++) {
    if (memcmp(now + k * size, loan->before + k * size, size) == 0) continue;
    reached = put_bytes(place->image, address_at(place, k), now + k * size, size);
  }
  return reached;
}

void PLUGIN(return_loans)(const void *key) {
  for (struct pending **link = &loans; *link;) {
    if ((*link)->key == key) end_pending(link, (*link)->place->outcome == FOUND && put_changes(*link));
    else link = &(*link)->next;
  }
}

/** The value of a coindexed object, in memory that gfortran frees, or that is lent under `key`. */
static char *get_result(struct walk *from, const void *key, struct descriptor *array, size_t *length) {
  struct section copy = {.rank = 1};
  size_t count = count_of(&from->section), bytes = count * from->section.element.size;
  bool reached = arrive(from);
  if (reached) reached = get_objects(&copy, from, count);
  else memset(copy.address = allocate_or_die(bytes), 0, bytes);
  if (array) describe_packed(array, copy.address, from->section.element, &from->section);
  if (length) *length = from->section.element.size / from->section.element.kind;
  if (key) add_pending(&loans, (struct pending){from, copy, memcpy(allocate_or_die(bytes), copy.address, bytes), key});
  else end_walk(from, reached);
  return copy.address;
}

void *PLUGIN(get_scalar)(struct walk *from, const void *key) { return get_result(from, key, NULL, NULL); }

void PLUGIN(get_array)(struct descriptor *result, struct walk *from, const void *key) {
  get_result(from, key, result, NULL);
}

/** Unless the length is deferred, `length` is the length itself. */
void PLUGIN(get_scalar_string)(char **result, size_t *length, struct walk *from, const void *key, bool is_deferred) {
  *result = get_result(from, key, NULL, is_deferred ? length : NULL);
}

void PLUGIN(get_array_string)(struct descriptor *result, size_t *length, struct walk *from, const void *key,
                              bool is_deferred) {
  get_result(from, key, result, is_deferred ? length : NULL);
}

#define RETURN_LOANS(name, T)                               \
  T PLUGIN(return_loans_##name)(T value, const void *key) { \
    PLUGIN(return_loans)(key);                              \
    return value;                                           \
  }
NUMBERS(RETURN_LOANS)

/** Describes elements of a coarray on this image as an allocatable coarray of corank 1, to be an actual argument. */
void PLUGIN(view)(struct descriptor *view, struct walk *walk, size_t size) {
  arrive(walk);
  const struct section *section = &walk->section;
  describe_packed(view, section->address, (struct element){section->element.type, .size = size}, section);
  view->offset = 0;
  for (int k = 0; size > 0 && k < section->rank; k++) {
    if (section->axes[k].extent > 1 && section->axes[k].stride % size != 0) {
      fatal("gfortran cannot pass elements of %zu bytes that lie %lld bytes apart as a coarray: pass the whole array",
            size, section->axes[k].stride);
    }
    view->offset -= view->dim[k].stride = section->axes[k].stride / (int64_t)size;
  }
  view->dim[section->rank] = (struct bounds){.lower = 1, .upper = job.size};
  *(struct coarray **)&view->dim[section->rank + 1] = count_of(section) > 0 ? coarray_around(section->address) : NULL;
  end_walk(walk, true);
}

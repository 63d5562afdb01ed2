// Objects of derived type with their allocatable components, by the layouts that the plugin prints.
// A list may be longer than the stack is deep, so what is still to be visited waits in a stack of its own.
#include "caf.h"

extern const struct known_type __start_coarray_types[] __attribute__((weak)),
    __stop_coarray_types[] __attribute__((weak));

/** The elements that a part has, wherever they lie. */
struct elements {
  char *data;
  size_t count, size;
  const struct layout *layout;
  /** Whether `data` is to be freed, once all its elements have been visited. */
  bool is_owned;
};

struct worklist {
  struct elements *items;
  size_t count, room;
};

static void push(struct worklist *list, struct elements elements) {
  if (list->count == list->room) {
    list->items = realloc(list->items, (list->room = 2 * list->room + 8) * sizeof elements);
    if (!list->items) fatal("no memory to visit the components of an object");
  }
  list->items[list->count++] = elements;
}

/** Takes one object from the top of the list, or returns null once the list is empty, and freed. */
static char *next_object(struct worklist *list, const struct layout **layout) {
  for (; list->count > 0; list->count--) {
    struct elements *top = &list->items[list->count - 1];
    *layout = top->layout;
    if (top->layout && top->count > 0) return top->data + --top->count * top->size;
    if (top->is_owned) free(top->data);
  }
  free(list->items);
  return NULL;
}

static const struct layout *layout_of(const struct vtable *type) {
  for (const struct known_type *known = __start_coarray_types; known < __stop_coarray_types; known++) {
    if (known->hash == type->hash && known->layout->size == type->size) return known->layout;
  }
  return NULL;
}

static struct elements elements_of(char *at, const struct part *part) {
  if (part->is_inline) return (struct elements){at, part->count, part->size, part->element};
  const struct descriptor *array = (const struct descriptor *)at;
  if (!array->data) return (struct elements){};
  struct elements elements = {array->data, 1, part->size, part->element};
  for (int k = 0; k < part->rank; k++) elements.count *= extent_within(&array->dim[k]);
  size_t length = part->length_at ? *(size_t *)(at + part->length_at) : 1;
  if (part->vtable_at) {
    const struct vtable *type = *(const struct vtable **)(at + part->vtable_at);
    elements.size = type->size;
    elements.layout = layout_of(type);
    // CLASS(*) has a length of 0 for all but strings.
    if (length == 0) length = 1;
  }
  elements.size *= length;
  return elements;
}

/** Two objects of one structure have their allocations visited in the same order. */
static void visit_allocations(struct elements objects, fill_function *visit, void *context, bool copies) {
  struct worklist list = {};
  push(&list, objects);
  const struct layout *layout;
  for (char *object; (object = next_object(&list, &layout));) {
    for (const struct part *part = layout->parts; part < layout->parts + layout->part_count; part++) {
      struct elements elements = elements_of(object + part->offset, part);
      if (!part->is_inline && elements.data) {
        const char *original = elements.data;
        size_t bytes = elements.count * elements.size;
        if (copies) *(char **)(object + part->offset) = elements.data = allocate_or_die(bytes);
        visit(context, elements.data, original, bytes);
      }
      if (elements.layout) push(&list, elements);
    }
  }
}

SHARED void copy_components(char *objects, size_t count, const struct layout *layout, fill_function *fill,
                            void *context) {
  if (layout) visit_allocations((struct elements){objects, count, layout->size, layout}, fill, context, true);
}

static void copy_allocation(void *unused, void *memory, const void *address, size_t bytes) {
  memcpy(memory, address, bytes);
}

/** Fills an object that has no components yet. */
void PLUGIN(copy_object)(char *to, const char *from, const struct layout *layout) {
  if (to != from) copy_components(memcpy(to, from, layout->size), 1, layout, copy_allocation, NULL);
}

/** MERGE of objects. A record is returned through the first parameter. */
void PLUGIN(merge)(char *result, const char *first, const char *second, const int *mask,
                   const struct layout *const *layout) {
  PLUGIN(copy_object)(result, *mask ? first : second, *layout);
}

SHARED void list_components(char *objects, size_t count, const struct layout *layout, fill_function *note,
                            void *context) {
  if (layout) visit_allocations((struct elements){objects, count, layout->size, layout}, note, context, false);
}

/** If the type has a final subroutine, gfortran's wrapper of it does all that is to be done, and no layout is left. */
static struct elements finalise(struct elements elements, int rank, const struct descriptor *shape) {
  if (!elements.layout || !elements.layout->vtable) return elements;
  union any_descriptor array;
  struct section section = {.rank = rank};
  for (int k = 0; k < rank; k++)
    section.axes[k].extent = shape ? extent_within(&shape->dim[k]) : k ? 1 : elements.count;
  describe_packed(&array.of, elements.data, (struct element){DERIVED, .size = elements.size}, &section);
  elements.layout->vtable->finalise(&array, elements.size, true);
  elements.layout = NULL;
  return elements;
}

static void free_within(struct elements objects) {
  struct worklist list = {};
  push(&list, objects);
  const struct layout *layout;
  for (char *object; (object = next_object(&list, &layout));) {
    for (const struct part *part = layout->parts; part < layout->parts + layout->part_count; part++) {
      struct descriptor *at = (struct descriptor *)(object + part->offset);
      if (!part->is_inline && !at->data) continue;
      if (part->is_coarray) {
        deallocate_coarray(at, part, (struct status){});
        continue;
      }
      struct elements elements = finalise(elements_of((char *)at, part), part->rank, part->is_inline ? NULL : at);
      elements.is_owned = !part->is_inline;
      if (elements.is_owned) at->data = NULL;
      push(&list, elements);
    }
  }
}

SHARED void free_components(char *objects, size_t count, const struct layout *layout) {
  if (layout) free_within((struct elements){objects, count, layout->size, layout});
}

SHARED void empty_part(char *at, const struct part *part) {
  free_within(finalise(elements_of(at, part), part->rank, (struct descriptor *)at));
}

/** The end of a variable that is or holds a coarray: at the end of its scope, or as the TO of a MOVE_ALLOC. */
void PLUGIN(destroy)(char *variable, const struct layout *layout) {
  if (layout) free_within(finalise((struct elements){variable, 1, layout->size, layout}, 0, NULL));
}

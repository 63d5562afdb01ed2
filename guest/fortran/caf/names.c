// Gives the runtime the names and shapes of coarrays, and of MPI's buffers. Its arrays are row-major, so the axes are
// reversed.
#include "caf.h"

/** The runtime's type for the elements, or -1. */
static int number_type(const struct descriptor *of) {
  size_t size = of->element_size;
  if (of->type == REAL) return size == 4 ? COARRAY_F32 : size == 8 ? COARRAY_F64 : -1;
  if (of->type != INTEGER && of->type != LOGICAL) return -1;
  return size == 1 ? COARRAY_I8 : size == 2 ? COARRAY_I16 : size == 4 ? COARRAY_I32 : size == 8 ? COARRAY_I64 : -1;
}

static void name_block(const struct coarray *coarray, const struct descriptor *of) {
  int type = number_type(of), rank = of->rank, corank = coarray->corank, shape[MAX_RANK], coshape[MAX_RANK];
  if (type < 0) return;
  for (int axis = 0; axis < rank; axis++) shape[rank - 1 - axis] = extent_within(&of->dim[axis]);
  int images = coshape[0] = coarray_num_images(COARRAY_CURRENT_TEAM);
  for (int axis = 0; axis < corank - 1; axis++) {
    int extent = coshape[corank - 1 - axis] = extent_within(&of->dim[rank + axis]);
    if (extent > 0 && coshape[0] % extent == 0) {
      coshape[0] /= extent;
    } else {
      // The images do not fill the grid.
      coshape[0] = images;
      corank = 1;
    }
  }
  coarray_name_block(coarray->data, coarray->name, strlen(coarray->name), type, rank, shape, corank, coshape);
}

/** host/tools/check/guest-memory.ts reads this. */
struct declaration {
  const char *data, *name;
  int32_t name_length, element_size, rank;
  struct { int32_t lower, extent; } axes[MAX_RANK];
};

/** The race checker hears each call of this function, which is weak so that none is optimised away. */
__attribute__((weak)) void coarray_declare_(const struct declaration *declaration) {}

static void declare(const char *data, const char *name, size_t name_length, const struct descriptor *of) {
  struct declaration declaration = {data, name, name_length, of->element_size, of->rank};
  for (int axis = 0; axis < of->rank; axis++) {
    declaration.axes[axis].lower = of->dim[axis].lower;
    declaration.axes[axis].extent = extent_within(&of->dim[axis]);
  }
  coarray_declare_(&declaration);
}

SHARED void publish_name(const struct coarray *coarray, const struct descriptor *of) {
  if (!coarray->name) return;
  name_block(coarray, of);
  declare(coarray->data, coarray->name, strlen(coarray->name), of);
}

/** The checker's labels have no gaps, so an array that has some gets none. */
void PLUGIN(name_array)(const struct descriptor *array, const char *name, size_t name_length) {
  size_t bytes = array->element_size;
  for (int axis = 0; axis < array->rank; axis++) {
    if (array->dim[axis].stride * array->span != bytes) return;
    bytes *= extent_within(&array->dim[axis]);
  }
  if (array->data && bytes > 0) declare(array->data, name, name_length, array);
}

void PLUGIN(name_scalar)(const char *data, size_t size, const char *name, size_t name_length) {
  if (data && size > 0) declare(data, name, name_length, &(struct descriptor){.element_size = size});
}

/** The plugin calls this after `register`. Only a static coarray has its `bounds` by then. */
void CAF(name)(struct coarray **token, const char *name, int corank, const char *bounds) {
  struct coarray *coarray = *token;
  if (bounds ? coarray->registration != STATIC_COARRAY : !is_being_allocated(coarray)) return;
  coarray->name = name;
  coarray->corank = corank;
  if (!bounds) return;
  // They come as a string, which is not aligned.
  union any_descriptor aligned;
  memcpy(&aligned, bounds, descriptor_size(0));
  memcpy(&aligned, bounds, descriptor_size(aligned.of.rank + corank));
  publish_name(coarray, &aligned.of);
}

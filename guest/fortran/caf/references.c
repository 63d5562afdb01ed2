// Coindexed objects that gfortran gives as a chain of references: `a[2]%b(i)%c(:)`. Each allocatable or pointer
// component on the way costs one get, of its descriptor.
#include "caf.h"

enum outcome { FOUND, NOT_ALLOCATED, IMAGE_FAILED };

struct walk {
  struct section section;
  /** Of the array that the next reference subscripts. */
  const struct descriptor *array;
  /** Where the component's own descriptor or pointer lies, if the chain names all of an allocatable component. */
  struct descriptor *whole_component;
  int whole_rank;
  /** Whether the address has left the coarray, through a component. */
  bool indirect;
  /** Whether a variable that is allocated to hold the section gets the bounds of `array`. */
  bool keeps_bounds;
  union any_descriptor fetched;
};

static int rank_of(const struct reference *reference) {
  int rank = 0;
  while (reference && reference->form == DESCRIBED_ARRAY && rank < MAX_RANK && reference->mode[rank] != NO_MORE) rank++;
  return rank;
}

static bool names_all(const struct reference *reference) {
  if (!reference) return true;
  for (int k = 0; k < rank_of(reference); k++) {
    if (reference->mode[k] != WHOLE || reference->dim[k].triplet.step != 1) return false;
  }
  return reference->form == DESCRIBED_ARRAY && !reference->next;
}

static enum outcome enter_component(struct walk *walk, const struct reference *reference) {
  struct section *section = &walk->section;
  section->address += reference->offset;
  if (reference->token_offset <= 0) return FOUND;
  int rank = rank_of(reference->next);
  walk->whole_component = names_all(reference->next) ? (struct descriptor *)section->address : NULL;
  walk->whole_rank = rank;
  walk->array = &walk->fetched.of;
  walk->indirect = true;
  size_t bytes = rank > 0 ? descriptor_size(rank) : sizeof(void *);
  if (!get_bytes(section->image, section->address, &walk->fetched, bytes)) return IMAGE_FAILED;
  section->address = walk->array->data;
  return section->address ? FOUND : NOT_ALLOCATED;
}

static void check_subscript(const struct walk *walk, int dimension, ptrdiff_t subscript) {
  struct bounds bounds = walk->array->dim[dimension];
  if (subscript >= bounds.lower && subscript <= bounds.upper) return;
  fatal("subscript %td in dimension %d is outside the bounds %td:%td that the array has on image %d", subscript,
        dimension + 1, bounds.lower, bounds.upper, walk->section.image + 1);
}

static void expect_bounds_of_1(const struct walk *walk, int rank) {
  for (int k = 0; k < rank; k++) {
    if (walk->array->dim[k].lower == 1) continue;
    fatal("gfortran cannot give the bounds of a coindexed component, unless they start at 1: "
          "assign it to an allocatable array, and ask for the bounds of that");
  }
}

static void subscript_described(struct walk *walk, const struct reference *reference, int k) {
  struct section *section = &walk->section;
  struct bounds bounds = walk->array->dim[k];
  ptrdiff_t stride = stride_in_bytes(walk->array, k);
  enum mode mode = reference->mode[k];
  if (mode == BY_VECTOR) {
    struct axis axis = {reference->dim[k].count, stride, reference->dim[k].vector, reference->dim[k].kind,
                        bounds.lower};
    for (size_t position = 0; position < axis.extent; position++) {
      check_subscript(walk, k, load_integer((const char *)axis.vector + position * axis.vector_kind, axis.vector_kind));
    }
    section->axes[section->rank++] = axis;
    return;
  }
  struct triplet triplet = reference->dim[k].triplet;
  if (mode == SINGLE) {
    check_subscript(walk, k, triplet.first);
    section->address += (triplet.first - bounds.lower) * stride;
    return;
  }
  if (mode == WHOLE && triplet.step == EXPECT_BOUNDS_OF_1) expect_bounds_of_1(walk, rank_of(reference));
  if (mode == WHOLE && triplet.step == KEEP_BOUNDS) walk->keeps_bounds = true;
  if (mode == WHOLE && (triplet.step == KEEP_BOUNDS || triplet.step == EXPECT_BOUNDS_OF_1)) triplet.step = 1;
  if (mode == WHOLE || mode == OPEN_START) triplet.first = bounds.lower;
  if (mode == WHOLE || mode == OPEN_END) triplet.last = bounds.upper;
  add_triplet(section, triplet, bounds.lower, stride);
  ptrdiff_t extent = section->axes[section->rank - 1].extent;
  if (extent == 0) return;
  check_subscript(walk, k, triplet.first);
  check_subscript(walk, k, triplet.first + (extent - 1) * triplet.step);
}

static void enter_array(struct walk *walk, const struct reference *reference) {
  struct section *section = &walk->section;
  bool described = reference->form == DESCRIBED_ARRAY;
  if (described && !walk->array) fatal("gfortran has not passed the bounds of this coindexed array");
  // The length of a string may be deferred.
  if (described && reference->element_size == 0) section->element.size = walk->array->element_size;
  for (int k = 0; k < MAX_RANK && reference->mode[k] != NO_MORE; k++) {
    struct triplet triplet = reference->dim[k].triplet;
    if (described) subscript_described(walk, reference, k);
    else if (reference->mode[k] == SINGLE) section->address += triplet.first * reference->element_size;
    else add_triplet(section, triplet, 0, reference->element_size);
  }
}

static enum outcome follow(struct walk *walk, const struct coarray *coarray, int index,
                           const struct reference *reference, enum type type, int kind) {
  struct section *section = &walk->section;
  section->address = data_of(coarray);
  section->image = image_at(index);
  section->element = (struct element){type, kind, coarray->bytes};
  section->rank = 0;
  walk->array = coarray->bounds;
  walk->whole_component = NULL;
  walk->indirect = walk->keeps_bounds = false;
  for (; reference; reference = reference->next) {
    section->element.size = reference->element_size;
    enum outcome outcome = FOUND;
    if (reference->form == COMPONENT) outcome = enter_component(walk, reference);
    else enter_array(walk, reference);
    if (outcome != FOUND) return outcome;
  }
  if (!walk->indirect) check_within(section, coarray);
  return FOUND;
}

static bool was_reached(enum outcome outcome, int index) {
  if (outcome == NOT_ALLOCATED) fatal("the component is not allocated or associated on image %d", index);
  return outcome == FOUND;
}

static bool has_shape(const struct descriptor *array, int rank, const struct section *source) {
  if (!array->data) return false;
  for (int k = 0; k < rank && rank == source->rank; k++) {
    ptrdiff_t extent = array->dim[k].upper - array->dim[k].lower + 1;
    if ((extent < 0 ? 0 : extent) != source->axes[k].extent) return false;
  }
  return true;
}

/** Gives a variable of this image the shape of `source`. Returns its old data, which the source may still lie in. */
static void *reallocate(struct descriptor *variable, int rank, struct element element, const struct section *source) {
  if (rank != source->rank) fatal("a scalar is assigned to an array that is not allocated");
  void *old = variable->data;
  variable->data = allocate_or_die(count_of(source) * element.size);
  if (rank == 0) return old;
  *variable =
      (struct descriptor){variable->data, 0, element.size, .rank = rank, .type = element.type, .span = element.size};
  ptrdiff_t stride = 1;
  for (int k = 0; k < rank; stride *= source->axes[k++].extent) {
    variable->dim[k] = (struct bounds){stride, 1, source->axes[k].extent};
    variable->offset -= stride;
  }
  return old;
}

static void take_lower_bounds(struct descriptor *variable, const struct descriptor *model) {
  for (int k = 0; k < variable->rank; k++) {
    ptrdiff_t shift = model->dim[k].lower - variable->dim[k].lower;
    variable->dim[k].lower += shift;
    variable->dim[k].upper += shift;
    variable->offset -= shift * variable->dim[k].stride;
  }
}

/** Fortran allocates on assignment only what is not coindexed, but gfortran sends that here too, with our own index. */
static bool assign_to_chain(struct coarray *coarray, int index, const struct reference *chain, enum type type, int kind,
                            const struct section *from) {
  struct walk to;
  enum outcome outcome = follow(&to, coarray, index, chain, type, kind);
  void *old = NULL;
  if (to.section.image == job.me && to.whole_component && !has_shape(to.whole_component, to.whole_rank, from)) {
    bool defers_length = type == CHARACTER && to.section.element.size == 0;
    if (defers_length) to.section.element.size = from->element.size / from->element.kind * kind;
    old = reallocate(to.whole_component, to.whole_rank, to.section.element, from);
    outcome = follow(&to, coarray, index, chain, type, kind);
  }
  bool reached = was_reached(outcome, index) && assign(&to.section, from);
  free(old);
  return reached;
}

void CAF(get_by_ref)(struct coarray *coarray, int index, struct descriptor *local, struct reference *chain,
                     int local_kind, int remote_kind, bool may_overlap, bool reallocatable, int *stat, enum type type) {
  struct walk from;
  if (!was_reached(follow(&from, coarray, index, chain, type, remote_kind), index)) return report_access(false, stat);
  void *old = NULL;
  if ((reallocatable || !local->data) && !has_shape(local, local->rank, &from.section)) {
    old = reallocate(local, local->rank, element_of(local, local_kind), &from.section);
    if (from.keeps_bounds) take_lower_bounds(local, from.array);
  }
  struct section to;
  describe(&to, local, local_kind);
  report_access(assign(&to, &from.section), stat);
  free(old);
}

void CAF(send_by_ref)(struct coarray *coarray, int index, struct descriptor *local, struct reference *chain,
                      int remote_kind, int local_kind, bool may_overlap, bool reallocatable, int *stat,
                      enum type type) {
  struct section from;
  describe(&from, local, local_kind);
  report_access(assign_to_chain(coarray, index, chain, type, remote_kind, &from), stat);
}

void CAF(sendget_by_ref)(struct coarray *target, int target_index, struct reference *target_chain,
                         struct coarray *source, int source_index, struct reference *source_chain, int target_kind,
                         int source_kind, bool may_overlap, int *target_stat, int *source_stat, enum type target_type,
                         enum type source_type) {
  struct walk from;
  bool reached =
      was_reached(follow(&from, source, source_index, source_chain, source_type, source_kind), source_index) &&
      assign_to_chain(target, target_index, target_chain, target_type, target_kind, &from.section);
  report_access(reached, source_stat);
  report_access(reached, target_stat);
}

/** ALLOCATED of a coindexed component. */
int CAF(is_present)(struct coarray *coarray, int index, struct reference *chain) {
  struct walk walk;
  return follow(&walk, coarray, index, chain, DERIVED, 0) == FOUND;
}

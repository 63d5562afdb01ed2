// ALLOCATED, LEN, SIZE, SHAPE, LBOUND and UBOUND of a coindexed object.
#include "caf.h"

/** Each takes a walk that has arrived, and a dimension from 0. */
typedef int enquiry(const struct walk *walk, int dimension);

static int size_along(const struct walk *walk, int dimension) { return walk->section.axes[dimension].extent; }

SHARED int lbound_along(const struct walk *walk, int dimension) {
  return walk->is_whole && size_along(walk, dimension) > 0 ? walk->dimensions[dimension].lower : 1;
}

static int ubound_along(const struct walk *walk, int dimension) {
  return lbound_along(walk, dimension) + size_along(walk, dimension) - 1;
}

static int count_in(const struct walk *walk, int unused) { return count_of(&walk->section); }

static int length_in(const struct walk *walk, int unused) {
  return walk->section.element.size / walk->section.element.kind;
}

static int enquire(struct walk *walk, enquiry *ask, int dimension) {
  bool reached = arrive(walk);
  int answer = ask(walk, dimension);
  end_walk(walk, reached);
  return answer;
}

static int enquire_along(struct walk *walk, enquiry *ask, int64_t dimension) {
  int rank = walk->section.rank;
  if (dimension < 1 || dimension > rank) fatal("there is no dimension %lld: the array has rank %d", dimension, rank);
  return enquire(walk, ask, dimension - 1);
}

static void enquire_all(struct descriptor *result, struct walk *walk, enquiry *ask) {
  bool reached = arrive(walk);
  struct section answers;
  describe_buffer(&answers, (struct element){INTEGER, sizeof(int), sizeof(int)}, walk->section.rank);
  for (int k = 0; k < walk->section.rank; k++) ((int *)answers.address)[k] = ask(walk, k);
  describe_packed(result, answers.address, answers.element, &answers);
  end_walk(walk, reached);
}

#define ENQUIRY(name)                                                                                          \
  int PLUGIN(name)(struct walk *walk, int64_t dimension) { return enquire_along(walk, name##_along, dimension); } \
  void PLUGIN(name##s)(struct descriptor *result, struct walk *walk) { enquire_all(result, walk, name##_along); }
ENQUIRY(size)
ENQUIRY(lbound)
ENQUIRY(ubound)

int PLUGIN(count)(struct walk *walk) { return enquire(walk, count_in, 0); }

int PLUGIN(length)(struct walk *walk) { return enquire(walk, length_in, 0); }

int PLUGIN(is_allocated)(struct walk *walk) {
  bool is_there = walk->outcome == FOUND;
  end_walk(walk, walk->outcome != IMAGE_FAILED);
  return is_there;
}

// Image 0 moves seeded random sections to and from both images, and keeps a model of their bytes. Then image 1
// fails while it holds a lock.
#include <assert.h>
#include <coarray.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 14, MOST = 400 };
static unsigned char remote[BYTES], model[2][BYTES], packed[MOST * 24], seen[BYTES];
static int32_t positions[MOST];

static int between(int low, int high) { return low + rand() % (high - low + 1); }

static coarray_section row(void *address, int type, int count, int stride) {
  return (coarray_section){address, type, NULL, 1, {{count, stride}}};
}

static int offset_of(const coarray_section *section, int k) {
  int offset = (const unsigned char *)section->address - remote;
  if (section->index != NULL) return offset + section->index[k] * section->axes[0].stride;
  for (int axis = section->rank - 1; axis >= 0; k /= section->axes[axis--].extent) {
    offset += k % (int)section->axes[axis].extent * section->axes[axis].stride;
  }
  return offset;
}

// Elements never overlap in part, which would leave the order of their bytes open.
static int choose(coarray_section *section, int size) {
  *section = (coarray_section){remote + BYTES / 2 + between(0, 7), COARRAY_OPAQUE(size), NULL, between(0, 4)};
  int count = 1;
  for (int axis = 0; axis < section->rank; axis++) {
    count *= section->axes[axis].extent = between(0, 9) == 0 ? 0 : between(1, 4);
    section->axes[axis].stride = size * between(-20, 20);
  }
  if (section->rank != 1) return count;
  count = between(0, MOST);
  for (int k = 0; k < count; k++) positions[k] = between(-15, 15);
  section->index = positions;
  return section->axes[0].extent = count;
}

static void random_sections(void) {
  for (int round = 0; round < 600; round++) {
    int image = round % 2, size = between(1, 24);
    coarray_section section, local;
    int count = choose(&section, size);
    local = row(packed, section.type, count, size);
    coarray_get_section(image, &section, &local, NULL);
    for (int k = 0; k < count; k++) assert(!memcmp(packed + k * size, model[image] + offset_of(&section, k), size));
    for (int k = 0; k < count * size; k++) packed[k] = rand();
    for (int k = 0; k < count; k++) memcpy(model[image] + offset_of(&section, k), packed + k * size, size);
    coarray_put_section(image, &section, &local, NULL, NULL);
    coarray_get(image, remote, seen, BYTES, NULL);
    assert(!memcmp(seen, model[image], BYTES));
  }
}

static void fetches(void) {
  static float values[2] = {1.5f, -2};
  double operands[2] = {1, 1}, fetched[2];
  coarray_section there = row(values, COARRAY_F32, 2, 4), here = row(operands, COARRAY_F64, 2, 8);
  coarray_section into = row(fetched + 1, COARRAY_F64, 2, -8);
  coarray_accumulate(1, &there, &here, COARRAY_MAX, &into, NULL, NULL);
  assert(fetched[0] == -2 && fetched[1] == 1.5);
  float old, quarter = 0.25f;
  coarray_atomic(1, values + 1, COARRAY_F32, COARRAY_ATOMIC_ADD, &quarter, NULL, NULL, NULL);
  coarray_atomic(1, values + 1, COARRAY_F32, COARRAY_ATOMIC_ADD, &quarter, NULL, &old, NULL);
  coarray_accumulate(1, &there, &here, COARRAY_KEEP, &into, NULL, NULL);
  assert(old == 1.25f && fetched[0] == 1.5 && fetched[1] == 1.5);
}

int main(void) {
  static char locks[1000];
  int me = coarray_this_image(0), stat;
  if (me == 0) random_sections(), fetches();
  for (int k = me; k < 1000; k += 2) coarray_lock(0, &locks[k], NULL);
  coarray_sync_team(0, NULL);
  for (int k = 1 - me; k < 1000; k += 2) assert(!coarray_try_lock(0, &locks[k], NULL));
  coarray_sync_team(0, NULL);
  if (me == 1) coarray_fail_image();
  coarray_lock(0, &locks[1], &stat);
  assert(stat == COARRAY_UNLOCKED_FAILED_IMAGE);
  coarray_unlock(0, &locks[1], NULL);
  coarray_get(1, remote, seen, 8, &stat);
  assert(stat == COARRAY_FAILED_IMAGE);
  puts("ok");
}

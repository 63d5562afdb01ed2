#include "chapter.h"

#include <stddef.h>

/** Whether one item of a type picks just these of the ints 0, 1, 2 and so on. It frees the type. */
static int picks(MPI_Datatype type, int count, const int *expected) {
  int ints[200], got[200];
  MPI_Status status;
  EACH (k, 200) ints[k] = k - 20;
  MPI_Type_commit(&type);
  MPI_Sendrecv(ints + 20, 1, type, right, 0, got, 200, MPI_INT, left, 0, WORLD, &status);
  MPI_Type_free(&type);
  return count_of(&status, MPI_INT) == count && memcmp(got, expected, count * sizeof *got) == 0;
}

static int spans(MPI_Datatype type, MPI_Aint lower, MPI_Aint extent) {
  MPI_Aint low, length;
  MPI_Type_get_extent(type, &low, &length);
  return low == lower && length == extent;
}

CASE(constructors) {
  MPI_Datatype type, wide;
  MPI_Type_vector(3, 2, -4, MPI_INT, &type);
  EXPECT(spans(type, -32, 40) && picks(type, 6, (int[]){0, 1, -4, -3, -8, -7}));
  MPI_Type_indexed(3, (int[]){2, 0, 1}, (int[]){5, 90, 1}, MPI_INT, &type);
  EXPECT(spans(type, 4, 24) && picks(type, 3, (int[]){5, 6, 1}));
  MPI_Type_create_resized(MPI_INT, -4, 12, &wide);
  MPI_Type_create_indexed_block(2, 2, (int[]){3, 0}, wide, &type);
  MPI_Type_free(&wide);
  EXPECT(spans(type, -4, 60) && picks(type, 4, (int[]){9, 12, 0, 3}));
  MPI_Type_create_subarray(2, (int[]){4, 5}, (int[]){2, 2}, (int[]){1, 2}, MPI_ORDER_C, MPI_INT, &type);
  EXPECT(spans(type, 0, 80) && picks(type, 4, (int[]){7, 8, 12, 13}));
  MPI_Type_create_subarray(2, (int[]){4, 5}, (int[]){2, 2}, (int[]){1, 2}, MPI_ORDER_FORTRAN, MPI_INT, &type);
  EXPECT(picks(type, 4, (int[]){9, 10, 13, 14}));
  int how[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
  MPI_Type_create_darray(4, 3, 2, (int[]){3, 7}, how, blocks, (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
  EXPECT(spans(type, 0, 84) && picks(type, 3, (int[]){16, 17, 20}));
}

typedef struct {
  char letter;
  double weight;
  short ends[3];
} Record;

static MPI_Datatype record_type(void) {
  MPI_Datatype type;
  MPI_Aint places[] = {offsetof(Record, letter), offsetof(Record, weight), offsetof(Record, ends)};
  MPI_Type_create_struct(3, (int[]){1, 1, 3}, places, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &type);
  MPI_Type_commit(&type);
  return type;
}

CASE(records) {
  enum { COUNT = 9000 };
  static Record out[COUNT], in[COUNT];
  MPI_Datatype type = record_type();
  EACH (k, COUNT) out[k] = (Record){me, k, {1, 2, k}};
  MPI_Sendrecv(out, COUNT, type, right, 0, in, COUNT, type, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(out, COUNT, type, 1, WORLD);
  EACH (k, COUNT) EXPECT(in[k].letter == left && in[k].weight == k && in[k].ends[2] == k && out[k].letter == 1);

  // A message may end inside an item.
  MPI_Status status;
  int elements, integers, addresses, types, combiner;
  MPI_Sendrecv("x", 1, MPI_CHAR, right, 0, in, 2, type, left, 0, WORLD, &status);
  MPI_Get_elements(&status, type, &elements);
  EXPECT(in[0].letter == 'x' && elements == 1 && count_of(&status, type) == MPI_UNDEFINED &&
         spans(type, 0, sizeof(Record)));
  MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  int numbers[4];
  MPI_Aint places[3];
  MPI_Datatype parts[3];
  MPI_Type_get_contents(type, integers, addresses, types, numbers, places, parts);
  EXPECT(combiner == MPI_COMBINER_STRUCT && numbers[3] == 3 && places[1] == 8 && parts[2] == MPI_SHORT);
  MPI_Type_free(&type);
}

CASE(absolute_addresses) {
  int first = me;
  // This block lies far above the stack, where an address may be a negative MPI_Aint.
  double *second;
  MPI_Alloc_mem(sizeof *second, MPI_INFO_NULL, &second);
  *second = me;
  MPI_Aint places[2];
  MPI_Datatype type;
  MPI_Get_address(&first, places);
  MPI_Get_address(second, places + 1);
  MPI_Type_create_struct(2, (int[]){1, 1}, places, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, 2, WORLD);
  EXPECT(*(volatile int *)&first == 2 && *second == 2);
  *second = me;
  MPI_Sendrecv_replace(MPI_BOTTOM, 1, type, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  EXPECT(*second == left);
  MPI_Free_mem(second);
  MPI_Type_free(&type);
}

CASE(fewer_records_each_time) {
  Record out[40], in[40];
  MPI_Datatype type = record_type();
  EACH (k, 40) out[k] = (Record){me, k, {1, 2, k}};
  for (int count = 40; count > 0; count -= 7) {
    memset(in, 0, sizeof in);
    MPI_Sendrecv(out, count, type, right, 0, in, 40, type, left, 0, WORLD, MPI_STATUS_IGNORE);
    EACH (k, 40) EXPECT(k < count ? in[k].weight == k && in[k].ends[2] == k : in[k].ends[0] == 0);
  }
  MPI_Type_free(&type);
}

CASE(a_struct_of_very_many_blocks) {
  enum { BLOCKS = 600000 };
  static int lengths[BLOCKS], ints[5 * BLOCKS], packed[2 * BLOCKS];
  static MPI_Aint places[BLOCKS];
  static MPI_Datatype types[BLOCKS];
  if (me > 0) return;
  MPI_Datatype wide, type;
  MPI_Type_create_resized(MPI_INT, 0, 8, &wide);
  EACH (k, BLOCKS) lengths[k] = 1 + k % 2, places[k] = 20 * k, types[k] = wide;
  EACH (k, 5 * BLOCKS) ints[k] = k;
  MPI_Type_create_struct(BLOCKS, lengths, places, types, &type);
  MPI_Type_commit(&type);
  int end = 0, next = 0;
  MPI_Pack(ints, 1, type, packed, sizeof packed, &end, WORLD);
  EXPECT(spans(type, 0, 20 * BLOCKS - 4) && end == 6 * BLOCKS);
  EACH (k, BLOCKS) EACH (j, lengths[k]) EXPECT(packed[next++] == 5 * k + 2 * j);
  MPI_Type_free(&type);
  MPI_Type_free(&wide);
}

CASE(packing) {
  MPI_Datatype type = record_type();
  Record out = {'a', 1.5, {me, 2, 0x0304}}, in = {0};
  unsigned char packed[100], got[100];
  int end = 0, position = 0, rank;
  MPI_Pack(&me, 1, MPI_INT, packed, 100, &end, WORLD);
  MPI_Pack(&out, 1, type, packed, 100, &end, WORLD);
  MPI_Sendrecv(packed, end, MPI_PACKED, right, 0, got, 100, MPI_PACKED, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Unpack(got, end, &position, &rank, 1, MPI_INT, WORLD);
  MPI_Unpack(got, end, &position, &in, 1, type, WORLD);
  EXPECT(rank == left && in.ends[0] == left && in.weight == 1.5 && position == end);
  MPI_Aint size = 0, at = 0;
  MPI_Pack_external("external32", &out, 1, type, packed, 100, &size);
  MPI_Unpack_external("external32", packed, size, &at, &in, 1, type);
  EXPECT(size == 15 && packed[1] == 0x3f && packed[13] == 3 && packed[14] == 4 && in.ends[2] == 0x0304 &&
         in.weight == 1.5);
  MPI_Type_free(&type);
}

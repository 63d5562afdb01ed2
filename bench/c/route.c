/* The twin of "route" in typescript/computing.ts: counting, packing and MPI_Alltoallv, into new arrays. */
#include "computing.h"

enum { MOST_IMAGES = 64, WIDTH = 3 };

static int *to, *ids, *packed_ids, *new_ids, received;
static double *places, *packed_places, *new_places;
static MPI_Datatype place;

static void route(void) {
  int sent[MOST_IMAGES] = {0}, got[MOST_IMAGES], sent_at[MOST_IMAGES], got_at[MOST_IMAGES], next[MOST_IMAGES];
  for (int k = 0; k < n; k++) sent[to[k]]++;
  MPI_Alltoall(sent, 1, MPI_INT, got, 1, MPI_INT, MPI_COMM_WORLD);
  received = 0;
  for (int image = 0, at = 0; image < images; at += sent[image], received += got[image++]) {
    next[image] = sent_at[image] = at;
    got_at[image] = received;
  }
  for (int k = 0; k < n; k++) {
    int at = next[to[k]]++;
    packed_ids[at] = ids[k];
    memcpy(packed_places + WIDTH * at, places + WIDTH * k, WIDTH * sizeof *places);
  }
  free(new_ids), free(new_places);
  new_ids = malloc(received * sizeof *ids), new_places = malloc(received * WIDTH * sizeof *places);
  MPI_Alltoallv(packed_ids, sent, sent_at, MPI_INT, new_ids, got, got_at, MPI_INT, MPI_COMM_WORLD);
  MPI_Alltoallv(packed_places, sent, sent_at, place, new_places, got, got_at, place, MPI_COMM_WORLD);
}

static void run(long count) {
  while (count-- > 0) route();
}

static bool verify(long total) {
  for (int k = 0; k < received; k++)
    if (to[new_ids[k]] != me || new_places[WIDTH * k] != WIDTH * new_ids[k]) return false;
  return received > 0;
}

static Row prepare(const char *name) {
  to = realloc(to, 3L * n * sizeof *to), ids = to + n, packed_ids = ids + n;
  places = realloc(places, 2L * WIDTH * n * sizeof *places), packed_places = places + WIDTH * n;
  for (int k = 0; k < n; k++) to[k] = (int)value_at(k) % images, ids[k] = k;
  for (int k = 0; k < WIDTH * n; k++) places[k] = k;
  return (Row){name, true, run, verify};
}

int main(int argc, char **argv) {
  start(&argc, &argv);
  MPI_Type_contiguous(WIDTH, MPI_DOUBLE, &place);
  MPI_Type_commit(&place);
  measure_each(argc, argv, prepare);
  MPI_Finalize();
}

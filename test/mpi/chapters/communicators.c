#include "chapter.h"

static int rank_in(MPI_Comm comm) {
  int rank;
  return MPI_Comm_rank(comm, &rank), rank;
}

static int sum_over(MPI_Comm comm) {
  int sum;
  return MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, comm), sum;
}

CASE(groups) {
  MPI_Group world, evens, odds, both, none;
  int size, rank, result, translated[2];
  MPI_Comm_group(WORLD, &world);
  MPI_Group_range_incl(world, 1, (int[][3]){{(n - 1) / 2 * 2, 0, -2}}, &evens);
  MPI_Group_difference(world, evens, &odds);
  MPI_Group_union(odds, evens, &both);
  MPI_Group_intersection(odds, evens, &none);
  MPI_Group_size(odds, &size);
  MPI_Group_rank(odds, &rank);
  MPI_Group_compare(both, world, &result);
  MPI_Group_translate_ranks(world, 2, (int[]){0, 1}, evens, translated);
  EXPECT(size == n / 2 && rank == (me % 2 ? me / 2 : MPI_UNDEFINED) && result == MPI_SIMILAR &&
         none == MPI_GROUP_EMPTY);
  EXPECT(translated[0] == (n - 1) / 2 && translated[1] == MPI_UNDEFINED);

  MPI_Comm comm;
  MPI_Comm_create(WORLD, odds, &comm);
  EXPECT(me % 2 ? sum_over(comm) == size * size : comm == MPI_COMM_NULL);
  if (me % 2 == 0) MPI_Comm_create_group(WORLD, evens, 3, &comm);
  EXPECT(rank_in(comm) == (me % 2 ? me / 2 : (n - 1) / 2 - me / 2));
  MPI_Barrier(comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&world), MPI_Group_free(&evens), MPI_Group_free(&odds), MPI_Group_free(&both);
}

CASE(communicators_keep_messages_apart) {
  MPI_Comm copy, reversed;
  MPI_Request requests[3];
  int result, got, values[] = {1, 2, 3};
  MPI_Comm_idup(WORLD, &copy, requests);
  MPI_Comm_split(WORLD, 0, -me, &reversed);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Comm_compare(copy, WORLD, &result);
  EXPECT(result == MPI_CONGRUENT && rank_in(reversed) == n - 1 - me);
  MPI_Comm comms[] = {WORLD, copy, reversed};
  EACH (k, 3) MPI_Isend(values + k, 1, MPI_INT, k < 2 ? right : n - 1 - right, 0, comms[k], requests + k);
  for (int k = 2; k >= 0; k--) {
    MPI_Status status;
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[k], &status);
    EXPECT(got == k + 1 && status.MPI_SOURCE == (k < 2 ? left : n - 1 - left));
  }
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Comm_free(&copy), MPI_Comm_free(&reversed);
}

CASE(many_communicators_come_and_go) {
  EACH (k, 60) {
    MPI_Comm comm;
    MPI_Comm_split(WORLD, me == k % n ? MPI_UNDEFINED : 7, 0, &comm);
    if (comm == MPI_COMM_NULL) continue;
    EXPECT(sum_over(comm) == n * (n - 1) / 2 - k % n);
    MPI_Comm_free(&comm);
  }
}

CASE(intercommunicators) {
  MPI_Comm side, inter, copy, merged;
  int is_inter, got = -1;
  MPI_Comm_split(WORLD, me > 0, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, me == 0, 0, &inter);
  MPI_Comm_dup(inter, &copy);
  MPI_Comm_test_inter(copy, &is_inter);
  if (me == 0) MPI_Recv(&got, 1, MPI_INT, 1, 0, copy, MPI_STATUS_IGNORE);
  if (me == 2) MPI_Send(&me, 1, MPI_INT, 0, 0, copy);
  MPI_Intercomm_merge(copy, me == 0, &merged);
  EXPECT(is_inter && got == (me == 0 ? 2 : -1) && rank_in(merged) == left && sum_over(merged) == n * (n - 1) / 2);
  MPI_Comm_free(&side), MPI_Comm_free(&inter), MPI_Comm_free(&copy), MPI_Comm_free(&merged);
}

CASE(topologies) {
  int extents[4] = {0, 5, 0, 0}, coordinates[2], source, destination, rank, kind;
  MPI_Dims_create(360, 4, extents);
  EXPECT(extents[0] == 6 && extents[1] == 5 && extents[2] == 4 && extents[3] == 3);
  memset(extents, 0, sizeof extents);
  MPI_Dims_create(14112, 4, extents);
  EXPECT(extents[0] == 14 && extents[1] == 14 && extents[2] == 9 && extents[3] == 8);
  MPI_Comm grid, column, graph;
  MPI_Cart_create(WORLD, 2, (int[]){n / 2, 2}, (int[]){1, 0}, 1, &grid);
  EXPECT((grid == MPI_COMM_NULL) == (me >= n / 2 * 2));
  if (grid != MPI_COMM_NULL) {
    MPI_Cart_coords(grid, me, 2, coordinates);
    MPI_Cart_shift(grid, 1, 1, &source, &destination);
    MPI_Cart_rank(grid, (int[]){-1, 1}, &rank);
    MPI_Cart_sub(grid, (int[]){1, 0}, &column);
    EXPECT(coordinates[0] == me / 2 && (me % 2 ? destination : source) == MPI_PROC_NULL && rank == n / 2 * 2 - 1);
    EXPECT(rank_in(column) == me / 2);
    MPI_Comm_free(&grid), MPI_Comm_free(&column);
  }
  // Each rank names the edge that leaves its neighbour.
  int in_weight, out_weight;
  MPI_Dist_graph_create(WORLD, 1, &left, (int[]){1}, &me, (int[]){me + 5}, MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors(graph, 1, &source, &in_weight, 1, &destination, &out_weight);
  MPI_Topo_test(graph, &kind);
  EXPECT(source == left && destination == right && in_weight == me + 5 && out_weight == right + 5 &&
         kind == MPI_DIST_GRAPH);
  MPI_Comm_free(&graph);
  MPI_Graph_create(WORLD, 3, (int[]){2, 2, 3}, (int[]){1, 2, 0}, 0, &graph);
  if (graph == MPI_COMM_NULL) return;
  MPI_Graph_neighbors(graph, 0, 2, coordinates);
  EXPECT(coordinates[0] == 1 && coordinates[1] == 2);
  MPI_Comm_free(&graph);
}

static int copy_next(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag) {
  *(char **)out = (char *)in + 1;
  return *flag = 1, MPI_SUCCESS;
}
static int note_deletion(MPI_Comm comm, int key, void *value, void *log) { return strncat(log, value, 1), MPI_SUCCESS; }

CASE(attributes_names_and_info) {
  char log[8] = "", name[MPI_MAX_OBJECT_NAME], *value;
  int key, found, length, *most;
  MPI_Comm comm, copy;
  MPI_Comm_create_keyval(copy_next, note_deletion, &key, log);
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm_set_attr(comm, key, "x");
  MPI_Comm_set_attr(comm, key, "abc");
  MPI_Comm_dup(comm, &copy);
  MPI_Comm_get_attr(copy, key, &value, &found);
  EXPECT(found && strcmp(value, "bc") == 0);
  MPI_Comm_free_keyval(&key);
  MPI_Comm_set_name(comm, "größe");
  MPI_Comm_get_name(comm, name, &length);
  MPI_Comm_free(&copy), MPI_Comm_free(&comm);
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &most, &found);
  EXPECT(strcmp(log, "xba") == 0 && strcmp(name, "größe") == 0 && length == 7 && found && *most >= 32767);

  MPI_Info info, other;
  MPI_Info_create(&info);
  MPI_Info_set(info, "first", "1");
  MPI_Info_set(info, "second", "a long value");
  MPI_Info_dup(info, &other);
  MPI_Info_delete(other, "first");
  MPI_Info_get_nkeys(info, &length);
  MPI_Info_get(other, "second", 6, name, &found);
  EXPECT(length == 2 && found && strcmp(name, "a long") == 0);
  MPI_Info_free(&info), MPI_Info_free(&other);
}

// The four kinds of window, their epochs, and puts and gets.
#include "chapter.h"

#include <stdint.h>

#define GIVES(class, call) EXPECT(class_of(call) == class)

enum { N = 64 };

static int statics[N];

static int value(int owner, int k) { return 1000 * owner + k + 1; }

static void fill(int *values, int owner) {
  EACH (k, N) values[k] = value(owner, k);
}

static int holds(const int *values, int owner) {
  EACH (k, N) if (values[k] != value(owner, k)) return 0;
  return 1;
}

static MPI_Group group_of(int member) {
  MPI_Group world, one;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &member, &one);
  MPI_Group_free(&world);
  return one;
}

// Puts to the right and gets back, in every kind of epoch. `there` is where the N ints start on the right.
static void use(MPI_Win win, int *own, MPI_Aint there) {
  int mine[N], got[N];
  MPI_Group origins = group_of(left), targets = group_of(right);
  for (int kind = 0; kind < 6; kind++) {
    const int asserts = kind < 4 ? 0 : MPI_MODE_NOCHECK;
    fill(mine, me + 10 * kind);
    for (int getting = 0; getting < 2; getting++) {
      MPI_Barrier(WORLD);
      if (kind == 0) MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
      else if (kind == 1) MPI_Win_post(origins, 0, win), MPI_Win_start(targets, 0, win);
      else if (kind % 2 == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, asserts, win);
      else MPI_Win_lock_all(asserts, win);
      if (getting) MPI_Get(got, N, MPI_INT, right, there, N, MPI_INT, win);
      else MPI_Put(mine, N, MPI_INT, right, there, N, MPI_INT, win);
      if (kind == 0) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
      else if (kind == 1) MPI_Win_complete(win), MPI_Win_wait(win);
      else if (kind % 2 == 0) MPI_Win_unlock(right, win);
      else MPI_Win_unlock_all(win);
      if (kind >= 2) MPI_Barrier(WORLD);
      EXPECT(getting ? holds(got, me + 10 * kind) : holds(own, left + 10 * kind));
    }
  }
  MPI_Barrier(WORLD);
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

static MPI_Aint address_on_right(void *own) {
  MPI_Aint address;
  MPI_Get_address(own, &address);
  MPI_Sendrecv_replace(&address, 1, MPI_AINT, left, 0, right, 0, WORLD, MPI_STATUS_IGNORE);
  return address;
}

static int attribute(MPI_Win win, int key) {
  int *found, flag;
  MPI_Win_get_attr(win, key, &found, &flag);
  return flag ? *found : -1;
}

static void expose(int *own) {
  MPI_Win win;
  void *base;
  int flag;
  MPI_Win_create(own, sizeof statics, sizeof *own, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &flag);
  EXPECT(base == own && attribute(win, MPI_WIN_SIZE) == sizeof statics && attribute(win, MPI_WIN_DISP_UNIT) == 4);
  EXPECT(attribute(win, MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_CREATE);
  EXPECT(attribute(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
  use(win, own, 0);
  MPI_Win_free(&win);
  EXPECT(win == MPI_WIN_NULL);

  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_attach(win, own, sizeof statics);
  use(win, own, address_on_right(own));
  MPI_Win_detach(win, own);
  MPI_Win_free(&win);
}

CASE(any_memory_can_be_exposed) {
  int stack[N], *heap = malloc(sizeof stack), *allocated;
  MPI_Alloc_mem(sizeof stack, MPI_INFO_NULL, &allocated);
  expose(statics);
  expose(stack);
  expose(heap);
  expose(allocated);
  MPI_Free_mem(allocated);
  free(heap);
}

CASE(parts_differ_in_size_and_unit) {
  MPI_Comm comm;
  MPI_Win win;
  char *base;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Win_allocate(sizeof statics + 12 * (me + 1), 4 * (me + 1), MPI_INFO_NULL, comm, &base, &win);
  MPI_Comm_free(&comm);
  use(win, (int *)(base + 12 * (me + 1)), 3);
  MPI_Win_free(&win);
}

static MPI_Comm host(void) {
  MPI_Comm comm;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
  return comm;
}

CASE(a_shared_window_is_contiguous) {
  MPI_Comm comm = host();
  MPI_Win win;
  MPI_Aint bytes;
  int place, members, unit, *own, *first, *part, got[N];
  MPI_Comm_rank(comm, &place);
  MPI_Comm_size(comm, &members);
  // The first rank of several has no part.
  const int skipped = members > 1;
  MPI_Win_allocate_shared(place < skipped ? 0 : sizeof statics, place + 1, MPI_INFO_NULL, comm, &own, &win);
  MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
  EXPECT(bytes == sizeof statics && unit == skipped + 1);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  if (place >= skipped) fill(own, place);
  MPI_Win_sync(win);
  MPI_Barrier(comm);
  MPI_Win_sync(win);
  for (int other = skipped; other < members; other++) {
    MPI_Win_shared_query(win, other, &bytes, &unit, &part);
    EXPECT(part == first + N * (other - skipped) && unit == other + 1 && holds(part, other));
    MPI_Get(got, N, MPI_INT, other, 0, N, MPI_INT, win);
    MPI_Win_flush_local(other, win);
    EXPECT(holds(got, other));
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Comm_free(&comm);
}

CASE(an_empty_part_of_a_noncontiguous_window_is_null) {
  MPI_Comm comm = host();
  MPI_Info info;
  MPI_Win win;
  int place;
  char *own;
  MPI_Comm_rank(comm, &place);
  MPI_Info_create(&info);
  MPI_Info_set(info, "alloc_shared_noncontig", "true");
  MPI_Win_allocate_shared(place, 1, info, comm, &own, &win);
  EXPECT((own == NULL) == (place == 0) && (uintptr_t)own % 64 == 0);
  MPI_Win_free(&win);
  MPI_Info_free(&info);
  MPI_Comm_free(&comm);
}

CASE(shared_memory_can_be_exposed_and_sent) {
  MPI_Comm comm = host();
  MPI_Win win;
  enum { MANY = 1024 * N };
  int *own, *got = malloc(MANY * sizeof *got);
  MPI_Win_allocate_shared(MANY * sizeof *own, 1, MPI_INFO_NULL, comm, &own, &win);
  expose(own);
  fill(own + MANY - N, me);
  MPI_Sendrecv(own, MANY, MPI_INT, right, 0, got, MANY, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
  EXPECT(holds(got + MANY - N, left));
  MPI_Allreduce(own, got, MANY, MPI_INT, MPI_MAX, WORLD);
  EXPECT(holds(got + MANY - N, n - 1));
  memset(got, 0, MANY * sizeof *got);
  MPI_Bcast(me == n - 1 ? own : got, MANY, MPI_INT, n - 1, WORLD);
  EXPECT(holds((me == n - 1 ? own : got) + MANY - N, n - 1));
  MPI_Win_free(&win);
  MPI_Comm_free(&comm);
  free(got);
}

// Together they are far larger than the addresses that a rank has for them.
CASE(a_freed_shared_window_gives_its_addresses_back) {
  MPI_Comm comm = host();
  MPI_Win wins[2] = {MPI_WIN_NULL, MPI_WIN_NULL};
  int place;
  MPI_Comm_rank(comm, &place);
  for (int turn = 0; turn < 12; turn++) {
    MPI_Aint bytes = (60 + 3 * turn) << 20;
    char *base;
    int unit;
    if (turn >= 2) MPI_Win_free(&wins[turn % 2]);
    MPI_Win_allocate_shared(place == 0 ? bytes : 0, 1, MPI_INFO_NULL, comm, &base, &wins[turn % 2]);
    MPI_Win_shared_query(wins[turn % 2], 0, &bytes, &unit, &base);
    if (place == 0) base[bytes - 1] = turn + 1;
    MPI_Win_fence(0, wins[turn % 2]);
    EXPECT(base[bytes - 1] == turn + 1);
  }
  EACH (k, 2) MPI_Win_free(&wins[k]);
  MPI_Comm_free(&comm);
}

CASE(regions_come_and_go) {
  enum { REGIONS = 40 };
  static int cells[2 * REGIONS];
  MPI_Win win;
  MPI_Datatype evens;
  int got[REGIONS];
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  EACH (k, 2 * REGIONS) cells[k] = value(me, k);
  EACH (k, REGIONS) MPI_Win_attach(win, &cells[2 * (k * 7 % REGIONS)], sizeof(int));
  const MPI_Aint there = address_on_right(cells);
  MPI_Type_vector(REGIONS, 1, 2, MPI_INT, &evens);
  MPI_Type_commit(&evens);
  MPI_Win_lock_all(0, win);
  MPI_Get(got, REGIONS, MPI_INT, right, there, 1, evens, win);
  MPI_Win_flush(right, win);
  EACH (k, REGIONS) EXPECT(got[k] == value(right, 2 * k));

  MPI_Barrier(WORLD);
  EACH (k, REGIONS) MPI_Win_detach(win, &cells[2 * k]);
  MPI_Win_attach(win, cells, sizeof cells);
  MPI_Barrier(WORLD);
  MPI_Get(got, REGIONS, MPI_INT, right, there, REGIONS, MPI_INT, win);
  MPI_Win_unlock_all(win);
  EACH (k, REGIONS) EXPECT(got[k] == value(right, k));
  MPI_Type_free(&evens);
  MPI_Win_free(&win);
}

CASE(the_two_sides_may_have_different_layouts) {
  MPI_Win win;
  MPI_Datatype column, backwards;
  int *own, mine[N], got[N] = {0}, places[8] = {7, 6, 5, 4, 3, 2, 1, 0};
  MPI_Type_vector(8, 1, 8, MPI_INT, &column);
  MPI_Type_create_indexed_block(8, 1, places, MPI_INT, &backwards);
  MPI_Type_commit(&column);
  MPI_Type_commit(&backwards);
  MPI_Win_allocate(sizeof mine, sizeof *own, MPI_INFO_NULL, WORLD, &own, &win);
  fill(mine, me);
  EACH (k, N) own[k] = 0;
  MPI_Win_fence(0, win);
  MPI_Put(mine, 1, backwards, right, 0, 1, column, win);
  MPI_Put(mine + 1, 1, column, right, 1, 1, column, win);
  MPI_Put(mine, 32, MPI_BYTE, right, 2, 1, column, win);
  MPI_Put(mine, 5, MPI_INT, right, 3, 1, column, win);
  MPI_Put(mine, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
  MPI_Put(NULL, 0, MPI_INT, right, 0, 0, MPI_DOUBLE, win);
  MPI_Win_fence(0, win);
  EACH (k, 8) {
    const int *row = own + 8 * k;
    EXPECT(row[0] == value(left, 7 - k) && row[1] == value(left, 8 * k + 1) && row[2] == value(left, k));
    EXPECT(row[3] == (k < 5 ? value(left, k) : 0) && row[4] == 0);
  }
  MPI_Get(got, 1, column, right, 0, 1, column, win);
  MPI_Get(got + 1, 1, column, right, 0, 3, MPI_INT, win);
  MPI_Get(got + 2, 1, column, right, 0, 32, MPI_BYTE, win);
  MPI_Win_fence(0, win);
  const int first_row[8] = {value(me, 7), value(me, 1), value(me, 0), value(me, 0)};
  EACH (k, 8) {
    const int *row = got + 8 * k;
    EXPECT(row[0] == value(me, 7 - k) && row[1] == (k < 3 ? first_row[k] : 0) && row[2] == first_row[k]);
  }
  MPI_Win_free(&win);
  MPI_Type_free(&column);
  MPI_Type_free(&backwards);
}

// A rectangle with any strides: `rows` runs of `columns` ints, the first of them at `first`.
static MPI_Datatype rectangle(int first, int rows, int columns, int pitch) {
  MPI_Datatype vector, type;
  MPI_Type_vector(rows, columns, pitch, MPI_INT, &vector);
  MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){first * sizeof(int)}, vector, &type);
  MPI_Type_free(&vector);
  MPI_Type_commit(&type);
  return type;
}

// The first call with two types takes another path than the later ones, and handles come round again.
CASE(repeated_strided_transfers_agree_with_loops) {
  MPI_Win win;
  int *own, mine[N], got[N], model[N] = {0};
  MPI_Win_allocate(sizeof mine, sizeof *own, MPI_INFO_NULL, WORLD, &own, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  memset(own, 0, sizeof mine);
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, win);
  EACH (turn, 70) {
    const int rows = 2 + turn % 3, columns = 1 + turn % 5, near = columns + turn % 2, far = turn % 7 < 3 ? -8 : 6;
    const int first = far < 0 ? 24 : turn % 4, end = first + columns + (far < 0 ? 0 : (rows - 1) * far);
    MPI_Datatype here = rectangle(1, rows, columns, near), there = rectangle(first, rows, columns, far);
    EACH (at, 3) {
      fill(mine, 3 * turn + at);
      memset(got, 0, sizeof got);
      MPI_Put(mine, 1, here, right, at, 1, there, win);
      MPI_Win_flush(right, win);
      MPI_Get(got, 1, here, right, at, 1, there, win);
      MPI_Win_flush(right, win);
      EACH (k, rows * columns) model[at + first + k / columns * far + k % columns] = mine[1 + k / columns * near + k % columns];
      EACH (k, N - 1) EXPECT(got[k + 1] == (k < rows * near && k % near < columns ? mine[k + 1] : 0));
    }
    GIVES(MPI_ERR_RMA_RANGE, MPI_Put(mine, 1, here, right, N + 1 - end, 1, there, win));
    MPI_Get(got, N, MPI_INT, right, 0, N, MPI_INT, win);
    MPI_Win_flush(right, win);
    EXPECT(memcmp(got, model, sizeof model) == 0);
    MPI_Type_free(&here), MPI_Type_free(&there);
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

// An MPI_Aint is negative for the upper half of memory, where MPI_Alloc_mem's blocks lie.
CASE(one_type_can_join_distant_regions) {
  MPI_Win win;
  MPI_Datatype both;
  int *allocated, got[2];
  MPI_Alloc_mem(sizeof *allocated, MPI_INFO_NULL, &allocated);
  *allocated = me, statics[0] = -me;
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_attach(win, allocated, sizeof *allocated);
  MPI_Win_attach(win, statics, sizeof statics);
  const MPI_Aint addresses[2] = {address_on_right(allocated), address_on_right(statics)};
  MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &both);
  MPI_Type_commit(&both);
  EACH (turn, 2) {
    MPI_Win_fence(0, win);
    MPI_Get(got, 2, MPI_INT, right, 0, 1, both, win);
    MPI_Win_fence(0, win);
    EXPECT(got[0] == right && got[1] == -right);
  }
  MPI_Win_free(&win);
  MPI_Type_free(&both);
  MPI_Free_mem(allocated);
}

CASE(requests_complete_transfers) {
  MPI_Win win;
  MPI_Request requests[2];
  int *own, mine[N], got[N], flag = 0;
  MPI_Win_allocate(sizeof mine, sizeof *own, MPI_INFO_NULL, WORLD, &own, &win);
  fill(mine, me);
  MPI_Win_lock_all(0, win);
  MPI_Rput(mine, N, MPI_INT, right, 0, N, MPI_INT, win, &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Win_flush_all(win);
  MPI_Rget(got, N, MPI_INT, right, 0, N, MPI_INT, win, &requests[0]);
  while (!flag) MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
  EXPECT(holds(got, me));
  MPI_Raccumulate(mine, N, MPI_INT, right, 0, N, MPI_INT, MPI_SUM, win, &requests[0]);
  MPI_Rget_accumulate(NULL, 0, MPI_INT, got, N, MPI_INT, right, 0, N, MPI_INT, MPI_NO_OP, win, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  EACH (k, N) EXPECT(got[k] == 2 * mine[k]);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

// Writers keep two words equal, in two puts. Some epochs have a call with a type that only JavaScript moves.
CASE(readers_share_a_lock_and_see_no_half_write) {
  MPI_Win win;
  MPI_Datatype shuffled;
  int words[4] = {0}, seen[4];
  MPI_Type_create_indexed_block(3, 1, (int[]){1, 0, 3}, MPI_INT, &shuffled);
  MPI_Type_commit(&shuffled);
  MPI_Win_create(words, sizeof words, sizeof *words, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
  MPI_Barrier(WORLD);
  MPI_Win_unlock(0, win);
  EACH (turn, 60) {
    const int writes = (turn + me) % 3 == 0;
    MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
    if (turn % 4 == 0) MPI_Get(seen, 3, MPI_INT, 0, 0, 1, shuffled, win);
    else MPI_Get(seen, 2, MPI_INT, 0, 0, 2, MPI_INT, win);
    MPI_Win_flush(0, win);
    EXPECT(seen[0] == seen[1]);
    seen[0]++;
    EACH (k, 2 * writes) MPI_Put(seen, 1, MPI_INT, 0, k, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
  }
  MPI_Win_free(&win);
  EXPECT(words[1] == (me == 0 ? 20 * n : 0));
  MPI_Type_free(&shuffled);
}

CASE(a_test_ends_an_exposure) {
  MPI_Win win;
  MPI_Group origins = group_of(left), targets = group_of(right);
  int cell = -1, done = 0;
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_post(origins, 0, win);
  MPI_Win_test(win, &done);
  EXPECT(!done);
  MPI_Barrier(WORLD);
  MPI_Win_start(targets, 0, win);
  MPI_Put(&me, 1, MPI_INT, right, 0, 1, MPI_INT, win);
  MPI_Win_complete(win);
  while (!done) MPI_Win_test(win, &done);
  EXPECT(cell == left);
  MPI_Win_free(&win);
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

// The long send can complete only if its receiver makes progress while it polls the flag.
CASE(a_polling_rank_makes_progress) {
  static char message[1 << 18];
  MPI_Win win;
  MPI_Request request;
  int flag = 0, seen = 0, one = 1;
  MPI_Win_create(&flag, sizeof flag, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_lock_all(0, win);
  if (me == 0) {
    MPI_Irecv(message, sizeof message, MPI_CHAR, 1, 0, WORLD, &request);
    while (!seen) MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 0, MPI_NO_OP, win), MPI_Win_flush(0, win);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(seen == 1 && message[sizeof message - 1] == 7);
  } else if (me == 1) {
    message[sizeof message - 1] = 7;
    MPI_Ssend(message, sizeof message, MPI_CHAR, 0, 0, WORLD);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

static int has_hint(MPI_Win win, const char *key, const char *wanted) {
  MPI_Info info;
  char text[32];
  int flag;
  MPI_Win_get_info(win, &info);
  MPI_Info_get(info, key, sizeof text - 1, text, &flag);
  MPI_Info_free(&info);
  return wanted == NULL ? !flag : flag && strcmp(text, wanted) == 0;
}

CASE(known_hints_are_kept) {
  MPI_Info info;
  MPI_Win win;
  MPI_Info_create(&info);
  MPI_Info_set(info, "no_locks", "true");
  MPI_Info_set(info, "unknown", "true");
  MPI_Win_create(NULL, 0, 1, info, WORLD, &win);
  EXPECT(has_hint(win, "no_locks", "true") && has_hint(win, "unknown", NULL));
  EXPECT(has_hint(win, "accumulate_ordering", "rar,raw,war,waw"));
  MPI_Info_set(info, "accumulate_ordering", "none");
  MPI_Info_set(info, "no_locks", "perhaps");
  MPI_Win_set_info(win, info);
  EXPECT(has_hint(win, "accumulate_ordering", "none") && has_hint(win, "no_locks", "true"));
  MPI_Win_free(&win);
  MPI_Info_free(&info);
}

CASE(mistakes_have_their_classes) {
  MPI_Win win, dynamic;
  MPI_Aint bytes;
  int own[N] = {0}, mine[N + 1] = {0}, unit, *base;
  double real = 1;
  MPI_Win_create(own, sizeof own, sizeof *own, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  GIVES(MPI_ERR_RMA_SYNC, MPI_Put(mine, 1, MPI_INT, right, 0, 1, MPI_INT, win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_unlock(right, win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_complete(win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_wait(win));
  GIVES(MPI_ERR_LOCKTYPE, MPI_Win_lock(0, right, 0, win));
  GIVES(MPI_ERR_ASSERT, MPI_Win_lock_all(MPI_MODE_NOPUT, win));
  GIVES(MPI_ERR_RMA_FLAVOR, MPI_Win_attach(win, mine, 4));
  GIVES(MPI_ERR_RMA_FLAVOR, MPI_Win_shared_query(win, 0, &bytes, &unit, &base));
  MPI_Win_fence(0, win);
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_flush(right, win));
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  GIVES(MPI_ERR_RMA_SYNC, MPI_Get(mine, 1, MPI_INT, right, 0, 1, MPI_INT, win));

  MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Put(mine, 1, MPI_INT, me, 0, 1, MPI_INT, win));
  fill(mine, me);
  GIVES(MPI_ERR_RANK, MPI_Put(mine, 1, MPI_INT, n, 0, 1, MPI_INT, win));
  GIVES(MPI_ERR_DISP, MPI_Put(mine, 1, MPI_INT, right, -1, 1, MPI_INT, win));
  GIVES(MPI_ERR_COUNT, MPI_Put(mine, -1, MPI_INT, right, 0, -1, MPI_INT, win));
  GIVES(MPI_ERR_BUFFER, MPI_Put(NULL, 1, MPI_INT, right, 0, 1, MPI_INT, win));
  GIVES(MPI_ERR_RMA_RANGE, MPI_Put(mine, N + 1, MPI_INT, right, 0, N + 1, MPI_INT, win));
  GIVES(MPI_ERR_RMA_RANGE, MPI_Get(mine, 1, MPI_INT, right, N, 1, MPI_INT, win));
  GIVES(MPI_ERR_RMA_RANGE, MPI_Put(mine, 1, MPI_INT, right, 1 << 30, 1, MPI_INT, win));
  GIVES(MPI_ERR_TYPE, MPI_Put(mine, 1, MPI_INT, right, 0, 1, MPI_FLOAT, win));
  GIVES(MPI_ERR_TRUNCATE, MPI_Put(mine, 2, MPI_INT, right, 0, 1, MPI_INT, win));
  GIVES(MPI_ERR_TRUNCATE, MPI_Get(mine, 1, MPI_INT, right, 0, 2, MPI_INT, win));
  GIVES(MPI_ERR_OP, MPI_Accumulate(&real, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, MPI_BOR, win));
  GIVES(MPI_ERR_OP, MPI_Accumulate(mine, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_NO_OP, win));
  GIVES(MPI_ERR_TYPE, MPI_Accumulate(mine, 4, MPI_BYTE, right, 0, 1, MPI_INT, MPI_SUM, win));
  GIVES(MPI_ERR_TYPE, MPI_Compare_and_swap(&real, &real, &real, MPI_DOUBLE, right, 0, win));
  MPI_Win_unlock(right, win);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);
  MPI_Win_unlock(right, win);
  GIVES(MPI_ERR_RMA_SYNC, MPI_Put(mine, 1, MPI_INT, right, 0, 1, MPI_INT, win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_flush_all(win));
  GIVES(MPI_ERR_RMA_SYNC, MPI_Win_unlock(right, win));
  MPI_Win_free(&win);
  EACH (k, N) EXPECT(own[k] == 0);

  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &dynamic);
  MPI_Win_set_errhandler(dynamic, MPI_ERRORS_RETURN);
  MPI_Win_attach(dynamic, own, sizeof own);
  GIVES(MPI_ERR_RMA_ATTACH, MPI_Win_attach(dynamic, own + N - 1, 8));
  GIVES(MPI_ERR_BASE, MPI_Win_detach(dynamic, own + 1));
  const MPI_Aint there = address_on_right(own);
  MPI_Win_lock_all(0, dynamic);
  EXPECT(MPI_Put(mine, N, MPI_INT, right, there, N, MPI_INT, dynamic) == MPI_SUCCESS);
  GIVES(MPI_ERR_RMA_RANGE, MPI_Put(mine, N + 1, MPI_INT, right, there, N + 1, MPI_INT, dynamic));
  MPI_Win_flush_all(dynamic);
  MPI_Barrier(WORLD);
  MPI_Win_detach(dynamic, own);
  MPI_Barrier(WORLD);
  GIVES(MPI_ERR_RMA_RANGE, MPI_Put(mine, N, MPI_INT, right, there, N, MPI_INT, dynamic));
  MPI_Win_unlock_all(dynamic);
  MPI_Win_free(&dynamic);
}

CASE(a_window_that_cannot_be_made_fails_on_all) {
  MPI_Comm comm = returning(), near = host();
  MPI_Win win, second;
  char *base;
  int members;
  MPI_Comm_size(near, &members);
  GIVES(MPI_ERR_SIZE, MPI_Win_allocate(-1, 1, MPI_INFO_NULL, comm, &base, &win));
  GIVES(MPI_ERR_DISP, MPI_Win_create(statics, 4, 0, MPI_INFO_NULL, comm, &win));
  GIVES(MPI_ERR_BASE, MPI_Win_create(NULL, 4, 1, MPI_INFO_NULL, comm, &win));
  if (members < n) GIVES(MPI_ERR_RMA_SHARED, MPI_Win_allocate_shared(4, 1, MPI_INFO_NULL, comm, &base, &win));
  else GIVES(MPI_ERR_NO_MEM, MPI_Win_allocate_shared(INT32_MAX, 1, MPI_INFO_NULL, comm, &base, &win));
  // No heap holds two of these.
  const MPI_Aint bytes = me == n - 1 ? INT32_MAX : 0;
  const int made = MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &base, &win) == MPI_SUCCESS;
  GIVES(MPI_ERR_NO_MEM, MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &base, &second));
  if (made) MPI_Win_free(&win);
  MPI_Comm_free(&comm);
  MPI_Comm_free(&near);
}

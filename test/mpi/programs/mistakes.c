// Makes the mistake that its argument names, on two ranks. The line of each has its name in a comment.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)

static double data[20000];

static void misuse_window(char **argv, int me) {
  MPI_Win win;
  MPI_Win_create(data, 32, 8, MPI_INFO_NULL, WORLD, &win);
  if (IS("win-epoch") && me == 0) MPI_Put(data, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, win); // win-epoch
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, IS("win-lock") ? 0 : 1 - me, 0, win); // win-lock
  for (int at = 0; IS("win-range") && me == 0; at++) MPI_Get(data, 2, MPI_DOUBLE, 1, at, 2, MPI_DOUBLE, win); // win-range
  if (IS("win-type") && me == 1) MPI_Put(data, 2, MPI_INT, 0, 0, 1, MPI_DOUBLE, win); // win-type
  MPI_Barrier(WORLD);
}

int main(int argc, char **argv) {
  int me;
  MPI_Request request;
  if (IS("early")) MPI_Barrier(WORLD); // early
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &me);
  if (IS("rank") && me == 1) MPI_Send(data, 1, MPI_DOUBLE, 2, 0, WORLD); // rank
  if ((IS("truncation") || IS("type") || IS("tag")) && me == 0) MPI_Send(data, 3, MPI_DOUBLE, 1, 8, WORLD);
  if (IS("truncation") && me == 1) MPI_Recv(data, 2, MPI_DOUBLE, 0, 8, WORLD, MPI_STATUS_IGNORE); // truncation
  if (IS("type") && me == 1) MPI_Recv(data, 6, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE); // type
  if (IS("tag") && me == 1) MPI_Recv(data, 3, MPI_DOUBLE, 0, 7, WORLD, MPI_STATUS_IGNORE); // tag
  if (IS("unsafe")) MPI_Send(data, 20000, MPI_DOUBLE, 1 - me, 0, WORLD); // unsafe
  if (IS("roots")) MPI_Reduce(data, data + 1, 1, MPI_DOUBLE, MPI_SUM, me, WORLD); // roots
  if (IS("started")) MPI_Ibcast(data, 1, MPI_DOUBLE, 1 - me, WORLD, &request);
  if (IS("started")) MPI_Wait(&request, MPI_STATUS_IGNORE); // started
  if (IS("stray")) MPI_Ibcast(data, 1, MPI_DOUBLE, me, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (strncmp(argv[1], "win-", 4) == 0) misuse_window(argv, me);
  if (IS("abort") && me == 1) MPI_Abort(WORLD, 3);
  if (IS("exit") && me == 1) exit(0);
  if (IS("file") && me == 0) MPI_File_delete("data", MPI_INFO_NULL); // file
  if (IS("unfinalized")) return 0;
  MPI_Finalize(); // stray exit
}

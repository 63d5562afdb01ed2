// Short calls in loops. Between images that share memory, all but the first few of each stay in Wasm.
#include "chapter.h"

enum { TURNS = 40 };

static MPI_Comm reversed(void) {
  MPI_Comm comm;
  MPI_Comm_split(WORLD, 0, -me, &comm);
  return comm;
}

CASE(repeated_messages_fill_their_statuses) {
  MPI_Comm comm = reversed();
  int rank = n - 1 - me, to = (rank + 1) % n, from = (rank + n - 1) % n;
  double *sent = ramp(5000, rank), *got = ramp(5001, 0);
  int counts[] = {0, 1, 12, 13, 4096, 4097};
  EACH (turn, TURNS) {
    int count = counts[turn % 6];
    MPI_Status status;
    got[count] = -1;
    MPI_Sendrecv(sent, count, MPI_DOUBLE, to, turn, got, 5000, MPI_DOUBLE, turn & 1 ? from : MPI_ANY_SOURCE,
                 turn & 2 ? turn : MPI_ANY_TAG, comm, &status);
    EXPECT(status.MPI_SOURCE == from && status.MPI_TAG == turn && count_of(&status, MPI_DOUBLE) == count);
    EXPECT(is_ramp(got, count, from) && got[count] == -1);
    MPI_Sendrecv(sent, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, got, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, comm, &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && count_of(&status, MPI_INT) == 0);
  }
  MPI_Comm_free(&comm);
}

CASE(repeated_receives_match_in_order_whatever_comes_between) {
  EACH (turn, TURNS) {
    int count = turn == 20 ? 3000 : 5, last;
    int *got = (int *)ramp(count, 0), *sent = (int *)ramp(count + 1, 0);
    MPI_Request *requests = (MPI_Request *)ramp(2 * count + 1, 0);
    EACH (k, count) {
      MPI_Irecv(got + k, 1, MPI_INT, k & 1 ? left : MPI_ANY_SOURCE, k & 2 ? 7 : MPI_ANY_TAG, WORLD, requests + k);
      if (k == turn % 8) MPI_Wtime();
    }
    if (turn & 1) MPI_Barrier(WORLD);
    EACH (k, count + 1) {
      sent[k] = turn + k;
      MPI_Isend(sent + k, 1, MPI_INT, right, 7, WORLD, requests + count + k);
    }
    MPI_Recv(&last, 1, MPI_INT, left, 7, WORLD, MPI_STATUS_IGNORE);
    MPI_Status status;
    MPI_Wait(requests + 3, &status);
    EXPECT(requests[3] == MPI_REQUEST_NULL && status.MPI_SOURCE == left && status.MPI_TAG == 7);
    MPI_Waitall(2 * count + 1, requests, MPI_STATUSES_IGNORE);
    EXPECT(last == turn + count);
    EACH (k, count) EXPECT(got[k] == turn + k && requests[k] == MPI_REQUEST_NULL);
  }
}

CASE(repeated_columns_keep_their_gaps) {
  EACH (turn, TURNS) {
    MPI_Datatype column;
    int pitch = 2 + turn % 3;
    MPI_Type_vector(4, 1, pitch, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    double *sent = ramp(16, me), *got = ramp(16, 100), row[4];
    MPI_Sendrecv(sent, 1, column, right, 0, row, 4, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(row, 3, MPI_DOUBLE, left, 0, got, 1, column, right, 0, WORLD, MPI_STATUS_IGNORE);
    EACH (k, 16) EXPECT(got[k] == (k % pitch == 0 && k < 3 * pitch ? me + k : 100 + k));
    MPI_Type_free(&column);
  }
}

CASE(repeated_short_calls_let_a_long_message_through) {
  double *data = ramp(LONG, me);
  MPI_Request request;
  int done = 0, all = 0;
  if (me == 0) MPI_Issend(data, LONG, MPI_DOUBLE, 1, 0, WORLD, &request);
  if (me == 1) MPI_Irecv(data, LONG, MPI_DOUBLE, 0, 0, WORLD, &request);
  while (!all) {
    if (me == 0) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Allreduce(&done, &all, 1, MPI_INT, MPI_SUM, WORLD);
  }
  if (me == 1) MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT(is_ramp(data, LONG, me == 1 ? 0 : me));
}

CASE(repeated_collectives_follow_their_arguments) {
  MPI_Comm comm = reversed();
  int rank = n - 1 - me;
  int *all = (int *)ramp(n, 0), *parts = (int *)ramp(n, 0);
  EACH (turn, 4 * TURNS) {
    int root = turn / 8 % n, own[2] = {rank + turn, -rank}, got[2] = {0, 0};
    MPI_Allreduce(own, got, 2, MPI_INT, turn & 1 ? MPI_MAX : MPI_MIN, comm);
    EXPECT(got[0] == (turn & 1 ? n - 1 : 0) + turn && got[1] == (turn & 1 ? 0 : 1 - n));
    got[0] = rank;
    MPI_Reduce(rank == root ? MPI_IN_PLACE : got, got, 1, MPI_INT, MPI_SUM, root, comm);
    EXPECT(got[0] == (rank == root ? n * (n - 1) / 2 : rank));
    MPI_Bcast(own, 2, turn & 4 && rank == 1 ? MPI_INT32_T : MPI_INT, root, comm);
    EXPECT(own[0] == root + turn && own[1] == -root);
    own[0] = all[rank] = rank * turn;
    MPI_Allgather(turn & 2 ? MPI_IN_PLACE : own, 1, MPI_INT, all, 1, MPI_INT, comm);
    EACH (k, n) EXPECT(all[k] == k * turn);
    EACH (k, n) all[k] = parts[k] = 100 * rank + k + turn;
    MPI_Alltoall(turn & 2 ? MPI_IN_PLACE : parts, 1, MPI_INT, all, 1, MPI_INT, comm);
    EACH (k, n) EXPECT(all[k] == 100 * k + rank + turn);
  }
  MPI_Comm_free(&comm);
}

CASE(repeated_calls_are_still_checked) {
  MPI_Comm comm = returning();
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  int two[2] = {1, 2}, got[2];
  float real;
  MPI_Request requests[2];
  EACH (turn, 5) {
    EACH (k, 4) EXPECT(MPI_Allreduce(two, got, 1 + k % 2, MPI_INT, MPI_SUM, comm) == MPI_SUCCESS);
    EXPECT(class_of(MPI_Allreduce(two, got, 1 + (me == 0), MPI_INT, MPI_SUM, comm)) == MPI_ERR_NOT_SAME);
    EXPECT(class_of(MPI_Allreduce(two, two, 1, MPI_INT, MPI_SUM, comm)) == MPI_ERR_BUFFER);
    EXPECT(class_of(MPI_Send(two, 1, MPI_INT, n, 0, comm)) == MPI_ERR_RANK);
    EXPECT(class_of(MPI_Send(two, -1, MPI_INT, right, 0, comm)) == MPI_ERR_COUNT);
    EXPECT(class_of(MPI_Send(NULL, 1, MPI_INT, right, 0, comm)) == MPI_ERR_BUFFER);
    EACH (k, 3) MPI_Send(two, 2 - k % 2, MPI_INT, right, k, comm);
    EXPECT(class_of(MPI_Recv(got, 1, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
    EXPECT(class_of(MPI_Recv(&real, 1, MPI_FLOAT, left, 1, comm, MPI_STATUS_IGNORE)) == MPI_ERR_TYPE);
    MPI_Irecv(got, 8, MPI_BYTE, left, 2, comm, requests);
    requests[1] = requests[0];
    EXPECT(MPI_Wait(requests, MPI_STATUS_IGNORE) == MPI_SUCCESS && got[1] == 2);
    EXPECT(class_of(MPI_Wait(requests + 1, MPI_STATUS_IGNORE)) == MPI_ERR_REQUEST);
  }
  MPI_Comm freed = comm;
  MPI_Comm_free(&comm);
  EXPECT(class_of(MPI_Send(two, 1, MPI_INT, right, 0, freed)) == MPI_ERR_COMM);
  EXPECT(class_of(MPI_Allreduce(two, got, 1, MPI_INT, MPI_SUM, freed)) == MPI_ERR_COMM);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

CASE(repeated_long_messages_arrive_whole) {
  enum { COUNT = 150001 };
  double *data = ramp(2 * COUNT, 0);
  MPI_Request requests[2];
  for (int turn = 0; turn < 12 && me < 2; turn++) {
    int sends = me == turn % 2;
    EACH (k, 2 * COUNT) data[k] = sends ? turn + k : -1;
    EACH (k, 2) {
      if (sends) MPI_Isend(data + k * COUNT, COUNT, MPI_DOUBLE, 1 - me, 0, WORLD, requests + k);
      else MPI_Irecv(data + k * COUNT, COUNT, MPI_DOUBLE, 1 - me, 0, WORLD, requests + k);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(is_ramp(data, 2 * COUNT, turn));
  }
}

#include "chapter.h"

typedef int (*Starter)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static const int SIZES[] = {0, 1, 12, 13, 4096, 4097, 8192, 8193, 300000};

CASE(every_mode_and_size) {
  static char room[300000 * 8 + MPI_BSEND_OVERHEAD];
  MPI_Buffer_attach(room, sizeof room);
  const Starter starters[] = {MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend};
  EACH (mode, 4)
    EACH (k, 9) {
      int count = SIZES[k];
      double *data = ramp(count, me), *into = ramp(count + 1, -1e6);
      MPI_Request requests[2];
      MPI_Status statuses[2];
      MPI_Irecv(into, count + 1, MPI_DOUBLE, left, k, WORLD, requests);
      MPI_Barrier(WORLD);
      starters[mode](data, count, MPI_DOUBLE, right, k, WORLD, requests + 1);
      MPI_Waitall(2, requests, statuses);
      EXPECT(is_ramp(into, count, left) && into[count] == count - 1e6 && requests[0] == MPI_REQUEST_NULL);
      EXPECT(statuses[0].MPI_SOURCE == left && statuses[0].MPI_TAG == k && count_of(statuses, MPI_DOUBLE) == count);
      MPI_Barrier(WORLD);
    }
  char *given;
  int size;
  MPI_Buffer_detach(&given, &size);
  EXPECT(given == room && size == sizeof room);
}

CASE(long_and_short_messages_keep_their_order) {
  MPI_Request requests[6];
  EACH (k, 6) MPI_Isend(ramp(LONG, k), k % 2 ? 3 : LONG, MPI_DOUBLE, right, 9 - k, WORLD, requests + k);
  double *into = ramp(LONG, 0);
  EACH (k, 6) {
    MPI_Status status;
    MPI_Recv(into, LONG, MPI_DOUBLE, k < 3 ? left : MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    EXPECT(status.MPI_TAG == 9 - k && count_of(&status, MPI_DOUBLE) == (k % 2 ? 3 : LONG) && into[2] == k + 2);
  }
  MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
}

CASE(a_synchronous_send_waits_for_its_receive) {
  MPI_Request request;
  int done, got;
  MPI_Issend(&me, 1, MPI_INT, right, 0, WORLD, &request);
  MPI_Probe(left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Recv(&got, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT(!done && got == left);
}

CASE(a_barrier_drives_a_send_with_gaps) {
  MPI_Datatype every_other;
  MPI_Type_vector(LONG, 1, 2, MPI_DOUBLE, &every_other);
  MPI_Type_commit(&every_other);
  MPI_Request request = MPI_REQUEST_NULL;
  double *data = ramp(2 * LONG, 0);
  if (me == 0) MPI_Isend(data, 1, every_other, n - 1, 0, WORLD, &request);
  MPI_Type_free(&every_other);
  if (me == n - 1) {
    MPI_Recv(data, LONG, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    EACH (k, LONG) EXPECT(data[k] == 2 * k);
  }
  MPI_Barrier(WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

CASE(probes) {
  MPI_Request requests[2];
  MPI_Isend(ramp(LONG, me), LONG, MPI_DOUBLE, right, 1, WORLD, requests);
  MPI_Isend(ramp(5, 7), 5, MPI_DOUBLE, right, 1, WORLD, requests + 1);
  MPI_Status status;
  MPI_Message first, second;
  int found = 0;
  while (!found) MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, &status);
  EXPECT(count_of(&status, MPI_DOUBLE) == LONG && status.MPI_SOURCE == left);
  MPI_Mprobe(left, MPI_ANY_TAG, WORLD, &first, &status);
  do MPI_Improbe(left, 1, WORLD, &found, &second, &status);
  while (!found);
  EXPECT(count_of(&status, MPI_DOUBLE) == 5);
  MPI_Iprobe(left, 1, WORLD, &found, &status);
  double *into = ramp(LONG, -5);
  MPI_Mrecv(into, 5, MPI_DOUBLE, &second, &status);
  EXPECT(!found && is_ramp(into, 5, 7) && second == MPI_MESSAGE_NULL);
  MPI_Request request;
  MPI_Imrecv(into, LONG, MPI_DOUBLE, &first, &request);
  MPI_Wait(&request, &status);
  EXPECT(is_ramp(into, LONG, left));
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

CASE(nobody_and_oneself) {
  int value = 5;
  MPI_Status status;
  MPI_Sendrecv(&me, 1, MPI_INT, MPI_PROC_NULL, 0, &value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  EXPECT(value == 5 && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG &&
         !count_of(&status, MPI_INT));
  double *into = ramp(LONG, 0);
  MPI_Sendrecv(ramp(LONG, 3), LONG, MPI_DOUBLE, 0, 0, into, LONG, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &status);
  EXPECT(is_ramp(into, LONG, 3) && status.MPI_SOURCE == 0);
  into = ramp(LONG, me);
  MPI_Sendrecv_replace(into, LONG, MPI_DOUBLE, right, 0, left, 0, WORLD, &status);
  EXPECT(is_ramp(into, LONG, left));
}

CASE(persistent_requests) {
  int out, in, index, done;
  MPI_Request requests[2];
  MPI_Recv_init(&in, 1, MPI_INT, left, 0, WORLD, requests);
  MPI_Ssend_init(&out, 1, MPI_INT, right, 0, WORLD, requests + 1);
  EACH (round, 4) {
    out = 10 * round + me;
    MPI_Startall(2, requests);
    int indices[2], count;
    if (round == 0)
      EACH (k, 2) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    if (round == 1) do
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
      while (!done);
    if (round == 2) do
        MPI_Waitsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
      while (count != MPI_UNDEFINED);
    if (round == 3) do
        MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
      while (count != MPI_UNDEFINED);
    MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
    EXPECT(in == 10 * round + left && requests[0] != MPI_REQUEST_NULL && done && index == MPI_UNDEFINED);
  }
  EACH (k, 2) MPI_Request_free(requests + k);
}

CASE(cancelling) {
  int value = 1, cancelled, found;
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(&value, 1, MPI_INT, left, 3, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(cancelled);
  MPI_Issend(&me, 1, MPI_INT, right, 4, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  MPI_Barrier(WORLD);
  MPI_Iprobe(left, 4, WORLD, &found, &status);
  EXPECT(cancelled && !found);
}

CASE(thousands_of_requests) {
  enum { MANY = 5000 };
  static int out[MANY], in[MANY];
  static MPI_Request requests[2 * MANY];
  EACH (k, MANY) MPI_Irecv(in + k, 1, MPI_INT, left, k, WORLD, requests + k);
  EACH (k, MANY) out[k] = me + k, MPI_Isend(out + k, 1, MPI_INT, right, MANY - 1 - k, WORLD, requests + MANY + k);
  MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
  EACH (k, MANY) EXPECT(in[k] == left + MANY - 1 - k);
}

static int query(void *calls, MPI_Status *status) {
  ++*(int *)calls;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_INT, 7);
}
static int release(void *calls) { return *(int *)calls += 10, MPI_SUCCESS; }
static int cancel(void *calls, int complete) { return *(int *)calls += complete ? 1000 : 100, MPI_SUCCESS; }

CASE(generalized_requests) {
  int calls = 0, done;
  MPI_Request request;
  MPI_Status status;
  MPI_Grequest_start(query, release, cancel, &calls, &request);
  MPI_Test(&request, &done, &status);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  MPI_Status vast;
  MPI_Count count;
  MPI_Status_set_elements_x(&vast, MPI_2INT, 0x123456789abcdef);
  MPI_Get_elements_x(&vast, MPI_INT, &count);
  EXPECT(count == 0x123456789abcdef && count_of(&vast, MPI_INT) == MPI_UNDEFINED);
  EXPECT(!done && calls == 111 && count_of(&status, MPI_INT) == 7);
}

/* The latency and the bandwidth of messages, measured as the OSU benchmarks do. A row is latency/BYTES, a round trip,
   or bandwidth/BYTES, a window of messages that are all under way at once, and then one answer. */
#include "mpi-timing.h"

#include <string.h>

enum { MOST = 1 << 22, WINDOW = 64, PAGE = 4096 };

static char *sent, *received;
static int bytes;

static void latency(long count) {
  for (long i = 0; i < count; i++) {
    if (me == 0) MPI_Send(sent, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(received, bytes, MPI_CHAR, 1 - me, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (me == 1) MPI_Send(sent, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
  }
}

static void bandwidth(long count) {
  MPI_Request requests[WINDOW];
  for (long i = 0; i < count; i++) {
    for (int k = 0; k < WINDOW; k++) {
      if (me == 0) MPI_Isend(sent, bytes, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &requests[k]);
      else MPI_Irecv(received, bytes, MPI_CHAR, 0, 1, MPI_COMM_WORLD, &requests[k]);
    }
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    if (me == 0) MPI_Recv(NULL, 0, MPI_CHAR, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else MPI_Send(NULL, 0, MPI_CHAR, 0, 2, MPI_COMM_WORLD);
  }
}

static bool arrived(long total) { return me == 0 || memcmp(sent, received, bytes) == 0; }

int main(int argc, char **argv) {
  start(&argc, &argv);
  sent = aligned_alloc(PAGE, MOST);
  received = aligned_alloc(PAGE, MOST);
  for (int k = 0; k < MOST; k++) sent[k] = 1 + k % 101;
  for (int arg = 2; arg < argc; arg++) {
    bytes = atoi(strchr(argv[arg], '/') + 1);
    memset(received, 0, bytes);
    measure((Row){argv[arg], true, argv[arg][0] == 'l' ? latency : bandwidth, arrived}, atof(argv[1]));
  }
  MPI_Finalize();
}

// Rank 0 hands out ranges of numbers to whichever worker is free, and the workers count the primes in them.
//   coarray run -n 4 workers.c
#include <mpi.h>
#include <stdio.h>

enum { LIMIT = 1000000, RANGE = 50000 };
enum Tag { RESULT, WORK, STOP };

static int primes_from(int first) {
  int count = 0;
  for (int k = first; k < first + RANGE; k++) {
    int divisor = 2;
    while (divisor * divisor <= k && k % divisor != 0) divisor++;
    count += k > 1 && divisor * divisor > k;
  }
  return count;
}

static void manage(int workers) {
  int total = 0, next = 0;
  while (workers > 0) {
    int count;
    MPI_Status status;
    MPI_Recv(&count, 1, MPI_INT, MPI_ANY_SOURCE, RESULT, MPI_COMM_WORLD, &status);
    total += count;
    MPI_Send(&next, 1, MPI_INT, status.MPI_SOURCE, next < LIMIT ? WORK : STOP, MPI_COMM_WORLD);
    if (next < LIMIT) next += RANGE;
    else workers--;
  }
  // With one rank there is no worker.
  for (; next < LIMIT; next += RANGE) total += primes_from(next);
  printf("workers: %d primes below %d\n", total, LIMIT);
}

static void work(void) {
  // The first result, of no work, asks for some.
  for (int count = 0, first;; count = primes_from(first)) {
    MPI_Status status;
    MPI_Sendrecv(&count, 1, MPI_INT, 0, RESULT, &first, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_TAG == STOP) return;
  }
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) manage(size - 1);
  else work();
  MPI_Finalize();
}

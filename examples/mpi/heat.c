// Heat spreads over a plate whose edges wrap round. Each rank has a band of rows, and swaps halo rows with its neighbours.
// It prints the same checksum as the heat examples in the other languages.
//   coarray run -n 4 heat.c [SIZE] [STEPS]
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  int rank, size, up, down;
  MPI_Comm ring;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){1}, 0, &ring);
  MPI_Comm_rank(ring, &rank);
  MPI_Cart_shift(ring, 0, 1, &up, &down);

  int n = argc > 1 ? atoi(argv[1]) : 256, steps = argc > 2 ? atoi(argv[2]) : 500;
  if (n < size || steps < 0) {
    if (rank == 0) fprintf(stderr, "heat: SIZE must be %d or more, and STEPS 0 or more\n", size);
    MPI_Finalize();
    return 1;
  }
  int first = (long long)n * rank / size, rows = (long long)n * (rank + 1) / size - first;
  // Rows 0 and rows + 1 are the halos, and so are the first and the last column.
  double(*u)[n + 2] = calloc(rows + 2, sizeof *u), (*v)[n + 2] = calloc(rows + 2, sizeof *v), (*older)[n + 2];
  if (u == NULL || v == NULL) MPI_Abort(ring, 1);
  for (int i = 1; i <= rows; i++) {
    for (int j = 1; j <= n; j++) {
      double x = (j - 0.5) / n - 0.5, y = (first + i - 0.5) / n - 0.5, square = x * x + y * y;
      u[i][j] = square > 0.04 && square < 0.09 ? 100 : 20;
    }
  }

  for (int step = 0; step < steps; step++, older = u, u = v, v = older) {
    MPI_Sendrecv(&u[1][1], n, MPI_DOUBLE, up, 0, &u[rows + 1][1], n, MPI_DOUBLE, down, 0, ring, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&u[rows][1], n, MPI_DOUBLE, down, 1, &u[0][1], n, MPI_DOUBLE, up, 1, ring, MPI_STATUS_IGNORE);
    for (int i = 1; i <= rows; i++) {
      u[i][0] = u[i][n];
      u[i][n + 1] = u[i][1];
      for (int j = 1; j <= n; j++) v[i][j] = 0.2 * (u[i][j] + u[i][j - 1] + u[i][j + 1] + u[i - 1][j] + u[i + 1][j]);
    }
  }

  uint32_t part = 0, checksum, weight = 4u * first * n + 1;
  for (int i = 1; i <= rows; i++) {
    uint32_t halves[2 * n];
    memcpy(halves, &u[i][1], sizeof halves);
    for (int k = 0; k < 2 * n; k++, weight += 2) part += halves[k] * weight;
  }
  MPI_Reduce(&part, &checksum, 1, MPI_UINT32_T, MPI_SUM, 0, ring);
  if (rank == 0) printf("heat: %d x %d, %d steps, checksum %08x\n", n, n, steps, checksum);
  MPI_Comm_free(&ring);
  MPI_Finalize();
}

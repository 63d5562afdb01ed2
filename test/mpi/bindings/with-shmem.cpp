// The part of the C binding that is not the host's, from C++, in one program with OpenSHMEM.
#include <mpi.h>
#include <shmem.h>

#include <cassert>
#include <complex>
#include <cstdio>
#include <string>

static int theirs;

static void old_names() {
  int key, found, lengths[] = {1, 1, 1};
  void *value;
  MPI_Comm copy;
  MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, &key, nullptr);
  MPI_Attr_put(MPI_COMM_WORLD, key, &theirs);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Attr_get(copy, key, &value, &found);
  assert(found && value == &theirs);

  MPI_Aint places[] = {-4, 0, 12}, lower, upper, extent;
  MPI_Datatype types[] = {MPI_LB, MPI_INT, MPI_UB}, padded;
  MPI_Type_struct(3, lengths, places, types, &padded);
  MPI_Type_lb(padded, &lower);
  MPI_Type_ub(padded, &upper);
  MPI_Type_extent(padded, &extent);
  assert(lower == -4 && upper == 12 && extent == 16);
  MPI_Comm_get_parent(&copy);
  assert(copy == MPI_COMM_NULL);
}

static void quads(int me, int n) {
  const long double tiny = 0x1p-100L;
  long double mine = 1 + me * tiny, result;
  MPI_Allreduce(&mine, &result, 1, MPI_LONG_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  assert(result == 1 + (n - 1) * tiny);
  std::complex<long double> turn(0, 1), wanted(1, 0);
  for (int k = 0; k < n; k++) wanted *= turn;
  MPI_Allreduce(MPI_IN_PLACE, &turn, 1, MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD);
  assert(turn == wanted);
  struct {
    long double value;
    int rank;
  } least = {me > 0 ? 1 : 1 + tiny, me};
  MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_LONG_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
  assert(least.value == 1 && least.rank == 1);
}

int main(int argc, char **argv) {
  int me, n;
  MPI_Init(&argc, &argv);
  shmem_init();
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &n);
  assert(me == shmem_my_pe());

  const std::string wrong = argc > 1 && me == 0 ? argv[1] : "";
  MPI_File file;
  if (wrong == "MPI_File_open") MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  if (wrong == "PMPI_Barrier") PMPI_Barrier(MPI_COMM_SELF);

  shmem_int_p(&theirs, me, (me + 1) % n);
  shmem_quiet();
  MPI_Barrier(MPI_COMM_WORLD);
  assert(theirs == (me + n - 1) % n);
  old_names();
  quads(me, n);
  shmem_finalize();
  MPI_Finalize();
  if (me == 0) std::puts("done");
}

// Reductions of 16-byte numbers, on which the host has no arithmetic. It has checked that the operator suits the type.
#include "internal.h"

typedef void Combiner(const void *in, void *inout, int count, MPI_Datatype type, MPI_Op op);
IMPORT(set_quad_combiner) void set_quad_combiner(Combiner *combiner);

typedef struct {
  long double value;
  int index;
} Located;

static void combine_reals(const long double *in, long double *inout, int count, MPI_Op op) {
  for (int k = 0; k < count; k++) {
    if (op == MPI_SUM) inout[k] = in[k] + inout[k];
    else if (op == MPI_PROD) inout[k] = in[k] * inout[k];
    else if (op == MPI_MIN ? in[k] < inout[k] : in[k] > inout[k]) inout[k] = in[k];
  }
}

static __int128 combined(__int128 a, __int128 b, MPI_Op op) {
  if (op == MPI_SUM) return (unsigned __int128)a + b;
  if (op == MPI_PROD) return (unsigned __int128)a * b;
  if (op == MPI_MIN || op == MPI_MAX) return (a < b) == (op == MPI_MIN) ? a : b;
  if (op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR) a = a != 0, b = b != 0;
  return op == MPI_BAND || op == MPI_LAND ? a & b : op == MPI_BOR || op == MPI_LOR ? a | b : a ^ b;
}

static void combine_integers(const __int128 *in, __int128 *inout, int count, MPI_Op op) {
  for (int k = 0; k < count; k++) inout[k] = combined(in[k], inout[k], op);
}

static void combine_complexes(const long double _Complex *in, long double _Complex *inout, int count, MPI_Op op) {
  for (int k = 0; k < count; k++) inout[k] = op == MPI_SUM ? in[k] + inout[k] : in[k] * inout[k];
}

static void combine_located(const Located *in, Located *inout, int count, MPI_Op op) {
  for (int k = 0; k < count; k++) {
    int is_better = op == MPI_MINLOC ? in[k].value < inout[k].value : in[k].value > inout[k].value;
    if (!is_better && !(in[k].value == inout[k].value && in[k].index < inout[k].index)) continue;
    // The padding after the index is no part of the datatype.
    inout[k].value = in[k].value;
    inout[k].index = in[k].index;
  }
}

static void combine(const void *in, void *inout, int count, MPI_Datatype type, MPI_Op op) {
  if (type == MPI_LONG_DOUBLE || type == MPI_REAL16) combine_reals(in, inout, count, op);
  else if (type == MPI_INTEGER16) combine_integers(in, inout, count, op);
  else if (type == MPI_LONG_DOUBLE_INT) combine_located(in, inout, count, op);
  else combine_complexes(in, inout, count, op);
}

void mpi_offer_quad_combiner_(void) { set_quad_combiner(combine); }

// MATMUL of reals and complex numbers. libgfortran's own routines, under other names, check and allocate, and hand a
// product of matrices to the GEMM that they are given.
#include "libgfortran.h"

#define matmul_r4 checked_matmul_r4
#define matmul_r8 checked_matmul_r8
#define matmul_c4 checked_matmul_c4
#define matmul_c8 checked_matmul_c8
#define blas_call gemm_r4
#include "generated/matmul_r4.c"
#undef blas_call
#define blas_call gemm_r8
#include "generated/matmul_r8.c"
#undef blas_call
#define blas_call gemm_c4
#include "generated/matmul_c4.c"
#undef blas_call
#define blas_call gemm_c8
#include "generated/matmul_c8.c"

#include "product.inc"

// With -fexternal-blas, the program has chosen a GEMM.
#define MATMUL(kind, T, parts) \
  static void product_##kind(GEMM_PARAMETERS(T)) { gemm_##T(parts, GEMM_ARGUMENTS); } \
  void _gfortran_matmul_##kind(void *result, void *a, void *b, int use_blas, int least, gemm_##kind gemm) { \
    checked_matmul_##kind(result, a, b, use_blas ?: 1, use_blas ? least : 0, use_blas ? gemm : (gemm_##kind)product_##kind); \
  }
MATMUL(r4, float, 1)
MATMUL(r8, double, 1)
MATMUL(c4, float, 2)
MATMUL(c8, double, 2)

// The BLAS's products of general matrices, in the place of the reference ones.
#include <string.h>

#include "../libgfortran/product.inc"

void xerbla_(const char *routine, const int *argument, size_t length);

static bool is_too_small(int leading, int rows) { return leading < 1 || leading < rows; }

// The position of the first bad argument, or 0.
static int check(char how_a, char how_b, int m, int n, int k, int lda, int ldb, int ldc) {
  if (!memchr("NTCntc", how_a, 6)) return 1;
  if (!memchr("NTCntc", how_b, 6)) return 2;
  if (m < 0 || n < 0 || k < 0) return m < 0 ? 3 : n < 0 ? 4 : 5;
  if (is_too_small(lda, (how_a | 32) == 'n' ? m : k)) return 8;
  if (is_too_small(ldb, (how_b | 32) == 'n' ? k : n)) return 10;
  return is_too_small(ldc, m) ? 13 : 0;
}

#define GEMM(name, label, T, parts) \
  __attribute__((weak)) void name(GEMM_PARAMETERS(T)) { \
    int bad = check(*how_a, *how_b, *m, *n, *k, *lda, *ldb, *ldc); \
    if (bad != 0) xerbla_(label, &bad, sizeof label - 1); \
    else gemm_##T(parts, GEMM_ARGUMENTS); \
  }
GEMM(sgemm_, "SGEMM ", float, 1)
GEMM(dgemm_, "DGEMM ", double, 1)
GEMM(cgemm_, "CGEMM ", float, 2)
GEMM(zgemm_, "ZGEMM ", double, 2)

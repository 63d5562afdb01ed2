// c = alpha op(a) op(b) + beta c, with the arguments of the BLAS's GEMM, by the runtime's kernel.
#include <coarray.h>
#include <stdbool.h>

struct operand {
  coarray_matrix real, imaginary;
  // -1 if it is conjugated.
  int sign;
};

// `how` is N, T or C. A number has `parts` reals of `size` bytes.
static inline struct operand operand_of(const void *data, char how, int leading, int parts, int size) {
  bool is_plain = (how | 32) == 'n';
  ptrdiff_t near = parts * size, far = (size_t)leading * near;
  coarray_matrix real = {(void *)data, is_plain ? near : far, is_plain ? far : near}, imaginary = real;
  imaginary.address = (char *)data + size;
  return (struct operand){real, imaginary, (how | 32) == 'c' ? -1 : 1};
}

// The kernel's packing and a call of the runtime cost more than a product below this many terms.
enum { FEW_TERMS = 512 };

#define AT(T, matrix, i, j) (*(T *)((char *)(matrix).address + (size_t)(i) * (matrix).pitch + (size_t)(j) * (matrix).stride))

#define PRODUCTS(T, code) \
  static inline void real_product_##T(int m, int n, int k, T alpha, coarray_matrix a, coarray_matrix b, T beta, \
                                      coarray_matrix c) { \
    if (alpha == 0) k = 0; \
    if (k == 0 && beta == 1) return; \
    if ((double)m * n * k >= FEW_TERMS) return coarray_matrix_product(code, m, n, k, (double[]){alpha, beta}, &a, &b, &c); \
    for (int j = 0; j < n; j++) for (int i = 0; i < m; i++) { \
      T sum = 0; \
      for (int l = 0; l < k; l++) sum += AT(T, a, i, l) * AT(T, b, l, j); \
      AT(T, c, i, j) = alpha * sum + (beta == 0 ? 0 : beta * AT(T, c, i, j)); \
    } \
  } \
  static inline void gemm_##T(int parts, char how_a, char how_b, int m, int n, int k, const T *alpha, const T *a_data, \
                              int lda, const T *b_data, int ldb, const T *beta, T *c_data, int ldc) { \
    struct operand a = operand_of(a_data, how_a, lda, parts, sizeof(T)), b = operand_of(b_data, how_b, ldb, parts, sizeof(T)); \
    struct operand c = operand_of(c_data, 'N', ldc, parts, sizeof(T)); \
    if (parts == 1) return real_product_##T(m, n, k, *alpha, a.real, b.real, *beta, c.real); \
    T scale = beta[1] == 0 ? beta[0] : 1; \
    for (int j = 0; beta[1] != 0 && j < n; j++) for (int i = 0; i < m; i++) { \
      T x = AT(T, c.real, i, j), y = AT(T, c.imaginary, i, j); \
      AT(T, c.real, i, j) = beta[0] * x - beta[1] * y, AT(T, c.imaginary, i, j) = beta[0] * y + beta[1] * x; \
    } \
    /* Each pair of parts adds to both parts of c, by the factor alpha times a power of i. */ \
    for (int pair = 0; pair < 4; pair++) { \
      bool from_a = pair & 1, from_b = pair & 2; \
      T sign = (from_a ? a.sign : 1) * (from_b ? b.sign : 1) * (from_a && from_b ? -1 : 1); \
      T x = from_a == from_b ? alpha[0] : -alpha[1], y = from_a == from_b ? alpha[1] : alpha[0]; \
      coarray_matrix left = from_a ? a.imaginary : a.real, right = from_b ? b.imaginary : b.real; \
      real_product_##T(m, n, k, sign * x, left, right, pair == 0 ? scale : 1, c.real); \
      real_product_##T(m, n, k, sign * y, left, right, pair == 0 ? scale : 1, c.imaginary); \
    } \
  }
PRODUCTS(float, COARRAY_F32)
PRODUCTS(double, COARRAY_F64)

// The parameters of a GEMM, and its arguments as `gemm_T` takes them.
#define GEMM_PARAMETERS(T) \
  const char *how_a, const char *how_b, const int *m, const int *n, const int *k, const T *alpha, const T *a, \
  const int *lda, const T *b, const int *ldb, const T *beta, T *c, const int *ldc, int length_a, int length_b
#define GEMM_ARGUMENTS *how_a, *how_b, *m, *n, *k, alpha, a, *lda, b, *ldb, beta, c, *ldc

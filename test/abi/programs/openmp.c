// OpenMP's constructs. The output is compared with that of gcc's own library on one thread.
#include <omp.h>
#include <stdio.h>

static int own = 3;
#pragma omp threadprivate(own)

static int fibonacci(int n) {
  int a, b;
  if (n < 2) return n;
#pragma omp task shared(a) untied
  {
#pragma omp taskyield
    a = fibonacci(n - 1);
  }
#pragma omp task shared(b) if (n > 5) depend(in : n)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

int main(void) {
  int k = 7, last = 0, total = 0, a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, order[4];
  double sum = 0;
#pragma omp parallel firstprivate(k) copyin(own) if (total == 0)
  {
    k += own + a + b + c + d + e + f + g + h;
#pragma omp single copyprivate(k)
    printf("%d %d %d %d\n", k, omp_get_level(), omp_get_num_threads(), omp_in_parallel());
#pragma omp parallel if (total != 0)
    printf("%d\n", omp_get_level());
#pragma omp for schedule(dynamic, 3) reduction(+ : sum) lastprivate(last)
    for (int i = 20; i > 0; i -= 3) sum += last = i;
#pragma omp for ordered schedule(static, 1)
    for (unsigned long long i = 0; i < 4; i++) {
#pragma omp ordered
      order[total++] = i;
#pragma omp atomic
      sum *= 0.5;
    }
#pragma omp for simd schedule(static, 2) collapse(2) reduction(+ : total)
    for (int i = 0; i < 5; i++)
      for (int j = 0; j < 3; j++) total += i * j;
#pragma omp sections
    {
#pragma omp critical
      a = 10;
#pragma omp section
      b = 20;
    }
  }
  printf("%d %d %g %d %d %d %d\n", k, last, sum, total, order[3], a + b, omp_get_level());
#pragma omp taskloop reduction(+ : total) grainsize(2) lastprivate(last)
  for (int i = 1; i < 12; i += 2) total += fibonacci(last = i);
#pragma omp target teams distribute parallel for map(tofrom : order)
  for (int i = 0; i < 4; i++) order[i] = k + i;
  printf("%d %d %d\n", total, last, order[3]);
}

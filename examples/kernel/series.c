// A kernel for main.ts:  coarray cc -shared series.c -o series.wasm

// Replaces each term by the sum of the terms up to it, and returns the last sum.
double partial_sums(double *terms, int count) {
  double sum = 0;
  for (int k = 0; k < count; k++) terms[k] = sum += terms[k];
  return sum;
}

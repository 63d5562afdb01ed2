let calls = 100;
const table = [10, 20, 30];

export function count(): i32 {
  return ++calls + table[2];
}

export function axpy(y: usize, x: usize, a: f64, n: i32): void {
  for (let k: usize = 0; k < <usize>n * 8; k += 8) store<f64>(y + k, load<f64>(y + k) + a * load<f64>(x + k));
}

export function twice(n: i64): i64 {
  return 2 * n;
}

export function largest_exp(x: usize, n: i32): f64 {
  const kept = new Array<f64>(n + 100000);
  for (let k = 0; k < n; k++) kept[k] = Math.exp(load<f64>(x + 8 * k));
  console.log(`sorted ${n}`);
  return kept.slice(0, n).sort()[n - 1];
}

export function divide(a: i32, b: i32): i32 {
  assert(b != 0, "divide by zero");
  return a / b;
}

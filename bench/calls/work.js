/** What an image, or a worker of the pool, does with its half of a call: it spins, adds to a number, or doubles an array. */
export default function work({ half, number, values, into, busyMs }) {
  if (busyMs !== undefined) for (const end = performance.now() + busyMs; performance.now() < end;);
  if (values === undefined) return number + half;
  const length = values.length / 2;
  const result = into?.subarray(half * length, (half + 1) * length) ?? new Float64Array(length);
  for (let k = 0; k < length; k++) result[k] = 2 * values[half * length + k];
  return into === undefined ? result : undefined;
}

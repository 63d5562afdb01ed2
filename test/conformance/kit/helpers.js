export const ARRAYS = {
  i8: Int8Array,
  u8: Uint8Array,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
};
export const TYPES = Object.keys(ARRAYS);
export const OPS = ["sum", "prod", "min", "max", "and", "or", "xor"];
export const MiB = 1 << 20;

export const isBig = (type) => type === "i64" || type === "u64";
export const isFloat = (type) => type[0] === "f";
export const opsOf = (type) => (isFloat(type) ? OPS.slice(0, 4) : OPS);
export const scalar = (type, value) => (isBig(type) ? BigInt(value) : Number(value));

export const range = (n, f = (i) => i) => Array.from({ length: n }, (_, i) => f(i));
export const total = (values) => values.reduce((a, b) => a + b, 0);

/** A typed array whose element i is f(i). */
export function tabulate(type, n, f = (i) => i) {
  if (isBig(type)) return ARRAYS[type].from(range(n, (i) => BigInt(f(i))));
  const numbers = new Float64Array(n);
  for (let i = 0; i < n; i++) numbers[i] = Number(f(i));
  return type === "f64" ? numbers : new ARRAYS[type](numbers);
}

/** This image and its neighbours in a ring. */
export function ring(team) {
  const { image: me, size: n } = team;
  return { me, n, left: (me + n - 1) % n, right: (me + 1) % n };
}

/** Collective: a coarray whose element i on each image is f(i, image), ready to be read from anywhere. */
export function filled(team, type, shape, f = (i, image) => 1000 * image + i, options = undefined) {
  const array = team.allocate(type, shape, options);
  array.local.set(tabulate(type, array.length, (i) => f(i, team.image)));
  team.sync();
  return array;
}

/** Blocks without calling the runtime, as a slow image does. */
export function pause(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Polls until the condition holds. */
export function until(condition) {
  while (!condition()) pause(1);
}

/** A message counts when it leaves, which can be after its call. So this first gets `remote`, in one more message. */
export function settledStats(api, remote) {
  remote.get();
  return api.stats();
}

/** Whether what image 0 sends to an image of the world crosses a socket. */
export function isRemote(api, placement, image) {
  return placement.transport !== "shared" && hostOf(0) !== hostOf(image);

  function hostOf(which) {
    return Math.floor(processOf(api, placement, which) / (placement.perHost ?? 1));
  }
}

/** The process that runs an image of the world. */
export function processOf(api, { images, processes }, image) {
  return range(processes).find((p) => image < api.block(images, processes, p)[1]);
}

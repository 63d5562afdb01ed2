// c = alpha a b + beta c, for f32 and f64 matrices with any strides. Blocks of b and panels of a are packed into a
// work area, and a tile of c stays in registers, as in Goto's algorithm.
//
// Every element of c is computed alike: its products are summed in order, DEPTH at a time, and each such sum is scaled
// and added to c. So the bits depend on neither the strides nor how a caller cuts the rows and columns.

import { Type } from "./codes";

/** transport/copy/matmul.ts has this number too, and the size of the work area. */
const DEPTH: usize = 128;
/** A tile has four rows of two vectors. */
const TILE_ROWS: usize = 4;
const TILE_PITCH: usize = 32;
/** Tiles along a row of the packed block of b, which then takes 112 KiB. */
const BLOCK_TILES: usize = 28;
/** Offsets in the work area, after one tile. */
const PANEL: usize = TILE_ROWS * TILE_PITCH;
const BLOCK: usize = PANEL + TILE_ROWS * DEPTH * 16;

/** `a` is m by k, and `b` is k by n. A pitch leads to the next row, and a stride to the next column, in bytes. */
export function matmul(
  type: Type,
  m: usize,
  n: usize,
  k: usize,
  alpha: f64,
  a: usize,
  aPitch: usize,
  aStride: usize,
  b: usize,
  bPitch: usize,
  bStride: usize,
  beta: f64,
  c: usize,
  cPitch: usize,
  cStride: usize,
  work: usize,
): void {
  if (m == 0 || n == 0) return;
  // The transposed product turns a row vector into a column, and a column-major c into a row-major one.
  if (n > 1 && (m == 1 || abs(<isize>cPitch) < abs(<isize>cStride))) {
    matmul(type, n, m, k, alpha, b, bStride, bPitch, a, aStride, aPitch, beta, c, cStride, cPitch, work);
    return;
  }
  do {
    const depth = min(k, DEPTH);
    if (type == Type.F32) {
      update<f32>(m, n, depth, <f32>alpha, a, aPitch, aStride, b, bPitch, bStride, <f32>beta, c, cPitch, cStride, work);
    } else {
      update<f64>(m, n, depth, alpha, a, aPitch, aStride, b, bPitch, bStride, beta, c, cPitch, cStride, work);
    }
    a += depth * aStride;
    b += depth * bPitch;
    k -= depth;
    beta = 1;
  } while (k > 0);
}

/** The product for a `depth` of at most DEPTH. */
function update<T extends number>(
  m: usize,
  n: usize,
  depth: usize,
  alpha: T,
  a: usize,
  aPitch: usize,
  aStride: usize,
  b: usize,
  bPitch: usize,
  bStride: usize,
  beta: T,
  c: usize,
  cPitch: usize,
  cStride: usize,
  work: usize,
): void {
  const size = sizeof<T>();
  const wide = TILE_PITCH / size;
  if (n == 1) {
    for (let row: usize = 0; row < m; row += TILE_ROWS) {
      const height = min(TILE_ROWS, m - row);
      dotRows<T>(work, a + row * aPitch, aPitch, aStride, height, b, bPitch, depth);
      addTile<T>(c + row * cPitch, cPitch, 0, height, 1, alpha, beta, work);
    }
    return;
  }
  for (let first: usize = 0; first < n; first += BLOCK_TILES * wide) {
    const end = min(n, first + BLOCK_TILES * wide);
    for (let column = first, to = work + BLOCK; column < end; column += wide, to += depth * TILE_PITCH) {
      packColumns<T>(to, b + column * bStride, bPitch, bStride, min(wide, end - column), depth);
    }
    for (let row: usize = 0; row < m; row += TILE_ROWS) {
      const height = min(TILE_ROWS, m - row);
      packRows<T>(work + PANEL, a + row * aPitch, aPitch, aStride, height, depth);
      for (let column = first, from = work + BLOCK; column < end; column += wide, from += depth * TILE_PITCH) {
        const width = min(wide, end - column);
        const to = c + row * cPitch + column * cStride;
        if (height == TILE_ROWS && width == wide && cStride == size) {
          multiplyTile<T>(to, cPitch, alpha, beta, work + PANEL, from, depth);
        } else {
          multiplyTile<T>(work, TILE_PITCH, <T>1, <T>0, work + PANEL, from, depth);
          addTile<T>(to, cPitch, cStride, height, width, alpha, beta, work);
        }
      }
    }
  }
}

/** Packs a panel of b: `depth` rows of a tile's width, of which `width` elements exist and the rest are zeros. */
function packColumns<T>(to: usize, b: usize, pitch: usize, stride: usize, width: usize, depth: usize): void {
  const size = sizeof<T>();
  const dense = stride == size && width * size == TILE_PITCH;
  for (; depth > 0; depth--, to += TILE_PITCH, b += pitch) {
    v128.store(to, dense ? v128.load(b) : i32x4.splat(0));
    v128.store(to, dense ? v128.load(b, 16) : i32x4.splat(0), 16);
    if (!dense) for (let k: usize = 0; k < width; k++) store<T>(to + k * size, load<T>(b + k * stride));
  }
}

/** Packs a panel of a, by columns, with each element filling a vector. A row that is missing repeats the last. */
function packRows<T>(to: usize, a: usize, pitch: usize, stride: usize, height: usize, depth: usize): void {
  const second = min<usize>(1, height - 1) * pitch;
  const third = min<usize>(2, height - 1) * pitch;
  const fourth = (height - 1) * pitch;
  for (; depth > 0; depth--, to += TILE_ROWS * 16, a += stride) {
    v128.store(to, v128.load_splat<T>(a));
    v128.store(to, v128.load_splat<T>(a + second), 16);
    v128.store(to, v128.load_splat<T>(a + third), 32);
    v128.store(to, v128.load_splat<T>(a + fourth), 48);
  }
}

/** One whole tile, from a packed panel of a and one of b. */
function multiplyTile<T extends number>(
  c: usize,
  pitch: usize,
  alpha: T,
  beta: T,
  a: usize,
  b: usize,
  depth: usize,
): void {
  let left0 = v128.splat<T>(<T>0);
  let left1 = left0;
  let left2 = left0;
  let left3 = left0;
  let right0 = left0;
  let right1 = left0;
  let right2 = left0;
  let right3 = left0;
  for (const end = b + depth * TILE_PITCH; b != end; a += TILE_ROWS * 16, b += TILE_PITCH) {
    const left = v128.load(b);
    const right = v128.load(b, 16);
    let factor = v128.load(a);
    left0 = v128.add<T>(left0, v128.mul<T>(factor, left));
    right0 = v128.add<T>(right0, v128.mul<T>(factor, right));
    factor = v128.load(a, 16);
    left1 = v128.add<T>(left1, v128.mul<T>(factor, left));
    right1 = v128.add<T>(right1, v128.mul<T>(factor, right));
    factor = v128.load(a, 32);
    left2 = v128.add<T>(left2, v128.mul<T>(factor, left));
    right2 = v128.add<T>(right2, v128.mul<T>(factor, right));
    factor = v128.load(a, 48);
    left3 = v128.add<T>(left3, v128.mul<T>(factor, left));
    right3 = v128.add<T>(right3, v128.mul<T>(factor, right));
  }
  inline.always(addRow<T>(c, left0, right0, alpha, beta));
  inline.always(addRow<T>(c + pitch, left1, right1, alpha, beta));
  inline.always(addRow<T>(c + 2 * pitch, left2, right2, alpha, beta));
  inline.always(addRow<T>(c + 3 * pitch, left3, right3, alpha, beta));
}

/** As in BLAS, a `beta` of 0 does not read c, which may then hold anything. */
function addRow<T extends number>(c: usize, left: v128, right: v128, alpha: T, beta: T): void {
  left = v128.mul<T>(left, v128.splat<T>(alpha));
  right = v128.mul<T>(right, v128.splat<T>(alpha));
  if (beta != 0) {
    left = v128.add<T>(left, v128.mul<T>(v128.load(c), v128.splat<T>(beta)));
    right = v128.add<T>(right, v128.mul<T>(v128.load(c, 16), v128.splat<T>(beta)));
  }
  v128.store(c, left);
  v128.store(c, right, 16);
}

/** Does what `addRow` does for part of a tile, or for a c with gaps, from the sums in `tile`. */
function addTile<T extends number>(
  c: usize,
  pitch: usize,
  stride: usize,
  height: usize,
  width: usize,
  alpha: T,
  beta: T,
  tile: usize,
): void {
  for (; height > 0; height--, c += pitch, tile += TILE_PITCH) {
    for (let k: usize = 0, at = c; k < width; k++, at += stride) {
      const scaled = <T>(load<T>(tile + k * sizeof<T>()) * alpha);
      store<T>(at, beta == 0 ? scaled : <T>(scaled + load<T>(at) * beta));
    }
  }
}

/** The first column of a tile, for a b that is a vector: packing would cost more than the product. */
function dotRows<T extends number>(
  tile: usize,
  a: usize,
  pitch: usize,
  stride: usize,
  height: usize,
  b: usize,
  step: usize,
  depth: usize,
): void {
  // A row that is missing repeats the last.
  const second = min<usize>(1, height - 1) * pitch;
  const third = min<usize>(2, height - 1) * pitch;
  const fourth = (height - 1) * pitch;
  let sum0 = <T>0;
  let sum1 = sum0;
  let sum2 = sum0;
  let sum3 = sum0;
  for (; depth > 0; depth--, a += stride, b += step) {
    const factor = load<T>(b);
    sum0 = <T>(sum0 + load<T>(a) * factor);
    sum1 = <T>(sum1 + load<T>(a + second) * factor);
    sum2 = <T>(sum2 + load<T>(a + third) * factor);
    sum3 = <T>(sum3 + load<T>(a + fourth) * factor);
  }
  store<T>(tile, sum0);
  store<T>(tile, sum1, TILE_PITCH);
  store<T>(tile, sum2, 2 * TILE_PITCH);
  store<T>(tile, sum3, 3 * TILE_PITCH);
}

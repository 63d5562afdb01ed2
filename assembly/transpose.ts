// A copy of a plane whose sides have different fast axes, a tile at a time, so that both use whole cache lines.

/** Rows and columns in a tile. Few, because a pitch that is a power of two maps them all to one cache set. */
const TILE: usize = 8;
/** Columns that are finished before the next are begun, so that their lines and pages are still at hand. */
const BAND: usize = 32;

/** Writes in no fixed order, so no two elements of the target may overlap. */
export function transpose(
  size: usize,
  to: usize,
  toStride: usize,
  toPitch: usize,
  from: usize,
  fromStride: usize,
  fromPitch: usize,
  count: usize,
  rows: usize,
): void {
  switch (<u32>size) {
    case 1:
      tiles<u8>(to, toStride, toPitch, from, fromStride, fromPitch, count, rows);
      break;
    case 2:
      tiles<u16>(to, toStride, toPitch, from, fromStride, fromPitch, count, rows);
      break;
    case 4:
      tiles<u32>(to, toStride, toPitch, from, fromStride, fromPitch, count, rows);
      break;
    case 8:
      tiles<u64>(to, toStride, toPitch, from, fromStride, fromPitch, count, rows);
      break;
    default:
      tiles<v128>(to, toStride, toPitch, from, fromStride, fromPitch, count, rows);
  }
}

function tiles<T>(
  to: usize,
  toStride: usize,
  toPitch: usize,
  from: usize,
  fromStride: usize,
  fromPitch: usize,
  count: usize,
  rows: usize,
): void {
  const dense = toStride == sizeof<T>() && fromPitch == sizeof<T>();
  for (let band: usize = 0; band < count; band += BAND) {
    const end = min(band + BAND, count);
    for (let row: usize = 0; row < rows; row += TILE) {
      const height = min(TILE, rows - row);
      for (let column = band; column < end; column += TILE) {
        const width = min(TILE, end - column);
        const target = to + row * toPitch + column * toStride;
        const source = from + row * fromPitch + column * fromStride;
        const whole = dense && height == TILE && width == TILE;
        if (sizeof<T>() == 8 && whole) tileOfPairs(target, toPitch, source, fromStride);
        else if (sizeof<T>() == 4 && whole) tileOfQuads(target, toPitch, source, fromStride);
        else tile<T>(target, toStride, toPitch, source, fromStride, fromPitch, width, height);
      }
    }
  }
}

function tile<T>(
  to: usize,
  toStride: usize,
  toPitch: usize,
  from: usize,
  fromStride: usize,
  fromPitch: usize,
  width: usize,
  height: usize,
): void {
  for (; height > 0; height--, to += toPitch, from += fromPitch) {
    for (let k = width, target = to, source = from; k > 0; k--, target += toStride, source += fromStride) {
      store<T>(target, load<T>(source));
    }
  }
}

function tileOfPairs(to: usize, toPitch: usize, from: usize, fromStride: usize): void {
  for (let row: usize = 0; row < TILE; row += 2, to += 2 * toPitch, from += 16) {
    inline.always(swapPairs(to, toPitch, from, fromStride));
    inline.always(swapPairs(to + 16, toPitch, from + 2 * fromStride, fromStride));
    inline.always(swapPairs(to + 32, toPitch, from + 4 * fromStride, fromStride));
    inline.always(swapPairs(to + 48, toPitch, from + 6 * fromStride, fromStride));
  }
}

function swapPairs(to: usize, toPitch: usize, from: usize, fromStride: usize): void {
  const a = v128.load(from);
  const b = v128.load(from + fromStride);
  v128.store(to, v128.shuffle<u64>(a, b, 0, 2));
  v128.store(to + toPitch, v128.shuffle<u64>(a, b, 1, 3));
}

function tileOfQuads(to: usize, toPitch: usize, from: usize, fromStride: usize): void {
  for (let row: usize = 0; row < TILE; row += 4, to += 4 * toPitch, from += 16) {
    inline.always(swapQuads(to, toPitch, from, fromStride));
    inline.always(swapQuads(to + 16, toPitch, from + 4 * fromStride, fromStride));
  }
}

function swapQuads(to: usize, toPitch: usize, from: usize, fromStride: usize): void {
  const a = v128.load(from);
  const b = v128.load(from + fromStride);
  const c = v128.load(from + 2 * fromStride);
  const d = v128.load(from + 3 * fromStride);
  const lowAB = v128.shuffle<u32>(a, b, 0, 4, 1, 5);
  const lowCD = v128.shuffle<u32>(c, d, 0, 4, 1, 5);
  const highAB = v128.shuffle<u32>(a, b, 2, 6, 3, 7);
  const highCD = v128.shuffle<u32>(c, d, 2, 6, 3, 7);
  v128.store(to, v128.shuffle<u64>(lowAB, lowCD, 0, 2));
  v128.store(to + toPitch, v128.shuffle<u64>(lowAB, lowCD, 1, 3));
  v128.store(to + 2 * toPitch, v128.shuffle<u64>(highAB, highCD, 0, 2));
  v128.store(to + 3 * toPitch, v128.shuffle<u64>(highAB, highCD, 1, 3));
}

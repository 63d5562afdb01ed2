// Gather and scatter. An index is the address of a list of 32-bit byte offsets, or 0 for a side that has a stride.

export function moveIndexed(
  size: usize,
  to: usize,
  toStride: usize,
  toIndex: usize,
  from: usize,
  fromStride: usize,
  fromIndex: usize,
  count: usize,
): void {
  switch (<u32>size) {
    case 1:
      moveAs<u8>(to, toStride, toIndex, from, fromStride, fromIndex, count);
      break;
    case 2:
      moveAs<u16>(to, toStride, toIndex, from, fromStride, fromIndex, count);
      break;
    case 4:
      moveAs<u32>(to, toStride, toIndex, from, fromStride, fromIndex, count);
      break;
    case 8:
      moveAs<u64>(to, toStride, toIndex, from, fromStride, fromIndex, count);
      break;
    default:
      moveAs<v128>(to, toStride, toIndex, from, fromStride, fromIndex, count);
  }
}

function moveAs<T>(
  to: usize,
  toStride: usize,
  toIndex: usize,
  from: usize,
  fromStride: usize,
  fromIndex: usize,
  count: usize,
): void {
  if (fromIndex == 0) {
    scatter<T>(to, toIndex, from, fromStride, count);
  } else if (toIndex == 0) {
    gather<T>(to, toStride, from, fromIndex, count);
  } else {
    for (; count > 0; count--, toIndex += 4, fromIndex += 4) {
      store<T>(to + load<u32>(toIndex), load<T>(from + load<u32>(fromIndex)));
    }
  }
}

function scatter<T>(to: usize, index: usize, from: usize, stride: usize, count: usize): void {
  for (; count >= 4; count -= 4, index += 16, from += stride) {
    store<T>(to + load<u32>(index), load<T>(from));
    store<T>(to + load<u32>(index, 4), load<T>((from += stride)));
    store<T>(to + load<u32>(index, 8), load<T>((from += stride)));
    store<T>(to + load<u32>(index, 12), load<T>((from += stride)));
  }
  for (; count > 0; count--, index += 4, from += stride) store<T>(to + load<u32>(index), load<T>(from));
}

function gather<T>(to: usize, stride: usize, from: usize, index: usize, count: usize): void {
  for (; count >= 4; count -= 4, index += 16, to += stride) {
    store<T>(to, load<T>(from + load<u32>(index)));
    store<T>((to += stride), load<T>(from + load<u32>(index, 4)));
    store<T>((to += stride), load<T>(from + load<u32>(index, 8)));
    store<T>((to += stride), load<T>(from + load<u32>(index, 12)));
  }
  for (; count > 0; count--, index += 4, to += stride) store<T>(to, load<T>(from + load<u32>(index)));
}

/** Turns a list of positions into an index, in place. Returns false, leaving rubbish, unless all are below `limit`. */
export function scalePositions(list: usize, count: usize, limit: u32, origin: u32, stride: u32): bool {
  const origins = i32x4.splat(origin);
  const strides = i32x4.splat(stride);
  let highest = i32x4.splat(0);
  for (; count >= 4; count -= 4, list += 16) {
    const positions = v128.load(list);
    highest = i32x4.max_u(highest, positions);
    v128.store(list, i32x4.add(origins, i32x4.mul(positions, strides)));
  }
  for (; count > 0; count--, list += 4) {
    const position = load<u32>(list);
    highest = i32x4.max_u(highest, i32x4.splat(position));
    store<u32>(list, origin + position * stride);
  }
  return i32x4.all_true(i32x4.lt_u(highest, i32x4.splat(limit)));
}

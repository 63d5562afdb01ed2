// Copies of elements that keep their type, so that only their size matters. Strides are in bytes.

/** Up to this many bytes need no loop. */
const SHORT: usize = 128;
/** Below this many bytes a loop beats `memory.copy`, which is a call out of the compiled code. */
const WORTH_A_CALL: usize = 512;

/** The two sides may overlap only if both are contiguous. */
export function move(size: usize, to: usize, toStride: usize, from: usize, fromStride: usize, count: usize): void {
  if (toStride == size && fromStride == size) {
    const bytes = count * size;
    if (bytes <= SHORT && to - from >= bytes && from - to >= bytes) inline.always(moveShort(to, from, bytes));
    else moveLong(size, to, from, bytes);
    return;
  }
  switch (<u32>size) {
    case 1:
      moveRow<u8>(to, toStride, from, fromStride, count);
      break;
    case 2:
      moveRow<u16>(to, toStride, from, fromStride, count);
      break;
    case 4:
      moveRow<u32>(to, toStride, from, fromStride, count);
      break;
    case 8:
      moveRow<u64>(to, toStride, from, fromStride, count);
      break;
    default:
      moveRow<v128>(to, toStride, from, fromStride, count);
  }
}

export function movePlane(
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
  for (; rows > 0; rows--, to += toPitch, from += fromPitch) {
    inline.always(move(size, to, toStride, from, fromStride, count));
  }
}

/**
 * Packs runs of elements, or unpacks them. `index` lists their offsets from `base`, and `ends` the number of the
 * element that follows each. The first run begins with element `first`.
 */
export function moveRuns(
  size: usize,
  base: usize,
  index: usize,
  ends: usize,
  runs: usize,
  first: u32,
  packed: usize,
  pack: bool,
): void {
  for (; runs > 0; runs--, index += 4, ends += 4) {
    const run = base + load<u32>(index);
    const bytes = size * (load<u32>(ends) - first);
    const to = pack ? packed : run;
    const from = pack ? run : packed;
    if (bytes <= SHORT) inline.always(moveShort(to, from, bytes));
    else moveLong(size, to, from, bytes);
    first = load<u32>(ends);
    packed += bytes;
  }
}

/** Writes only where something is not zero yet: reading a page that was never written does not commit it. */
export function zero(at: usize, bytes: usize): void {
  while (bytes > 0) {
    const piece = min<usize>(bytes, 4096 - (at & 4095));
    if (!isZero(at, piece)) memory.fill(at, 0, piece);
    at += piece;
    bytes -= piece;
  }
}

function isZero(at: usize, bytes: usize): bool {
  for (; bytes >= 64; bytes -= 64, at += 64) {
    const front = v128.or(v128.load(at), v128.load(at, 16));
    if (v128.any_true(v128.or(front, v128.or(v128.load(at, 32), v128.load(at, 48))))) return false;
  }
  for (; bytes > 0; bytes--, at++) if (load<u8>(at) != 0) return false;
  return true;
}

/**
 * Contiguous elements, each of which moves whole. `memory.copy` may go a byte at a time unless it has aligned words on
 * both sides and no overlap: musl's `memmove` does, and so does V8's own copy of shared memory.
 */
export function moveLong(size: usize, to: usize, from: usize, bytes: usize): void {
  if (size == 1) {
    memory.copy(to, from, bytes);
  } else if (to - from < bytes) {
    moveDownwards(to, from, bytes);
  } else if (from - to < bytes || bytes < WORTH_A_CALL || ((to ^ from) & 7) != 0) {
    moveUpwards(to, from, bytes);
  } else {
    const head: usize = (8 - (to & 7)) & 7;
    const end = bytes - ((bytes - head) & 7);
    inline.always(moveTiny(to, from, head));
    memory.copy(to + head, from + head, end - head);
    inline.always(moveTiny(to + end, from + end, bytes - end));
  }
}

/** From the lowest address up, so the target may overlap the source from below. */
function moveUpwards(to: usize, from: usize, bytes: usize): void {
  for (; bytes >= 64; bytes -= 64, to += 64, from += 64) inline.always(move64(to, from));
  for (; bytes >= 16; bytes -= 16, to += 16, from += 16) v128.store(to, v128.load(from));
  inline.always(moveTiny(to, from, bytes));
}

/** From the highest address down, so the target may overlap the source from above. */
function moveDownwards(to: usize, from: usize, bytes: usize): void {
  for (; bytes >= 64; bytes -= 64) inline.always(move64(to + bytes - 64, from + bytes - 64));
  for (; bytes >= 16; bytes -= 16) v128.store(to + bytes - 16, v128.load(from + bytes - 16));
  inline.always(moveTiny(to, from, bytes));
}

function move64(to: usize, from: usize): void {
  const a = v128.load(from);
  const b = v128.load(from, 16);
  const c = v128.load(from, 32);
  const d = v128.load(from, 48);
  v128.store(to, a);
  v128.store(to, b, 16);
  v128.store(to, c, 32);
  v128.store(to, d, 48);
}

/** At most `SHORT` bytes, and the two sides do not overlap. */
function moveShort(to: usize, from: usize, bytes: usize): void {
  if (bytes < 16) {
    inline.always(moveTiny(to, from, bytes));
  } else if (bytes <= 32) {
    inline.always(moveEnds<v128>(to, from, bytes));
  } else if (bytes < 64) {
    inline.always(moveEnds<v128>(to, from, 32));
    inline.always(moveEnds<v128>(to + bytes - 32, from + bytes - 32, 32));
  } else {
    inline.always(move64(to, from));
    inline.always(move64(to + bytes - 64, from + bytes - 64));
  }
}

/** Less than 16 bytes. The two sides may overlap. */
function moveTiny(to: usize, from: usize, bytes: usize): void {
  if (bytes >= 8) inline.always(moveEnds<u64>(to, from, bytes));
  else if (bytes >= 4) inline.always(moveEnds<u32>(to, from, bytes));
  else if (bytes >= 2) inline.always(moveEnds<u16>(to, from, bytes));
  else if (bytes == 1) store<u8>(to, load<u8>(from));
}

/** The first and the last `T`, which between them cover the bytes. */
function moveEnds<T>(to: usize, from: usize, bytes: usize): void {
  const last = load<T>(from + bytes - sizeof<T>());
  store<T>(to, load<T>(from));
  store<T>(to + bytes - sizeof<T>(), last);
}

function moveRow<T>(to: usize, toStride: usize, from: usize, fromStride: usize, count: usize): void {
  if (fromStride == 0 && toStride == sizeof<T>() && count > 0) {
    fill<T>(to, from, count);
    return;
  }
  for (; count >= 4; count -= 4) {
    store<T>(to, load<T>(from));
    store<T>((to += toStride), load<T>((from += fromStride)));
    store<T>((to += toStride), load<T>((from += fromStride)));
    store<T>((to += toStride), load<T>((from += fromStride)));
    to += toStride;
    from += fromStride;
  }
  for (; count > 0; count--, to += toStride, from += fromStride) store<T>(to, load<T>(from));
}

function fill<T>(to: usize, from: usize, count: usize): void {
  let pattern: v128;
  if (isVector<T>()) pattern = v128.load(from);
  else pattern = v128.load_splat<T>(from);
  let bytes = count * sizeof<T>();
  for (; bytes >= 64; bytes -= 64, to += 64) {
    v128.store(to, pattern);
    v128.store(to, pattern, 16);
    v128.store(to, pattern, 32);
    v128.store(to, pattern, 48);
  }
  for (; bytes > 0; bytes -= sizeof<T>(), to += sizeof<T>()) store<T>(to, load<T>(from));
}

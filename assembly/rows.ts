// A counting sort of rows by a small key, which keeps their order within each key.

/** Replaces each of `count` 32-bit keys with its row's place. `ends` gets, for each key, the place after its last row. */
export function rankRows(list: usize, count: usize, ends: usize, keys: usize): void {
  const stop = list + 4 * count;
  memory.fill(ends, 0, 4 * keys);
  for (let at = list; at < stop; at += 4) {
    const end = ends + 4 * load<u32>(at);
    store<u32>(end, load<u32>(end) + 1);
  }
  for (let end = ends, place: u32 = 0; end < ends + 4 * keys; end += 4) {
    const rows = load<u32>(end);
    store<u32>(end, place);
    place += rows;
  }
  for (let at = list; at < stop; at += 4) {
    const end = ends + 4 * load<u32>(at);
    const place = load<u32>(end);
    store<u32>(at, place);
    store<u32>(end, place + 1);
  }
}

/** Copies rows of `bytes` each to the places in `list`. */
export function placeRows(to: usize, from: usize, bytes: usize, list: usize, count: usize): void {
  if (bytes >= 16) placeAs<v128>(to, from, bytes, list, count);
  else if (bytes >= 8) placeAs<u64>(to, from, bytes, list, count);
  else if (bytes >= 4) placeAs<u32>(to, from, bytes, list, count);
  else placeAs<u8>(to, from, bytes, list, count);
}

/** A row has at least one T. Its last T may overlap the one before. */
function placeAs<T>(to: usize, from: usize, bytes: usize, list: usize, count: usize): void {
  const last = bytes - sizeof<T>();
  for (const stop = list + 4 * count; list < stop; list += 4, from += bytes) {
    const row = to + load<u32>(list) * bytes;
    store<T>(row, load<T>(from));
    store<T>(row + last, load<T>(from + last));
    for (let at = sizeof<T>(); at < last; at += sizeof<T>()) store<T>(row + at, load<T>(from + at));
  }
}

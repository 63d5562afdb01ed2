/** Cuts a message of `total` bytes into fragments of at most `most`, in order. An empty message is one empty fragment. */
export function forEachFragment(total: number, most: number, send: (start: number, end: number) => void): void {
  let start = 0;
  do send(start, Math.min(start + most, total));
  while ((start += most) < total);
}

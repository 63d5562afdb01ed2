/** Cuts a message into fragments of at most `most` bytes, in order. An empty message is one empty fragment. */
export function forEachFragment(bytes: Uint8Array, most: number, send: (fragment: Uint8Array) => void): void {
  if (bytes.length <= most) return send(bytes);
  for (let at = 0; at < bytes.length; at += most) send(bytes.subarray(at, at + most));
}

// Frames written from docs/internals/protocol.md, without the transport's encoder.

export const [PUT, GET, ACCUMULATE, FETCH, ATOMIC, SIGNAL, LOCK, MESSAGE, QUIET] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
export const [CONTIGUOUS, STRIDED, INDEXED, RUNS, SERIES, FILL] = [0, 1, 2, 3, 4, 0x80];
export const READY = Uint8Array.of(1);

export const bytesOf = (array) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
export const join = (...parts) => new Uint8Array(Buffer.concat(parts.map(bytesOf)));
export const hex = (bytes) => Buffer.from(bytes).toString("hex");
const pad = (bytes) => join(bytes, new Uint8Array(-bytes.byteLength & 7));

export function request(kind, fields = {}, ...body) {
  const {
    type = 0,
    op = 0,
    shape = 0,
    from = 0,
    to = 1,
    slot = 0,
    generation = 0,
    offset = 0,
    count = 0,
    context,
    tag = 0,
    epoch = 0,
  } = fields;
  const data = context === undefined ? join(...body) : join(Int32Array.of(tag, epoch), ...body);
  const name = context === undefined ? Uint32Array.of(slot, generation) : Float64Array.of(context);
  const length = fields.length ?? 32 + data.length;
  return pad(
    join(
      Uint8Array.of(kind, type, op, shape),
      Uint32Array.of(length, from, to),
      name,
      Uint32Array.of(offset, count),
      data,
    ),
  );
}

export function reply(kind, { fault = 0, from = 1, to = 0 } = {}, ...body) {
  const data = join(...body);
  return pad(join(Uint8Array.of(kind | 0x80, fault, 0, 0), Uint32Array.of(16 + data.length, from, to), data));
}

/** `axes` are [count, stride] pairs, and `runs` [start, end] pairs. */
export const strided = (first, ...axes) => join(Uint32Array.of(axes.length, first), Float64Array.from(axes.flat()));
export const indexed = (...offsets) => pad(Uint32Array.from(offsets));
export const piece = (offset, data) => pad(join(Uint32Array.of(offset, data.length), data));
export const runs = (...pairs) => Uint32Array.of(pairs.length, 0, ...pairs.flat());

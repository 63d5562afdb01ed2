// The ABI's descriptor of a section, as docs/reference/abi.md specifies it. TypeScript imports these numbers too.

/** Byte offsets in a descriptor. */
export const enum Descriptor {
  Address = 0,
  Type = 4,
  Index = 8,
  Rank = 12,
  Axes = 16,
}

/** Byte offsets in one of its axes, which starts with the extent. */
export const enum Axis {
  Stride = 4,
  Bytes = 8,
}

/** This plus n is the type of elements that are n bytes of anything. */
export const OPAQUE = 16;

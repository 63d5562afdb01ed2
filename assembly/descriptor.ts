// The ABI's descriptor of a section, as docs/abi.md specifies it. TypeScript imports these numbers too.

/** Byte offsets in a descriptor. An axis is its extent, and then its stride. */
export const enum Descriptor {
  Address = 0,
  Type = 4,
  Index = 8,
  Rank = 12,
  Axes = 16,
  Stride = 4,
  AxisBytes = 8,
  MostAxes = 15,
}

/** This plus n is the type of elements that are n bytes of anything. */
export const OPAQUE = 16;
